"""Conversion by definition, and random conversions to try."""

from typing import NamedTuple

import numpy as np
from arrays import assert_same, noise, random_target
from ml_dtypes import bfloat16

TARGETS = [np.dtype(code) for code in [*"bBhHiIqQe", bfloat16, *"fd"]]
SOURCES = [np.dtype(bool), *TARGETS]


def is_float(dtype):
    return dtype.kind == "f" or dtype == bfloat16


def rounded_to_odd(values):
    """As float32, with the last bit set if any was lost. Rounding that to bfloat16 is rounding once.

    ml_dtypes before 0.7 rounds twice.
    """
    exact = values.astype(np.longdouble)
    nearest = exact.astype(np.float32)
    lost = np.isfinite(nearest) & (nearest != exact)
    toward_zero = nearest.view(np.uint32) - (lost & (abs(nearest) > abs(exact)))
    return np.asarray(toward_zero | lost, np.uint32).view(np.float32)


def saturated(values, dtype):
    limits = np.iinfo(dtype)
    if values.dtype.kind == "b":
        return values.astype(dtype)
    if not is_float(values.dtype):
        own = np.iinfo(values.dtype)
        return np.clip(values, max(limits.min, own.min), min(limits.max, own.max)).astype(dtype)
    whole = np.rint(values.astype(np.float64))
    high, low = whole >= float(limits.max + 1), whole < limits.min
    result = np.where(high | low | np.isnan(whole), 0, whole).astype(dtype)
    result[high], result[low] = limits.max, limits.min
    return result


def is_exact(source, target, operands):
    """Whether the arithmetic is done in whole numbers, and not in a float type."""
    if source.kind not in "iu" or source.itemsize != 8 or target.kind not in "iu":
        return False
    return all(isinstance(operand, int) or np.asarray(operand).dtype.kind in "iu" for operand in operands)


def computed(values, work, scale, offset, low, high):
    """The arithmetic of a conversion, with every operand and every step in the type `work`."""
    values = values.astype(work)
    if scale is not None:
        values = values * np.asarray(scale).astype(work)
    if offset is not None:
        values = values + np.asarray(offset).astype(work)
    if low is not None:
        values = np.maximum(values, np.asarray(low).astype(work))
    if high is not None:
        values = np.minimum(values, np.asarray(high).astype(work))
    return values


def converted(x, dtype=None, scale=None, offset=None, clip=None):
    values, dtype = np.array(x, x.dtype.newbyteorder("="), ndmin=1), np.dtype(dtype or x.dtype)
    values = values.view(np.uint8) != 0 if x.dtype == bool else values  # ml_dtypes would read the byte
    low, high = clip or (None, None)
    operands = [operand for operand in (scale, offset, low, high) if operand is not None]
    if operands and is_exact(x.dtype, dtype, operands):
        exact = computed(values, object, scale, offset, low, high)  # Python's integers never overflow.
        limits = np.iinfo(dtype)
        return np.clip(exact, limits.min, limits.max).astype(dtype).reshape(x.shape)
    with np.errstate(all="ignore"):
        if operands:
            wide = any(d.itemsize >= (8 if is_float(d) else 4) for d in (x.dtype, dtype))
            values = computed(values, np.float64 if wide else np.float32, scale, offset, low, high)
        if dtype.kind in "iu":
            values = saturated(values, dtype)
        elif dtype == bfloat16 and values.dtype.itemsize >= 4:
            values = rounded_to_odd(values)
        return values.astype(dtype).reshape(x.shape)


def assert_same_numbers(actual, expected, note=""):
    """Every bit, but for a NaN's payload, which NumPy itself treats differently from CPU to CPU."""
    actual, expected = np.array(actual), np.array(expected)
    if is_float(expected.dtype) and actual.dtype == expected.dtype and actual.shape == expected.shape:
        with np.errstate(invalid="ignore"):
            both = np.isnan(actual) & np.isnan(expected)
        actual[both] = expected[both] = 0
    assert_same(actual, expected, note)


def numbers(rng, shape, dtype, offset=0):
    """Half of them random bits, and half of a size that every dtype can tell apart."""
    dtype = np.dtype(dtype)
    x = noise(rng, shape, dtype, offset)
    modest = rng.integers(-600, 600, shape) / rng.choice([1, 2, 4], shape)
    np.copyto(x, converted(np.asarray(modest), dtype), where=(rng.random(shape) < 0.5) | (dtype.kind == "b"))
    return x


def random_dtype(rng, dtypes):
    dtype = dtypes[rng.integers(len(dtypes))]
    return dtype.newbyteorder() if rng.random() < 0.15 and dtype.kind != "V" else dtype


def along(rng, shape, axis, values):
    """`values(n)` shaped to follow an axis, sometimes without the leading axes that broadcasting adds."""
    ones = [1] * (axis if rng.random() < 0.5 else 0)
    return values(shape[axis]).reshape(*ones, shape[axis], *[1] * (len(shape) - 1 - axis))


class Conversion(NamedTuple):
    dtype: object = None
    scale: object = None
    offset: object = None


def random_conversion(rng, shape):
    axis = rng.integers(len(shape)) if shape else None

    def coefficient():
        if (draw := rng.random()) < 0.25:
            return None
        if draw < 0.5 or axis is None:
            return float(rng.normal())
        return along(rng, shape, axis, lambda n: rng.normal(size=n).astype(rng.choice(["f4", "f8"])))

    return Conversion(random_dtype(rng, TARGETS), coefficient(), coefficient())


def check_result_and_out(rng, call, expected, note):
    """`call(out=...)` into a new result, and into a poisoned canvas of which nothing else may change."""
    assert_same_numbers(call(out=None), expected, note)
    canvas, window = random_target(rng, expected.shape, expected.dtype)
    untouched, out = canvas.copy(), window(canvas)
    assert call(out=out) is out
    assert_same_numbers(out, expected, f"{note} -> {out.strides}")
    bits = f"V{expected.itemsize}"
    out.view(bits)[...] = window(untouched).view(bits)
    assert_same(canvas, untouched, note)
