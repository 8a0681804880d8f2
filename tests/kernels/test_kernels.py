"""The kernels against NumPy, bit for bit. test_isa.py repeats this file on the other instruction sets."""

import itertools

import numpy as np
import pytest
from arrays import (
    ITEM_DTYPES,
    SEED,
    SQUARE_DTYPES,
    assert_same,
    cases,
    guarded,
    noise,
    random_shape,
    random_target,
    random_view,
    some,
    squared,
)
from ml_dtypes import bfloat16

import sslice

# Bytes of input, and cases: below the shuffle's threshold, within one tile, many tiles, and several threads.
SIZES = [(300, 300), (6_000, 400), (150_000, 200), (12_000_000, 5)]


def random_views(rng, dtypes, nbytes, count):
    for _ in cases(count):
        dtype = np.dtype(dtypes[rng.integers(len(dtypes))])
        shape = random_shape(rng, max(1, int(nbytes * rng.uniform(0.3, 1)) // dtype.itemsize))
        yield random_view(rng, noise(rng, shape, dtype, offset=int(rng.choice([0, 0, 0, 1, dtype.itemsize]))))


def check(rng, operation, view, expected):
    """Into a new result, and into a poisoned canvas of which nothing else may change."""
    canvas, window = random_target(rng, view.shape, expected.dtype)
    note = f"{view.dtype} {view.shape} strides {view.strides} -> {window(canvas).strides}"
    assert_same(operation(view), expected, note)
    wanted = canvas.copy()
    window(wanted)[...] = expected
    operation(view, out=window(canvas))
    assert_same(canvas, wanted, note)


@pytest.mark.parametrize(("nbytes", "count"), SIZES)
def test_copy_of_random_views(mode, nbytes, count):
    rng = np.random.default_rng([SEED, nbytes])
    for view in random_views(rng, ITEM_DTYPES, nbytes, count):
        check(rng, sslice.copy, view, view)


@pytest.mark.parametrize(("nbytes", "count"), SIZES)
def test_square_of_random_views(mode, nbytes, count):
    rng = np.random.default_rng([SEED, nbytes, 1])
    dtypes = SQUARE_DTYPES + [np.dtype(name).newbyteorder() for name in ("i2", "f2", "f4", "f8", "c8", "c16")]
    for view in random_views(rng, dtypes, nbytes, count):
        check(rng, sslice.square, view, squared(view))


@pytest.mark.parametrize("dtype", ["u1", "u2", "u4", "u8", "V3"])
def test_changes_of_layout(mode, dtype):
    rng = np.random.default_rng(SEED)
    for channels, width in some(rng, itertools.product([2, 3, 4, 5, 8, 16, 19, 64, 130], [7, 16, 67, 300])):
        image = noise(rng, (9, width, channels), dtype)
        planes = noise(rng, (channels, 9, width), dtype)
        for index in (np.s_[...], np.s_[::-1, 1:, ::-1], np.s_[:, ::2]):
            for view in (image[index].transpose(2, 0, 1), planes[index].transpose(1, 2, 0)):
                check(rng, sslice.copy, view, view)


@pytest.mark.long
@pytest.mark.parametrize("dtype", ["u1", "f4", "c16"])
def test_many_short_axes(mode, dtype):
    rng = np.random.default_rng(SEED)
    for shape in [(3,) * 8, (2, 3, 7, 7, 6, 4), (5, 2, 2, 2, 2, 2, 2, 2, 2, 3), (40, 9, 3, 9, 5)]:
        x = noise(rng, shape, dtype)
        for view in (np.flip(x, range(x.ndim - 1))[..., 1:], x[..., ::2].T, np.moveaxis(x, 0, -1)):
            check(rng, sslice.copy, view, view)
            check(rng, sslice.square, view, squared(view))


def test_short_axes_that_together_exceed_the_staging_buffer(mode):
    rng = np.random.default_rng(SEED)
    view = noise(rng, (6, 6, 10, 12, 12, 4), "c16")[::2, ::2, ::2, ::2, ::2, 1:]
    check(rng, sslice.square, view, squared(view))


VIEWS = {
    "whole": lambda x: x,
    "reversed": lambda x: x.reshape(-1)[::-1],
    "channels reversed": lambda x: x[:, ::-1],
    "pixels reversed": lambda x: x[::-1],
    "first channel": lambda x: x[:, 0],
    "last channel": lambda x: x[:, -1],
    "all but one": lambda x: x[:, 1:],
    "planes": lambda x: x.T,
    "interleaved": lambda x: x.reshape(x.shape[::-1]).T,
}


@pytest.mark.parametrize("at_end", [False, True])
@pytest.mark.parametrize("dtype", ["u1", "u2", "f4", "u8"])
def test_nothing_outside_the_buffers_is_touched(mode, dtype, at_end):
    rng = np.random.default_rng(SEED)
    source, target = guarded((1 << 14,), dtype, at_end), guarded((1 << 14,), dtype, at_end)
    source[:] = noise(rng, source.shape, dtype)
    edge = (lambda x, size: x[x.size - size :]) if at_end else (lambda x, size: x[:size])
    for pixels, channels in some(
        rng, itertools.product([*range(1, 20), 33, 64, *range(400, 467, 3)], [2, 3, 4, 17])
    ):
        for name, take in VIEWS.items():
            view = take(edge(source, pixels * channels).reshape(pixels, channels))
            out = edge(target, view.size).reshape(view.shape)
            assert_same(sslice.copy(view, out=out), view, (name, pixels, channels))
            assert_same(sslice.square(view, out=out), squared(view), (name, pixels, channels))


@pytest.mark.parametrize("at_end", [False, True])
@pytest.mark.parametrize("dtype", ["u1", "u2"])
def test_rotated_pixels_touch_nothing_outside(mode, dtype, at_end):
    rng = np.random.default_rng(SEED)
    for height, width in some(rng, itertools.product([3, 6, 7, 16, 23, 70], repeat=2)):
        x, out = guarded((height, width, 3), dtype, at_end), guarded((width, height, 3), dtype, at_end)
        x[:] = noise(rng, x.shape, dtype)
        for view in (np.rot90(x), np.rot90(x, -1), x.swapaxes(0, 1)):
            assert_same(sslice.copy(view, out=out), view, (height, width, view.strides))


@pytest.mark.parametrize("dtype", [np.float16, bfloat16])
def test_every_16_bit_square(mode, dtype):
    values = np.arange(1 << 16, dtype=np.uint16).view(dtype)
    assert_same(sslice.square(values), squared(values))


def test_float16_rounds_once_and_keeps_subnormals():
    x = np.array([1.5, -3, 255.875, 256, 2**-12, 2**-13, np.nan], np.float16)
    assert_same(sslice.square(x), np.array([2.25, 9, 65472, np.inf, 2**-24, 0, np.nan], np.float16))


@pytest.mark.parametrize("dtype", SQUARE_DTYPES, ids=str)
def test_square_in_place_at_every_length_and_alignment(dtype):
    rng = np.random.default_rng(SEED)
    for length, offset in some(rng, itertools.product(range(0, 420 // dtype.itemsize), [0, 1, 16, 40])):
        x = noise(rng, (length,), dtype, offset)
        expected = squared(x)
        assert_same(sslice.square(x, out=x), expected, (length, offset))


@pytest.mark.parametrize("dtype", ["c8", "c16"])
def test_complex_special_values(dtype):
    parts = [0.0, -0.0, 1.0, np.inf, -np.inf, np.nan, -np.nan, 1e30, 1e-23, 1e-160]
    x = np.array([complex(a, b) for a in parts for b in parts], dtype)
    assert_same(sslice.square(x), squared(x))
