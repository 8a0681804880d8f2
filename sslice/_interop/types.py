"""Names for the types of arrays."""

from typing import Protocol, Self, TypeAlias, TypeVar


class TorchTensor(Protocol):
    """Enough to tell a torch tensor from other arrays, without needing torch to be installed."""

    def resolve_neg(self) -> Self: ...


# Whatever `numpy.asarray` reads, a buffer, or a DLPack exporter on the CPU.
Data: TypeAlias = object
Torch = TypeVar("Torch", bound=TorchTensor)
Out = TypeVar("Out")
