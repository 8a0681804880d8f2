"""NumPy: a gather if the case has one, then arithmetic in place. Each route is one line of source."""

from collections.abc import Iterator
from itertools import cycle
from typing import Any

import numpy as np

from ..cases import Case, Crop, Join
from ..data import Array
from ..timing import Call


def routes(case: Case, inputs: list[Array], out: Array | None = None) -> Iterator[Call]:
    names: dict[str, Any] = vars(np) | case.view_names(inputs) | case.coefficients
    names |= {"work": np.dtype(case.work), "to": np.dtype(case.to or case.dtype), "out": out}
    sources, sets = [case.view_text], {}
    if isinstance(case, Join):
        names["shape"] = case.gathered(inputs).shape
        join = f"{case.join}(views, {case.axis}"
        # Left to itself, a join follows the order of its inputs' strides.
        target = "out" if out is not None and not case.to else "empty(shape, view.dtype)"
        sources = [f"{join})", f"{join}, out={target})"]
        sources += ["array(views)"] if (case.join, case.axis) == ("stack", 0) else []
    elif isinstance(case, Crop):
        x, begins, flips = case.padded(inputs)
        (view,) = case.views([x])
        names |= {"windows": case.windows(x), "view": view, "flip": _flip}
        starts = [tuple(begin[0].tolist() if case.begin else begin.T.copy()) for begin in begins]
        sources, sets = ["windows[next(starts)]"], {"starts": starts, "flips": list(flips)}
        if case.size == (None,) and case.over == (0,) and view.flags.c_contiguous and not case.begin:
            sources.append("view.take(next(starts)[0], 0)")
        if case.flip is not None:
            sources = [f"flip({source}, next(flips), {case.flipped_axis})" for source in sources]

    def call(text: str) -> Call:
        return Call(text, **names | {name: cycle(values) for name, values in sets.items()})

    for source in sources:
        if case.to or case.square:
            yield from map(call, _arithmetic(case, source, out is not None))
        elif out is not None:
            yield call(source if "out=out" in source else f"out[...] = {source}")
        else:
            gathered = call(source).value()
            is_result = gathered.flags.c_contiguous and not np.may_share_memory(gathered, names["view"])
            yield call(source if is_result else f"{source}.copy()")


def _flip(boxes: Array, flips: Array, axis: int) -> Array:
    boxes[flips] = np.flip(boxes[flips], axis)
    return boxes


def _arithmetic(case: Case, source: str, into_out: bool) -> Iterator[str]:
    # A step is a ufunc, and any operand between its input and its output.
    steps = [({"scale": "multiply", "offset": "add"}[name], f"{name}, ") for name in case.coefficients]
    steps += [("rint", "")] if case.bounds and (steps or "float" in case.dtype) else []
    work = "work" if steps else "to"
    steps += [("square", "")] if case.square else []
    starts, clip = [(source, steps)], ".clip({}, {}, r)".format(*case.bounds) if case.bounds else ""
    if steps and case.to == "bfloat16" and case.square:  # whose ufuncs take no other input
        starts = [(f"{source}.astype(to, 'C')", steps)]
    elif steps:
        # The first step may convert as it goes, or follow a plain conversion.
        (function, operand), *rest = steps
        options = f", dtype={work}, casting='unsafe'" if case.to else ""
        if into_out and not rest and not clip:
            yield f"{function}({source}, {operand}out{options})"
        options += ", order='C'" if case.is_job or case.axes else ""
        starts = [(f"{function}({source}, {operand}None{options})".replace(", None", ""), rest)]
        starts += [(f"{source}.astype({work}, 'C')", steps)] if case.to else []
    elif case.bounds:
        limits = np.iinfo(case.dtype)
        clip = f".clip({max(case.bounds[0], limits.min)}, {min(case.bounds[1], limits.max)})"
    for text, rest in starts:
        for function, operand in rest:
            text = f"{function}(r := {text}, {operand}r)"
        text = f"(r := {text}){clip}" if clip else text
        if into_out:
            yield f"out[...] = {text}"
        else:
            yield text if case.square or (steps and case.to == case.work) else f"{text}.astype(to, 'C')"
