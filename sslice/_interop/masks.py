"""Find the missing values that a plain ndarray would show as numbers."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray


def is_instance(value: object, module: str, name: str) -> bool:
    """`isinstance` for a library that we must not be the one to import."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def is_masked_array(data: object) -> bool:
    return is_instance(data, "numpy.ma", "MaskedArray")


def has_masked_elements(array: NDArray[Any]) -> bool:
    if not is_masked_array(array):
        return False
    # A record's mask has a bool for each field, so it is read as bytes.
    return bool(np.ascontiguousarray(np.ma.getmask(array)).view(np.bool_).any())


def without_mask(array: NDArray[Any]) -> NDArray[Any]:
    """The array as a plain ndarray, provided that no element is masked."""
    if has_masked_elements(array):
        raise TypeError(
            "this array has masked elements, and its mask would be lost: fill them first, as with .filled()"
        )
    return np.asarray(array)
