"""The scaling from one thread to all, beside torch and JAX, or what threads cost in each scene."""

import os
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from itertools import product
from pathlib import Path

import numpy as np

import sslice

from .cases import Case
from .data import KIB, MIB, check
from .host import FRAMEWORKS, model
from .report import INK, STYLE
from .tables import byte_size, microseconds, print_table
from .timing import SCENES, Call, after, alternate, hot, settle
from .trials import Trial
from .worker import Worker

# A frame's gap, and several times what OpenMP's workers spin for before they sleep.
PAUSE_SECONDS = 0.03
SIZES = [128 * KIB << doubling for doubling in range(9)]
# Each gives a case from its number of rows. A row of the result is 1 KiB.
KINDS: dict[str, Callable[[int], Case]] = {
    "square": lambda n: Case("", "float32", (n, 256), square=True),
    "rows": lambda n: Case("", "float32", (n, 320), np.s_[:, 32:-32]),
    "gather": lambda n: Case("", "uint8", (n, 2048), np.s_[:, ::2]),
    "convert": lambda n: Case("", "uint8", (n, 256), to="float32", scale=1 / 255),
}
SCALED_KINDS = ["square", "convert"]
LIBRARY_COLOURS = {"sslice": "#2f81f7", "torch": "#d9822b", "jax": "#3fa66a"}

Scaling = dict[str, dict[str, list[float]]]  # GB/s at each count of threads, by case and library.

_routes: list[Call] = []  # In a worker, those of the present case.


def _write_call_read(call: Call) -> float:
    """All three are timed, because the caller pays for cache lines that another core has taken."""
    return hot(Call(f"x[...] = new; {call.expression}.max()", new=call.names["x"].copy(), **call.names))


ALONE: dict[str, Callable[[Call], float]] = SCENES | {
    "pause": partial(after, partial(time.sleep, PAUSE_SECONDS)),
    "write-call-read": _write_call_read,
}


def _rows(scene: str, kinds: list[str], rounds: int) -> list[list[str]]:
    """A framework's scene times calls straight after its model, while its pool still spins."""
    measure = ALONE.get(scene) or partial(after, model(scene).value)
    default = sslice.get_num_threads()

    def on_threads(threads: int, call: Call) -> float:
        sslice.set_num_threads(threads)
        return measure(call)

    def cell(case: Case) -> str:
        call = Trial(case).checked_calls()[0]
        turns = {"one": partial(on_threads, 1, call), "all": partial(on_threads, default, call)}
        one, several = alternate(turns, rounds).values()
        return f"{microseconds(several)} ({several / one:.2f})"

    return [[byte_size(size), *(cell(KINDS[kind](size // KIB)) for kind in kinds)] for size in SIZES]


def print_costs(options: Namespace) -> None:
    for scene in options.scenes or [*ALONE, *FRAMEWORKS]:
        with Worker() as worker:  # So that no scene has another's framework.
            rows = worker.run(_rows, scene, options.kinds or list(KINDS), options.rounds)
        print_table([f"{scene}, µs (of one thread's)", *(options.kinds or KINDS)], rows)


def thread_counts(cpus: int) -> list[int]:
    """Powers of two, and then all."""
    return [*(1 << doubling for doubling in range((cpus - 1).bit_length())), cpus]


def _worker_on(cpus: int) -> Worker:
    """A process that has only that many CPUs from its start, which is when JAX sizes its pool."""
    every = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(every)[:cpus])
    try:
        return Worker()
    finally:
        os.sched_setaffinity(0, every)


def _prepare(library: str, kind: str, nbytes: int) -> None:
    case = KINDS[kind](nbytes // KIB)
    inputs = case.inputs()
    expected = case.expected(inputs)
    _routes[:] = import_module(f".libraries.{library}", __package__).routes(case, inputs)
    if library == "torch":  # It counts the machine's cores, not ours.
        import_module("torch").set_num_threads(len(os.sched_getaffinity(0)))
    for route in _routes:
        check(np.asarray(route.value()), expected, library == "sslice")
        settle(route)


def _best_time(scene: str) -> float:
    return min(map(SCENES[scene], _routes))


def measure_scaling(counts: list[int], libraries: list[str], options: Namespace) -> Scaling:
    scaling: Scaling = {}
    for count in counts:
        with ExitStack() as stack:
            workers = {library: stack.enter_context(_worker_on(count)) for library in libraries}
            for kind, mib in product(options.kinds or SCALED_KINDS, options.mib):
                for library, worker in workers.items():
                    worker.run(_prepare, library, kind, mib * MIB)
                for scene in SCENES:
                    turns = {name: partial(worker.run, _best_time, scene) for name, worker in workers.items()}
                    curves = scaling.setdefault(f"{kind}, {mib} MiB, {scene}", {})
                    for library, seconds in alternate(turns, options.rounds).items():
                        curves.setdefault(library, []).append(mib * MIB / seconds / 1e9)
    return scaling


def print_scaling(scaling: Scaling, counts: list[int]) -> None:
    rows = [
        [f"{case}: {library}", *(f"{rate:.1f}" for rate in rates), f"{rates[-1] / rates[0]:.2f}"]
        for case, curves in scaling.items()
        for library, rates in curves.items()
    ]
    print_table(["GB/s written, by threads", *map(str, counts), "All over one"], rows)


def draw_scaling(scaling: Scaling, counts: list[int], options: Namespace) -> None:
    """A panel for each case and scene, with a curve for each library."""
    import matplotlib.pyplot as plt

    plt.style.use(STYLE)
    columns = len(SCENES) * len(options.mib)
    rows = len(scaling) // columns
    size = (2.2 * columns, 0.6 + 2.2 * rows)
    figure, panels = plt.subplots(rows, columns, figsize=size, squeeze=False, layout="constrained")
    for panel, (case, curves) in zip(panels.flat, scaling.items(), strict=True):
        for library, rates in curves.items():
            panel.plot(counts, rates, "o-", color=LIBRARY_COLOURS[library], markersize=4, label=library)
        panel.set_xscale("log", base=2)
        panel.set_xticks(counts, map(str, counts))
        panel.set_ylim(bottom=0)
        panel.set(title=case, frame_on=False)
        panel.grid(color=INK, alpha=0.2)
    figure.legend(
        *panels[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=3, frameon=False
    )
    figure.supxlabel(f"Threads\n{options.machine}")
    figure.supylabel("GB/s written")
    options.chart.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(options.chart, transparent=True, metadata={"Date": None})
    print(f"The chart is in {options.chart}")


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("--kinds", nargs="+", choices=KINDS)
    parser.add_argument("--mib", nargs="+", type=int, default=[1, 8, 64], help="the sizes of the results")
    parser.add_argument("--chart", type=Path, default="build/threads.svg", help="(default: %(default)s)")
    parser.add_argument(
        "--costs",
        action="store_true",
        help="in place of the scaling, give a call's time as a multiple of that on one thread, in each scene",
    )
    parser.add_argument("--scenes", nargs="+", choices=[*ALONE, *FRAMEWORKS], help="implies --costs")


def main(options: Namespace) -> None:
    if options.costs or options.scenes:
        print_costs(options)
        return
    options.mib = sorted(set(options.mib))
    counts = thread_counts(len(os.sched_getaffinity(0)))
    libraries = [library for library in LIBRARY_COLOURS if find_spec(library)]
    scaling = measure_scaling(counts, libraries, options)
    print_scaling(scaling, counts)
    draw_scaling(scaling, counts, options)
