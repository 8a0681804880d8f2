"""Small calls through each interface, calls from one element or input up, and the import."""

import ctypes
import re
import statistics
import subprocess
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Mapping
from pathlib import Path

import sslice

from .cases import Case, Crop, Join
from .data import KIB
from .tables import microseconds, print_table
from .timing import hot
from .trials import Trial
from .workloads import CASES

SLICES = [CASES[name] for name in ("seed-example", "shape-vector", "last-token-hidden", "rope-half-decode")]
TIME_IMPORT = "import numpy, timeit; print(timeit.timeit('import sslice', 'gc.enable()', number=1))"


def print_shares(title: str, columns: Iterable[str], rows: Mapping[str, list[Trial]], rounds: int) -> None:
    def cell(trial: Trial) -> str:
        ours, theirs = trial.seconds(rounds, duration=0.01)
        return f"{microseconds(ours)} ({ours / theirs:.2f})"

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


def crops(rounds: int) -> None:
    def row(n: int) -> list[str]:
        case = Crop("", "uint8", (512, 512), size=(4, 4), over=(0, 1), count=n, margin=4, pad="edge", flip=1)
        call = Trial(case).checked_calls()[0]
        seconds = min(hot(call) for _ in range(rounds))
        # Memory that an allocator already holds would not show.
        sslice.empty_cache()
        ctypes.CDLL(None).malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")  # Resets the peak to the present size.
        before = _peak_bytes()
        extra = -call.value().nbytes + _peak_bytes() - before
        return [f"{n:,}", microseconds(seconds), f"{seconds / n * 1e9:.1f}", f"{extra // KIB:,}"]

    header = ["Padded and flipped 4 x 4 boxes", "µs", "ns a box", "Peak KiB beyond the result"]
    print_table(header, (row(10**power) for power in range(2, 7)))


def _peak_bytes() -> int:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * KIB


def imports(rounds: int) -> None:
    samples = [float(subprocess.check_output([sys.executable, "-c", TIME_IMPORT])) for _ in range(rounds)]
    print(f"import sslice after NumPy: {statistics.median(samples) * 1e3:.1f} ms, the median of {rounds}")


TABLES = {table.__name__: table for table in (interfaces, conversions, joins, crops, imports)}


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=TABLES)


def main(options: Namespace) -> None:
    for name in options.tables:
        TABLES[name](options.rounds)
