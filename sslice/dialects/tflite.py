"""LiteRT (TensorFlow Lite): SLICE, STRIDED_SLICE and model files."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike

from sslice._indexing.index import MAX_MASKED_ENTRIES

from ._files.errors import require
from ._files.nodes import SliceNode
from ._translate.masks import LiteMasks, encode, within_entry_limit
from ._translate.operators import NoIndex, require_one_per_axis
from ._translate.part import INT32_MAX, AxisPart
from ._translate.selection import Entry, Selection
from ._translate.shapes import Shape, known_sizes
from ._translate.target import Target
from ._translate.values import Bound, Value
from ._translate.windows import BoxSlice

__all__ = ["Slice", "StridedSlice", "read"]


class Slice(BoxSlice):
    """TensorFlow's Slice, without its rank limit."""


@dataclass(frozen=True, repr=False)
class StridedSlice(LiteMasks):
    """TensorFlow's StridedSlice, except that a begin bit on a shrunk entry picks index 0.

    With `offset`, `end[i]` is a signed distance from the resolved start.
    """

    offset: bool = False

    def _check(self) -> None:
        super()._check()
        self._require_steps(-INT32_MAX, INT32_MAX)
        if self.offset and any(entry is None or entry is ... for entry in self._decoded()):
            raise ValueError("offset needs one entry per axis, so no ellipsis_mask or new_axis_mask")

    def _read(self, shape: Shape) -> Sequence[Entry | NoIndex]:
        if not self.offset:
            return self._decoded()
        require_one_per_axis(self.begin, "begin, with offset,", shape)
        sizes = known_sizes(shape)
        return [
            _offset_window(axis, sizes[axis], entry, self.end[axis]) if isinstance(entry, slice) else entry
            for axis, entry in enumerate(self._decoded())
        ]

    def _stand_in(self) -> Shape:
        return (None,) * len(self.begin) if self.offset else super()._stand_in()


def read(model: str | PathLike[str] | bytes) -> list[SliceNode]:
    """Find every SLICE and STRIDED_SLICE in every subgraph of a model, given its path or its bytes.

    A bound that constants and known sizes fix is a number. Any other is `Value("t#i")`, for entry `i` of the
    tensor `t`.

    Raises
    ------
    ImportError
        Without the extra `sslice[tflite]`.
    ValueError
        If the file is cut short, or of another format.
    """
    require("ai_edge_litert", extra="tflite")
    from ._files.tflite_reading import read_slices

    return read_slices(model)


def _offset_window(axis: int, size: int | None, entry: slice, distance: Bound) -> Entry | NoIndex:
    """LiteRT sizes the output by `distance` alone, so it is sound only if the copy fills it exactly."""
    if isinstance(distance, Value):
        return NoIndex(f"needs a number for {distance}, because with offset it is added to the start")
    step = entry.step or 1
    length = len(range(0, distance, step))
    if isinstance(entry.start, Value):
        onward = AxisPart.sliced(axis, size, slice(entry.start, None, step))
        return onward._replace(length=length) if length else range(0)
    if size is None:
        edge = 0 if step > 0 else -1
        start = edge if entry.start is None else entry.start
        window = range(start, start + distance, step)
        # A start counted from the far end is clamped on a short axis, which moves the window with it.
        # That cannot happen if the window ends at that end: the axis would be too short to hold it.
        if length and (start < 0) == (step > 0) and window[-1] != ~edge:
            reason = f"clamping begin[{axis}] = {start} would move the offset window"
            return NoIndex(f"needs a known size, because {reason}", shaped_like=range(length))
        return window
    start = entry.indices(size)[0]
    copied = len(range(size)[start : None if entry.stop is None else start + distance : step])
    # A surplus on axis 0 lands after the output; on any other axis it shifts the rows that follow.
    if length and (start < 0 or copied < length or (copied > length and axis > 0)):
        raise IndexError(
            f"with offset, end[{axis}] = {distance} asks for {length} elements from index {start} of axis "
            f"{axis} (length {size}); the window must lie inside the axis, have its end_mask bit if it runs "
            "back through index 0, and reach the end of the axis if it has that bit"
        )
    return range(start, start + distance, step)


def _ellipsis_position(selection: Selection) -> int | None:
    """Where `encode` puts an ellipsis, if anywhere."""
    return next((i for i, part in enumerate(selection[:-1]) if part and part.is_any_axes), None)


def _in_masks(selection: Selection) -> Selection:
    """LiteRT's ellipsis takes an axis even where it should cover none, so give it one of length 1."""
    selection = list(within_entry_limit(selection))
    if (position := _ellipsis_position(selection)) is not None:
        selection.insert(position, AxisPart.sliced(position, 1))
    return selection


def _write(selection: Selection) -> StridedSlice:
    selection = list(selection)
    if position := _ellipsis_position(selection):
        del selection[position - 1]  # the axis that was added for the ellipsis to cover
    return StridedSlice(*encode(selection))


TARGET = Target(
    write=_write,
    in_masks=_in_masks,
    max_rank=MAX_MASKED_ENTRIES,
    longest_axis=INT32_MAX,
    needs_rank=False,
    takes_values=True,
    takes_value_as_index=True,
    box=Slice,
)
