# mypy: disable-error-code="overload-overlap"
from typing import Any, SupportsIndex, TypeAlias, overload

from numpy.typing import NDArray

from sslice._indexing.types import Integers
from sslice._interop.types import Data, Out, Torch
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
def square(x: NDArray[Any], *, out: None = None) -> NDArray[Any]: ...
@overload
def square(x: Torch, *, out: None = None) -> Torch: ...
@overload
def square(x: Data, *, out: None = None) -> Tensor: ...
@overload
def square(x: Data, *, out: Out) -> Out: ...
@overload
def copy(x: NDArray[Any], *, out: None = None) -> NDArray[Any]: ...
@overload
def copy(x: Torch, *, out: None = None) -> Torch: ...
@overload
def copy(x: Data, *, out: None = None) -> Tensor: ...
@overload
def copy(x: Data, *, out: Out) -> Out: ...
