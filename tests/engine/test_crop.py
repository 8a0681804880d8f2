"""crop against np.pad and plain slicing. test_isa.py repeats this on the other instruction sets."""

import math
from functools import partial

import numpy as np
import pytest
from arrays import ITEM_DTYPES, SEED, assert_same, boxes_of, cases, guarded, noise, random_view
from conversions import (
    SOURCES,
    Conversion,
    along,
    check_result_and_out,
    converted,
    numbers,
    random_conversion,
    random_dtype,
)

import sslice

MODES = ["edge", "reflect", "wrap"]


def cropped(x, begin, size, axes, flip=False, pad=None, how=Conversion()):  # noqa: B008
    numbering = np.arange(1, x.size + 1).reshape(x.shape)
    taken = boxes_of(numbering, begin, size, axes, flip, pad if isinstance(pad, str) else "constant")
    values = np.asarray(x.reshape(-1)[taken.reshape(-1) - 1]).reshape(taken.shape)
    result = converted(values, *how) if how.dtype else values
    if pad is not None and not isinstance(pad, str):
        np.copyto(result, pad, where=taken == 0)
    return result


def random_boxes(rng, x, longest, most_boxes, padded):
    axes = [
        int(axis - x.ndim * rng.integers(2))
        for axis in rng.permutation(x.ndim)[: rng.integers(1, x.ndim + 1)]
    ]
    size = [
        None if rng.random() < 0.2 else int(rng.integers(1, min(longest, x.shape[axis] + 6 * padded) + 1))
        for axis in axes
    ]
    batch = [(), (1,), (2, 3), (int(rng.integers(2, most_boxes + 1)),)][rng.choice(4, p=[0.2, 0.1, 0.1, 0.6])]
    margin = int(rng.choice([0, 2, 9, 30])) * padded
    begin = [
        rng.integers(x.shape[axis], size=batch)
        if length is None
        else rng.integers(
            min(x.shape[axis] - length, 0) - margin, max(x.shape[axis] - length, 0) + margin + 1, batch
        )
        for axis, length in zip(axes, size, strict=True)
    ]
    flip = rng.random([(), (len(axes),), (*batch, len(axes))][rng.integers(3)]) < rng.choice([0, 0, 0.5])
    return np.stack(begin, -1), size, axes, flip


@pytest.mark.parametrize(
    ("lengths", "most_axes", "longest", "most_boxes", "count"),
    [([1, 2, 3, 5, 9], 4, 6, 150, 120), ([3, 4, 20, 37], 3, 40, 6, 120), ([3, 150, 260], 2, 300, 3, 25)],
    ids=["tiny", "small", "several cells"],
)
def test_random_boxes(mode, lengths, most_axes, longest, most_boxes, count):
    rng = np.random.default_rng([SEED, longest])
    for _ in cases(count):
        shape, converts = rng.choice(lengths, rng.integers(1, most_axes + 1)), rng.random() < 0.6
        if converts:
            x = numbers(rng, tuple(shape), random_dtype(rng, SOURCES), int(rng.integers(2)))
        else:
            x = noise(rng, tuple(shape), rng.choice(ITEM_DTYPES), int(rng.integers(2)))
        x = random_view(rng, x)
        pad = [None, None, "constant", "constant", *MODES][rng.integers(7)]
        begin, size, axes, flip = random_boxes(rng, x, longest, most_boxes, pad is not None)
        sizes = dict(enumerate(x.shape)) | {
            axis % x.ndim: length for axis, length in zip(axes, size, strict=True)
        }
        result_shape = (*begin.shape[:-1], *filter(None, sizes.values()))
        how = random_conversion(rng, result_shape) if converts else Conversion()
        if pad == "constant":
            values = partial(noise, rng, dtype=how.dtype or x.dtype)
            varies = result_shape and rng.random() < 0.5
            pad = (
                along(rng, result_shape, rng.integers(len(result_shape)), lambda n, f=values: f((n,)))
                if varies
                else values(())
            )
        note = f"{x.dtype} {x.shape} {x.strides} {begin.shape} {size} {axes} {np.shape(pad)} to {how.dtype}"
        call = partial(sslice.crop, x, begin, size, axes, flip=flip, pad=pad, **how._asdict())
        check_result_and_out(rng, call, cropped(x, begin, size, axes, flip, pad, how), note)


