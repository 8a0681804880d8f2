"""Random elements of any dtype, cut from a pool so that a case does not pay for making them."""

from functools import cache

import numpy as np
from arrays import noise
from conversions import SOURCES, is_float, numbers

POOL_LENGTH = 16381  # It is prime, so no wrong stride or tile is likely to land on equal values.


def is_number(dtype):
    return dtype.newbyteorder("=") in SOURCES


@cache
def pool_bytes(dtype):
    """Two periods of the pool, so that a whole one follows any start in the first."""
    rng = np.random.default_rng(0)
    if dtype.kind == "c":
        part = np.dtype(f"{dtype.byteorder}f{dtype.itemsize // 2}")
        pool = numbers(rng, (2 * POOL_LENGTH,), part)
    elif is_number(dtype):
        pool = numbers(rng, (POOL_LENGTH,), dtype)
        special = special_numbers(dtype)
        pool[::37] = special[rng.integers(len(special), size=len(pool[::37]))]
    else:
        pool = noise(rng, (POOL_LENGTH,), dtype)
    return np.tile(pool.view(np.uint8), 2)


def special_numbers(dtype):
    if is_float(dtype):
        return np.array([0.0, -0.0, np.inf, -np.inf, np.nan, 0.5, 255.5]).astype(dtype)
    if dtype.kind == "b":
        return np.array([False, True])
    limits = np.iinfo(dtype)
    return np.array([0, 1, limits.min, limits.min + 1, limits.max - 1, limits.max], dtype)


def fill(dice, memory, dtype):
    """Fill an array of bytes with elements of `dtype`."""
    start = dice.between(0, POOL_LENGTH - 1) * dtype.itemsize
    period = pool_bytes(dtype)[start : start + POOL_LENGTH * dtype.itemsize]
    for done in range(0, len(memory), len(period)):
        memory[done : done + len(period)] = period[: len(memory) - done]


def draw_values(dice, shape, dtype):
    values = np.empty(shape, dtype)
    fill(dice, values.reshape(-1).view(np.uint8), dtype)
    return values
