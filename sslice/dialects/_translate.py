"""From any operators or NumPy indices to any dialect: selections, then stages, then operators."""

from collections.abc import Iterator
from typing import Any

# Each registers its target.
from . import directml, mps, nnapi, onednn, onnx, tensorflow, tfjs, tflite, tflite_micro, webnn  # noqa: F401
from ._chains import Source, by_input_shape, fused, read_sources, simplified
from ._layout import Reshape, reshaping
from ._merging import within_rank
from ._operator import Operator
from ._parameters import blaming
from ._part import ANY_AXES
from ._run_time import in_targets_terms, is_run_time_box
from ._selection import (
    Selection,
    Shape,
    ShapeLike,
    Untranslatable,
    input_shape,
    kept,
    parts_of,
    read_shape,
    result_shape,
    undropped,
    unnamed,
    with_parts,
)
from ._target import TARGETS, Target
from ._values import listed

_MAX_SQUEEZE_RANK = 8  # LiteRT's


def translate(source: Any, shape: ShapeLike, to: str) -> list[Operator | Reshape]:
    """Rewrite a slice for another framework.

    Parameters
    ----------
    source : Operator, helper or NumPy basic index, or a list of those to apply in order
    shape : sequence of int, str or None, or None
        The input's shape, with None or a name for an unknown size. None itself is an unknown rank.
    to : str
        The name of a dialect, such as "onnx".

    Returns
    -------
    list
        The target's operators, and `Reshape`, `Squeeze`, `Unsqueeze` and `Reverse`, to apply in order.
        They equal `source` on every size, rank and `Value` for which it is valid. An identity gives an
        empty list.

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
    with blaming(f"translate to {to}"):
        target, sources, sizes = TARGETS[to], read_sources(source), read_shape(shape)
        try:
            pieces = by_input_shape(sources, None if sizes is None else unnamed(sizes))
            return [operator for piece in pieces for operator in _operators(*piece, target)]
        except Untranslatable as refusal:
            values = [value for source in sources for value in source._values]
            if values and all(type(source) is target.passes_through for source in sources):
                for operator in sources:
                    sizes = operator.output_shape(sizes)  # refuses one that is not valid
                return sources
            if values and not any(repr(value) in str(refusal) for value in values):
                raise Untranslatable(f"{refusal} (the source holds {listed(values)})") from None
            raise


def _operators(sources: list[Source], shape: Shape, target: Target) -> list[Operator | Reshape]:
    """One operator for each stage, with whatever reshaping it takes to join them."""
    selections = [
        simplified(selection, target.longest_axis)
        for whole_slice in fused(sources, shape, target.longest_axis)
        for selection in in_targets_terms(whole_slice, target)
    ]
    operators: list[Operator | Reshape] = []
    for selection in selections:
        for stage in filter(_needs_an_operator, _stages(selection, target)):
            operators += [*_reshaped(shape, input_shape(stage), selection), _written(stage, target)]
            shape = result_shape(stage)
    result = result_shape(selections[-1])
    operators += _reshaped(shape, result, selections[-1])
    if operators and not result and not target.has_scalars:
        raise Untranslatable("every axis is dropped, and the target would give shape (1,) for rank 0")
    return operators


def _reshaped(have: Shape, want: Shape, selection: Selection) -> list[Operator | Reshape]:
    parts = parts_of(selection)
    dropped = [axis for axis, part in enumerate(parts) if part.drop]
    added = [axis for axis, part in enumerate(kept(selection)) if part is None]
    operators = reshaping(have, want, dropped, added)
    if operators is None:
        unknown = " and ".join(f"axis {part.axis}" for part in parts if None in (part.size, part.length))
        raise Untranslatable(
            f"the target's limits call for a reshape from {have} to {want}, which cannot infer the "
            f"unknown size of {unknown}"
        )
    return operators


def _stages(selection: Selection, target: Target) -> Iterator[Selection]:
    """Selections that each fit one operator. Dropped and new axes that they lack are left to reshaping."""
    parts = parts_of(selection)
    fits = len(parts) <= target.max_rank
    if ANY_AXES in input_shape(parts) and (target.needs_rank or not fits):
        if part := next((part for part in parts if not part.is_whole), None):
            raise Untranslatable(f"the rank is unknown, and the target needs it to address axis {part.axis}")
    elif all(part.is_whole for part in parts):
        if target.in_masks and fits:
            yield target.in_masks(selection)
    else:
        stages = target.split(parts)
        for stage in stages:
            if target.in_masks and fits and stage is stages[-1] and len(stage) == len(parts):
                yield target.in_masks(with_parts(selection, stage))
            else:
                yield from within_rank(parts_of(undropped(stage)), target)


def _needs_an_operator(stage: Selection) -> bool:
    """Otherwise a Squeeze, an Unsqueeze or nothing at all does its work."""
    parts = parts_of(stage)
    if not all(part.is_whole for part in parts):
        return True
    return any(part.drop for part in parts) and (None in stage or len(parts) > _MAX_SQUEEZE_RANK)


def _written(stage: Selection, target: Target) -> Operator:
    parts = parts_of(stage)
    for part in parts:
        if (
            max(abs(value or 0) for value in (part.size, part.start, part.stop, part.step))
            > target.longest_axis
        ):
            raise Untranslatable(
                f"axis {part.axis} is longer than the target's limit of {target.longest_axis}"
            )
        span = (part.size or 0) if part.length is None else (part.length - 1) * abs(part.step) + 1
        if target.longest_range and span > target.longest_range:
            raise Untranslatable(
                f"axis {part.axis} has a range of {span} elements, and the target computes lengths exactly "
                f"only up to {target.longest_range}"
            )
    if target.box and is_run_time_box(parts):
        sizes = [part.run_time.length or (-1 if part.length is None else part.length) for part in parts]
        return target.box([part.bounds[0] for part in parts], sizes)
    return target.write(stage)
