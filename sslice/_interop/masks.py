"""Find the missing values that a plain ndarray would show as numbers."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray


def is_instance(value: object, module: str, name: str) -> bool:
    """`isinstance` for a library that we must not be the one to import."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def is_masked_array(data: object) -> bool:
    """Whether it is an ndarray with a mask, as NumPy's `MaskedArray` and astropy's `Masked` are."""
    if not isinstance(data, np.ndarray) or not hasattr(type(data), "mask"):
        return False
    return isinstance(getattr(data, "mask", None), np.ndarray | np.bool_)


def has_masked_elements(array: Any) -> bool:
    # A record's mask has a bool for each field, so it is read as bytes.
    return is_masked_array(array) and bool(np.ascontiguousarray(array.mask).view(np.bool_).any())


def without_mask(array: NDArray[Any]) -> NDArray[Any]:
    """The array as a plain ndarray, provided that no element is masked."""
    if has_masked_elements(array):
        raise TypeError(
            "this array has masked elements, and its mask would be lost: fill them first, as with .filled()"
        )
    return np.asarray(array)


def refuse_nulls(data: object) -> None:
    """Refuse a column or a table with nulls, which NumPy would read as NaN, making floats of its integers."""
    if _has_nulls(data):
        raise TypeError(
            f"this {type(data).__name__} has missing values, and its mask would be lost: fill them first, "
            "with .fill_null() or .fillna()"
        )


def _has_nulls(data: Any) -> bool:
    kind = type(data)
    if hasattr(kind, "isna"):
        return _pandas_has_nulls(data)
    if hasattr(kind, "get_columns"):  # A DataFrame of Polars.
        return any(map(_has_nulls, data.get_columns()))
    if hasattr(kind, "itercolumns"):  # A Table or a RecordBatch of Arrow.
        return any(map(_has_nulls, data.itercolumns()))
    if is_instance(data, "polars", "Series"):
        return bool(data.null_count())
    if is_instance(data, "pyarrow", "ChunkedArray"):
        return any(map(_has_nulls, data.chunks))
    if is_instance(data, "pyarrow", "Array"):
        # `null_count` leaves out the nulls among the values that an encoded array refers to.
        is_encoded = hasattr(kind, "dictionary") or hasattr(kind, "run_ends")
        return bool(data.is_null().true_count if is_encoded else data.null_count)
    return False


def _pandas_has_nulls(data: Any) -> bool:
    """`isna` also reports NaN and NaT, but in a column of NumPy's dtypes those are values like any other."""
    if is_instance(data, "pandas", "DataFrame"):
        return any(
            _is_nullable(dtype) and data.iloc[:, position].isna().any()
            for position, dtype in enumerate(data.dtypes)
        )
    return _is_nullable(getattr(data, "dtype", None)) and bool(data.isna().any())


def _is_nullable(dtype: Any) -> bool:
    has_na = is_instance(getattr(dtype, "na_value", None), "pandas.api.typing", "NAType")
    return has_na or is_instance(dtype, "pandas", "CategoricalDtype")
