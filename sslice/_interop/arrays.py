"""Turn what users hold into plain ndarrays, without a copy where there is memory to share."""

from __future__ import annotations

import re
import sys
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

import sslice
from sslice._interop import dlpack

# Asked to export any other dtype, TensorFlow aborts the process.
_TENSORFLOW_EXPORTS = r"bool|(u?int|b?float|complex)(8|16|32|64|128)"


def _is_instance(value: object, module: str, name: str) -> bool:
    """isinstance for a library that we must not be the one to import."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def _view_of_torch(tensor: Any, shared: bool) -> NDArray[Any]:
    """Through `numpy()`, which is faster than DLPack and stops torch from resizing the memory under us."""
    if tensor.requires_grad:
        raise TypeError("this tensor requires gradients, which sslice does not track: call .detach() first")
    try:
        array: NDArray[Any] = tensor.numpy()
        return array
    except (TypeError, RuntimeError) as refusal:
        if not tensor.is_cpu:
            raise TypeError(f"sslice runs on the CPU, not on {tensor.device}: call .cpu() first") from None
        if tensor.is_neg() or tensor.is_conj():
            if shared:
                raise ValueError(
                    "a lazily negated or conjugated view cannot be out= or take copy=False: "
                    "its memory has the other sign"
                ) from None
            return _view_of_torch(tensor.resolve_neg().resolve_conj(), shared)
        name = str(tensor.dtype).removeprefix("torch.")
        if name not in dlpack.ML_CODES:
            raise TypeError(f"sslice cannot read this tensor: {refusal}") from None
    bits = getattr(sys.modules["torch"], f"int{8 * tensor.itemsize}")
    return _view_of_torch(tensor.view(bits), shared).view(dlpack.ml_dtype(name))


def _view(data: Any, shared: bool = False) -> NDArray[Any] | None:
    """The memory that an array-like object holds; None for lists, scalars and the like.

    `shared` refuses an object whose values can be had only as a copy.
    """
    if _is_instance(data, "torch", "Tensor"):
        return _view_of_torch(data, shared)
    if isinstance(data, np.ndarray):
        if _is_instance(data, "numpy.ma", "MaskedArray"):
            raise TypeError("a masked array is not supported, since its mask would be lost: pass .filled()")
        return np.asarray(data)
    if isinstance(data, sslice.Tensor):
        return data.numpy()
    if isinstance(data, (list, tuple, int, float, np.generic)):
        return None
    if _is_instance(data, "tensorflow", "Tensor") and not re.fullmatch(_TENSORFLOW_EXPORTS, data.dtype.name):
        return None
    if hasattr(data, "__dlpack__"):
        return dlpack.receive(data)
    try:
        buffer = memoryview(data)
    except TypeError:
        return None
    return np.asarray(buffer)


def as_array(data: Any) -> NDArray[Any]:
    view = _view(data)
    return np.asarray(data) if view is None else view


def as_target(out: Any) -> NDArray[Any]:
    view = _view(out, shared=True)
    if view is None:
        raise TypeError(f"out must be a Tensor, an ndarray or another CPU array, not {type(out).__name__}")
    return view


def convert(data: Any, dtype: DTypeLike | None, copy: bool | None) -> tuple[NDArray[Any], bool | None]:
    """Apply Tensor's dtype. Return the array, and `copy` as it stands for that array."""
    if copy is not None and not isinstance(copy, bool | np.bool_):
        raise TypeError(f"Tensor: copy must be True, False or None, not {copy!r}")
    copy = None if copy is None else bool(copy)
    view = _view(data, shared=copy is False)
    array = np.asarray(data if view is None else view, dtype, copy=False if copy is False else None)
    # What NumPy has just built moves to our own memory, which is aligned and counted.
    built = array is not view and array.flags.owndata and copy is not False
    return array, built or copy


def check_buffer_format(array: NDArray[Any]) -> None:
    """NumPy tries the buffer protocol before `__array__`, so refuse a format that loses the dtype."""
    try:
        faithful = np.asarray(memoryview(array)).dtype == array.dtype  # type: ignore[arg-type]
    except (ValueError, RuntimeError):
        faithful = False
    if not faithful:
        raise BufferError(f"dtype {array.dtype} has no buffer format: use .numpy()")
