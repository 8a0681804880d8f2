"""Two slices in a row as one."""

from .part import AxisPart
from .selection import Selection, input_shape, result_shape


def composed(first: Selection, second: Selection) -> Selection | None:
    """One selection that equals the two for every size and value, or None if none is found."""
    if result_shape(first) != input_shape(second):
        return None
    both: list[AxisPart | None] = []
    following = iter(second)
    for part in first:
        if part is not None and part.drop:
            # The second selection never sees this axis.
            both.append(part)
            continue
        while (then := next(following)) is None:
            both.append(None)
        if part is None:
            # A new axis can be kept or dropped again, but no index both adds an axis and empties it.
            if not then.is_whole:
                return None
            if not then.drop:
                both.append(None)
            continue
        fused = _composed_part(part, then)
        if fused is None:
            return None
        both.append(fused._replace(drop=then.drop))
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
        on_reversed_axis = _composed_part(first.mirrored(), then)
    elif then.step < 0 and first.step == 1:
        # The elements of [2:-1] are those of [1:-2] on the reversed axis, in the opposite order.
        start, stop = -(first.stop or 0), -first.start or None
        same_elements = AxisPart.sliced(first.axis, None, slice(start, stop))
        on_reversed_axis = _composed_part(same_elements, then.mirrored())
    else:
        return _after_forward(first, then)
    return None if on_reversed_axis is None else on_reversed_axis.mirrored()


def _counted_from(origin: int, first: AxisPart, then: AxisPart) -> AxisPart:
    """The exact elements of `then`, given where its index 0 lies in the input."""
    start = origin + then.elements.start * first.step
    stop = origin + then.elements.stop * first.step
    return AxisPart.exact(first.axis, first.size, range(start, stop, first.step * then.step))


def _after_forward(first: AxisPart, then: AxisPart) -> AxisPart | None:
    """Compose on an unknown size, where `first` runs forward.

    A bound of `then` counts from the front or the back of `first`, which must count from the same end of the
    axis. So `[2:][1:]` is `[3:]` and `[:-2][:-1]` is `[:-3]`, but `[-3:][1:]` depends on the size.
    """
    first_stop = first.stop or 0
    front = first.start if first.start >= 0 else None
    back = first_stop if first_stop <= 0 else None
    # With a step, the place of the last element depends on the size.
    after_last = back if first.step == 1 else None

    start_origin = front if then.start >= 0 else after_last
    if then.length is not None:
        return None if start_origin is None else _counted_from(start_origin, first, then)
    if then.step < 0:
        return None

    start = first.start
    if then.start != 0:
        # In [2:][-3:] the start is whichever of 2 and -3 comes later, which depends on the size.
        if start_origin is None or then.start < 0 < first.start:
            return None
        start = start_origin + then.start * first.step
        if first.start < 0:
            start = max(start, first.start)

    stop = first.stop
    if then.stop is not None:
        stop_origin = back if then.stop < 0 else front
        # In [:-2][:3] the stop is whichever of -2 and 3 comes first.
        if stop_origin is None or first_stop < 0 < then.stop:
            return None
        stop = stop_origin + then.stop * first.step
        if first.stop:
            stop = min(stop, first.stop)
    return AxisPart.sliced(first.axis, None, slice(start, stop, first.step * then.step))
