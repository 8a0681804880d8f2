import itertools

import numpy as np
import pytest
from arrays import SEED, assert_same, cases, noise, random_slice, squared
from numpy.lib.stride_tricks import as_strided

import sslice
from sslice import Plan, Tensor


def test_out_is_filled_and_returned():
    t = Tensor([1, 2, 3], np.uint8)
    for out in (np.empty(2, np.uint8), Tensor([0, 0], np.uint8), bytearray(2)):
        assert t.slice(1, out=out) is out
        assert bytes(out) == b"\2\3"


@pytest.mark.parametrize("length", [6, 3_000_000])
def test_overlap_acts_as_if_the_input_was_copied_first(mode, length):
    original = np.arange(length, dtype=np.int32)
    a = original.copy()
    sslice.square(a[:-1], out=a[1:])
    assert_same(a[1:], original[:-1] ** 2)
    a = original.copy()
    assert_same(sslice.copy(a[::-1], out=a), original[::-1])


def test_random_overlapping_views():
    rng = np.random.default_rng(SEED)
    for _ in cases(500):
        x = noise(rng, (24, 24, 3), rng.choice(["u1", "f4", ">u2"]))
        expected = x.copy()
        first, second = (tuple(random_slice(rng, n) for n in x.shape) for _ in range(2))
        order = (1, 0, 2) if rng.random() < 0.3 else (0, 1, 2)
        common = tuple(map(slice, np.minimum(x[first].transpose(order).shape, x[second].shape)))
        source = x[first].transpose(order)[common]
        operation, values = (sslice.square, squared(source)) if rng.random() < 0.5 else (sslice.copy, source)
        expected[second][common] = values
        operation(source, out=x[second][common])
        assert_same(x, expected, (first, second, order))


def test_only_true_overlap_needs_a_buffer():
    canvas = np.arange(64 * 64, dtype=np.float32).reshape(64, 64)
    t = Tensor(canvas)
    sslice.empty_cache()
    t.square(out=t)
    sslice.square(canvas[::-1, ::2], out=canvas[::-1, ::2])
    sslice.copy(canvas[:, :32], out=canvas[:, 32:])
    Plan(t.shape, np.s_[:, ::2])(t, out=canvas[:, 1::2])
    assert sslice.memory().cached_bytes == 0
    sslice.copy(canvas.T, out=canvas)
    assert sslice.memory().cached_bytes == canvas.nbytes


@pytest.mark.parametrize("operation", [sslice.copy, sslice.square])
@pytest.mark.parametrize("length", [50, 50_000])
def test_a_shift_needs_no_buffer(mode, operation, length):
    rng = np.random.default_rng(SEED)
    sslice.empty_cache()
    for first, second in itertools.permutations([np.s_[1:], np.s_[:-1]]):
        for columns in (np.s_[:], np.s_[:3], np.s_[::2]):
            x = noise(rng, (length, 5), "u4")
            expected = x.copy()
            expected[second, columns] = x[first, columns] ** (2 if operation is sslice.square else 1)
            operation(x[first, columns], out=x[second, columns])
            assert_same(x, expected, (first, columns))
    assert sslice.memory().cached_bytes == 0


@pytest.mark.parametrize("distance", [1, 31, 4096 + 1, 4096 + 31, 8192 + 16])
def test_a_block_at_a_distance_that_memcpy_is_slow_for(distance):
    x = noise(np.random.default_rng(SEED), (20_000,), "u1")
    expected = x.copy()
    expected[distance:][:6000] = x[:6000]
    sslice.copy(x[:6000], out=x[distance:][:6000])
    assert_same(x, expected)


def test_square_into_many_short_axes(mode):
    rng, shape = np.random.default_rng(SEED), (2, 3, 3, 2, 230, 2)
    x = as_strided(rng.random(20_000), shape, (22080, 22080, 7360, 3680, 16, 8))
    canvas, expected = np.zeros((2, 40_000))
    strides = (32, 16560, 99368, 16, 72, 49680)
    as_strided(expected, shape, strides)[...] = x * x
    sslice.square(x, out=as_strided(canvas, shape, strides))
    assert_same(canvas, expected)


def test_out_may_interleave_with_itself_without_overlapping():
    memory = np.zeros(9, np.uint8)
    sslice.copy(np.arange(1, 7, dtype=np.uint8).reshape(2, 3), out=as_strided(memory, (2, 3), (3, 2)))
    assert memory.tolist() == [1, 0, 2, 4, 3, 5, 0, 6, 0]
