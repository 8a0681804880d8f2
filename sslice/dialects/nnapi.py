"""Android's Neural Networks API: SLICE and STRIDED_SLICE."""

from collections.abc import Sequence
from dataclasses import dataclass

from sslice._indexing.index import strided_slice_index

from ._masks import encode
from ._operator import INT32_MAX, INT32_MIN, NeedsSize, Operator, require_one_per_axis
from ._selection import MAX_RANK, Cut, Entry, Selection, Shape, cuts_of, undropped
from ._target import TARGETS, Target
from ._windows import Box

__all__ = ["Slice", "StridedSlice"]

_MAX_RANK = 4


class Slice(Box):
    """TensorFlow's Slice, with int32 lists and from rank 1."""

    _ranks = range(1, MAX_RANK + 1)

    def _check(self) -> None:
        super()._check()
        self._require_between(INT32_MIN, INT32_MAX, "begin", "size")


@dataclass(frozen=True, repr=False)
class StridedSlice(Operator):
    """One range per axis, up to rank 4. A shrunk axis is a range too, and must hold exactly one element."""

    begin: Sequence[int]
    end: Sequence[int]
    strides: Sequence[int] | None = None
    begin_mask: int = 0
    end_mask: int = 0
    shrink_axis_mask: int = 0

    _ranks = range(1, _MAX_RANK + 1)

    def _check(self) -> None:
        self._require_same_length("begin", "end", "strides")
        self._require_between(INT32_MIN, INT32_MAX, "begin", "end", "strides")
        self._require_nonzero("strides")

    def _read(self, shape: Shape) -> Sequence[Entry | NeedsSize]:
        require_one_per_axis(self.begin, "begin", shape)
        ranges = strided_slice_index(self.begin, self.end, self.strides, self.begin_mask, self.end_mask)
        return [
            _only_element(axis, shape[axis], entry)
            if isinstance(entry, slice) and self.shrink_axis_mask >> axis & 1
            else entry
            for axis, entry in enumerate(ranges)
        ]


def _only_element(axis: int, size: int | None, entry: slice) -> int | NeedsSize:
    if (entry.step or 1) < 0:
        raise ValueError(f"strides[{axis}] = {entry.step} must be positive under shrink_axis_mask")
    cut = Cut.sliced(axis, size, entry).simplified(INT32_MAX)
    if cut.length not in (1, None):
        raise ValueError(
            f"shrink_axis_mask needs exactly one element on axis {axis}, "
            f"but begin[{axis}] and end[{axis}] select {cut.length}"
        )
    if cut.start < -1 and cut.stop != cut.start + 1:
        return NeedsSize(0, f"begin[{axis}] = {cut.start} is clamped to the first element of a short axis")
    return cut.start


def _fuse(selection: Selection) -> Selection:
    """With every axis shrunk, the specification gives rank 0 and the reference code shape (1,)."""
    cuts = cuts_of(selection)
    return undropped(cuts) if all(cut.drop for cut in cuts) else cuts


TARGETS["nnapi"] = Target(
    write=lambda selection: StridedSlice(*encode(selection).per_axis()),
    fuse=_fuse,
    max_rank=_MAX_RANK,
    longest_axis=INT32_MAX,
)
