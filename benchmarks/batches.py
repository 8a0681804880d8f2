"""Cases that put unequal inputs in one batch: separate arrays, or rows that lie end to end in one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .cases import Case, pad_options
from .data import Array, Shape, random_array


class Batch(NamedTuple):
    """The views of one call. `begins` and `flips` are indexed by view and axis."""

    views: list[Array]
    size: Shape
    begins: Array
    flips: Array


@dataclass(frozen=True, repr=False, kw_only=True)
class Ragged(Case):
    """Each input's shape is drawn between `shortest` and `shape`, and `count` of them make a batch."""

    shortest: Shape
    count: int
    box: Shape = ()  # By default, each axis is as long as the longest view's.
    align: str = "start"  # As in `stack`, or "random" for a random `begin`.
    pad: Any = None  # A mode, or what the result holds.
    batches: int = 8  # They are taken in turn, so that a branch predictor cannot learn the lengths.

    @property
    def has_constant_pad(self) -> bool:
        return self.pad is not None and not isinstance(self.pad, str)

    def first_batch(self, inputs: list[Array]) -> Batch:
        raise NotImplementedError

    def begins(self, lengths: Array, size: Any) -> Array:
        """Where boxes of this size begin in inputs of these lengths."""
        spare = lengths - size
        if self.align == "random":
            rng = np.random.default_rng(0)
            return np.asarray(rng.integers(spare.clip(max=0), spare.clip(min=0), endpoint=True))
        return np.asarray(aligned_begin(spare, self.align))

    def gathered(self, inputs: list[Array]) -> Array:
        """The first batch, with zeros in place of a constant pad."""
        return stack_boxes(self.first_batch(inputs), 0 if self.has_constant_pad else self.pad)

    def expected(self, inputs: list[Array]) -> Array:
        result = super().expected(inputs)
        if self.has_constant_pad:
            batch = self.first_batch(inputs)
            marks = [np.ones(view.shape, bool) for view in batch.views]
            result[~stack_boxes(batch._replace(views=marks), False)] = self.pad
        return result


@dataclass(frozen=True, repr=False, kw_only=True)
class Uneven(Ragged):
    """Views of separate arrays are stacked."""

    flip: int | None = None  # Half of the boxes are reversed along this axis of the view.
    starts_with_longest: bool = False  # Fixes the result's shape where there is no box.

    def inputs(self) -> list[Array]:
        rng = np.random.default_rng(0)
        total = self.batches * self.count
        shapes = rng.integers(self.shortest, self.shape, (total, len(self.shape)), endpoint=True)
        if self.starts_with_longest:
            shapes[:: self.count] = self.shape
        return [
            random_array(tuple(map(int, shape)), self.dtype, self.skew, seed)
            for seed, shape in enumerate(shapes)
        ]

    def all_batches(self, inputs: list[Array]) -> list[Batch]:
        rng = np.random.default_rng(1)
        batches = []
        for first in range(0, len(inputs), self.count):
            views = self.views(inputs[first : first + self.count])
            shapes = np.array([view.shape for view in views])
            size = self.box or tuple(map(int, shapes.max(axis=0)))
            flips = np.zeros(shapes.shape, bool)
            if self.flip is not None:
                flips[:, self.flip] = rng.random(self.count) < 0.5
            batches.append(Batch(views, size, self.begins(shapes, size), flips))
        return batches

    def first_batch(self, inputs: list[Array]) -> Batch:
        return self.all_batches(inputs[: self.count])[0]


class Spans(NamedTuple):
    """For each box of one call: where it begins, and where its row starts and stops."""

    begins: Array
    starts: Array
    stops: Array


@dataclass(frozen=True, repr=False, kw_only=True)
class Packed(Ragged):
    """`rows` inputs lie end to end along the first axis of one array, and boxes are cropped within them."""

    rows: int

    def offsets(self) -> Array:
        lengths = np.random.default_rng(0).integers(self.shortest[0], self.shape[0], self.rows, endpoint=True)
        return np.concatenate([[0], lengths.cumsum()])

    def inputs(self) -> list[Array]:
        return [random_array((int(self.offsets()[-1]), *self.shape[1:]), self.dtype, self.skew)]

    def all_spans(self) -> list[Spans]:
        offsets = self.offsets()
        chosen = np.random.default_rng(1).integers(0, self.rows, (self.batches, self.count))
        starts, stops = offsets[chosen], offsets[chosen + 1]
        return list(map(Spans, starts + self.begins(stops - starts, self.box[0]), starts, stops, strict=True))

    def first_batch(self, inputs: list[Array]) -> Batch:
        (values,), spans = self.views(inputs), self.all_spans()[0]
        rows = [values[start:stop] for start, stop in zip(spans.starts, spans.stops, strict=True)]
        begins = np.zeros((self.count, values.ndim), np.int64)
        begins[:, 0] = spans.begins - spans.starts
        return Batch(rows, (self.box[0], *values.shape[1:]), begins, np.zeros(begins.shape, bool))


def aligned_begin(spare: Any, align: str) -> Any:
    """Where a box begins in an input that is `spare` longer. `spare` is an integer or an array of them."""
    if align == "center":
        return (spare + (spare < 0)) // 2  # This rounds toward zero.
    return spare if align == "end" else 0 * spare


def stack_boxes(batch: Batch, pad: Any) -> Array:
    boxes = [
        np.flip(_padded_box(view, begin, batch.size, pad), tuple(np.flatnonzero(flips)))
        for view, begin, flips in zip(batch.views, batch.begins.tolist(), batch.flips, strict=True)
    ]
    return np.stack(boxes)


def _padded_box(x: Array, begin: Sequence[int], size: Shape, pad: Any) -> Array:
    widths, index = [], []
    for start, count, length in zip(begin, size, x.shape, strict=True):
        before = max(-start, 0)
        widths.append((before, max(start + count - length, 0)))
        index.append(slice(start + before, start + before + count))
    if any(map(any, widths)):
        x = np.pad(x, widths, **pad_options(pad))
    return x[tuple(index)]
