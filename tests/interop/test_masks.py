"""Whatever has masked or missing elements is refused, since an ndarray would show them as numbers."""

import collections
from fractions import Fraction

import numpy as np
import pytest
from arrays import assert_same

import sslice
from sslice import Tensor

# Each place where a call takes two numbers.
USES = [
    sslice.copy,
    Tensor,
    lambda values: Tensor(values, np.float32),
    lambda values: sslice.copy([values, values]),
    lambda values: Tensor(([values],), np.float32),
    lambda values: sslice.copy(collections.deque([values])),
    lambda values: sslice.stack([values, values]),
    lambda values: sslice.copy(np.ones((1, 2)), np.float32, scale=values),
    lambda values: sslice.crop(np.ones((1, 2)), -1, 2, pad=values),
]


def assert_refused(values):
    for use in USES:
        with pytest.raises(TypeError, match="mask would be lost"):
            use(values)


def assert_accepted(values):
    for use in USES:
        assert_same(np.asarray(use(values)), np.asarray(use(np.asarray(values))))


class Wrapper:
    """Gives NumPy an array, as a variable of netCDF4 does."""

    def __init__(self, array):
        self.array = array

    def __array__(self, dtype=None, copy=None):
        return self.array


class OwnMask(np.ndarray):
    """A masked ndarray that is not NumPy's, as astropy has."""

    mask = np.array([False, True])


@pytest.mark.parametrize(
    "values",
    [
        np.ma.array([1, 2], mask=[False, True]),
        [1.0, np.ma.masked],
        (1, np.ma.array(2, mask=True)),
        Wrapper(np.ma.array([1, 2], mask=[False, True])),
        np.arange(2).view(OwnMask),
    ],
    ids=["array", "constant", "scalar", "wrapped", "other library"],
)
def test_masked_elements_are_refused_at_any_depth(values):
    assert_refused(values)


def test_a_masked_field_of_a_record_is_refused():
    records = np.ma.array([(1, 2.0)], dtype="i4,f8")
    assert sslice.copy([records]).tolist() == [[(1, 2.0)]]
    records["f1"] = np.ma.masked
    with pytest.raises(TypeError, match="masked elements"):
        sslice.copy([records])


def test_a_mask_that_covers_nothing_is_no_loss():
    unmasked = np.ma.array([1, 2], mask=False)
    assert_accepted(Wrapper(unmasked))
    assert sslice.copy([unmasked, [3, 4]]).tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize(
    "values",
    [
        *[[], [[], []], 3, [1, 2], [[1], [2]], (0.5, 1.0), [1, 0.5], [True, False], [True, 2], [1j, 1]],
        *[[2**63], [2**63, -1], ["a", "bc"], [np.int8(1), np.int8(2)], [np.ones(2, "u1"), (1, 2)]],
        *[range(3), [range(2), Tensor([3, 4])], [bytearray(2)], [Wrapper(np.ones(2, "f2"))]],
    ],
    ids=lambda values: type(values).__name__,
)
def test_other_lists_are_read_as_numpy_reads_them(values):
    assert_same(np.asarray(sslice.copy(values)), np.asarray(values))
    assert_same(Tensor(values).numpy(), np.asarray(values))


def test_tuples_stay_records_and_objects_still_convert():
    assert Tensor([(1, Fraction(1, 2))], "i4,f4").tolist() == [(1, 0.5)]


@pytest.mark.parametrize("kind", [list, collections.deque])
def test_a_sequence_that_holds_itself_is_refused(kind):
    values = kind()
    values.extend([values, values])
    with pytest.raises(ValueError, match="nested deeper"):
        sslice.copy(values)


@pytest.mark.frameworks
def test_nulls_of_arrow():
    arrow = pytest.importorskip("pyarrow")
    for kind in (arrow.int64(), arrow.float32()):
        assert_refused(arrow.array([1, None], kind))
        assert_accepted(arrow.array([1, 2, None], kind)[:2])
    assert_refused(arrow.chunked_array([[1], [None]], arrow.int64()))
    assert_refused(arrow.DictionaryArray.from_arrays([0, 1], [1, None]))
    assert_refused(arrow.table({"x": [1, 2], "y": [1, None]}))
    assert_refused(arrow.record_batch({"x": [1, None]}))
    assert_accepted(arrow.chunked_array([[1], [2]]))
    assert_accepted(arrow.table({"x": [1.0], "y": [np.nan]}))


@pytest.mark.frameworks
@pytest.mark.parametrize("dtype", ["Int64", "Float32", "category"])
def test_missing_values_of_pandas(dtype):
    pandas = pytest.importorskip("pandas")
    column = pandas.Series([1, None], dtype=dtype)
    for values in (column, column.array, pandas.Index(column), pandas.DataFrame({"x": [1, 2], "y": column})):
        assert_refused(values)
    assert_accepted(pandas.Series([1, 2], dtype=dtype))
    assert_accepted(pandas.Series([1, np.nan]))
    assert_accepted(pandas.DataFrame([[1, np.nan]]))


@pytest.mark.frameworks
def test_nulls_of_polars():
    polars = pytest.importorskip("polars")
    assert_refused(polars.Series([1, None]))
    assert_refused(polars.DataFrame({"x": [1, 2], "y": [1, None]}))
    assert_accepted(polars.Series([1, np.nan], dtype=polars.Float64))


@pytest.mark.frameworks
def test_masks_behind_dask_and_xarray():
    dask = pytest.importorskip("dask.array")
    numbers = dask.arange(2, chunks=1)
    masked = dask.ma.masked_equal(numbers, 1)
    undeclared = numbers.map_blocks(np.ma.masked_equal, 1, meta=np.arange(0))
    for values in (masked, masked[numbers >= 0], pytest.importorskip("xarray").DataArray(undeclared)):
        with pytest.raises(TypeError, match="masked elements"):
            Tensor(values)
        with pytest.raises(TypeError, match="masked elements"):
            sslice.copy([values])
    assert Tensor(dask.ma.masked_equal(numbers, 5)).tolist() == [0, 1]
