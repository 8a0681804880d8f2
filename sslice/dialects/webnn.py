"""WebNN: `MLGraphBuilder.slice`."""

from collections.abc import Sequence
from dataclasses import dataclass

from ._translate.helpers import Reverse
from ._translate.operators import Operator
from ._translate.part import INT32_MAX, UINT32_MAX, AxisPart
from ._translate.selection import Entry, Selection, parts_of
from ._translate.shapes import Shape
from ._translate.target import Cut, Target
from ._translate.windows import checked_windows, span, windows

__all__ = ["Slice"]

_MAX_RANK = 5  # the most that the standard requires of an implementation
_REVERSED = slice(None, None, -1)


@dataclass(frozen=True, repr=False)
class Slice(Operator):
    """Every `strides[i]`-th element of the input window of `sizes[i]` elements at `starts[i]`."""

    starts: Sequence[int]
    sizes: Sequence[int]
    strides: Sequence[int] | None = None

    def _check(self) -> None:
        self._require_same_length("starts", "sizes", "strides")
        self._require_between(0, UINT32_MAX, "starts")
        self._require_between(1, UINT32_MAX, "sizes", "strides")

    def _read(self, shape: Shape) -> Sequence[Entry]:
        found = windows(shape, self.starts, self.sizes, ("starts", "sizes"))
        return [window[::step] for window, step in zip(found, self.strides or [1] * len(found), strict=True)]


def _split(parts: Cut) -> list[Cut]:
    """Forward windows, with a reversal before or after them where it is needed."""
    cuts = []
    if any(part.start < 0 for part in parts):
        reversal, parts = _reversed_first(parts)
        if all(part.is_whole for part in parts):
            return [reversal]
        cuts.append(reversal)
    forward = [
        AxisPart.exact(part.axis, part.size, part.elements[::-1]) if part.step < 0 else part
        for part in checked_windows(parts)
    ]
    reversal = [part.of_result(_REVERSED) if part.step < 0 else part.of_result() for part in parts]
    return [*cuts, forward, reversal]


def _reversed_first(parts: Cut) -> tuple[Cut, Cut]:
    """The end of an unknown axis is the front of its reverse, so `x[-1]` is `x[::-1][0]`."""
    reversal, afterwards = [], []
    for part in parts:
        # A backward part of a known axis shares this reversal, which saves another at the end.
        if part.start < 0 or (part.step < 0 and part.size is not None):
            reversal.append(part.whole().of_result(_REVERSED))
            afterwards.append(part.mirrored())
        else:
            reversal.append(part.whole())
            afterwards.append(part)
    return reversal, afterwards


def _write(selection: Selection) -> Slice | Reverse:
    parts = parts_of(selection)
    if backward := [axis for axis, part in enumerate(parts) if part.step < 0]:
        return Reverse(backward)
    spans = [span(part) for part in parts]
    return Slice([window.start for window in spans], [*map(len, spans)], [part.step for part in parts])


TARGET = Target(write=_write, split=_split, max_rank=_MAX_RANK, longest_axis=INT32_MAX, has_reverse=True)
