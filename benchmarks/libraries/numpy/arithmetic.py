"""A case's conversion or square, as lines of source around an expression."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ...cases import Case
from ...data import Array

UFUNCS = {"scale": "multiply", "offset": "add"}


def names_for(case: Case, out: Array | None) -> dict[str, Any]:
    """The names that the lines use."""
    dtypes = {"work": np.dtype(case.work), "to": np.dtype(case.result_dtype)}
    return vars(np) | case.coefficients | dtypes | {"out": out}


def is_plain_cast(case: Case) -> bool:
    """Whether an assignment does the whole of the conversion."""
    return not (case.coefficients or case.limits or case.clip)


def finished(case: Case, source: str, into_out: bool = False) -> Iterator[str]:
    """Each way from `source`, which is a new contiguous array, to the result."""
    if case.converts:
        return arithmetic(case, source, into_out)
    return iter([f"out[...] = {source}" if into_out else source])


def arithmetic(case: Case, source: str, into_out: bool = False) -> Iterator[str]:
    # A step is a ufunc, and any operand between its input and its output.
    steps = [(UFUNCS[name], f"{name}, ") for name in case.coefficients]
    steps += [("rint", "")] if case.limits and (steps or "float" in case.dtype) else []
    work = "work" if steps else "to"
    steps += [("square", "")] if case.square else []
    starts, ends = [(source, steps)], _clip_ends(case, in_input_dtype=not steps)
    if steps and case.to == "bfloat16" and case.square:  # whose ufuncs take no other input
        starts = [(f"{source}.astype(to, 'C')", steps)]
    elif steps:
        # The first step may convert as it goes, or follow a plain conversion.
        (function, operand), *rest = steps
        options = f", dtype={work}, casting='unsafe'" if case.converts else ""
        if into_out and not rest and not ends:
            yield f"{function}({source}, {operand}out{options})"
        options += ", order='C'" if case.is_job or case.axes else ""
        starts = [(f"{function}({source}, {operand}None{options})".replace(", None", ""), rest)]
        starts += [(f"{source}.astype({work}, 'C')", steps)] if case.converts else []
    for text, rest in starts:
        for function, operand in rest:
            text = f"{function}(r := {text}, {operand}r)"
        if ends:
            text = f"(r := {text}).clip({ends}, r)" if steps else f"{text}.clip({ends})"
        if into_out:
            yield f"out[...] = {text}"
        elif case.square or (steps and case.result_dtype == case.work):
            yield text
        else:
            yield f"{text}.astype(to, 'C', copy=False)" if ends else f"{text}.astype(to, 'C')"


def _clip_ends(case: Case, in_input_dtype: bool) -> str:
    """The arguments of one `clip` that does the case's own and the saturation, or nothing."""
    intervals = [interval for interval in (case.clip, case.limits) if interval]
    if not intervals:
        return ""
    if case.limits and in_input_dtype and case.dtype != "bool":
        intervals.append((np.iinfo(case.dtype).min, np.iinfo(case.dtype).max))
    low = max((low for low, _ in intervals if low is not None), default=None)
    high = min((high for _, high in intervals if high is not None), default=None)
    return f"{low}, {high}"
