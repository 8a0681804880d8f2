"""Random trials for the sweep."""

import math
from dataclasses import replace
from random import Random
from typing import Any

import numpy as np

from .cases import Case, Crop, Join
from .data import MIB, Shape
from .trials import Trial

ANY = ["function", "function", "function", "method", "torch"]
INTERFACES = {
    "slice": ["function", "method", "t[index]", "plan", "dialect", "torch"],
    **dict.fromkeys(["copy", "square", "convert", "crop"], ANY),
    "join": ["function", "function", "function", "torch"],
}
FLOATS = ["float16", "bfloat16", "float32", "float32", "float32", "float64"]
NUMBERS = ["uint8", "uint8", "int8", "int16", "uint16", "int32", "uint32", "int64", "uint64", *FLOATS]
# Copies depend only on the item's size. The strings stand for pixels and records of odd sizes.
ITEMS = ["uint8", "uint8", "float16", "float32", "float32", "int64", "complex128", "S3", "S6", "S12"]
NOT_FROM_NUMPY_TO_TORCH = {"bfloat16", "S3", "S6", "S12"}
LARGEST_INPUT = 768 * MIB


def draw_trial(rng: Random, kind: str, sizes: range) -> Trial:
    """A trial whose result has a number of bytes in `sizes`."""
    interface = rng.choice(INTERFACES[kind])
    while True:
        dtype, to = _draw_dtypes(rng, kind)
        itemsize = np.dtype(to or dtype).itemsize
        shape = _draw_shape(rng, sizes.start * (sizes.stop / sizes.start) ** rng.random() / itemsize)
        case = _draw_case(rng, kind, interface, dtype, shape)
        case = replace(case, to=to, **(_draw_coefficients(rng, shape) if to and kind != "square" else {}))
        out = (
            _draw_selection(rng, shape, interface)
            if interface != "t[index]" and rng.random() < 0.25
            else None
        )
        nbytes = math.prod(shape) * itemsize
        input_bytes = (
            math.prod(case.shape) * np.dtype(dtype).itemsize * (case.count if isinstance(case, Join) else 1)
        )
        largest = max(input_bytes, math.prod(out[0]) * itemsize if out else 0)
        refused = interface == "torch" and {dtype, to} & NOT_FROM_NUMPY_TO_TORCH
        if nbytes in sizes and largest <= min(LARGEST_INPUT, 64 * nbytes) and not refused:
            return Trial(case, interface, out)


def _draw_dtypes(rng: Random, kind: str) -> tuple[str, str | None]:
    if rng.random() < {"convert": 1, "crop": 0.5, "join": 0.4, "square": 0.25}.get(kind, 0):
        return rng.choice([*NUMBERS, "bool"]), rng.choice(FLOATS if kind == "square" else NUMBERS)
    return rng.choice(
        {"crop": NUMBERS, "square": [*NUMBERS, "complex64", "complex128"]}.get(kind, ITEMS)
    ), None


def _draw_coefficients(rng: Random, shape: Shape) -> dict[str, Any]:
    along = rng.randrange(-len(shape), 0)
    varies = shape[along] <= 4096 and rng.random() < 0.5

    def draw() -> Any:
        values = tuple(round(rng.uniform(0.01, 2), 3) for _ in range(shape[along] if varies else 1))
        return values if varies else values[0]

    given = {name: draw() for name in rng.choice([(), ("scale",), ("scale", "offset"), ("offset",)])}
    return given | ({"along": along} if varies and given else {})


def _draw_shape(rng: Random, items: float) -> Shape:
    """About `items` items. Many end in a short axis, as pixels and coordinates do."""
    short = [rng.choice([2, 3, 3, 4, 5, 8, 12])] if rng.random() < 0.4 else []
    weights = [rng.expovariate(1) for _ in range(rng.choice([1, 2, 2, 2, 3, 3, 4, 5]))]
    lengths = [(items / math.prod(short)) ** (weight / sum(weights)) for weight in weights]
    return (*(max(1, round(length)) for length in lengths), *short)


