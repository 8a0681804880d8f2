"""TensorFlow's Slice and StridedSlice."""

from ._translate.masks import FiveMasks, encode, within_entry_limit
from ._translate.target import Target
from ._translate.windows import BoxSlice

__all__ = ["Slice", "StridedSlice"]

_MAX_RANK = 8


class Slice(BoxSlice):
    """`size[i]` elements from `begin[i]`; -1 is the rest of the axis. Nothing wraps or clamps."""

    _ranks = range(_MAX_RANK + 1)


class StridedSlice(FiveMasks):
    """A NumPy index, encoded in three lists and five bit masks."""

    _ranks = range(_MAX_RANK + 1)


TARGET = Target(
    write=lambda selection: StridedSlice(*encode(selection)),
    in_masks=within_entry_limit,
    max_rank=_MAX_RANK,
    needs_rank=False,
    takes_values=True,
    takes_value_as_index=True,
    box=Slice,
)
