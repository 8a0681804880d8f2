"""A case as chains of TensorFlow's operators, which LiteRT and onnxruntime have too."""

from collections.abc import Iterator
from typing import NamedTuple

from ..cases import Case, ranges, sliced_axes


class Operator(NamedTuple):
    name: str
    arguments: dict[str, list[int]]


def chains(case: Case) -> Iterator[list[Operator]]:
    """Every chain that does the case, the most general first. An integer index leaves an axis of length 1."""
    rest = [Operator("Transpose", {"perm": list(case.axes)})] if case.axes else []
    rest += [Operator("Square", {})] if case.square else []
    if sliced_axes(case):
        yield from ([selection, *rest] for selection in _selections(case))
    else:
        yield rest


def _selections(case: Case) -> Iterator[Operator]:
    positions = ranges(case.shape, case.index)
    begin = [taken.start for taken in positions]
    size = [len(taken) for taken in positions]
    strides = [taken.step for taken in positions]
    # An end of -1 would mean the last item, so "before the first" is one further than the length.
    end = [taken.stop if taken.stop >= 0 else -n - 1 for taken, n in zip(positions, case.shape, strict=True)]
    yield Operator("StridedSlice", {"begin": begin, "end": end, "strides": strides})
    if set(strides) == {1}:
        yield Operator("Slice", {"begin": begin, "size": size})
    if tuple(size) == case.shape:
        yield Operator("ReverseV2", {"axis": [axis for axis, step in enumerate(strides) if step < 0]})
