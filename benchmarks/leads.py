"""Time the fixed cases beside the peers. A lead is the fastest peer's time divided by ours."""

import json
import os
import time
from argparse import ArgumentParser, Namespace
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from fnmatch import fnmatch
from functools import partial
from pathlib import Path

import psutil
from tqdm import tqdm

from .cases import Case
from .columns import Column, add_build_options, builds, loaded, time_route
from .libraries import LIBRARIES, PEERS
from .report import Run, Times, print_run
from .timing import SCENES, alternate
from .worker import Worker, WorkerError
from .workloads import CASES, GROUPS

# A peer's route that is this many times slower than the fastest gets no more rounds.
HOPELESS = 4
# With one of its cores taken, a library whose threads spin at a barrier can be 100 times slower.
MOST_FOREIGN_CORES = 0.2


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
            return workers[name].run(columns[name].prepare, case)[0]
        except WorkerError as error:
            run["failures"].setdefault(name, {})[case.name] = str(error)
            return []

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        routes = dict(zip(columns, pool.map(prepare, columns), strict=True))
    start, foreign_start = time.monotonic(), _foreign_seconds(workers)
    for scene in options.scenes:
        rivals = {
            (name, expression): partial(workers[name].run, time_route, case.name, route, scene)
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
    add("--methods", action="store_true", help="time the copies through a Tensor's methods, in every build")
    add_build_options(parser)
    add("--json", type=Path, help="where to save the run, for the report command")


def main(options: Namespace) -> None:
    cases = list({case.name: case for cases in options.cases for case in cases}.values() or CASES.values())
    if options.methods:
        cases = [replace(case, through="method") if case in GROUPS["copies"] else case for case in cases]
    ours = builds(options)
    columns = ours | {
        name: Column(name) for name in options.libraries if any(map(LIBRARIES[name].does, cases))
    }
    with loaded(columns) as (workers, versions):
        run = Run(
            machine=options.machine,
            versions=versions,
            by_method=options.methods,
            isas={name: column.isa for name, column in ours.items()},
            seconds={},
            routes={},
            failures={},
            disturbed=[],
        )
        for case in tqdm(cases, unit="case", leave=False, disable=None):
            measure(case, columns, workers, options, run)
    if options.json:
        options.json.write_text(json.dumps(run, indent=1) + "\n")
    print_run(run, list(columns))
    if run["failures"].keys() & {"sslice", *options.isa}:
        raise SystemExit("sslice failed: see above")
