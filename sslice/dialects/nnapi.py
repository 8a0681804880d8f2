"""Android's Neural Networks API: SLICE and STRIDED_SLICE."""

from collections.abc import Sequence
from dataclasses import dataclass

from sslice._indexing.index import MAX_RANK

from ._translate.masks import FLOAT32_EXACT, decode, encode
from ._translate.operators import NoIndex, Operator, require_one_per_axis
from ._translate.part import INT32_MAX, INT32_MIN, AxisPart, RunTime
from ._translate.selection import Entry, Selection, input_shape, lengths_only, parts_of, undropped
from ._translate.shapes import Shape, known_sizes
from ._translate.target import Cut, Target
from ._translate.values import Bound
from ._translate.windows import BoxSlice

__all__ = ["Slice", "StridedSlice"]

_MAX_RANK = 4


class Slice(BoxSlice):
    """TensorFlow's Slice, with int32 lists and from rank 1."""

    _ranks = range(1, MAX_RANK + 1)

    def _check(self) -> None:
        super()._check()
        self._require_between(INT32_MIN, INT32_MAX, "begin", "size")


@dataclass(frozen=True, repr=False)
class StridedSlice(Operator):
    """One range per axis, up to rank 4. A shrunk axis is a range too, and must hold exactly one element.

    With every axis shrunk, the result has shape (1,).
    """

    begin: Sequence[Bound]
    end: Sequence[Bound]
    strides: Sequence[int] | None = None
    begin_mask: int = 0
    end_mask: int = 0
    shrink_axis_mask: int = 0

    _ranks = range(1, _MAX_RANK + 1)
    _run_time_lists = ("begin", "end")

    def _check(self) -> None:
        self._require_same_length("begin", "end", "strides")
        self._require_between(INT32_MIN, INT32_MAX, "begin", "end", "strides")
        self._require_nonzero("strides")

    def _read(self, shape: Shape) -> Sequence[Entry | NoIndex]:
        require_one_per_axis(self.begin, "begin", shape)
        ranges = decode(self.begin, self.end, self.strides, self.begin_mask, self.end_mask)
        sizes = known_sizes(shape)
        entries: list[Entry | NoIndex] = [
            _only_element(axis, sizes[axis], entry)
            if isinstance(entry, slice) and self.shrink_axis_mask >> axis & 1
            else entry
            for axis, entry in enumerate(ranges)
        ]
        keeps_an_axis = any(isinstance(entry, slice) for entry in entries)
        return entries if keeps_an_axis else [*entries, None]


def _only_element(axis: int, size: int | None, entry: slice) -> int | AxisPart | NoIndex:
    if (entry.step or 1) < 0:
        raise ValueError(f"strides[{axis}] = {entry.step} must be positive under shrink_axis_mask")
    part = AxisPart.sliced(axis, size, entry).simplified(INT32_MAX)
    if part.length not in (1, None):
        raise ValueError(
            f"shrink_axis_mask needs exactly one element on axis {axis}, "
            f"but begin[{axis}] and end[{axis}] select {part.length}"
        )
    if part.run_time.start:
        return part._replace(stop=None, step=1, length=1, drop=True, run_time=RunTime(part.run_time.start))
    if size is None and part.start < -1 and part.stop != part.start + 1:
        reason = f"begin[{axis}] = {part.start} is clamped to the first element of a short axis"
        return NoIndex(f"needs a known size, because {reason}", shaped_like=0)
    return part.start


def _split(parts: Cut) -> list[Cut]:
    """STRIDED_SLICE takes no empty input, so one is cut as a box of the right lengths."""
    return [lengths_only(parts) if 0 in input_shape(parts) else parts]


def _in_masks(selection: Selection) -> Selection:
    """Shrinking every axis would not give rank 0, and shrinking an empty input would need STRIDED_SLICE."""
    parts = parts_of(selection)
    if all(part.drop for part in parts) or 0 in input_shape(parts):
        return undropped(parts)
    return parts


TARGET = Target(
    write=lambda selection: StridedSlice(*encode(selection).per_axis()),
    split=_split,
    in_masks=_in_masks,
    max_rank=_MAX_RANK,
    longest_axis=INT32_MAX,
    longest_range=FLOAT32_EXACT,
    has_scalars=False,
    takes_values=True,
    box=Slice,
)
