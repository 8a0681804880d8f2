"""Random trials for the sweep."""

import math
from dataclasses import replace
from random import Random
from typing import Any

import numpy as np

from ..batches import Packed, Uneven
from ..cases import Case, Join
from ..data import MIB, Shape
from ..pastes import Paste
from ..trials import Trial
from .cases import draw_case
from .views import draw_selection, draw_shape

ANY = ["function", "function", "function", "method", "torch"]
NO_METHOD = ["function", "function", "function", "Tensor", "torch"]
INTERFACES = {
    "slice": ["function", "method", "t[index]", "plan", "dialect", "torch"],
    **dict.fromkeys(["copy", "square", "convert", "crop", "bounds"], ANY),
    **dict.fromkeys(["join", "uneven", "paste"], NO_METHOD),
}
CHANCE_OF_CONVERTING = {
    "convert": 1,
    "square": 0.25,
    **dict.fromkeys(["crop", "bounds", "join", "uneven", "paste"], 0.5),
}
# The references for these kinds loop in Python over the first axis, so it is kept to this length.
LONGEST_LOOP = {"uneven": 4096, "bounds": 16384, "paste": 32768}
FLOATS = ["float16", "bfloat16", "float32", "float32", "float32", "float64"]
NUMBERS = ["uint8", "uint8", "int8", "int16", "uint16", "int32", "uint32", "int64", "uint64", *FLOATS]
# Copies depend only on the item's size. The strings stand for pixels and records of odd sizes.
ITEMS = ["uint8", "uint8", "float16", "float32", "float32", "int64", "complex128", "S3", "S6", "S12"]
NOT_FROM_NUMPY_TO_TORCH = {"bfloat16", "S3", "S6", "S12"}
LARGEST_INPUT = 768 * MIB
MOST_COEFFICIENTS = 2**20


def draw_trial(rng: Random, kind: str, sizes: range) -> Trial:
    """A trial whose result has a number of bytes in `sizes`. For a paste, the converted boxes have."""
    interface = rng.choice(INTERFACES[kind])
    while True:
        dtype, to = _draw_dtypes(rng, kind)
        itemsize = np.dtype(to or dtype).itemsize
        shape = draw_shape(rng, sizes.start * (sizes.stop / sizes.start) ** rng.random() / itemsize)
        is_batch_of_numbers = kind in ("uneven", "bounds") and len(shape) == 1
        if is_batch_of_numbers or shape[0] > LONGEST_LOOP.get(kind, math.inf):
            continue
        case = draw_case(rng, kind, interface, dtype, shape)
        case = replace(case, to=to, **(_draw_arithmetic(rng, shape) if to and kind != "square" else {}))
        target = case.canvas if isinstance(case, Paste) else shape
        has_out = interface != "t[index]" and rng.random() < 0.25
        out = draw_selection(rng, target, interface) if has_out else None
        nbytes = math.prod(shape) * itemsize
        largest = max(_input_bytes(case), math.prod(out[0] if out else target) * itemsize)
        refused = interface == "torch" and {dtype, to} & NOT_FROM_NUMPY_TO_TORCH
        if nbytes in sizes and largest <= min(LARGEST_INPUT, 64 * nbytes) and not refused:
            return Trial(case, interface, out)


def _input_bytes(case: Case) -> int:
    count = case.count if isinstance(case, Join | Uneven) else case.rows if isinstance(case, Packed) else 1
    return count * math.prod(case.shape) * np.dtype(case.dtype).itemsize


def _draw_dtypes(rng: Random, kind: str) -> tuple[str, str | None]:
    if rng.random() < CHANCE_OF_CONVERTING.get(kind, 0):
        return rng.choice([*NUMBERS, "bool"]), rng.choice(FLOATS if kind == "square" else NUMBERS)
    if kind == "square":
        return rng.choice([*NUMBERS, "complex64", "complex128"]), None
    return rng.choice(ITEMS if kind in ("slice", "copy", "join") else NUMBERS), None


def _draw_arithmetic(rng: Random, shape: Shape) -> dict[str, Any]:
    """The fields of a case for `scale`, `offset` and `clip`."""
    names = rng.choice([(), ("scale",), ("scale", "offset"), ("offset",)])
    fields: dict[str, Any] = {name: _draw_coefficient(rng) for name in names}
    axes = rng.sample(range(len(shape)), min(len(shape), rng.choice([0, 0, 1, 1, 2, 2, 3])))
    if names and len(axes) == 1 and shape[axes[0]] <= 4096:
        fields = {name: tuple(_draw_coefficient(rng) for _ in range(shape[axes[0]])) for name in names}
        fields["along"] = axes[0] - len(shape)
    elif names and len(axes) > 1 and math.prod(shape[axis] for axis in axes) <= MOST_COEFFICIENTS:
        fields["varying"] = tuple(shape[axis] if axis in axes else 1 for axis in range(min(axes), len(shape)))
    if rng.random() < 0.25:
        # Every dtype holds these ends exactly, so NumPy may clip before or after it converts.
        fields["clip"] = rng.choice([(0, None), (None, 100), (1, 6), (20, 120)])
    return fields


def _draw_coefficient(rng: Random) -> float:
    return round(rng.uniform(0.01, 2), 3)
