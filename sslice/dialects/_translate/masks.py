"""Operators with TensorFlow's bit masks. The core decodes the masks; this module also encodes them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from sslice._indexing.index import MAX_MASKED_ENTRIES, strided_slice_index

from .operators import NoIndex, Operator
from .part import INT32_MAX, INT32_MIN, AxisPart
from .selection import Entry, Selection, parts_of
from .shapes import Shape
from .unknown_rank import stand_in_for_index
from .values import Bound, hidden, restored

# TFLite Micro and NNAPI compute a length as `ceil((end - begin) / float(stride))`, in float32.
FLOAT32_EXACT = 2**24


def decode(
    begin: Sequence[Bound], end: Sequence[Bound], strides: Sequence[int] | None, *masks: int
) -> list[Entry]:
    """The NumPy index that TensorFlow's parameters mean, values included."""
    entries = strided_slice_index([*map(hidden, begin)], [*map(hidden, end)], strides, *masks)
    return [
        restored(entry, slice(start, stop) if isinstance(entry, slice) else start)
        for entry, start, stop in zip(entries, begin, end, strict=True)
    ]


@dataclass(frozen=True, repr=False)
class FiveMasks(Operator):
    """TensorFlow's parameters. Bit `i` of a mask belongs to entry `i` of the lists."""

    begin: Sequence[Bound]
    end: Sequence[Bound]
    strides: Sequence[int] | None = None
    begin_mask: int = 0
    end_mask: int = 0
    ellipsis_mask: int = 0
    new_axis_mask: int = 0
    shrink_axis_mask: int = 0

    _run_time_lists: ClassVar[Sequence[str]] = ("begin", "end")

    def _check(self) -> None:
        if len(self.begin) > MAX_MASKED_ENTRIES:
            raise ValueError(f"begin has {len(self.begin)} entries; the limit is {MAX_MASKED_ENTRIES}")
        self._decoded()

    def _decoded(self) -> Sequence[Entry]:
        return self._decode(self.begin, self.ellipsis_mask, self.new_axis_mask)

    def _decode(self, begin: Sequence[Bound], ellipsis_mask: int, new_axis_mask: int) -> Sequence[Entry]:
        masks = self.begin_mask, self.end_mask, ellipsis_mask, new_axis_mask, self.shrink_axis_mask
        return decode(begin, self.end, self.strides, *masks)

    def _read(self, shape: Shape) -> Sequence[Entry | NoIndex]:
        return self._decoded()

    def _stand_in(self) -> Shape:
        return stand_in_for_index(self._decoded())


class LiteMasks(FiveMasks):
    """What TFLite and TFLite Micro share: int32 lists, and a begin bit that also counts on a shrunk axis."""

    def _check(self) -> None:
        self._require_between(INT32_MIN, INT32_MAX, "begin", "end", "strides")
        super()._check()

    def _decode(self, begin: Sequence[Bound], ellipsis_mask: int, new_axis_mask: int) -> Sequence[Entry]:
        masked = [0 if self.begin_mask >> bit & 1 else value for bit, value in enumerate(begin)]
        return super()._decode(masked, ellipsis_mask, new_axis_mask)

    def _require_steps(self, low: int, high: int) -> None:
        """Limit the strides that are used; those of other entries are ignored."""
        for position, entry in enumerate(self._decoded()):
            if isinstance(entry, slice) and not low <= (entry.step or 1) <= high:
                raise ValueError(f"strides[{position}] = {entry.step} must be from {low} to {high}")


class Encoded(NamedTuple):
    begin: list[Any]  # numbers, and values for a target that takes them
    end: list[Any]
    strides: list[int]
    begin_mask: int
    end_mask: int
    ellipsis_mask: int
    new_axis_mask: int
    shrink_axis_mask: int

    def per_axis(self) -> tuple[list[Any], list[Any], list[int], int, int, int]:
        """The parameters of an operator that has no ellipsis or new-axis mask."""
        return self.begin, self.end, self.strides, self.begin_mask, self.end_mask, self.shrink_axis_mask


def encode(selection: Selection) -> Encoded:
    """The spelling that every reader of masks takes alike.

    There is an ellipsis only where the rank is unknown and entries follow it. A shrunk entry has no begin
    bit, and if constant is also a valid one-element range.
    """
    last = selection[-1]
    if last is not None and last.is_any_axes:
        selection = selection[:-1]
    begin: list[Bound] = []
    end: list[Bound] = []
    begin_mask = end_mask = ellipsis_mask = new_axis_mask = shrink_axis_mask = 0
    for position, part in enumerate(selection):
        bit = 1 << position
        start, stop = _bounds(part)
        begin.append(start)
        end.append(0 if stop is None else stop)
        if part is None:
            new_axis_mask |= bit
        elif part.is_any_axes:
            ellipsis_mask |= bit
        elif part.drop:
            shrink_axis_mask |= bit
        elif start == 0 and part.step > 0:
            begin_mask |= bit
        if stop is None:
            end_mask |= bit
    strides = [1 if part is None else part.step for part in selection]
    return Encoded(begin, end, strides, begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask)


def _bounds(part: AxisPart | None) -> tuple[Bound, Bound | None]:
    if part is None or part.is_any_axes:
        return 0, 0
    # Nothing is spelt 1:1, because LiteRT's XNNPACK delegate reads an end of 0 as the end of the axis.
    return (1, 1) if part.length == 0 else part.bounds


def within_entry_limit(selection: Selection, limit: int = MAX_MASKED_ENTRIES) -> Selection:
    """Leave the new axes to Unsqueeze if the operator has no room for them."""
    return selection if len(selection) <= limit else parts_of(selection)
