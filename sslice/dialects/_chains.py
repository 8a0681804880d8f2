"""The sources of a translation, read into as few selections as they can be fused into."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from sslice._indexing.index import basic_index

from ._compose import composed
from ._layout import Reshape
from ._operator import Operator
from ._parameters import blaming
from ._part import ANY_AXES, AxisPart
from ._selection import Entry, Selection, Shape, input_shape, parts_of, result_shape, select, unnamed
from ._unknown_rank import sides, stand_in_for_index, widened
from ._values import Value, hidden, restored, values_among

Source = Operator | Reshape


@dataclass(frozen=True, repr=False)
class _NumPyIndex(Operator):
    key: Any

    _name = "NumPy"
    _entries_name = "index"

    def _converted(self, name: str, value: Any, default: object) -> object:
        entries = value if isinstance(value, tuple) else (value,)
        return tuple(map(restored, basic_index(tuple(map(hidden, entries))), entries))

    @property
    def _values(self) -> list[Value]:
        bounds = ((entry.start, entry.stop) if isinstance(entry, slice) else (entry,) for entry in self.key)
        return values_among(bound for pair in bounds for bound in pair)

    def _read(self, shape: Shape) -> Sequence[Entry]:
        return list(self.key)

    def _stand_in(self) -> Shape:
        return stand_in_for_index(self.key)


def read_sources(source: Any) -> list[Source]:
    """A list is a chain, unless NumPy would read it as an array of indices: that is refused."""
    is_chain = isinstance(source, list) and not (
        source and all(hasattr(item, "__index__") for item in source)
    )
    items = source if is_chain else [source]
    return [item if isinstance(item, Source) else _NumPyIndex(item) for item in items]


def by_input_shape(sources: list[Source], shape: Shape | None) -> Iterator[tuple[list[Source], Shape]]:
    """The chain in pieces, each with the shape of its input. Only an unknown rank gives more than one.

    `x[1:]` and `x[..., 1:]` cannot share a stand-in, since at rank 1 they slice the same axis.
    """
    if shape is not None:
        yield sources, shape
        return
    piece: list[Source] = []
    first = last = widened()
    for source in _with_stand_ins(sources):
        if ANY_AXES in last and isinstance(source, Operator):
            with blaming(source._name):
                wanted = source._stand_in()
            if (lacking := _axes_lacking(last, wanted)) is None:
                yield piece, first
                piece, first, last = [], wanted, wanted
            else:
                first, last = widened(first, *lacking), widened(last, *lacking)
        piece.append(source)
        last = result_shape(_selection(source, last))
    yield piece, first


def _with_stand_ins(sources: list[Source]) -> Iterator[Source]:
    for source in sources:
        with blaming(source._name):
            yield from source._at_unknown_rank() if isinstance(source, Operator) else [source]


def _axes_lacking(have: Shape, wanted: Shape) -> tuple[int, int] | None:
    """The axes to add at the front and at the back, or None if a valid input may not have so many."""
    if ANY_AXES not in wanted:
        return None
    front, back = (need - there for need, there in zip(sides(wanted), sides(have), strict=True))
    return None if front * back < 0 else (max(front, 0), max(back, 0))


def fused(sources: list[Source], shape: Shape, longest_axis: int) -> list[Selection]:
    """Selections to apply in order. Each starts from the last one's result, or from a reshape of it."""
    selections = [select((), shape, "source")]
    for source in sources:
        selection = simplified(_selection(source, result_shape(selections[-1])), longest_axis)
        while selections and (both := composed(selections[-1], selection)) is not None:
            selections.pop()
            selection = simplified(both, longest_axis)
        selections.append(selection)
    return selections


def _selection(source: Source, shape: Shape) -> Selection:
    with blaming(source._name):
        if isinstance(source, Reshape):
            return select((), unnamed(source._result(shape)), "source")
        return source._resolve(shape)[1]


def simplified(selection: Selection, longest_axis: int) -> Selection:
    """The same result with less to do."""
    no_data = 0 in input_shape(selection)

    def plainest(part: AxisPart) -> AxisPart:
        if no_data and part.step < 0 and part.size is not None and part.length == part.size:
            return part.rest()
        return part.simplified(longest_axis)

    simple: list[AxisPart | None] = []
    # Among neighbours of length 1, a dropped axis and a new one cancel: x[2, None] is x[2:3].
    for _, neighbours in groupby(selection, key=lambda part: part is None or part.length == 1):
        run = [part and plainest(part) for part in neighbours]
        for part in parts_of(run):
            if part.drop and not part.values and None in run:
                run.remove(None)
                run[run.index(part)] = part._replace(drop=False)
        simple += run
    return simple
