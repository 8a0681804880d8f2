"""Of an array that lives on disk, only the box that is needed is read."""

import random
import tracemalloc

import numpy as np
import pytest
from arrays import CALLS, SEED, arange, assert_same, random_slice

import sslice
from sslice import Plan, dialects


class Chunked:
    """Counts the elements read, and like h5py and zarr takes no negative step."""

    chunks = None

    def __init__(self, array):
        self.array, self.shape, self.dtype, self.read = array, array.shape, array.dtype, 0
        self.seen = set()

    def __getitem__(self, index):
        assert all(entry.step > 0 for entry in index)
        self.read += self.array[index].size
        self.seen.update(self.array[index].flat)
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
        assert type(result) is np.ndarray and lazy.read == x[index].size
        assert_same(result, x[None, *index], index)


PADS = [None, -1.0, "edge", "reflect", "symmetric", "wrap"]


def random_crop(rng, shape, pad):
    """Arguments for `crop` on two of three axes, with boxes that may leave the input if they are padded."""
    axes = rng.permutation(3)[:2]
    lengths, reach = np.take(shape, axes), 0 if pad is None else 9
    size = rng.integers(1, lengths + reach + 1)
    begin = rng.integers(-reach, lengths - size + 2 * reach + 1, (*[(), (3,), (2, 2)][rng.integers(3)], 2))
    size = size.tolist()
    if rng.random() < 0.3:
        size[0], begin[..., 0] = None, begin[..., 0] % lengths[0]
    options = {"dtype": "f4", "scale": 0.5} if rng.random() < 0.5 else {}
    return options | {"begin": begin, "size": size, "axes": axes, "flip": rng.random(begin.shape) < 0.5}


@pytest.mark.parametrize("pad", PADS)
def test_crop_reads_only_what_its_boxes_hold(pad):
    rng, x = np.random.default_rng(SEED), arange(7, 5, 6)
    for _ in range(100):
        lazy, arguments = Chunked(x), random_crop(rng, x.shape, pad)
        result = sslice.crop(lazy, pad=pad, **arguments)
        assert type(result) is np.ndarray and lazy.read <= result.size
        assert_same(result, sslice.crop(x, pad=pad, **arguments), arguments)
        held = sslice.crop(x, pad=pad, **arguments | {"dtype": None, "scale": None})
        assert lazy.seen == set(held.flat) - {-1}


def test_a_lazy_crop_takes_arrays_as_pad_and_scale_and_an_out():
    x, out, each_box = arange(3, 4), np.zeros((2, 3, 4), "f4"), np.array([1, 2])[:, None, None]
    options = {"pad": [5, 6, 7, 8], "dtype": "f4", "scale": each_box}
    assert sslice.crop(Chunked(x), [-1, 2], 3, out=out, **options) is out
    assert_same(out, sslice.crop(x, [-1, 2], 3, **options))
    assert_same(sslice.crop(Chunked(x), [], 3), arange(0, 3, 4))
    assert_same(sslice.crop(Chunked(x), [1, 2], [None, None], dtype="f4"), np.float32(6))


def test_a_piece_that_repeats_is_read_once():
    lazy = Chunked(arange(2, 2))
    assert_same(sslice.crop(lazy, [0, 0], [40, 40], pad="wrap"), np.tile(lazy.array, (20, 20)))
    assert lazy.read == 4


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
    with pytest.raises(IndexError, match="box 1"):
        sslice.crop(lazy, [0, 3], 1)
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
@pytest.mark.parametrize("pad", PADS)
def test_boxes_of_4_tib_read_only_their_chunks(create, pad):
    stored, corner = create(shape=(1 << 20, 1 << 20), dtype="i4", chunks=(8, 8)), arange(8, 8)
    stored[:8, :8] = stored[:8, -8:] = stored[-8:, :8] = stored[-8:, -8:] = corner
    options = {"begin": [[1, 2], [0, 0] if pad is None else [-2, -3]], "size": [5, 6], "flip": [False, True]}
    assert_same(sslice.crop(stored, pad=pad, **options), sslice.crop(corner, pad=pad, **options))


@pytest.mark.frameworks
def test_every_call_on_a_stored_array(create):
    x = arange(3, 4)
    stored = create(shape=x.shape, dtype=x.dtype)
    stored[...] = x
    for call, reference in CALLS.values():
        assert_same(call(stored), reference(x))
    assert_same(sslice.stack([stored, x], dtype="f4", scale=2), np.float32([2 * x, 2 * x]))
    assert_same(sslice.copy(stored, "f4", offset=x[0]), np.float32(x + x[0]))
    assert_same(sslice.square(stored, out=np.empty_like(x)), x * x)
    with pytest.raises(TypeError, match="out must be"):
        sslice.copy(x, out=stored)


@pytest.mark.frameworks
def test_a_stored_scalar(create):
    stored = create(shape=(), dtype="f4")
    stored[()] = 3
    assert_same(sslice.square(stored), np.float32(9))
