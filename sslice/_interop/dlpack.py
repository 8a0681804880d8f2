"""DLPack in both directions, on top of NumPy's. Dtypes that NumPy lacks cross it as unsigned integers."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sslice._interop import capsule as _capsule
from sslice._interop.dtypes import ML_CODES, named_dtype, refuse_opaque
from sslice._interop.untraced import untraced

# DLPack's device type for the CPU, and its index.
CPU = (1, 0)
# The device types of the CPU, and of memory that CUDA or ROCm has pinned there.
_HOST_DEVICES = (1, 3, 11)
_UNSIGNED_CODE = 1
_ML_NAMES = {code: name for name, code in ML_CODES.items()}
# TensorFlow imports data with any alignment, and then aborts the process in the first operation on it.
_TENSORFLOW_ALIGNMENT = 64


class _Exported:
    """A capsule in hand, in the form that `numpy.from_dlpack` takes."""

    def __init__(self, capsule: object) -> None:
        self.capsule = capsule

    def __dlpack__(self, **_: object) -> Any:
        return self.capsule


def _request(exporter: Any, shared: bool) -> object:
    """Unless it is told `copy=False`, an exporter is free to hand over a copy."""
    try:
        return exporter.__dlpack__(max_version=(1, 0), copy=False)
    except BufferError:
        if shared:
            raise
    except TypeError as error:
        if type(error) is not TypeError:  # Arrow is refusing a dtype, and not Python a keyword.
            raise
    try:
        return exporter.__dlpack__(max_version=(1, 0))
    except TypeError:  # The exporter is older than DLPack 1.0. NumPy takes its capsule as read-only.
        return exporter.__dlpack__()


def _as_ndarray(capsule: object) -> NDArray[Any]:
    """Consume a capsule. A bfloat16, for one, is relabelled as uint16, imported, and viewed as bfloat16."""
    name = _ML_NAMES.get(_capsule.get_code(capsule))
    if name is None:
        return np.from_dlpack(_Exported(capsule))
    _capsule.set_code(capsule, _UNSIGNED_CODE)
    bits = np.from_dlpack(_Exported(capsule))
    return bits.view(named_dtype(name, bits.itemsize))


def receive(exporter: Any, shared: bool) -> NDArray[Any] | None:
    """View a CPU tensor's memory, or return None for one that only its `__array__` can give.

    `shared` refuses a copy.
    """
    try:
        on_host = exporter.__dlpack_device__()[0] in _HOST_DEVICES
        if on_host:
            capsule = _request(exporter, shared)
            if shared and _capsule.is_copied(capsule):
                raise BufferError("it exports a copy")
            array = _as_ndarray(capsule)
    except (BufferError, RuntimeError, TypeError, ValueError) as refusal:  # Libraries differ in this.
        if shared:
            raise ValueError(
                f"this {type(exporter).__name__} does not share its memory, so it cannot be out= or take "
                f"copy=False: {refusal}"
            ) from refusal
        if hasattr(exporter, "__array__"):
            return None
        raise
    if not on_host:
        raise TypeError(
            f"sslice runs on the CPU, but this tensor is on {getattr(exporter, 'device', 'another device')}: "
            "move it first, with .cpu(), jax.device_get() or .numpy()"
        )
    refuse_opaque(array.dtype)
    return array


@untraced
def export(
    array: NDArray[Any],
    aligned_copy: Callable[[NDArray[Any]], NDArray[Any]],
    stream: object,
    max_version: tuple[int, int] | None,
    dl_device: tuple[int, int] | None,
    copy: bool | None,
) -> object:
    """The capsule for `Tensor.__dlpack__`, whose arguments are the last four."""
    if stream is not None:
        raise ValueError(f"__dlpack__: stream must be None on the CPU, not {stream!r}")
    if dl_device is not None and tuple(dl_device) != CPU:
        raise BufferError(f"__dlpack__: dl_device must be the CPU, {CPU}, not {dl_device}")
    is_legacy = max_version is None or max_version[0] < 1
    if is_legacy and not copy and not array.flags.writeable:
        raise BufferError(
            "legacy DLPack, which JAX and TensorFlow use, cannot mark data read-only: export sslice.copy(t)"
        )
    must_copy = not _can_share(array, is_legacy)
    if must_copy and copy is False:
        raise BufferError(
            "__dlpack__: this data is misaligned or byte-swapped, and copy=False forbids a copy"
        )
    if not copy and not must_copy:
        return _as_capsule(array, max_version)
    native = array.astype(array.dtype.newbyteorder("="), copy=False)
    capsule = _as_capsule(aligned_copy(native), max_version)
    _capsule.mark_copied(capsule)
    return capsule


def _can_share(array: NDArray[Any], is_legacy: bool) -> bool:
    if not array.dtype.isnative or not array.flags.aligned:
        return False
    # A legacy capsule may be bound for TensorFlow.
    return not is_legacy or array.ctypes.data % _TENSORFLOW_ALIGNMENT == 0


def _as_capsule(array: NDArray[Any], max_version: tuple[int, int] | None) -> object:
    code = ML_CODES.get(array.dtype.type.__name__)
    if code is None:
        return array.__dlpack__(max_version=max_version)
    capsule = array.view(f"u{array.itemsize}").__dlpack__(max_version=max_version)
    _capsule.set_code(capsule, code)
    return capsule
