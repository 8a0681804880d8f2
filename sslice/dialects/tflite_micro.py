"""TensorFlow Lite for Microcontrollers: SLICE and STRIDED_SLICE."""

from collections.abc import Sequence

from ._translate.masks import FLOAT32_EXACT, LiteMasks, encode
from ._translate.merging import emptied
from ._translate.operators import require_one_per_axis
from ._translate.part import INT32_MIN
from ._translate.selection import Entry, parts_of, result_shape
from ._translate.shapes import Shape
from ._translate.target import Cut, Target
from ._translate.windows import BoxSlice

__all__ = ["Slice", "StridedSlice"]

_MAX_RANK = 4
_MAX_STRIDE = 2**30  # beyond it, the kernel's int32 position can overflow


class Slice(BoxSlice):
    """TensorFlow's Slice, up to rank 5."""

    _ranks = range(6)
    _run_time_lists = ()


class StridedSlice(LiteMasks):
    """TFLite's StridedSlice up to rank 4. The ellipsis and new-axis masks are ignored."""

    _ranks = range(1, _MAX_RANK + 1)
    _run_time_lists = ()

    def _check(self) -> None:
        super()._check()
        self._require_steps(INT32_MIN, _MAX_STRIDE)

    def _decoded(self) -> Sequence[Entry]:
        return self._decode(self.begin, ellipsis_mask=0, new_axis_mask=0)

    def _read(self, shape: Shape) -> Sequence[Entry]:
        require_one_per_axis(self.begin, "begin", shape)
        return self._decoded()

    def _stand_in(self) -> Shape:
        return (None,) * len(self.begin)


def _split(parts: Cut) -> list[Cut]:
    """The slice itself is kept flat: an empty output of rank 2 or more is refused as a dynamic tensor."""
    shape = result_shape(parts)
    return [[emptied(parts)] if 0 in shape and len(shape) > 1 else parts]


TARGET = Target(
    write=lambda selection: StridedSlice(*encode(selection)),
    split=_split,
    in_masks=parts_of,
    box=Slice,
    max_rank=_MAX_RANK,
    longest_axis=_MAX_STRIDE,
    longest_range=FLOAT32_EXACT,
)
