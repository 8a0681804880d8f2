"""Conversion against its definition, bit for bit. test_isa.py repeats this on the other instruction sets."""

import itertools
from functools import partial

import numpy as np
import pytest
from arrays import SEED, assert_same, cases, guarded, random_shape, random_slice, random_view, some, squared
from conversions import (
    SOURCES,
    TARGETS,
    assert_same_numbers,
    check_result_and_out,
    converted,
    is_float,
    numbers,
    random_conversion,
    random_dtype,
)
from ml_dtypes import bfloat16

import sslice


def hard_values(rng, dtype):
    """Every value of a small dtype. Otherwise ties, subnormals and the neighbours of each power of two."""
    if dtype.kind == "b":
        return np.arange(256, dtype=np.uint8).view(bool)
    if dtype.itemsize <= 2:
        return np.arange(256**dtype.itemsize, dtype=f"u{dtype.itemsize}").view(dtype)
    if is_float(dtype):
        powers = 2.0 ** np.r_[-1074, -151:-120, -27:66, 126:129, 1023]
        ties = [1, 1.5, *(1 + 2.0**-bits for bits in (8, 11, 24)), *(2 - 2.0**-bits for bits in (8, 11, 24))]
        ends = [np.iinfo(target).max + step for target in TARGETS[:8] for step in (-0.5, 0, 0.5)]
        with np.errstate(over="ignore"):
            seeds = np.r_[np.outer(powers, ties).flat, ends, np.arange(300) / 2, np.inf, np.nan].astype(dtype)
        near = (
            seeds.view(f"u{dtype.itemsize}") + np.array([[0], [1], [-1]]).astype(f"u{dtype.itemsize}")
        ).view(dtype)
        chosen = np.r_[near.flat, (-near).flat]
    else:
        bits = 8 * dtype.itemsize
        seeds = [(1 << high) + (1 << high >> below) for high in range(bits) for below in (8, 11, 24, 53, 64)]
        near = [sign * seed + step for seed in seeds for sign in (1, -1) for step in (-1, 0, 1)]
        chosen = np.array([value % (1 << bits) for value in near], f"u{dtype.itemsize}").view(dtype)
    return np.r_[chosen, numbers(rng, (3000,), dtype)]


@pytest.mark.parametrize("source", SOURCES, ids=str)
def test_every_pair_on_the_hard_values(source):
    x = hard_values(np.random.default_rng(SEED), source)
    for target, (scale, offset) in itertools.product(
        TARGETS, [(None, None), (0.5, None), (None, -0.0), (1.7, 0.3)]
    ):
        result = sslice.copy(x, target, scale=scale, offset=offset)
        assert_same_numbers(result, converted(x, target, scale, offset), (target, scale, offset))


def test_known_answers():
    x = np.array([0.5, 1.5, 2.5, -0.5, -1.5, 300, -300, np.nan, np.inf, -np.inf])
    assert sslice.copy(x, np.int8).tolist() == [0, 2, 2, 0, -2, 127, -128, 0, 127, -128]
    assert sslice.copy(np.int64([2**63 - 1, -1]), np.uint64).tolist() == [2**63 - 1, 0]
    assert sslice.copy(np.float32([2**63, 2**64]), np.uint64).tolist() == [2**63, 2**64 - 1]
    assert sslice.copy(np.array([1 + 2**-8 + 2**-40]), bfloat16).astype(float).tolist() == [1 + 2**-7]
    assert np.signbit(sslice.copy(np.float32([-0.0]), scale=2))
    assert_same(sslice.copy(np.float32([np.nan, -np.nan]), np.float16), np.float16([np.nan, -np.nan]))
    third = np.float32(1 / 3)  # fused, the product's rounding error would be left
    assert sslice.copy(np.float32([3] * 100), scale=third, offset=-1).tolist() == [0] * 100


