"""TensorFlow.js: `tf.slice` and `tf.stridedSlice`."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Number
from typing import Any

from sslice._indexing.index import MAX_RANK

from ._translate.errors import Untranslatable
from ._translate.masks import FiveMasks, encode, within_entry_limit
from ._translate.operators import Operator
from ._translate.part import INT32_MAX, INT64_MAX, AxisPart
from ._translate.selection import Entry, Selection, parts_of, undropped
from ._translate.shapes import Shape
from ._translate.target import Target, in_two
from ._translate.unknown_rank import widened
from ._translate.values import Bound, Value, listed
from ._translate.windows import box_entries

__all__ = ["Slice", "StridedSlice"]

_MAX_RANK = 6  # beyond it, the WebGL back end throws


@dataclass(frozen=True, repr=False)
class Slice(Operator):
    """TensorFlow's Slice, except that a number is for axis 0 and axes past the lists are taken whole."""

    begin: Bound | Sequence[Bound]
    size: Bound | Sequence[Bound] | None = None

    _ranks = range(1, MAX_RANK + 1)
    _run_time_lists = ("begin", "size")

    def _converted(self, name: str, value: Any, default: object) -> object:
        is_number = isinstance(value, Number | Value) or getattr(value, "shape", None) == ()
        return super()._converted(name, [value] if is_number else value, default)

    def _check(self) -> None:
        self._require_between(0, INT64_MAX, "begin")
        self._require_between(-1, INT64_MAX, "size")

    def _read(self, shape: Shape) -> Sequence[Entry]:
        for name in self._run_time_lists:
            if (length := len(getattr(self, name) or ())) > len(shape):
                raise ValueError(f"{name} has length {length}, but the input has rank {len(shape)}")
        return box_entries(shape[: self._axis_count], self._padded("begin", 0), self._padded("size", -1))

    def _stand_in(self) -> Shape:
        return widened(front=self._axis_count)

    @property
    def _axis_count(self) -> int:
        return max(len(getattr(self, name) or ()) for name in self._run_time_lists)

    def _padded(self, name: str, filler: int) -> list[Bound]:
        values = getattr(self, name) or ()
        return [*values, *[filler] * (self._axis_count - len(values))]


class StridedSlice(FiveMasks):
    """TensorFlow's StridedSlice, without its rank limit."""


def _uncrossed(part: AxisPart) -> tuple[slice, slice] | None:
    """With a stride of 1, a begin past the end throws; bounds counted from opposite ends may cross."""
    start, stop = part.bounds
    if part.step != 1 or start == 0 or stop is None:
        return None
    if isinstance(start, Value) or isinstance(stop, Value):
        return _uncrossed_values(part, start, stop)
    if stop < 0 < start:
        return slice(start, None), slice(stop)
    if start < 0 < stop:
        return slice(stop - 1, start - 1, -1), slice(None, None, -1)
    return None


def _uncrossed_values(part: AxisPart, start: Bound, stop: Bound) -> tuple[slice, slice]:
    """The value goes first. The constant follows, counted from the end of the axis that is still there."""
    if isinstance(start, int) and (start > 0 or part.size):
        return slice(stop), slice(start % part.size if part.size else start, None)
    if isinstance(stop, int) and (stop < 0 or part.size):
        return slice(start, None), slice(stop % -part.size if part.size else stop)
    raise Untranslatable(
        f"the begin of axis {part.axis} may pass its end, depending on {listed(part.values)}, and the target "
        "then throws"
    )


def _in_masks(selection: Selection) -> Selection:
    """Shrinking gives wrong values next to any stride other than 1."""
    strided = any(part.step != 1 for part in parts_of(selection))
    return within_entry_limit(undropped(selection) if strided else selection, _MAX_RANK)


TARGET = Target(
    write=lambda selection: StridedSlice(*encode(selection)),
    split=lambda parts: in_two(parts, _uncrossed),
    in_masks=_in_masks,
    max_rank=_MAX_RANK,
    longest_axis=INT32_MAX,
    needs_rank=False,
    takes_values=True,
    box=Slice,
)
