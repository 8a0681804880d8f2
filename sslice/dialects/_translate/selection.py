"""An index and a shape, resolved into one `AxisPart` per axis.

The core's resolver turns numbers into numbers. Here a size, the rank or a bound may be unknown, and the
answer is then a slice that holds for all of them, so this is a resolver of its own. It leaves the reading of
indices and masks to the core, and wrapping and clamping to Python's `range`. A property test holds it to the
core's answers and errors wherever everything is known.
"""

from collections.abc import Iterable, Sequence
from types import EllipsisType

from sslice._indexing.index import MAX_RANK

from .part import AxisPart
from .shapes import ANY_AXES, AnyAxes, Shape, axis_numbers, least_rank
from .values import Bound, Value

type IndexEntry = Bound | slice | EllipsisType | None
# A slice takes whatever part of it the axis has; a range takes exactly its elements, which must exist.
# An AxisPart is for what neither can say.
type Entry = IndexEntry | range | AxisPart
# The parts in axis order, with None wherever the result gains an axis.
type Selection = Sequence[AxisPart | None]


def whole_axes(shape: Shape) -> list[Entry]:
    """The index that takes everything, with one entry for each size."""
    return [... if size is ANY_AXES else slice(None) for size in shape]


def axes_taken(entries: Iterable[object]) -> int:
    return sum(entry is not None and entry is not ... for entry in entries)


def select(entries: Sequence[Entry], shape: Shape, name: str) -> Selection:
    """Resolve `entries`, which have at most one ellipsis. Errors call them `name`."""
    named = axes_taken(entries)
    if named > len(shape):
        raise IndexError(f"{name} has entries for {named} axes, but the input has rank {len(shape)}")
    selection: list[AxisPart | None] = []
    axes = zip(axis_numbers(shape), shape, strict=True)
    for position, entry in enumerate(entries):
        if entry is None:
            selection.append(None)
        elif isinstance(entry, EllipsisType):
            selection += [AxisPart.sliced(*next(axes)) for _ in range(len(shape) - named)]
        else:
            axis, size = next(axes)
            assert size is not ANY_AXES, "a stand-in has an axis for each entry"
            selection.append(_part(axis, size, entry, f"{name}[{position}]"))
    selection += [AxisPart.sliced(axis, size) for axis, size in axes]
    if (rank := least_rank(result_shape(selection))) > MAX_RANK:
        raise ValueError(f"{name} gives a result of rank {rank}; the limit is {MAX_RANK}")
    return selection


def _part(axis: int, size: int | None, entry: Bound | slice | range | AxisPart, name: str) -> AxisPart:
    if isinstance(entry, slice):
        return AxisPart.sliced(axis, size, entry)
    if isinstance(entry, range):
        return AxisPart.exact(axis, size, entry)
    if isinstance(entry, AxisPart):
        return entry._replace(axis=axis)
    return _one_element(axis, size, entry, name)._replace(drop=True)


def _one_element(axis: int, size: int | None, index: Bound, name: str) -> AxisPart:
    if size == 0 or (size is not None and isinstance(index, int) and not -size <= index < size):
        raise IndexError(f"{name} = {index} is out of range for axis {axis} (length {size})")
    if isinstance(index, Value):
        return AxisPart.sliced(axis, size, slice(index, None))._replace(length=1, form="index")
    index = index if size is None else index % size
    return AxisPart.exact(axis, size, range(index, index + 1))


def parts_of(selection: Selection) -> list[AxisPart]:
    """The selection without its new axes."""
    return [part for part in selection if part is not None]


def with_parts(selection: Selection, parts: Iterable[AxisPart]) -> Selection:
    """Other parts, with the selection's dropped and new axes."""
    replacements = iter(parts)
    return [None if part is None else next(replacements)._replace(drop=part.drop) for part in selection]


def undropped(selection: Selection) -> Selection:
    return [None if part is None else part._replace(drop=False) for part in selection]


def lengths_only(parts: list[AxisPart]) -> list[AxisPart]:
    """Parts of the same lengths from the front of each axis, which will do where there is nothing to copy."""
    return [part.whole().of_result(slice(part.length)) if part.is_known else part for part in parts]


def kept(selection: Selection) -> Selection:
    """One item for each axis of the result."""
    return [part for part in selection if part is None or not part.drop]


def input_shape(selection: Selection) -> Shape:
    return tuple(ANY_AXES if part.is_any_axes else part.size for part in parts_of(selection))


def result_shape(selection: Selection) -> Shape:
    return tuple(map(_result_size, kept(selection)))


def _result_size(part: AxisPart | None) -> int | AnyAxes | None:
    if part is None:
        return 1
    return ANY_AXES if part.is_any_axes else part.length
