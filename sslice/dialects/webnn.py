"""WebNN: `MLGraphBuilder.slice`."""

from collections.abc import Sequence
from dataclasses import dataclass

from ._layout import Reverse
from ._operator import Operator
from ._part import INT32_MAX, UINT32_MAX, AxisPart
from ._selection import Entry, Selection, Shape, parts_of
from ._target import TARGETS, Stage, Target
from ._windows import checked_windows, span, windows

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


def _split(parts: Stage) -> list[Stage]:
    """Forward windows, with a reversal before or after them where it is needed."""
    stages = []
    if any(part.start < 0 for part in parts):
        # The end of an unknown axis is the front of its reverse. Known axes share the same reversal.
        turn = [part.start < 0 or (part.step < 0 and part.size is not None) for part in parts]
        pairs = list(zip(parts, turn, strict=True))
        stages.append([part.whole().rest(_REVERSED) if turned else part.whole() for part, turned in pairs])
        parts = [part.mirrored() if turned else part for part, turned in pairs]
        if all(part.is_whole for part in parts):
            return stages
    forward = [
        AxisPart.exact(part.axis, part.size, part.elements[::-1]) if part.step < 0 else part
        for part in checked_windows(parts)
    ]
    return [*stages, forward, [part.rest(_REVERSED) if part.step < 0 else part.rest() for part in parts]]


def _write(selection: Selection) -> Slice | Reverse:
    parts = parts_of(selection)
    if backward := [axis for axis, part in enumerate(parts) if part.step < 0]:
        return Reverse(backward)
    spans = [span(part) for part in parts]
    return Slice([window.start for window in spans], [*map(len, spans)], [part.step for part in parts])


TARGETS["webnn"] = Target(write=_write, split=_split, max_rank=_MAX_RANK, longest_axis=INT32_MAX)
