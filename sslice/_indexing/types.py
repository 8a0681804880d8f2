"""Names for the types of index arguments."""

from collections.abc import Sequence
from types import EllipsisType
from typing import Any, Protocol, SupportsIndex, TypeAlias


class SupportsArray(Protocol):
    def __array__(self) -> Any: ...


Integers: TypeAlias = Sequence[SupportsIndex] | SupportsArray
Sizes: TypeAlias = SupportsIndex | Sequence[SupportsIndex | None] | SupportsArray | None
Axes: TypeAlias = SupportsIndex | Integers | None
Entry: TypeAlias = int | slice | EllipsisType | None
Key: TypeAlias = SupportsIndex | Entry | tuple[SupportsIndex | Entry, ...]
