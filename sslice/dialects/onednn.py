"""oneDNN: a submemory descriptor, copied out by a reorder."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ._translate.errors import Untranslatable
from ._translate.operators import Operator
from ._translate.part import INT64_MAX, AxisPart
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
    if any(part.length == 0 for part in parts):
        # With nothing to copy, only the lengths matter.
        parts = [part if part.size is None else part.whole().of_result(slice(part.length)) for part in parts]
    for part in checked_windows(parts, may_be_empty=True):
        if part.step < 0:
            raise Untranslatable(f"axis {part.axis} has a step of {part.step}, and the target cannot reverse")
    return _without_steps(parts)


def _without_steps(parts: Cut) -> list[Cut]:
    """Fold a stepped axis into rows and take a column: `[1::3]` of 12 is `[:, 1]` of (4, 3)."""
    if all(part.step == 1 for part in parts):
        return [parts]
    if all(part.size is not None and part.size % part.step == 0 for part in parts):
        return [[half for part in parts for half in _folded(part, range(part.size or 0))]]
    crops = [part if part.step == 1 else _whole_rows(part) for part in parts]
    columns = [
        half
        for part, crop in zip(parts, crops, strict=True)
        for half in _folded(part.of_result() if part.step == 1 else part, crop.elements)
    ]
    return [crops, columns]


def _whole_rows(part: AxisPart) -> AxisPart:
    """A window that holds the part's elements and is a whole number of steps long."""
    needed = len(part.elements) * part.step
    size = part.elements[-1] + 1 if part.size is None else part.size
    if needed > size:
        raise Untranslatable(
            f"axis {part.axis} has a step of {part.step}; the target has no steps, and doing without them "
            f"takes an axis of at least {needed} elements"
        )
    start = min(part.start, size - needed)
    return AxisPart.exact(part.axis, part.size, range(start, start + needed))


def _folded(part: AxisPart, window: range) -> Iterator[AxisPart]:
    if part.step == 1:
        yield part
        return
    row, column = divmod(part.start - window.start, part.step)
    yield AxisPart.exact(part.axis, len(window) // part.step, range(row, row + len(part.elements)))
    yield AxisPart.exact(part.axis, part.step, range(column, column + 1))


def _write(selection: Selection) -> Submemory:
    parts = parts_of(selection)
    return Submemory([len(window_elements(part)) for part in parts], [part.start for part in parts])


TARGET = Target(write=_write, split=_split, max_rank=_MAX_RANK, has_steps=False)
