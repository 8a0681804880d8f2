# _signatures.pyi explains the overloads.
# mypy: disable-error-code="overload-overlap"
# pyright: reportOverlappingOverload=false
from collections.abc import Sequence
from typing import Any, SupportsIndex, Unpack, overload

from numpy.typing import NDArray

from sslice._indexing.types import Axes, Integers, Sizes
from sslice._interop.types import Array, Data, Out
from sslice._signatures import (
    Box,
    ConversionOptions,
    CropOptions,
    Dtype,
    DtypeOf,
    Kept,
    Mask,
    MaybeKept,
    Numbers,
    PasteOptions,
    Plain,
    Scalar,
    StackOptions,
)

# An array stands for the sequence of its rows.
type _Arrays[Item] = Sequence[Item] | Item
type _AnyArrays = Sequence[Data] | Array

@overload
def slice(x: Kept, begin: Box, size: Box | None = None, *, out: None = None) -> Kept: ...
@overload
def slice(
    x: MaybeKept | NDArray[Scalar], begin: Box, size: Box | None = None, *, out: None = None
) -> MaybeKept | NDArray[Scalar]: ...
@overload
def slice(x: Data, begin: Box, size: Box | None = None, *, out: None = None) -> NDArray[Any]: ...
@overload
def slice(x: Data, begin: Box, size: Box | None = None, *, out: Out) -> Out: ...
@overload
def strided_slice(
    x: Kept, begin: Integers, end: Integers, strides: Integers | None = None, begin_mask: Mask = 0,
    end_mask: Mask = 0, ellipsis_mask: Mask = 0, new_axis_mask: Mask = 0, shrink_axis_mask: Mask = 0, *,
    out: None = None,
) -> Kept: ...  # fmt: skip
@overload
def strided_slice(
    x: MaybeKept | NDArray[Scalar], begin: Integers, end: Integers, strides: Integers | None = None,
    begin_mask: Mask = 0, end_mask: Mask = 0, ellipsis_mask: Mask = 0, new_axis_mask: Mask = 0,
    shrink_axis_mask: Mask = 0, *, out: None = None,
) -> MaybeKept | NDArray[Scalar]: ...  # fmt: skip
@overload
def strided_slice(
    x: Data, begin: Integers, end: Integers, strides: Integers | None = None, begin_mask: Mask = 0,
    end_mask: Mask = 0, ellipsis_mask: Mask = 0, new_axis_mask: Mask = 0, shrink_axis_mask: Mask = 0, *,
    out: None = None,
) -> NDArray[Any]: ...  # fmt: skip
@overload
def strided_slice(
    x: Data, begin: Integers, end: Integers, strides: Integers | None = None, begin_mask: Mask = 0,
    end_mask: Mask = 0, ellipsis_mask: Mask = 0, new_axis_mask: Mask = 0, shrink_axis_mask: Mask = 0, *,
    out: Out,
) -> Out: ...  # fmt: skip
@overload
def square(x: Kept, dtype: Dtype = None, *, out: None = None) -> Kept: ...
@overload
def square(
    x: MaybeKept | NDArray[Scalar], dtype: None = None, *, out: None = None
) -> MaybeKept | NDArray[Scalar]: ...
@overload
def square(
    x: MaybeKept | Plain, dtype: DtypeOf[Scalar] = None, *, out: None = None
) -> MaybeKept | NDArray[Scalar]: ...
@overload
def square(x: Data, dtype: DtypeOf[Scalar] = None, *, out: None = None) -> NDArray[Scalar]: ...
@overload
def square(x: Data, dtype: Dtype = None, *, out: Out) -> Out: ...
@overload
def copy(x: Kept, dtype: Dtype = None, *, out: None = None, **options: Unpack[ConversionOptions]) -> Kept: ...
@overload
def copy(
    x: MaybeKept | NDArray[Scalar], dtype: None = None, *, out: None = None,
    **options: Unpack[ConversionOptions],
) -> MaybeKept | NDArray[Scalar]: ...  # fmt: skip
@overload
def copy(
    x: MaybeKept | Plain, dtype: DtypeOf[Scalar] = None, *, out: None = None,
    **options: Unpack[ConversionOptions],
) -> MaybeKept | NDArray[Scalar]: ...  # fmt: skip
@overload
def copy(
    x: Data, dtype: DtypeOf[Scalar] = None, *, out: None = None, **options: Unpack[ConversionOptions]
) -> NDArray[Scalar]: ...
@overload
def copy(x: Data, dtype: Dtype = None, *, out: Out, **options: Unpack[ConversionOptions]) -> Out: ...
@overload
def crop(
    x: Kept, begin: Numbers, size: Sizes, axes: Axes = None, *, dtype: Dtype = None, out: None = None,
    **options: Unpack[CropOptions],
) -> Kept: ...  # fmt: skip
@overload
def crop(
    x: MaybeKept | NDArray[Scalar], begin: Numbers, size: Sizes, axes: Axes = None, *, dtype: None = None,
    out: None = None, **options: Unpack[CropOptions],
) -> MaybeKept | NDArray[Scalar]: ...  # fmt: skip
@overload
def crop(
    x: MaybeKept | Plain, begin: Numbers, size: Sizes, axes: Axes = None, *, dtype: DtypeOf[Scalar] = None,
    out: None = None, **options: Unpack[CropOptions],
) -> MaybeKept | NDArray[Scalar]: ...  # fmt: skip
@overload
def crop(
    x: Data, begin: Numbers, size: Sizes, axes: Axes = None, *, dtype: DtypeOf[Scalar] = None,
    out: None = None, **options: Unpack[CropOptions],
) -> NDArray[Scalar]: ...  # fmt: skip
@overload
def crop(
    x: Data, begin: Numbers, size: Sizes, axes: Axes = None, *, dtype: Dtype = None, out: Out,
    **options: Unpack[CropOptions],
) -> Out: ...  # fmt: skip
def paste(
    boxes: Data, begin: Numbers, size: Sizes, axes: Axes = None, *, dtype: Dtype = None, out: Out,
    **options: Unpack[PasteOptions],
) -> Out: ...  # fmt: skip
@overload
def stack(
    arrays: _Arrays[Kept], axis: SupportsIndex = 0, *, dtype: Dtype = None, out: None = None,
    **options: Unpack[StackOptions],
) -> Kept: ...  # fmt: skip
@overload
def stack(
    arrays: _Arrays[MaybeKept | NDArray[Scalar]], axis: SupportsIndex = 0, *, dtype: None = None,
    out: None = None, **options: Unpack[StackOptions],
) -> MaybeKept | NDArray[Scalar]: ...  # fmt: skip
@overload
def stack(
    arrays: Sequence[MaybeKept | Plain] | MaybeKept | NDArray[Any], axis: SupportsIndex = 0, *,
    dtype: DtypeOf[Scalar] = None, out: None = None, **options: Unpack[StackOptions],
) -> MaybeKept | NDArray[Scalar]: ...  # fmt: skip
@overload
def stack(
    arrays: _AnyArrays, axis: SupportsIndex = 0, *, dtype: DtypeOf[Scalar] = None, out: None = None,
    **options: Unpack[StackOptions],
) -> NDArray[Scalar]: ...  # fmt: skip
@overload
def stack(
    arrays: _AnyArrays,
    axis: SupportsIndex = 0,
    *,
    dtype: Dtype = None,
    out: Out,
    **options: Unpack[StackOptions],
) -> Out: ...
@overload
def concatenate(
    arrays: _Arrays[Kept], axis: SupportsIndex | None = 0, *, dtype: Dtype = None, out: None = None,
    **options: Unpack[ConversionOptions],
) -> Kept: ...  # fmt: skip
@overload
def concatenate(
    arrays: _Arrays[MaybeKept | NDArray[Scalar]], axis: SupportsIndex | None = 0, *, dtype: None = None,
    out: None = None, **options: Unpack[ConversionOptions],
) -> MaybeKept | NDArray[Scalar]: ...  # fmt: skip
@overload
def concatenate(
    arrays: Sequence[MaybeKept | Plain] | MaybeKept | NDArray[Any], axis: SupportsIndex | None = 0, *,
    dtype: DtypeOf[Scalar] = None, out: None = None, **options: Unpack[ConversionOptions],
) -> MaybeKept | NDArray[Scalar]: ...  # fmt: skip
@overload
def concatenate(
    arrays: _AnyArrays, axis: SupportsIndex | None = 0, *, dtype: DtypeOf[Scalar] = None, out: None = None,
    **options: Unpack[ConversionOptions],
) -> NDArray[Scalar]: ...  # fmt: skip
@overload
def concatenate(
    arrays: _AnyArrays, axis: SupportsIndex | None = 0, *, dtype: Dtype = None, out: Out,
    **options: Unpack[ConversionOptions],
) -> Out: ...  # fmt: skip
