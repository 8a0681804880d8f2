"""Random cases against NumPy, which has to pad too. A lead is its time divided by ours, in a hot loop."""

from argparse import ArgumentParser, Namespace
from itertools import product
from random import Random

import numpy as np
from tqdm import tqdm

from .data import KIB, MIB
from .draw import INTERFACES, draw_trial
from .tables import mean_and_worst, microseconds, print_table
from .trials import Trial

# The result's bytes, and how many cases of each kind to draw.
SIZES = {
    "tiny": (range(1, KIB), 60),
    "small": (range(KIB, 32 * KIB), 60),
    "medium": (range(32 * KIB, MIB), 60),
    "large": (range(MIB, 32 * MIB), 15),
    "huge": (range(32 * MIB, 128 * MIB), 2),
}
LEAST_LEAD = 1 / 1.1


def case_name(name: str) -> str:
    seed, kind, size, number = name.split("-")
    if kind not in INTERFACES or size not in SIZES or not (seed + number).isdigit():
        raise ValueError(name)
    return name


def trial_named(name: str) -> Trial:
    _, kind, size, _ = name.split("-")
    return draw_trial(Random(name), kind, SIZES[size][0])


def measure(name: str, trial: Trial, options: Namespace) -> float:
    """A quick look first. What seems to lose is timed again for longer, on new memory."""
    ours, theirs = trial.seconds(rounds=1, duration=0.002)
    if theirs / ours < 1 or options.names:
        ours, theirs = trial.seconds(options.rounds, duration=0.01)
    if theirs / ours < LEAST_LEAD or options.names:
        tqdm.write(f"{theirs / ours:.2f}  {name}: {microseconds(ours)} µs against {microseconds(theirs)}")
        tqdm.write(f"      {trial}")
    return theirs / ours


def labels(name: str, trial: Trial) -> list[str]:
    """The rows of the summary that a trial counts toward."""
    _, kind, size, _ = name.split("-")
    features = {
        "out=": trial.out,
        "clip": trial.case.clip,
        "coefficients on several axes": trial.case.varying,
    }
    used = [f"with: {feature}" for feature, value in features.items() if value]
    return ["all", f"kind: {kind}", f"size: {size}", f"through: {trial.interface}", *used]


def print_worst(leads: dict[str, float], count: int) -> None:
    for name in sorted(leads, key=leads.__getitem__)[:count]:
        print(f"{leads[name]:.2f}  python -m benchmarks sweep {name}\n      {trial_named(name)}")


def add_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("names", nargs="*", type=case_name, help="just these, as a sweep printed them: 0-crop-medium-17")
    add("--seed", type=int, default=0)
    add("--kinds", nargs="+", choices=INTERFACES, default=INTERFACES)
    add("--sizes", nargs="+", choices=SIZES, default=SIZES)
    add("--worst", type=int, default=10, help="how many of the lowest leads to list at the end (default: 10)")
    add("--count", type=int, help="cases of each kind and size")


def main(options: Namespace) -> None:
    names = options.names or [
        f"{options.seed}-{kind}-{size}-{number}"
        for size, kind in product(options.sizes, options.kinds)
        for number in range(options.count or SIZES[size][1])
    ]
    np.seterr(over="ignore", invalid="ignore")  # Conversions and sums in float16 may give infinities.
    groups: dict[str, dict[str, float]] = {}
    failures = []
    for name in tqdm(names, unit="case", leave=False, disable=None):
        trial = trial_named(name)
        try:
            lead = measure(name, trial, options)
        except Exception as error:
            tqdm.write(f"FAILED  {name}: {error!r}\n      {trial}")
            failures.append(name)
            continue
        for label in labels(name, trial):
            groups.setdefault(label, {})[name] = lead
    print()
    print_table(
        ["Cases", "Count", "Over 1.1 times NumPy's", "Lead", "Worst"],
        (
            [
                label,
                str(len(leads)),
                str(sum(lead < LEAST_LEAD for lead in leads.values())),
                *mean_and_worst(leads),
            ]
            for label, leads in sorted(groups.items())
        ),
    )
    if not options.names:
        print_worst(groups.get("all", {}), options.worst)
    if failures:
        raise SystemExit(f"Failed: {' '.join(failures)}")
