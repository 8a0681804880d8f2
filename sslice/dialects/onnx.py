"""ONNX: Slice by the text of opset 13, Gather of one index, and model files."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING, Any

from sslice._indexing.index import integer

from ._files.errors import require
from ._files.nodes import SliceNode
from ._translate.errors import Untranslatable
from ._translate.helpers import Step
from ._translate.operators import NoIndex, Operator, distinct_axes
from ._translate.part import INT32_MAX, INT64_MAX, INT64_MIN, AxisPart
from ._translate.selection import Entry, Selection, input_shape, parts_of, whole_axes
from ._translate.shapes import Shape, axis_numbers, known_sizes
from ._translate.target import Target, in_two
from ._translate.unknown_rank import order_depends_on_rank, stand_in_for_axes
from ._translate.values import Bound, Value, listed

# Annotations with these names are quoted, since `inspect.signature` would evaluate them.
if TYPE_CHECKING:
    from onnx import ModelProto as _ModelProto
    from onnx import NodeProto as _NodeProto

__all__ = ["Gather", "Slice", "read", "write"]


@dataclass(frozen=True, repr=False)
class Slice(Operator):
    """A range on each of `axes` (by default the first ones). The rank never changes.

    Bounds wrap and clamp as in NumPy, except that a backward start before the axis is clamped to 0.
    """

    starts: Sequence[Bound]
    ends: Sequence[Bound]
    axes: Sequence[int] | None = None
    steps: Sequence[int] | None = None

    _run_time_lists = ("starts", "ends")

    def _check(self) -> None:
        self._require_same_length("starts", "ends", "axes", "steps")
        self._require_nonzero("steps")

    @property
    def _axes(self) -> Sequence[int]:
        return self.axes or range(len(self.starts))

    @property
    def _steps(self) -> Sequence[int]:
        return self.steps or [1] * len(self.starts)

    def _read(self, shape: Shape) -> Sequence[Entry | NoIndex]:
        if len(self.starts) > len(shape):
            raise IndexError(f"starts has length {len(self.starts)}, but the input has rank {len(shape)}")
        entries: list[Entry | NoIndex] = [*whole_axes(shape)]
        axes = distinct_axes(self._axes, len(shape))
        for axis, start, end, step in zip(axes, self.starts, self.ends, self._steps, strict=True):
            entries[axis] = _entry(known_sizes(shape)[axis], start, end, step)
        return entries

    def _stand_in(self) -> Shape:
        return stand_in_for_axes(self._axes)

    def _at_unknown_rank(self) -> Sequence[Operator]:
        if not order_depends_on_rank(self._axes):
            return [self]
        rows = list(zip(self.starts, self.ends, self._axes, self._steps, strict=True))
        from_the_front = [row for row, axis in zip(rows, self._axes, strict=True) if axis >= 0]
        from_the_back = [row for row, axis in zip(rows, self._axes, strict=True) if axis < 0]
        return [_from_rows(from_the_front), _from_rows(from_the_back)]


@dataclass(frozen=True, repr=False)
class Gather(Operator):
    """Gather with one scalar index: the element at `position` along `axis`, which is dropped."""

    position: int
    axis: int = 0

    _entries_name = "index"

    def _converted(self, name: str, value: Any, default: object) -> object:
        return integer(value, name)

    def _read(self, shape: Shape) -> Sequence[Entry]:
        entries = whole_axes(shape)
        (axis,) = distinct_axes([self.axis], len(shape))
        entries[axis] = self.position
        return entries

    def _stand_in(self) -> Shape:
        return stand_in_for_axes([self.axis])


def read(model: "_ModelProto | str | PathLike[str]") -> list[SliceNode]:  # noqa: UP037
    """Find every Slice of a model, and every Gather with one constant scalar index.

    A bound that constants and known sizes fix is a number. Any other is `Value("t#i")`, for entry `i` of the
    tensor `t`. Subgraphs and functions are searched too. The model is not changed.

    Raises
    ------
    ImportError
        Without the extra `sslice[onnx]`.
    ValueError
        If the file is cut short, or of another format.
    """
    require("onnx", extra="onnx")
    from ._files.onnx_reading import read_slices

    return read_slices(model)


def write(steps: Iterable[Step], input: str, output: str, opset: int = 13) -> "list[_NodeProto]":  # noqa: UP037
    """Make the nodes that compute the tensor `output` from the tensor `input`.

    `steps` is a list of ONNX's operators and helpers, as from `translate(..., to="onnx")`. `Value("t#i")` is
    wired to entry `i` of the tensor `t`, and `Value("t")` to a tensor that holds one integer.

    Raises
    ------
    ImportError
        Without the extra `sslice[onnx]`.
    Untranslatable
        If a step needs a later opset.
    """
    require("onnx", extra="onnx")
    from ._files.onnx_writing import write_nodes

    return write_nodes(steps, input, output, opset)


def _from_rows(rows: Sequence[tuple[Bound, Bound, int, int]]) -> Slice:
    """Each row is the start, end, axis and step of one entry."""
    starts, ends, axes, steps = zip(*rows, strict=True)
    return Slice(starts, ends, axes, steps)


def _entry(size: int | None, start: Bound, end: Bound, step: int) -> slice | NoIndex:
    if step < 0 and size is not None and isinstance(start, int):
        return slice(0 if start < -size else start, end, step)
    if not _clamping_shows(size, start, end, step):
        return slice(start, end, step)
    needs = f"a number for {start}" if isinstance(start, Value) else "a known size"
    return NoIndex(
        f"needs {needs}, because a backward start before the axis takes element 0, unlike in NumPy"
    )


def _clamping_shows(size: int | None, start: Bound, end: Bound, step: int) -> bool:
    """Whether, on some size or value, ONNX takes element 0 where NumPy takes nothing."""
    before = (isinstance(bound, Value) or bound < -(size or 1) for bound in (start, end))
    return step < 0 and size != 0 and all(before)


def _end(part: AxisPart) -> Bound:
    _, stop = part.bounds
    if stop is None:
        return INT64_MAX if part.step > 0 else INT64_MIN
    # onnxruntime reads INT32_MAX as an open end, in either direction.
    if stop == INT32_MAX and part.size is not None and part.size > INT32_MAX:
        return INT32_MAX - part.size
    return stop


def _undisputed(part: AxisPart) -> tuple[slice, slice] | None:
    """Crop forwards and then step back, where a backward slice might reach one of the disputed corners."""
    end = _end(part)
    start_may_clamp = part.length is None and _clamping_shows(part.size, part.bounds[0], end, part.step)
    end_may_look_open = part.step < 0 and (end == INT32_MAX or isinstance(end, Value))
    if not start_may_clamp and not end_may_look_open:
        return None
    if part.values:
        raise Untranslatable(
            f"axis {part.axis} runs backwards with {listed(part.values)}, which may reach a corner where "
            "ONNX or onnxruntime differs from NumPy"
        )
    crop = slice(None if part.stop is None else part.stop + 1, part.start + 1 or None)
    return crop, slice(None, None, part.step)


def _operator_for(selection: Selection) -> Slice:
    numbered = zip(axis_numbers(input_shape(selection)), parts_of(selection), strict=True)
    rows = [(part.bounds[0], _end(part), axis, part.step) for axis, part in numbered if not part.is_whole]
    return _from_rows(rows)


TARGET = Target(
    write=_operator_for,
    split=lambda parts: in_two(parts, _undisputed),
    needs_rank=False,
    takes_values=True,
    passes_through=Slice,
)
