# mypy: disable-error-code="overload-overlap"
from typing import Any, overload

from numpy.typing import NDArray
from typing_extensions import disjoint_base

from sslice._interop.types import Data, Out, Torch
from sslice._tensor import Tensor

def with_shape(x: Any) -> tuple[Any, tuple[int, ...]]: ...

@disjoint_base
class PlanCaller:
    @overload
    def __call__(self, x: Tensor, *, out: None = None) -> Tensor: ...
    @overload
    def __call__(self, x: Torch, *, out: None = None) -> Torch: ...
    @overload
    def __call__(self, x: Data, *, out: None = None) -> NDArray[Any]: ...
    @overload
    def __call__(self, x: Data, *, out: Out) -> Out: ...
