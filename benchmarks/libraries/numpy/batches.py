"""NumPy's routes to unequal inputs in one batch: a loop into a filled array, or one gather."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...batches import Batch, Packed, Ragged, Spans, Uneven, stack_boxes
from ...data import Array
from ...timing import Call
from .. import collate
from .arithmetic import finished, is_plain_cast, names_for
from .gathers import flip_boxes


def allocator(pad: Any, dtype: str, out: Array | None = None) -> Callable[[Any], Array]:
    """The quickest function from a shape to an array that holds `pad`."""

    def fill_out(shape: Any) -> Array:
        assert out is not None
        if pad is not None:
            out.fill(pad)
        return out

    if out is not None:
        return fill_out
    if pad is None or pad == 0:
        return partial(np.empty if pad is None else np.zeros, dtype=np.dtype(dtype))
    return partial(np.full, fill_value=pad, dtype=np.dtype(dtype))


def uneven_routes(case: Uneven, inputs: list[Array], out: Array | None) -> Iterator[Call]:
    batches = case.all_batches(inputs)
    names = names_for(case, out)
    if isinstance(case.pad, str):
        for text in finished(case, "stack_boxes(next(sets), mode)", out is not None):
            yield Call(text, **names, stack_boxes=stack_boxes, sets=cycle(batches), mode=case.pad)
        return

    allocate = allocator(case.pad, case.result_dtype, out)
    for label, loop in _loops_into_the_result(case, batches):
        function = collate.collator(case, batches[0], allocate, loop)
        yield Call(f"collate(next(sets))  # {label}", collate=function, sets=collate.in_turn(batches))
    if is_plain_cast(case):
        return

    # The batch is gathered in the input's dtype and converted whole.
    allocate = allocator(None if case.pad is None else 0, case.dtype)
    loop = collate.copying_loop(case, batches, np.flip)
    names["collate"] = collate.collator(case, batches[0], allocate, loop)
    names["restore"] = partial(_restore_margins, case, collate.padded_axes(batches))
    for text in _converted_whole(case, "collate(batch := next(sets))", "restore({}, batch)", out):
        yield Call(text, **names, sets=collate.in_turn(batches))


def _converted_whole(case: Ragged, source: str, restore: str, out: Array | None) -> Iterator[str]:
    """`source` has zeros in its margins. Unless they convert to the pad, `restore` writes it there."""
    if not case.has_constant_pad or np.all(case.converted(np.zeros((), case.dtype)) == case.pad):
        yield from finished(case, source, out is not None)
        return
    for text in finished(case, source):
        yield ("" if out is None else "out[...] = ") + restore.format(text)


def _loops_into_the_result(case: Uneven, batches: list[Batch]) -> Iterator[tuple[str, collate.Loop]]:
    if is_plain_cast(case):
        yield "loop", collate.copying_loop(case, batches, np.flip)
        are_rows = collate.varies_only_in_length(case, batches[0])
        if are_rows and case.align == "start" and collate.is_never_cut(batches):
            yield "mask", _through_a_mask
        return
    if case.result_dtype != case.work or case.clip or not _coefficients_suit_any_part(case, batches):
        return
    scale, offset, work = case.coefficients.get("scale"), case.coefficients.get("offset"), np.dtype(case.work)

    def cast_first(target: Array, source: Array) -> None:
        target[...] = source
        if scale is not None:
            target *= scale
        if offset is not None:
            target += offset

    def multiply_first(target: Array, source: Array) -> None:
        assert scale is not None
        np.multiply(source, scale, target, dtype=work, casting="unsafe")
        if offset is not None:
            target += offset

    for write in [cast_first] if scale is None else [cast_first, multiply_first]:
        yield write.__name__, collate.general_loop(case, np.flip, write)


def _coefficients_suit_any_part(case: Uneven, batches: list[Batch]) -> bool:
    """Whether they vary neither from input to input nor along an axis that is padded."""
    rank = len(batches[0].size)
    for value in case.coefficients.values():
        if value.ndim > rank:
            return False
        shape = (1,) * (rank - value.ndim) + value.shape
        if any(shape[axis] > 1 for axis in collate.padded_axes(batches)):
            return False
    return True


def _through_a_mask(batch: Array, arguments: collate.Arguments) -> None:
    lengths = np.fromiter(map(len, arguments.views), np.intp, len(batch))
    batch[np.arange(batch.shape[1]) < lengths[:, None]] = np.concatenate(arguments.views)


def _restore_margins(case: Uneven, axes: list[int], result: Array, arguments: collate.Arguments) -> Array:
    if axes:
        lengths = np.array([view.shape for view in arguments.views])
        outside = ~collate.inside(np, np.array(arguments.begins), lengths, result.shape[1:], axes)
        if case.flip is not None:
            flip_boxes(outside, np.array(arguments.flips), 1 + case.flip)
        np.copyto(result, case.pad, where=outside)
    return result


def packed_routes(case: Packed, inputs: list[Array], out: Array | None) -> Iterator[Call]:
    (values,), all_spans, size = case.views(inputs), case.all_spans(), case.box[0]
    shape = (case.count, size, *values.shape[1:])
    steps = np.arange(size)

    def clamped(spans: Spans) -> Any:
        positions = (spans.begins[:, None] + steps).clip(spans.starts[:, None], spans.stops[:, None] - 1)
        return values.take(positions, 0)

    def taken(spans: Spans) -> Any:
        return values.take(spans.begins[:, None] + steps, 0, mode="clip")

    def from_windows(spans: Spans) -> Array:
        boxes: Array = windows[spans.begins]
        return boxes

    def write_pad(boxes: Array, spans: Spans) -> Array:
        mask = collate.outside_rows(case, steps, spans)
        np.copyto(boxes, case.pad, where=mask.reshape(mask.shape + (1,) * (values.ndim - 1)))
        return boxes

    def loop(spans: Spans) -> Array:
        boxes = allocate(shape)
        firsts = np.maximum(spans.begins, spans.starts)
        lasts = np.minimum(spans.begins + size, spans.stops)
        parts = zip((firsts - spans.begins).tolist(), firsts.tolist(), lasts.tolist(), strict=True)
        for position, (before, first, last) in enumerate(parts):
            boxes[position, before : before + last - first] = values[first:last]
        return boxes

    names = names_for(case, out) | {"write_pad": write_pad}
    if not case.has_constant_pad:
        for text in finished(case, "clamped(next(sets))", out is not None):
            yield Call(text, **names, clamped=clamped, sets=cycle(all_spans))
        return
    if is_plain_cast(case):
        allocate = allocator(case.pad, case.result_dtype, out)
        yield Call("loop(next(sets))", loop=loop, sets=cycle(all_spans))
    gathers: list[Callable[[Spans], Array]] = [taken]
    if _boxes_stay_in(len(values), size, all_spans):
        windows = np.moveaxis(sliding_window_view(values, size, 0), -1, 1)
        gathers.append(from_windows)
    for gather in gathers:
        for text in finished(case, f"{gather.__name__}(spans := next(sets))"):
            line = ("" if out is None else "out[...] = ") + f"write_pad({text}, spans)"
            yield Call(line, **names | {gather.__name__: gather}, sets=cycle(all_spans))


def _boxes_stay_in(length: int, size: int, all_spans: list[Spans]) -> bool:
    """Whether a view of the array's windows holds every box."""
    return all(spans.begins.min() >= 0 and spans.begins.max() + size <= length for spans in all_spans)
