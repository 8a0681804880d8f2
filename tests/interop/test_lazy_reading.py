"""Which arrays are lazy, and which of their elements and chunks a read fetches."""

import collections
import itertools
import tracemalloc

import numpy as np
import pytest
from arrays import SEED, arange, assert_same, cases

from sslice._calls import lazy as lazy_module
from sslice._calls.lazy import as_lazy


class Recorded:
    """An array with the given `chunks` that keeps the index of every read."""

    def __init__(self, array, chunks):
        self.array, self.shape, self.dtype, self.chunks = array, array.shape, array.dtype, chunks
        self.reads = []

    def __getitem__(self, index):
        self.reads.append(index)
        return self.array[index].copy()


class UnequalChunks(Recorded):
    """Gives its chunks as zarr gives a rectilinear grid."""

    @property
    def chunks(self):
        raise NotImplementedError

    @chunks.setter
    def chunks(self, lengths):
        self.read_chunk_sizes = lengths


def random_boxes(rng, shape, boxes):
    longest = rng.integers(1, np.add(shape, 1))
    counts = rng.integers(0, longest + 1, (boxes, len(shape)))
    if rng.random() < 0.5:
        counts[:] = longest
    return rng.integers(0, shape, (boxes, len(shape))), counts


def positions_of(first, count, shape):
    return [
        (start + np.arange(size)) % length for start, size, length in zip(first, count, shape, strict=True)
    ]


def assert_boxes(source, values, firsts, counts):
    firsts, counts = np.array(firsts, np.int64), np.array(counts, np.int64)
    firsts.flags.writeable = counts.flags.writeable = False
    result = as_lazy(source).read_boxes(firsts, counts)
    assert type(result) is np.ndarray and result.shape == (len(counts), *counts.max(0))
    for box, first, count in zip(result, firsts, counts, strict=True):
        assert_same(box[tuple(map(slice, count))], values[np.ix_(*positions_of(first, count, values.shape))])


def chunks_under(positions, lengths):
    """The chunks that hold the given positions along each axis, where `lengths` lists every chunk's."""
    owners = [np.repeat(np.arange(len(along)), along) for along in lengths]
    return itertools.product(*(set(owner[taken]) for owner, taken in zip(owners, positions, strict=True)))


@pytest.mark.parametrize("read_bytes", [40, 1 << 20])
@pytest.mark.parametrize("grid", ["regular", "listed", "rectilinear"])
def test_each_chunk_under_a_box_is_read_once_and_no_other(grid, read_bytes, monkeypatch):
    monkeypatch.setattr(lazy_module, "READ_BYTES", read_bytes)
    rng = np.random.default_rng(SEED)
    for _ in cases(40):
        x = arange(*rng.integers(1, 14, rng.integers(1, 4)))
        if grid == "regular":
            source = Recorded(x, tuple(rng.integers(1, 6, x.ndim).tolist()))
            lengths = [[chunk] * length for chunk, length in zip(source.chunks, x.shape, strict=True)]
        else:
            borders = [np.sort([0, *rng.integers(0, length, 3), length]) for length in x.shape]
            lengths = tuple(tuple(np.diff(along).tolist()) for along in borders)
            source = (Recorded if grid == "listed" else UnequalChunks)(x, lengths)
        firsts, counts = random_boxes(rng, x.shape, rng.choice([1, 3, 40]))
        assert_boxes(source, x, firsts, counts)
        needed = set()
        for first, count in zip(firsts, counts, strict=True):
            needed.update(chunks_under(positions_of(first, count, x.shape), lengths))
        read = collections.Counter(chunk for index in source.reads for chunk in chunks_under(index, lengths))
        assert read == dict.fromkeys(needed, 1)
        for index in source.reads:
            assert x[index].nbytes <= read_bytes or len(list(chunks_under(index, lengths))) == 1


