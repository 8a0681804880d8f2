"""stack and concatenate against NumPy's. test_isa.py repeats this on the other instruction sets."""

import itertools
from functools import partial

import numpy as np
import pytest
from arrays import ITEM_DTYPES, SEED, assert_same, cases, guarded, noise, random_shape, random_target, some
from conversions import (
    SOURCES,
    Conversion,
    check_result_and_out,
    converted,
    numbers,
    random_conversion,
    random_dtype,
)

import sslice


def random_input(rng, shape, dtype, make):
    """In a random layout."""
    canvas, window = random_target(rng, shape, dtype)
    window(canvas)[...] = make(rng, shape, dtype)
    return window(canvas)


def parts_of_one(rng, shapes, axis, dtype, make):
    whole = random_input(rng, (*shapes[0][:axis], 9, *shapes[0][axis + 1 :]), dtype, make)
    starts = [rng.integers(10 - shape[axis]) for shape in shapes]
    parts = [
        whole[(slice(None),) * axis + (slice(s, s + shape[axis]),)]
        for s, shape in zip(starts, shapes, strict=True)
    ]
    return [np.flip(part, axis) if rng.random() < 0.3 else part for part in parts]


@pytest.mark.parametrize(("size", "count"), [(20, 150), (900, 150), (30_000, 25)])
def test_random_joins(mode, size, count):
    rng = np.random.default_rng([SEED, size])
    for _ in cases(count):
        shape, inputs = (
            random_shape(rng, size, 3),
            int(rng.choice([1, 2, 2, 3, 3, 4, 6, 9, 70 if size < 1000 else 5])),
        )
        axis = len(shape) if rng.random() < 0.5 else int(rng.integers(len(shape) + 1))
        stacked, converts = rng.random() < 0.4, rng.random() < 0.5
        lengths = [1] * inputs if stacked else rng.choice([0, 1, 1, 2, 3, 7], inputs)
        shapes = [(*shape[:axis], int(length), *shape[axis:]) for length in lengths]
        dtype, make = (random_dtype(rng, SOURCES), numbers) if converts else (rng.choice(ITEM_DTYPES), noise)
        mixed, draw = converts and rng.random() < 0.3, rng.random()
        if draw < 0.3:
            arrays = parts_of_one(rng, shapes, axis, dtype, make)
        else:
            fill = (lambda rng, shape, dtype, make: make(rng, shape, dtype)) if draw < 0.7 else random_input
            arrays = [
                fill(rng, shape, random_dtype(rng, SOURCES) if mixed else dtype, make) for shape in shapes
            ]

        joined_shape = (*shape[:axis], int(sum(lengths)), *shape[axis:])
        how = random_conversion(rng, joined_shape) if converts else Conversion()
        expected = np.empty(joined_shape, how.dtype or dtype)
        for array, end in zip(arrays, np.cumsum(lengths), strict=True):
            place = (slice(None),) * axis + (slice(end - array.shape[axis], end),)
            own = [c if c is None else np.broadcast_to(c, joined_shape)[place] for c in how[1:]]
            expected[place] = converted(array, how.dtype, *own) if converts else array
        note = f"{[(a.dtype, a.shape, a.strides) for a in arrays[:4]]} axis {axis} to {how.dtype}"
        join = sslice.stack if stacked else sslice.concatenate
        arrays = [array.squeeze(axis) for array in arrays] if stacked else arrays
        call = partial(join, arrays, axis - len(joined_shape) * int(rng.integers(2)), **how._asdict())
        check_result_and_out(rng, call, expected, note)


@pytest.mark.parametrize("at_end", [False, True])
@pytest.mark.parametrize("dtype", ["u1", "u2", "f4", "u8"])
def test_nothing_outside_the_buffers_is_touched(mode, dtype, at_end):
    rng = np.random.default_rng(SEED)
    for pixels, widths in some(
        rng, itertools.product([128, 131, 700], [(1, 1), (1, 1, 1), (3, 1), (1,) * 5, (2, 4), (1,) * 8])
    ):
        arrays = [guarded((pixels, width), dtype, at_end) for width in widths]
        for array in arrays:
            array[:] = noise(rng, array.shape, dtype)
        for parts in (arrays, [a[::-1] for a in arrays], [arrays[0][:, -1:], arrays[0][:, ::-1], arrays[1]]):
            expected = np.concatenate(parts, 1)
            assert_same(
                sslice.concatenate(parts, 1, out=guarded(expected.shape, dtype, at_end)), expected, widths
            )


def test_inputs_may_overlap_out(mode):
    x = np.arange(3000 * 4, dtype=np.int16).reshape(3000, 4)
    for parts, axis in (([x[:, 2::-1], x[:, 3:]], 1), ([x[1000:], x[:1000]], 0)):
        expected = np.concatenate(parts, axis)
        assert_same(sslice.concatenate(parts, axis, out=x), expected)


def test_many_inputs_of_different_lengths(mode):
    rng = np.random.default_rng(SEED)
    arrays = [noise(rng, (3, int(length)), "u2") for length in rng.integers(0, 30, 2000)]
    assert_same(sslice.concatenate(arrays, 1), np.concatenate(arrays, 1))
    assert_same(sslice.concatenate(arrays, None), np.concatenate(arrays, None))
    assert_same(sslice.concatenate([a.T for a in arrays], None), np.concatenate([a.T for a in arrays], None))
