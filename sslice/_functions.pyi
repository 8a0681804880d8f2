# mypy: disable-error-code="overload-overlap"
from collections.abc import Sequence
from typing import Any, SupportsIndex, TypeAlias, overload

from numpy.typing import ArrayLike, NDArray

from sslice._indexing.types import Axes, Integers, Sizes
from sslice._interop.types import Data, Dtype, Out, Reals, Torch
from sslice._tensor import Tensor

_Box: TypeAlias = SupportsIndex | Integers
_Mask: TypeAlias = SupportsIndex

@overload
def slice(x: NDArray[Any], begin: _Box, size: _Box | None = None, *, out: None = None) -> NDArray[Any]: ...
@overload
def slice(x: Torch, begin: _Box, size: _Box | None = None, *, out: None = None) -> Torch: ...
@overload
def slice(x: Data, begin: _Box, size: _Box | None = None, *, out: None = None) -> Tensor: ...
@overload
def slice(x: Data, begin: _Box, size: _Box | None = None, *, out: Out) -> Out: ...
@overload
def strided_slice(
    x: NDArray[Any], begin: Integers, end: Integers, strides: Integers | None = None, begin_mask: _Mask = 0,
    end_mask: _Mask = 0, ellipsis_mask: _Mask = 0, new_axis_mask: _Mask = 0, shrink_axis_mask: _Mask = 0,
    *, out: None = None,
) -> NDArray[Any]: ...  # fmt: skip
@overload
def strided_slice(
    x: Torch, begin: Integers, end: Integers, strides: Integers | None = None, begin_mask: _Mask = 0,
    end_mask: _Mask = 0, ellipsis_mask: _Mask = 0, new_axis_mask: _Mask = 0, shrink_axis_mask: _Mask = 0,
    *, out: None = None,
) -> Torch: ...  # fmt: skip
@overload
def strided_slice(
    x: Data, begin: Integers, end: Integers, strides: Integers | None = None, begin_mask: _Mask = 0,
    end_mask: _Mask = 0, ellipsis_mask: _Mask = 0, new_axis_mask: _Mask = 0, shrink_axis_mask: _Mask = 0,
    *, out: None = None,
) -> Tensor: ...  # fmt: skip
@overload
def strided_slice(
    x: Data, begin: Integers, end: Integers, strides: Integers | None = None, begin_mask: _Mask = 0,
    end_mask: _Mask = 0, ellipsis_mask: _Mask = 0, new_axis_mask: _Mask = 0, shrink_axis_mask: _Mask = 0,
    *, out: Out,
) -> Out: ...  # fmt: skip
@overload
def square(x: NDArray[Any], dtype: Dtype = None, *, out: None = None) -> NDArray[Any]: ...
@overload
def square(x: Torch, dtype: Dtype = None, *, out: None = None) -> Torch: ...
@overload
def square(x: Data, dtype: Dtype = None, *, out: None = None) -> Tensor: ...
@overload
def square(x: Data, dtype: Dtype = None, *, out: Out) -> Out: ...
@overload
def copy(
    x: NDArray[Any], dtype: Dtype = None, *, scale: Reals = None, offset: Reals = None, out: None = None,
) -> NDArray[Any]: ...  # fmt: skip
@overload
def copy(
    x: Torch, dtype: Dtype = None, *, scale: Reals = None, offset: Reals = None, out: None = None,
) -> Torch: ...  # fmt: skip
@overload
def copy(
    x: Data, dtype: Dtype = None, *, scale: Reals = None, offset: Reals = None, out: None = None,
) -> Tensor: ...  # fmt: skip
@overload
def copy(x: Data, dtype: Dtype = None, *, scale: Reals = None, offset: Reals = None, out: Out) -> Out: ...
@overload
def crop(
    x: NDArray[Any], begin: ArrayLike, size: Sizes, axes: Axes = None, *, flip: ArrayLike | None = None,
    pad: ArrayLike | None = None, dtype: Dtype = None, scale: Reals = None, offset: Reals = None,
    out: None = None,
) -> NDArray[Any]: ...  # fmt: skip
@overload
def crop(
    x: Torch, begin: ArrayLike, size: Sizes, axes: Axes = None, *, flip: ArrayLike | None = None,
    pad: ArrayLike | None = None, dtype: Dtype = None, scale: Reals = None, offset: Reals = None,
    out: None = None,
) -> Torch: ...  # fmt: skip
@overload
def crop(
    x: Data, begin: ArrayLike, size: Sizes, axes: Axes = None, *, flip: ArrayLike | None = None,
    pad: ArrayLike | None = None, dtype: Dtype = None, scale: Reals = None, offset: Reals = None,
    out: None = None,
) -> Tensor: ...  # fmt: skip
@overload
def crop(
    x: Data, begin: ArrayLike, size: Sizes, axes: Axes = None, *, flip: ArrayLike | None = None,
    pad: ArrayLike | None = None, dtype: Dtype = None, scale: Reals = None, offset: Reals = None, out: Out,
) -> Out: ...  # fmt: skip
@overload
def stack(
    arrays: Sequence[NDArray[Any]] | NDArray[Any], axis: SupportsIndex = 0, *, dtype: Dtype = None,
    scale: Reals = None, offset: Reals = None, out: None = None,
) -> NDArray[Any]: ...  # fmt: skip
@overload
def stack(
    arrays: Sequence[Torch] | Torch, axis: SupportsIndex = 0, *, dtype: Dtype = None, scale: Reals = None,
    offset: Reals = None, out: None = None,
) -> Torch: ...  # fmt: skip
@overload
def stack(
    arrays: Sequence[Tensor] | Tensor, axis: SupportsIndex = 0, *, dtype: Dtype = None, scale: Reals = None,
    offset: Reals = None, out: None = None,
) -> Tensor: ...  # fmt: skip
@overload
def stack(
    arrays: Sequence[Data], axis: SupportsIndex = 0, *, dtype: Dtype = None, scale: Reals = None,
    offset: Reals = None, out: None = None,
) -> Any: ...  # fmt: skip
@overload
def stack(
    arrays: Data, axis: SupportsIndex = 0, *, dtype: Dtype = None, scale: Reals = None, offset: Reals = None,
    out: Out,
) -> Out: ...  # fmt: skip
@overload
def concatenate(
    arrays: Sequence[NDArray[Any]] | NDArray[Any], axis: SupportsIndex | None = 0, *, dtype: Dtype = None,
    scale: Reals = None, offset: Reals = None, out: None = None,
) -> NDArray[Any]: ...  # fmt: skip
@overload
def concatenate(
    arrays: Sequence[Torch] | Torch, axis: SupportsIndex | None = 0, *, dtype: Dtype = None,
    scale: Reals = None, offset: Reals = None, out: None = None,
) -> Torch: ...  # fmt: skip
@overload
def concatenate(
    arrays: Sequence[Tensor] | Tensor, axis: SupportsIndex | None = 0, *, dtype: Dtype = None,
    scale: Reals = None, offset: Reals = None, out: None = None,
) -> Tensor: ...  # fmt: skip
@overload
def concatenate(
    arrays: Sequence[Data], axis: SupportsIndex | None = 0, *, dtype: Dtype = None, scale: Reals = None,
    offset: Reals = None, out: None = None,
) -> Any: ...  # fmt: skip
@overload
def concatenate(
    arrays: Data, axis: SupportsIndex | None = 0, *, dtype: Dtype = None, scale: Reals = None,
    offset: Reals = None, out: Out,
) -> Out: ...  # fmt: skip
