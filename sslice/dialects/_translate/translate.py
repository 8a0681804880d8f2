"""From any operators or NumPy indices to any dialect: selections, then cuts, then operators."""

from collections.abc import Iterable
from typing import Any

from sslice._indexing.types import Integers

from .chains import by_input_shape, fused, read_sources, simplified
from .cuts import steps_for
from .errors import Untranslatable, blaming
from .helpers import Step
from .permuting import AxisOrder
from .run_time import in_targets_terms
from .shapes import NamedShape, Shape, ShapeLike, known_sizes, read_shape
from .table import TARGETS, TargetName
from .target import Feature, Target
from .values import listed


def translate(
    source: Any,
    shape: ShapeLike,
    to: TargetName,
    *,
    perm: Integers | None = None,
    without: Iterable[Feature] = (),
) -> list[Step]:
    """Rewrite a slice for another framework.

    Parameters
    ----------
    source : Operator, helper or NumPy basic index, or a list of those to apply in order
    shape : sequence of int, str or None, or None
        The input's shape, with None or a name for an unknown size. None itself is an unknown rank.
    to : str
        The name of a dialect, such as "onnx".
    perm : sequence of int, optional
        The list is then for the input `x.transpose(perm)`, and gives the source's result with its axes in
        that same order, less those that are dropped. `shape` is still the source's.
    without : sequence of "steps", "shrink" and "new_axes"
        What the importer or the delegate that will take the list lacks.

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
    >>> translate((slice(None), slice(1, 3)), (1, 3, 8, 8), to="tflite", perm=(0, 2, 3, 1))
    [tflite.Slice(begin=(0, 0, 0, 1), size=(1, 8, 8, 2))]
    """
    if not isinstance(to, str) or to not in TARGETS:
        raise ValueError(f"translate: to must be one of {', '.join(sorted(TARGETS))}, not {to!r}")
    with blaming(f"translate to {to}"):
        target = TARGETS[to].without(without)
        sources = read_sources(source)
        named_sizes = read_shape(shape)
        sizes = None if named_sizes is None else known_sizes(named_sizes)
        order = None if perm is None else AxisOrder.read(perm, sizes)
        try:
            return _translated(sources, sizes, order, target)
        except Untranslatable as refusal:
            values = [value for source in sources for value in source._values]
            if values and order is None and all(type(source) is target.passes_through for source in sources):
                _check_valid(sources, named_sizes)
                return sources
            if values and not any(repr(value) in str(refusal) for value in values):
                raise Untranslatable(f"{refusal} (the source holds {listed(values)})") from None
            raise


def _translated(
    sources: list[Step], shape: Shape | None, order: AxisOrder | None, target: Target
) -> list[Step]:
    if order is not None:
        # The length of perm tells an unknown rank.
        shape = (None,) * len(order.perm) if shape is None else order.transposed_shape(shape)
    steps: list[Step] = []
    for section, section_input in by_input_shape(sources, shape):
        selections = [
            simplified(selection, target.longest_axis)
            for fused_selection in fused(section, section_input, order, target.longest_axis)
            for selection in in_targets_terms(fused_selection, target)
        ]
        steps += steps_for(selections, section_input, target)
    return steps


def _check_valid(sources: list[Step], shape: NamedShape | None) -> None:
    """Raise what the first source that does not fit its input would."""
    for source in sources:
        shape = source.output_shape(shape)
