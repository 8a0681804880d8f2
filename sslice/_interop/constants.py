"""Cast the constant that pads a crop to the result's dtype, or refuse one that it cannot hold."""

import contextlib
import functools
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sslice._interop.dtypes import ML_CODES, Opaque


@functools.lru_cache(64)
def cast_small_pad(
    data: bytes, given: np.dtype[Any], shape: tuple[int, ...], dtype: np.dtype[Any]
) -> NDArray[Any]:
    """The checks take longer than a small crop, so the result is shared between calls."""
    return cast_pad(np.ndarray(shape, given, data), dtype)


def cast_pad(pad: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    """The result is contiguous."""
    is_float = dtype.kind in "fc" or dtype.type.__name__ in ML_CODES
    values = pad.real if pad.dtype.kind == "c" and not pad.imag.any() and dtype.kind != "c" else pad
    cast = None
    if values.dtype.kind != "c" or dtype.kind == "c":
        with contextlib.suppress(TypeError, ValueError, OverflowError), np.errstate(all="ignore"):
            cast = _rounded(values, dtype) if is_float else _exact(values, dtype)
    if cast is None:
        raise ValueError(f"crop: the result's dtype {dtype} cannot hold pad = {pad.tolist()!r:.80}")
    return cast


def _rounded(pad: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any] | None:
    """A float may round a number, but not to an infinity or a NaN."""
    if pad.dtype.kind in "SUmM":
        return None
    wide = pad if pad.dtype.kind in "iufc" else pad.astype(float)
    if issubclass(dtype.type, Opaque):  # only torch knows its bits
        torch = sys.modules["torch"]
        tensor = torch.tensor(wide.ravel().tolist(), dtype=torch.float64, device="cpu")
        tensor = tensor.to(getattr(torch, dtype.type.__name__))
        cast = tensor.view(torch.uint8).numpy().view(dtype).reshape(pad.shape)
        held = tensor.double().numpy().reshape(pad.shape)
        held[abs(wide) > torch.finfo(tensor.dtype).max] *= np.inf  # which torch may have clamped
    else:
        cast = held = wide.astype(dtype, order="C")
    return cast if all(np.array_equal(test(held), test(wide)) for test in (np.isfinite, np.isnan)) else None


def _exact(pad: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any] | None:
    """Zero is also the empty string and the record of zeros."""
    if dtype.kind in "SUV" and pad.dtype.kind in "biuf" and not pad.any():
        return np.zeros(pad.shape, dtype)
    cast = pad.astype(dtype, order="C")
    if dtype.kind in "biu":
        return cast if cast.tolist() == pad.tolist() else None  # Python compares ints with floats exactly
    return cast if ((cast.astype(pad.dtype) == pad) | (pad != pad)).all() else None
