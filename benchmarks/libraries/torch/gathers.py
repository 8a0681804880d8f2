"""torch's routes to a view, a join or a crop."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import cycle
from typing import Any

import torch

from ...cases import Case, Crop, Join, forwards
from ...data import Array
from ...timing import Call


def routes(case: Case, inputs: list[Array]) -> Iterator[Call]:
    if case.is_job:
        yield from job_routes(case, inputs)
        return
    t = torch.from_numpy(inputs[0])
    view, dims = forward_view(case, t, case.index)
    names = {"t": t, "view": view, "dims": dims, "dense": torch.contiguous_format}
    names["index"] = forwards(case.shape, case.index)[0] if dims else case.index
    source = "t[index]" if case.is_slice and view.shape != t.shape else "view"
    if not dims:
        yield Call("view * view" if case.square else f"{source}.clone(memory_format=dense)", **names)
        return
    # flip keeps the order of its input's strides.
    yield Call(f"{source}.flip(dims)" + (".contiguous()" if case.axes else ""), **names)
    if len(dims) == 1:
        backwards = torch.arange(view.shape[dims[0]]).flip(0)
        yield Call(f"{source}.index_select({dims[0]}, backwards)", backwards=backwards, **names)


def forward_view(case: Case, t: torch.Tensor, index: Any) -> tuple[torch.Tensor, list[int]]:
    """The view with every step positive, and the axes of it that are still to be reversed."""
    slices, reversed_axes = forwards(t.shape, index)
    axes = case.axes or range(t.ndim)
    return t[slices].permute(*axes), [axes.index(axis) for axis in reversed_axes]


def finisher(case: Case) -> Callable[[torch.Tensor], torch.Tensor]:
    """The conversion, which gives a contiguous tensor and works on it in place."""
    coefficients = {name: torch.from_numpy(value) for name, value in case.coefficients.items()}
    scale, offset, limits = coefficients.get("scale"), coefficients.get("offset"), case.limits
    to = getattr(torch, case.result_dtype)
    work = getattr(torch, case.work) if coefficients else to

    def finish(t: torch.Tensor) -> torch.Tensor:
        t = t.to(work, memory_format=torch.contiguous_format, copy=bool(coefficients)).contiguous()
        t = t if scale is None else t.mul_(scale)
        t = t if offset is None else t.add_(offset)
        return (t.round_().clamp_(*limits) if limits else t).to(to)

    return finish


def job_routes(case: Case, inputs: list[Array], wrap: Callable[[Any], Any] | None = None) -> Iterator[Call]:
    """Each way to gather, then the conversion. `wrap` compiles them."""
    finish = finisher(case)
    gathers = _crops(case, inputs, eager=wrap is None) if isinstance(case, Crop) else _views(case, inputs)
    for label, gather, arguments in gathers:

        def job(*arguments: Any, gather: Any = gather) -> torch.Tensor:
            return finish(gather(*arguments))

        yield Call(f"job(*next(sets))  # {label}", job=wrap(job) if wrap else job, sets=cycle(arguments))


# A label, a function that gathers, and the sets of arguments that it takes in turn.
Gathers = Iterator[tuple[str, Callable[..., torch.Tensor], list[Any]]]


def flipped_along(t: torch.Tensor, dims: list[int]) -> torch.Tensor:
    return t.flip(dims) if dims else t


def _views(case: Case, inputs: list[Array]) -> Gathers:
    tensors = [torch.from_numpy(x) for x in inputs]
    views, dims = zip(*(forward_view(case, *piece) for piece in case.pieces(tensors)), strict=True)
    if isinstance(case, Join):
        join, axis = torch.stack if case.join == "stack" else torch.cat, case.axis
        yield (
            case.join,
            lambda *views: join(list(map(flipped_along, views, dims, strict=True)), axis),
            [views],
        )
    else:
        slices, axes = forwards(case.shape, case.index)[0], case.axes or tuple(range(len(case.shape)))
        yield "view", lambda t: flipped_along(t[slices].permute(axes), dims[0]), [tensors]


def _crops(case: Crop, inputs: list[Array], eager: bool) -> Gathers:
    x, begins, flips = case.padded(inputs)
    view, dims = forward_view(case, torch.from_numpy(x), case.index)
    windows = torch.from_numpy(replace(case, index=forwards(x.shape, case.index)[0]).windows(x))
    dims = [1 + list(case.box(view.shape)).index(axis) for axis in dims]
    axis = None if case.flip is None else case.flipped_axis
    masks = torch.from_numpy(flips).reshape(*flips.shape, *[1] * (windows.ndim - len(case.over)))
    starts = [torch.from_numpy(begin.T.copy()).unbind() for begin in begins]

    def flipped(boxes: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        return flipped_along(boxes if axis is None else torch.where(mask, boxes.flip(axis), boxes), dims)

    def one_by_one(starts: list[list[int]], flips: list[bool]) -> torch.Tensor:
        boxes = (windows[tuple(start)] for start in starts)
        stacked = torch.stack(
            [b.flip(axis - 1) if axis and f else b for b, f in zip(boxes, flips, strict=True)]
        )
        return flipped_along(stacked, dims)

    sets = list(zip(masks, starts, strict=True))
    if case.begin:
        yield "slice", lambda box: flipped_along(box, dims), [[windows[tuple(begins[0, 0])][None]]]
    elif len(case.over) == 1:
        yield "index_select", lambda mask, start: flipped(windows.index_select(0, start[0]), mask), sets
    else:
        yield "index", lambda mask, start: flipped(windows[start], mask), sets
    if eager and 1 < case.count <= 64:
        yield "one by one", one_by_one, list(zip(begins.tolist(), flips.tolist(), strict=True))
