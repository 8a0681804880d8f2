"""Parts with values, put in terms that the target has, with no arithmetic on the values."""

from ._part import ANY_AXES, AxisPart
from ._selection import Selection, Untranslatable, input_shape, parts_of, with_parts
from ._target import Target
from ._values import listed


def in_targets_terms(selection: Selection, target: Target) -> list[Selection]:
    """Selections in which each value bounds a range, or a box or index that the target can write."""
    parts = parts_of(selection)
    with_values = [part for part in parts if part.values]
    if with_values and not target.takes_values:
        axis, values = with_values[0].axis, listed(with_values[0].values)
        raise Untranslatable(f"axis {axis} depends on {values}, and the target takes only constants")
    if target.box and is_run_time_box(parts) and ANY_AXES not in input_shape(parts):
        box = [part._replace(drop=False) if part.is_box else part.whole() for part in parts]
        rest = [part.rest() if part.is_box else part for part in parts]
        return [box, *in_targets_terms(with_parts(selection, rest), target)]
    for part in with_values:
        if part.run_time.length:
            raise Untranslatable(
                f"axis {part.axis} has the size {part.run_time.length}, where -1 would mean the rest of the "
                "axis, and the target has no such operator for this input"
            )
    counted = [part for part in with_values if part.length is not None]
    ranges = [part._replace(form="range") for part in parts]
    is_direct = target.takes_value_as_index and len(parts) <= target.max_rank
    if not counted or (is_direct and all(part.form == "index" for part in counted)):
        return [with_parts(selection, ranges)]
    # x[n] is x[n:][0], and a box is x[n:][:size].
    first, second = [], []
    for part in ranges:
        length = part.length if part.values else None
        first.append(part._replace(drop=False, length=None if part.values else part.length))
        second.append(part.rest() if length is None else AxisPart.exact(part.axis, None, range(length)))
    return [first, with_parts(selection, second)]


def is_run_time_box(parts: list[AxisPart]) -> bool:
    return any(part.form == "box" and part.values for part in parts)
