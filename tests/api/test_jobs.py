"""Conversion, crop and the joins take their arguments in every form that a user holds them."""

from fractions import Fraction

import numpy as np
import pytest
from arrays import arange, assert_same
from ml_dtypes import bfloat16, float8_e4m3fn

import sslice
from sslice import Tensor

RECORD = np.dtype([("a", "u1"), ("b", "f4")])
# Each way to move an input of shape (3, 4), and the same in NumPy.
MOVES = {
    "crop": (lambda x, **more: sslice.crop(x, [1, 0], 2, **more), lambda x: np.stack([x[1:], x[:2]])),
    "padded": (lambda x, **more: sslice.crop(x, 2, 3, pad="wrap", flip=True, **more), lambda x: x[[1, 0, 2]]),
    "stack": (lambda x, **more: sslice.stack([x, x], -1, **more), lambda x: np.stack([x, x], -1)),
    "concatenate": (lambda x, **more: sslice.concatenate((x, x), 1, **more), lambda x: np.hstack([x, x])),
    "flat": (lambda x, **more: sslice.concatenate([x, x], None, **more), lambda x: np.tile(x.ravel(), 2)),
    "copy": (sslice.copy, np.copy),
}
each_move = pytest.mark.parametrize(("call", "reference"), MOVES.values(), ids=MOVES)


@each_move
@pytest.mark.parametrize("dtype", ["?", "c16", "g", ">i2", "M8[s]", "m8[ns]", "S3", "U2", RECORD, bfloat16])
def test_any_dtype_moves_and_may_be_named(call, reference, dtype):
    x = arange(4, 3).astype(dtype).T
    expected = reference(x).astype(dtype)
    for result in (call(x), call(x, dtype=dtype)):
        assert result.dtype == dtype and np.array_equal(result, expected)


@each_move
@pytest.mark.parametrize("hold", [np.asarray, Tensor, memoryview, lambda out: np.asfortranarray(out)[::-1]])
def test_every_kind_of_out_is_filled_and_returned(call, reference, hold):
    x = arange(3, 4)
    out = hold(np.zeros(reference(x).shape, np.float32))
    assert call(x, dtype="f4", scale=0.5, offset=1, out=out) is out
    assert_same(np.asarray(out), np.float32(reference(x) * 0.5 + 1))


@each_move
def test_holes_in_out_are_kept(call, reference):
    x = arange(3, 4).astype([("x", "i2"), ("y", "i2"), ("z", "i2")])
    out = np.full(reference(x).shape, -1, x.dtype)
    call(x[["x", "z"]], out=out[["x", "z"]])
    assert (out["y"] == -1).all() and out[["x", "z"]].tolist() == reference(x)[["x", "z"]].tolist()


@pytest.mark.parametrize("dtype", [float, int, "f2", ">f4", np.uint8, np.dtype("i2"), bfloat16, "bfloat16"])
def test_every_spelling_of_a_dtype(dtype):
    x = arange(3, 4)
    assert_same(sslice.copy(x, dtype), x.astype(dtype))
    assert_same(sslice.square(x, dtype), (x * x).astype(dtype))


@pytest.mark.parametrize(
    "hold",
    [list, tuple, Tensor, memoryview, lambda values: np.repeat(values, 2)[::2], lambda values: values[None]]
    + [
        lambda values, dtype=dtype: values.astype(dtype) for dtype in ("u1", "i8", "f2", ">f4", "g", bfloat16)
    ],
)
@pytest.mark.parametrize("source", ["u1", "i4"])
def test_every_form_of_coefficients(hold, source):
    x, values = arange(3, 4).astype(source), np.float32([1, 2, 3, 4])
    result = sslice.copy(x, "f4", scale=hold(values), offset=hold(values[::-1].copy()))
    assert_same(result, np.float32(x * values + values[::-1]))


@pytest.mark.parametrize("number", [1, 1.0, True, np.int8(1), np.float16(1), np.array(1.0), [1], bfloat16(1)])
def test_every_form_of_one_coefficient(number):
    assert sslice.copy(np.uint8([1, 2]), "f4", offset=number).tolist() == [2, 3]


