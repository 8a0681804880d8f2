"""stack of inputs that differ in shape, against np.pad and plain slicing."""

from functools import partial

import numpy as np
import pytest
from arrays import SEED, assert_same, boxes_of, cases, guarded, noise, random_view
from conversions import check_result_and_out
from fuzzing import references

import sslice

MODES = ["edge", "reflect", "symmetric", "wrap"]


@pytest.mark.parametrize("padding", ["constant", *MODES])
def test_each_input_gives_a_box_of_its_padded_copy(mode, padding):
    rng = np.random.default_rng(SEED)
    for _ in cases(60):
        rank, count = int(rng.integers(1, 4)), int(rng.integers(1, 6))
        dtype = rng.choice(["u1", "u2", "u4", "u8"])
        arrays = [noise(rng, tuple(rng.integers(1, 20, rank)), dtype) for _ in range(count)]
        shape = rng.integers(1, 24, rank).tolist()
        begin = rng.integers(-12, 20, (count, rank))
        flip = rng.random((count, rank)) < 0.3
        axis = int(rng.integers(-rank - 1, rank + 1))
        boxes = [boxes_of(x, begin[i], shape, range(rank), flip[i], padding) for i, x in enumerate(arrays)]
        pad = 0 if padding == "constant" else padding
        call = partial(sslice.stack, arrays, axis, shape=shape, begin=begin, flip=flip, pad=pad)
        check_result_and_out(rng, call, np.stack(boxes, axis), f"{[x.shape for x in arrays]} to {shape}")


@pytest.mark.parametrize("padding", ["constant", *MODES])
@pytest.mark.parametrize("align", ["start", "end", "center"])
def test_without_a_shape_each_input_is_padded_to_the_longest(align, padding):
    rng = np.random.default_rng(SEED)
    for _ in cases(60):
        views = [random_view(rng, noise(rng, tuple(rng.integers(3, 30, 2)), "u2")) for _ in range(5)]
        arrays = [view if view.ndim == 2 else view[0] for view in views]
        longest = np.max([x.shape for x in arrays], axis=0)
        padded = []
        for x in arrays:
            missing = longest - x.shape
            before = {"start": 0 * missing, "end": missing, "center": missing // 2}[align]
            padded.append(np.pad(x, np.transpose([before, missing - before]), padding))
        result = sslice.stack(arrays, align=align, pad=0 if padding == "constant" else padding)
        assert_same(result, np.stack(padded))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [[1, 0, 0, 0, 0, 0, 0], [1, 2, 3, 4, 5, 6, 7]]),
        ({"shape": [-1]}, [[1, 0, 0, 0, 0, 0, 0], [1, 2, 3, 4, 5, 6, 7]]),
        ({"shape": [4]}, [[1, 0, 0, 0], [1, 2, 3, 4]]),
        ({"shape": [4], "align": "end"}, [[0, 0, 0, 1], [4, 5, 6, 7]]),
        ({"shape": [4], "align": "center"}, [[0, 1, 0, 0], [2, 3, 4, 5]]),
        ({"shape": [4], "flip": True}, [[0, 0, 0, 1], [4, 3, 2, 1]]),
        ({"shape": [4], "begin": [[-2], [5]]}, [[0, 0, 1, 0], [6, 7, 0, 0]]),
        ({"shape": [2], "begin": -1, "align": "start"}, [[0, 1], [0, 1]]),
        ({"begin": 1}, [[0, 0, 0, 0, 0, 0, 0], [2, 3, 4, 5, 6, 7, 0]]),
        ({"shape": [0]}, [[], []]),
        ({"shape": [2], "axis": 1}, [[1, 1], [0, 2]]),
    ],
    ids=str,
)
def test_where_a_short_row_and_a_long_row_land(options, expected):
    assert sslice.stack([np.arange(1, 2), np.arange(1, 8)], pad=0, **options).tolist() == expected


def test_inputs_that_fill_their_boxes_need_no_pad():
    arrays = [np.arange(12).reshape(3, 4), np.arange(21).reshape(3, 7)]
    result = sslice.stack(arrays, shape=[-1, 3], align="end")
    assert_same(result, np.stack([x[:, -3:] for x in arrays]))


def test_an_empty_input_is_all_padding():
    arrays = [np.ones((0, 2), "u1"), np.ones((1, 2), "u1"), np.ones((1, 0), "u1")]
    assert sslice.stack(arrays, pad=9).tolist() == [[[9, 9]], [[1, 1]], [[9, 9]]]
    assert sslice.stack(arrays[:1] * 3, pad=9).shape == (3, 0, 2)


def test_coefficients_and_pad_broadcast_against_the_result():
    rows = [np.float32([1, 2]), np.float32([3])]
    result = sslice.stack(rows, 1, shape=[3], scale=[10, 100], pad=[[-1], [-2], [-3]])
    assert result.tolist() == [[10, 300], [20, -2], [-3, -3]]


@pytest.mark.parametrize("at_end", [False, True])
@pytest.mark.parametrize("dtype", [None, "f4"])
def test_rows_of_every_length_stay_within_their_buffers(mode, dtype, at_end):
    rng = np.random.default_rng(SEED)
    rows = [guarded((length,), "u1", at_end) for length in range(1, 131)]
    for row in rows:
        row[:] = noise(rng, row.shape, "u1")
    for align in ("start", "end"):
        expected = references.stack(rows, align=align, pad=7, dtype=dtype)
        out = guarded(expected.shape, expected.dtype, at_end)
        assert_same(sslice.stack(rows, align=align, pad=7, dtype=dtype, out=out), expected)


def test_thousands_of_short_rows(mode):
    rng = np.random.default_rng(SEED)
    lengths = rng.integers(0, 12, 3000)
    values = noise(rng, (lengths.sum(),), "i4")
    expected = np.full((len(lengths), 11), -1, "i4")
    expected[np.arange(11) < lengths[:, None]] = values
    assert_same(sslice.stack(np.split(values, lengths.cumsum()[:-1]), pad=-1), expected)


def test_inputs_may_lie_in_out(mode):
    out = np.arange(1, 13).reshape(3, 4)
    sslice.stack([out[2, :2], out[0], out[1, 1:]], pad=0, out=out)
    assert out.tolist() == [[9, 10, 0, 0], [1, 2, 3, 4], [6, 7, 8, 0]]
