"""From a 64-bit integer to an integer, arithmetic with integers is exact and then saturates."""

import itertools

import numpy as np
import pytest
from arrays import SEED, assert_same, some
from conversions import converted

import sslice

SIGNED = [0, 1, -1, 3, 2**32 + 1, 2**53 + 1, -(2**53) - 1, 2**62 + 1, 2**63 - 1, -(2**63)]
UNSIGNED = [0, 1, 2**32 + 1, 2**53 + 1, 2**63 - 1, 2**63 + 1, 2**64 - 1]
T0 = 1_700_000_000_123_456_789


@pytest.mark.parametrize(
    ("value", "source", "target", "options", "expected"),
    [
        (2**53 + 1, "i8", "i8", {"offset": 1}, 2**53 + 2),
        (2**53 + 1, "i8", "i8", {"scale": np.int8(3)}, 3 * 2**53 + 3),
        (2**53 + 1, "i8", "i8", {"clip": (0, None)}, 2**53 + 1),
        (2**62, "i8", "i8", {"clip": (None, 2**53 + 1)}, 2**53 + 1),
        (2**62, "i8", "i8", {"scale": 2}, 2**63 - 1),
        (2**62 + 1, "i8", "i8", {"scale": 3, "offset": -(2**63)}, 2**62 + 3),  # The product leaves int64.
        (-(2**63), "i8", "u8", {"scale": -1}, 2**63),
        (2**64 - 1, "u8", "u8", {"offset": -1}, 2**64 - 2),
        (2**64 - 1, "u8", "i8", {"scale": -(2**63)}, -(2**63)),
        (2**64 - 1, "u8", "u8", {"offset": np.uint64(2**64 - 1), "scale": -1}, 0),
        (2**53 + 1, "i8", "i8", {"offset": 1.0}, 2**53),  # A float asks for float64.
    ],
    ids=str,
)
def test_known_answers(value, source, target, options, expected):
    assert sslice.copy(np.array([value] * 20, source), target, **options).tolist() == [expected] * 20


@pytest.mark.parametrize(
    "x",
    [np.int64(SIGNED), np.uint64(UNSIGNED), np.array(SIGNED, ">i8")],
    ids=["signed", "unsigned", "swapped"],
)
def test_extreme_operands(x):
    rng = np.random.default_rng(SEED)
    operands = itertools.product("bBhHiIqQ", [None, *SIGNED], SIGNED, [None, (-(2**53) - 1, 2**62 + 1)])
    for target, scale, offset, clip in some(rng, operands):
        result = sslice.copy(x, target, scale=scale, offset=offset, clip=clip)
        assert_same(result, converted(x, target, scale, offset, clip), (scale, offset, clip))


@pytest.mark.parametrize("dtype", ["i8", "i4"])
@pytest.mark.parametrize("offset", [-T0, np.int64(-T0), [-T0] * 99, np.full((1, 1), -T0)])
def test_nanosecond_timestamps_survive_in_every_function(offset, dtype):
    expected = np.arange(99, dtype=dtype)[None]
    times, options = T0 + np.arange(99)[None], {"dtype": dtype, "offset": offset}
    assert_same(sslice.copy(times, **options), expected)
    assert_same(sslice.crop(times, 0, 1, **options), expected)
    assert_same(sslice.stack([times[0]], **options), expected)
    assert_same(sslice.concatenate([times], **options), expected)
    assert_same(sslice.paste(times, 0, 1, out=np.empty_like(expected), **options), expected)