def test_the_result_follows_the_first_input_and_methods_give_tensors():
    x = arange(3, 4)
    assert [type(sslice.stack(pair)) for pair in ([x, Tensor(x)], [Tensor(x), x])] == [np.ndarray, Tensor]
    t = Tensor(x)
    for result, expected in [
        (t.copy(), x),
        (t.copy("f4", scale=2, offset=1), np.float32(2 * x + 1)),
        (t.square("f8"), np.float64(x * x)),
        (t.crop(3, 2, -1, flip=True, pad=-1, dtype="i1"), np.int8([[-1, 3], [-1, 7], [-1, 11]])),
        (sslice.concatenate(t), x.ravel()),
    ]:
        assert type(result) is Tensor and not np.shares_memory(result, x)
        assert_same(result, expected)


def test_a_join_takes_either_byte_order_and_gives_c_order():
    x = np.asfortranarray(arange(3, 4))
    result = sslice.concatenate([x, x.astype(">i4")])
    assert result.flags.c_contiguous
    assert_same(result, np.vstack([x, x]))


@pytest.mark.parametrize("options", [{}, {"pad": 0, "flip": True}, {"pad": "reflect", "dtype": "f4"}])
@pytest.mark.parametrize(
    ("begin", "size", "shape"),
    [
        ([], 2, (0, 2, 4)),
        (range(0), 2, (0, 2, 4)),
        ([], [2, None], (0, 2)),
        ([], 9, (0, 9, 4)),
        ([[], []], 1, (2, 0, 1, 4)),
        (np.zeros((5, 0, 2), "u1"), [1, 2], (5, 0, 1, 2)),
        ([0, 3], 0, (2, 0, 4)),
        ([[1, 4]], [2, 0], (1, 2, 0)),
    ],
)
def test_zero_boxes_and_empty_boxes(begin, size, shape, options):
    result = sslice.crop(arange(3, 4), begin, size, **options)
    assert_same(result, np.empty(shape, options.get("dtype", "i4")))


def test_empty_inputs():
    none = arange(0, 2)
    assert sslice.crop(none, [], [1, 1], flip=[]).shape == (0, 1, 1)
    assert sslice.crop(none, -1, 2, pad=7).tolist() == [[7, 7], [7, 7]]
    assert_same(sslice.copy(none, "f4", scale=np.ones((0, 1))), np.float32(none))
    assert_same(sslice.stack([none, none], 1), arange(0, 2, 2))
    assert_same(sslice.concatenate([none, arange(1, 2), none]), arange(1, 2))


def test_rank_0():
    x = np.array(3, np.int16)
    assert_same(sslice.copy(x, "f4", scale=np.array(2.0), offset=1), np.float32(7))
    assert_same(sslice.square(x, "i8", out=np.zeros((), "i8")), np.int64(9))
    assert_same(sslice.crop(x, [], []), x)
    assert_same(sslice.crop(x, [[], []], [], pad=0, flip=True), np.int16([3, 3]))
    assert_same(sslice.crop(arange(3, 4), [1, 2], [None, None]), np.int32(6))
    assert_same(sslice.stack([x, x]), np.int16([3, 3]))
    assert_same(sslice.concatenate([x, arange(2, 2).T], None, dtype="i2"), np.int16([3, 0, 2, 1, 3]))


@pytest.mark.parametrize(
    "hold",
    [np.ndarray.tolist, Tensor, memoryview, np.asfortranarray, lambda begin: [tuple(row) for row in begin]]
    + [lambda begin, dtype=dtype: begin.astype(dtype) for dtype in [*"bBhHiIlLqQ", ">i4", ">u8"]],
)
def test_every_form_of_begin(hold):
    begin = hold(np.array([[1, 2], [0, 127]]))
    assert sslice.crop(arange(3, 4), begin, [None, 2], pad=-1).tolist() == [[6, 7], [-1, -1]]
    assert np.asarray(begin).tolist() == [[1, 2], [0, 127]]


@pytest.mark.parametrize("hold", [list, tuple, np.array, Tensor])
def test_every_form_of_size_axes_and_flip(hold):
    x = arange(3, 4)
    result = sslice.crop(x, [[1, 0], [0, 1]], hold([3, 2]), hold([-1, 0]), flip=hold([True, False]))
    assert_same(result, np.stack([x[:2, :0:-1], x[1:, 2::-1]]))


def pad_id(value):
    return repr(value)[:40]


