"""`clip` applies after the offset and before the last rounding."""

import itertools

import numpy as np
import pytest
from arrays import SEED, assert_same, some
from conversions import SOURCES, TARGETS, assert_same_numbers, converted, numbers

import sslice
from sslice import Tensor

CALLS = {
    "copy": sslice.copy,
    "Tensor.copy": lambda x, **options: Tensor(x).copy(**options),
    "crop": lambda x, **options: sslice.crop(x, 0, len(x), **options),
    "Tensor.crop": lambda x, **options: Tensor(x).crop(0, len(x), **options),
    "stack": lambda x, **options: sslice.stack([x], **options)[0],
    "concatenate": lambda x, **options: sslice.concatenate([x[:7], x[7:]], **options),
    "paste": lambda x, **options: sslice.paste(x, 0, len(x), out=np.empty(len(x), "f4"), **options),
}


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize("clip", [(0.25, 1), (None, 1), (0.25, None), (0.5, 0.5), (-np.inf, np.inf)], ids=str)
def test_every_function_that_scales_also_clips(name, clip):
    x = np.arange(-1000, 1000, 7, dtype="i2")
    result = CALLS[name](x, dtype="f4", scale=1 / 400, offset=0.4, clip=clip)
    assert_same(result, np.clip(x * np.float32(1 / 400) + np.float32(0.4), *clip))


def test_every_pair_of_dtypes():
    rng = np.random.default_rng(SEED)
    for source, target in some(rng, itertools.product(SOURCES, TARGETS)):
        x = numbers(rng, (300,), source)
        for scale, clip in itertools.product([None, 0.7], [(-20.3, 99.6), (1, None), (None, 100)]):
            result = sslice.copy(x, target, scale=scale, clip=clip)
            assert_same_numbers(result, converted(x, target, scale, None, clip), (source, scale, clip))


def test_a_nan_stays_a_nan_and_infinities_are_clipped():
    x = np.tile(np.float32([np.nan, np.inf, -np.inf]), 30)
    assert_same_numbers(sslice.copy(x, clip=(1, 2)), np.tile(np.float32([np.nan, 2, 1]), 30))
    assert sslice.copy(x, "u1", clip=(1, 2)).tolist() == [0, 2, 1] * 30


def test_the_clipped_value_is_rounded():
    assert sslice.copy(np.float32([-9, 9]), "i1", clip=(-2.5, 3.5)).tolist() == [-2, 4]


@pytest.mark.parametrize("dtype", ["u1", "i2", "i4", "i8"])
def test_integers_need_no_dtype_to_be_clipped(dtype):
    assert_same(sslice.copy(np.array([1, 50, 120], dtype), clip=(10, 100)), np.array([10, 50, 100], dtype))


def test_the_work_type_holds_every_int32():
    x = np.int32([2**24 + 1, 2**31 - 1])
    assert sslice.copy(x, clip=(0, 2**31 - 3)).tolist() == [2**24 + 1, 2**31 - 3]


def test_a_constant_pad_is_not_clipped_but_a_repeated_element_is():
    x = np.float32([5])
    assert sslice.crop(x, -1, 2, pad=-9.0, clip=(0, 1)).tolist() == [-9, 1]
    assert sslice.stack([x], shape=[2], pad=-9.0, clip=(0, 1)).tolist() == [[1, -9]]
    assert sslice.crop(x, -1, 2, pad="edge", clip=(0, 1)).tolist() == [1, 1]


def test_each_box_is_clipped_but_not_their_sum():
    out = sslice.paste(np.full(2, 5.0), [0, 1], 2, out=np.zeros(3), add=True, clip=(0, 1))
    assert out.tolist() == [1, 2, 1]
