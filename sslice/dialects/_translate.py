"""From any operator or NumPy index to any dialect: cuts, then stages, then operators."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any, NamedTuple

from sslice._indexing.index import basic_index

from ._layout import Reshape, Reverse, reshaping
from ._merging import within_rank
from ._operator import BAD_INPUT, Operator, blame
from ._selection import (
    Cut,
    Selection,
    Shape,
    Untranslatable,
    cuts_of,
    read_shape,
    result_shape,
    select,
    undropped,
)
from ._target import TARGETS, Reversal, Target


class _Step(NamedTuple):
    input_shape: Shape
    operator: Operator
    output_shape: Shape


def translate(source: Any, shape: Iterable[int | None], to: str) -> list[Operator | Reshape]:
    """Rewrite a slice for another framework.

    Parameters
    ----------
    source : Operator or NumPy basic index
    shape : sequence of int or None
        The input's shape, with None for an unknown size.
    to : str
        The name of a dialect, such as "onnx".

    Returns
    -------
    list
        The target's operators, and `Reshape`, `Squeeze`, `Unsqueeze` and `Reverse`, to apply in order.
        They equal `source` on every size for which it is valid. An identity gives an empty list.

    Raises
    ------
    Untranslatable
        If the target cannot express the slice.

    Examples
    --------
    >>> translate(slice(None, None, -3), (8,), to="webnn")
    [webnn.Slice(starts=(1,), sizes=(7,), strides=(3,)), Reverse(axes=(0,))]
    """
    if not isinstance(to, str) or to not in TARGETS:
        raise ValueError(f"translate: to must be one of {', '.join(sorted(TARGETS))}, not {to!r}")
    try:
        if isinstance(source, Operator):
            _, selection = source._resolve(shape)
        else:
            selection = select(basic_index(source), read_shape(shape), "index")
        return _operators(_simplified(selection, TARGETS[to]), TARGETS[to])
    except BAD_INPUT as error:
        raise blame(f"translate to {to}", error) from None


def _simplified(selection: Selection, target: Target) -> Selection:
    """The same result with less to do."""
    no_data = any(cut.size == 0 for cut in cuts_of(selection))

    def plainest(cut: Cut) -> Cut:
        if no_data and cut.step < 0 and cut.size is not None and cut.length == cut.size:
            return cut.rest()
        return cut.simplified(target.longest_axis)

    simple: list[Cut | None] = []
    # Among neighbours of length 1, a dropped axis and a new one cancel: x[2, None] is x[2:3].
    for _, neighbours in groupby(selection, key=lambda cut: cut is None or cut.length == 1):
        run = [cut and plainest(cut) for cut in neighbours]
        for cut in cuts_of(run):
            if cut.drop and None in run:
                run.remove(None)
                run[run.index(cut)] = cut._replace(drop=False)
        simple += run
    return simple


def _operators(selection: Selection, target: Target) -> list[Operator | Reshape]:
    """The steps, with whatever reshaping it takes to join them."""
    cuts = cuts_of(selection)
    dropped = [cut.axis for cut in cuts if cut.drop]
    kept = [cut for cut in selection if cut is None or not cut.drop]
    added = [axis for axis, cut in enumerate(kept) if cut is None]

    def reshaped(have: Shape, want: Shape) -> list[Operator | Reshape]:
        operators = reshaping(have, want, dropped, added)
        if operators is None:
            unknown = " and ".join(f"axis {cut.axis}" for cut in cuts if cut.size is None)
            raise Untranslatable(
                f"the target's limits call for a reshape from {have} to {want}, which cannot infer the "
                f"unknown size of {unknown}"
            )
        return operators

    operators: list[Operator | Reshape] = []
    shape = tuple(cut.size for cut in cuts)
    for step in _steps(selection, target):
        operators += [*reshaped(shape, step.input_shape), step.operator]
        shape = step.output_shape
    return operators + reshaped(shape, result_shape(selection))


def _steps(selection: Selection, target: Target) -> Iterator[_Step]:
    cuts = cuts_of(selection)
    idle = all(cut.is_whole for cut in cuts)
    stages = [cuts] if idle else target.split(cuts)
    for stage in stages:
        if isinstance(stage, Reversal):
            yield _Step(stage.shape, Reverse(stage.axes), stage.shape)
        elif target.fuse and stage is stages[-1] and len(stage) == len(cuts) <= target.max_rank:
            yield from _written(target.fuse(_with_cuts(selection, stage)), target)
        else:
            for merged in within_rank(cuts_of(undropped(stage)), target):
                yield from _written(merged, target)


def _with_cuts(selection: Selection, cuts: list[Cut]) -> Selection:
    """Other cuts, with the selection's dropped and new axes."""
    replacements = iter(cuts)
    return [cut and next(replacements)._replace(drop=cut.drop) for cut in selection]


def _written(stage: Selection, target: Target) -> Iterator[_Step]:
    """The stage's operator, unless a Squeeze, an Unsqueeze or nothing at all does its work."""
    cuts = cuts_of(stage)
    if all(cut.is_whole for cut in cuts) and not (None in stage and any(cut.drop for cut in cuts)):
        return
    for cut in cuts:
        if max(abs(value or 0) for value in (cut.size, cut.start, cut.stop, cut.step)) > target.longest_axis:
            raise Untranslatable(
                f"axis {cut.axis} is longer than the target's limit of {target.longest_axis}"
            )
    yield _Step(tuple(cut.size for cut in cuts), target.write(stage), result_shape(stage))
