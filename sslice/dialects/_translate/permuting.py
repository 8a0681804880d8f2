"""The same slice for an input whose axes are in another order."""

from typing import NamedTuple

from sslice._indexing.index import integers
from sslice._indexing.types import Integers

from .errors import Untranslatable
from .selection import Selection, parts_of
from .shapes import Shape


class AxisOrder(NamedTuple):
    """Axis `i` of the translation's input is axis `perm[i]` of the source's, as in `x.transpose(perm)`."""

    perm: tuple[int, ...]

    @classmethod
    def read(cls, perm: Integers, shape: Shape | None) -> AxisOrder:
        axes = integers(perm, "perm")
        rank = len(axes) if shape is None else len(shape)
        from_the_front = tuple(axis + rank if axis < 0 else axis for axis in axes)
        if sorted(from_the_front) != list(range(rank)):
            raise ValueError(f"perm must name each of the input's {rank} axes once, but is {axes}")
        return cls(from_the_front)

    def transposed_shape(self, source_shape: Shape) -> Shape:
        return tuple(source_shape[axis] for axis in self.perm)

    def source_shape(self, transposed_shape: Shape) -> Shape:
        return tuple(transposed_shape[self.perm.index(axis)] for axis in range(len(self.perm)))

    def transposed(self, selection: Selection) -> Selection:
        if None in selection:
            raise Untranslatable("the source adds an axis, which has no place in perm")
        parts = parts_of(selection)
        return [parts[axis]._replace(axis=position) for position, axis in enumerate(self.perm)]

    def after(self, selection: Selection) -> AxisOrder:
        """The order of the source's result. Dropping axis 1 turns (0, 3, 1, 2) into (0, 2, 1)."""
        kept_axes = [axis for axis, part in enumerate(parts_of(selection)) if not part.drop]
        return AxisOrder(tuple(kept_axes.index(axis) for axis in self.perm if axis in kept_axes))
