"""The sources of a translation, read into as few selections as they can be fused into."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from sslice._indexing.index import basic_index

from .compose import composed
from .errors import Untranslatable, blaming
from .helpers import Reshape, Step
from .operators import Operator
from .part import AxisPart
from .permuting import AxisOrder
from .selection import Entry, Selection, input_shape, parts_of, result_shape, select
from .shapes import ANY_AXES, Shape, known_sizes
from .unknown_rank import sides, stand_in_for_index, widened
from .values import Value, hidden, restored, values_among


@dataclass(frozen=True, repr=False)
class _NumPyIndex(Operator):
    key: Any

    _name = "NumPy"
    _entries_name = "index"

    def _converted(self, name: str, value: Any, default: object) -> object:
        entries = value if isinstance(value, tuple) else (value,)
        return tuple(map(restored, basic_index(tuple(map(hidden, entries))), entries, strict=True))

    @property
    def _values(self) -> list[Value]:
        bounds = ((entry.start, entry.stop) if isinstance(entry, slice) else (entry,) for entry in self.key)
        return values_among(bound for pair in bounds for bound in pair)

    def _read(self, shape: Shape) -> Sequence[Entry]:
        return list(self.key)

    def _stand_in(self) -> Shape:
        return stand_in_for_index(self.key)


def read_sources(source: Any) -> list[Step]:
    """A list is a chain, unless NumPy would read it as an array of indices: that is refused."""
    is_list = isinstance(source, list)
    is_index_array = is_list and len(source) > 0 and all(hasattr(item, "__index__") for item in source)
    items = source if is_list and not is_index_array else [source]
    return [item if isinstance(item, Step) else _NumPyIndex(item) for item in items]


def by_input_shape(sources: list[Step], shape: Shape | None) -> Iterator[tuple[list[Step], Shape]]:
    """The chain in sections, each with the shape of its input. Only an unknown rank gives more than one.

    `x[1:]` and `x[..., 1:]` cannot share a stand-in, since at rank 1 they slice the same axis.
    """
    if shape is not None:
        yield sources, shape
        return
    section: list[Step] = []
    section_input = section_result = widened()
    for source in _with_stand_ins(sources):
        if ANY_AXES in section_result and isinstance(source, Operator):
            with blaming(source._name):
                wanted = source._stand_in()
            lacking = _axes_lacking(section_result, wanted)
            if lacking is None:
                yield section, section_input
                section = []
                section_input = section_result = wanted
            else:
                section_input = widened(section_input, *lacking)
                section_result = widened(section_result, *lacking)
        section.append(source)
        section_result = result_shape(_selection(source, section_result))
    yield section, section_input


def _with_stand_ins(sources: list[Step]) -> Iterator[Step]:
    for source in sources:
        with blaming(source._name):
            yield from source._at_unknown_rank() if isinstance(source, Operator) else [source]


def _axes_lacking(have: Shape, wanted: Shape) -> tuple[int, int] | None:
    """The axes to add at the front and at the back, or None if a valid input may not have so many."""
    if ANY_AXES not in wanted:
        return None
    front, back = (need - there for need, there in zip(sides(wanted), sides(have), strict=True))
    if min(front, back) < 0 < max(front, back):
        # The axes that one side lacks may be the very ones that the other side has to spare.
        return None
    return max(front, 0), max(back, 0)


def fused(sources: list[Step], shape: Shape, order: AxisOrder | None, longest_axis: int) -> list[Selection]:
    """Selections to apply in order. Each starts from the last one's result, or from a reshape of it.

    With an `order`, `shape` and the selections are those of the transposed input.
    """
    selections = [select((), shape, "source")]
    for source in sources:
        shape = result_shape(selections[-1])
        if order is None:
            selection = _selection(source, shape)
        else:
            selection, order = _transposed_selection(source, shape, order)
        selection = simplified(selection, longest_axis)
        while selections and (both := composed(selections[-1], selection)) is not None:
            selections.pop()
            selection = simplified(both, longest_axis)
        selections.append(selection)
    return selections


def _selection(source: Step, shape: Shape) -> Selection:
    with blaming(source._name):
        if isinstance(source, Reshape):
            return select((), known_sizes(source._result(known_sizes(shape))), "source")
        return source._resolve(shape)[1]


def _transposed_selection(source: Step, shape: Shape, order: AxisOrder) -> tuple[Selection, AxisOrder]:
    """The selection for the transposed input, and the order of its result's axes."""
    selection = _selection(source, order.source_shape(shape))
    if isinstance(source, Reshape):
        raise Untranslatable(f"the source holds {source}, after which the axes of perm have no meaning")
    return order.transposed(selection), order.after(selection)


def simplified(selection: Selection, longest_axis: int) -> Selection:
    """The same result with less to do."""
    no_data = 0 in input_shape(selection)

    def plainest(part: AxisPart) -> AxisPart:
        if no_data and part.is_known and part.only_reverses:
            return part.of_result()
        return part.simplified(longest_axis)

    simple: list[AxisPart | None] = []
    # Among neighbours of length 1, a dropped axis and a new one cancel: x[2, None] is x[2:3].
    for _, neighbours in groupby(selection, key=lambda part: part is None or part.length == 1):
        run = [None if part is None else plainest(part) for part in neighbours]
        for part in parts_of(run):
            if part.drop and not part.values and None in run:
                run.remove(None)
                run[run.index(part)] = part._replace(drop=False)
        simple += run
    return simple