@pytest.mark.parametrize("read_bytes", [40, 1 << 20])
def test_without_chunks_only_the_elements_of_boxes_are_read(read_bytes, monkeypatch):
    monkeypatch.setattr(lazy_module, "READ_BYTES", read_bytes)
    rng, x = np.random.default_rng(SEED), arange(7, 5, 6)
    for _ in cases(40):
        source = Recorded(x, None)
        firsts, counts = random_boxes(rng, x.shape, 3)
        assert_boxes(source, x, firsts, counts)
        assert sum(x[index].size for index in source.reads) == counts.prod(axis=1).sum()
        assert all(x[index].nbytes <= read_bytes for index in source.reads)


def test_the_gap_between_far_boxes_in_neighbouring_chunks_is_not_read():
    source = Recorded(arange(1 << 18), (1 << 17,))
    assert_boxes(source, source.array, [[0], [(1 << 18) - 4]], [[4], [4]])
    assert [source.array[index].size for index in source.reads] == [4, 4]


def test_large_boxes_of_many_chunks_take_few_reads():
    source = Recorded(arange(600, 600), (2, 2))
    assert_boxes(source, source.array, [[1, 1]], [[500, 500]])
    assert len(source.reads) == 1
    assert_boxes(source, source.array, [[1, 1], [151, 171]], [[400, 400]] * 2)
    assert len(source.reads) <= 8