@pytest.mark.parametrize(
    ("dtype", "pad"),
    [
        ("?", 1),
        ("u1", 255),
        ("u1", 3.0),
        ("i1", -128),
        ("i1", True),
        (">i2", 258),
        ("i8", 2**63 - 1),
        ("u8", 2**64 - 1),
        ("f2", 65504),
        ("f2", -np.inf),
        ("f4", 0.1),
        ("f4", -0.0),
        ("f4", np.nan),
        ("f4", 2**70),
        ("f8", Fraction(1, 3)),
        ("c8", 1 + 2j),
        (bfloat16, 0.1),
        (float8_e4m3fn, 448),
        ("M8[s]", np.datetime64("2020-01-01")),
        ("M8[s]", np.datetime64("NaT", "D")),
        ("m8[s]", 5),
        ("S3", b"ab"),
        ("U3", np.array("ab")),
        (RECORD, np.array((1, 2.5), RECORD)),
    ],
    ids=pad_id,
)
def test_a_pad_that_the_dtype_holds(dtype, pad):
    for _ in range(2):  # the second time it is remembered
        assert_same(sslice.crop(np.zeros(1, dtype), 1, 2, pad=pad), np.array([pad, pad], dtype))


@pytest.mark.parametrize("dtype", ["S3", "U3", "V5", RECORD, "M8[s]", bfloat16])
def test_zero_pads_any_dtype(dtype):
    assert_same(sslice.crop(np.empty(1, dtype), 1, 2, pad=0), np.zeros(2, dtype))


@pytest.mark.parametrize(
    ("dtype", "pad"),
    [
        ("?", 2),
        ("u1", 256),
        ("u1", -1),
        ("u1", [1, 300]),
        ("u8", -1),
        ("i4", 0.5),
        ("i4", np.nan),
        ("i4", np.inf),
        ("i4", np.array("1")),
        ("i8", 2**63),
        ("i8", 2.0**63),
        ("i8", 2**70),
        ("f2", 65520),
        ("f4", 1e39),
        ("f4", 1j),
        ("f4", b"1"),
        ("f4", np.datetime64("2020")),
        ("f4", {}),
        ("f8", 10**400),
        (bfloat16, 1e39),
        (float8_e4m3fn, np.inf),
        ("M8[D]", np.datetime64("2020-01-01T12")),
        ("S3", b"abcd"),
        (RECORD, 1),
    ],
    ids=pad_id,
)
def test_a_pad_that_the_dtype_cannot_hold_is_refused_even_if_unused(dtype, pad):
    with pytest.raises(ValueError, match="cannot hold pad"):
        sslice.crop(np.zeros(2, dtype), 0, 2, pad=pad)


def test_a_pad_is_rounded_only_once():
    assert sslice.crop(np.zeros(1, "f4"), 1, 1, pad=2**60 + 2**36 + 1).tolist() == [2**60 + 2**37]


def test_a_pad_is_what_the_result_holds():
    x, offset = np.uint8([[10], [20]]), np.float32([[-1], [-2]])
    options = {"axes": 1, "dtype": "f4", "scale": 0.5, "offset": offset}
    assert sslice.crop(x, 0, 2, pad=-300.0, **options).tolist() == [[4, -300], [8, -300]]
    assert sslice.crop(x, 0, 2, pad=offset, **options).tolist() == [[4, -1], [8, -2]]
    assert sslice.crop(x, 0, 3, pad=[7, 8, 9], **options).tolist() == [[4, 8, 9], [8, 8, 9]]


@pytest.mark.parametrize(("first", "second"), [("<i4", ">i4"), (">i4", "<i4")])
def test_a_join_and_a_paste_take_the_other_byte_order(first, second):
    assert_same(sslice.concatenate([np.array([1], first), np.array([2], second)]), np.array([1, 2], first))
    out = np.zeros(3, first)
    assert sslice.paste(np.array([[1, 2]], second), [1], 2, out=out, add=True).tolist() == [0, 1, 2]


def test_a_python_number_or_an_empty_list_is_pasted_in_the_dtype_of_out():
    out = np.zeros(4, np.uint8)
    assert sslice.paste([], [], 2, out=out).tolist() == [0, 0, 0, 0]
    assert sslice.paste(3, [0, 1], 2, out=out, add=True).tolist() == [3, 6, 3, 0]
    with pytest.raises(ValueError, match="uint8 cannot hold 300"):
        sslice.paste(300, 0, 2, out=out)
