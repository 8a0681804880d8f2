"""Turn a saved run of the fixed cases into the Markdown tables and the chart of the docs."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import TypedDict

from .libraries import PEERS
from .tables import mean_and_worst, microseconds, print_table
from .workloads import COPIES, FAMILIES, GROUPS, JOBS, PASTES, UNEVEN, VIEWS

Times = dict[str, float]  # By column: a library, or another build of sslice.

TITLES = {"limit": "hand-written loops", "numpy": "NumPy"}

# Mid-tones on a clear background read on both light and dark pages.
INK, COLOURS = "#7a828c", {"hot": "#d9822b", "cold": "#2f81f7"}
STYLE = {
    "font.size": 9,
    "svg.fonttype": "none",  # Text stays text, which keeps the file small.
    "svg.hashsalt": "sslice",  # The same run gives the same file.
    **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.color", "ytick.color"], INK),
}


class Run(TypedDict):
    machine: str
    versions: dict[str, str]
    by_method: bool  # Whether sslice did the copies through a Tensor's methods.
    isas: dict[str, str]  # For each build of sslice, the instruction set that was forced, or "".
    seconds: dict[str, dict[str, Times]]  # By scene and case.
    routes: dict[str, dict[str, dict[str, str]]]  # The expression that gave each time.
    failures: dict[str, dict[str, str]]  # By column and case.
    disturbed: list[str]


def fastest(times: Times, rivals: Collection[str]) -> str | None:
    return min(times.keys() & rivals, key=times.__getitem__, default=None)


def leads(cases: dict[str, Times], ours: str = "sslice", rivals: Collection[str] = PEERS) -> dict[str, float]:
    """By case, the time of the fastest of `rivals` divided by that of `ours`."""
    return {
        name: times[rival] / times[ours]
        for name, times in cases.items()
        if ours in times and (rival := fastest(times, rivals))
    }


def _case_rows(cases: dict[str, Times], columns: list[str]) -> Iterator[list[str]]:
    lead = leads(cases)
    for name, times in cases.items():
        peer = fastest(times, PEERS)
        cells = [microseconds(times[column]) if column in times else "-" for column in columns]
        versus = (
            [f"{microseconds(times[peer])} ({peer})", f"{lead[name]:.2f}"] if peer and name in lead else []
        )
        yield [name, *cells, *(versus or ["-", "-"])]


def _mean_rows(run: Run, groups: Collection[str], ours: str, rivals: Collection[str]) -> Iterator[list[str]]:
    for group in groups:
        names = [case.name for case in GROUPS[group]]
        scenes = [
            leads({name: cases[name] for name in names if name in cases}, ours, rivals)
            for cases in run["seconds"].values()
        ]
        if all(scenes):
            yield [f"{group} ({len(scenes[0])})", *(cell for each in scenes for cell in mean_and_worst(each))]


def print_run(run: Run, columns: list[str]) -> None:
    print(", ".join(f"{name} {version}" for name, version in run["versions"].items()), end="\n\n")
    for scene, cases in run["seconds"].items():
        print_table([f"{scene.title()}, µs", *columns, "Fastest peer", "Lead"], _case_rows(cases, columns))
    if run["by_method"]:
        print("sslice did the copies through a Tensor's methods.", end="\n\n")
    others = [name for name in run["isas"] if name != "sslice"]
    means = {"Lead": _mean_rows(run, GROUPS, "sslice", PEERS)}
    means |= {f"Lead of {build}": _mean_rows(run, FAMILIES, build, PEERS) for build in others}
    for rival in (*others, "limit", "numpy"):
        means[f"Over {TITLES.get(rival, rival)}"] = _mean_rows(run, FAMILIES, "sslice", [rival])
    for build, isa in run["isas"].items():
        # Our column for a forced instruction set has that set's name.
        if isa and build != isa:
            means[f"{isa} over {build}"] = _mean_rows(run, FAMILIES, isa, [build])
    header = [cell for scene in run["seconds"] for cell in (scene.title(), "Worst")]
    for title, rows in means.items():
        if table := list(rows):
            print_table([title, *header], table)
    for column, errors in run["failures"].items():
        for error in dict.fromkeys(errors.values()):
            print(
                f"{column} failed on",
                *(name for name in errors if errors[name] == error),
                f"with {error:.200}",
            )
    if run["disturbed"]:
        print("Other programs were running, so measure these again:", *run["disturbed"])


def draw_chart(run: Run, path: Path) -> None:
    """A row for each case, under its group's name, with a dot for each scene's lead."""
    import matplotlib.pyplot as plt

    plt.style.use(STYLE)
    scenes = {scene: leads(cases) for scene, cases in run["seconds"].items()}
    first = next(iter(scenes.values()))
    labels = []
    for group, cases in (JOBS | UNEVEN | {"paste": PASTES} | COPIES | {"views": VIEWS}).items():
        if names := [case.name for case in cases if case.name in first]:
            labels += [group.upper(), *sorted(names, key=lambda name: -first[name])]
    figure, axes = plt.subplots(figsize=(8, 1 + 0.17 * len(labels)))
    for scene, lead in scenes.items():
        rows, values = [labels.index(name) for name in lead], list(lead.values())
        axes.hlines(rows, 1, values, color=INK, alpha=0.3, linewidth=1)
        axes.plot(values, rows, "o", color=COLOURS[scene], markersize=5, label=scene)
    axes.axvline(1, color=INK, linewidth=1)
    axes.set(
        xscale="log", yticks=range(len(labels)), yticklabels=labels, ylim=(len(labels), -1), frame_on=False
    )
    axes.set_xlabel(f"Lead over the fastest peer on each case\n{run['machine']}")
    axes.xaxis.set_major_locator(plt.LogLocator(subs=(1, 2, 3, 5)))
    axes.xaxis.set_major_formatter("{x:g}\N{MULTIPLICATION SIGN}")
    axes.minorticks_off()
    axes.tick_params(length=0, labeltop=True)
    axes.grid(axis="x", color=INK, alpha=0.2)
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), borderaxespad=2, ncols=2, frameon=False)
    figure.savefig(path, transparent=True, bbox_inches="tight", metadata={"Date": None})


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("json", type=Path, help="a file that --json saved")
    parser.add_argument(
        "--columns", nargs="+", default=["sslice", "limit", "numpy"], help="whose times to list"
    )
    parser.add_argument("--chart", type=Path, help="where to draw the chart, as SVG")


def main(options: Namespace) -> None:
    run: Run = json.loads(options.json.read_text())
    print(run["machine"])
    print_run(run, options.columns)
    if options.chart:
        draw_chart(run, options.chart)
