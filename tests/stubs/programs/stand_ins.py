"""Types with the outlines of other libraries' own, so that those need not be installed."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

type Bytes = NDArray[np.uint8]
type Floats = NDArray[np.float32]
# This is what cv2.imread gives for a file that it can read.
type Decoded = NDArray[np.integer[Any] | np.floating[Any]]


class TorchTensor(Protocol):
    def resolve_neg(self) -> TorchTensor: ...
    def __array__(self, dtype: Any = None) -> Any: ...


class TorchDtype:
    is_floating_point: bool


class PillowImage:
    __array_interface__: dict[str, object]


class Dataset(Protocol):
    shape: tuple[int, ...]

    def __getitem__(self, key: Any, /) -> Any: ...
