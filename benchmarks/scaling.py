"""The time and the memory that each input or box takes, up to a million of them."""

import ctypes
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

import sslice

from .cases import Crop
from .data import KIB, Array, check, random_array
from .libraries.sslice import call
from .tables import print_table
from .timing import Call, hot

COUNTS = [10**power for power in range(2, 7)]
SIDE, CANVAS = 4, 512

# A call, and the bytes of the result that it allocates.
Job = tuple[Call, int]


def _crop(count: int) -> Job:
    case = Crop(
        "",
        "uint8",
        (CANVAS, CANVAS),
        size=(SIDE, SIDE),
        over=(0, 1),
        count=count,
        margin=4,
        pad="edge",
        flip=1,
    )
    inputs = case.inputs()
    return _checked(call(case, inputs), case.expected(inputs))


def _stack(count: int) -> Job:
    table = random_array((count, SIDE * SIDE), "int32")
    lengths = np.random.default_rng(0).integers(1, SIDE * SIDE, count, endpoint=True)
    rows = [row[:length] for row, length in zip(table, lengths.tolist(), strict=True)]
    expected = np.where(np.arange(SIDE * SIDE) < lengths[:, None], table, 0)[:, : lengths.max()]
    return _checked(Call("sslice.stack(rows, pad=0)", sslice=sslice, rows=rows), expected)


def _paste(count: int, add: bool, on_one_spot: bool) -> Job:
    boxes = random_array((count, SIDE, SIDE), "int32")
    corners = np.random.default_rng(0).integers(0, CANVAS - SIDE, (count, 2))
    if on_one_spot:
        corners[:] = corners[0]
    rows, columns = np.moveaxis(corners[:, None, None] + np.moveaxis(np.indices((SIDE, SIDE)), 0, -1), -1, 0)
    expected = np.zeros((CANVAS, CANVAS), np.int32)
    canvas = expected.copy()
    if add:
        np.add.at(expected, (rows, columns), boxes)
    else:
        expected[rows, columns] = boxes  # Where a position repeats, NumPy keeps the last value.
    text = f"sslice.paste(boxes, corners, [{SIDE}, {SIDE}], out=canvas, add={add})"
    paste, _ = _checked(Call(text, sslice=sslice, boxes=boxes, corners=corners, canvas=canvas), expected)
    return paste, 0


def _checked(job: Call, expected: Array) -> Job:
    check(job.value(), expected)
    return job, expected.nbytes


JOBS: dict[str, Callable[[int], Job]] = {
    "crop, padded and flipped": _crop,
    "stack, unequal rows": _stack,
    "paste": partial(_paste, add=False, on_one_spot=False),
    "paste, adding": partial(_paste, add=True, on_one_spot=False),
    "paste on one spot": partial(_paste, add=False, on_one_spot=True),
    "paste on one spot, adding": partial(_paste, add=True, on_one_spot=True),
}


def scaling(rounds: int) -> None:
    times, memory = [], []
    for label, make in JOBS.items():
        times.append([label])
        memory.append([label])
        for count in COUNTS:
            job, result_bytes = make(count)
            times[-1].append(f"{min(hot(job) for _ in range(rounds)) / count * 1e9:,.1f}")
            memory[-1].append(f"{max(_peak_growth(job) - result_bytes, 0) / count:,.0f}")
    counts = [f"{count:,}" for count in COUNTS]
    print_table([f"ns for each box or input of {SIDE * SIDE} elements or fewer", *counts], times)
    print_table(["Peak bytes for each, beyond the result (counted in whole pages)", *counts], memory)


def _peak_growth(job: Call) -> int:
    # Memory that an allocator already holds would not show.
    sslice.empty_cache()
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak to the present size.
    before = _peak_bytes()
    result = job.value()
    growth = _peak_bytes() - before
    del result
    return growth


def _peak_bytes() -> int:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * KIB
