"""oneDNN: a submemory descriptor, copied out by a reorder."""

from collections.abc import Sequence
from dataclasses import dataclass

from ._translate.operators import Operator
from ._translate.part import INT64_MAX
from ._translate.selection import Entry, Selection, parts_of
from ._translate.shapes import Shape
from ._translate.target import Cut, Target
from ._translate.windows import checked_windows, window_elements, windows

__all__ = ["Submemory"]

_MAX_RANK = 12


@dataclass(frozen=True, repr=False)
class Submemory(Operator):
    """`dims[i]` elements from `offsets[i]`. There are no steps, and -1 is no shorthand."""

    dims: Sequence[int]
    offsets: Sequence[int]

    _ranks = range(1, _MAX_RANK + 1)

    def _check(self) -> None:
        self._require_same_length("dims", "offsets")
        self._require_between(0, INT64_MAX, "dims", "offsets")

    def _read(self, shape: Shape) -> Sequence[Entry]:
        return windows(shape, self.offsets, self.dims, ("offsets", "dims"))


def _split(parts: Cut) -> list[Cut]:
    return [checked_windows(parts, may_be_empty=True)]


def _write(selection: Selection) -> Submemory:
    parts = parts_of(selection)
    return Submemory([len(window_elements(part)) for part in parts], [part.start for part in parts])


TARGET = Target(write=_write, split=_split, max_rank=_MAX_RANK, has_steps=False)
