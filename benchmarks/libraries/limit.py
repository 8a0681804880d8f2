"""Not a peer, but what the machine can do: a loop compiled for one job, or a large copy's bare traffic."""

import math
from collections.abc import Iterator
from itertools import cycle
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from ..cases import Case, Crop, Join
from ..data import CACHE_LINE, KIB, MIB, Array, random_array
from ..pastes import Paste
from ..timing import Call
from . import limit_paste

LARGE_BYTES = 64 * MIB
# Runs are cut to this many lines, so that threads can share one long run.
LONGEST_RUN = 256 * KIB // CACHE_LINE
WORDS = CACHE_LINE // 8


def routes(case: Case, inputs: list[Array]) -> Iterator[Call]:
    if isinstance(case, Paste):
        yield from limit_paste.routes(case, inputs)
    elif not case.is_job:
        yield from _traffic(case, inputs[0])
    elif case.to != "float16" and not (isinstance(case, Join) and (case.join, case.axis) != ("stack", 0)):
        yield from _loops(case, inputs)


def _loops(case: Case, inputs: list[Array]) -> Iterator[Call]:
    """A job as boxes of rows of pixels. Where boxes and rows start is worked out beforehand."""
    if isinstance(case, Crop):
        x, begins, flips = case.padded(inputs)
        windows = case.windows(x)
        box = windows[(0,) * len(case.over)]
        starts = begins @ windows.strides[: len(case.over)] // x.itemsize
    else:
        x, box = inputs[0], case.views(inputs)[0]
        # numba checks no bounds, so a join reaches each input by its distance from the first.
        starts = np.array([[each.ctypes.data - x.ctypes.data for each in inputs]]) // x.itemsize
        flips = np.zeros(starts.shape, bool)
    starts += (box.ctypes.data - x.ctypes.data) // x.itemsize
    # For each axis: its length, and its strides in the input and in the result.
    axes = [
        (n, box.strides[a] // box.itemsize, math.prod(box.shape[a + 1 :])) for a, n in enumerate(box.shape)
    ]
    channels = next((axis for axis in axes if axis[0] <= 4), (1, 0, 0))
    *outer, pixels = (axis for axis in axes if axis is not channels)
    if not outer and starts.size == 1 and (parts := math.gcd(pixels[0], 64)) > 1:
        length = pixels[0] // parts
        outer, pixels = [(parts, length * pixels[1], length * pixels[2])], (length, *pixels[1:])
    rows = np.zeros((1, 2), int)
    for length, *strides in outer:
        rows = (rows[:, None] + np.outer(range(length), strides)).reshape(-1, 2)
    names = {"x": x.reshape(-1), "rows": rows}
    for parallel in (False, True):
        loop = _compile(case, pixels, channels, box.size, len(rows), starts.shape[1], parallel)
        sets = cycle(zip(starts, flips, strict=True))
        yield Call(f"loop(x, rows, *next(sets))  # parallel={parallel}", loop=loop, sets=sets, **names)


def _compile(
    case: Case, pixels: Any, channels: Any, size: int, height: int, count: int, parallel: bool
) -> Any:
    """To numba, all that the loop takes from this scope is constant."""
    (width, x_in, x_out), (depth, c_in, c_out) = pixels, channels
    to, scales, saturates = np.dtype(case.result_dtype).type, bool(case.coefficients), bool(case.limits)
    low, high = np.array(case.limits or (0, 0), case.work)
    scale, offset = (
        tuple(np.resize(case.coefficients.get(name, np.array(neutral, case.work)), depth))
        for name, neutral in (("scale", 1), ("offset", 0))
    )
    may_flip = isinstance(case, Crop) and case.flip is not None
    work, shared, at = np.dtype(case.work).type, numba.prange if parallel else range, np.uintp

    def loop(x: Array, rows: Array, starts: Array, flips: Array) -> Array:
        out = np.empty(count * size, to)
        for task in shared(count * height):
            box, row = divmod(np.intp(task), height)
            source, target = starts[box] + rows[row, 0], box * size + rows[row, 1]
            # The compiler makes a version of the inner loops for each direction.
            flip = may_flip and flips[box]
            for i in range(width):
                for c in range(depth):
                    item = x[at(source + (width - 1 - i if flip else i) * x_in + c * c_in)]
                    value = work(item) * scale[c] + offset[c]
                    value = min(max(np.rint(value), low), high) if saturates else value
                    out[at(target + i * x_out + c * c_out)] = to(value) if scales else to(item)
        return out

    return numba.njit(loop, parallel=parallel, cache=True, fastmath={"nnan", "nsz"})


def _traffic(case: Case, x: Array) -> Iterator[Call]:
    """Read the cache lines that the copy reads, and stream as many as it writes to pages already mapped."""
    nbytes = x[case.index].nbytes
    if nbytes < LARGE_BYTES:
        return
    marks = np.zeros(x.shape, x.dtype)
    marks[case.index] = 1
    lines = np.flatnonzero(marks.reshape(-1).view(np.uint64).reshape(-1, WORDS).any(axis=1))
    starts = np.flatnonzero((np.diff(lines, prepend=-2) > 1) | (lines % LONGEST_RUN == 0))
    read = np.append(starts, len(lines))
    written = read * (nbytes // CACHE_LINE) // len(lines)
    runs = np.column_stack([lines[starts], np.diff(read), written[:-1], np.diff(written)])
    names = {"move": _move, "words": x.reshape(-1).view(np.int64), "out": random_array((nbytes,), "uint8")}
    call = Call("move(words, out.ctypes.data, runs)", None, runs=runs, **names)
    call.value()  # Compiles it.
    yield call


@intrinsic  # type: ignore[untyped-decorator]
def _stream_line(typing_context: Any, address: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        line, int32 = ir.VectorType(ir.IntType(64), WORDS), ir.IntType(32)
        value = builder.insert_element(ir.Constant(line, 1), arguments[1], int32(0))
        store = builder.store(value, builder.inttoptr(arguments[0], line.as_pointer()), align=CACHE_LINE)
        store.set_metadata("nontemporal", builder.module.add_metadata([int32(1)]))

    return numba.void(numba.intp, numba.int64), generate


@numba.njit(parallel=True, cache=True)  # type: ignore[untyped-decorator]
def _move(words: Array, out: int, runs: Array) -> None:
    """Each run is in cache lines: the first to read and how many, then the same for writing."""
    for run in numba.prange(len(runs)):
        first, reads, target, writes = runs[run]
        word = owed = 0
        for line in range(first, first + reads):
            word ^= words[np.uintp(line * WORDS)]  # What is written depends on every load.
            owed += writes
            if owed >= reads:
                _stream_line(out + target * CACHE_LINE, word)
                owed, target = owed - reads, target + 1