@pytest.mark.long
@pytest.mark.parametrize("at_end", [False, True])
@pytest.mark.parametrize("pad", [None, 7, *MODES])
def test_nothing_outside_the_buffers_is_touched(mode, pad, at_end):
    rng = np.random.default_rng(SEED)
    image = guarded((40, 50, 3), "u1", at_end)
    image[:] = noise(rng, image.shape, "u1")
    for x, axes in ((image, [0, 1]), (image[..., ::-1].transpose(2, 0, 1), [1, 2])):
        for side, dtype in ((1, None), (2, "f4"), (5, None), (32, None), (32, "f4")):
            reach = 0 if pad is None else 3
            begin = np.array([[-reach, -reach], [40 - side + reach, 50 - side + reach], [0, 0]] * 20)
            for flip in (False, rng.random(begin.shape) < 0.5):
                expected = cropped(x, begin, [side, side], axes, flip, pad, Conversion(dtype))
                out = guarded(expected.shape, expected.dtype, at_end)
                assert_same(
                    sslice.crop(x, begin, [side, side], axes, flip=flip, pad=pad, dtype=dtype, out=out),
                    expected,
                )


@pytest.mark.parametrize("pad", [7, *MODES])
@pytest.mark.parametrize("dtype", [None, "f4"])
def test_many_tiny_boxes_of_which_few_are_not_plain(mode, pad, dtype):
    rng = np.random.default_rng(SEED)
    x = guarded((90, 80, 2), "u2", at_end=True)
    x[:] = noise(rng, x.shape, "u2")
    for side, flipped in ((3, 0), (3, 0.1), (7, 0)):
        begin = rng.integers(-1, [92 - side, 82 - side], (20, 15, 2))
        begin[0, 0], flip = -side, rng.random(begin.shape) < flipped
        expected = cropped(x, begin, [side, side], [0, 1], flip, pad, Conversion(dtype))
        call = partial(sslice.crop, x, begin, [side, side], flip=flip, pad=pad, dtype=dtype)
        check_result_and_out(rng, call, expected, side)
        spaced = np.zeros((20, 15, 2, side, side, 2), expected.dtype)
        assert_same(call(out=spaced[:, :, 1]), expected)
        assert not spaced[:, :, 0].any()


@pytest.mark.parametrize("length", [1, 2, 5])
@pytest.mark.parametrize(
    "begin",
    [np.int64(-(2**63)), np.int64(2**63 - 1), np.uint64(2**64 - 1), np.uint64(2**63), -(10**15), 10**15 + 1],
)
def test_a_box_may_be_at_any_distance(begin, length):
    x, places = np.arange(length) + 10, [int(begin) + i for i in range(12)]
    mirrored = [*x, *x[-2:0:-1]]
    assert sslice.crop(x, begin, 12, pad=-1).tolist() == [-1] * 12
    assert sslice.crop(x, begin, 12, pad="edge").tolist() == [x[0 if begin < 0 else -1]] * 12
    assert sslice.crop(x, begin, 12, pad="wrap").tolist() == [x[i % length] for i in places]
    assert sslice.crop(x, begin, 12, pad="reflect").tolist() == [mirrored[i % len(mirrored)] for i in places]


@pytest.mark.parametrize("pad", [np.zeros((), "V20000"), *MODES], ids=["constant", *MODES])
def test_elements_larger_than_a_cell(pad):
    x, begin = noise(np.random.default_rng(SEED), (3,), "V20000"), np.array([[-2], [1]])
    assert_same(sslice.crop(x, begin, [4], flip=True, pad=pad), cropped(x, begin, [4], [0], True, pad))


def test_out_may_overlap_the_input(mode):
    x = np.arange(600 * 40, dtype=np.int32).reshape(600, 40)
    order = np.random.default_rng(SEED).permutation(600)
    expected = x[order]
    assert_same(sslice.crop(x, order, None, out=x), expected)


def test_begin_may_lie_in_out():
    memory = np.arange(5000)[::-1].copy()
    assert sslice.crop(np.arange(5000) * 2, memory, None, out=memory).tolist() == [*range(9998, -1, -2)]


def test_every_combination_of_many_flips():
    x = np.arange(2**9).reshape((2,) * 9)
    flip = (
        np.unpackbits(np.arange(2**9, dtype="<u2").view("u1"), bitorder="little").reshape(-1, 16)[:, :9] == 1
    )
    result = sslice.crop(x, np.zeros(flip.shape, int), x.shape, flip=flip)
    assert_same(result, np.array([np.flip(x, np.flatnonzero(row)) for row in flip]))
    assert len({box.tobytes() for box in result}) == math.prod(x.shape)
