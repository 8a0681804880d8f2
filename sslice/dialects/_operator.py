"""What all operators share: parameter checks, shape inference and running."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from functools import lru_cache
from typing import Any, ClassVar, NamedTuple

import numpy as np

from sslice._indexing.index import integer, integers
from sslice._operand import as_operand
from sslice._plan import Plan

from ._selection import (
    MAX_RANK,
    Cut,
    Entry,
    IndexEntry,
    Selection,
    Shape,
    Untranslatable,
    read_shape,
    result_shape,
    select,
)

INT32_MIN, INT32_MAX = -(2**31), 2**31 - 1
INT64_MIN, INT64_MAX = -(2**63), 2**63 - 1
UINT32_MAX = 2**32 - 1

BAD_INPUT = (IndexError, TypeError, ValueError)


def blame(culprit: str, error: Exception) -> Exception:
    """The same kind of error, with the operator's name in front."""
    return type(error)(f"{culprit}: {str(error).removeprefix('strided_slice: ')}")


class NeedsSize(NamedTuple):
    """An entry whose meaning no NumPy index has for every size of its unknown axis."""

    shaped_like: Entry
    reason: str


@dataclass(frozen=True, repr=False)
class Parameters:
    """A frozen record of integer lists, masks and flags, checked when it is made. Lists become tuples."""

    def __post_init__(self) -> None:
        try:
            for field in fields(self):
                value = self._converted(field.name, getattr(self, field.name), field.default)
                object.__setattr__(self, field.name, value)
            self._check()
        except BAD_INPUT as error:
            raise blame(self._name, error) from None

    def __repr__(self) -> str:
        given = (field.name for field in fields(self) if getattr(self, field.name) != field.default)
        return f"{self._name}({', '.join(f'{name}={getattr(self, name)}' for name in given)})"

    @property
    def _name(self) -> str:
        dialect = type(self).__module__.rpartition(".")[2]
        return type(self).__name__ if dialect.startswith("_") else f"{dialect}.{type(self).__name__}"

    def _converted(self, name: str, value: Any, default: object) -> object:
        """A parameter's default tells its kind: False for a flag, 0 for a mask, else a list."""
        if value is default:
            return value
        if default is False:
            if not isinstance(value, bool | np.bool_):
                raise TypeError(f"{name} must be True or False, not {value!r}")
            return bool(value)
        return integer(value, name) if default == 0 else integers(value, name)

    def _check(self) -> None:
        """Apply the rules that need no shape."""

    def _require_same_length(self, first: str, *others: str) -> None:
        wanted = len(getattr(self, first))
        for name in others:
            values = getattr(self, name)
            if values is not None and len(values) != wanted:
                raise ValueError(f"{name} has length {len(values)}, but {first} has length {wanted}")

    def _require_between(self, low: int, high: int, *names: str) -> None:
        for name in names:
            for position, value in enumerate(getattr(self, name) or ()):
                if not low <= value <= high:
                    rule = f"at least {low}" if value < low else f"at most {high}"
                    raise ValueError(f"{name}[{position}] = {value} must be {rule}")

    def _require_nonzero(self, name: str) -> None:
        values = getattr(self, name) or ()
        if 0 in values:
            raise ValueError(f"{name}[{values.index(0)}] must not be 0")


class Operator(Parameters, ABC):
    """A slice in one framework's terms. Wherever a shape is taken, None is an unknown size."""

    _ranks: ClassVar[range] = range(MAX_RANK + 1)
    _entries_name: ClassVar[str] = "begin"

    @abstractmethod
    def _read(self, shape: Shape) -> Sequence[Entry | NeedsSize]:
        """Apply the framework's rules for an input of this shape."""

    def index(self, shape: Iterable[int | None]) -> tuple[IndexEntry, ...]:
        """The NumPy index that this operator means, for every size on which it is valid."""
        entries, _ = self._resolve(shape)
        return tuple(_as_slice(entry) if isinstance(entry, range) else entry for entry in entries)

    def output_shape(self, shape: Iterable[int | None]) -> Shape:
        """The shape of the result. A length that depends on an unknown size is None."""
        _, selection = self._resolve(shape, shape_only=True)
        return result_shape(selection)

    def plan(self, shape: Iterable[int]) -> Plan:
        """Prepare the operator for inputs of one known shape."""
        sizes = self._input_shape(shape)
        if None in sizes:
            raise ValueError(f"{self._name}: a plan needs every size, but shape[{sizes.index(None)}] is None")
        return _cached_plan(self, sizes)

    def __call__(self, x: Any, *, out: Any = None) -> Any:
        """Copy the slice of `x` into a new Tensor, or into `out`."""
        array = as_operand(x)
        return _cached_plan(self, array.shape)(array, out=out)

    def _input_shape(self, shape: Iterable[int | None]) -> Shape:
        try:
            sizes = read_shape(shape)
            if len(sizes) not in self._ranks:
                allowed = f"{self._ranks[0]} to {self._ranks[-1]}"
                raise ValueError(f"the input has rank {len(sizes)}, but must have rank {allowed}")
        except BAD_INPUT as error:
            raise blame(self._name, error) from None
        return sizes

    def _resolve(
        self, shape: Iterable[int | None], shape_only: bool = False
    ) -> tuple[list[Entry], Selection]:
        sizes = self._input_shape(shape)
        entries: list[Entry] = []
        try:
            for axis, entry in enumerate(self._read(sizes)):
                if isinstance(entry, NeedsSize) and not shape_only:
                    raise Untranslatable(f"axis {axis} needs a known size, because {entry.reason}")
                entries.append(entry.shaped_like if isinstance(entry, NeedsSize) else entry)
            return entries, select(entries, sizes, self._entries_name)
        except BAD_INPUT as error:
            raise blame(self._name, error) from None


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


def _as_slice(elements: range) -> slice:
    cut = Cut.exact(0, None, elements)
    return slice(cut.start, cut.stop, cut.step)


@lru_cache(maxsize=256)
def _cached_plan(operator: Operator, shape: tuple[int, ...]) -> Plan:
    return Plan(shape, operator.index(shape))
