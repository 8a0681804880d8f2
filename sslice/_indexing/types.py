"""Names for the types of index arguments."""

from collections.abc import Sequence
from types import EllipsisType
from typing import SupportsIndex

from sslice._interop.types import SupportsArray

type Integers = Sequence[SupportsIndex] | SupportsArray
type Sizes = SupportsIndex | Sequence[SupportsIndex | None] | SupportsArray | None
type Axes = SupportsIndex | Integers | None
type Entry = int | slice | EllipsisType | None
type Key = SupportsIndex | Entry | tuple[SupportsIndex | Entry, ...]
