"""The four helper operators that every framework has in some form."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from math import prod
from typing import Any

from sslice._functions import copy
from sslice._operand import as_operand

from ._operator import BAD_INPUT, INT64_MAX, Operator, Parameters, blame, distinct_axes
from ._selection import MAX_RANK, Entry, Shape, read_shape


@dataclass(frozen=True, repr=False)
class _OnAxes(Operator):
    axes: Sequence[int]

    _entries_name = "axes"


class Squeeze(_OnAxes):
    """Remove `axes`, each of which has length 1."""

    def _read(self, shape: Shape) -> Sequence[Entry]:
        axes = distinct_axes(self.axes, len(shape))
        for axis in axes:
            if shape[axis] not in (1, None):
                raise ValueError(f"axes names axis {axis}, whose length is {shape[axis]} and not 1")
        return [0 if axis in axes else slice(None) for axis in range(len(shape))]


class Unsqueeze(_OnAxes):
    """Insert axes of length 1. `axes` are their positions in the result."""

    def _read(self, shape: Shape) -> Sequence[Entry]:
        rank = len(shape) + len(self.axes)
        axes = distinct_axes(self.axes, rank)
        return [None if axis in axes else slice(None) for axis in range(rank)]


class Reverse(_OnAxes):
    """Reverse the order of the elements along `axes`."""

    def _read(self, shape: Shape) -> Sequence[Entry]:
        axes = distinct_axes(self.axes, len(shape))
        return [slice(None, None, -1 if axis in axes else 1) for axis in range(len(shape))]


@dataclass(frozen=True, repr=False)
class Reshape(Parameters):
    """The same elements in another shape. One size may be -1, for "the rest"; 0 is a length of 0."""

    shape: Sequence[int]

    def _check(self) -> None:
        self._require_between(-1, INT64_MAX, "shape")
        if len(self.shape) > MAX_RANK:
            raise ValueError(f"shape has more than {MAX_RANK} axes")
        if -1 in self.shape and (self.shape.count(-1) > 1 or 0 in self.shape):
            raise ValueError(f"shape {self.shape} is ambiguous: it may hold one -1, and then no 0")

    def output_shape(self, shape: Iterable[int | None]) -> Shape:
        """The shape of the result. The -1 is None if the input has an unknown size."""
        try:
            count = element_count(read_shape(shape))
            given = prod(size for size in self.shape if size != -1)
            if count is not None and (count % given if -1 in self.shape else count != given):
                raise ValueError(f"shape {self.shape} does not hold the input's {count} elements")
        except BAD_INPUT as error:
            raise blame(self._name, error) from None
        return tuple((count and count // given) if size == -1 else size for size in self.shape)

    def __call__(self, x: Any, *, out: Any = None) -> Any:
        """Copy `x` into a new Tensor of this shape, or into `out`."""
        array = as_operand(x)
        self.output_shape(array.shape)
        return copy(array.reshape(self.shape), out=out)


def element_count(shape: Shape) -> int | None:
    known = prod(size for size in shape if size is not None)
    return None if known and None in shape else known


def reshaping(
    have: Shape, want: Shape, dropped: Collection[int] = (), added: Collection[int] = ()
) -> list[Operator | Reshape] | None:
    """The fewest operators that turn one shape into the other, or None if unknown sizes prevent it.

    Among neighbouring axes of length 1, those in `dropped` and `added` are the ones to come and go.
    """
    sizes = [-1 if size is None else size for size in want]
    if [size for size in have if size != 1] != [size for size in want if size != 1]:
        ambiguous = -1 in sizes and (sizes.count(-1) > 1 or 0 in sizes)
        return None if ambiguous else [Reshape(sizes)]
    squeezed, unsqueezed = _spare_ones(have, want, dropped), _spare_ones(want, have, added)
    # Reshape is avoided where it would hold a 0, which ONNX reads as "as in the input".
    if squeezed and unsqueezed and sizes.count(-1) <= 1 and 0 not in sizes:
        return [Reshape(sizes)]
    return [operator(axes) for operator, axes in ((Squeeze, squeezed), (Unsqueeze, unsqueezed)) if axes]


def _spare_ones(shape: Shape, other: Shape, preferred: Collection[int]) -> list[int]:
    """The axes of length 1 that `shape` has and `other` lacks: (5, 1, 1, 7) against (5, 1, 7) has one."""
    spare: list[int] = []
    for run, other_run in zip(_runs_of_ones(shape), _runs_of_ones(other), strict=True):
        spare += sorted(run, key=lambda axis: axis in preferred)[len(other_run) :]
    return sorted(spare)


def _runs_of_ones(shape: Shape) -> list[list[int]]:
    """The axes of length 1 before, between and after the other axes."""
    runs: list[list[int]] = [[]]
    for axis, size in enumerate(shape):
        if size == 1:
            runs[-1].append(axis)
        else:
            runs.append([])
    return runs
