"""DLPack in both directions, on top of NumPy's. Dtypes that NumPy lacks cross it as unsigned integers."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

import sslice
from sslice._interop import capsule as _capsule

CPU = (1, 0)
_HOST_DEVICES = (1, 3, 11)  # the CPU, and memory that CUDA or ROCm has pinned there
_UNSIGNED = 1
ML_CODES = {
    "bfloat16": 4,
    "float8_e3m4": 7,
    "float8_e4m3": 8,
    "float8_e4m3b11fnuz": 9,
    "float8_e4m3fn": 10,
    "float8_e4m3fnuz": 11,
    "float8_e5m2": 12,
    "float8_e5m2fnuz": 13,
    "float8_e8m0fnu": 14,
}
_NAMES = {code: name for name, code in ML_CODES.items()}


class _Exported:
    """A capsule in hand, in the form that `numpy.from_dlpack` takes."""

    def __init__(self, capsule: object) -> None:
        self.capsule = capsule

    def __dlpack__(self, **_: object) -> Any:
        return self.capsule


def ml_dtype(name: str) -> type[np.generic]:
    try:
        import ml_dtypes
    except ImportError:
        raise TypeError(f"a {name} tensor needs the ml_dtypes package: pip install ml_dtypes") from None
    dtype: type[np.generic] = getattr(ml_dtypes, name)
    return dtype


def receive(exporter: Any) -> NDArray[Any]:
    """View a CPU tensor's memory."""
    if exporter.__dlpack_device__()[0] not in _HOST_DEVICES:
        raise TypeError(
            f"sslice runs on the CPU, but this tensor is on {getattr(exporter, 'device', 'another device')}: "
            "move it first, with .cpu(), jax.device_get() or .numpy()"
        )
    try:
        capsule = exporter.__dlpack__(max_version=(1, 0))
    except TypeError:  # an exporter from before DLPack 1.0
        capsule = exporter.__dlpack__()
    name = _NAMES.get(_capsule.get_code(capsule))
    if name is None:
        return np.from_dlpack(_Exported(capsule))
    dtype = ml_dtype(name)
    _capsule.set_code(capsule, _UNSIGNED)
    return np.from_dlpack(_Exported(capsule)).view(dtype)


def export(
    tensor: sslice.Tensor,
    stream: object,
    max_version: tuple[int, int] | None,
    dl_device: tuple[int, int] | None,
    copy: bool | None,
) -> object:
    if stream is not None:
        raise ValueError(f"__dlpack__: stream must be None on the CPU, not {stream!r}")
    if dl_device is not None and tuple(dl_device) != CPU:
        raise BufferError(f"__dlpack__: dl_device must be the CPU, {CPU}, not {dl_device}")
    array = tensor.numpy()
    legacy = max_version is None or max_version[0] < 1
    if legacy and not copy and not array.flags.writeable:
        raise BufferError(
            "legacy DLPack, which JAX and TensorFlow use, cannot mark data read-only: export sslice.copy(t)"
        )
    # TensorFlow, a legacy consumer, aborts the process on data that is not 64-byte aligned.
    unfit = not (array.dtype.isnative and array.flags.aligned) or (legacy and array.ctypes.data % 64 != 0)
    if unfit and copy is False:
        raise BufferError(
            "__dlpack__: this data is misaligned or byte-swapped, and copy=False forbids a copy"
        )
    if copy or unfit:
        array = sslice.Tensor(array, array.dtype.newbyteorder("="), copy=True).numpy()

    code = ML_CODES.get(array.dtype.type.__name__)
    capsule = (array.view(f"u{array.itemsize}") if code else array).__dlpack__(max_version=max_version)
    if code:
        _capsule.set_code(capsule, code)
    if copy or unfit:
        _capsule.mark_copied(capsule)
    return capsule
