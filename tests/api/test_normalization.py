"""`normalization` gives the `scale` and the `offset` of `(x / max_value - mean) / std`."""

import numpy as np
import pytest
from arrays import SEED, noise

import sslice

MEAN = [0.485, 0.456, 0.406]
STD = [0.229, 0.224, 0.225]


@pytest.mark.parametrize(("shape", "axis"), [((3, 3, 3), -3), ((2, 3, 4, 5), -3), ((3, 3, 3), -1)])
@pytest.mark.parametrize(
    ("mean", "std"), [(MEAN, STD), (0.5, 0.25), (MEAN, 2), (0, tuple(STD)), (np.array(MEAN), np.array(STD))]
)
@pytest.mark.parametrize(("dtype", "max_value"), [("u1", 255), ("u2", 65535), ("u1", 1.0)])
def test_the_formula(shape, axis, mean, std, dtype, max_value):
    x = noise(np.random.default_rng(SEED), shape, dtype)
    expected = np.moveaxis((np.moveaxis(x, axis, -1) / max_value - mean) / std, -1, axis)
    result = sslice.copy(x, np.float32, **sslice.normalization(mean, std, axis=axis, max_value=max_value))
    np.testing.assert_allclose(result, expected, rtol=1e-6, atol=1e-6)


def test_it_is_a_dict_whose_offset_pads_with_black():
    norm = sslice.normalization(MEAN, STD, axis=-3, max_value=255)
    assert isinstance(norm, dict) and norm.keys() == {"scale", "offset"}
    black = np.zeros((3, 1, 1), np.uint8)
    result = sslice.stack([black], shape=[3, 2, 2], pad=norm["offset"], dtype=np.float32, **norm)
    assert (result == result[:, :, :1, :1]).all()


@pytest.mark.parametrize(
    ("mean", "std", "axis", "named"),
    [(MEAN, STD, 0, "axis"), (MEAN, STD, 1, "axis"), ([MEAN], STD, -1, "mean"), (MEAN, STD[:2], -1, "std")],
)
def test_bad_arguments_are_named(mean, std, axis, named):
    with pytest.raises(ValueError, match=named):
        sslice.normalization(mean, std, axis=axis, max_value=255)


@pytest.mark.parametrize(("given", "missing"), [({"axis": -1}, "max_value"), ({"max_value": 255}, "axis")])
def test_neither_the_axis_nor_the_range_is_guessed(given, missing):
    with pytest.raises(TypeError, match=missing):
        sslice.normalization(MEAN, STD, **given)
