"""Shapes in which sizes, or the number of axes, may be unknown."""

from collections.abc import Iterable
from enum import Enum
from math import prod
from typing import Final

from sslice._indexing.index import MAX_RANK, integer


class AnyAxes(Enum):
    """Stands in a shape for any number of axes, all taken whole. Only an unknown rank has it.

    The input of `x[0, ..., 1:]` is `(None, ANY_AXES, None)`.
    """

    ANY_AXES = "..."

    def __repr__(self) -> str:
        return "..."


ANY_AXES: Final = AnyAxes.ANY_AXES

# What a caller may give. None itself is an unknown rank.
type ShapeLike = Iterable[int | str | None] | None
# A string is an unknown size with a name.
type NamedShape = tuple[int | str | None, ...]
# What the translation works on.
type Shape = tuple[int | AnyAxes | None, ...]


def read_shape(shape: ShapeLike) -> NamedShape | None:
    if shape is None:
        return None
    if not isinstance(shape, Iterable) or isinstance(shape, str):
        raise TypeError(f"shape must be a sequence of sizes, with None for an unknown one, not {shape!r}")
    sizes: list[int | str | None] = []
    for axis, size in enumerate(shape):
        if axis == MAX_RANK:
            raise ValueError(f"shape has more than {MAX_RANK} axes")
        if not isinstance(size, str | None):
            size = integer(size, f"shape[{axis}]")
            if size < 0:
                raise ValueError(f"shape[{axis}] = {size} is negative; an unknown size is written None")
        sizes.append(size)
    return tuple(sizes)


def known_sizes(shape: NamedShape | Shape) -> tuple[int | None, ...]:
    """The shape with None for everything that is not a number."""
    return tuple(size if isinstance(size, int) else None for size in shape)


def element_count(shape: NamedShape | Shape) -> int | None:
    """None if it is unknown. One empty axis makes it 0, whatever the others are."""
    numbers = [size for size in shape if isinstance(size, int)]
    return prod(numbers) if len(numbers) == len(shape) or 0 in numbers else None


def least_rank(shape: Shape) -> int:
    return len(shape) - shape.count(ANY_AXES)


def axis_numbers(shape: Shape) -> list[int]:
    """Each axis by a number that holds at any rank: `(4, ANY_AXES, 5, 6)` has 0, 1, -2 and -1."""
    return [axis - len(shape) if ANY_AXES in shape[:axis] else axis for axis in range(len(shape))]
