"""From any operators or NumPy indices to any dialect: selections, then cuts, then operators."""

from typing import Any

from .chains import by_input_shape, fused, read_sources, simplified
from .cuts import steps_for
from .errors import Untranslatable, blaming
from .helpers import Step
from .run_time import in_targets_terms
from .shapes import NamedShape, Shape, ShapeLike, known_sizes, read_shape
from .table import TARGETS
from .target import Target
from .values import listed


def translate(source: Any, shape: ShapeLike, to: str) -> list[Step]:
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
        target = TARGETS[to]
        sources = read_sources(source)
        sizes = read_shape(shape)
        try:
            return _translated(sources, None if sizes is None else known_sizes(sizes), target)
        except Untranslatable as refusal:
            values = [value for source in sources for value in source._values]
            if values and all(type(source) is target.passes_through for source in sources):
                _check_valid(sources, sizes)
                return sources
            if values and not any(repr(value) in str(refusal) for value in values):
                raise Untranslatable(f"{refusal} (the source holds {listed(values)})") from None
            raise


def _translated(sources: list[Step], shape: Shape | None, target: Target) -> list[Step]:
    steps: list[Step] = []
    for section, section_input in by_input_shape(sources, shape):
        selections = [
            simplified(selection, target.longest_axis)
            for fused_selection in fused(section, section_input, target.longest_axis)
            for selection in in_targets_terms(fused_selection, target)
        ]
        steps += steps_for(selections, section_input, target)
    return steps


def _check_valid(sources: list[Step], shape: NamedShape | None) -> None:
    """Raise what the first source that does not fit its input would."""
    for source in sources:
        shape = source.output_shape(shape)
