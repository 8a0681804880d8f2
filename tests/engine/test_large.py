"""Calls that stream, with tiles of their real size. Each once overran a buffer."""

import numpy as np
import pytest
from arrays import SEED, assert_same, noise
from machine import machine

import sslice

pytestmark = pytest.mark.process


@pytest.fixture(autouse=True)
def laptop_cache():
    with machine(cache=8 << 20):
        yield


@pytest.mark.parametrize(("turn", "dtype"), [(np.transpose, "f8"), (np.rot90, "f4")])
def test_a_stack_of_turned_frames(turn, dtype):
    frames = [turn(frame) for frame in noise(np.random.default_rng(SEED), (8, 1080, 1920), "u1")]
    assert_same(sslice.stack(frames, dtype=dtype), np.stack(frames).astype(dtype))


def test_a_transposed_conversion_with_a_scale_for_each_column():
    x = noise(np.random.default_rng(SEED), (2000, 80, 64), "u1").transpose(0, 2, 1)
    scale = np.arange(1.0, 81)
    assert_same(sslice.copy(x, "f8", scale=scale), x * scale)
    assert_same(
        sslice.crop(x, [0, 1000], 1000, dtype="f8", scale=scale), (x * scale).reshape(2, 1000, 64, 80)
    )


def test_a_join_with_a_broadcast_part_of_a_wider_dtype():
    parts = [np.zeros((10, 1080, 1920, 3), "u1"), np.broadcast_to(114, (2, 1080, 1920, 3))]
    joined = sslice.concatenate(parts, dtype="u1")
    assert not joined[:10].any() and (joined[10:] == 114).all()


def test_the_stride_of_an_axis_of_length_1_is_never_followed():
    x = np.arange(4.0).reshape(1, 4)[:: 2**57, ::-1]
    assert_same(sslice.crop(x, [0, 0], [5, 4], pad=0), np.pad(x, [(0, 4), (0, 0)]))
