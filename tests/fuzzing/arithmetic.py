"""Random dtypes for a call, and its `scale`, `offset`, `clip` and constant `pad`."""

import math
from typing import NamedTuple

import numpy as np
from arrays import ITEM_DTYPES
from conversions import SOURCES, TARGETS, is_float

from fuzzing.values import draw_values, is_number

MOVED_DTYPES = [np.dtype(code) for code in [*ITEM_DTYPES, "?", "f2", "f4", ">f8", "c16", "M8[ns]", "S7"]]
# Real data is mostly of a few dtypes, and those have the most kernels.
COMMON_SOURCES = [np.dtype(code) for code in ["u1", "u1", "u1", "i2", "f4", "i8"]]
COMMON_TARGETS = [np.dtype(code) for code in ["f4", "f4", "f8", "f8", "u1", "f2"]]
LONG_INTEGERS = [0, 1, -1, 1000, 2**31, 2**53 + 1, -(2**53) - 1, -1_700_000_000 * 10**9, 2**63 - 1, -(2**63)]


class Dtypes(NamedTuple):
    source: np.dtype
    target: np.dtype
    converts: bool


def sometimes_swapped(dice, dtype):
    return dtype.newbyteorder() if dice.chance(0.1) and dtype.kind != "V" else dtype


def draw_source(dice):
    return sometimes_swapped(dice, dice.pick(COMMON_SOURCES if dice.chance(0.4) else SOURCES))


def draw_target(dice):
    return sometimes_swapped(dice, dice.pick(COMMON_TARGETS if dice.chance(0.4) else TARGETS))


def draw_dtypes(dice, converting_share=0.65):
    if not dice.chance(converting_share):
        dtype = dice.pick(MOVED_DTYPES)
        return Dtypes(dtype, dtype, converts=False)
    target = draw_target(dice)
    source = target if dice.chance(0.1) else draw_source(dice)
    return Dtypes(source, target, converts=True)


def draw_conversion(dice, dtypes, inputs, shape):
    """The keywords that convert `inputs` to a result of this shape."""
    if not dtypes.converts:
        return {}
    keywords = {}
    if dice.chance(0.7):
        keywords = draw_operands(dice, dtypes, inputs, shape)
    is_scaled = "scale" in keywords or "offset" in keywords
    changes_dtype = any(layout.dtype != dtypes.target for layout in inputs)
    if changes_dtype or (is_scaled and not is_float(dtypes.target)) or dice.chance(0.5):
        keywords["dtype"] = dtypes.target
    return keywords


def draw_operands(dice, dtypes, inputs, shape):
    are_long = all(layout.dtype.kind in "iu" and layout.dtype.itemsize == 8 for layout in inputs)
    if are_long and dtypes.target.kind in "iu" and dice.new_api_chance(0.7):
        draw_numbers = draw_long_integers
    else:
        draw_numbers = draw_small_integers if dice.new_api_chance(0.1) else draw_reals
    operands = {}
    operand_shape = draw_operand_shape(dice, shape)
    for name in ("scale", "offset"):
        if dice.new_api_chance(0.4):
            operand_shape = draw_operand_shape(dice, shape)
        if dice.chance(0.25):
            operands[name] = draw_numbers(dice, ()).item()
        elif dice.chance(0.65):
            operands[name] = sometimes_a_view(dice, draw_numbers(dice, operand_shape))
    if dice.new_api_chance(0.3):
        operands["clip"] = draw_clip(dice, draw_numbers)
    return operands


def draw_reals(dice, shape):
    values = dice.arrays.normal(0, dice.pick([0.01, 1, 1, 100]), shape)
    return values.astype(dice.pick(["f4", "f4", "f8", "f8", "f2", ">f4"]))


def draw_small_integers(dice, shape):
    return dice.arrays.integers(-9, 10, shape).astype(dice.pick(["i1", "i4", "i8"]))


def draw_long_integers(dice, shape):
    """Integers for exact arithmetic, many of which no float holds."""
    if dice.chance(0.5):
        return draw_small_integers(dice, shape)
    if dice.chance(0.5):
        return np.asarray(dice.arrays.choice(LONG_INTEGERS, shape))
    limit = dice.magnitude(1, 2**62)
    return dice.arrays.integers(-limit, limit, shape)


def draw_clip(dice, draw_numbers):
    low, high = sorted(draw_numbers(dice, (2,)).tolist())
    return dice.pick([(low, high), (low, high), (low, None), (None, high), (low, low), (0, 255), (0.0, 1.0)])


def draw_operand_shape(dice, shape):
    """A shape that broadcasts against `shape`."""
    if not shape:
        return ()
    # Operands are real arrays even where the inputs are not, and take time to draw.
    room = 1 << 20 if dice.options.has_memory else dice.pick([1 << 10] * 30 + [1 << 16])
    count = dice.between(1, len(shape)) if dice.new_api_chance(0.5) else 1
    lengths = [1] * len(shape)
    for axis in dice.sample(range(len(shape)), count):
        if math.prod(lengths) * shape[axis] <= room:
            lengths[axis] = shape[axis]
            room = room if shape[axis] else 0  # An empty operand would hide the size of later axes.
    while lengths and lengths[0] == 1 and dice.chance(0.7):
        lengths.pop(0)
    return tuple(lengths)


def sometimes_a_view(dice, array):
    """An array of the same shape and dtype, which may be strided or broadcast."""
    if array.ndim == 0 or dice.chance(0.75):
        return array
    match dice.pick(["reversed", "stepped", "Fortran", "broadcast"]):
        case "reversed":
            return np.flip(array)
        case "stepped":
            return np.repeat(array, 2, axis=-1)[..., ::2]
        case "Fortran":
            return np.asfortranarray(array)
        case "broadcast":
            first = (slice(None),) * dice.between(0, array.ndim - 1) + (slice(1),)
            return np.broadcast_to(array[first], array.shape)


def draw_padding(dice):
    """None, a mode, or "constant", for which `draw_pad` gives the value once the shape is known."""
    if dice.new_api_chance(0.12):
        return "symmetric"
    return dice.pick([None, None, None, "constant", "constant", "constant", "edge", "reflect", "wrap"])


def draw_pad(dice, padding, dtype, shape):
    if padding != "constant":
        return padding
    if is_number(dtype) and dice.chance(0.4):
        return dice.pick([0, 0.0, 114.0, -1.5] if is_float(dtype) else [0, 1])
    pad_shape = draw_operand_shape(dice, shape) if dice.chance(0.6) else ()
    if is_number(dtype) and dice.chance(0.2):
        return dice.arrays.integers(0, 2, pad_shape).astype(dice.pick(["f8", "f4", "i8"]))
    return sometimes_a_view(dice, draw_values(dice, pad_shape, dtype))
