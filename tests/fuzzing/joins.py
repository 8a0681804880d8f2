"""Random calls of stack and concatenate."""

import math
from dataclasses import replace

import numpy as np

from fuzzing.arithmetic import draw_conversion, draw_dtypes, draw_pad, draw_padding, draw_reals, draw_source
from fuzzing.boxes import FAR_STARTS, draw_flip, spelled
from fuzzing.calls import complete_call
from fuzzing.layouts import Arrangement, draw_layout, draw_shape, with_length, with_new_axis
from fuzzing.sizes import draw_count, draw_elements

MOST_INPUTS = 80


def draw_inputs(dice, shapes, dtypes):
    """Inputs in buffers of their own. Often they are all alike, as the samples of a batch are."""
    are_mixed = dtypes.converts and dice.chance(0.35)
    shared = Arrangement(dice, len(shapes[0])) if dice.chance(0.5) else None
    inputs = []
    for shape in shapes:
        arrangement = shared or Arrangement(dice, len(shape))
        layout = arrangement.lay_out(shape, draw_source(dice) if are_mixed else dtypes.source)
        layout.buffer = len(inputs)
        inputs.append(layout)
    return inputs


def draw_parts(dice, shape, axis, lengths, dtype):
    """Inputs that are cut from one array along `axis`, as the channels of an image are."""
    whole_length = max(sum(lengths) + dice.between(0, 1), 2)
    whole = draw_layout(dice, with_length(shape, axis, whole_length), dtype)
    return [whole.part(axis, dice.between(0, whole_length - length), length) for length in lengths]


def draw_axis(dice, rank):
    """The first and the last axes have paths of their own."""
    return dice.pick([0, rank - 1, dice.between(0, rank - 1)])


def complete_join(dice, function, inputs, arguments, axis, shape, dtypes):
    arguments["axis"] = axis - len(shape) if axis is not None and dice.chance(0.3) else axis
    arguments |= draw_conversion(dice, dtypes, inputs, shape)
    return complete_call(dice, function, inputs, arguments, shape, dtypes.target)


def draw_stack(dice):
    dtypes = draw_dtypes(dice)
    elements = draw_elements(dice, dtypes.target)
    count = draw_count(dice, elements, MOST_INPUTS)
    input_shape = draw_shape(dice, math.ceil(elements / count))
    axis = draw_axis(dice, len(input_shape) + 1)
    shape = with_new_axis(input_shape, axis, count)
    if dice.chance(0.2):
        parts = draw_parts(dice, shape, axis, [1] * count, dtypes.source)
        inputs = [part.without_axis(axis) for part in parts]
    else:
        inputs = draw_inputs(dice, [input_shape] * count, dtypes)
    return complete_join(dice, "stack", inputs, {}, axis, shape, dtypes)


def draw_concatenate(dice):
    dtypes = draw_dtypes(dice)
    elements = draw_elements(dice, dtypes.target)
    count = draw_count(dice, elements, MOST_INPUTS)
    if dice.chance(0.4):  # Each input is thin, as when channels are joined.
        lengths = [dice.pick([0, 1, 1, 1, 2, 3, 3, 4, 7]) for _ in range(count - 1)] + [dice.between(1, 3)]
        other_axes = draw_shape(dice, math.ceil(elements / sum(lengths)))
        axis = draw_axis(dice, len(other_axes) + 1)
        shape = with_new_axis(other_axes, axis, sum(lengths))
    else:
        shape = draw_shape(dice, elements, least_rank=1)
        axis = draw_axis(dice, len(shape))
        cuts = sorted(dice.between(0, shape[axis]) for _ in range(count - 1))
        lengths = [end - start for start, end in zip([0, *cuts], [*cuts, shape[axis]], strict=True)]
    if dice.chance(0.2):
        inputs = draw_parts(dice, shape, axis, lengths, dtypes.source)
    else:
        inputs = draw_inputs(dice, [with_length(shape, axis, length) for length in lengths], dtypes)
    if dice.options.has_memory and dice.chance(0.04):  # Flattening copies an input, which needs its memory.
        axis, shape = None, (math.prod(shape),)
    return complete_join(dice, "concatenate", inputs, {}, axis, shape, dtypes)


