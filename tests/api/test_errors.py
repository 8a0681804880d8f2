"""Bad input raises an error that names the cause, writes nothing and leaks nothing."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import as_strided

import sslice
from sslice import Plan, Tensor

X = np.arange(12, dtype=np.int32).reshape(3, 4)


def read_only(array):
    array.flags.writeable = False
    return array


REFUSALS = [
    ("t.strided_slice([0], [1], [0], out=out)", ValueError, r"strides\[0\] is 0"),
    ("t.strided_slice([0, 0], [1], out=out)", ValueError, "begin has length 2 but end has length 1"),
    ("t.strided_slice([0], [1], [1, 1])", ValueError, "strides has length 2"),
    (
        "t.strided_slice([3, 0], [4, 1], shrink_axis_mask=3)",
        IndexError,
        r"begin\[0\] = 3 .* axis 0 \(length 3\)",
    ),
    ("t.strided_slice([-4], [-3], shrink_axis_mask=1)", IndexError, r"begin\[0\] = -4"),
    ("t.strided_slice([0], [1], [-1], shrink_axis_mask=1)", ValueError, "must be positive"),
    ("t.strided_slice([0], [1], ellipsis_mask=6)", ValueError, "ellipsis_mask = 6"),
    ("t.strided_slice([0] * 3, [1] * 3)", IndexError, r"3 axes, but shape \(3, 4\) has 2"),
    ("t.strided_slice([0] * 32, [1] * 32, new_axis_mask=2**30 - 1)", ValueError, "32 entries"),
    ("t.strided_slice([0.0], [1])", TypeError, r"begin\[0\] must be an integer, not 0.0"),
    ("t.strided_slice([0], [True])", TypeError, r"end\[0\] must be an integer, not True"),
    ("t.strided_slice([0], [np.True_])", TypeError, r"end\[0\]"),
    ("t.strided_slice([0], np.ones(1))", TypeError, "end must hold integers, not float64"),
    ("t.strided_slice(0, 1)", TypeError, "begin must be a flat list"),
    ("t.strided_slice(X, X)", TypeError, "begin must be a flat list"),
    ("t.strided_slice([0], [2**63])", ValueError, r"end\[0\] = 9223372036854775808 does not fit"),
    ("t.strided_slice([0], [10**5000])", ValueError, "does not fit"),
    ("t.strided_slice([0], [1], end_mask=1.0)", TypeError, "end_mask must be an integer"),
    ("t.strided_slice(range(10**15), [1])", ValueError, "begin has more than"),
    (
        "t.slice([0, 2], [1, 3], out=out)",
        IndexError,
        r"begin\[1\] \+ size\[1\] = 5 is past the end of axis 1",
    ),
    ("t.slice([1], [2**63 - 1])", IndexError, "= 9223372036854775808 is past"),
    ("t.slice([-1])", IndexError, r"begin\[0\] = -1 is outside axis 0 \(0 to 3\)"),
    ("t.slice(4, -1)", IndexError, r"begin\[0\] = 4"),
    ("t.slice(0, -2)", ValueError, r"size\[0\] = -2"),
    ("t.slice(0, [1, 1, 1])", IndexError, "size addresses 3 axes"),
    ("t.slice('1')", TypeError, "must be an integer"),
    ("t[3]", IndexError, r"index\[0\] = 3"),
    ("t[::0]", ValueError, "step of 0"),
    ("t[..., ...]", IndexError, "ellipsis"),
    ("t[1.0]", TypeError, "not 1.0"),
    ("t[1.0:]", TypeError, "not 1.0"),
    ("t[True]", TypeError, "not True"),
    ("t[[0, 1]]", TypeError, "must be an integer, a slice"),
    ("t[X > 1]", TypeError, "must be an integer"),
    ("t[t > 3]", TypeError, r"(?s)only basic indexing is supported.*\.numpy\(\)"),
    ("t[:, [0, 1]]", TypeError, r"only basic indexing is supported, so index\[1\]"),
    ("t[Tensor([0])]", TypeError, "only basic indexing"),
    ("np.frombuffer(t)", BufferError, r"t.numpy\(\)"),
    ("t[(None,) * 31]", ValueError, "limit of 32"),
    ("t[(None,) * 1000]", IndexError, "1000 entries"),
    ("t.__setitem__(0, 1)", TypeError, r"t.numpy\(\)\[...\] = value"),
    ("t.reshape(5, -1)", ValueError, "cannot hold the 12 elements"),
    ("t.reshape(-1, -1)", ValueError, "negative"),
    ("t.reshape(2**32, 2**32, 12)", ValueError, "overflows"),
    ("t[:0].reshape(0, 2**62, 4)", ValueError, "overflows"),
    ("t[:0].reshape(0, -1)", ValueError, "cannot hold"),
    ("t.square(out=out[1:])", ValueError, r"out has shape \(2, 4\), but the result has shape \(3, 4\)"),
    ("t.square(out=out.view('f4'))", TypeError, "out has dtype float32"),
    ("t.square(out=out.view('>i4'))", TypeError, "out has dtype >i4"),
    ("t.square(out=read_only(out[:]))", ValueError, "read-only"),
    ("t.square(out=Tensor(read_only(out[:])))", ValueError, "read-only"),
    ("t.square(out=out.tolist())", TypeError, "not list"),
    ("t.square(out=as_strided(out, (3, 4), (0, 4)))", ValueError, "overlaps itself"),
    ("t.square(out=as_strided(out, (3, 4), (12, 4)))", ValueError, "overlaps itself"),
    ("t.square(out=as_strided(out, (3, 4), (16, 2)))", ValueError, "overlaps itself"),
    ("t.square(out=np.ma.array(out))", TypeError, "masked"),
    ("sslice.square([True])", TypeError, "dtype bool"),
    ("sslice.square(np.zeros(0, 'm8[s]'))", TypeError, "timedelta64"),
    ("sslice.copy(np.array([None]))", TypeError, "dtype object"),
    ("sslice.copy(np.array(['a'], 'T'))", TypeError, "StringDType"),
    ("sslice.copy(np.broadcast_to(X, (2**45, 3, 4)))", MemoryError, "cannot allocate"),
    ("Tensor(np.zeros(1, 'i4,O'))", TypeError, "not supported"),
    ("Tensor(np.ma.array(X))", TypeError, "masked"),
    ("Tensor(np.zeros((1,) * 33))", ValueError, "rank 33"),
    ("Tensor(X.T, copy=False)", ValueError, "copy=False"),
    ("Tensor(X, 'f4', copy=False)", ValueError, "copy"),
    ("Tensor([1], copy=False)", ValueError, "copy"),
    ("Tensor(X, copy='never')", TypeError, "copy must be"),
    ("Plan((2**32, 2**32), ())", ValueError, "overflows"),
    ("Plan((2, -1), ())", ValueError, r"shape\[1\] = -1"),
    ("Plan((1,) * 33, ())", ValueError, "rank 33"),
    ("Plan((4, 3), ())(t, out=out)", ValueError, r"for shape \(4, 3\), but x has shape \(3, 4\)"),
    ("sslice.set_num_threads(0)", ValueError, "n = 0"),
    ("sslice.set_cache_limit(-1)", ValueError, "nbytes = -1"),
]
NAMES = dict(np=np, sslice=sslice, Plan=Plan, Tensor=Tensor, X=X, as_strided=as_strided, read_only=read_only)


@pytest.mark.parametrize(("call", "error", "message"), REFUSALS, ids=[row[0] for row in REFUSALS])
def test_refusal(call, error, message):
    names = NAMES | {"t": Tensor(X), "out": np.full((3, 4), -1, np.int32)}
    before = sslice.memory()[:2]
    with pytest.raises(error, match=message):
        eval(call, names)
    assert (names["out"] == -1).all()
    assert np.less_equal(sslice.memory()[:2], before).all()  # less, if other tests' garbage went meanwhile
