"""An index and a shape, some of whose sizes may be unknown, resolved into one `Cut` per axis."""

from collections.abc import Iterable, Sequence
from types import EllipsisType
from typing import NamedTuple, TypeAlias

from sslice._indexing.index import integer

MAX_RANK = 32

Shape: TypeAlias = tuple[int | None, ...]
IndexEntry: TypeAlias = int | slice | EllipsisType | None
# A slice takes whatever part of it the axis has; a range takes exactly its elements, which must exist.
Entry: TypeAlias = IndexEntry | range


class Untranslatable(ValueError):
    """The target cannot express this slice. The message names the axis and the reason."""


class Cut(NamedTuple):
    """What is taken from one input axis: `[start:stop:step]`, in a normal form.

    On a known size the bounds are resolved, the stop is one past the last element, and the step is 1
    unless there are two elements or more. `stop` is None where the cut runs off the end of the axis,
    because the resolved -1 of a backward cut would be read as "the last element".
    """

    axis: int  # of the caller's input, for messages
    size: int | None
    start: int
    stop: int | None
    step: int
    length: int | None  # of the result
    drop: bool = False  # the axis is left out of the result

    @classmethod
    def exact(cls, axis: int, size: int | None, elements: range) -> "Cut":
        if not elements:
            return cls(axis, size, 0, 0, 1, 0)
        step = elements.step if len(elements) > 1 else 1
        last = elements[-1]
        stop = last + (1 if step > 0 else -1)
        return cls(axis, size, elements[0], stop if (stop < 0) == (last < 0) else None, step, len(elements))

    @classmethod
    def sliced(cls, axis: int, size: int | None, entry: slice = slice(None)) -> "Cut":
        if size is not None:
            return cls.exact(axis, size, range(size)[entry])
        step = entry.step or 1
        edge = 0 if step > 0 else -1
        return cls(axis, None, edge if entry.start is None else entry.start, entry.stop, step, None)

    @property
    def elements(self) -> range:
        """The indices taken. Only for a known length."""
        assert self.length is not None
        return range(self.start, self.start + self.length * self.step, self.step)

    @property
    def is_whole(self) -> bool:
        return self.length == self.size and self.step == 1 and self.start == 0 and self.stop == self.size

    def rest(self, entry: slice = slice(None)) -> "Cut":
        """A cut of this cut's result."""
        return Cut.sliced(self.axis, self.length, entry)

    def mirrored(self) -> "Cut":
        """The same elements in the same order, taken from the reversed axis."""
        if self.length is None:
            stop = None if self.stop is None else ~self.stop
            return self._replace(start=~self.start, stop=stop, step=-self.step)
        first = (self.size or 0) + ~self.start
        return Cut.exact(self.axis, self.size, range(first, first - self.length * self.step, -self.step))

    def simplified(self, longest: int) -> "Cut":
        """The plainest cut that is equal on every axis of up to `longest` elements.

        Sentinels become open bounds, so no value is left that the target's integers cannot hold.
        """
        if self.length is not None:
            return self
        if self.step < 0:
            return self.mirrored().simplified(longest).mirrored()
        start = 0 if self.start <= -longest else self.start
        stop = None if self.stop is None or self.stop >= longest else self.stop
        crossed = stop is not None and (stop == 0 or ((start < 0) == (stop < 0) and start >= stop))
        if crossed or start >= longest or (stop is not None and stop <= -longest):
            return Cut.exact(self.axis, None, range(0))
        return self._replace(start=start, stop=stop, step=min(self.step, longest))


# The cuts in axis order, with None wherever the result gains an axis.
Selection: TypeAlias = Sequence[Cut | None]


def read_shape(shape: Iterable[int | None]) -> Shape:
    if not isinstance(shape, Iterable):
        raise TypeError(f"shape must be a sequence of sizes, with None for an unknown one, not {shape!r}")
    sizes: list[int | None] = []
    for axis, size in enumerate(shape):
        if axis == MAX_RANK:
            raise ValueError(f"shape has more than {MAX_RANK} axes")
        if size is not None and (size := integer(size, f"shape[{axis}]")) < 0:
            raise ValueError(f"shape[{axis}] = {size} is negative; an unknown size is written None")
        sizes.append(size)
    return tuple(sizes)


def select(entries: Sequence[Entry], shape: Shape, name: str) -> Selection:
    """Resolve `entries`, which have at most one ellipsis. Errors call them `name`."""
    named = sum(entry is not None and entry is not ... for entry in entries)
    if named > len(shape):
        raise IndexError(f"{name} has entries for {named} axes, but the input has rank {len(shape)}")
    selection: list[Cut | None] = []
    axes = enumerate(shape)
    for position, entry in enumerate(entries):
        if entry is None:
            selection.append(None)
        elif isinstance(entry, EllipsisType):
            selection += [Cut.sliced(*next(axes)) for _ in range(len(shape) - named)]
        elif isinstance(entry, slice):
            selection.append(Cut.sliced(*next(axes), entry))
        elif isinstance(entry, range):
            selection.append(Cut.exact(*next(axes), entry))
        else:
            selection.append(_one_element(*next(axes), entry, f"{name}[{position}]"))
    selection += [Cut.sliced(axis, size) for axis, size in axes]
    if len(selection) > MAX_RANK and (rank := len(result_shape(selection))) > MAX_RANK:
        raise ValueError(f"{name} gives a result of rank {rank}; the limit is {MAX_RANK}")
    return selection


def _one_element(axis: int, size: int | None, index: int, name: str) -> Cut:
    if size is not None:
        if not -size <= index < size:
            raise IndexError(f"{name} = {index} is out of range for axis {axis} (length {size})")
        index %= size
    return Cut.exact(axis, size, range(index, index + 1))._replace(drop=True)


def cuts_of(selection: Selection) -> list[Cut]:
    """The selection without its new axes."""
    return [cut for cut in selection if cut is not None]


def undropped(selection: Selection) -> Selection:
    return [cut and cut._replace(drop=False) for cut in selection]


def result_shape(selection: Selection) -> Shape:
    return tuple(1 if cut is None else cut.length for cut in selection if cut is None or not cut.drop)
