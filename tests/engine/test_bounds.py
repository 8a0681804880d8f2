"""crop with edges for each box, against np.pad of what lies between those edges."""

from functools import partial

import numpy as np
import pytest
from arrays import SEED, boxes_of, cases, noise
from conversions import check_result_and_out

import sslice


@pytest.mark.parametrize("padding", ["constant", "edge", "reflect", "symmetric", "wrap"])
def test_each_box_sees_only_what_is_within_its_bounds(mode, padding):
    rng = np.random.default_rng(SEED)
    for _ in cases(50):
        x = noise(rng, tuple(rng.integers(1, 25, 3)), rng.choice(["u1", "u4"]))
        axes = rng.permutation(3)[: rng.integers(1, 4)].tolist()
        lengths = np.take(x.shape, axes)
        low = rng.integers(0, lengths, (rng.integers(1, 7), len(axes)))
        high = rng.integers(low, lengths) + 1
        size = rng.integers(1, 14, len(axes)).tolist()
        begin = rng.integers(low - 9, high + 3)
        flip = rng.random(begin.shape) < 0.3
        boxes = []
        for box in range(len(begin)):
            within = x
            for i, axis in enumerate(axes):
                within = within.take(range(low[box, i], high[box, i]), axis)
            boxes.append(boxes_of(within, begin[box] - low[box], size, axes, flip[box], padding))
        pad = 0 if padding == "constant" else padding
        call = partial(sslice.crop, x, begin, size, axes, bounds=(low, high), flip=flip, pad=pad)
        check_result_and_out(rng, call, np.stack(boxes), f"{x.shape} {size} {axes}")


def test_rows_that_lie_end_to_end():
    edges = np.int32([0, 2, 2, 7, 8])
    result = sslice.crop(np.arange(1, 9), edges[:-1], 3, bounds=(edges[:-1], edges[1:]), pad=0)
    assert result.tolist() == [[1, 2, 0], [0, 0, 0], [3, 4, 5], [8, 0, 0]]


def test_a_history_never_crosses_the_start_of_its_episode():
    now, first = np.array([1, 5, 9]), np.array([0, 5, 5])
    result = sslice.crop(np.arange(10), now - 3, 4, bounds=(first, 10), pad="edge")
    assert result.tolist() == [[0, 0, 0, 1], [5, 5, 5, 5], [6, 7, 8, 9]]


def test_boxes_within_their_bounds_need_no_pad():
    x = np.arange(20).reshape(4, 5)
    result = sslice.crop(x, [[1, 2], [2, 3]], [None, 2], bounds=([1, 2], [3, 5]))
    assert result.tolist() == [[7, 8], [13, 14]]


def test_bounds_may_lie_in_out():
    out = np.array([[3], [2], [0]])
    sslice.crop(np.arange(10, 14), [2, 2, 2], 1, bounds=(0, out[::-1, 0]), pad=-1, out=out)
    assert out.tolist() == [[-1], [-1], [12]]


@pytest.mark.parametrize("begin", [-(2**63), 2**63 - 1])
def test_the_distance_from_a_far_box_to_its_bounds_does_not_overflow(begin):
    result = sslice.crop(np.arange(10), begin, 7, bounds=(2, 5), pad="wrap")
    assert result.tolist() == [2 + (begin + i - 2) % 3 for i in range(7)]
