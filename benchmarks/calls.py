"""Small calls in each interface and build, calls from one element or input up, and the import."""

import statistics
import subprocess
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from .cases import Case, Crop, Join
from .columns import Column, add_build_options, builds, loaded, time_route
from .other_inputs import chunked, lists
from .scaling import scaling
from .tables import mean_and_worst, print_table, time_and_share
from .timing import alternate
from .trials import Trial
from .workloads import CASES, CHW, IMAGENET

SLICES = [CASES[name] for name in ("seed-example", "shape-vector", "last-token-hidden", "rope-half-decode")]
CORNER: dict[str, Any] = {"axes": CHW, "begin": (-2, -2), "size": (8, 8), "over": (1, 2), "pad": 0}
PADDED = [
    Crop("padded-crop", "uint8", (16, 16, 3), **CORNER),
    Crop("padded-normalised-crop", "uint8", (16, 16, 3), **CORNER, to="float32", along=-3, **IMAGENET),
]
TIME_IMPORT = "import numpy, timeit; print(timeit.timeit('import sslice', 'gc.enable()', number=1))"


def print_shares(title: str, columns: Iterable[str], rows: Mapping[str, list[Trial]], rounds: int) -> None:
    def cell(trial: Trial) -> str:
        return time_and_share(*trial.seconds(rounds, duration=0.01))

    header = [f"{title}, µs (share of NumPy's)", *columns]
    print_table(header, ([label, *map(cell, trials)] for label, trials in rows.items()))


def interfaces(rounds: int) -> None:
    rows = {
        interface: [Trial(case, interface) for case in SLICES]
        for interface in ("function", "method", "t[index]", "plan", "dialect")
    }
    outs = {case.name: (case.input()[case.index].shape, ...) for case in SLICES}
    for interface in ("function", "plan"):
        rows[f"{interface}, out="] = [Trial(case, interface, outs[case.name]) for case in SLICES]
    rows["torch (share of torch's)"] = [Trial(case, "torch", peer="torch") for case in SLICES]
    print_shares("Interface", outs, rows, rounds)


def conversions(rounds: int) -> None:
    kinds = {
        "uint8 to float32": ("uint8", "float32", None),
        "int32 to int64": ("int32", "int64", None),
        "float64 to float32": ("float64", "float32", None),
        "int16 scaled to float32": ("int16", "float32", 2**-15),
        "float32 scaled": ("float32", "float32", 0.5),
    }
    rows = {
        f"{n:,}": [Trial(Case("", dtype, (n,), to=to, scale=scale)) for dtype, to, scale in kinds.values()]
        for n in (8**power for power in range(9))
    }
    print_shares("Elements", kinds, rows, rounds)


def joins(rounds: int) -> None:
    kinds = {
        f"{join} of {shape}, axis {axis}": (join, shape, axis)
        for join in ("stack", "concatenate")
        for shape, axis in [((4,), 0), ((16, 16), 1)]
    }
    rows = {
        f"{n:,}": [
            Trial(Join("", "float32", shape, join=join, axis=axis, count=n))
            for join, shape, axis in kinds.values()
        ]
        for n in (2, 10, 100, 1000, 10_000)
    }
    print_shares("Inputs", kinds, rows, rounds)


def padded(rounds: int) -> None:
    rows = {interface: [Trial(case, interface) for case in PADDED] for interface in ("function", "torch")}
    print_shares("One 3 x 8 x 8 box", [case.name for case in PADDED], rows, rounds)


def compare_builds(columns: dict[str, Column], rounds: int) -> None:
    """Small calls in this build and in each other one. A ratio above 1 means that this one is faster."""
    cases = [
        replace(case, through=way) for way in ("function", "method", "t[index]", "plan") for case in SLICES
    ]
    cases += [replace(CASES["square-f32-tiny"], through=way) for way in ("function", "method")]
    cases += [*PADDED, CASES["keypoints"], CASES["swap-halves-decode"]]
    ours, *others = columns
    rows = []
    ratios: dict[tuple[str, str], dict[str, float]] = {}
    with loaded(columns) as (workers, _):
        for case in cases:
            for name, column in columns.items():
                workers[name].run(column.prepare, case)
            turns = {name: partial(workers[name].run, time_route, case.name, 0, "hot") for name in columns}
            seconds = alternate(turns, rounds)
            row = [f"{case.name}, {case.through}", f"{seconds[ours] * 1e9:,.0f}"]
            for name in others:
                ratio = seconds[name] / seconds[ours]
                ratios.setdefault((name, case.through), {})[case.name] = ratio
                row.append(f"{seconds[name] * 1e9:,.0f} ({ratio:.2f})")
            rows.append(row)
    print_table(["Small calls, ns (as a multiple of ours)", *columns], rows)
    if ratios:
        summary = ([*key, *mean_and_worst(by_case)] for key, by_case in sorted(ratios.items()))
        print_table(["Over", "Through", "Mean", "Worst"], summary)


def imports(rounds: int) -> None:
    samples = [float(subprocess.check_output([sys.executable, "-c", TIME_IMPORT])) for _ in range(rounds)]
    print(f"import sslice after NumPy: {statistics.median(samples) * 1e3:.1f} ms, the median of {rounds}")


TABLES: dict[str, Callable[[int], None]] = {
    table.__name__: table
    for table in (interfaces, padded, conversions, joins, lists, scaling, chunked, imports)
}


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--tables",
        nargs="+",
        choices=["builds", *TABLES],
        help="by default all but builds, or only that if --checkout or --isa is given",
    )
    add_build_options(parser)


def main(options: Namespace) -> None:
    for name in options.tables or (["builds"] if options.checkout or options.isa else TABLES):
        if name == "builds":
            compare_builds(builds(options), options.rounds)
        else:
            TABLES[name](options.rounds)
