"""What a case is: its inputs, and the result that NumPy defines for it."""

import math
import reprlib
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np

from .data import Array, Shape, random_array

# Crops take this many sets of boxes in turn, so that their data does not stay in the cache.
BOX_SETS = 64
WHOLE = slice(None)

_brief = reprlib.Repr()  # Cuts short only a long list of coefficients.
_brief.maxtuple, _brief.maxother = 8, 60


@dataclass(frozen=True, repr=False)
class Case:
    """An input is indexed, then transposed, then converted or squared."""

    name: str
    dtype: str
    shape: Shape
    index: Any = ()
    axes: Shape = ()
    _: KW_ONLY
    square: bool = False
    to: str | None = None
    scale: float | tuple[float, ...] | None = None
    offset: float | tuple[float, ...] | None = None
    along: int = -1  # The result's axis that a tuple of coefficients follows, counted from the end.
    varying: Shape = ()  # If given, each coefficient is an array of this shape, random around its value.
    clip: tuple[int | None, int | None] | None = None
    through: str = "function"  # The interface by which a column of sslice does it.
    view_is_timed: bool = False  # Taking the view always is, for a plain slice.
    skew: int = 0  # The bytes by which an input starts past a cache line.
    broadcast: int | None = None  # An axis of the input whose stride is 0.

    def __repr__(self) -> str:
        given = [field.name for field in fields(self) if getattr(self, field.name) != field.default]
        texts = (f"{name}={_brief.repr(getattr(self, name))}" for name in given)
        return f"{type(self).__name__}({', '.join(texts)})"

    @property
    def is_job(self) -> bool:
        return type(self) is not Case or self.to is not None

    @property
    def converts(self) -> bool:
        return self.to is not None

    @property
    def result_dtype(self) -> str:
        return self.to or self.dtype

    @property
    def is_slice(self) -> bool:
        return not (self.is_job or self.axes or self.square)

    @property
    def view_text(self) -> str:
        """How a timed expression gets its view, from the names that `view_names` gives."""
        if not (self.is_slice or self.view_is_timed):
            return "view"
        return ("x" if self.index == () else "x[index]") + (".transpose(axes)" if self.axes else "")

    def view_names(self, inputs: list[Array]) -> dict[str, Any]:
        views = self.views(inputs)
        return {"x": inputs[0], "index": self.index, "axes": self.axes, "view": views[0], "views": views}

    def input(self, seed: int = 0) -> Array:
        shape = tuple(1 if axis == self.broadcast else length for axis, length in enumerate(self.shape))
        x = random_array(shape, self.dtype, self.skew, seed)
        return x if self.broadcast is None else np.broadcast_to(x, self.shape)

    def inputs(self) -> list[Array]:
        return [self.input()]

    def pieces(self, inputs: list[Any]) -> list[tuple[Any, Any]]:
        """The input and the index of each view."""
        return [(x, self.index) for x in inputs]

    def views(self, inputs: list[Array]) -> list[Array]:
        return [x[index].transpose(self.axes) if self.axes else x[index] for x, index in self.pieces(inputs)]

    def gathered(self, inputs: list[Array]) -> Array:
        """The result before any arithmetic."""
        return self.views(inputs)[0]

    def expected(self, inputs: list[Array]) -> Array:
        x = self.converted(self.gathered(inputs))
        if not self.square:
            return x
        squares: Array = np.square(x)
        if x.dtype.kind == "c":  # NumPy may fuse the complex formula, and sslice never does.
            squares.real, squares.imag = x.real * x.real - x.imag * x.imag, 2 * x.real * x.imag
        return squares

    @property
    def work(self) -> str:
        """The dtype of a conversion's arithmetic."""
        wide = {"float64", "int32", "uint32", "int64", "uint64"}
        return "float64" if {self.dtype, self.to} & wide else "float32"

    @cached_property
    def coefficients(self) -> dict[str, Array]:
        """Those of "scale" and "offset" that are given, shaped to broadcast against the result."""
        given = {"scale": self.scale, "offset": self.offset}
        shape = (-1,) + (1,) * (-self.along - 1)
        coefficients = {}
        for seed, (name, value) in enumerate(given.items()):
            if isinstance(value, tuple):
                coefficients[name] = np.array(value, self.work).reshape(shape)
            elif value is not None:
                factors = np.random.default_rng(seed).uniform(0.5, 1.5, self.varying) if self.varying else 1
                coefficients[name] = np.array(value * factors, self.work)
        return coefficients

    @property
    def limits(self) -> tuple[int, int] | None:
        """What the conversion saturates at, if it has to."""
        to = np.dtype(self.result_dtype)
        if to.kind not in "iu" or (np.can_cast(self.dtype, to) and not self.coefficients):
            return None
        return np.iinfo(to).min, np.iinfo(to).max

    def converted(self, x: Array) -> Array:
        if not self.converts:
            return x
        # The inputs are small enough to be exact in the dtype of the arithmetic.
        x = x.astype(self.work) * self.coefficients.get("scale", 1) + self.coefficients.get("offset", 0)
        if self.clip:
            x = np.clip(x, *self.clip)
        return np.asarray(np.rint(x).clip(*self.limits) if self.limits else x).astype(self.result_dtype)


