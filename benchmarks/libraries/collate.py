"""What the peers share for unequal batches: Python loops and masks, on the arrays of any library."""

from collections.abc import Callable, Iterator
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np

from ..batches import Batch, Packed, Uneven, aligned_begin
from ..cases import overlap


class Arguments(NamedTuple):
    """What a collator is given. It finds the shapes by itself, since every batch has new ones."""

    views: list[Any]
    begins: list[list[int]]
    flips: list[bool]


Loop = Callable[[Any, Arguments], None]  # Writes the views into a batch.


def in_turn(batches: list[Batch]) -> Iterator[Arguments]:
    return cycle(
        [Arguments(batch.views, batch.begins.tolist(), list(map(any, batch.flips))) for batch in batches]
    )


def varies_only_in_length(case: Uneven, batch: Batch) -> bool:
    return case.flip is None and all(view.shape[1:] == batch.size[1:] for view in batch.views)


def is_never_cut(batches: list[Batch]) -> bool:
    return all(np.all(np.less_equal(view.shape, batch.size)) for batch in batches for view in batch.views)


def shape_finder(case: Uneven, batch: Batch) -> Callable[[list[Any]], tuple[int, ...]]:
    """The quickest function from a list of views to the shape of their batch."""
    if case.box:
        shape = (case.count, *case.box)
        return lambda views: shape
    if varies_only_in_length(case, batch):
        rest = batch.size[1:]
        return lambda views: (len(views), max(map(len, views)), *rest)
    return lambda views: (len(views), *map(max, zip(*[view.shape for view in views], strict=True)))


def collator(case: Uneven, batch: Batch, allocate: Callable[[Any], Any], loop: Loop) -> Callable[..., Any]:
    find_shape = shape_finder(case, batch)

    def collate(arguments: Arguments) -> Any:
        result = allocate(find_shape(arguments.views))
        loop(result, arguments)
        return result

    return collate


def assign(target: Any, source: Any) -> None:
    target[...] = source


def copying_loop(case: Uneven, batches: list[Batch], flip: Callable[..., Any]) -> Loop:
    """The shortest loop that does the case with no arithmetic."""
    if varies_only_in_length(case, batches[0]):
        if case.align == "start":
            return _whole_rows if is_never_cut(batches) else _heads_of_rows
        if case.align == "end":
            return _tails_of_rows
    if case.align == "start" and case.flip is None and is_never_cut(batches):
        return _whole_arrays
    return general_loop(case, flip, assign)


def _whole_rows(batch: Any, arguments: Arguments) -> None:
    for position, row in enumerate(arguments.views):
        batch[position, : len(row)] = row


def _heads_of_rows(batch: Any, arguments: Arguments) -> None:
    size = batch.shape[1]
    for position, row in enumerate(arguments.views):
        batch[position, : len(row)] = row[:size]


def _tails_of_rows(batch: Any, arguments: Arguments) -> None:
    size = batch.shape[1]
    for position, row in enumerate(arguments.views):
        tail = row[-size:]
        batch[position, size - len(tail) :] = tail


def _whole_arrays(batch: Any, arguments: Arguments) -> None:
    for position, view in enumerate(arguments.views):
        batch[(position, *map(slice, view.shape))] = view


def general_loop(case: Uneven, flip: Callable[..., Any], write: Callable[[Any, Any], object]) -> Loop:
    """A loop for any alignment. `flip` is the library's, and `write` takes a target and a source."""
    align, axis = case.align, case.flip or 0

    def loop(batch: Any, arguments: Arguments) -> None:
        size = batch.shape[1:]
        axes = range(len(size))
        for position, (view, begin, is_flipped) in enumerate(zip(*arguments, strict=True)):
            if align in ("end", "center"):
                begin = [aligned_begin(view.shape[a] - size[a], align) for a in axes]
            taken, place = overlap(begin, size, axes, view.shape)
            source = view[taken]
            if is_flipped:
                source = flip(source, (axis,))
                mirrored = slice(size[axis] - place[axis].stop, size[axis] - place[axis].start)
                place = (*place[:axis], mirrored, *place[axis + 1 :])
            write(batch[(position, *place)], source)

    return loop


def inside(library: Any, begins: Any, lengths: Any, size: tuple[int, ...], axes: list[int]) -> Any:
    """A mask that broadcasts against the batch, and is false where a box leaves its input along `axes`."""
    mask = True
    for axis in axes:
        positions = begins[:, axis, None] + library.arange(size[axis])
        shape = [len(begins)] + [1] * len(size)
        shape[1 + axis] = size[axis]
        mask = mask & ((positions >= 0) & (positions < lengths[:, axis, None])).reshape(shape)
    return mask


def padded_axes(batches: list[Batch]) -> list[int]:
    """The axes along which some input is shorter than its box."""
    is_short = [np.less(view.shape, batch.size) for batch in batches for view in batch.views]
    return np.flatnonzero(np.any(is_short, axis=0)).tolist()


def outside_rows(case: Packed, steps: Any, spans: Any) -> Any:
    """Where each box leaves its row, for the arrays of any library. `steps` counts along a box."""
    begins, starts, stops = spans
    if case.align == "start":
        return steps >= (stops - begins)[:, None]
    before = steps < (starts - begins)[:, None]
    return before if case.align == "end" else before | (steps >= (stops - begins)[:, None])
