"""Calls on inputs that are not arrays in memory: lists of Python ints, and a compressed file."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import sslice

from .data import Array, check, random_array
from .tables import microseconds, print_table, time_and_share
from .timing import Call, alternate, hot

CHUNK, BOX, BOXES = 1024, 8, 1000


def _race(ours: Call, theirs: Call, rounds: int) -> list[float]:
    return list(alternate({call: partial(hot, call) for call in (ours, theirs)}, rounds).values())


def _numpy_loop(rows: list[list[int]]) -> Array:
    batch = np.zeros((len(rows), max(map(len, rows))), np.int64)
    for position, row in enumerate(rows):
        batch[position, : len(row)] = row
    return batch


def lists(rounds: int) -> None:
    rng = np.random.default_rng(0)

    def cell(count: int, longest: int) -> str:
        lengths = rng.integers(1, longest, count, endpoint=True)
        rows = [rng.integers(1, 50_000, length).tolist() for length in lengths]
        ours = Call("sslice.stack(rows, pad=0)", sslice=sslice, rows=rows)
        check(ours.value(), _numpy_loop(rows))
        return time_and_share(*_race(ours, Call("loop(rows)", loop=_numpy_loop, rows=rows), rounds))

    limits = (8, 128, 2048)
    print_table(
        ["Lists of ints, µs (share of NumPy's loop)", *(f"Up to {longest:,} long" for longest in limits)],
        ([f"{count:,}", *(cell(count, longest) for longest in limits)] for count in (2, 32, 256, 2048)),
    )


def chunked(rounds: int) -> None:
    import h5py

    image = random_array((2 * CHUNK, 2 * CHUNK), "uint16")
    corners = np.random.default_rng(0).integers(0, 2 * CHUNK - BOX, (BOXES, 2))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "image.h5")
        with h5py.File(path, "w") as file:
            file.create_dataset("image", data=image, chunks=(CHUNK, CHUNK), compression="gzip")
        # With no cache of chunks, a chunk that is asked for twice is inflated twice.
        with h5py.File(path, rdcc_nbytes=0) as file:
            names = {"sslice": sslice, "dataset": file["image"], "corners": corners}
            crop = Call(f"sslice.crop(dataset, corners, [{BOX}, {BOX}])", **names)
            check(np.asarray(crop.value()), np.stack([image[y : y + BOX, x : x + BOX] for y, x in corners]))
            ours, whole = _race(crop, Call("dataset[...]", **names), rounds)
    print_table(
        ["h5py, four gzip chunks", "µs (share of reading it whole)", "Reading it whole, µs"],
        [[f"{BOXES:,} boxes of {BOX} x {BOX}", time_and_share(ours, whole), microseconds(whole)]],
    )
