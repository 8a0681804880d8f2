# mypy: disable-error-code="overload-overlap"
from typing import Any, SupportsIndex, overload

from numpy.typing import NDArray

from sslice._indexing.types import Integers
from sslice._interop.types import Data, Out, Torch
from sslice._tensor import Tensor

@overload
def slice(
    x: NDArray[Any],
    begin: SupportsIndex | Integers,
    size: SupportsIndex | Integers | None = None,
    *,
    out: None = None,
) -> NDArray[Any]: ...
@overload
def slice(
    x: Torch,
    begin: SupportsIndex | Integers,
    size: SupportsIndex | Integers | None = None,
    *,
    out: None = None,
) -> Torch: ...
@overload
def slice(
    x: Data,
    begin: SupportsIndex | Integers,
    size: SupportsIndex | Integers | None = None,
    *,
    out: None = None,
) -> Tensor: ...
@overload
def slice(
    x: Data, begin: SupportsIndex | Integers, size: SupportsIndex | Integers | None = None, *, out: Out
) -> Out: ...
@overload
def strided_slice(
    x: NDArray[Any],
    begin: Integers,
    end: Integers,
    strides: Integers | None = None,
    begin_mask: SupportsIndex = 0,
    end_mask: SupportsIndex = 0,
    ellipsis_mask: SupportsIndex = 0,
    new_axis_mask: SupportsIndex = 0,
    shrink_axis_mask: SupportsIndex = 0,
    *,
    out: None = None,
) -> NDArray[Any]: ...
@overload
def strided_slice(
    x: Torch,
    begin: Integers,
    end: Integers,
    strides: Integers | None = None,
    begin_mask: SupportsIndex = 0,
    end_mask: SupportsIndex = 0,
    ellipsis_mask: SupportsIndex = 0,
    new_axis_mask: SupportsIndex = 0,
    shrink_axis_mask: SupportsIndex = 0,
    *,
    out: None = None,
) -> Torch: ...
@overload
def strided_slice(
    x: Data,
    begin: Integers,
    end: Integers,
    strides: Integers | None = None,
    begin_mask: SupportsIndex = 0,
    end_mask: SupportsIndex = 0,
    ellipsis_mask: SupportsIndex = 0,
    new_axis_mask: SupportsIndex = 0,
    shrink_axis_mask: SupportsIndex = 0,
    *,
    out: None = None,
) -> Tensor: ...
@overload
def strided_slice(
    x: Data,
    begin: Integers,
    end: Integers,
    strides: Integers | None = None,
    begin_mask: SupportsIndex = 0,
    end_mask: SupportsIndex = 0,
    ellipsis_mask: SupportsIndex = 0,
    new_axis_mask: SupportsIndex = 0,
    shrink_axis_mask: SupportsIndex = 0,
    *,
    out: Out,
) -> Out: ...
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
