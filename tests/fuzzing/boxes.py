"""Random calls of crop and paste, which share their boxes."""

import math

import numpy as np

from fuzzing.arithmetic import draw_conversion, draw_dtypes, draw_pad, draw_padding
from fuzzing.calls import complete_call
from fuzzing.layouts import draw_layout, draw_shape
from fuzzing.sizes import draw_count, draw_elements
from fuzzing.values import is_number

FAR_STARTS = [2**31, -(2**31) - 1, 10**15 + 1, -(10**15), 2**62, 2**63 - 1, -(2**63)]


class Boxes:
    """Boxes of one size, and the shape of the array that they lie in.

    `padding` says how a box may leave that array: not at all if it is None, and even an empty axis if it is
    "constant". `starts`, `lows` and `highs` have a row for each box and a column for each of `axes`.
    """

    def __init__(self, dice, elements, padding, has_bounds=False):
        self.padding = padding
        self.batch = draw_batch(dice, elements)
        self.count = math.prod(self.batch)
        box_shape = draw_shape(dice, math.ceil(elements / max(self.count, 1)))
        self.result_shape = self.batch + box_shape
        self.choose_axes(dice, box_shape)
        self.lows = np.zeros((1, len(self.axes)), np.int64)
        self.highs = np.array([[self.array_shape[axis] for axis in self.axes]])
        self.has_bounds = has_bounds
        if has_bounds:
            self.narrow_bounds(dice)
        self.choose_starts(dice)

    def choose_axes(self, dice, box_shape):
        sizes = list(box_shape)
        while not sizes or dice.chance(0.15):
            sizes.insert(dice.between(0, len(sizes)), None)
        count = dice.between(1, min(len(sizes), dice.pick([2, 3, 12])))
        chosen = range(count) if dice.chance(0.5) else dice.sample(range(len(sizes)), count)
        dropped = [axis for axis, size in enumerate(sizes) if size is None and axis not in chosen]
        self.axes = [*chosen, *dropped]
        self.sizes = [sizes[axis] for axis in self.axes]

        # This is the array's volume as a multiple of a box's. The axes share it equally.
        growth = dice.pick([1, 1.5, 4, self.count + 1, 2 * self.count + 1])
        if self.padding and dice.chance(0.2):
            growth = 1 / dice.magnitude(2, 1000)
        self.array_shape = sizes
        for axis, size in zip(self.axes, self.sizes, strict=True):
            length = int((1 if size is None else size) * growth ** (1 / len(self.axes)))
            length = 1 if self.padding and dice.chance(0.08) else length + dice.pick([0, 0, 1, 3])
            self.array_shape[axis] = max(length, self.least_length(size))

    def least_length(self, size):
        """The shortest axis from which a box of this size can be taken."""
        if size is None:
            return 1
        if self.padding is None:
            return size
        return 0 if self.padding == "constant" else 1

    def narrow_bounds(self, dice):
        least = np.array([self.least_length(size) for size in self.sizes])
        shape = (dice.pick([1, self.count, self.count]), len(self.axes))
        if dice.chance(0.8):
            self.lows = dice.arrays.integers(0, self.highs - least, shape, endpoint=True)
        if dice.chance(0.8):
            self.highs = dice.arrays.integers(self.lows + least, self.highs, shape, endpoint=True)

    def choose_starts(self, dice):
        lengths = np.array([1 if size is None else size for size in self.sizes])
        may_leave = np.array([self.padding is not None and size is not None for size in self.sizes])
        margins = may_leave * dice.pick([0, 1, 2, 9, lengths // 2, lengths + 1])
        last_inside = self.highs - lengths
        first = np.minimum(self.lows, last_inside) - margins
        last = np.maximum(self.lows, last_inside) + margins
        shape = (self.count, len(self.axes))
        match dice.pick(["anywhere", "anywhere", "anywhere", "grid", "grid", "corners"]):
            case "anywhere":
                self.starts = dice.arrays.integers(first, last, shape, endpoint=True)
            case "grid":
                hops = np.maximum(lengths // dice.pick([1, 1, 2, 4]), 1)
                self.starts = grid_starts(first, last, hops, shape)
            case "corners":
                self.starts = np.where(dice.arrays.random(shape) < 0.5, first, last)
        if self.padding and dice.chance(0.08):
            self.starts[may_leave & (dice.arrays.random(shape) < 0.3)] = dice.pick(FAR_STARTS)

    def arguments(self, dice):
        """The boxes as keywords, in one of the spellings that mean them."""
        rank = len(self.array_shape)
        axes = [axis - rank if dice.chance(0.2) else axis for axis in self.axes]
        if len(axes) == 1 and dice.chance(0.5):
            entry_shape = ()
            arguments = {"size": self.sizes[0], "axes": axes[0]}
        else:
            entry_shape = (len(axes),)
            arguments = {"size": self.sizes, "axes": axes}
        if axes == list(range(len(axes))) and dice.chance(0.7):
            del arguments["axes"]
        begin_shape = self.batch + entry_shape
        arguments["begin"] = spelled(dice, self.starts.reshape(begin_shape))
        if dice.chance(0.4):
            arguments["flip"] = draw_flip(dice, begin_shape)
        if self.has_bounds:
            arguments["bounds"] = tuple(
                spelled(dice, edges.reshape(entry_shape if len(edges) == 1 else begin_shape))
                for edges in (self.lows, self.highs)
            )
        return arguments


def draw_batch(dice, elements):
    """The leading shape of `begin`."""
    if dice.chance(0.15):
        return ()
    if dice.chance(0.01) and not dice.is_large:
        return dice.pick([(0,), (2, 0)])
    most = 100_000 if dice.is_large else 400
    if dice.chance(0.15):  # These boxes are as tiny as their number allows.
        count = min(math.ceil(elements / dice.magnitude(1, 30)), dice.magnitude(most // 8, most))
    else:
        count = draw_count(dice, elements, most)
    if dice.chance(0.2):
        rows = dice.between(1, min(count, 4))
        return rows, count // rows
    return (count,)


def grid_starts(first, last, hops, shape):
    """Boxes in rows, as tiles and audio frames are. When the grid is full it starts again."""
    places = np.broadcast_to((last - first) // hops + 1, shape)
    numbers = np.arange(shape[0])
    cells = np.empty(shape, np.int64)
    for column in reversed(range(shape[1])):
        numbers, cells[:, column] = np.divmod(numbers, places[:, column])
    return first + cells * hops


def draw_flip(dice, shape):
    """Bools that broadcast to `shape`."""
    if dice.chance(0.15):
        return dice.chance(0.8)
    flip_shape = dice.pick([shape, shape, shape[-1:]])
    return np.asarray(dice.arrays.random(flip_shape) < dice.pick([0.1, 0.5, 0.5]))


def spelled(dice, integers):
    """The same integers, perhaps as a list, in another dtype or in another layout."""
    if dice.chance(0.6) or integers.size == 0:
        return integers
    if dice.chance(0.3):
        return integers.tolist()
    other = integers.astype(dice.pick(["i4", "i4", "i2", "u1", "u8", ">i8"]), order=dice.pick("CF"))
    return other if other.tolist() == integers.tolist() else integers


def draw_crop(dice):
    dtypes = draw_dtypes(dice, converting_share=0.55)
    padding = draw_padding(dice)
    boxes = Boxes(dice, draw_elements(dice, dtypes.target), padding, has_bounds=dice.new_api_chance(0.3))
    inputs = [draw_layout(dice, boxes.array_shape, dtypes.source)]
    arguments = boxes.arguments(dice) | draw_conversion(dice, dtypes, inputs, boxes.result_shape)
    if padding:
        arguments["pad"] = draw_pad(dice, padding, dtypes.target, boxes.result_shape)
    return complete_call(dice, "crop", inputs, arguments, boxes.result_shape, dtypes.target)


def draw_paste(dice):
    dtypes = draw_dtypes(dice)
    trims = dice.chance(0.45)
    boxes = Boxes(dice, draw_elements(dice, dtypes.target), padding="constant" if trims else None)
    shape = boxes.result_shape
    if dice.chance(0.2):
        shape = [1 if dice.chance(0.4) else length for length in shape[dice.between(0, len(shape)) :]]
    inputs = [draw_layout(dice, shape, dtypes.source)]
    arguments = boxes.arguments(dice) | draw_conversion(dice, dtypes, inputs, boxes.result_shape)
    if trims:
        arguments["trim"] = True
    if is_number(dtypes.target) and dtypes.target.kind != "b" and dice.chance(0.5):
        arguments["add"] = True
    return complete_call(dice, "paste", inputs, arguments, boxes.array_shape, dtypes.target)
