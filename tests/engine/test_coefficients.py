"""`scale`, `offset` and a constant `pad` broadcast against the result along any axes."""

import itertools

import numpy as np
import pytest
from arrays import SEED, assert_same, noise, some

import sslice

SHAPE = (2, 3, 5, 19)
OPERAND_SHAPES = list(itertools.product(*[(1, length) for length in SHAPE]))
# Each gives `x` again, converted.
CALLS = {
    "copy": sslice.copy,
    "crop": lambda x, **options: sslice.crop(x, [0, 1], None, **options),
    "stack": lambda x, **options: sslice.stack([x[:, 0], x[:, 1], x[:, 2]], 1, **options),
    "concatenate": lambda x, **options: sslice.concatenate([x[..., :4], x[..., 4:]], -1, **options),
    "paste": lambda x, **options: sslice.paste(x, [0, 1], None, out=np.empty(SHAPE, "f4"), **options),
}


@pytest.mark.parametrize("name", CALLS)
def test_scale_and_offset_each_vary_along_any_axes(mode, name):
    rng = np.random.default_rng(SEED)
    x = noise(rng, (2, 5, 19, 3), "u1").transpose(0, 3, 1, 2)
    for scale_shape, offset_shape in some(rng, itertools.product(OPERAND_SHAPES, repeat=2)):
        scale = rng.normal(size=scale_shape).astype("f4")
        offset = rng.normal(size=offset_shape).astype("f4")
        result = CALLS[name](x, dtype="f4", scale=scale, offset=offset)
        assert_same(result, x * scale + offset, (scale_shape, offset_shape))


def test_a_pad_varies_along_any_axes(mode):
    x = np.arange(2 * 3 * 4 * 11, dtype="f4").reshape(2, 3, 4, 11)
    for pad_shape in OPERAND_SHAPES:
        pad = np.random.default_rng(SEED).normal(size=pad_shape).astype("f4")
        expected = np.broadcast_to(pad, SHAPE).copy()
        expected[:, :, 1:, 3:14] = x
        assert_same(sslice.crop(x, [-1, -3], [5, 19], [2, 3], pad=pad), expected, pad_shape)
        assert_same(sslice.stack(list(x), shape=SHAPE[1:], begin=[0, -1, -3], pad=pad), expected, pad_shape)


def test_a_scale_for_each_block_of_a_reshaped_view(mode):
    rng = np.random.default_rng(SEED)
    weights, scales = noise(rng, (64, 96), "i1"), rng.random((4, 3)).astype("f4")
    result = sslice.copy(weights.reshape(4, 16, 3, 32), "f4", scale=scales[:, None, :, None])
    assert_same(result.reshape(64, 96), weights * scales.repeat(16, 0).repeat(32, 1))


def test_a_mean_image_may_lie_in_out(mode):
    batch = np.random.default_rng(SEED).random((4, 30, 30))
    expected = batch + batch[0].T
    assert_same(sslice.copy(batch, offset=batch[0].T, out=batch), expected)
