"""GB/s written in the corners where a copy tends to be slow, each as a share of an easier case's."""

import math
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from .cases import Case, Crop, Join
from .columns import Column, add_build_options, builds, loaded, time_route
from .tables import mean_and_worst, print_table
from .timing import SCENES, alternate
from .worker import Worker
from .workloads import CHW, IMAGENET, NCHW, UNIT

Pair = tuple[Case, Case]  # A case, and the easier one that it is measured against.

FRAMES = {"128": (128, 128), "512": (512, 512), "1024": (1024, 1024), "4k": (2160, 3840)}
BORDER = 4
NORMALISE: dict[str, Any] = {"to": "float32", "along": -3, **IMAGENET}


def _frames(label: str, **fields: Any) -> list[Case]:
    return [Case(f"{label}-{name}", "uint8", (*size, 3), **fields) for name, size in FRAMES.items()]


def _padded_frames() -> Iterator[Pair]:
    for name, frame in zip(FRAMES, NORMALISED_PLANES, strict=True):
        size = tuple(length + 2 * BORDER for length in frame.shape[:2])
        box: dict[str, Any] = {"begin": (-BORDER, -BORDER), "size": size, "over": (1, 2), "pad": 0}
        yield Crop(f"padded-{name}", "uint8", frame.shape, axes=CHW, **box, **NORMALISE), frame


def _beside_unpadded(case: Crop) -> Pair:
    """The easier case has as many boxes, all inside an input that is as large as the padded one."""
    shape = list(case.shape)
    for axis, size in zip(case.over, case.size, strict=True):
        if size is not None:
            shape[case.axes[axis] if case.axes else axis] += 2 * case.margin
    return case, replace(case, name=f"{case.name}, unpadded", shape=tuple(shape), margin=0, pad=None)


def _beside_plain_copy(case: Case, items: int) -> Pair:
    return case, Case(f"{case.name}, plain", case.result_dtype, (items,), axes=(0,))


CASTS = _frames("cast", to="float32")
NORMALISED_PLANES = _frames("normalised-planes", axes=CHW, **NORMALISE)
# fmt: off
PADDED_BOXES = [
    Crop("padded-images", "uint8", (2000, 32, 32, 3), axes=NCHW, count=256, size=(None, 32, 32),
         over=(0, 2, 3), margin=4, pad=0, **NORMALISE),
    Crop("padded-3d-16", "float32", (48, 48, 48), count=64, size=(16, 16, 16), over=(0, 1, 2),
         margin=8, pad=0),
    Crop("padded-3d-64", "float32", (96, 96, 96), count=8, size=(64, 64, 64), over=(0, 1, 2),
         margin=16, pad=0),
    Crop("reflected-3d-64", "int16", (96, 96, 96), count=8, size=(64, 64, 64), over=(0, 1, 2),
         margin=16, pad="reflect", **UNIT),
    Crop("padded-4x4", "uint8", (32, 32), count=4096, size=(4, 4), over=(0, 1), margin=2, pad=0),
    Crop("edge-7x7", "float32", (64, 64), count=4096, size=(7, 7), over=(0, 1), margin=3, pad="edge"),
]
GAPS = [
    Case("transpose-pairs", "uint8", (512, 512, 2), axes=(1, 0, 2)),
    Case("transpose-pixels", "uint8", (480, 640, 3), axes=(1, 0, 2)),
    Case("transpose-short-axis-out", "float32", (200, 300, 3), axes=(2, 1, 0)),
    Case("transpose-power-of-two", "float32", (512, 512), axes=(1, 0)),
    Case("int64-to-int32", "int64", (100_000,), to="int32"),
    Case("int32-to-uint8", "int32", (100_000,), to="uint8"),
    Case("int16-to-int8", "int16", (100_000,), to="int8"),
    Case("float32-to-int64", "float32", (100_000,), to="int64"),
]
# fmt: on
JOINED_PLANES = [
    Join(f"join-{count}-{dtype}-planes", dtype, (200, 200), join="stack", axis=2, count=count)
    for count, dtype in [(9, "uint8"), (12, "float32"), (32, "uint16")]
]
PATCHES = [
    Crop(f"patches-3x3-{dtype}", dtype, (256, 256), count=20_000, size=(3, 3), over=(0, 1))
    for dtype in ("uint8", "float32")
]

# For each group: what its cases are measured against, and its pairs.
GROUPS: dict[str, tuple[str, list[Pair]]] = {
    "padding": ("unpadded", [*_padded_frames(), *map(_beside_unpadded, PADDED_BOXES)]),
    "normalised": ("a plain cast", list(zip(NORMALISED_PLANES, CASTS, strict=True))),
    "planes": ("a plain cast", list(zip(_frames("planes", axes=CHW), CASTS, strict=True))),
    "gaps": (
        "a plain copy",
        [
            *(_beside_plain_copy(case, math.prod(case.shape)) for case in GAPS),
            *(_beside_plain_copy(case, case.count * math.prod(case.shape)) for case in JOINED_PLANES),
            *(_beside_plain_copy(case, case.count * 3 * 3) for case in PATCHES),
        ],
    ),
}


def measure(
    pair: Pair, columns: dict[str, Column], workers: dict[str, Worker], scene: str, rounds: int
) -> dict[str, list[float]]:
    """By column, the GB/s of both cases. They take turns, so that their ratio is free of drift."""
    rivals = {}
    for name, column in columns.items():
        for case, routes in zip(pair, workers[name].run(column.prepare, *pair), strict=True):
            for route in range(len(routes)):
                rivals[name, case, route] = partial(workers[name].run, time_route, case.name, route, scene)
    seconds = alternate(rivals, rounds)
    rates: dict[str, list[float]] = {name: [] for name in columns}
    for case in pair:
        gigabytes = case.gathered(case.inputs()).size * np.dtype(case.result_dtype).itemsize / 1e9
        for name in columns:
            best = min(time for key, time in seconds.items() if key[:2] == (name, case))
            rates[name].append(gigabytes / best)
    return rates


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("--groups", nargs="+", choices=GROUPS, default=GROUPS)
    parser.add_argument("--scenes", nargs="+", choices=SCENES, default=["hot"])
    add_build_options(parser)


def main(options: Namespace) -> None:
    ours = builds(options)
    summary = []
    with loaded(ours | {"numpy": Column("numpy")}) as (workers, _):
        for scene in options.scenes:
            for group in options.groups:
                easier, pairs = GROUPS[group]
                # The gaps are where NumPy can win. Elsewhere it is far behind, and would only take time.
                columns = ours | {"numpy": Column("numpy")} if group == "gaps" else ours
                rows = []
                shares: dict[str, dict[str, float]] = {name: {} for name in columns}
                for pair in pairs:
                    row = [pair[0].name]
                    for name, (rate, limit) in measure(pair, columns, workers, scene, options.rounds).items():
                        shares[name][pair[0].name] = rate / limit
                        row.append(f"{rate:.1f} / {limit:.1f} = {rate / limit:.2f}")
                    rows.append(row)
                print_table([f"{scene.title()}, GB/s over {easier}", *columns], rows)
                summary += [[f"{group}, {scene}", name, *mean_and_worst(shares[name])] for name in ours]
    print_table(["Group", "Build", "Share", "Worst"], summary)
