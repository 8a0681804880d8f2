"""Names for the types of arrays. They are structural, so that no other library needs to be installed."""

from collections.abc import Buffer, Sequence
from typing import Any, Protocol, TypeVar


class TorchTensor(Protocol):
    """Enough to tell a torch tensor from other arrays."""

    def resolve_neg(self) -> object: ...


class TorchDtype(Protocol):
    @property
    def is_floating_point(self) -> bool: ...


class SupportsArray(Protocol):
    def __array__(self) -> Any: ...


class SupportsArrayInterface(Protocol):
    @property
    def __array_interface__(self) -> object: ...


class SupportsDLPack(Protocol):
    def __dlpack_device__(self) -> object: ...


class LazyArray(Protocol):
    @property
    def shape(self) -> object: ...
    def __getitem__(self, key: Any, /) -> object: ...


class SafetensorsSlice(Protocol):
    def get_shape(self) -> object: ...


type Array = SupportsArray | SupportsArrayInterface | Buffer | SupportsDLPack
type Data = Array | LazyArray | SafetensorsSlice | Sequence[Any] | complex

Torch = TypeVar("Torch", bound=TorchTensor)
# The bound leaves out None. Otherwise pyright would make the result optional where `out` is.
Out = TypeVar("Out", bound=Array)
