"""Time the fixed cases beside the peers. A lead is the fastest peer's time divided by ours."""

import gc
import json
import os
import sys
import time
from argparse import ArgumentParser, Namespace
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from fnmatch import fnmatch
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil
from tqdm import tqdm

from .cases import Case
from .data import check
from .libraries import LIBRARIES, PEERS
from .report import Run, Times, print_run
from .timing import SCENES, Call, alternate, settle
from .worker import Worker, WorkerError
from .workloads import CASES, GROUPS

# A peer's route that is this many times slower than the fastest gets no more rounds.
HOPELESS = 4
# With one of its cores taken, a library whose threads spin at a barrier can be 100 times slower.
MOST_FOREIGN_CORES = 0.2

_routes: list[Call] = []  # In a worker, those of the present case.


class Column(NamedTuple):
    """A library, or another build of sslice."""

    library: str
    isa: str = ""
    checkout: str = ""

    def load(self) -> str:
        """Import the library in this process, and return its version."""
        os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
        if self.isa:
            os.environ["SSLICE_ISA"] = self.isa
        if self.checkout:
            sys.path.insert(0, self.checkout)
        import_module(f".libraries.{self.library}", __package__)
        gc.freeze()  # Keeps the framework's own objects out of the collection before each case.
        package = import_module(LIBRARIES[self.library].package)
        if self.checkout and not Path(package.__path__[0]).is_relative_to(self.checkout):
            raise ImportError(f"{self.checkout} holds no sslice")
        return f"{package.__version__}" + (f" ({package.config().isa})" if self.library == "sslice" else "")

    def prepare(self, case: Case) -> list[str]:
        """Build and check every route to a case in this process, and return their expressions."""
        _routes.clear()
        gc.collect()
        if not LIBRARIES[self.library].does(case):
            return []
        inputs, ours = case.inputs(), self.library == "sslice"
        _routes.extend(import_module(f".libraries.{self.library}", __package__).routes(case, inputs))
        expected = case.expected(inputs)
        for route in _routes:
            if route.read:
                result = route.read(route.value())
                if not result.flags.c_contiguous or np.may_share_memory(result, inputs[0]):
                    raise AssertionError(f"{route.expression} is not a new contiguous result")
                # Others are not charged for a reshape, and may round a conversion in their own way.
                check(result if ours else result.reshape(expected.shape), expected, ours or not case.to)
        for route in _routes:
            settle(route)
        return [route.expression for route in _routes]


def _time(route: int, scene: str) -> float:
    return SCENES[scene](_routes[route])


def _is_hopeless(key: tuple[str, str], best: dict[tuple[str, str], float]) -> bool:
    return key[0] in PEERS and best[key] > HOPELESS * min(best[other] for other in best if other[0] in PEERS)


def _foreign_seconds(workers: dict[str, Worker]) -> float:
    """A clock of the CPU time that other programs have taken."""
    ours = [psutil.Process(pid).cpu_times() for pid in (os.getpid(), *(w.pid for w in workers.values()))]
    everyone = psutil.cpu_times()
    return float(everyone.user + everyone.nice + everyone.system - sum(t.user + t.system for t in ours))


def measure(
    case: Case, columns: dict[str, Column], workers: dict[str, Worker], options: Namespace, run: Run
) -> None:
    def prepare(name: str) -> list[str]:
        try:
            return workers[name].run(columns[name].prepare, case)
        except WorkerError as error:
            run["failures"].setdefault(name, {})[case.name] = str(error)
            return []

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        routes = dict(zip(columns, pool.map(prepare, columns), strict=True))
    start, foreign_start = time.monotonic(), _foreign_seconds(workers)
    for scene in options.scenes:
        rivals = {
            (name, expression): partial(workers[name].run, _time, route, scene)
            for name in columns
            for route, expression in enumerate(routes[name])
        }
        times: Times = {}
        for (name, expression), seconds in alternate(rivals, options.rounds, _is_hopeless).items():
            if seconds <= times.get(name, seconds):
                times[name] = seconds
                run["routes"].setdefault(scene, {}).setdefault(case.name, {})[name] = expression
        run["seconds"].setdefault(scene, {})[case.name] = times
    # The system counts in ticks, so a short case needs some slack.
    if _foreign_seconds(workers) - foreign_start > MOST_FOREIGN_CORES * (time.monotonic() - start) + 0.05:
        run["disturbed"].append(case.name)


def matching(pattern: str) -> list[Case]:
    cases = GROUPS.get(pattern) or [case for name, case in CASES.items() if fnmatch(name, pattern)]
    if not cases:
        raise ValueError(pattern)
    return cases


def add_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("cases", nargs="*", type=matching, help=f"names, patterns such as 'yolo-*', or {', '.join(GROUPS)}")
    add("--scenes", nargs="+", choices=SCENES, default=SCENES)
    add("--libraries", nargs="+", choices=LIBRARIES, default=LIBRARIES, help="sslice always runs")
    add("--isa", nargs="+", default=[], help="also time sslice held to this instruction set, such as avx2")
    add("--checkout", nargs="+", default=[], type=Path, help="also time the sslice built in this folder")
    add("--json", type=Path, help="where to save the run, for the report command")


def main(options: Namespace) -> None:
    cases = list({case.name: case for cases in options.cases for case in cases}.values() or CASES.values())
    columns = {"sslice": Column("sslice")}
    columns |= {isa: Column("sslice", isa=isa) for isa in options.isa}
    columns |= {str(path): Column("sslice", checkout=str(path.resolve())) for path in options.checkout}
    columns |= {name: Column(name) for name in options.libraries if any(map(LIBRARIES[name].does, cases))}
    run = Run(machine=options.machine, versions={}, seconds={}, routes={}, failures={}, disturbed=[])
    with ExitStack() as stack, ThreadPoolExecutor() as pool:
        workers = {name: stack.enter_context(Worker()) for name in columns}
        versions = pool.map(lambda name: workers[name].run(columns[name].load), columns)
        run["versions"] = dict(zip(columns, versions, strict=True))
        for case in tqdm(cases, unit="case", leave=False, disable=None):
            measure(case, columns, workers, options, run)
    if options.json:
        options.json.write_text(json.dumps(run, indent=1) + "\n")
    print_run(run, list(columns))
    if run["failures"].keys() & {"sslice", *options.isa}:
        raise SystemExit("sslice failed: see above")