@dataclass(frozen=True, repr=False, kw_only=True)
class Join(Case):
    """Views of `count` separate inputs, or the `parts` of one, are stacked or concatenated."""

    join: str
    axis: int
    count: int = 1
    parts: tuple[Any, ...] = ()

    def inputs(self) -> list[Array]:
        return [self.input(seed) for seed in range(self.count)]

    def pieces(self, inputs: list[Any]) -> list[tuple[Any, Any]]:
        return [(x, index) for x in inputs for index in self.parts or [self.index]]

    def gathered(self, inputs: list[Array]) -> Array:
        views = self.views(inputs)
        return np.stack(views, self.axis) if self.join == "stack" else np.concatenate(views, self.axis)


@dataclass(frozen=True, repr=False, kw_only=True)
class Boxes(Case):
    """A case with boxes of one size along the axes `over` of an array, up to `margin` outside it."""

    size: tuple[int | None, ...]
    over: Shape
    margin: int = 0
    flip: int | None = None  # Half of the boxes are reversed along `over[flip]`.

    def random_boxes(self, shape: Shape, sets: int, count: int) -> tuple[Array, Array]:
        """Starts and flips in an array of this shape, indexed by set, box and entry of `over`."""
        rng = np.random.default_rng(0)
        margin = np.array([self.margin if size else 0 for size in self.size])
        last = np.take(shape, self.over) - [size or 1 for size in self.size]
        begins = rng.integers(-margin, last + margin + 1, (sets, count, len(self.over)))
        flips = np.zeros(begins.shape, bool)
        if self.flip is not None:
            flips[..., self.flip] = rng.random((sets, count)) < 0.5
        return begins, flips

    def box(self, shape: Shape) -> dict[int, int]:
        """The length of each axis of the array that a box keeps."""
        sizes = dict(enumerate(shape)) | dict(zip(self.over, self.size, strict=True))
        return {axis: size for axis, size in sizes.items() if size}

    @property
    def flipped_axis(self) -> int:
        """The axis of the stacked boxes that flips reverse."""
        assert self.flip is not None
        dropped = [axis for axis, size in zip(self.over, self.size, strict=True) if size is None]
        return 1 + self.over[self.flip] - sum(axis < self.over[self.flip] for axis in dropped)

    def windows_of(self, array: Array) -> Array:
        """A view whose leading axes are those of `over`, and that holds the box that starts there."""
        box = self.box(array.shape)
        starts = [array.shape[axis] - box.get(axis, 1) + 1 for axis in self.over]
        strides = [array.strides[axis] for axis in (*self.over, *box)]
        return np.lib.stride_tricks.as_strided(array, [*starts, *box.values()], strides)


