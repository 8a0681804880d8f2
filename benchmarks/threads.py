"""The cost of threads: a call's time as a multiple of that on one thread. Above 1 is a loss."""

import time
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from functools import partial

import numpy as np

import sslice

from .cases import Case
from .data import KIB
from .host import FRAMEWORKS, model
from .tables import byte_size, microseconds, print_table
from .timing import SCENES, Call, after, alternate, hot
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


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("--scenes", nargs="+", choices=[*ALONE, *FRAMEWORKS], default=[*ALONE, *FRAMEWORKS])
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=list(KINDS))


def main(options: Namespace) -> None:
    for scene in options.scenes:
        with Worker() as worker:  # So that no scene has another's framework.
            rows = worker.run(_rows, scene, options.kinds, options.rounds)
        print_table([f"{scene}, µs (of one thread's)", *options.kinds], rows)
