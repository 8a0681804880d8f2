"""Apple's Metal Performance Shaders Graph: `sliceTensor` with starts, ends and strides."""

from collections.abc import Sequence
from dataclasses import dataclass

from ._translate.errors import Untranslatable
from ._translate.masks import decode, encode
from ._translate.operators import Operator
from ._translate.part import UINT32_MAX
from ._translate.selection import Entry, Selection, parts_of
from ._translate.shapes import Shape
from ._translate.target import Target
from ._translate.unknown_rank import widened

__all__ = ["StridedSlice"]


@dataclass(frozen=True, repr=False)
class StridedSlice(Operator):
    """TensorFlow's StridedSlice, to which Apple refers for the meaning, with no ellipsis or new axis."""

    starts: Sequence[int]
    ends: Sequence[int]
    strides: Sequence[int] | None = None
    start_mask: int = 0
    end_mask: int = 0
    squeeze_mask: int = 0

    _entries_name = "starts"

    def _check(self) -> None:
        self._require_same_length("starts", "ends", "strides")
        self._require_nonzero("strides")
        for axis, stride in enumerate(self.strides or ()):
            if stride < 0 and self.squeeze_mask >> axis & 1:
                raise ValueError(f"strides[{axis}] = {stride} must be positive under squeeze_mask")
        for name in ("start_mask", "end_mask", "squeeze_mask"):
            if not 0 <= getattr(self, name) <= UINT32_MAX:
                raise ValueError(f"{name} = {getattr(self, name)} must be from 0 to {UINT32_MAX}")

    def _read(self, shape: Shape) -> Sequence[Entry]:
        masks = self.start_mask, self.end_mask, 0, 0, self.squeeze_mask
        return decode(self.starts, self.ends, self.strides, *masks)

    def _stand_in(self) -> Shape:
        return widened(front=len(self.starts))


def _write(selection: Selection) -> StridedSlice:
    encoded = encode(selection)
    if encoded.ellipsis_mask:
        raise Untranslatable("the rank is unknown, and the target needs it to address an axis from the end")
    return StridedSlice(*encoded.per_axis())


TARGET = Target(
    write=_write,
    in_masks=parts_of,
    max_rank=16,  # an MPSNDArray has room for 16 strides
    needs_rank=False,
)
