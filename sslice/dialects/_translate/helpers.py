# mypy: disable-error-code="overload-overlap"
"""The four helper operators that every framework has in some form."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from math import prod
from typing import Any, overload

from numpy.typing import NDArray

from sslice._functions import copy
from sslice._indexing.index import MAX_RANK
from sslice._interop.arrays import as_array
from sslice._interop.types import Data, Out, Torch
from sslice._interop.untraced import untraced
from sslice._tensor import Tensor

from .._calling import with_shape
from .errors import blaming
from .operators import Operator, distinct_axes
from .parameters import Parameters
from .part import INT64_MAX
from .selection import Entry, whole_axes
from .shapes import ANY_AXES, NamedShape, Shape, ShapeLike, axis_numbers, element_count, read_shape
from .unknown_rank import stand_in_for_axes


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
            return self._result((None,) if sizes is None else sizes)

    @overload
    def __call__(self, x: Tensor, *, out: None = None) -> Tensor: ...
    @overload
    def __call__(self, x: Torch, *, out: None = None) -> Torch: ...
    @overload
    def __call__(self, x: Data, *, out: None = None) -> NDArray[Any]: ...
    @overload
    def __call__(self, x: Data, *, out: Out) -> Out: ...
    @untraced
    def __call__(self, x: Any, *, out: Any = None) -> Any:
        """Copy `x` into a new array of its kind and of this shape, or into `out`."""
        x, given = with_shape(x)
        self.output_shape(given)
        return copy(x).reshape(self.shape) if out is None else copy(as_array(x).reshape(self.shape), out=out)

    def _result(self, shape: NamedShape) -> NamedShape:
        count = element_count(shape)
        given = prod(size for size in self.shape if size != -1)
        if count is None:
            rest = _unknown_rest(shape, given)
        else:
            holds_them = count % given == 0 if -1 in self.shape else count == given
            if not holds_them:
                raise ValueError(f"shape {self.shape} does not hold the input's {count} elements")
            if count > INT64_MAX:
                raise ValueError(f"the size of shape {shape} overflows int64")
            rest = count // given if count else 0
        return tuple(rest if size == -1 else size for size in self.shape)


def _unknown_rest(shape: NamedShape, given: int) -> int | str | None:
    """The -1 keeps a size's name if it equals that size, as from ("batch", 2, 3) to (-1, 6)."""
    unknown = [size for size in shape if not isinstance(size, int)]
    known = [size for size in shape if isinstance(size, int)]
    return unknown[0] if len(unknown) == 1 and prod(known) == given else None


# An item of the list that `translate` returns. A `type` statement would not work in `isinstance`.
Step = Operator | Reshape


def reshaping(
    have: Shape, want: Shape, dropped: Collection[int] = (), added: Collection[int] = ()
) -> list[Step] | None:
    """The fewest helpers that turn one shape into the other, or None if unknown sizes prevent it.

    Among neighbouring axes of length 1, those in `dropped` and `added` are the ones to come and go.
    """
    sizes = [size if isinstance(size, int) else -1 for size in want]
    is_ambiguous = ANY_AXES in want or sizes.count(-1) > 1 or (-1 in sizes and 0 in sizes)
    if [size for size in have if size != 1] != [size for size in want if size != 1]:
        return None if is_ambiguous else [Reshape(sizes)]
    squeezed = _spare_ones(have, want, dropped)
    unsqueezed = _spare_ones(want, have, added)
    # Reshape is avoided where it would hold a 0, which ONNX reads as "as in the input".
    if squeezed and unsqueezed and not is_ambiguous and 0 not in sizes:
        return [Reshape(sizes)]
    steps: list[Step] = []
    if squeezed:
        steps.append(Squeeze(squeezed))
    if unsqueezed:
        steps.append(Unsqueeze(unsqueezed))
    return steps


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
