"""A bad conversion, crop or join raises an error that names the cause, writes nothing and leaks nothing."""

import gc
import sys

import numpy as np
import pytest
from arrays import arange
from numpy.exceptions import AxisError
from numpy.lib.stride_tricks import as_strided

import sslice

# `x` is int32 and `out` is float32, both of shape (3, 4). `same` is an int32 `out`, and `f` is float32.
REFUSALS = {
    TypeError: [
        ("copy(x, out=out)", "out has dtype float32, but the result has dtype int32.*pass dtype="),
        ("copy(x, 'f8', out=out)", "out has dtype float32, but the result has dtype float64"),
        ("copy(x, scale=0.5, out=same)", "on int32 need dtype="),
        ("copy(x > 0, offset=1)", "on bool need dtype="),
        ("copy(x, bool)", "cannot convert dtype int32 to bool"),
        ("copy(x, complex)", "cannot convert dtype int32 to complex128"),
        ("copy(x * 1j, f, out=out)", "cannot convert dtype complex128 to float32"),
        ("copy(x * 1j, scale=2)", "cannot scale dtype complex128"),
        ("copy(x.astype('M8[s]'), 'M8[ms]')", r"cannot convert dtype datetime64\[s\]"),
        ("copy(x.astype('S3'), f, out=out)", r"cannot convert dtype \|S3"),
        ("copy(x, np.longdouble)", "cannot convert"),
        ("copy(x, (f, 2))", "cannot convert"),
        ("copy(x, 'U')", "cannot convert"),
        ("copy(x, object)", "holds references"),
        ("copy(x, 'nonsense')", "not understood"),
        ("copy(x, same)", "data.?type|dtype"),
        ("copy(x, f, scale=1j, out=out)", "scale must be a real number or an array of them, not 1j"),
        ("copy(x, f, offset='1', out=out)", "offset must be a real number"),
        ("copy(x, f, offset=b'1', out=out)", "offset must be a real number"),
        ("copy(x, f, scale=[None], out=out)", "scale must be a real number"),
        ("copy(x, f, scale=np.ma.ones(4), out=out)", "masked array"),
        ("square(x, bool)", "square: dtype bool"),
        ("square(x, out=out)", "pass dtype="),
        ("crop(x, [0.0, 0], [3, 4], out=same)", "begin must hold integers, not float64"),
        ("crop(x, [True], 1)", "begin must hold integers, not bool"),
        ("crop(x, None, 1)", "begin must hold integers, not object"),
        ("crop(x, 0, 3.0, out=same)", "size.* must be an integer"),
        ("crop(x, [0], [True])", "size.* must be an integer"),
        ("crop(x, 0, 3, 0.0, out=same)", "axes.* must be an integer"),
        ("crop(x, 0, 3, flip=1, out=same)", "flip must hold bools, not int64"),
        ("crop(x, 0, 3, out=out)", "pass dtype="),
        ("crop(x, 0, 3, scale=2, out=same)", "need dtype="),
        ("crop(x, 0, 3, out=[])", "out must be"),
        ("stack([x[0], x[1], out[0]], out=same)", r"arrays\[2\] has dtype float32, but arrays\[0\] .* int32"),
        ("stack([x[0], x[1], x[2] * 1j], dtype=f, out=out)", "cannot convert dtype complex128"),
        ("stack(x, out=out)", "pass dtype="),
        ("stack(x, None)", "stack: axis must be an integer"),
        ("stack([x, None])", "holds references"),
        ("stack({'a': x})", "stack: arrays must be a sequence, such as a list, not dict"),
        ("concatenate(row for row in x)", "not generator"),
        ("concatenate([x], 0.0, out=same)", "concatenate: axis must be an integer"),
    ],
    ValueError: [
        ("copy(x, f, scale=three, out=out)", r"shape \(3,\).* \(3, 4\).*\(3, 1\), as scale\[:, None\]"),
        ("copy(x, f, offset=np.ones(5), out=out)", r"offset has shape \(5,\).* \(3, 4\).*offset\[:, None\]"),
        ("copy(x, f, scale=x.T, out=out)", r"shape \(4, 3\).* \(3, 4\).*1 or the result's"),
        ("copy(x, f, scale=np.ones((1, 1, 1)), out=out)", r"\(1, 1, 1\).* \(3, 4\): it has more axes"),
        ("copy(x, f, scale=three[:, None], offset=x[:2], out=out)", r"offset has shape \(2, 4\)"),
        ("copy(x, f, out=out[1:])", r"out has shape \(2, 4\)"),
        ("crop(x, [[0, 0], [0]], [1, 1])", "begin is ragged"),
        ("crop(x, [0], [3, 4], out=same)", r"begin has shape \(1,\), but needs shape \(\.\.\., 2\)"),
        ("crop(x, 0, [3], out=same)", r"begin has shape \(\)"),
        ("crop(x, 2**64, 3, pad=0, out=same)", "begin = 18446744073709551616 does not fit in int64"),
        ("crop(x, [-1, 2**63], 1, pad=0)", "does not fit in int64"),
        ("crop(x, 0, -1)", r"size\[0\] = -1 must be 0 or more"),
        ("crop(x, 0, 2**63)", "does not fit"),
        ("crop(x, [0] * 33, [1] * 33)", "33 entries"),
        ("crop(x, [0, 0], [3, 4], [0], out=same)", "size has length 2 but axes has length 1"),
        ("crop(x, [0, 0], [3, 4], [1, -1], out=same)", r"axes\[1\] = -1 repeats axis 1"),
        ("crop(x, [0, 0], [3, 4], flip=three > 0, out=same)", r"flip has shape \(3,\).* \(2,\)"),
        ("crop(x, 1, 3, pad='mirror', out=same)", "pad = 'mirror' is not .*'reflect'"),
        ("crop(x, 1, 3, pad=0.5, out=same)", "int32 cannot hold pad = 0.5"),
        ("crop(x, 1, 3, pad=three, out=same)", r"pad has shape \(3,\).*pad\[:, None\]"),
        ("crop(x[:0], 0, 3, pad='reflect', out=same)", "axis 0 is empty, so only a constant can pad it"),
        ("crop(x[:0], 0, 3, pad='edge', out=same)", "axis 0 is empty"),
        ("crop(x[:0], 0, 3, pad='wrap', out=same)", "axis 0 is empty"),
        ("crop(x, [0, 0], [2**40, 2**40], pad=0)", "overflows int64"),
        ("crop(x, np.zeros((1,) * 31, int), 1)", "rank is past the limit of 32"),
        ("crop(x, 0, 2, out=same)", r"out has shape \(3, 4\), but the result has shape \(2, 4\)"),
        ("crop(x, 0, 3, out=np.broadcast_to(same, (3, 4)))", "out is read-only"),
        ("crop(x, 0, 3, out=as_strided(same, strides=(4, 4)))", "out overlaps itself"),
        ("stack([])", "stack: arrays is empty"),
        ("concatenate((), out=same)", "concatenate: arrays is empty"),
        ("stack([x[0], x[1], x[2, 1:]], out=same)", r"arrays\[2\] has shape \(3,\).*\(4,\): .*one shape"),
        ("stack([x, x[0]])", r"arrays\[1\] has shape \(4,\)"),
        ("stack([x.reshape(-1, *[1] * 31)])", "rank is past the limit of 32"),
        ("stack(x, scale=three, dtype=f, out=out)", r"scale has shape \(3,\)"),
        ("stack(x, out=as_strided(same, strides=(0, 4)))", "out overlaps itself"),
        ("concatenate([x[:2], x[2:, 1:]], out=same)", r"arrays\[1\] has shape \(1, 3\).*only along axis 0"),
        ("concatenate([x, x], out=same)", r"the result has shape \(6, 4\)"),
        ("concatenate([np.broadcast_to(np.uint8(0), 2**62)] * 2)", "axis 0 overflows int64"),
    ],
    IndexError: [
        ("crop(x, [0, 1], [3, 4], out=same)", r"the box has begin 1 and size 4.*axis 1 \(length 4\).*pad="),
        ("crop(x, [0, 1, -1], None, out=same)", r"box 2 has begin -1, outside axis 0 \(length 3\)"),
        ("crop(x, [0, 1, 3], None, pad=0, out=same)", "box 2 has begin 3.*never padded"),
        ("crop(x, [[0, 0], [3, 0]], 1)", r"box \(1, 0\) has begin 3"),
        ("crop(x, 4, 0)", "begin 4 and size 0"),
        ("crop(x, 2**63 - 1, 3, out=same)", "begin 9223372036854775807 "),
        ("crop(x, -(2**63), 3, out=same)", "begin -9223372036854775808 "),
        ("crop(x, np.uint64(2**64 - 1), 3, out=same)", "begin 18446744073709551615 "),
    ],
    AxisError: [
        ("crop(x, 0, 3, 2, out=same)", r"size\[0\] is for axis 2, but x has shape \(3, 4\)"),
        ("crop(x, [0] * 3, [1] * 3)", r"size\[2\] is for axis 2"),
        ("stack(x, -3, out=same)", "stack: axis -3 is out of range for a result of rank 2"),
        ("concatenate([1, 2])", "rank 0"),
    ],
    MemoryError: [("crop(x, 0, 2**56, pad=0)", "cannot allocate")],
}


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [pytest.param(call, error, text, id=call) for error, rows in REFUSALS.items() for call, text in rows],
)
def test_refusal(call, error, message):
    x, out, same, three = arange(3, 4), np.full((3, 4), -7, "f4"), np.full((3, 4), -7, "i4"), np.ones(3)
    names = {**vars(sslice), **locals(), "np": np, "f": np.float32, "as_strided": as_strided}

    def refuse():
        with pytest.raises(error, match=message):
            eval(call, names)
        gc.collect(0)
        return sslice.memory().bytes, [sys.getrefcount(array) for array in (x, out, same, three)]

    held, references = refuse()
    held_later, references_later = refuse()
    assert held_later <= held and references_later == references
    assert (out == -7).all() and (same == -7).all() and np.array_equal(x, arange(3, 4))
