"""The case that puts boxes back in an array, or adds them to it."""

from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import product
from typing import Any

import numpy as np

from .cases import Boxes, overlap, ranges
from .data import Array, random_array

# An index into the canvas, and the index of the part of a box that goes there.
Place = tuple[tuple[Any, ...], tuple[slice, ...]]


@dataclass(frozen=True, repr=False, kw_only=True)
class Paste(Boxes):
    """The view's first axis lists boxes, which go into an existing array of shape `canvas`.

    They lie on a grid of `step` whose last box is flush with the end, or else at random. Those that reach up
    to `margin` outside are trimmed.
    """

    canvas: tuple[int, ...]
    step: tuple[int, ...] = ()
    add: bool = False
    window: bool = False  # The scale is a Hann window along each axis of `over`.

    @property
    def converts(self) -> bool:
        return super().converts or self.window

    @cached_property
    def coefficients(self) -> dict[str, Array]:
        if not self.window:
            return super().coefficients
        box = self.box(self.canvas)
        factors = [np.hanning(length) if axis in self.over else np.ones(1) for axis, length in box.items()]
        return {"scale": reduce(np.multiply.outer, factors).astype(self.work)}

    def blank(self) -> Array:
        """The canvas before the call."""
        return random_array(self.canvas, self.result_dtype, seed=1)

    def corners(self) -> tuple[Array, Array]:
        """The starts and the flips, indexed by box and entry of `over`."""
        if not self.step:
            lengths = [len(taken) for taken in ranges(self.shape, self.index, keep_dropped=False)]
            begins, flips = self.random_boxes(self.canvas, 1, lengths[self.axes[0] if self.axes else 0])
            return begins[0], flips[0]
        lines = []
        for axis, size, step in zip(self.over, self.size, self.step, strict=True):
            last = self.canvas[axis] - (size or 1)
            lines.append([*range(0, last, step), last])
        begins = np.array(list(product(*lines)))
        return begins, np.zeros(begins.shape, bool)

    def places(self) -> list[Place]:
        return [overlap(begin, self.size, self.over, self.canvas) for begin in self.corners()[0].tolist()]

    def flat_positions(self) -> Array:
        """Where each element of each box goes in the flattened canvas. No box may leave it."""
        strides = np.cumprod([1, *self.canvas[:0:-1]])[::-1]
        within = np.zeros((), np.intp)
        for axis, length in self.box(self.canvas).items():
            within = np.add.outer(within, np.arange(length) * strides[axis])
        positions: Array = np.add.outer(self.corners()[0] @ strides[list(self.over)], within)
        return positions.ravel()

    def expected(self, inputs: list[Array]) -> Array:
        canvas, boxes = self.blank(), super().expected(inputs)
        flips = self.corners()[1][:, self.flip or 0]
        for box, (target, part), is_flipped in zip(boxes, self.places(), flips, strict=True):
            if is_flipped:
                box = np.flip(box, self.flipped_axis - 1)
            if self.add:
                canvas[target] += box[part]
            else:
                canvas[target] = box[part]
        return canvas
