"""Figures as text. Tables are aligned Markdown, which reads in a terminal and pastes into the docs."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import geometric_mean

from .data import KIB, MIB


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """The first column is set to the left and the others to the right."""
    lines = [header, *rows]
    first, *others = (max(3, *map(len, column)) for column in zip(*lines, strict=True))
    lines.insert(1, ["-" * first, *(":".rjust(width, "-") for width in others)])
    for label, *cells in lines:
        print("|", " | ".join([label.ljust(first), *map(str.rjust, cells, others, strict=True)]), "|")
    print(flush=True)


def microseconds(seconds: float) -> str:
    """At least three significant digits, and no exponent."""
    value = seconds * 1e6
    decimals = sum(value < bound for bound in (1, 10, 100))
    return f"{value:,.{decimals}f}"


def time_and_share(ours: float, theirs: float) -> str:
    return f"{microseconds(ours)} ({ours / theirs:.2f})"


def byte_size(nbytes: int) -> str:
    unit, name = (MIB, "MiB") if nbytes >= MIB else (KIB, "KiB") if nbytes >= KIB else (1, "B")
    return f"{round(nbytes / unit, 1):g} {name}"


def mean_and_worst(leads: Mapping[str, float]) -> list[str]:
    worst = min(leads, key=leads.__getitem__)
    return [f"{geometric_mean(leads.values()):.2f}", f"{leads[worst]:.2f} ({worst})"]
