"""A bad stack, bounded crop, paste or clip raises an error that names the cause, and writes nothing."""

import gc
import re
import sys

import numpy as np
import pytest
from arrays import arange
from numpy.lib.stride_tricks import as_strided

import sslice

# `x` and `out` are int32 and `floats` is float32, all of shape (3, 9). `rows` have lengths 9, 9 and 5.
# The fault is in the last input or box, so that a call that checked as it went would have written by then.
# Each call is followed by patterns that its message must hold, in any order.
THIRD = r"(arrays\[|input |box )2\b"
REFUSALS = {
    ValueError: [
        ("stack([x[0], x[1], x], pad=0, out=out)", THIRD),
        ("stack(rows, out=out)", THIRD, r"\(5,\)", r"\(9,\)", "pad"),
        ("stack(rows[::-1], out=out)", r"\(5,\)", r"\(9,\)", "pad"),
        ("stack(rows, shape=[7], out=out[:, :7])", THIRD, r"\(5,\)", r"\(7,\)", "pad"),
        ("stack(list(x), begin=[[0], [0], [1]], out=out)", THIRD, "pad"),
        ("stack([x[0], x[1], x[2, :0]], pad='edge', out=out)", THIRD),
        ("stack([x[0], x[1], []], pad='symmetric', out=out)", THIRD),
        ("stack(rows, align='middle', pad=0, out=out)", "align", "middle"),
        ("stack(rows, align='end', begin=0, pad=0, out=out)", "align", "begin"),
        ("stack(rows, shape=[3, 9], pad=0, out=out)", "shape"),
        ("stack(rows, shape=[-2], pad=0, out=out)", "shape", "-2"),
        ("stack(rows, begin=[[0], [0]], pad=0, out=out)", "begin"),
        ("stack(rows, flip=[True, False], pad=0, out=out)", "flip"),
        ("stack(rows, pad='mirror', out=out)", "mirror"),
        ("stack(rows, pad=0.5, out=out)", "pad", r"0\.5"),
        ("stack(rows, pad=[1, 2], out=out)", "pad"),
        ("stack(rows, shape=[8], pad=0, out=out)", r"\(3, 9\)", r"\(3, 8\)"),
        ("crop(x[0], [0, 0, 0], 9, bounds=([0, 0], 9), pad=0, out=out)", "bounds"),
        ("crop(x[0], [0, 0, 0], 9, bounds=(0, [9, 9, 0]), pad='edge', out=out)", THIRD),
        ("paste(x[:2], [0, 1, 2], None, out=out)", r"\(2, 9\)", r"\(3, 9\)"),
        ("paste(x, 0, None, out=out)", r"\(3, 9\)", r"\(9,\)"),
        ("paste(x, 0, 3, out=np.broadcast_to(out, (3, 9)))", "read-only"),
        ("paste(x, 0, 3, out=as_strided(out, strides=(0, 4)))", "overlaps"),
        ("paste(x, 0, 3, out=as_strided(out, strides=(4, 4)), add=True)", "overlaps"),
        ("paste(x, 0, 3, out=floats, dtype='f4', scale=np.ones((2, 9)))", "scale", r"\(2, 9\)"),
        ("copy(x, 'f4', offset=np.ones((3, 8)), out=floats)", "offset", r"\(3, 8\)", r"\(3, 9\)"),
        ("copy(x, clip=(7, 5), out=out)", "clip", "7", "5"),
        ("copy(x.astype('i8'), 'i4', clip=(2**53 + 1, 2**53), out=out)", "clip"),
        ("copy(x, 'f4', clip=(np.nan, 1), out=floats)", "clip", "(?i)nan"),
        ("copy(x, 'f4', clip=(None, np.nan), out=floats)", "clip", "(?i)nan"),
        ("crop(x, 0, 3, clip=(7, 5), out=out)", "clip"),
        ("stack(rows, pad=0, clip=(7, 5), out=out)", "clip"),
        ("concatenate([x], clip=(7, 5), out=out)", "clip"),
        ("paste(x, 0, 3, out=out, clip=(7, 5))", "clip"),
    ],
    IndexError: [
        ("crop(x[0], [0, 0, 0], 9, bounds=([0, 0, 7], [9, 9, 6]), pad=0, out=out)", THIRD),
        ("crop(x[0], [0, 0, 0], 9, bounds=([0, 0, -1], 9), pad=0, out=out)", THIRD),
        ("crop(x[0], [0, 0, 0], 9, bounds=(0, [9, 9, 10]), pad='wrap', out=out)", THIRD),
        ("crop(x[0], [0, 0, 0], 9, bounds=(0, np.uint64([9, 9, 2**64 - 1])), pad=0, out=out)", THIRD),
        ("crop(x[0], [0, 0, 0], 9, bounds=(0, [9, 9, 8]), out=out)", THIRD),
        ("crop(x, [0, 1, 2], None, bounds=(0, 2), pad=0, out=out)", THIRD),
        ("paste(x[0, :4], [[0, 0], [1, 0], [2, 6]], [None, 4], out=out)", THIRD, "axis 1", "6", "4", "9"),
        ("paste(x[0, :4], [[0, 0], [1, 0], [2, -1]], [None, 4], out=out, add=True)", THIRD, "axis 1", "-1"),
        ("paste(x, [0, 1, 7], None, out=out, trim=True)", THIRD, "axis 0", "7", "3"),
        ("paste(x, [0, 0, 2**63 - 1], 3, out=out)", THIRD, str(2**63 - 1)),
    ],
    TypeError: [
        ("stack([x[0], x[1], floats[0, :5]], pad=0, out=out)", "dtype"),
        ("stack(rows, begin=0.0, pad=0, out=out)", "begin"),
        ("stack(rows, pad=0, scale=2, out=out)", "dtype"),
        ("crop(x, 0, 3, bounds=(0.0, 3), out=out)", "bounds"),
        ("paste(x, 0, 3)", "out"),
        ("paste(x, 0, 3, out=floats)", "int32", "float32"),
        ("paste(x, 0, 3, out=floats, dtype='f8')", "float64", "float32"),
        ("paste(x, 0, 3, out=out, scale=2)", "dtype"),
        ("paste(x > 0, 0, 3, out=out.view(bool)[:, :9], add=True)", "add", "bool"),
        ("paste(np.complex64(1), 0, 3, out=floats[:, :8].view('c8'), add=True)", "add", "complex64"),
        ("paste(x.view('S4'), 0, 3, out=out.view('S4'), add=True)", "add", "S4"),
        ("paste(np.timedelta64(1, 's'), 0, 3, out=out[:, :8].view('m8[s]'), add=True)", "add", "timedelta"),
        ("copy(x, offset=1, clip=(0, 5), out=out)", "dtype"),
        ("copy(x * 1j, clip=(0, 5))", "complex128"),
        ("copy(x, clip=('0', 5), out=out)", "clip"),
    ],
    (TypeError, ValueError): [
        ("copy(x, clip=5, out=out)", "clip"),
        ("copy(x, clip=(0, 1, 2), out=out)", "clip"),
        ("crop(x, 0, 3, bounds=(0, 3, 3), out=out)", "bounds"),
    ],
}


@pytest.mark.parametrize(
    ("call", "error", "patterns"),
    [
        pytest.param(call, error, patterns, id=call)
        for error, rows in REFUSALS.items()
        for call, *patterns in rows
    ],
)
def test_refusal(call, error, patterns):
    x, out, floats = arange(3, 9), np.full((3, 9), -7, "i4"), np.full((3, 9), -7, "f4")
    rows = [x[0], x[1], x[2, :5]]
    names = {**vars(sslice), **locals(), "np": np, "as_strided": as_strided}

    def refuse():
        with pytest.raises(error) as caught:
            eval(call, names)
        message = str(caught.value)
        assert [pattern for pattern in patterns if not re.search(pattern, message)] == [], message

    def held():
        gc.collect(0)
        return sslice.memory().bytes, [sys.getrefcount(array) for array in (x, out, floats, *rows)]

    refuse()
    held_bytes, references = held()
    refuse()
    held_bytes_later, references_later = held()
    assert held_bytes_later <= held_bytes and references_later == references
    assert (out == -7).all() and (floats == -7).all() and np.array_equal(x, arange(3, 9))