def _draw_case(rng: Random, kind: str, interface: str, dtype: str, shape: Shape) -> Case:
    """A case whose result has this shape."""
    if kind == "slice":
        return Case(kind, dtype, *_draw_selection(rng, shape), skew=_draw_skew(rng, interface))
    if kind == "crop":
        return _draw_crop(rng, interface, dtype, shape)
    if kind == "join":
        axis = rng.choice([axis for axis, length in enumerate(shape) if length <= 1000] or [0])
        join = "stack" if len(shape) > 1 and shape[axis] <= 1000 and rng.random() < 0.5 else "concatenate"
        count = shape[axis] if join == "stack" else math.gcd(shape[axis], rng.choice([2, 6, 12, 60, 840]))
        part = (*shape[:axis], *[shape[axis] // count] * (join == "concatenate"), *shape[axis + 1 :])
        return Join(kind, dtype, **_draw_view(rng, part, interface), join=join, axis=axis, count=count)
    case = Case(kind, dtype, **_draw_view(rng, shape, interface), square=kind == "square")
    # With no axes given, a copy would be a plain slice.
    return replace(case, axes=case.axes or tuple(range(len(shape)))) if kind == "copy" else case


def _draw_crop(rng: Random, interface: str, dtype: str, shape: Shape) -> Crop:
    one_box = len(shape) == 1 or rng.random() < 0.1
    box: list[int | None] = list(shape if one_box else shape[1:])
    if rng.random() < 0.4:
        box.insert(0, None)
    over = rng.sample(range(len(box)), rng.randint(1, min(3, len(box))))
    over += [0] if box[0] is None and 0 not in over else []
    extents = [length or rng.randint(1, 2 * shape[0]) for length in box]
    view = tuple(round(n * rng.uniform(1, 4)) if axis in over else n for axis, n in enumerate(extents))
    size = tuple(box[axis] for axis in over)
    pad = rng.choice([None, None, None, 1, "edge", "reflect", "wrap"])
    margin = 0 if pad is None else rng.randint(1, 1 + min(filter(None, size), default=0) // 2)
    fields = _draw_view(rng, view, interface, whole=pad is not None)
    if one_box:
        reach = [(view[axis] - (n or 1), margin if n else 0) for axis, n in zip(over, size, strict=True)]
        fields["begin"] = tuple(rng.randint(-outside, last + outside) for last, outside in reach)
    else:
        flip = rng.choice([None, *(entry for entry, length in enumerate(size) if length)])
        fields |= {"count": shape[0], "margin": margin, "flip": flip}
    return Crop("crop", dtype, **fields, size=size, over=tuple(over), pad=pad)


def _draw_view(rng: Random, shape: Shape, interface: str, whole: bool = False) -> dict[str, Any]:
    """The fields of a case whose view has this shape. A Tensor is contiguous."""
    fields: dict[str, Any] = {"shape": shape, "skew": _draw_skew(rng, interface)}
    if interface == "method":
        return fields
    if len(shape) > 1 and rng.random() < 0.35:
        fields["axes"] = axes = tuple(rng.sample(range(len(shape)), len(shape)))
        fields["shape"] = tuple(shape[axes.index(axis)] for axis in range(len(shape)))
    if not whole and rng.random() < 0.85:
        fields["shape"], fields["index"] = _draw_selection(rng, fields["shape"], interface)
    if interface != "torch" and rng.random() < 0.1:
        fields["broadcast"] = rng.randrange(len(fields["shape"]))
    return fields


def _draw_skew(rng: Random, interface: str) -> int:
    return rng.choice([0, 0, 0, 16, 16, 32, 48, 0 if interface == "torch" else 1])


def _draw_selection(rng: Random, shape: Shape, interface: str = "") -> tuple[Shape, Any]:
    """An array's shape, and an index that takes `shape` from it. torch's views have no negative steps."""
    power_of_two = rng.random() < 0.2
    axes: list[tuple[int, slice | int]] = []
    for count in shape:
        (step,) = rng.choices([1, -1, 2, 3, 4, -2, rng.randint(5, 32)], weights=[60, 12, 12, 5, 4, 3, 4])
        length = count * abs(step) + (rng.randint(1, 2 + count // 2) if rng.random() < 0.3 else 0)
        length = 1 << (length - 1).bit_length() if power_of_two else length
        span = (count - 1) * abs(step) + 1
        low = rng.randint(0, length - span)
        backwards = slice(low + span - 1, low - 1 if low else None, step)
        axes.append(
            (length, slice(low, low + span, abs(step)) if step > 0 or interface == "torch" else backwards)
        )
    if rng.random() < 0.15:
        length = rng.randint(2, 4)
        axes.insert(rng.randint(0, len(axes)), (length, rng.randrange(length)))
    lengths, index = zip(*axes, strict=True)
    return lengths, index
