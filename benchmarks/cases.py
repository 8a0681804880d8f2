"""What a case is: its inputs, and the result that NumPy defines for it."""

import math
import reprlib
from dataclasses import KW_ONLY, dataclass, fields
from typing import Any

import numpy as np

from .data import Array, Shape, random_array

# Crops take this many sets of boxes in turn, so that their data does not stay in the cache.
BOX_SETS = 64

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

    @property
    def coefficients(self) -> dict[str, Array]:
        """Those of "scale" and "offset" that are given, shaped to broadcast against the result."""
        given = {"scale": self.scale, "offset": self.offset}
        shape = (-1,) + (1,) * (-self.along - 1)
        return {
            name: np.array(value, self.work).reshape(shape if isinstance(value, tuple) else ())
            for name, value in given.items()
            if value is not None
        }

    @property
    def bounds(self) -> tuple[int, int] | None:
        """What the conversion saturates at, if it has to."""
        to = np.dtype(self.to or self.dtype)
        if to.kind not in "iu" or (np.can_cast(self.dtype, to) and not self.coefficients):
            return None
        return np.iinfo(to).min, np.iinfo(to).max

    def converted(self, x: Array) -> Array:
        if self.to is None:
            return x
        # The inputs are small enough to be exact in the dtype of the arithmetic.
        x = x.astype(self.work) * self.coefficients.get("scale", 1) + self.coefficients.get("offset", 0)
        return np.asarray(np.rint(x).clip(*self.bounds) if self.bounds else x).astype(self.to)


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
        return (np.stack if self.join == "stack" else np.concatenate)(self.views(inputs), self.axis)


@dataclass(frozen=True, repr=False, kw_only=True)
class Crop(Case):
    """`count` random boxes that reach up to `margin` outside the view, or one box at `begin`."""

    size: tuple[int | None, ...]
    over: Shape
    count: int = 1
    begin: Shape = ()
    margin: int = 0
    pad: Any = None  # A mode, or an input value. The index must take the padded axes whole.
    flip: int | None = None  # Half of the boxes are reversed along `over[flip]`.

    def boxes(self, shape: Shape) -> tuple[Array, Array]:
        """Every set's starts and flips in a view of this shape, indexed by set, box and entry of `over`."""
        if self.begin:
            return np.array([[self.begin]]), np.zeros((1, 1, len(self.over)), bool)
        rng = np.random.default_rng(0)
        margin = np.array([self.margin if size else 0 for size in self.size])
        last = np.take(shape, self.over) - [size or 1 for size in self.size]
        sets = min(BOX_SETS, math.ceil(2**20 / self.count))  # A million boxes sweep the cache anyway.
        begins = rng.integers(-margin, last + margin + 1, (sets, self.count, len(self.over)))
        flips = np.zeros(begins.shape, bool)
        if self.flip is not None:
            flips[..., self.flip] = rng.random((sets, self.count)) < 0.5
        return begins, flips

    def box(self, shape: Shape) -> dict[int, int]:
        """The length of each axis of the view that a box keeps."""
        sizes = dict(enumerate(shape)) | dict(zip(self.over, self.size, strict=True))
        return {axis: size for axis, size in sizes.items() if size}

    @property
    def flipped_axis(self) -> int:
        """The result's axis that flips reverse."""
        assert self.flip is not None
        dropped = [axis for axis, size in zip(self.over, self.size, strict=True) if size is None]
        return 1 + self.over[self.flip] - sum(axis < self.over[self.flip] for axis in dropped)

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
            before = -begins.min((0, 1))
            after = begins.max((0, 1)) + [size or 1 for size in self.size] - np.take(view.shape, self.over)
            widths = np.zeros((x.ndim, 2), int)
            widths[np.take(self.axes or range(x.ndim), self.over)] = np.column_stack([before, after]).clip(0)
            mode = {"mode" if isinstance(self.pad, str) else "constant_values": self.pad}
            x, begins = np.pad(x, widths, **mode), begins + before.clip(0)
        return x, begins, flips[..., self.flip or 0].copy()

    def windows(self, x: Array) -> Array:
        """A view whose leading axes are those of `over`, and that holds the box that starts there."""
        (view,) = self.views([x])
        box = self.box(view.shape)
        starts = [view.shape[axis] - box.get(axis, 1) + 1 for axis in self.over]
        strides = [view.strides[axis] for axis in (*self.over, *box)]
        return np.lib.stride_tricks.as_strided(view, [*starts, *box.values()], strides)


def ranges(shape: Shape, index: Any) -> list[range]:
    """The positions that an index takes from each axis."""
    entries = list(np.index_exp[index])
    gap = entries.index(...) if ... in entries else len(entries)
    given = len(entries) - entries.count(...)
    entries[gap : gap + 1] = [slice(None)] * (len(shape) - given)
    taken = (range(length)[entry] for length, entry in zip(shape, entries, strict=True))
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
