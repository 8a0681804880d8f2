"""A new result of records never shows the bytes of a field that its input's view left out."""

import numpy as np
import pytest

import sslice

CALLS = {
    "copy": sslice.copy,
    "slice": lambda x: sslice.slice(x, 0),
    "strided_slice": lambda x: sslice.strided_slice(x[::-1], [0], [0], [-1], begin_mask=1, end_mask=1),
    "plan": lambda x: sslice.Plan(x.shape, ...)(x),
    "crop": lambda x: sslice.crop(x, 0, len(x)),
    "wrapped crop": lambda x: sslice.crop(x, -len(x), len(x), pad="wrap"),
    "stack": lambda x: sslice.stack([x])[0],
    "unequal stack": lambda x: sslice.stack([x, x[:1]], pad="edge")[0],
    "concatenate": lambda x: sslice.concatenate([x[:1], x[1:]]),
}


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize("length", [3, 5000])
def test_the_holes_of_a_result_are_zero(name, length):
    table = np.arange(1, 3 * length + 1, dtype="i4").reshape(length, 3)
    records = table.view([("x", "i4"), ("y", "i4"), ("z", "i4")])[:, 0]
    sslice.copy(table)  # This leaves the cache a buffer of the right size that is not zero.
    result = CALLS[name](records[["x", "z"]])
    assert np.array_equal(np.frombuffer(result.view("V12"), "i4").reshape(length, 3), table * [1, 0, 1])


def test_paste_keeps_the_fields_that_out_leaves_out():
    points = np.array([(1, 2, 3)] * 2, [("x", "i4"), ("y", "i4"), ("z", "i4")])
    others = np.array([(7, 8, 9)], points.dtype)
    sslice.paste(others[["x", "z"]], 1, 1, out=points[["x", "z"]])
    assert points.tolist() == [(1, 2, 3), (7, 2, 9)]
