"""How a call is timed in each scene, and how rivals take turns."""

import ctypes
import math
import statistics
import time
import timeit
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import numpy as np

from .data import MIB, Array

# Long enough that reading the clock is under a thousandth of a batch.
BATCH_SECONDS = 200e-6
# A call this slow averages out the noise by itself, and repeating it would take most of a run.
SLOW_SECONDS = 0.03
SWEEP_BYTES = 48 * MIB
# From glibc's malloc.h.
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3


class Call:
    """An expression or assignment, and the names in it. `read` turns its value into an ndarray, untimed.

    The expression is compiled into timeit's loop: a lambda around it would cost a good part of a small call.
    """

    def __init__(self, expression: str, read: Callable[[Any], Array] | None = np.asarray, /, **names: Any):
        self.expression, self.read, self.names = expression, read, names
        self.seconds = timeit.Timer(expression, globals=names).timeit

    def value(self) -> Any:
        exec(f"value = {self.expression}", self.names)
        return self.names.pop("value")


def settle(call: Call) -> None:
    """glibc may give fresh pages to the first ten aligned blocks of a size, as torch and JAX ask for."""
    for _ in range(12):
        if call.seconds(1) > SLOW_SECONDS:
            return


def hot(call: Call, duration: float = 0.012) -> float:
    """The median seconds of calls back to back, after a warm-up."""
    estimate = _median(lambda: call.seconds(1), duration / 3, at_least=1)
    if estimate > SLOW_SECONDS:
        return estimate
    batch = math.ceil(BATCH_SECONDS / estimate)
    return _median(lambda: call.seconds(batch) / batch, duration)


def after(action: Callable[[], object], call: Call, duration: float = 0.02) -> float:
    """The median seconds of single calls, each straight after an `action` that is not timed."""

    def sample() -> float:
        action()
        return call.seconds(1)

    return _median(sample, duration)


def cold(call: Call) -> float:
    ballast = _ballast()
    return after(lambda: np.add(ballast, 1, out=ballast), call)


SCENES: dict[str, Callable[[Call], float]] = {"hot": hot, "cold": cold}


@cache
def _ballast() -> Array:
    return np.ones(SWEEP_BYTES // 4, np.float32)


def _median(sample: Callable[[], float], duration: float, at_least: int = 3) -> float:
    deadline = time.perf_counter() + duration
    samples = [sample()]
    while samples[0] < SLOW_SECONDS and (len(samples) < at_least or time.perf_counter() < deadline):
        samples.append(sample())
    return statistics.median(samples)


def alternate[Key](
    rivals: Mapping[Key, Callable[[], float]],
    rounds: int,
    is_out: Callable[[Key, dict[Key, float]], bool] = lambda key, best: False,
) -> dict[Key, float]:
    """Each rival's best measurement. They take turns, so that the machine's drift falls on all alike.

    `is_out` can spare a rival its turns after the second.
    """
    best: dict[Key, float] = {}
    for turn in range(rounds):
        for key, measure in rivals.items():
            if turn < 2 or not is_out(key, best):
                best[key] = min(best.get(key, math.inf), measure())
    return best


def steady_malloc() -> None:
    """Have glibc reuse freed blocks of up to 32 MiB, the most that it ever does by itself.

    Left alone it adapts to the process's history, and after some histories it gives each result's pages back
    to the system, which made a peer 100 times slower on one case. Larger blocks are fresh pages, as in any
    program, unless MALLOC_MMAP_MAX_=0 and MALLOC_ARENA_MAX=1 are set.
    """
    mallopt = ctypes.CDLL(None).mallopt
    mallopt(M_MMAP_THRESHOLD, 32 * MIB)
    mallopt(M_TRIM_THRESHOLD, 2**31 - 1)
