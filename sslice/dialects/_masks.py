"""Operators with TensorFlow's bit masks. The core decodes the masks; this module also encodes them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sslice._indexing.index import strided_slice_index

from ._operator import INT32_MAX, INT32_MIN, NeedsSize, Operator
from ._selection import Cut, Entry, Selection, Shape, cuts_of

MAX_ENTRIES = 31


@dataclass(frozen=True, repr=False)
class FiveMasks(Operator):
    """TensorFlow's parameters. Bit `i` of a mask belongs to entry `i` of the lists."""

    begin: Sequence[int]
    end: Sequence[int]
    strides: Sequence[int] | None = None
    begin_mask: int = 0
    end_mask: int = 0
    ellipsis_mask: int = 0
    new_axis_mask: int = 0
    shrink_axis_mask: int = 0

    def _check(self) -> None:
        if len(self.begin) > MAX_ENTRIES:
            raise ValueError(f"begin has {len(self.begin)} entries; the limit is {MAX_ENTRIES}")
        self._decoded()

    def _decoded(self) -> Sequence[Entry]:
        return self._decode(self.begin, self.ellipsis_mask, self.new_axis_mask)

    def _decode(self, begin: Sequence[int], ellipsis_mask: int, new_axis_mask: int) -> Sequence[Entry]:
        masks = self.begin_mask, self.end_mask, ellipsis_mask, new_axis_mask, self.shrink_axis_mask
        return strided_slice_index(begin, self.end, self.strides, *masks)

    def _read(self, shape: Shape) -> Sequence[Entry | NeedsSize]:
        return self._decoded()


class LiteMasks(FiveMasks):
    """What TFLite and TFLite Micro share: int32 lists, and a begin bit that also counts on a shrunk axis."""

    def _check(self) -> None:
        self._require_between(INT32_MIN, INT32_MAX, "begin", "end", "strides")
        super()._check()

    def _decode(self, begin: Sequence[int], ellipsis_mask: int, new_axis_mask: int) -> Sequence[Entry]:
        masked = [0 if self.begin_mask >> bit & 1 else value for bit, value in enumerate(begin)]
        return super()._decode(masked, ellipsis_mask, new_axis_mask)

    def _require_steps(self, low: int, high: int) -> None:
        """Limit the strides that are used; those of other entries are ignored."""
        for position, entry in enumerate(self._decoded()):
            if isinstance(entry, slice) and not low <= (entry.step or 1) <= high:
                raise ValueError(f"strides[{position}] = {entry.step} must be from {low} to {high}")


class Encoded(NamedTuple):
    begin: list[int]
    end: list[int]
    strides: list[int]
    begin_mask: int
    end_mask: int
    ellipsis_mask: int
    new_axis_mask: int
    shrink_axis_mask: int

    def per_axis(self) -> tuple[list[int], list[int], list[int], int, int, int]:
        """The parameters of an operator that has no ellipsis or new-axis mask."""
        return self.begin, self.end, self.strides, self.begin_mask, self.end_mask, self.shrink_axis_mask


def encode(selection: Selection) -> Encoded:
    """The spelling that every reader of masks takes alike.

    There is no ellipsis. A shrunk entry is also a valid one-element range, and has no begin bit.
    """
    cuts = [cut or Cut.sliced(0, None) for cut in selection]

    def mask(bits: Sequence[bool]) -> int:
        return sum(bit << position for position, bit in enumerate(bits))

    return Encoded(
        begin=[cut.start for cut in cuts],
        end=[cut.stop or 0 for cut in cuts],
        strides=[cut.step for cut in cuts],
        begin_mask=mask(
            [bool(cut and cut.start == 0 and cut.step > 0 and not cut.drop) for cut in selection]
        ),
        end_mask=mask([bool(cut and cut.stop is None) for cut in selection]),
        ellipsis_mask=0,
        new_axis_mask=mask([cut is None for cut in selection]),
        shrink_axis_mask=mask([cut.drop for cut in cuts]),
    )


def within_entry_limit(selection: Selection) -> Selection:
    """Leave the new axes to Unsqueeze if the masks have no room for them."""
    return selection if len(selection) <= MAX_ENTRIES else cuts_of(selection)
