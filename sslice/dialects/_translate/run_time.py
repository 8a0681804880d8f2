"""Parts with values, put in terms that the target has, with no arithmetic on the values."""

from .errors import Untranslatable
from .part import AxisPart
from .selection import Selection, input_shape, parts_of, with_parts
from .shapes import ANY_AXES
from .target import Target
from .values import listed


def in_targets_terms(selection: Selection, target: Target) -> list[Selection]:
    """Selections in which each value bounds a range, or a box or index that the target can write."""
    parts = parts_of(selection)
    with_values = [part for part in parts if part.values]
    if with_values and not target.takes_values:
        axis, values = with_values[0].axis, listed(with_values[0].values)
        raise Untranslatable(f"axis {axis} depends on {values}, and the target takes only constants")
    if target.box and _has_run_time_box(parts) and ANY_AXES not in input_shape(parts):
        box, remainder = _box_first(selection)
        return [box, *in_targets_terms(remainder, target)]
    for part in with_values:
        if part.run_time.length:
            raise Untranslatable(
                f"axis {part.axis} has the size {part.run_time.length}, where -1 would mean the rest of the "
                "axis, and the target has no such operator for this input"
            )
    with_lengths = [part for part in with_values if part.length is not None]
    can_shrink = target.takes_value_as_index and len(parts) <= target.max_rank
    ranges = with_parts(selection, (part._replace(form="range") if part.values else part for part in parts))
    if all(can_shrink and part.form == "index" for part in with_lengths):
        return [ranges]
    return _starts_then_lengths(ranges)


def _has_run_time_box(parts: list[AxisPart]) -> bool:
    return any(part.values and part.is_box for part in parts)


def _box_first(selection: Selection) -> tuple[Selection, Selection]:
    """The parts that a box can spell, and then the other parts with the dropped and new axes."""
    parts = parts_of(selection)
    box = [part._replace(drop=False) if part.is_box else part.whole() for part in parts]
    remainder = [part.of_result() if part.is_box else part for part in parts]
    return box, with_parts(selection, remainder)


def _starts_then_lengths(selection: Selection) -> list[Selection]:
    """`x[n]` is `x[n:][0]`, and a box of 3 at `n` is `x[n:][:3]`."""
    starts, lengths = [], []
    for part in parts_of(selection):
        if part.values and part.length is not None:
            starts.append(part._replace(drop=False, length=None))
            lengths.append(AxisPart.exact(part.axis, None, range(part.length)))
        else:
            starts.append(part._replace(drop=False))
            lengths.append(part.of_result())
    return [starts, with_parts(selection, lengths)]
