"""Shapes that stand in for an unknown rank: axes at the front, ANY_AXES, and axes at the back."""

from collections.abc import Sequence

from sslice._indexing.index import MAX_RANK

from .errors import Untranslatable
from .selection import axes_taken
from .shapes import ANY_AXES, Shape


def widened(shape: Shape = (ANY_AXES,), front: int = 0, back: int = 0) -> Shape:
    """The shape with more axes of unknown size on either side of its ANY_AXES."""
    middle = shape.index(ANY_AXES)
    return (*shape[:middle], *[None] * front, ANY_AXES, *[None] * back, *shape[middle + 1 :])


def sides(shape: Shape) -> tuple[int, int]:
    """The numbers of axes before and after ANY_AXES."""
    return shape.index(ANY_AXES), shape[::-1].index(ANY_AXES)


def stand_in_for_index(entries: Sequence[object]) -> Shape:
    middle = entries.index(...) if ... in entries else len(entries)
    return widened(front=axes_taken(entries[:middle]), back=axes_taken(entries[middle:]))


def stand_in_for_axes(axes: Sequence[int]) -> Shape:
    if order_depends_on_rank(axes):
        raise Untranslatable(f"axes {axes} count from both ends, so their order depends on the unknown rank")
    return widened((ANY_AXES,), *_reach(axes))


def order_depends_on_rank(axes: Sequence[int]) -> bool:
    """As that of (1, -2) does, which are both valid and swapped at rank 2."""
    front, back = _reach(axes)
    low_ranks = range(max(front, back), front + back)
    return any(len({axis % rank for axis in axes}) == len(axes) for rank in low_ranks)


def _reach(axes: Sequence[int]) -> tuple[int, int]:
    """How far the axes lie from the front and from the back."""
    front, back = max([-1, *axes]) + 1, -min([0, *axes])
    if max(front, back) > MAX_RANK:
        raise IndexError(f"axes {axes} are out of range for every rank up to {MAX_RANK}")
    return front, back
