"""Integers that a model computes at run time."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, repr=False)
class Value:
    """A start, end or size that is known only at run time. `bind` replaces it with a number."""

    name: str

    def __post_init__(self) -> None:
        if not isinstance(self.name, str):
            raise TypeError(f"Value: name must be a string, not {self.name!r:.80}")

    def __repr__(self) -> str:
        return f"Value({self.name!r})"


type Bound = int | Value


def as_value(item: object) -> Value | None:
    return item if isinstance(item, Value) else None


def values_among(items: Iterable[object]) -> list[Value]:
    return [item for item in items if isinstance(item, Value)]


def listed(values: Iterable[Value]) -> str:
    return " and ".join(map(repr, dict.fromkeys(values)))


# The core reads integers only. So it is given a 0 for each value, which is then put back.


def hidden(item: Any) -> Any:
    """A bound, or an entry of an index, with 0 for each value."""
    if isinstance(item, slice):
        return slice(hidden(item.start), hidden(item.stop), item.step)
    return 0 if isinstance(item, Value) else item


def restored(read: Any, given: Any) -> Any:
    """What the core read from `hidden(given)`, with the values back wherever it kept a number."""
    if isinstance(read, slice):
        return slice(restored(read.start, given.start), restored(read.stop, given.stop), read.step)
    return given if isinstance(given, Value) and isinstance(read, int) else read
