"""Cast a constant, such as the one that pads a box, to a dtype that can hold it."""

import contextlib
import functools
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sslice._interop.dtypes import ML_CODES, Opaque
from sslice._interop.untraced import untraced


@functools.lru_cache(64)
@untraced
def cast_small_constant(
    data: bytes, given: np.dtype[Any], shape: tuple[int, ...], dtype: np.dtype[Any]
) -> NDArray[Any] | None:
    """The checks take longer than a small crop, so the result is shared between calls."""
    return cast_constant(np.ndarray(shape, given, data), dtype)


@untraced
def cast_constant(constant: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any] | None:
    """A contiguous array, or None if the dtype cannot hold the values."""
    is_float = dtype.kind in "fc" or dtype.type.__name__ in ML_CODES
    if constant.dtype.kind == "c" and dtype.kind != "c":
        if constant.imag.any():
            return None
        constant = constant.real
    with contextlib.suppress(TypeError, ValueError, OverflowError), np.errstate(all="ignore"):
        return _rounded(constant, dtype) if is_float else _exact(constant, dtype)
    return None


def _rounded(constant: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any] | None:
    """A float may round a number, but not to an infinity or a NaN."""
    if constant.dtype.kind in "SUmM":
        return None
    wide = constant if constant.dtype.kind in "iufc" else constant.astype(float)
    if issubclass(dtype.type, Opaque):  # only torch knows its bits
        torch = sys.modules["torch"]
        tensor = torch.tensor(wide.ravel().tolist(), dtype=torch.float64, device="cpu")
        tensor = tensor.to(getattr(torch, dtype.type.__name__))
        cast = tensor.view(torch.uint8).numpy().view(dtype).reshape(constant.shape)
        held = tensor.double().numpy().reshape(constant.shape)
        held[abs(wide) > torch.finfo(tensor.dtype).max] *= np.inf  # which torch may have clamped
    else:
        cast = held = wide.astype(dtype, order="C")
    return cast if all(np.array_equal(test(held), test(wide)) for test in (np.isfinite, np.isnan)) else None


def _exact(constant: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any] | None:
    """Zero is also the empty string and the record of zeros."""
    if dtype.kind in "SUV" and constant.dtype.kind in "biuf" and not constant.any():
        return np.zeros(constant.shape, dtype)
    cast = constant.astype(dtype, order="C")
    if dtype.kind in "biu":
        # Python compares ints with floats exactly.
        return cast if cast.tolist() == constant.tolist() else None
    return cast if ((cast.astype(constant.dtype) == constant) | (constant != constant)).all() else None
