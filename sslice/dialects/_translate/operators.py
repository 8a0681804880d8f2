"""What all operators share: shape inference and running."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import fields
from typing import Any, ClassVar, NamedTuple

from sslice._indexing.index import MAX_RANK
from sslice._plan import Plan

from .._calling import PlanCaller
from .errors import Untranslatable, blaming
from .parameters import Parameters
from .part import LONGEST_AXIS, AxisPart
from .selection import Entry, IndexEntry, Selection, kept, select
from .shapes import ANY_AXES, NamedShape, Shape, ShapeLike, axis_numbers, known_sizes, least_rank, read_shape
from .values import Value, listed


class NoIndex(NamedTuple):
    """An entry whose meaning no NumPy index has for every size of its axis, or for every value."""

    reason: str  # follows "axis N"
    shaped_like: Entry = slice(Value("any"))  # by default, of unknown length


class Operator(Parameters, PlanCaller, ABC):
    """A slice in one framework's terms.

    In a shape, None is an unknown size and a string is one with a name. A shape of None is an unknown rank.
    """

    _ranks: ClassVar[range] = range(MAX_RANK + 1)
    _entries_name: ClassVar[str] = "begin"

    @abstractmethod
    def _read(self, shape: Shape) -> Sequence[Entry | NoIndex]:
        """Apply the framework's rules for an input of this shape."""

    def _stand_in(self) -> Shape:
        """The shape to use for an unknown rank. By default, the lists have one entry per axis."""
        return (None,) * len(getattr(self, fields(self)[0].name))

    def _at_unknown_rank(self) -> Sequence[Operator]:
        """Operators that each have a stand-in, and together do this one's work."""
        return [self]

    def index(self, shape: ShapeLike) -> tuple[IndexEntry, ...]:
        """The NumPy index that this operator means, for every size and value on which it is valid."""
        with blaming(self._name):
            sizes = read_shape(shape)
            entries, _ = self._resolve(self._stand_in() if sizes is None else known_sizes(sizes))
            return tuple(map(_index_entry, entries))

    def output_shape(self, shape: ShapeLike) -> NamedShape | None:
        """The shape of the result. An unknown length is None, or the name of an axis that is taken whole."""
        with blaming(self._name):
            sizes = read_shape(shape)
            try:
                resolved_on = self._stand_in() if sizes is None else known_sizes(sizes)
            except Untranslatable:
                return None
            _, selection = self._resolve(resolved_on, shape_only=True)
        if ANY_AXES in resolved_on:
            return None
        names = known_sizes(resolved_on) if sizes is None else sizes
        return tuple(1 if part is None else _named_length(part, names[part.axis]) for part in kept(selection))

    def plan(self, shape: Iterable[int]) -> Plan:
        """Prepare the operator for inputs of one known shape."""
        with blaming(self._name):
            sizes: Any = read_shape(shape)
            if self._values:
                raise ValueError(f"{listed(self._values)} must be given a number first, with bind()")
            if sizes is None:
                raise ValueError("a plan needs every size, but shape is None")
            for axis, size in enumerate(sizes):
                if not isinstance(size, int):
                    raise ValueError(f"a plan needs every size, but shape[{axis}] is {size!r}")
        return Plan(sizes, self.index(sizes))  # type: ignore[arg-type]  # it holds no Value

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(vars(self).values())

    def _resolve(self, shape: Shape, shape_only: bool = False) -> tuple[list[Entry], Selection]:
        """The index and its selection. With `shape_only`, only their lengths need be right."""
        if len(shape) not in self._ranks and least_rank(shape) not in self._ranks:
            allowed = f"{self._ranks[0]} to {self._ranks[-1]}"
            raise ValueError(f"the input has rank {least_rank(shape)}, but must have rank {allowed}")
        entries: list[Entry] = []
        for position, entry in enumerate(self._read(shape)):
            if isinstance(entry, NoIndex) and not shape_only:
                raise Untranslatable(f"axis {axis_numbers(shape)[position]} {entry.reason}")
            entries.append(entry.shaped_like if isinstance(entry, NoIndex) else entry)
        return entries, select(entries, shape, self._entries_name)


def _named_length(part: AxisPart, size: int | str | None) -> int | str | None:
    plain = part.simplified(LONGEST_AXIS)
    return size if plain.is_whole or plain.only_reverses else part.length


def _index_entry(entry: Entry) -> IndexEntry:
    if isinstance(entry, range):
        entry = AxisPart.exact(0, None, entry)
    if not isinstance(entry, AxisPart):
        return entry
    if entry.values and (entry.length is not None or entry.run_time.length):
        values = listed(entry.values)
        raise Untranslatable(f"axis {entry.axis} has no NumPy index without arithmetic on {values}")
    return slice(*entry.bounds, entry.step)


def require_one_per_axis(values: Sequence[object], name: str, shape: Shape) -> None:
    if len(values) != len(shape):
        raise ValueError(
            f"{name} has length {len(values)}, but needs one entry for each of {len(shape)} axes"
        )


def distinct_axes(axes: Iterable[int], rank: int) -> list[int]:
    """`axes` with the negative ones counted from the end."""
    found: list[int] = []
    for position, axis in enumerate(axes):
        if not -rank <= axis < rank:
            raise IndexError(f"axes[{position}] = {axis} is out of range for rank {rank}")
        if axis % rank in found:
            raise ValueError(f"axes[{position}] = {axis} repeats axis {axis % rank}")
        found.append(axis % rank)
    return found
