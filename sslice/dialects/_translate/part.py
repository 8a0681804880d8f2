"""The part of one axis that a slice takes."""

from typing import Literal, NamedTuple

from .shapes import ANY_AXES, AnyAxes
from .values import Bound, Value, as_value, values_among

INT32_MIN, INT32_MAX = -(2**31), 2**31 - 1
INT64_MIN, INT64_MAX = -(2**63), 2**63 - 1
UINT32_MAX = 2**32 - 1

# One short of int64's limit, so that the end of -INT64_MAX in PyTorch's exports is an open one.
LONGEST_AXIS = INT64_MAX - 1


class RunTime(NamedTuple):
    """The values that take the place of a part's start, stop or length. A length of -1 is the rest."""

    start: Value | None = None
    stop: Value | None = None
    length: Value | None = None


class AxisPart(NamedTuple):
    """What is taken from one input axis: `[start:stop:step]`, in a normal form.

    On a known size the bounds are resolved, the stop is one past the last element, and the step is 1
    unless there are two elements or more. `stop` is None where the part runs off the end of the axis,
    because the resolved -1 of a backward part would be read as "the last element".

    A part with values is not resolved, and is open where they stand. If it has a length all the same,
    it takes that many elements from its start.
    """

    axis: int  # of the caller's input, from the end if it follows ANY_AXES
    size: int | None
    start: int
    stop: int | None
    step: int
    length: int | None  # of the result
    drop: bool = False  # the axis is left out of the result
    run_time: RunTime = RunTime()
    # The start of a range wraps and clamps, that of an index only wraps, and that of a box does neither.
    form: Literal["range", "index", "box"] = "range"
    is_any_axes: bool = False  # the part takes all the axes that ANY_AXES stands for

    @classmethod
    def exact(cls, axis: int, size: int | None, elements: range) -> AxisPart:
        """These elements, which all exist. On an unknown size, negative ones count from the end."""
        if not elements:
            return cls(axis, size, start=0, stop=0, step=1, length=0)
        step = elements.step if len(elements) > 1 else 1
        last = elements[-1]
        stop = last + (1 if step > 0 else -1)
        runs_off_the_end = (stop < 0) != (last < 0)
        return cls(axis, size, elements[0], None if runs_off_the_end else stop, step, len(elements))

    @classmethod
    def sliced(cls, axis: int, size: int | AnyAxes | None, entry: slice = slice(None)) -> AxisPart:
        """Whatever the axis has of this slice, whose start and stop may be values."""
        if size is ANY_AXES:
            return cls(axis, size=None, start=0, stop=None, step=1, length=None, is_any_axes=True)
        run_time = RunTime(as_value(entry.start), as_value(entry.stop))
        if size is not None and not any(run_time):
            return cls.exact(axis, size, range(size)[entry])
        step = entry.step or 1
        open_start = 0 if step > 0 else -1
        start = entry.start if isinstance(entry.start, int) else open_start
        stop = entry.stop if isinstance(entry.stop, int) else None
        return cls(axis, size, start, stop, step, length=None, run_time=run_time)

    @property
    def values(self) -> list[Value]:
        return values_among(self.run_time)

    @property
    def bounds(self) -> tuple[Bound, Bound | None]:
        """The start and the stop as an operator spells them, values included."""
        return self.run_time.start or self.start, self.run_time.stop or self.stop

    @property
    def elements(self) -> range:
        """The indices taken. Only for a known length, and no values."""
        assert self.length is not None
        return range(self.start, self.start + self.length * self.step, self.step)

    @property
    def box_size(self) -> Bound:
        """The length as Slice(begin, size) spells it."""
        return self.run_time.length or (-1 if self.length is None else self.length)

    @property
    def is_known(self) -> bool:
        """Whether the lengths of both the axis and the result are."""
        return self.size is not None and self.length is not None

    @property
    def is_whole(self) -> bool:
        plain = self.step == 1 and self.start == 0 and not self.values
        return plain and self.length == self.size == self.stop

    @property
    def only_reverses(self) -> bool:
        return self.step < 0 and self.mirrored().is_whole

    @property
    def is_box(self) -> bool:
        """Whether a start and a size, which neither wrap nor clamp, can spell this part."""
        if self.step != 1 or self.start < 0 or self.is_any_axes:
            return False
        if self.values:
            return self.form == "box"
        if self.length is not None:
            return True
        # The rest of an axis of unknown size is a box only if its start cannot lie past the end.
        return self.stop is None and (self.start == 0 or self.form == "box")

    def whole(self) -> AxisPart:
        """All of this part's axis."""
        return AxisPart.sliced(self.axis, ANY_AXES if self.is_any_axes else self.size)

    def of_result(self, entry: slice = slice(None)) -> AxisPart:
        """A part of this part's result, by default all of it."""
        return AxisPart.sliced(self.axis, ANY_AXES if self.is_any_axes else self.length, entry)

    def mirrored(self) -> AxisPart:
        """The same elements in the same order, taken from the reversed axis. Values stay as they are.

        Element `i` of an axis is element `~i`, or `-1 - i`, of its reverse. So `[1:4]` becomes `[-2:-5:-1]`.
        """
        if self.length is None:
            stop = None if self.stop is None else ~self.stop
            # A box runs forward from the front, so its mirror image is only a range.
            return self._replace(start=~self.start, stop=stop, step=-self.step, form="range")
        first = (self.size or 0) + ~self.start
        return AxisPart.exact(self.axis, self.size, range(first, first - self.length * self.step, -self.step))

    def simplified(self, longest: int) -> AxisPart:
        """The plainest part that is equal on its axis, which if unknown has up to `longest` elements.

        Sentinels become open bounds, so no number is left that the target's integers cannot hold.
        """
        if self.length is not None:
            return self
        if self.step < 0:
            return self.mirrored().simplified(longest).mirrored()
        if self.size is not None:
            longest = self.size
        start = 0 if self.start <= -longest else self.start
        stop = None if self.stop is None or self.stop >= longest else self.stop
        if _is_always_empty(start, stop, longest):
            return AxisPart.exact(self.axis, self.size, range(0))
        return self._replace(start=start, stop=stop, step=min(self.step, longest))


def _is_always_empty(start: int, stop: int | None, longest: int) -> bool:
    """Whether a forward slice takes nothing from every axis of up to `longest` elements."""
    if start >= longest:
        return True
    if stop is None:
        return False
    count_from_one_end = (start < 0) == (stop < 0)
    return stop == 0 or stop <= -longest or (count_from_one_end and start >= stop)
