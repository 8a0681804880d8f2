# What the stubs of the public calls share. There is no such module at run time.
#
# A call's result follows its arguments, which takes these overloads, in this order:
#
#     x                          dtype                    result
#     Kept                       any                      Kept
#     MaybeKept | NDArray[S]     None                     MaybeKept | NDArray[S]
#     MaybeKept | Plain          DtypeOf[S]               MaybeKept | NDArray[S]
#     Data                       DtypeOf[S]               NDArray[S]
#     Data, with `out`           any                      Out
#
# A call without `dtype` has no third row. Tensors of both kinds are Data too, so without MaybeKept a union
# of one with an ndarray would reach the fourth row, and be promised an ndarray.

from collections.abc import Sequence
from typing import Any, Literal, Never, Protocol, SupportsIndex, TypeAlias, TypedDict, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from sslice._indexing.types import Integers
from sslice._interop.types import SupportsArray, TorchDtype, TorchTensor
from sslice._tensor import Tensor

# The kinds of array that a result keeps. MaybeKept vanishes from a union if the argument has neither.
Kept = TypeVar("Kept", bound=Tensor | TorchTensor)
MaybeKept = TypeVar("MaybeKept", bound=Tensor | TorchTensor, default=Never)
type Plain = NDArray[Any] | Sequence[Any]
Scalar = TypeVar("Scalar", bound=np.generic, default=Any)

# np.float64 is a float, so `type[float]` would hide it from mypy. Its comparisons give no Python bool.
class _PythonReal(Protocol):
    def __lt__(self, other: int, /) -> bool: ...

DtypeOf: TypeAlias = type[Scalar] | np.dtype[Scalar] | type[_PythonReal] | str | TorchDtype | None
type Dtype = DTypeLike | TorchDtype | None

# A recursive alias would admit a string, which is a sequence of strings, and so any misspelt mode.
type _Leaf = complex | SupportsArray
type Numbers = _Leaf | Sequence[_Leaf | Sequence[_Leaf | list[Any] | tuple[Any, ...]]]
type Box = SupportsIndex | Integers
type Mask = SupportsIndex
type _Limit = float | SupportsArray | None

class ConversionOptions(TypedDict, total=False):
    scale: Numbers | None
    offset: Numbers | None
    clip: Sequence[_Limit] | None

class _BoxOptions(ConversionOptions, total=False):
    flip: Numbers | None

class _PaddedBoxOptions(_BoxOptions, total=False):
    pad: Literal["edge", "reflect", "symmetric", "wrap"] | Numbers | None

class CropOptions(_PaddedBoxOptions, total=False):
    bounds: Sequence[Numbers] | None

class StackOptions(_PaddedBoxOptions, total=False):
    shape: Box | None
    align: Literal["start", "end", "center"]
    begin: Numbers | None

class PasteOptions(_BoxOptions, total=False):
    trim: bool
    add: bool
