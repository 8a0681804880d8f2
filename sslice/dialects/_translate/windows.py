"""Operators that give each axis a start and a size, and never wrap or clamp."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from .errors import Untranslatable
from .operators import Operator, require_one_per_axis
from .part import INT64_MAX, AxisPart, RunTime
from .selection import Entry
from .shapes import Shape, known_sizes
from .target import Cut
from .values import Bound, as_value, hidden


def windows(
    shape: Shape, starts: Sequence[Bound], sizes: Sequence[Bound], names: tuple[str, str]
) -> list[range]:
    """`start` to `start + size` on each axis, with 0 for a value or a size of -1. Errors use `names`."""
    require_one_per_axis(starts, names[0], shape)
    found = []
    for axis, (length, start, size) in enumerate(zip(known_sizes(shape), starts, sizes, strict=True)):
        window = range(hidden(start), hidden(start) + max(hidden(size), 0))
        found.append(window)
        if window.stop > (INT64_MAX if length is None else length):
            raise IndexError(
                f"{names[0]}[{axis}] = {start} with {names[1]}[{axis}] needs {window.stop} elements, "
                f"which is past the end of axis {axis} (length {length})"
            )
    return found


def box_entries(shape: Shape, begin: Sequence[Bound], size: Sequence[Bound]) -> list[Entry]:
    """Windows in which a size of -1 is the rest of the axis."""
    entries: list[Entry] = []
    lengths = known_sizes(shape)
    for axis, window in enumerate(windows(shape, begin, size, ("begin", "size"))):
        run_time = RunTime(start=as_value(begin[axis]), length=as_value(size[axis]))
        is_constant = not any(run_time)
        if size[axis] == 0 or (is_constant and size[axis] != -1):
            entries.append(window)
        elif is_constant and lengths[axis] is not None:
            entries.append(slice(window.start, None))
        else:
            # The window is empty here only if the size is a value or -1.
            part = AxisPart(axis, lengths[axis], window.start, stop=None, step=1, length=len(window) or None)
            entries.append(part._replace(run_time=run_time, form="box"))
    return entries


@dataclass(frozen=True, repr=False)
class BoxSlice(Operator):
    """TensorFlow's Slice, which several frameworks copy."""

    begin: Sequence[Bound]
    size: Sequence[Bound]

    _run_time_lists: ClassVar[Sequence[str]] = ("begin", "size")

    def _check(self) -> None:
        self._require_same_length("begin", "size")
        self._require_between(0, INT64_MAX, "begin")
        self._require_between(-1, INT64_MAX, "size")

    def _read(self, shape: Shape) -> Sequence[Entry]:
        return box_entries(shape, self.begin, self.size)


def window_elements(part: AxisPart) -> range:
    """The indices of a part that a window can spell."""
    if part.length is None:
        raise Untranslatable(f"axis {part.axis} has an unknown size, and the target needs every length")
    if part.start < 0:
        raise Untranslatable(
            f"axis {part.axis} has an unknown size, and the target cannot count from its end"
        )
    return part.elements


def span(part: AxisPart) -> range:
    """The window from a part's lowest element to its highest."""
    elements = window_elements(part)
    return range(min(elements[0], elements[-1]), max(elements[0], elements[-1]) + 1)


def checked_windows(parts: Cut, *, may_be_empty: bool = False) -> Cut:
    for part in parts:
        if not window_elements(part) and not may_be_empty:
            raise Untranslatable(f"axis {part.axis} of the result is empty, which the target does not allow")
    return parts