@dataclass(frozen=True, repr=False, kw_only=True)
class Crop(Boxes):
    """`count` random boxes of the view, or one box at `begin`."""

    count: int = 1
    begin: Shape = ()
    pad: Any = None  # A mode, or an input value. The index must take the padded axes whole.

    def boxes(self, shape: Shape) -> tuple[Array, Array]:
        """Every set's starts and flips in a view of this shape, indexed by set, box and entry of `over`."""
        if self.begin:
            return np.array([[self.begin]]), np.zeros((1, 1, len(self.over)), bool)
        sets = min(BOX_SETS, math.ceil(2**20 / self.count))  # A million boxes sweep the cache anyway.
        return self.random_boxes(shape, sets, self.count)

    def gathered(self, inputs: list[Array]) -> Array:
        """The first set of boxes."""
        x, begins, flips = self.padded(inputs)
        boxes: Array = self.windows(x)[tuple(begins[0].T)]
        if self.flip is not None:
            boxes[flips[0]] = np.flip(boxes[flips[0]], self.flipped_axis)
        return boxes[0] if self.begin else boxes

    def padded(self, inputs: list[Array]) -> tuple[Array, Array, Array]:
        """What the other libraries start from: an input that holds every box, and the boxes in it."""
        (x,), (view,) = inputs, self.views(inputs)
        begins, flips = self.boxes(view.shape)
        if self.pad is not None:
            x = np.pad(x, self.pad_widths(view.shape), **pad_options(self.pad))
            begins = begins - begins.min((0, 1)).clip(max=0)
        return x, begins, flips[..., self.flip or 0].copy()

    def pad_widths(self, shape: Shape) -> Array:
        """For each axis of the input, how far the boxes reach before and after a view of this shape."""
        begins, _ = self.boxes(shape)
        before = -begins.min((0, 1))
        after = begins.max((0, 1)) + [size or 1 for size in self.size] - np.take(shape, self.over)
        widths = np.zeros((len(self.shape), 2), int)
        widths[np.take(self.axes or range(len(widths)), self.over)] = np.column_stack([before, after]).clip(0)
        return widths

    def windows(self, x: Array) -> Array:
        """The windows of an input's view."""
        return self.windows_of(self.views([x])[0])


def pad_options(pad: Any) -> dict[str, Any]:
    """A mode or a constant, as the keywords of `np.pad`."""
    return {"mode" if isinstance(pad, str) else "constant_values": pad}


def overlap(
    begin: Sequence[int], size: Sequence[int | None], axes: Sequence[int], shape: Sequence[int]
) -> tuple[tuple[Any, ...], tuple[slice, ...]]:
    """The part that a box shares with an array, as an index into the array and one into the box."""
    in_array: list[Any] = [WHOLE] * len(shape)
    in_box: list[slice | None] = [WHOLE] * len(shape)
    for start, count, axis in zip(begin, size, axes, strict=True):
        if count is None:
            in_array[axis], in_box[axis] = start, None
            continue
        first = start if start > 0 else 0
        last = max(first, min(start + count, shape[axis]))
        in_array[axis], in_box[axis] = slice(first, last), slice(first - start, last - start)
    # The ellipsis makes even a single element a view.
    return (*in_array, ...), tuple(filter(None, in_box))


def ranges(shape: Shape, index: Any, keep_dropped: bool = True) -> list[range]:
    """The positions that an index takes from each axis."""
    entries = list(np.index_exp[index])
    gap = entries.index(...) if ... in entries else len(entries)
    given = len(entries) - entries.count(...)
    entries[gap : gap + 1] = [slice(None)] * (len(shape) - given)
    taken = (range(length)[entry] for length, entry in zip(shape, entries, strict=True))
    if not keep_dropped:
        return [axis for axis in taken if isinstance(axis, range)]
    return [axis if isinstance(axis, range) else range(axis, axis + 1) for axis in taken]


def sliced_axes(case: Case) -> list[int]:
    taken = ranges(case.shape, case.index)
    return [axis for axis, length in enumerate(case.shape) if taken[axis] != range(length)]


def forwards(shape: Shape, index: Any) -> tuple[tuple[slice, ...], list[int]]:
    """An index as slices with positive steps, and the axes to reverse afterwards."""
    taken = ranges(shape, index)
    slices = tuple(
        slice(min(axis[0], axis[-1]), max(axis[0], axis[-1]) + 1, abs(axis.step)) for axis in taken
    )
    return slices, [axis for axis, positions in enumerate(taken) if positions.step < 0]
