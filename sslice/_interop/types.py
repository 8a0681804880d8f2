"""Names for the types of arrays."""

from typing import Protocol, Self, TypeAlias, TypeVar

from numpy.typing import ArrayLike, DTypeLike


class TorchTensor(Protocol):
    """Enough to tell a torch tensor from other arrays, without needing torch to be installed."""

    def resolve_neg(self) -> Self: ...


class TorchDtype(Protocol):
    @property
    def is_floating_point(self) -> bool: ...


# Whatever `numpy.asarray` reads, a buffer, or a DLPack exporter on the CPU.
Data: TypeAlias = object
Dtype: TypeAlias = DTypeLike | TorchDtype | None
Reals: TypeAlias = ArrayLike | None
Torch = TypeVar("Torch", bound=TorchTensor)
Out = TypeVar("Out")
