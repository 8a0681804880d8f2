"""Turn what users hold into plain ndarrays, without a copy where there is memory to share.

There are two ways in. `_view` shares the memory of an ndarray, a torch tensor, a DLPack exporter or a buffer.
`_read` has NumPy read anything else. Neither lets through what an ndarray would show wrongly.
"""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from sslice._interop import dlpack, lists, masks, pytorch
from sslice._interop.dtypes import ML_CODES, refuse_opaque
from sslice._interop.masks import is_instance
from sslice._interop.untraced import untraced

# Asked to export any other dtype, TensorFlow aborts the process.
_TENSORFLOW_EXPORTS = r"bool|(u?int|b?float|complex)(8|16|32|64|128)"
_NUMPY_MAX_RANK = 64
# These are sequences too, but they hold only characters or numbers.
_FLAT_SEQUENCES = (str, bytes, bytearray, memoryview, range)


@untraced
def as_array(data: Any) -> NDArray[Any]:
    """Anything that `numpy.asarray` takes, and any DLPack exporter on the CPU."""
    array = lists.read_if_plain(data)
    if array is None:
        array = _view(data)
    return masks.without_mask(_read(data)) if array is None else array


@untraced
def as_array_with_mask(data: Any) -> NDArray[Any]:
    """`as_array`, except that values which come with a mask give a masked array."""
    array = data if masks.is_masked_array(data) else _view(data)
    return _read(data) if array is None else array


@untraced
def as_numbers(data: Any) -> NDArray[Any]:
    """`as_array`, but torch widens its bfloat16 and float8, which NumPy may be unable to read."""
    array = as_array(data)
    if pytorch.is_tensor(data) and array.dtype.type.__name__ in ML_CODES:
        return as_array(data.float())
    return array


@untraced
def as_shared_array(out: Any) -> NDArray[Any]:
    """An ndarray whose writes reach `out`."""
    view = _view(out, shared=True)
    if view is None:
        raise TypeError(f"out must be a Tensor, an ndarray or another CPU array, not {type(out).__name__}")
    return view


@untraced
def convert(data: Any, dtype: DTypeLike | None, copy: bool | None) -> tuple[NDArray[Any], bool | None]:
    """Apply the `dtype` of `Tensor(data, dtype, copy=copy)`. Return the array, and `copy` for that array."""
    if copy is not None and not isinstance(copy, bool | np.bool_):
        raise TypeError(f"Tensor: copy must be True, False or None, not {copy!r}")
    copy = None if copy is None else bool(copy)
    must_share = copy is False
    if isinstance(data, (list, tuple)) and not must_share and lists.is_plain(data):
        return np.asarray(data, dtype), True
    numpy_copy = False if must_share else None
    view = _view(data, shared=must_share)
    if view is not None:
        refuse_opaque(view.dtype)
        array = np.asarray(view, dtype, copy=numpy_copy)
    else:
        array = masks.without_mask(_read(data, dtype, numpy_copy))
    # What NumPy has just built moves to our own memory, which is aligned and counted.
    if array is not view and array.flags.owndata and not must_share:
        return array, True
    # The Tensor will share the memory, so torch must never move it.
    if not copy and array.flags.c_contiguous and pytorch.is_tensor(data):
        return pytorch.lock_memory(pytorch.as_plain(data)), copy
    return array, copy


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
    if is_instance(data, "torch.fx", "Proxy"):
        raise TypeError("torch.fx cannot record a call of sslice: make it in a function under torch.fx.wrap")
    if is_instance(data, "tensorflow", "Tensor") and not re.fullmatch(_TENSORFLOW_EXPORTS, data.dtype.name):
        constant = np.asarray(data).view()
        constant.flags.writeable = False  # TensorFlow hands over the constant's own memory as writable.
        return constant
    if hasattr(data, "__dlpack__"):
        return dlpack.receive(data, shared)
    try:
        buffer = memoryview(data)
    except TypeError, BufferError:
        return None
    return np.asarray(buffer)


def _read(data: Any, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
    """What `numpy.asarray` reads, with the mask that it would drop."""
    if _may_hold_arrays(data):
        return np.asarray(_checked(data, depth=0), dtype, copy=copy)
    # The `__array__` of xarray and that of Dask drop the mask of the array behind them.
    if is_instance(data, "xarray", "DataArray") or is_instance(data, "xarray", "Variable"):
        data = data.data
    if hasattr(type(data), "__dask_graph__") and hasattr(type(data), "__array__"):
        data = data.compute()
    masks.refuse_nulls(data)
    return np.asanyarray(data, dtype, copy=copy)


def _may_hold_arrays(data: object) -> bool:
    """Whether NumPy would read it item by item."""
    if isinstance(data, (list, tuple)):
        return True
    return isinstance(data, Sequence) and not (
        isinstance(data, _FLAT_SEQUENCES) or hasattr(data, "__array__")
    )


def _checked(value: Any, depth: int) -> Any:
    """A nested sequence, with each array in it checked and replaced by a plain ndarray."""
    if lists.is_plain(value):
        return value
    if _may_hold_arrays(value):
        if depth == _NUMPY_MAX_RANK:
            raise ValueError(f"the lists are nested deeper than an array's limit of {_NUMPY_MAX_RANK} axes")
        items = [_checked(item, depth + 1) for item in value]
        return tuple(items) if isinstance(value, tuple) else items  # NumPy takes only a tuple as a record.
    if pytorch.is_tensor(value):
        view = as_array(value)
        refuse_opaque(view.dtype)
        return view.copy()  # Reading a later item may run code that resizes the tensor.
    return masks.without_mask(_read(value)) if hasattr(value, "__array__") else value


@untraced
def check_buffer_format(array: NDArray[Any]) -> None:
    """NumPy tries the buffer protocol before `__array__`, so refuse a format that loses the dtype."""
    try:
        faithful = np.asarray(memoryview(array)).dtype == array.dtype
    except ValueError, RuntimeError:
        faithful = False
    if not faithful:
        raise BufferError(f"dtype {array.dtype} has no buffer format: use .numpy()")
