"""torch's routes to unequal inputs in one batch: a loop into a filled tensor, `pad_sequence` or a gather."""

from collections.abc import Iterator
from functools import partial
from itertools import cycle
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence

from ...batches import Packed, Uneven
from ...data import Array
from ...timing import Call
from .. import collate
from .gathers import finisher, flipped_along, forward_view


def uneven_routes(case: Uneven, inputs: list[Array]) -> Iterator[Call]:
    """An index may reverse only axes that the boxes take whole."""
    batches = case.all_batches(inputs)
    views, all_dims = zip(*(forward_view(case, torch.from_numpy(x), case.index) for x in inputs), strict=True)
    dims = all_dims[0]
    of_tensors = [
        batch._replace(views=list(views[number * case.count : (number + 1) * case.count]))
        for number, batch in enumerate(batches)
    ]
    scale, offset = (case.coefficients.get(name) for name in ("scale", "offset"))
    scale, offset = (None if value is None else torch.from_numpy(value) for value in (scale, offset))
    finish = finisher(case)

    def call(label: str, function: Any) -> Call:
        return Call(f"collate(next(sets))  # {label}", collate=function, sets=collate.in_turn(of_tensors))

    def collator(dtype: str, loop: collate.Loop) -> Any:
        allocate = torch.empty if case.pad is None else partial(torch.full, fill_value=case.pad)
        return collate.collator(case, batches[0], partial(allocate, dtype=getattr(torch, dtype)), loop)

    def cast_first(target: torch.Tensor, source: torch.Tensor) -> None:
        target.copy_(flipped_along(source, dims))
        if scale is not None:
            target.mul_(scale)
        if offset is not None:
            target.add_(offset)

    def fused(target: torch.Tensor, source: torch.Tensor) -> None:
        if offset is None:
            torch.mul(flipped_along(source, dims), scale, out=target)
        else:
            torch.addcmul(offset, flipped_along(source, dims), scale, out=target)

    copying = collate.copying_loop(case, batches, torch.flip)
    if not (case.coefficients or dims):
        yield call("loop", collator(case.result_dtype, copying))
    else:
        for write in [cast_first] if scale is None else [cast_first, fused]:
            loop = collate.general_loop(case, torch.flip, write)
            yield call(write.__name__, collator(case.result_dtype, loop))
        if case.pad is None or (case.pad == 0 and offset is None):
            gather, batch_dims = collator(case.dtype, copying), [1 + dim for dim in dims]
            yield call("whole", lambda arguments: finish(flipped_along(gather(arguments), batch_dims)))

    fills_its_box = all(max(map(len, batch.views)) >= batch.size[0] for batch in batches)
    if collate.varies_only_in_length(case, batches[0]) and fills_its_box and not (case.coefficients or dims):
        side = {"start": "right", "end": "left"}[case.align]
        size = batches[0].size[0]
        kept = slice(size) if case.align == "start" else slice(-size, None)

        def padded(arguments: collate.Arguments) -> torch.Tensor:
            rows = [row[kept] for row in arguments.views] if case.box else arguments.views
            return finish(pad_sequence(rows, True, case.pad, side))

        yield call("pad_sequence", padded)


def packed_routes(case: Packed, inputs: list[Array]) -> Iterator[Call]:
    """For rows of single numbers and a constant pad. The array is padded beforehand, for its windows."""
    size, finish = case.box[0], finisher(case)
    windows = torch.nn.functional.pad(torch.from_numpy(inputs[0]), (size, size)).unfold(0, size, 1)
    steps = torch.arange(size)
    sets = [[torch.from_numpy(each + size) for each in spans] for spans in case.all_spans()]

    def gather(spans: list[torch.Tensor]) -> torch.Tensor:
        boxes = finish(windows.index_select(0, spans[0]))
        return boxes.masked_fill_(collate.outside_rows(case, steps, spans), case.pad)

    yield Call("gather(next(sets))", gather=gather, sets=cycle(sets))
