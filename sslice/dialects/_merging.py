"""Fewer axes for the same elements, for targets with a rank limit."""

from collections.abc import Iterator

from ._layout import element_count
from ._part import INT64_MAX, AxisPart
from ._run_time import is_run_time_box
from ._selection import Untranslatable, input_shape
from ._target import Stage, Target


def within_rank(parts: Stage, target: Target) -> Iterator[Stage]:
    """Stages of at most `target.max_rank` axes that together make these parts.

    Each takes as many of the remaining parts as fit. One does if the axes before it and those after it can
    merge into one each. Unknown sizes go first, since slicing them may make them known.
    """
    while len(stage := _merged(parts, target)) > target.max_rank:
        taken, left = [part.whole() for part in parts], list(parts)
        for axis in sorted(range(len(parts)), key=lambda axis: parts[axis].size is not None):
            trial = [*taken[:axis], parts[axis], *taken[axis + 1 :]]
            if len(_merged(trial, target)) <= target.max_rank:
                taken, left[axis] = trial, parts[axis].rest()
        if left == parts:
            raise Untranslatable(
                f"axis {parts[0].axis} must merge with those after it to reach rank {target.max_rank}, and "
                f"sizes {input_shape(parts)} are too large or too little known for that"
            )
        yield _merged(taken, target)
        parts = left
    yield stage


def emptied(parts: Stage) -> AxisPart:
    """Nothing, taken from all of these axes as one."""
    for part in parts:
        if part.length is None:
            raise Untranslatable(
                f"axis {part.axis} has an unknown size, which a flat empty result would lose"
            )
    size = element_count(input_shape(parts))
    if size is not None and size > INT64_MAX:
        raise Untranslatable(f"axis {parts[0].axis} must merge with its neighbours, and would overflow int64")
    return AxisPart.exact(parts[0].axis, size, range(0))


def _merged(parts: Stage, target: Target) -> Stage:
    if len(parts) > target.max_rank:
        # Squeeze is tried first: unlike Reshape, it works with any number of unknown sizes.
        parts = [part for part in parts if not (part.size == 1 and part.is_whole)]
    if len(parts) <= target.max_rank:
        return parts
    if any(part.length == 0 for part in parts):
        return [emptied(parts)]
    has_steps = target.has_steps and not is_run_time_box(parts)
    # An unknown size that merges must be the only one, for Reshape to undo that. Where ranges are limited it
    # never merges, since the product could pass the limit.
    may_be_unknown = not target.longest_range and sum(None in (part.size, part.length) for part in parts) == 1
    longest = target.longest_range or target.longest_axis
    merged = parts[:1]
    for part in parts[1:]:
        size = element_count((merged[-1].size, part.size))
        fits = may_be_unknown if size is None else size <= longest
        if fits and (joined := _joined(merged[-1], part, size)) and (has_steps or joined.step == 1):
            merged[-1] = joined.simplified(target.longest_axis)
        else:
            merged.append(part)
    return merged


def _joined(outer: AxisPart, inner: AxisPart, size: int | None) -> AxisPart | None:
    """Two neighbouring parts as one, if their elements are evenly spaced.

    On a (4, 3) input, `[1:3, :]` is `[3:9]` of 12 elements and `[:, 1:2]` is `[1::3]`.
    """
    row = inner.size
    if outer.is_whole and inner.is_whole:
        return AxisPart.sliced(outer.axis, size)
    if row is None or outer.values or inner.values:
        return None
    if outer.size is None:
        if outer.step != 1 or not inner.is_whole:
            return None
        stop, length = outer.stop and outer.stop * row, outer.length and outer.length * row
        return AxisPart(outer.axis, None, outer.start * row, stop, 1, length)
    rows, columns = outer.elements, inner.elements
    step = rows.step * row if len(columns) == 1 else columns.step
    if len(rows) > 1 and rows.step * row != step * len(columns):
        return None
    first = rows.start * row + columns.start
    return AxisPart.exact(outer.axis, size, range(first, first + len(rows) * len(columns) * step, step))
