"""Random calls that read one view: slice, strided_slice, square and copy."""

from arrays import SQUARE_DTYPES
from conversions import TARGETS

from fuzzing.arithmetic import draw_conversion, draw_dtypes, draw_source, sometimes_swapped
from fuzzing.calls import complete_call
from fuzzing.layouts import draw_layout, draw_shape
from fuzzing.sizes import draw_elements

MASKS = ["begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask"]


def draw_copy(dice):
    dtypes = draw_dtypes(dice, converting_share=0.8)
    shape = draw_shape(dice, draw_elements(dice, dtypes.target))
    inputs = [draw_layout(dice, shape, dtypes.source)]
    arguments = draw_conversion(dice, dtypes, inputs, shape)
    return complete_call(dice, "copy", inputs, arguments, shape, dtypes.target)


def draw_square(dice):
    if dice.chance(0.4):
        source = draw_source(dice)
        target = dice.pick(TARGETS)
        arguments = {"dtype": target}
    else:
        target = dice.pick(SQUARE_DTYPES)
        source = sometimes_swapped(dice, target)
        arguments = {}
    shape = draw_shape(dice, draw_elements(dice, target))
    return complete_call(dice, "square", [draw_layout(dice, shape, source)], arguments, shape, target)


def draw_margin(dice):
    return dice.pick([0, 0, 0, 0, 1, 1, 2, 5])


def draw_slice(dice):
    dtype = draw_dtypes(dice, converting_share=0).source
    shape = draw_shape(dice, draw_elements(dice, dtype))
    input_shape, begin, size = [], [], []
    for length in shape:
        before, after = draw_margin(dice), draw_margin(dice)
        input_shape.append(before + length + after)
        begin.append(before)
        size.append(-1 if after == 0 and dice.chance(0.5) else length)
    inputs = [draw_layout(dice, input_shape, dtype)]
    return complete_call(dice, "slice", inputs, {"begin": begin, "size": size}, shape, dtype)


def draw_strided_slice(dice):
    dtype = draw_dtypes(dice, converting_share=0).source
    shape = draw_shape(dice, draw_elements(dice, dtype))
    input_shape, index = [], []
    for length in shape:
        if dice.chance(0.1):
            input_shape.append(dice.between(1, 4))
            index.append(dice.between(-input_shape[-1], input_shape[-1] - 1))
        if length == 1 and dice.chance(0.4):
            index.append(None)
        elif dice.chance(0.3):
            input_shape.append(length)
            index.append(slice(None) if ... in index else dice.pick([slice(None), ...]))
        else:
            input_length, entry = draw_range(dice, length)
            input_shape.append(input_length)
            index.append(entry)
    inputs = [draw_layout(dice, input_shape, dtype)]
    return complete_call(dice, "strided_slice", inputs, as_masks(index), shape, dtype)


def draw_range(dice, count):
    """The length of an axis, and a slice that takes `count` of its elements."""
    step = dice.pick([1, 1, 1, 1, -1, -1, -1, 2, 2, -2, 3, -3, 4, 7])
    if count == 0:
        return 3, slice(1, 1, step)
    before, after = draw_margin(dice), draw_margin(dice)
    span = (count - 1) * abs(step) + 1
    length = before + span + after
    if step > 0:
        return length, slice(before or None, -after or None, step)
    return length, slice(-1 - after if after else None, before - 1 if before else None, step)


def as_masks(index):
    """A NumPy index as the arguments of strided_slice."""
    arguments = {"begin": [], "end": [], "strides": []} | dict.fromkeys(MASKS, 0)
    for position, entry in enumerate(index):
        bit = 1 << position
        begin, end, stride = 0, 0, 1
        if entry is None:
            arguments["new_axis_mask"] |= bit
        elif entry is ...:
            arguments["ellipsis_mask"] |= bit
        elif isinstance(entry, int):
            arguments["shrink_axis_mask"] |= bit
            begin = entry
        else:
            arguments["begin_mask"] |= bit if entry.start is None else 0
            arguments["end_mask"] |= bit if entry.stop is None else 0
            begin, end, stride = entry.start or 0, entry.stop or 0, entry.step or 1
        arguments["begin"].append(begin)
        arguments["end"].append(end)
        arguments["strides"].append(stride)
    return arguments
