"""The public calls on the lazy arrays of real libraries."""

import tracemalloc

import numpy as np
import pytest
from arrays import CALLS, SEED, arange, assert_same

import sslice
from sslice import Tensor, dialects

pytestmark = pytest.mark.frameworks


def assert_ndarray(result, expected):
    assert type(result) is np.ndarray
    assert_same(result, expected)


def netcdf_variable(path, values, **attributes):
    netcdf = pytest.importorskip("netCDF4")
    with netcdf.Dataset(path / "x.nc", "w") as file:
        names = [file.createDimension(f"axis{i}", length).name for i, length in enumerate(values.shape)]
        variable = file.createVariable("x", values.dtype, names, fill_value=-9999)
        variable[...] = values
        variable.setncatts(attributes)
    return netcdf.Dataset(path / "x.nc")["x"]


def nibabel_proxy(path, values, slope=None):
    nibabel = pytest.importorskip("nibabel")
    image = nibabel.Nifti1Image(values, np.eye(4))
    image.header.set_slope_inter(slope, None if slope is None else 0)
    nibabel.save(image, path / "x.nii")
    return nibabel.load(path / "x.nii", mmap=False).dataobj


def safetensors_slice(path, values):
    pytest.importorskip("safetensors.numpy").save_file({"x": values}, path / "x.safetensors")
    return pytest.importorskip("safetensors").safe_open(path / "x.safetensors", "numpy").get_slice("x")


def xarray_of_file(path, values):
    netcdf_variable(path, values).group().close()
    xarray = pytest.importorskip("xarray")
    return xarray.open_dataset(path / "x.nc", engine="netcdf4", mask_and_scale=False)["x"]


def rectilinear_zarr(path, values):
    zarr = pytest.importorskip("zarr")
    if not hasattr(zarr.Array, "read_chunk_sizes"):
        pytest.skip("this zarr has only regular chunks")
    chunks = [[1, length // 3, length - 1 - length // 3] for length in values.shape]
    with zarr.config.set({"array.rectilinear_chunks": True}):
        array = zarr.create_array(path / "x", shape=values.shape, dtype=values.dtype, chunks=chunks)
        array[...] = values
    return array


STORES = [netcdf_variable, nibabel_proxy, safetensors_slice, xarray_of_file, rectilinear_zarr]


@pytest.mark.parametrize("store", STORES)
def test_every_call(store, tmp_path):
    x = arange(3, 4)
    stored = store(tmp_path, x)
    for call, reference in CALLS.values():
        assert_ndarray(call(stored), reference(x))
    assert_ndarray(sslice.stack([stored, x]), np.stack([x, x]))
    assert_ndarray(dialects.onnx.Slice([1], [2])(stored), x[1:2])
    for pad in (-1, "edge", "reflect", "wrap"):
        options = {"begin": [[-2, 1], [1, 3]], "size": [4, 6], "flip": [True, False], "pad": pad}
        assert_ndarray(sslice.crop(stored, **options), sslice.crop(x, **options))


@pytest.mark.parametrize("store", STORES)
def test_a_small_box_does_not_read_the_whole_array(store, tmp_path):
    x = arange(1500, 1500)
    stored = store(tmp_path, x)
    sslice.slice(stored, [0, 0], [1, 1])  # A library may import modules on its first read.
    tracemalloc.start()
    try:
        box, boxes = sslice.slice(stored, [5, 7], [2, 3]), sslice.crop(stored, [[5, 7], [9, 9]], [2, 3])
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert_ndarray(box, x[5:7, 7:10])
    assert_ndarray(boxes, np.stack([box, x[9:11, 9:12]]))
    assert peak < x.nbytes // 2


def test_scaled_values_keep_the_dtype_that_their_library_gives(tmp_path):
    x = arange(3, 4).astype(np.int16)
    assert_ndarray(sslice.slice(nibabel_proxy(tmp_path, x, slope=0.5), 1), x[1:] / 2)
    variable = netcdf_variable(tmp_path, x, scale_factor=np.float32(0.5))
    assert_ndarray(sslice.crop(variable, 1, 2), np.float32(x[1:] / 2))


@pytest.mark.parametrize("library", ["netCDF4", "dask"])
def test_a_missing_value_is_refused_only_inside_a_box(library, tmp_path):
    x = np.int32([1, 2, -9999, 4])
    if library == "dask":
        dask = pytest.importorskip("dask.array")
        stored = dask.ma.masked_equal(dask.from_array(x), -9999)
    else:
        stored = netcdf_variable(tmp_path, x)
    out = np.zeros_like(x)
    for call in (
        Tensor,
        lambda x: sslice.copy(x, out=out),
        lambda x: sslice.crop(x, 0, 4, out=out),
        lambda x: sslice.stack([x, x]),
        lambda x: sslice.copy([x]),
    ):
        with pytest.raises(TypeError, match="masked elements"):
            call(stored)
    assert not out.any()
    assert_ndarray(sslice.slice(stored, 0, 2), x[:2])
    assert_ndarray(sslice.crop(stored, [0, 3], 1), np.int32([[1], [4]]))


def test_a_dask_array_that_declares_the_wrong_dtype_is_not_cast():
    halves = pytest.importorskip("dask.array").arange(4, chunks=2).map_blocks(lambda b: b / 2, dtype=int)
    for call in (sslice.copy, lambda x: sslice.crop(x, [0, 1], 2), lambda x: sslice.stack([x])):
        with pytest.raises(TypeError, match="declares dtype int64, but gave a box of dtype float64"):
            call(halves)


def test_a_thousand_boxes_of_four_chunks_take_at_most_four_reads(tmp_path, monkeypatch):
    h5py = pytest.importorskip("h5py")
    x, corners = arange(512, 512), np.random.default_rng(SEED).integers(-8, 512, (1000, 2))
    reads, read = [], h5py.Dataset.__getitem__
    with h5py.File(tmp_path / "x", "w") as file:
        stored = file.create_dataset("x", data=x, chunks=(256, 256), compression="gzip")
        monkeypatch.setattr(h5py.Dataset, "__getitem__", lambda *given: reads.append(given) or read(*given))
        result = sslice.crop(stored, corners, [16, 16], pad="reflect")
    assert_ndarray(result, sslice.crop(x, corners, [16, 16], pad="reflect"))
    assert 1 <= len(reads) <= 4


def test_an_xarray_in_memory_is_never_indexed(monkeypatch):
    xarray = pytest.importorskip("xarray")
    x = arange(5, 4)
    labelled = xarray.DataArray(x)
    for kind in (xarray.DataArray, xarray.Variable):
        monkeypatch.setattr(kind, "__getitem__", lambda *_: pytest.fail("it was indexed"))
    assert_ndarray(sslice.crop(labelled, [0, 3], 2), np.stack([x[:2], x[3:]]))
