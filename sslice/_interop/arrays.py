"""Turn what users hold into plain ndarrays, without a copy where there is memory to share."""

from __future__ import annotations

import re
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from sslice._interop import dlpack, masks, pytorch
from sslice._interop.dtypes import ML_CODES, refuse_opaque

# Asked to export any other dtype, TensorFlow aborts the process.
_TENSORFLOW_EXPORTS = r"bool|(u?int|b?float|complex)(8|16|32|64|128)"


def _view(data: Any, shared: bool = False) -> NDArray[Any] | None:
    """The memory that an array-like object holds; None for lists, scalars and whatever else NumPy must read.

    `shared` refuses an object whose values can be had only as a copy.
    """
    if isinstance(data, np.ndarray):
        if masks.is_masked_array(data):
            raise TypeError("a masked array is not supported, since its mask would be lost: pass .filled()")
        return np.asarray(data)
    if isinstance(data, (list, tuple, int, float, np.generic)):
        return None
    if pytorch.is_tensor(data):
        return pytorch.view_memory(pytorch.as_plain(data), shared)
    if masks.is_instance(data, "tensorflow", "Tensor") and not re.fullmatch(
        _TENSORFLOW_EXPORTS, data.dtype.name
    ):
        constant = np.asarray(data).view()
        constant.flags.writeable = False  # TensorFlow hands over the constant's own memory as writable
        return constant
    if hasattr(data, "__dlpack__"):
        return dlpack.receive(data, shared)
    try:
        buffer = memoryview(data)
    except (TypeError, BufferError):
        return None
    return np.asarray(buffer)


def as_array(data: Any) -> NDArray[Any]:
    view = _view(data)
    return np.asarray(data) if view is None else view


def as_array_with_mask(data: Any) -> NDArray[Any]:
    """`as_array`, except that values which come with a mask give a masked array."""
    if hasattr(type(data), "__dask_graph__"):  # Dask's `__array__` drops the mask of what it computes.
        data = data.compute()
    return data if masks.is_masked_array(data) else as_array(data)


def as_numbers(data: Any) -> NDArray[Any]:
    """`as_array`, but torch widens its bfloat16 and float8, which NumPy may be unable to read."""
    array = as_array(data)
    if array.dtype.type.__name__ in ML_CODES and pytorch.is_tensor(data):
        return as_array(data.float())
    return array


def as_shared_array(out: Any) -> NDArray[Any]:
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
    if view is not None:
        refuse_opaque(view.dtype)
    array = np.asarray(data if view is None else view, dtype, copy=False if copy is False else None)
    # What NumPy has just built moves to our own memory, which is aligned and counted.
    if array is not view and array.flags.owndata and copy is not False:
        return array, True
    if not copy and array.flags.c_contiguous and pytorch.is_tensor(data):  # the Tensor will share it
        return pytorch.lock_memory(pytorch.as_plain(data)), copy
    return array, copy


def is_lazy(data: Any) -> bool:
    """Whether indexing reads only the part asked for, as in h5py, zarr and other chunked arrays."""
    if not hasattr(data, "chunks") and not type(data).__module__.startswith("h5py."):
        return False
    shape, dtype = getattr(data, "shape", None), getattr(data, "dtype", None)
    known_shape = isinstance(shape, tuple) and all(isinstance(length, int) for length in shape)
    return known_shape and isinstance(dtype, np.dtype) and not dtype.shape


def check_buffer_format(array: NDArray[Any]) -> None:
    """NumPy tries the buffer protocol before `__array__`, so refuse a format that loses the dtype."""
    try:
        faithful = np.asarray(memoryview(array)).dtype == array.dtype  # type: ignore[arg-type]
    except (ValueError, RuntimeError):
        faithful = False
    if not faithful:
        raise BufferError(f"dtype {array.dtype} has no buffer format: use .numpy()")
