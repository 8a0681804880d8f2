"""NumPy's routes to a view, a join or a crop. Each is one line of source."""

from collections.abc import Callable, Iterator
from itertools import cycle
from typing import Any

import numpy as np

from ...cases import Case, Crop, Join, overlap, pad_options
from ...data import Array
from ...timing import Call
from .arithmetic import arithmetic, names_for

# Nobody loops over more boxes than this, and checking such a route would take most of a sweep.
MOST_BOXES_IN_A_LOOP = 4096


def routes(case: Case, inputs: list[Array], out: Array | None, prepad: bool) -> Iterator[Call]:
    names = names_for(case, out) | case.view_names(inputs)
    sources = [case.view_text]
    sets: dict[str, list[Any]] = {}
    if isinstance(case, Join):
        names["shape"] = case.gathered(inputs).shape
        join = f"{case.join}(views, {case.axis}"
        # Left to itself, a join follows the order of its inputs' strides.
        target = "out" if out is not None and not case.to else "empty(shape, view.dtype)"
        sources = [f"{join})", f"{join}, out={target})"]
        sources += ["array(views)"] if (case.join, case.axis) == ("stack", 0) else []
    elif isinstance(case, Crop):
        sources = _crop_sources(case, inputs, prepad, names, sets)

    def call(text: str) -> Call:
        return Call(text, **names | {name: cycle(values) for name, values in sets.items()})

    for source in sources:
        if case.to or case.square:
            yield from map(call, arithmetic(case, source, out is not None))
        elif out is not None:
            yield call(source if "out=out" in source else f"out[...] = {source}")
        else:
            gathered = call(source).value()
            is_result = gathered.flags.c_contiguous and not np.may_share_memory(gathered, names["view"])
            yield call(source if is_result else f"{source}.copy()")


def _crop_sources(
    case: Crop, inputs: list[Array], prepad: bool, names: dict[str, Any], sets: dict[str, list[Any]]
) -> list[str]:
    """Adds what the sources need to `names`, and the arguments that they take in turn to `sets`."""
    x, begins, flips = case.padded(inputs)
    sets["starts"] = [tuple(begin[0].tolist() if case.begin else begin.T.copy()) for begin in begins]
    sets["flips"] = list(flips)
    names["flip"] = flip_boxes
    if prepad or x.shape == inputs[0].shape:
        (view,) = case.views([x])
        names |= {"windows": case.windows(x), "view": view}
        sources = ["windows[next(starts)]"]
        if case.size == (None,) and case.over == (0,) and view.flags.c_contiguous and not case.begin:
            sources.append("view.take(next(starts)[0], 0)")
    else:
        view = names["view"]
        sets["begins"] = list(case.boxes(view.shape)[0])
        names |= {"widths": case.pad_widths(view.shape), "mode": pad_options(case.pad)}
        names["windows_of"] = case.windows
        sources = ["windows_of(pad(x, widths, **mode))[next(starts)]"]
        if isinstance(case.pad, str):
            names["by_positions"] = _by_positions(case, view)
            sources.append("by_positions(next(begins))")
        elif case.count <= MOST_BOXES_IN_A_LOOP:
            names["one_by_one"] = _one_by_one(case, view)
            sources.append("one_by_one(next(begins))")
    if case.flip is None:
        return sources
    return [f"flip({source}, next(flips), {case.flipped_axis})" for source in sources]


def flip_boxes(boxes: Array, flips: Array, axis: int) -> Array:
    boxes[flips] = np.flip(boxes[flips], axis)
    return boxes


def _one_by_one(case: Crop, view: Array) -> Callable[[Array], Array]:
    """Copy the part of each box that is inside into a filled array."""
    box, dtype = tuple(case.box(view.shape).values()), view.dtype
    size, over, shape, pad = case.size, case.over, view.shape, case.pad

    def many(begins: Array) -> Array:
        boxes: Array = np.full((len(begins), *box), pad, dtype)
        for position, begin in enumerate(begins.tolist()):
            taken, place = overlap(begin, size, over, shape)
            index: Any = (position, *place)
            boxes[index] = view[taken]
        return boxes

    if not case.begin:
        return many
    taken, place = overlap(case.begin, size, over, shape)

    def single(begins: Array) -> Array:
        result = np.full(box, pad, dtype)
        result[place] = view[taken]
        return result

    return single


def _by_positions(case: Crop, view: Array) -> Callable[[Array], Array]:
    """One gather, by arrays of positions that a table has folded back inside."""
    sizes = [size or 1 for size in case.size]
    widths = case.pad_widths(view.shape)[np.take(case.axes or range(view.ndim), case.over)]
    tables = [np.pad(np.arange(view.shape[a]), w, case.pad) for a, w in zip(case.over, widths, strict=True)]
    offsets = np.ix_(*(before + np.arange(size) for (before, _), size in zip(widths, sizes, strict=True)))
    order = [*case.over, *(axis for axis in range(view.ndim) if axis not in case.over)]
    leading, back = view.transpose(order), [0, *(1 + np.argsort(order))]
    box = tuple(case.box(view.shape).values())
    column, shape = (-1,) + (1,) * len(sizes), box if case.begin else (case.count, *box)

    def gather(begins: Array) -> Array:
        index = tuple(
            table[starts.reshape(column) + offset]
            for table, starts, offset in zip(tables, begins.T, offsets, strict=True)
        )
        boxes: Array = leading[index].transpose(back).reshape(shape)
        return boxes

    return gather
