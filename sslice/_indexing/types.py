"""Names for the types of index arguments."""

from collections.abc import Sequence
from types import EllipsisType
from typing import SupportsIndex, TypeAlias

from sslice._interop.types import SupportsArray

Integers: TypeAlias = Sequence[SupportsIndex] | SupportsArray
Sizes: TypeAlias = SupportsIndex | Sequence[SupportsIndex | None] | SupportsArray | None
Axes: TypeAlias = SupportsIndex | Integers | None
Entry: TypeAlias = int | slice | EllipsisType | None
Key: TypeAlias = SupportsIndex | Entry | tuple[SupportsIndex | Entry, ...]
