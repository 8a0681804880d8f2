"""The three spellings of a slice mean what NumPy, TensorFlow and TensorFlow.js say."""

import random

import numpy as np
import pytest
from arrays import SEED, arange, assert_same

import sslice
from sslice import Plan, Tensor

MAX, MIN = 2**63 - 1, -(2**63)
MASKS = ("begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask")


def random_bound(rng):
    return rng.choice([rng.randint(-7, 7)] * 6 + [MAX, MIN, 2**31, -(2**31)])


def random_index(rng):
    entries = [
        lambda: slice(*(rng.choice([None, random_bound(rng)]) for _ in range(3))),
        lambda: slice(rng.choice([None, 0, 1, -1]), None, rng.choice([1, -1, 2])),
        lambda: rng.randint(-4, 4),
        lambda: rng.choice([None, ...]),
    ]
    return tuple(rng.choice(entries)() for _ in range(rng.randint(0, 4)))


def encode(index):
    """StridedSlice's arguments for an index, with junk wherever a mask says that a value is ignored."""
    lists, masks = ([], [], []), dict.fromkeys(MASKS, 0)
    for bit, entry in enumerate(index):
        if isinstance(entry, slice):
            values = [3 if part is None else part for part in (entry.start, entry.stop)]
            values.append(1 if entry.step is None else entry.step)
            names = ["begin_mask"] * (entry.start is None) + ["end_mask"] * (entry.stop is None)
        elif isinstance(entry, int):
            values, names = [entry, 50, 2], ["shrink_axis_mask", "begin_mask"]
        else:
            values, names = (
                [9, 9, 0],
                ["new_axis_mask", "shrink_axis_mask"] + ["ellipsis_mask"] * (entry is ...),
            )
        for column, value in zip(lists, values, strict=True):
            column.append(value)
        for name in names:
            masks[name] |= 1 << bit
    return lists, masks


def test_random_indices_agree_with_numpy_errors_included():
    rng = random.Random(SEED)
    refused = 0
    for _ in range(5000):
        x, index = arange(*(rng.randint(0, 5) for _ in range(rng.randint(0, 4)))), random_index(rng)
        lists, masks = encode(index)
        calls = [
            lambda: Tensor(x)[index],  # noqa: B023
            lambda: Tensor(x).strided_slice(*lists, **masks),  # noqa: B023
            lambda: sslice.strided_slice(x.T.copy().T, *lists, **masks),  # noqa: B023
            lambda: Plan(x.shape, index)(x),  # noqa: B023
        ]
        try:
            expected = x[index]
        except IndexError, ValueError:
            refused += 1
            for call in calls:
                with pytest.raises((IndexError, ValueError)):
                    call()
        else:
            for call in calls:
                assert_same(call(), expected, (x.shape, index))
    assert 500 < refused < 3000


@pytest.mark.parametrize(
    ("shape", "arguments", "index"),
    [
        ((5,), dict(begin=[-1], end=[0], shrink_axis_mask=1), np.s_[4]),
        ((3, 4), dict(begin=[0, 0], end=[50, 50], shrink_axis_mask=3), np.s_[0, 0]),
        (
            (2, 3, 4),
            dict(begin=[0, 0, 1], end=[0, 2, 0], ellipsis_mask=1, begin_mask=2, end_mask=4),
            np.s_[:, :2, 1:],
        ),
        ((6,), dict(begin=[-4], end=[-7], strides=[-1]), np.s_[2::-1]),
        ((6,), dict(begin=[2], end=[-1], strides=[-1]), np.s_[:0]),
        ((8,), dict(begin=[0], end=[0], strides=[-3], begin_mask=-1, end_mask=-1), np.s_[7:0:-3]),
        ((4,), dict(begin=[1], end=[3], new_axis_mask=6, ellipsis_mask=-(2**31)), np.s_[1:3]),
        ((4,), dict(begin=[MAX], end=[MIN], strides=[MIN]), np.s_[3:]),
    ],
)
def test_masks(shape, arguments, index):
    assert_same(Tensor(arange(*shape)).strided_slice(**arguments), arange(*shape)[index])


@pytest.mark.parametrize(
    ("begin", "size", "index"),
    [
        (1, None, np.s_[1:]),
        (1, 2, np.s_[1:3]),
        ([1, 2], [-1], np.s_[1:, 2:]),
        ([1], [1, 2], np.s_[1:2, :2]),
        ([3, 4], [0, -1], np.s_[3:, 4:]),
        ([], [], np.s_[:]),
        (range(2), (np.int8(2), np.uint64(2)), np.s_[:2, 1:3]),
        (np.array([1, 1], ">i2"), Tensor([2, 2]), np.s_[1:, 1:3]),
        (np.array(1), Tensor(1), np.s_[1:2]),
    ],
)
def test_boxes(begin, size, index):
    assert_same(Tensor(arange(3, 4)).slice(begin, size), arange(3, 4)[index])
    assert_same(sslice.slice(arange(4, 3).T, begin, size), arange(4, 3).T[index])


def test_rank_0_and_rank_32():
    assert_same(Tensor(arange()).slice([], []), arange())
    assert Tensor(arange())[(None,) * 32].shape == (1,) * 32
    x = arange(*(2, 1) * 16)
    assert_same(Tensor(x).strided_slice([0] * 32, [0] * 32, [-1] * 32, -1, -1), np.flip(x))
    assert_same(sslice.copy(x.T), x.T)
    assert Tensor(x)[(0, None) * 32 + (...,)].item() == 0


def test_slices_saturate_as_in_numpy():
    assert Tensor(arange(4))[10**30 : -(10**30) : -(10**30)].tolist() == [3]


def test_arguments_are_left_alone():
    begin, end, strides = [-1], [0], [1]
    Tensor(arange(5)).strided_slice(begin, end, strides, shrink_axis_mask=1)
    assert (begin, end, strides) == ([-1], [0], [1])
