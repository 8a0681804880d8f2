"""Of an array that lives on disk, only the box that is needed is read."""

import random
import tracemalloc

import numpy as np
import pytest
from arrays import CALLS, SEED, arange, assert_same, random_slice

import sslice
from sslice import Plan, Tensor, dialects


class Chunked:
    """Counts the elements read, and like h5py and zarr takes no negative step."""

    chunks = None

    def __init__(self, array):
        self.array, self.shape, self.dtype, self.read = array, array.shape, array.dtype, 0

    def __getitem__(self, index):
        assert all(entry.step > 0 for entry in index)
        self.read += self.array[index].size
        return self.array[index]

    def __array__(self, dtype=None, copy=None):
        self.read += self.array.size
        return self.array


def test_only_the_selected_elements_are_read():
    rng, choose = np.random.default_rng(SEED), random.Random(SEED).choice
    x = arange(7, 5, 6)
    for _ in range(300):
        index = tuple(choose([random_slice(rng, n), random_slice(rng, n), -2, slice(0)]) for n in x.shape)
        lazy = Chunked(x)
        result = Plan(x.shape, (None, *index))(lazy)
        assert type(result) is Tensor and lazy.read == x[index].size
        assert_same(result, x[None, *index], index)


def test_a_dialect_reads_only_its_box():
    lazy = Chunked(arange(9, 4))
    assert_same(dialects.onnx.Slice([5], [6])(lazy), lazy.array[5:6])
    assert lazy.read == 4


def test_a_refused_call_reads_nothing():
    lazy = Chunked(arange(3, 4))
    with pytest.raises(IndexError):
        sslice.slice(lazy, 5)
    with pytest.raises(ValueError, match="out has shape"):
        sslice.copy(lazy, out=arange(2))
    assert lazy.read == 0


def test_a_box_of_the_wrong_shape_is_refused():
    lazy = Chunked(arange(3))
    lazy.array = arange(1)
    with pytest.raises(ValueError, match=r"the array gave shape \(1,\)"):
        sslice.copy(lazy)


@pytest.fixture(params=["h5py", "zarr"])
def create(request, tmp_path):
    library = pytest.importorskip(request.param)
    if request.param == "zarr":
        yield lambda **options: library.create_array(tmp_path / "x", **options)
    else:
        with library.File(tmp_path / "x", "w") as file:
            yield lambda **options: file.create_dataset("x", **options)


@pytest.mark.frameworks
def test_a_row_of_2_gib_takes_little_memory(create):
    stored = create(shape=(1 << 15, 1 << 14), dtype="f4", chunks=(1, 1 << 14))
    stored[5, -1] = 7
    tracemalloc.start()
    try:
        row = sslice.slice(stored, 5, 1)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (row.shape, row[0, -2:].tolist()) == ((1, 1 << 14), [0, 7]) and peak < 16 << 20


@pytest.mark.frameworks
def test_every_call_on_a_stored_array(create):
    x = arange(3, 4)
    stored = create(shape=x.shape, dtype=x.dtype)
    stored[...] = x
    for call, reference in CALLS.values():
        assert_same(call(stored), reference(x))
    assert_same(sslice.square(stored, out=np.empty_like(x)), x * x)
    with pytest.raises(TypeError, match="out must be"):
        sslice.copy(x, out=stored)


@pytest.mark.frameworks
def test_a_stored_scalar(create):
    stored = create(shape=(), dtype="f4")
    stored[()] = 3
    assert_same(sslice.square(stored), np.float32(9))