def draw_unequal_stack(dice):
    if dice.chance(0.1) and not dice.is_large:
        return draw_image_batch(dice)
    dtypes = draw_dtypes(dice, converting_share=0.55)
    padding = draw_padding(dice) or dice.pick([None, "constant"])
    elements = draw_elements(dice, dtypes.target)
    count = draw_count(dice, elements, MOST_INPUTS)
    box = draw_shape(dice, math.ceil(elements / count), least_rank=1)
    if padding not in (None, "constant"):  # Only a constant can pad an empty axis.
        box = tuple(max(size, 1) for size in box)
    are_cut = [dice.chance(0.5) for _ in box] if dice.chance(0.6) else [False] * len(box)
    columns = [
        draw_lengths(dice, count, size, is_cut, padding, varying_share=1.5 / len(box))
        for size, is_cut in zip(box, are_cut, strict=True)
    ]
    shapes = list(zip(*columns, strict=True))
    axis = dice.pick([0, draw_axis(dice, len(box) + 1)])
    shape = with_new_axis(box, axis, count)

    arguments = {}
    if any(are_cut) or dice.chance(0.2):
        arguments["shape"] = [size if is_cut else -1 for size, is_cut in zip(box, are_cut, strict=True)]
    if dice.chance(0.35):
        arguments["begin"] = spelled(dice, draw_begin(dice, shapes, box, padding))
    elif dice.chance(0.7):
        arguments["align"] = dice.pick(["start", "end", "end", "center", "center"])
    if dice.chance(0.3):
        arguments["flip"] = draw_flip(dice, (count, len(box)))
    if padding:
        arguments["pad"] = draw_pad(dice, padding, dtypes.target, shape)
    return complete_join(dice, "stack", draw_inputs(dice, shapes, dtypes), arguments, axis, shape, dtypes)


def draw_image_batch(dice):
    """Images of unequal sizes that turn from pixels into planes, or back, as they are converted.

    Such inputs can share a plan whose kernel converts, but only while their coefficients change seldom.
    """
    channels = dice.pick([2, 3, 3, 4])
    count = dice.between(2, 12)
    sizes = [(dice.magnitude(2, 24), dice.magnitude(16, 300)) for _ in range(count)]
    arrangement = Arrangement(dice, 3)
    if dice.chance(0.5):
        source, target = dice.pick(["u1", "i2"]), "f4"
        shapes = [(channels, *size) for size in sizes]
        arrangement.order = [1, 2, 0]
    else:
        source, target = "f4", dice.pick(["u1", "f2"])
        shapes = [(*size, channels) for size in sizes]
        arrangement.order = [2, 0, 1]
    box = tuple(map(max, zip(*shapes, strict=True)))
    are_cut_from_frames = dice.chance(0.5)  # Then they have the same strides.
    inputs = []
    for shape in shapes:
        layout = arrangement.lay_out(box if are_cut_from_frames else shape, np.dtype(source))
        inputs.append(replace(layout, shape=shape, buffer=len(inputs)))

    scaled_axis = dice.between(0, 2)
    scale = draw_reals(dice, with_length((1, 1, 1), scaled_axis, box[scaled_axis]))
    arguments = {"axis": 0, "pad": 0, "dtype": np.dtype(target), "scale": scale}
    return complete_call(dice, "stack", inputs, arguments, (count, *box), np.dtype(target))


def draw_lengths(dice, count, size, is_cut, padding, varying_share):
    """Each input's length along one axis. Unless the axis is cut, the longest is `size`."""
    if not dice.chance(varying_share):
        return [size] * count
    shortest = size
    if padding is not None:
        shortest = dice.pick([0 if padding == "constant" else 1, (size + 1) // 2])
    longest = size + size // 2 + 2 if is_cut else size
    lengths = [dice.between(shortest, longest) for _ in range(count)]
    if padding == "constant" and dice.chance(0.2):
        lengths[dice.between(0, count - 1)] = 0
    if not is_cut:
        lengths[dice.between(0, count - 1)] = size
    return lengths


def draw_begin(dice, shapes, box, padding):
    spare = np.array(shapes) - box
    if dice.chance(0.2):  # One row of `begin` serves every input.
        spare = spare.min(axis=0)
    margin = dice.pick([0, 2, 9]) if padding else 0
    begin = dice.arrays.integers(np.minimum(spare, 0) - margin, np.maximum(spare, 0) + margin, endpoint=True)
    if padding and dice.chance(0.08):
        begin[dice.arrays.random(begin.shape) < 0.3] = dice.pick(FAR_STARTS)
    return begin
