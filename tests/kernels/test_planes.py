"""The kernels between pixels and planes, which few random views would reach. Each input touches a guard."""

from functools import partial

import numpy as np
import pytest
from arrays import SEED, assert_same, cases, guarded, noise
from conversions import assert_same_numbers, check_result_and_out, converted, numbers

import sslice


def guarded_numbers(rng, shape, dtype):
    array = guarded(tuple(map(int, shape)), dtype, at_end=rng.random() < 0.5)
    array[...] = numbers(rng, shape, np.dtype(dtype))
    return array


def either_way(rng, array):
    return array[tuple(slice(None, None, rng.choice([1, 1, -1])) for _ in array.shape)]


def coefficients(rng, shape):
    """A scale and an offset. Each is of this shape, a single number, or left out."""
    choices = [None, 0.37, rng.normal(0, 3, shape).astype("f4")]
    return {name: choices[rng.integers(3)] for name in ("scale", "offset")}


@pytest.mark.parametrize("order", [(0, 3, 1, 2), (0, 3, 2, 1), (3, 0, 2, 1)], ids=["chw", "cwh", "cnwh"])
@pytest.mark.parametrize(
    ("source", "target"),
    [("u1", None), ("u2", None), ("f8", None), ("u1", "f4"), ("i1", "f2"), ("i2", "f4"), ("f4", "f4")],
)
def test_pixels_become_planes(mode, order, source, target):
    rng = np.random.default_rng([SEED, *order])
    for case in cases(40):
        shape = rng.integers([1, 16, 1, 2], [3, 300, 90, 6])
        pixels = guarded_numbers(rng, tuple(shape), source)[..., : rng.integers(2, shape[3] + 1)]
        view = either_way(rng, pixels).transpose(order)
        along_planes = [length if axis == 3 else 1 for axis, length in zip(order, view.shape, strict=True)]
        keywords = {"dtype": target, **coefficients(rng, along_planes)} if target else {}
        expected = converted(view, **keywords) if target else view.copy()
        check_result_and_out(rng, partial(sslice.copy, view, **keywords), expected, case)


@pytest.mark.parametrize("source", ["f2", "f4"])
@pytest.mark.parametrize("clip", [None, (0, 255), (-1.5, np.inf), (1, 255), (0, 254.5)])
def test_planes_become_an_image(mode, source, clip):
    rng = np.random.default_rng(SEED)
    for case in cases(60):
        count, planes, height, width = rng.integers([1, 3, 1, 6], [3, 5, 30, 200])
        x = guarded_numbers(rng, (count, planes, height, width), source)
        view = x[:, :: rng.choice([1, -1]), :, rng.integers(2) :].transpose(0, 2, 3, 1)
        keywords = {"dtype": "u1", "clip": clip, **coefficients(rng, [planes])}
        expected = converted(view, **keywords)
        out = guarded(view.shape, "u1", at_end=True)
        assert_same(sslice.copy(view, out=out, **keywords), expected, case)
        check_result_and_out(rng, partial(sslice.copy, view, **keywords), expected, case)


@pytest.mark.parametrize("dtype", ["u1", "i2", "f4", "f8"])
def test_many_planes_are_joined_into_pixels(mode, dtype):
    rng = np.random.default_rng(SEED)
    for case in cases(60):
        count, height, width = rng.integers([2, 1, 8], [rng.choice([20, 150]), 6, 300])
        arrays = [guarded_numbers(rng, (height, width + case % 2), dtype)[:, :width] for _ in range(count)]
        expected = np.stack(arrays, -1)
        check_result_and_out(rng, partial(sslice.stack, arrays, -1), expected, case)
        assert_same(sslice.concatenate([x[..., None] for x in arrays], -1), expected, case)
        keywords = {"dtype": "f4", **coefficients(rng, [(count,), (width, 1), (height, 1, count)][case % 3])}
        assert_same_numbers(sslice.stack(arrays, -1, **keywords), converted(expected, **keywords), case)


@pytest.mark.parametrize("source", ["?", "i1", "u1"])
@pytest.mark.parametrize("target", ["i1", "u1", "i2", "u2"])
def test_bytes_are_shifted_and_then_saturate(source, target):
    x = noise(np.random.default_rng(SEED), (1000,), "u1")
    x = x % 2 == 1 if source == "?" else x.view(source)
    limits = np.iinfo(target)
    for offset in (-128, 128, 1, 0, -300, 32512, -32512, 32513, -32700, 2**40):
        for low, high in [(limits.min, limits.max), (3, 100), (-(2**20), -(2**19)), (2**19, 2**20)]:
            expected = np.clip(np.clip(x.astype("i8") + offset, low, high), limits.min, limits.max)
            assert_same(sslice.copy(x, target, offset=offset, clip=(low, high)), expected.astype(target))


@pytest.mark.parametrize("dtype", ["i1", ">i2"])
def test_joined_planes_that_widen_fit_the_stage_at_their_least_tile(mode, dtype):
    x = noise(np.random.default_rng(SEED), (31, 127), dtype)
    assert_same(sslice.stack(list(x), -1, dtype=">f8", pad="edge"), x.T.astype(">f8"))
