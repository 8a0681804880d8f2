from typing import SupportsIndex

from sslice._indexing.types import Entry, Integers, Key

MAX_RANK: int
MAX_MASKED_ENTRIES: int

def basic_index(key: Key) -> tuple[Entry, ...]: ...
def strided_slice_index(
    begin: Integers,
    end: Integers,
    strides: Integers | None = None,
    begin_mask: SupportsIndex = 0,
    end_mask: SupportsIndex = 0,
    ellipsis_mask: SupportsIndex = 0,
    new_axis_mask: SupportsIndex = 0,
    shrink_axis_mask: SupportsIndex = 0,
) -> tuple[Entry, ...]: ...
def integer(value: SupportsIndex, name: str) -> int: ...
def integers(values: Integers, name: str) -> tuple[int, ...]: ...
