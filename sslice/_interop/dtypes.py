"""The dtypes that NumPy lacks, and the bytes that a record's fields take."""

import functools
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sslice._interop.untraced import untraced

# DLPack's type codes for the dtypes of the ml_dtypes package.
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


class Opaque(np.void):  # type: ignore[misc]
    """Bits that have no NumPy dtype. They can go from one torch tensor to another, but nowhere else."""


@functools.cache
@untraced
def named_dtype(name: str, itemsize: int) -> np.dtype[Any]:
    """The dtype of ml_dtypes with this name, or else an opaque one. Either way `type.__name__` is `name`."""
    if name in ML_CODES:
        try:
            import ml_dtypes

            return np.dtype(getattr(ml_dtypes, name))  # type: ignore[no-any-return]
        except ImportError, AttributeError:
            pass
    # The field makes it unequal to every other opaque dtype.
    return np.dtype((type(name, (Opaque,), {"__module__": "torch"}), [(name, f"V{itemsize}")]))


@untraced
def refuse_opaque(dtype: np.dtype[Any]) -> None:
    """Refuse a dtype that only a torch tensor can hold."""
    if issubclass(dtype.type, Opaque):
        name = dtype.type.__name__
        cure = "pip install ml_dtypes" if name in ML_CODES else "view it as integers first"
        raise TypeError(f"NumPy has no {name}, so only a torch tensor can hold it: {cure}")


def _bytes_in_use(dtype: np.dtype[Any]) -> NDArray[np.bool_]:
    """For each byte of an element, whether some field holds it."""
    if dtype.subdtype:
        return np.tile(_bytes_in_use(dtype.base), math.prod(dtype.shape))
    if dtype.fields is None or dtype.kind != "V":
        return np.ones(dtype.itemsize, bool)
    used = np.zeros(dtype.itemsize, bool)
    for field, offset, *_ in dtype.fields.values():
        used[offset : offset + field.itemsize] |= _bytes_in_use(field)
    return used


@functools.lru_cache(64)
@untraced
def field_runs(dtype: np.dtype[Any]) -> tuple[tuple[int, int], ...] | None:
    """The (offset, length) of each run of bytes that the fields take, or None if they leave no hole.

    A hole may be padding, or another field of the array that `records[["x", "z"]]` is a view of.
    """
    used = _bytes_in_use(dtype)
    if used.all():
        return None
    edges = np.flatnonzero(np.diff(used, prepend=False, append=False)).reshape(-1, 2)
    return tuple((start, stop - start) for start, stop in edges.tolist())
