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


def test_out_may_interleave_with_itself_without_overlapping():
    memory = np.zeros(9, np.uint8)
    sslice.copy(np.arange(1, 7, dtype=np.uint8).reshape(2, 3), out=as_strided(memory, (2, 3), (3, 2)))
    assert memory.tolist() == [1, 0, 2, 4, 3, 5, 0, 6, 0]
