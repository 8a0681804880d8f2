"""Inputs to time, and the check that a result is right."""

import math
from typing import Any

import ml_dtypes  # noqa: F401 (gives NumPy the name "bfloat16")
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Shape = tuple[int, ...]

KIB, MIB = 2**10, 2**20
CACHE_LINE = 64
# Large inputs repeat this many random items. It is prime, so no row or step falls in with it.
PERIOD = 100_003


def aligned_empty(shape: Shape, dtype: str, skew: int = 0) -> Array:
    """An array that starts `skew` bytes past a cache line."""
    nbytes = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.empty(nbytes + CACHE_LINE, np.uint8)
    return raw[(skew - raw.ctypes.data) % CACHE_LINE :][:nbytes].view(dtype).reshape(shape)


def random_array(shape: Shape, dtype: str, skew: int = 0, seed: int = 0) -> Array:
    """Random items, the same in every process, that start `skew` bytes past a cache line."""
    size = math.prod(shape)
    items = aligned_empty((size,), dtype, skew)
    period = _random_items(np.random.default_rng(seed), min(size, PERIOD), np.dtype(dtype))
    for start in range(0, size, PERIOD):
        items[start : start + PERIOD] = period[: size - start]
    return items.reshape(shape)


def _random_items(rng: np.random.Generator, count: int, dtype: np.dtype[Any]) -> Array:
    if dtype.kind in "iu":
        # Squares then fit in 32 bits, where some libraries would saturate and others wrap.
        return np.asarray(rng.integers(1, min(np.iinfo(dtype).max, 2**15), count, dtype))
    if dtype.kind == "b":
        return np.asarray(rng.integers(0, 2, count, dtype))
    if dtype.kind == "S":
        return rng.integers(1, 256, count * dtype.itemsize, np.uint8).view(dtype)
    # Squares are then finite in float16, and not subnormal: some CPUs are slow on those.
    real, imaginary = 2 ** rng.uniform(-6, 6, (2, count)) * rng.choice([-1, 1], (2, count))
    items: Array = real + 1j * imaginary if dtype.kind == "c" else real
    return items.astype(dtype)


def check(result: Array, expected: Array, exact: bool = True, magnitude: float = 1) -> None:
    """Unless `exact`, a result may differ as much as one whose arithmetic is fused or reordered."""
    if (result.shape, result.dtype) != (expected.shape, expected.dtype):
        raise AssertionError(f"got {result.dtype}{result.shape}, not {expected.dtype}{expected.shape}")
    if np.array_equal(result, expected):
        return
    tolerance = 0 if expected.dtype.kind not in "fc" else 4 * float(np.finfo(expected.dtype).eps)
    if exact or not np.allclose(result, expected, rtol=tolerance, atol=tolerance * magnitude):
        raise AssertionError("the values differ from NumPy's")
