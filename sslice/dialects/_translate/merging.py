"""Fewer axes for the same elements, for targets with a rank limit."""

from collections.abc import Iterator

from .errors import Untranslatable
from .part import INT64_MAX, AxisPart
from .selection import input_shape
from .shapes import element_count
from .target import Cut, Target


def within_rank(parts: Cut, target: Target) -> Iterator[Cut]:
    """Cuts of at most `target.max_rank` axes that together make these parts.

    Each takes as many of the remaining parts as fit. One does if the axes before it and those after it can
    merge into one each. Unknown sizes go first, since slicing them may make them known.
    """
    while len(cut := _merged(parts, target)) > target.max_rank:
        taken = [part.whole() for part in parts]
        left = list(parts)
        for axis in sorted(range(len(parts)), key=lambda axis: parts[axis].size is not None):
            trial = [*taken[:axis], parts[axis], *taken[axis + 1 :]]
            if len(_merged(trial, target)) <= target.max_rank:
                taken = trial
                left[axis] = parts[axis].of_result()
        if left == parts:
            raise Untranslatable(
                f"axis {parts[0].axis} must merge with those after it to reach rank {target.max_rank}, and "
                f"sizes {input_shape(parts)} are too large or too little known for that"
            )
        yield _merged(taken, target)
        parts = left
    yield cut


def emptied(parts: Cut) -> AxisPart:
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


def _merged(parts: Cut, target: Target) -> Cut:
    """The parts as they are if the target takes their rank, and otherwise as few as they can be."""
    if len(parts) > target.max_rank:
        # Squeeze is tried first: unlike Reshape, it works with any number of unknown sizes.
        parts = [part for part in parts if not (part.size == 1 and part.is_whole)]
    if len(parts) <= target.max_rank:
        return parts
    if any(part.length == 0 for part in parts):
        return [emptied(parts)]
    stays_a_box = target.box is not None and all(part.is_box for part in parts)
    has_steps = target.has_steps and not stays_a_box
    # An unknown size that merges must be the only one, for Reshape to undo that. Where ranges are limited it
    # never merges, since the product could pass the limit.
    unknown_count = sum(not part.is_known for part in parts)
    may_be_unknown = unknown_count == 1 and not target.longest_range
    longest = target.longest_range or target.longest_axis
    merged = parts[:1]
    for part in parts[1:]:
        size = element_count((merged[-1].size, part.size))
        fits = may_be_unknown if size is None else size <= longest
        joined = _joined(merged[-1], part, size) if fits else None
        if joined is not None and (has_steps or joined.step == 1):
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
        stop = None if outer.stop is None else outer.stop * row
        length = None if outer.length is None else outer.length * row
        return outer._replace(start=outer.start * row, stop=stop, length=length)
    rows, columns = outer.elements, inner.elements
    step = rows.step * row if len(columns) == 1 else columns.step
    if len(rows) > 1 and rows.step * row != step * len(columns):
        return None
    first = rows.start * row + columns.start
    return AxisPart.exact(outer.axis, size, range(first, first + len(rows) * len(columns) * step, step))
