# sslice/_signatures.pyi explains the overloads.
# mypy: disable-error-code="overload-overlap"
# pyright: reportOverlappingOverload=false
from typing import Any, overload

from numpy.typing import NDArray
from typing_extensions import disjoint_base

from sslice._interop.types import Data, Out
from sslice._signatures import Kept, MaybeKept, Scalar

def with_shape(x: Any) -> tuple[Any, tuple[int, ...]]: ...

@disjoint_base
class PlanCaller:
    @overload
    def __call__(self, x: Kept, *, out: None = None) -> Kept: ...
    @overload
    def __call__(
        self, x: MaybeKept | NDArray[Scalar], *, out: None = None
    ) -> MaybeKept | NDArray[Scalar]: ...
    @overload
    def __call__(self, x: Data, *, out: None = None) -> NDArray[Any]: ...
    @overload
    def __call__(self, x: Data, *, out: Out) -> Out: ...
