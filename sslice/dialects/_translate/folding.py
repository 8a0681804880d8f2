"""Steps, for a target that has none: the axis is folded into rows of one step, and a column is taken.

`[1::3]` of 12 elements is `[:, 1]` of shape (4, 3).
"""

from .errors import Untranslatable
from .part import AxisPart
from .target import Cut


def without_steps(parts: Cut) -> list[Cut]:
    """Cuts in which every step is 1."""
    stepped = [part for part in parts if part.step != 1]
    if not stepped:
        return [parts]
    for part in stepped:
        _check_foldable(part)
    if all(map(_needs_no_crop, parts)):
        return [[half for part in parts for half in _folded(part, range(part.size or 0))]]
    crops: Cut = []
    columns: Cut = []
    for part in parts:
        if part.step == 1:
            crops.append(part)
            columns.append(part.of_result())
        else:
            window = _whole_rows(part)
            crops.append(AxisPart.exact(part.axis, part.size, window))
            columns += _folded(part, window)
    return [crops, columns]


def _check_foldable(part: AxisPart) -> None:
    if part.step < 0:
        raise Untranslatable(f"axis {part.axis} has a step of {part.step}, and the target cannot reverse")
    if part.length is None or part.start < 0 or part.values:
        raise Untranslatable(
            f"axis {part.axis} has a step of {part.step}; the target has no steps, and doing without them "
            "takes a known size and constant bounds"
        )


def _needs_no_crop(part: AxisPart) -> bool:
    """Otherwise a crop goes first, to leave whole rows or to give the Reshape a size that it may know."""
    return part.is_whole if part.size is None else part.size % part.step == 0


def _whole_rows(part: AxisPart) -> range:
    """A window that holds the part's elements and is a whole number of steps long."""
    needed = len(part.elements) * part.step
    size = part.elements[-1] + 1 if part.size is None else part.size
    if needed > size:
        raise Untranslatable(
            f"axis {part.axis} has a step of {part.step}; the target has no steps, and doing without them "
            f"takes an axis of at least {needed} elements"
        )
    start = min(part.start, size - needed)
    return range(start, start + needed)


def _folded(part: AxisPart, window: range) -> list[AxisPart]:
    """The rows and the column of this window that hold a stepped part."""
    if part.step == 1:
        return [part]
    row, column = divmod(part.start - window.start, part.step)
    return [
        AxisPart.exact(part.axis, len(window) // part.step, range(row, row + len(part.elements))),
        AxisPart.exact(part.axis, part.step, range(column, column + 1)),
    ]
