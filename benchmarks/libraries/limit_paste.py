"""A paste as a loop compiled for one case. Each thread writes every box's part of its own bands, in order."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numba
import numpy as np

from ..data import Array
from ..pastes import Paste
from ..timing import Call

# One band is a single thread's best. With more, a band may stay in the cache while boxes are added to it.
BAND_COUNTS = (1, 2, 16)
MOST_CHANNELS = 4


class Axis(NamedTuple):
    """An axis of a box, with its strides in items."""

    length: int = 1
    source: int = 0
    target: int = 0
    weight: int = 0


def routes(case: Paste, inputs: list[Array]) -> Iterator[Call]:
    """The boxes are not flipped or trimmed, and there is no offset."""
    if case.dtype == "float16" or case.size[0] is None:
        return
    (x,), (view,), begins = inputs, case.views(inputs), case.corners()[0]
    weights = case.coefficients.get("scale", np.ones((), case.work))
    windows = case.windows_of(case.blank())
    boxes = (view[0], windows[(0,) * len(case.over)], np.broadcast_to(weights, view.shape[1:]))
    axes = [
        Axis(length, *(box.strides[axis] // box.itemsize for box in boxes))
        for axis, length in enumerate(view.shape[1:])
    ]
    banded = axes.pop(list(case.box(case.canvas)).index(case.over[0]))
    channels = axes.pop() if axes and axes[-1].length <= MOST_CHANNELS else Axis()
    pixels = axes.pop() if axes else Axis()
    rows = np.zeros((1, 3), int)
    for length, *strides in axes:
        rows = (rows[:, None] + np.outer(range(length), strides)).reshape(-1, 3)
    sources = (view.ctypes.data - x.ctypes.data + np.arange(len(view)) * view.strides[0]) // x.itemsize
    targets = begins @ windows.strides[: len(case.over)] // windows.itemsize
    table = np.column_stack([begins[:, 0], sources, targets])
    for bands in BAND_COUNTS:
        edges = np.linspace(0, case.canvas[case.over[0]], bands + 1).astype(int)
        yield Call(
            f"loop(canvas, x, weights, table, rows, edges)  # {bands} bands",
            lambda flat: flat.reshape(case.canvas),
            loop=_compile(case, tuple(banded), tuple(pixels), tuple(channels), parallel=bands > 1),
            canvas=case.blank().reshape(-1),
            x=x.reshape(-1),
            weights=weights.reshape(-1),
            table=table,
            rows=rows,
            edges=edges,
        )


def _compile(case: Paste, banded: Any, pixels: Any, channels: Any, parallel: bool) -> Any:
    """To numba, all that the loop takes from this scope is constant."""
    height, y_in, y_out, y_weight = banded
    width, x_in, x_out, x_weight = pixels
    depth, c_in, c_out, c_weight = channels
    to = np.dtype(case.result_dtype).type
    adds, scales, saturates = case.add, bool(case.coefficients), bool(case.limits)
    low, high = np.array(case.limits or (0, 0), case.work)
    shared, at = numba.prange if parallel else range, np.uintp

    def loop(canvas: Array, x: Array, weights: Array, table: Array, rows: Array, edges: Array) -> Array:
        for band in shared(len(edges) - 1):
            for box in range(len(table)):
                first = max(edges[band] - table[box, 0], 0)
                last = min(edges[band + 1] - table[box, 0], height)
                if first >= last:
                    continue
                for row in range(len(rows)):
                    box_in, box_out = table[box, 1] + rows[row, 0], table[box, 2] + rows[row, 1]
                    box_weight = rows[row, 2]
                    for y in range(first, last):
                        for i in range(width):
                            for c in range(depth):
                                item = x[at(box_in + y * y_in + i * x_in + c * c_in)]
                                weight = weights[at(box_weight + y * y_weight + i * x_weight + c * c_weight)]
                                value = item * weight
                                value = min(max(np.rint(value), low), high) if saturates else value
                                result = to(value) if scales else to(item)
                                target = at(box_out + y * y_out + i * x_out + c * c_out)
                                canvas[target] = canvas[target] + result if adds else result
        return canvas

    return numba.njit(loop, parallel=parallel, cache=True, fastmath={"nnan", "nsz"})