@pytest.mark.parametrize("chunks", [None, (64, 64)])
def test_little_is_held_beside_the_result(chunks, monkeypatch):
    monkeypatch.setattr(lazy_module, "READ_BYTES", 1 << 18)
    source = Recorded(np.broadcast_to(np.uint8(7), (4096, 2048)), chunks)
    firsts, counts = np.array([[5, 9]]), np.array([[4000, 2000]])
    as_lazy(source).read_boxes(firsts, counts // 100)  # NumPy imports some modules on their first use.
    tracemalloc.start()
    try:
        result = as_lazy(source).read_boxes(firsts, counts)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (result == 7).all() and peak < result.nbytes + (1 << 20)


def test_no_boxes_empty_boxes_and_boxes_of_a_scalar():
    source = Recorded(arange(3, 4), (2, 2))
    none, zeros = np.zeros((0, 2), np.int64), np.zeros((2, 2), np.int64)
    assert as_lazy(source).read_boxes(none, none).shape == (0, 0, 0)
    assert as_lazy(source).read_boxes(zeros, np.array([[0, 3], [2, 0]])).shape == (2, 2, 3)
    assert_same(as_lazy(source).read(np.s_[2:2, ::3]), arange(0, 2))
    assert source.reads == []
    no_axes = np.zeros((2, 0), np.int64)
    assert_same(as_lazy(Recorded(np.array(5), ())).read_boxes(no_axes, no_axes), np.array([5, 5]))


def test_a_box_is_never_reshaped_or_cast():
    source = Recorded(arange(4), None)
    source.array = arange(2)
    with pytest.raises(ValueError, match=r"the array gave shape \(2,\)"):
        as_lazy(source).read(np.s_[:,])
    source.array = arange(4) / 2
    with pytest.raises(TypeError, match="declares dtype int32, but gave a box of dtype float64"):
        as_lazy(source).read(np.s_[:,])
    source.array = arange(4).astype(">i4")
    assert_same(as_lazy(source).read(np.s_[:,]), arange(4))


@pytest.mark.parametrize("boxes", [1, 20])
def test_only_a_masked_element_inside_a_box_is_refused(boxes):
    x = arange(9)
    source = Recorded(np.ma.masked_equal(x, 4), (9,))
    assert_boxes(source, x, [[0], [6]] * boxes, [[3], [3]] * boxes)
    with pytest.raises(TypeError, match="masked elements"):
        assert_boxes(source, x, [[0], [3]] * boxes, [[3], [3]] * boxes)


@pytest.mark.parametrize("data", [None, 1, "text", b"bytes", [1], range(3), arange(3), object()], ids=type)
def test_ordinary_objects_are_not_lazy(data):
    assert as_lazy(data) is None


VALUES = arange(7, 5, 6).astype(np.int16)
CHUNKS = (3, 2, 4)


def write_netcdf(path, values, *, chunks=CHUNKS, file_format="NETCDF4", **attributes):
    netcdf = pytest.importorskip("netCDF4")
    with netcdf.Dataset(path, "w", format=file_format) as file:
        names = [file.createDimension(f"axis{i}", length).name for i, length in enumerate(values.shape)]
        variable = file.createVariable("x", values.dtype, names, chunksizes=chunks)
        variable[...] = values
        variable.setncatts(attributes)
    return netcdf.Dataset(path)


def write_nifti(path, values, slope=None):
    nibabel = pytest.importorskip("nibabel")
    image = nibabel.Nifti1Image(values, np.eye(4))
    image.header.set_slope_inter(slope, None if slope is None else 0)
    nibabel.save(image, path)
    return nibabel.load(path).dataobj


def write_safetensors(path, values, framework):
    pytest.importorskip("safetensors.numpy").save_file({"x": values}, path)
    return pytest.importorskip("safetensors").safe_open(path, framework).get_slice("x")


@pytest.fixture(
    params=[
        *["h5py", "h5py contiguous", "h5py astype", "zarr", "zarr sharded", "zarr rectilinear", "dask"],
        *["netCDF4", "netCDF4 classic", "netCDF4 scaled", "netCDF4 unsigned", "xarray file", "xarray dask"],
        *["nibabel", "nibabel scaled", "nibabel compressed", "safetensors numpy", "safetensors torch"],
    ]
)
def stored(request, tmp_path):
    """An array of a real library, the values that it reads as, and whether it has chunks."""
    name, _, variant = request.param.partition(" ")
    library, path = pytest.importorskip(name), tmp_path / "x"
    if name == "h5py":
        with library.File(path, "w") as file:
            dataset = file.create_dataset(
                "x", data=VALUES, chunks=None if variant == "contiguous" else CHUNKS
            )
            if variant == "astype":
                yield dataset.astype("f4"), np.float32(VALUES), True
            else:
                yield dataset, VALUES, variant != "contiguous"
    elif request.param == "zarr rectilinear":
        if not hasattr(library.Array, "read_chunk_sizes"):
            pytest.skip("this zarr has only regular chunks")
        with library.config.set({"array.rectilinear_chunks": True}):
            array = library.create_array(
                path, shape=VALUES.shape, dtype="i2", chunks=[[1, 6], [3, 2], [2, 4]]
            )
            array[...] = VALUES
            yield array, VALUES, True
    elif name == "zarr":
        shards = (6, 4, 8) if variant else None
        yield library.create_array({}, data=VALUES, chunks=CHUNKS, shards=shards), VALUES, True
    elif name == "dask":
        yield pytest.importorskip("dask.array").from_array(VALUES, ((1, 6), (3, 2), (6,))), VALUES, True
    elif name == "netCDF4":
        options, values = {
            "": ({}, VALUES),
            "classic": ({"file_format": "NETCDF3_CLASSIC", "chunks": None}, VALUES),
            "scaled": ({"scale_factor": np.float32(0.5)}, np.float32(VALUES / 2)),
            "unsigned": ({"_Unsigned": "true"}, np.uint16(VALUES)),
        }[variant]
        with write_netcdf(path, VALUES, **options) as file:
            yield file["x"], values, variant != "classic"
    elif name == "xarray":
        write_netcdf(path, VALUES, scale_factor=0.5).close()
        chunks = pytest.importorskip("dask") and {} if variant == "dask" else None
        with library.open_dataset(path, engine="netcdf4", chunks=chunks) as file:
            yield file["x"], VALUES / 2, True
    elif name == "nibabel":
        path = path.with_suffix(".nii.gz" if variant == "compressed" else ".nii")
        if variant == "scaled":
            yield write_nifti(path, VALUES, 0.5), VALUES / 2, False
        else:
            yield write_nifti(path, VALUES), VALUES, variant == "compressed"
    else:
        yield write_safetensors(path, VALUES, pytest.importorskip(variant).__name__), VALUES, False


@pytest.mark.frameworks
def test_each_library_gives_its_own_values(stored):
    source, values, _ = stored
    lazy, rng = as_lazy(source), np.random.default_rng(SEED)
    assert (lazy.shape, lazy.dtype) == (values.shape, values.dtype)
    for index in [np.s_[:, :, :], np.s_[1:6:2, 4:, ::4], np.s_[3:3, :, :], np.s_[6 :: 1 << 62, :1, 5:]]:
        box = lazy.read(index)
        assert type(box) is np.ndarray
        assert_same(box, values[index])
    for boxes in (1, 3, 20):
        assert_boxes(source, values, *random_boxes(rng, values.shape, boxes))


@pytest.mark.frameworks
def test_boxes_in_one_chunk_of_each_library_share_a_read(stored, monkeypatch):
    source, values, has_chunks = stored
    reads, fetch = [], lazy_module.Lazy._fetch
    monkeypatch.setattr(lazy_module.Lazy, "_fetch", lambda *given: reads.append(given) or fetch(*given))
    assert_boxes(source, values, [[1, 0, 2], [2, 1, 3]], [[1, 1, 1]] * 2)
    assert len(reads) == (1 if has_chunks else 2)


@pytest.mark.frameworks
def test_an_xarray_in_memory_is_not_lazy(tmp_path):
    xarray = pytest.importorskip("xarray")
    assert as_lazy(xarray.DataArray(VALUES)) is None
    write_netcdf(tmp_path / "x", VALUES).close()
    with xarray.open_dataset(tmp_path / "x", engine="netcdf4") as file:
        assert as_lazy(file) is None and as_lazy(file["x"].load()) is None


@pytest.mark.frameworks
def test_missing_values_of_netcdf_are_refused(tmp_path):
    with write_netcdf(tmp_path / "x", VALUES, missing_value=np.int16(1)) as file:
        assert_boxes(file["x"], VALUES, [[0, 0, 0], [0, 0, 2]], [[1, 1, 1]] * 2)
        with pytest.raises(TypeError, match="masked elements"):
            as_lazy(file["x"]).read(np.s_[:, :, :])


@pytest.mark.frameworks
def test_characters_that_netcdf_joins_are_read_whole(tmp_path):
    with write_netcdf(tmp_path / "x", np.full((2, 3), b"a"), chunks=None, _Encoding="ascii") as file:
        assert as_lazy(file["x"]) is None


@pytest.mark.frameworks
def test_dask_keeps_its_masks_and_its_real_dtype():
    dask = pytest.importorskip("dask.array")
    numbers = dask.arange(4, chunks=2)
    masked = as_lazy(dask.ma.masked_equal(numbers, 3))
    assert_same(masked.read(np.s_[:3,]), np.arange(3))
    with pytest.raises(TypeError, match="masked elements"):
        masked.read(np.s_[1:,])
    with pytest.raises(TypeError, match="declares dtype int64"):
        as_lazy(numbers.map_blocks(lambda block: block / 2, dtype=int)).read(np.s_[:,])
    assert as_lazy(numbers[numbers > 1]) is None


@pytest.mark.frameworks
@pytest.mark.parametrize("shape", [(1 << 20,), (1024, 1024), (64, 128, 128)])
def test_finding_the_dtype_of_safetensors_reads_nothing(tmp_path, shape):
    source = write_safetensors(tmp_path / "x", np.ones(shape, np.uint8), "numpy")
    tracemalloc.start()
    try:
        dtype = as_lazy(source).dtype
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert dtype == np.uint8 and peak < 1 << 18


@pytest.mark.frameworks
@pytest.mark.parametrize("shape", [(), (0, 3)])
def test_a_scalar_and_an_empty_array_of_safetensors(tmp_path, shape):
    values = np.full(shape, 3, np.float32)
    lazy = as_lazy(write_safetensors(tmp_path / "x", values, "numpy"))
    assert_same(lazy.read((slice(None),) * len(shape)), values)
