"""The modes of padding that repeat an axis, many times over and at any distance."""

import numpy as np
import pytest
from arrays import SEED, assert_same, boxes_of, cases, noise

import sslice


def test_symmetric_boxes_are_those_of_np_pad(mode):
    rng = np.random.default_rng(SEED)
    for _ in cases(100):
        x = noise(rng, tuple(rng.integers(1, 12, 3)), "u2")
        begin = rng.integers(-25, 25, (4, 2))
        size = rng.integers(1, 40, 2).tolist()
        axes = rng.permutation(3)[:2].tolist()
        flip = rng.random(begin.shape) < 0.3
        result = sslice.crop(x, begin, size, axes, flip=flip, pad="symmetric")
        assert_same(result, boxes_of(x, begin, size, axes, flip, "symmetric"))


@pytest.mark.parametrize("length", [1, 2, 5])
@pytest.mark.parametrize("begin", [np.int64(-(2**63)), np.int64(2**63 - 1), np.uint64(2**64 - 1), 10**15 + 1])
def test_a_symmetric_box_may_be_at_any_distance(begin, length):
    x = np.arange(length) + 10
    mirrored = [*x, *x[::-1]]
    expected = [mirrored[(int(begin) + i) % len(mirrored)] for i in range(12)]
    assert sslice.crop(x, begin, 12, pad="symmetric").tolist() == expected


@pytest.mark.parametrize("pad", ["wrap", "reflect", "symmetric"])
@pytest.mark.parametrize("length", [2, 7])
def test_a_few_elements_repeat_through_a_long_box(mode, pad, length):
    x, size = np.arange(1, length + 1, dtype="u1"), 20_011
    expected = np.pad(x, (5, size - 5 - length), pad)
    assert_same(sslice.crop(x, -5, size, pad=pad), expected)

    # A repeat may not be copied from an earlier one if each position has a scale of its own.
    scale = np.arange(size, dtype="f4")
    result = sslice.crop(x, -5, size, pad=pad, flip=True, dtype="f4", scale=scale)
    assert_same(result, expected[::-1] * scale)


@pytest.mark.process
def test_two_elements_wrap_to_ten_million():
    result = sslice.crop(np.uint8([3, 4]), -1, 10_000_000, pad="wrap")
    assert_same(result, np.tile(np.uint8([4, 3]), 5_000_000))


@pytest.mark.parametrize("pad", ["edge", "wrap", "reflect"])
def test_an_axis_of_length_1_repeats_even_with_the_largest_stride(pad):
    x = np.ndarray((1, 2, 2), "u1", np.arange(4, dtype="u1"), strides=(2**63 - 1, 1, 2))
    assert sslice.crop(x, -1, 2, pad=pad, dtype="f4").tolist() == [[[0, 2], [1, 3]]] * 2