@pytest.mark.parametrize(("size", "count"), [(100, 250), (3_000, 250), (60_000, 60), (1_500_000, 2)])
def test_random_views(mode, size, count):
    rng = np.random.default_rng([SEED, size])
    for _ in cases(count):
        dtype = random_dtype(rng, SOURCES)
        shape = random_shape(rng, max(1, int(size * rng.uniform(0.3, 1))))
        x = random_view(rng, numbers(rng, shape, dtype, int(rng.choice([0, 0, 1]))))
        how = random_conversion(rng, x.shape)
        note = f"{x.dtype} {x.shape} {x.strides} to {how.dtype} {np.shape(how.scale)} {np.shape(how.offset)}"
        check_result_and_out(rng, partial(sslice.copy, x, **how._asdict()), converted(x, *how), note)
        expected = squared(converted(x, how.dtype)).astype(how.dtype)
        check_result_and_out(rng, partial(sslice.square, x, how.dtype), expected, f"square {note}")


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize(
    ("count", "repeat"), [(3, 1), (400, 1), (777, 1), (3, 5), (40, 49), (900, 2), (5, 130)]
)
def test_coefficients_of_each_period(mode, dtype, count, repeat):
    rng = np.random.default_rng(SEED)
    x = numbers(rng, (9000 // (count * repeat) + 2, count, repeat), "i2")
    scale, offset = rng.normal(size=(2, count, 1))
    expected = converted(x, dtype, scale, offset)
    assert_same(sslice.copy(x, dtype, scale=scale, offset=offset), expected)
    backward = np.empty(x.shape, dtype)[:, ::-1]
    assert_same(sslice.copy(x, dtype, scale=scale, offset=offset, out=backward), expected)


@pytest.mark.parametrize("at_end", [False, True])
@pytest.mark.parametrize(
    ("source", "target"), [*zip(SOURCES, [*TARGETS[::-1], TARGETS[10]], strict=True)], ids=str
)
def test_nothing_outside_the_buffers_is_touched(source, target, at_end):
    rng = np.random.default_rng(SEED)
    wide = max(source.itemsize, target.itemsize) > 4
    for length in [1, 2, 15, 16, 17, 33, 63, 64, 65, 130, 257, 600]:
        x, out = guarded((2, length), source, at_end), guarded((2, length), target, at_end)
        scale = guarded((length,), "f8" if wide else "f4", at_end)
        x[:], scale[:] = numbers(rng, x.shape, source), rng.normal(size=length)
        for view in (x, x[:, ::-1]):
            sslice.copy(view, target, scale=scale, out=out)
            assert_same_numbers(out, converted(view, target, scale), length)


@pytest.mark.parametrize("at_end", [False, True])
@pytest.mark.parametrize(
    ("source", "target"), [("u1", "f4"), ("i1", "f2"), ("i2", "f4"), ("u2", "i1"), ("f4", "u1"), ("f8", "i2")]
)
def test_between_pixels_and_planes(mode, source, target, at_end):
    """Here the conversion gathers for itself."""
    rng = np.random.default_rng(SEED)
    for channels, width in some(rng, itertools.product([2, 3, 4, 7], [64, 131, 700])):
        memory = guarded((3 * width * channels,), source, at_end)
        memory[:] = numbers(rng, memory.shape, source)
        pixels, planes = memory.reshape(3, width, channels), memory.reshape(channels, 3, width)
        scale = rng.normal(size=channels)
        for index in (np.s_[...], np.s_[::-1, :, ::-1], np.s_[:, ::-1]):
            for view, own_scale in (
                (pixels[index].transpose(2, 0, 1), scale[:, None, None]),
                (planes[index].transpose(1, 2, 0), scale),
                (pixels[index], 0.3),
            ):
                out = guarded(view.shape, target, at_end)
                sslice.copy(view, target, scale=own_scale, offset=1, out=out)
                assert_same_numbers(out, converted(view, target, own_scale, 1), (view.shape, view.strides))


def test_in_place_at_every_length(mode):
    for length in [*range(1, 140), 1000, 5001]:
        x = np.arange(length + 1, dtype=np.float32)[1:]
        expected = x * 3 + 1
        assert_same(sslice.copy(x, scale=3, offset=1, out=x), expected, length)


def test_out_may_overlap_the_input_and_be_wider(mode):
    rng = np.random.default_rng(SEED)
    for _ in cases(200):
        memory = rng.integers(0, 256, 9000, np.uint8)
        source, target = (random_dtype(rng, TARGETS) for _ in range(2))
        x, out = (
            np.ndarray((24, 40), dtype, memory, int(rng.choice([0, 0, 8, 100]))) for dtype in (source, target)
        )
        index = tuple(random_slice(rng, length) for length in x.shape)
        expected = converted(x[index], target, 0.5)
        assert_same_numbers(
            sslice.copy(x[index], target, scale=0.5, out=out[index]), expected, (source, target)
        )


def test_coefficients_may_lie_in_out():
    x = np.arange(1, 6001, dtype=np.float32).reshape(6, 1000)
    expected = x * x[0]
    assert_same(sslice.copy(x, scale=x[0], out=x), expected)
