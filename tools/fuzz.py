"""Compare random calls with NumPy's answers, or check their plans, for as long as asked.

    python tools/fuzz.py --calls 1000000 --large 0.001
    python tools/fuzz.py --seconds 60 --seed 7 --operations crop paste
    python tools/fuzz.py --plans 10000000

SSLICE_ISA chooses the instruction set that runs the calls. The plan check covers all of them.
The cases run in a child process, so a crash is reported like any other failure, with a command to replay it.
"""

import argparse
import faulthandler
import math
import multiprocessing
import signal
import sys
import time
import traceback
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from fuzzing.comparing import ComparedCase  # type: ignore[import-not-found]
from fuzzing.dice import Options  # type: ignore[import-not-found]
from fuzzing.drawing import NEW_OPERATIONS, OPERATIONS  # type: ignore[import-not-found]
from fuzzing.planning import PlannedCase  # type: ignore[import-not-found]

import sslice

PROCESSES = multiprocessing.get_context("fork")


class Run:
    """What was asked for, and the progress so far. That is in shared memory, so it outlives a crash."""

    def __init__(self, arguments: argparse.Namespace) -> None:
        self.arguments = arguments
        self.options = Options(tuple(arguments.operations), arguments.old_api, arguments.large)
        self.started = time.monotonic()
        self.number = PROCESSES.RawValue("q", arguments.first)
        self.checked = PROCESSES.RawValue("q", 0)  # Calls, or plans in the plan check.
        self.large = PROCESSES.RawValue("q", 0)
        self.passed = {operation: PROCESSES.RawValue("q", 0) for operation in OPERATIONS}

    def seconds(self) -> float:
        return time.monotonic() - self.started

    def is_done(self) -> bool:
        return bool(
            self.seconds() >= self.arguments.seconds
            or self.number.value - self.arguments.first >= self.arguments.calls
            or self.checked.value >= (self.arguments.plans or math.inf)
        )

    def current_case(self) -> Any:
        kind = PlannedCase if self.arguments.plans else ComparedCase
        return kind(self.arguments.seed, self.number.value, self.options)

    def check_cases(self) -> None:
        """This is the child, which stops at its first failure."""
        faulthandler.enable()
        while not self.is_done():
            try:
                case = self.current_case()
                self.checked.value += case.check()
            except Exception:
                traceback.print_exc()
                sys.exit(1)
            self.passed[case.operation].value += 1
            self.large.value += case.dice.is_large
            self.number.value += 1

    def replay_command(self) -> str:
        arguments = self.arguments
        words = [f"SSLICE_ISA={sslice.config().isa} python tools/fuzz.py"]
        words.append(f"--seed {arguments.seed} --first {self.number.value} --calls 1")
        if arguments.plans:
            words.append("--plans 1")
        if arguments.large:
            words.append(f"--large {arguments.large}")
        if arguments.old_api:
            words.append("--old-api")
        if arguments.operations:
            words += ["--operations", *arguments.operations]
        return " ".join(words)

    def print_counts(self, failures: int) -> None:
        for operation, count in self.passed.items():
            if count.value:
                print(f"{operation:<16}{count.value:>12,}")
        if self.arguments.plans:
            subject = "plans"
        else:
            subject = f"calls on {sslice.config().isa}, {self.large.value:,} of them large,"
        print(f"{self.checked.value:,} {subject} passed in {self.seconds():.1f} s. Failures: {failures}.")


def supervise(run: Run) -> int:
    """Start a child, and another after each failure that may be passed over. Return the failures."""
    failures = 0
    while failures < run.arguments.failures and not run.is_done():
        child = PROCESSES.Process(target=run.check_cases)
        child.start()
        try:
            child.join()
        except KeyboardInterrupt:
            child.kill()
            print(f"Interrupted in this case: {run.replay_command()}")
            break
        if child.exitcode:
            failures += 1
            if child.exitcode < 0:
                print(f"{signal.Signals(-child.exitcode).name} in {run.current_case()}")
            print(f"Failed after {run.seconds():.1f} s. Replay: {run.replay_command()}\n", flush=True)
            run.number.value += 1
    return failures


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add = parser.add_argument
    add("--seconds", type=float, default=math.inf, help="stop after this long (60 if there is no limit)")
    add("--calls", type=int, default=math.inf, help="stop after drawing this many calls")
    add("--plans", type=int, help="check plans, with no memory behind the arrays, and stop after this many")
    add("--seed", type=int, default=0)
    add("--first", type=int, default=0, help="the number of the first case")
    add("--large", type=float, default=0.0, metavar="SHARE", help="the share of results that have 100 MB")
    add("--operations", nargs="+", default=[], choices=OPERATIONS, metavar="NAME", help=", ".join(OPERATIONS))
    add("--old-api", action="store_true", help="draw only what version 0.2 accepts")
    add("--failures", type=int, default=1, help="stop after this many failures")
    arguments = parser.parse_args()
    if arguments.old_api and set(arguments.operations) & set(NEW_OPERATIONS):
        parser.error(f"version 0.2 has no {' or '.join(NEW_OPERATIONS)}")
    if arguments.seconds == arguments.calls == math.inf and not arguments.plans:
        arguments.seconds = 60
    return arguments


def main() -> int:
    run = Run(parse_arguments())
    failures = supervise(run)
    run.print_counts(failures)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
