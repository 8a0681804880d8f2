"""The part of one axis that a slice takes."""

from typing import Literal, NamedTuple

from ._values import Bound, Value, as_value, values_among

INT32_MIN, INT32_MAX = -(2**31), 2**31 - 1
INT64_MIN, INT64_MAX = -(2**63), 2**63 - 1
UINT32_MAX = 2**32 - 1

# One short of int64's limit, so that the end of -INT64_MAX in PyTorch's exports is an open one.
LONGEST_AXIS = INT64_MAX - 1

# A size that stands for any number of axes, all taken whole. Only an unknown rank has one.
ANY_AXES = -1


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

    @classmethod
    def exact(cls, axis: int, size: int | None, elements: range) -> "AxisPart":
        if not elements:
            return cls(axis, size, 0, 0, 1, 0)
        step = elements.step if len(elements) > 1 else 1
        last = elements[-1]
        stop = last + (1 if step > 0 else -1)
        return cls(axis, size, elements[0], stop if (stop < 0) == (last < 0) else None, step, len(elements))

    @classmethod
    def sliced(cls, axis: int, size: int | None, entry: slice = slice(None)) -> "AxisPart":
        if size == ANY_AXES:
            return cls(axis, size, 0, size, 1, size)
        run_time = RunTime(as_value(entry.start), as_value(entry.stop))
        if size is not None and not any(run_time):
            return cls.exact(axis, size, range(size)[entry])
        step = entry.step or 1
        start = entry.start if isinstance(entry.start, int) else 0 if step > 0 else -1
        stop = entry.stop if isinstance(entry.stop, int) else None
        return cls(axis, size, start, stop, step, None, run_time=run_time)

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
    def is_whole(self) -> bool:
        plain = self.step == 1 and self.start == 0 and not self.values
        return plain and self.length == self.size == self.stop

    @property
    def is_box(self) -> bool:
        """Whether a start and a size, which neither wrap nor clamp, can spell this part."""
        if self.step != 1 or self.start < 0:
            return False
        if self.values:
            return self.form == "box"
        if self.length is not None:
            return True
        # The rest of an axis of unknown size is a box only if its start cannot lie past the end.
        return self.stop is None and (self.start == 0 or self.form == "box")

    def whole(self) -> "AxisPart":
        """All of this part's axis."""
        return AxisPart.sliced(self.axis, self.size)

    def rest(self, entry: slice = slice(None)) -> "AxisPart":
        """A part of this part's result."""
        return AxisPart.sliced(self.axis, self.length, entry)

    def mirrored(self) -> "AxisPart":
        """The same elements in the same order, taken from the reversed axis. Values stay as they are."""
        if self.length is None:
            stop = None if self.stop is None else ~self.stop
            # A box runs forward from the front, so its mirror image is only a range.
            return self._replace(start=~self.start, stop=stop, step=-self.step, form="range")
        first = (self.size or 0) + ~self.start
        return AxisPart.exact(self.axis, self.size, range(first, first - self.length * self.step, -self.step))

    def simplified(self, longest: int) -> "AxisPart":
        """The plainest part that is equal on its axis, which if unknown has up to `longest` elements.

        Sentinels become open bounds, so no number is left that the target's integers cannot hold.
        """
        if self.length is not None:
            return self
        if self.step < 0:
            return self.mirrored().simplified(longest).mirrored()
        longest = longest if self.size is None else self.size
        start = 0 if self.start <= -longest else self.start
        stop = None if self.stop is None or self.stop >= longest else self.stop
        crossed = stop is not None and (stop == 0 or ((start < 0) == (stop < 0) and start >= stop))
        if crossed or start >= longest or (stop is not None and stop <= -longest):
            return AxisPart.exact(self.axis, self.size, range(0))
        return self._replace(start=start, stop=stop, step=min(self.step, longest))
