"""Two slices in a row as one."""

from ._part import AxisPart
from ._selection import Selection, input_shape, result_shape


def composed(first: Selection, second: Selection) -> Selection | None:
    """One selection that equals the two for every size and value, or None if none is found."""
    if result_shape(first) != input_shape(second):
        return None
    both: list[AxisPart | None] = []
    following = iter(second)
    for part in first:
        if part and part.drop:
            both.append(part)
            continue
        while (then := next(following)) is None:
            both.append(None)
        if part is None and then.is_whole:
            both += [] if then.drop else [None]
        elif part and (one := _composed_part(part, then)):
            both.append(one._replace(drop=then.drop))
        else:
            return None
    return [*both, *following]


def _composed_part(first: AxisPart, then: AxisPart) -> AxisPart | None:
    if then.is_whole:
        return first
    if first.is_whole:
        return then._replace(axis=first.axis)
    if then.length == 0:
        return AxisPart.exact(first.axis, first.size, range(0))
    if first.values or then.values:
        return None
    if first.length is not None:
        return _counted_from(first.start, first, then)
    # What is left has an unknown size. A backward part is a forward one on the reversed axis.
    if first.step < 0:
        one = _composed_part(first.mirrored(), then)
    elif then.step < 0 and first.step == 1:
        same_elements = AxisPart.sliced(first.axis, None, slice(-(first.stop or 0), -first.start or None))
        one = _composed_part(same_elements, then.mirrored())
    else:
        return _after_forward(first, then)
    return one and one.mirrored()


def _counted_from(origin: int, first: AxisPart, then: AxisPart) -> AxisPart:
    """The exact elements of `then`, given where its index 0 lies in the input."""
    start, stop = (origin + index * first.step for index in (then.elements.start, then.elements.stop))
    return AxisPart.exact(first.axis, first.size, range(start, stop, first.step * then.step))


def _after_forward(first: AxisPart, then: AxisPart) -> AxisPart | None:
    """A bound of `then` counts from the front or the back of `first`, which must count from the same end."""
    front = first.start if first.start >= 0 else None
    back = (first.stop or 0) if (first.stop or 0) <= 0 else None
    origin = front if then.start >= 0 else back if first.step == 1 else None
    if then.length is not None:
        return None if origin is None else _counted_from(origin, first, then)
    if then.step < 0:
        return None
    start, stop = first.start, first.stop
    if then.start:
        if origin is None or then.start < 0 < first.start:
            return None
        start = origin + then.start * first.step
        start = max(start, first.start) if first.start < 0 else start
    if then.stop is not None:
        origin = back if then.stop < 0 else front
        if origin is None or (first.stop or 0) < 0 < then.stop:
            return None
        stop = origin + then.stop * first.step
        stop = min(stop, first.stop or stop)
    return AxisPart.sliced(first.axis, None, slice(start, stop, first.step * then.step))
