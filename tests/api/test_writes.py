"""A write to `out` reaches exactly the bytes that the caller named, or is refused."""

import numpy as np
import pytest
from arrays import arange, assert_same, noise
from numpy.lib.stride_tricks import as_strided

import sslice
from sslice import Plan, Tensor

POINT = np.dtype([("x", "f4"), ("label", "i2"), ("z", "f8"), ("tag", "u1")])
HOLED = POINT[["x", "z"]]
WITH_HOLES = [
    HOLED,
    POINT[["label"]],
    POINT[["z", "x"]],
    np.dtype("u1,f8,u2", align=True),
    np.dtype([("id", "u1"), ("corners", HOLED, (2, 2)), ("centre", HOLED)]),
    np.dtype({"names": ["a", "b"], "formats": ["u4", "u2"], "offsets": [1, 3], "itemsize": 7}),
    np.dtype({"names": [], "formats": [], "itemsize": 3}),
]


def assign_fields(target, source):
    if target.dtype.names is None:
        target[...] = source
    for name in target.dtype.names or ():
        assign_fields(target[name], source[name])


def same_bytes(array):
    return np.ndarray(array.shape, array.dtype, bytearray(array.view(f"V{array.itemsize}").tobytes()))


def assert_same_bytes(actual, expected):
    assert_same(actual.view(f"V{actual.itemsize}"), expected.view(f"V{expected.itemsize}"))


def test_fields_that_out_does_not_name_are_kept():
    source, target = np.ones(3, POINT), np.zeros(3, POINT)
    sslice.copy(source[["x", "z"]], out=target[["x", "z"]])
    assert target.tolist() == [(1, 0, 1, 0)] * 3


@pytest.mark.parametrize("dtype", WITH_HOLES, ids=range(len(WITH_HOLES)))
@pytest.mark.parametrize("window", [np.s_[:3], np.s_[::-2]], ids=["dense", "strided"])
def test_holes_in_records_are_never_written(dtype, window):
    rng = np.random.default_rng(0)
    x, canvas = noise(rng, (4, 10), dtype), noise(rng, (6, 5), dtype)
    expected = same_bytes(canvas)
    assign_fields(expected[window], x[1:, ::-2])
    Plan(x.shape, np.s_[1:, ::-2])(x, out=canvas[window] if window.step else Tensor(canvas[window]))
    assert_same_bytes(canvas, expected)


@pytest.mark.parametrize("shift", [-15, -6, 6, 15])
def test_records_with_holes_may_overlap_their_input(shift):
    memory = noise(np.random.default_rng(0), (200,), "u1")
    expected = memory.copy()
    source = np.ndarray(10, HOLED, memory, 20)
    assign_fields(np.ndarray(10, HOLED, expected, 20 + shift), source)
    sslice.copy(source, out=np.ndarray(10, HOLED, memory, 20 + shift))
    assert_same(memory, expected)


def test_records_that_overlap_each_other_are_refused_before_any_field_is_written():
    canvas = np.zeros(4, POINT)
    with pytest.raises(ValueError, match="overlaps itself"):
        sslice.copy(np.ones(2, HOLED), out=as_strided(canvas[["x", "z"]], (2,), (6,)).view(HOLED))
    assert not canvas.view("u1").any()


@pytest.mark.parametrize(("order", "expected"), [(iter, [0, 1, 2]), (reversed, [2, 1, 0])])
@pytest.mark.parametrize("row", [(), (2,), (2, 2)], ids=str)
def test_iteration_shares_the_buffer(order, expected, row):
    batch = Tensor(np.full((3, *row), -1))
    for i, slot in enumerate(order(batch)):
        sslice.copy(np.full(row, i), out=slot)
    assert batch.tolist() == [np.full(row, i).tolist() for i in expected]


def test_rows_of_read_only_and_empty_tensors():
    with pytest.raises(ValueError, match="read-only"):
        sslice.copy(np.uint8(1), out=next(iter(Tensor(b"ab"))))
    assert list(Tensor(arange(0, 2))) == []
    assert [row.shape for row in Tensor(arange(2, 0))] == [(0,), (0,)]


@pytest.mark.parametrize(
    "slot",
    [
        "batch[0]",
        "batch[:1].reshape(2)",
        "Tensor(batch[0])",
        "Tensor(batch[0], 'i4')",
        "next(iter(batch[:1]))",
    ],
)
def test_an_indexed_copy_is_refused_as_out(slot):
    batch = Tensor(arange(3, 2))
    out = eval(slot, {"batch": batch, "Tensor": Tensor})
    for x in (arange(2), batch[0]):
        with pytest.raises(ValueError, match=r"out=t\.numpy\(\)\[index\]"):
            sslice.copy(x, out=out)


def test_an_indexed_copy_may_be_changed_in_place_or_by_its_ndarray():
    part = Tensor(arange(4))[1:]
    assert part.square(out=part).tolist() == [1, 4, 9]
    assert sslice.copy(part.numpy()[::-1], out=part).tolist() == [9, 4, 1]
    sslice.copy(arange(3), out=part.numpy())
    assert part.tolist() == [0, 1, 2]
