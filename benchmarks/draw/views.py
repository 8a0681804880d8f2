"""Random shapes, and random views that have them."""

import math
from random import Random
from typing import Any

from ..data import Shape

TAKE_TENSORS = ("method", "Tensor")


def draw_shape(rng: Random, items: float) -> Shape:
    """About `items` items. Many end in a short axis, as pixels and coordinates do."""
    short = [rng.choice([2, 3, 3, 4, 5, 8, 12])] if rng.random() < 0.4 else []
    weights = [rng.expovariate(1) for _ in range(rng.choice([1, 2, 2, 2, 3, 3, 4, 5]))]
    lengths = [(items / math.prod(short)) ** (weight / sum(weights)) for weight in weights]
    return (*(max(1, round(length)) for length in lengths), *short)


def draw_view(rng: Random, shape: Shape, interface: str, whole: bool = False) -> dict[str, Any]:
    """The fields of a case whose view has this shape. A Tensor is contiguous."""
    fields: dict[str, Any] = {"shape": shape, "skew": draw_skew(rng, interface)}
    if interface in TAKE_TENSORS:
        return fields
    if len(shape) > 1 and rng.random() < 0.35:
        fields["axes"] = axes = tuple(rng.sample(range(len(shape)), len(shape)))
        fields["shape"] = tuple(shape[axes.index(axis)] for axis in range(len(shape)))
    if not whole and rng.random() < 0.85:
        fields["shape"], fields["index"] = draw_selection(rng, fields["shape"], interface)
    if interface != "torch" and rng.random() < 0.1:
        fields["broadcast"] = rng.randrange(len(fields["shape"]))
    return fields


def draw_skew(rng: Random, interface: str) -> int:
    return rng.choice([0, 0, 0, 16, 16, 32, 48, 0 if interface == "torch" else 1])


def draw_selection(rng: Random, shape: Shape, interface: str = "") -> tuple[Shape, Any]:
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


def draw_open_view(rng: Random, rank: int, interface: str) -> tuple[list[int], Shape]:
    """A step for each axis of an input, and a transpose. They suit inputs of any lengths."""
    if interface in TAKE_TENSORS:
        return [1] * rank, ()
    steps = rng.choices([1, -1, 2], weights=[8, 0 if interface == "torch" else 1, 1], k=rank)
    return steps, tuple(rng.sample(range(rank), rank)) if rng.random() < 0.35 else ()
