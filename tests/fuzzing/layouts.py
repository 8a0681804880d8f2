"""Random shapes, and random ways to lay a shape out in memory."""

import math
from dataclasses import dataclass, replace

import numpy as np

SHORT_LENGTHS = [1, 1, 2, 2, 3, 3, 3, 4, 4, 5, 6, 7, 8, 12, 16, 17, 31, 32, 33, 64, 80, 100, 128, 256]
# The stride of an axis of length 1 is never followed, so NumPy lets it be any number.
WILD_STRIDES = [0, 1, -7, 2**31, 2**40 + 1, 2**60, 2**62, -(2**62), 2**63 - 1, -(2**63)]


@dataclass(slots=True)
class Layout:
    """An array without its memory. Arrays with one `buffer` number lie in one allocation."""

    shape: tuple
    strides: tuple
    dtype: np.dtype
    buffer: int = 0
    offset: int = 0  # Bytes from the buffer's origin, which may lie inside it, to the first element.

    def extent(self):
        """The offsets of the lowest byte, and of the one after the highest."""
        low = high = self.offset
        for length, stride in zip(self.shape, self.strides, strict=True):
            if length == 0:
                return self.offset, self.offset
            if stride < 0:
                low += (length - 1) * stride
            else:
                high += (length - 1) * stride
        return low, high + self.dtype.itemsize

    def part(self, axis, start, length):
        offset = self.offset + start * self.strides[axis]
        return replace(self, shape=with_length(self.shape, axis, length), offset=offset)

    def without_axis(self, axis):
        shape = self.shape[:axis] + self.shape[axis + 1 :]
        strides = self.strides[:axis] + self.strides[axis + 1 :]
        return replace(self, shape=shape, strides=strides)

    def view(self, memory, origin):
        """The array itself, given its buffer's bytes and the index of the origin among them."""
        return np.ndarray(self.shape, self.dtype, memory, origin + self.offset, self.strides)

    def __str__(self):
        place = f"buffer {self.buffer} at {self.offset}"
        return f"{self.dtype}, shape {self.shape}, strides {self.strides}, in {place}"


def with_length(shape, axis, length):
    return (*shape[:axis], length, *shape[axis + 1 :])


def with_new_axis(shape, axis, length):
    return (*shape[:axis], length, *shape[axis:])


def draw_shape(dice, elements, least_rank=0):
    """A shape of `elements` elements or somewhat more. A few are empty instead."""
    if elements == 1 and least_rank == 0 and dice.chance(0.5):
        return ()
    shape = draw_image_shape(dice, elements) if dice.chance(0.3) else draw_any_shape(dice, elements)
    if dice.chance(0.015) and not dice.is_large:
        return with_length(shape, dice.between(0, len(shape) - 1), 0)
    return shape


def draw_image_shape(dice, elements):
    channels = dice.pick([1, 2, 3, 3, 3, 4])
    batch = dice.magnitude(1, 16) if elements > 500 and dice.chance(0.4) else 1
    pixels = math.ceil(elements / (batch * channels))
    width = math.ceil(math.sqrt(pixels) * dice.uniform(0.6, 1.8))
    height = math.ceil(pixels / width)
    image = dice.pick([(height, width, channels), (channels, height, width), (height, width * channels)])
    return image if batch == 1 else (batch, *image)


def draw_any_shape(dice, elements):
    shape = []
    for _ in range(dice.pick([0, 1, 1, 1, 2, 2, 2, 3, 3, 4, 8])):
        length = dice.pick(SHORT_LENGTHS) if dice.chance(0.7) else dice.magnitude(1, elements)
        if length <= elements:
            shape.append(length)
            elements = math.ceil(elements / length)
    shape.insert(dice.between(0, len(shape)), elements)
    return tuple(shape)


class Arrangement:
    """A way to lay out any shape of one rank, so that the inputs of a join can be alike."""

    def __init__(self, dice, rank, is_written=False):
        self.order = list(range(rank))  # The axes as they lie in memory, outermost first.
        self.steps = [1] * rank
        self.margins = [0] * rank  # Unused positions at the end of each axis.
        self.gaps = [0] * rank  # Unused bytes after each position, as in a field of a record.
        self.repeated_axes = []
        self.window = None  # An axis, the axis along which it slides, and the hop.
        self.wild_stride = dice.pick(WILD_STRIDES) if dice.chance(0.15) else None
        if rank == 0 or dice.chance(0.5 if is_written else 0.2):
            return
        if rank > 1 and dice.chance(0.55):
            self.reorder(dice)
        if dice.chance(0.45):
            self.spread(dice)
        if not is_written and dice.chance(0.25):
            self.reuse_elements(dice)

    def reorder(self, dice):
        order = self.order
        axis = dice.between(0, len(order) - 2)
        match dice.pick(["HWC as CHW", "CHW as HWC", "transposed", "rot90", "Fortran", "any"]):
            case "HWC as CHW":
                order.append(order.pop(axis))
            case "CHW as HWC":
                order.insert(axis, order.pop())
            case "transposed":
                order.insert(axis, order.pop(axis + 1))
            case "rot90":
                order.insert(axis, order.pop(axis + 1))
                self.steps[axis + dice.between(0, 1)] = -1
            case "Fortran":
                order.reverse()
            case "any":
                dice.shuffle(order)

    def spread(self, dice):
        last_axis = len(self.order) - 1
        for _ in range(dice.pick([1, 1, 2, 3])):
            axis = dice.between(0, last_axis)
            match dice.pick(["flip", "flip", "step", "step", "margin", "margin", "gap"]):
                case "flip":
                    self.steps[axis] = -1
                case "step":
                    self.steps[axis] = dice.pick([2, 2, 2, -2, 3, -3, 4, 5, 19])
                case "margin":
                    self.margins[axis] = dice.pick([1, 1, 2, 3, 16, 61])
                case "gap":
                    self.gaps[axis] = dice.pick([1, 2, 3, 4])

    def reuse_elements(self, dice):
        axes = range(len(self.order))
        if len(axes) > 1 and dice.chance(0.35):
            self.window = (*dice.sample(axes, 2), dice.pick([1, 1, 2, 3, 16, 160]))
        elif dice.chance(0.35):
            self.repeated_axes = list(axes)
        else:
            self.repeated_axes = dice.sample(axes, dice.between(1, len(axes)))

    def lay_out(self, shape, dtype):
        strides = [0] * len(shape)
        pitch = dtype.itemsize
        for axis in reversed(self.order):
            if axis not in self.repeated_axes:
                pitch += self.gaps[axis]
                strides[axis] = pitch * self.steps[axis]
                pitch *= max(shape[axis], 1) * abs(self.steps[axis]) + self.margins[axis]
        if self.window:
            axis, along, hop = self.window
            strides[axis] = strides[along] * hop
        if self.wild_stride is not None:
            for axis, length in enumerate(shape):
                if length == 1:
                    strides[axis] = self.wild_stride
        return Layout(tuple(shape), tuple(strides), dtype)


def draw_layout(dice, shape, dtype, is_written=False):
    return Arrangement(dice, len(shape), is_written).lay_out(shape, dtype)
