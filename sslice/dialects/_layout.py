"""The four helper operators that every framework has in some form."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from math import prod
from typing import Any

from sslice._functions import copy
from sslice._indexing.index import MAX_RANK
from sslice._interop.arrays import as_array

from ._calling import with_shape
from ._operator import Operator, distinct_axes
from ._parameters import Parameters, blaming
from ._part import ANY_AXES, INT64_MAX
from ._selection import Entry, NamedShape, Shape, ShapeLike, axis_numbers, read_shape, unnamed, whole_axes
from ._unknown_rank import stand_in_for_axes


@dataclass(frozen=True, repr=False)
class _OnAxes(Operator):
    axes: Sequence[int]

    _entries_name = "axes"

    def _stand_in(self) -> Shape:
        return stand_in_for_axes(self.axes)


class Squeeze(_OnAxes):
    """Remove `axes`, each of which has length 1."""

    def _read(self, shape: Shape) -> Sequence[Entry]:
        entries = whole_axes(shape)
        for axis in distinct_axes(self.axes, len(shape)):
            if shape[axis] not in (1, None):
                raise ValueError(f"axes names axis {axis}, whose length is {shape[axis]} and not 1")
            entries[axis] = 0
        return entries


class Unsqueeze(_OnAxes):
    """Insert axes of length 1. `axes` are their positions in the result."""

    def _read(self, shape: Shape) -> Sequence[Entry]:
        entries = whole_axes(shape)
        for axis in sorted(distinct_axes(self.axes, len(shape) + len(self.axes))):
            entries.insert(axis, None)
        return entries

    def _stand_in(self) -> Shape:
        result = super()._stand_in()
        added = distinct_axes(self.axes, len(result))
        return tuple(size for axis, size in enumerate(result) if axis not in added)


class Reverse(_OnAxes):
    """Reverse the order of the elements along `axes`."""

    def _read(self, shape: Shape) -> Sequence[Entry]:
        entries = whole_axes(shape)
        for axis in distinct_axes(self.axes, len(shape)):
            entries[axis] = slice(None, None, -1)
        return entries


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

    def output_shape(self, shape: ShapeLike) -> NamedShape:
        """The shape of the result. On an unknown size the -1 is None, or that size's name if it equals it."""
        with blaming(self._name):
            sizes = read_shape(shape)
            return self._result((ANY_AXES,) if sizes is None else sizes)

    def __call__(self, x: Any, *, out: Any = None) -> Any:
        """Copy `x` into a new array of its kind and of this shape, or into `out`."""
        x = with_shape(x)
        self.output_shape(x.shape)
        return copy(x).reshape(self.shape) if out is None else copy(as_array(x).reshape(self.shape), out=out)

    def _result(self, shape: NamedShape) -> NamedShape:
        count = None if ANY_AXES in shape else element_count(unnamed(shape))
        given = prod(size for size in self.shape if size != -1)
        if count is not None and (count % given if -1 in self.shape else count != given):
            raise ValueError(f"shape {self.shape} does not hold the input's {count} elements")
        if count is not None and count > INT64_MAX:
            raise ValueError(f"the size of shape {shape} overflows int64")
        unknown = [size for size in shape if not isinstance(size, int)]
        is_kept = len(unknown) == 1 and prod(size for size in shape if isinstance(size, int)) == given
        rest = unknown[0] if is_kept else count and count // given
        return tuple(rest if size == -1 else size for size in self.shape)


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
    if squeezed and unsqueezed and sizes.count(-1) <= 1 and 0 not in sizes and ANY_AXES not in want:
        return [Reshape(sizes)]
    return [operator(axes) for operator, axes in ((Squeeze, squeezed), (Unsqueeze, unsqueezed)) if axes]


def _spare_ones(shape: Shape, other: Shape, preferred: Collection[int]) -> list[int]:
    """The axes of length 1 that `shape` has and `other` lacks: (5, 1, 1, 7) against (5, 1, 7) has one."""
    spare: list[int] = []
    for run, other_run in zip(_runs_of_ones(shape), _runs_of_ones(other), strict=True):
        spare += sorted(run, key=lambda axis: axis in preferred)[len(other_run) :]
    return [axis_numbers(shape)[axis] for axis in sorted(spare)]


def _runs_of_ones(shape: Shape) -> list[list[int]]:
    """The axes of length 1 before, between and after the other axes."""
    runs: list[list[int]] = [[]]
    for axis, size in enumerate(shape):
        if size == 1:
            runs[-1].append(axis)
        else:
            runs.append([])
    return runs
