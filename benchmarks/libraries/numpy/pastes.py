"""NumPy's routes to a paste: a loop, an assignment to a view of windows, or `add.at`."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from ...cases import overlap
from ...data import Array
from ...pastes import Paste
from ...timing import Call
from .arithmetic import arithmetic, is_plain_cast, names_for


def routes(case: Paste, inputs: list[Array], out: Array | None) -> Iterator[Call]:
    (view,), (begins, flips) = case.views(inputs), case.corners()
    # An assignment casts by itself, but a sum has to be made in the canvas's dtype.
    needs_arithmetic = case.converts and (case.add or not is_plain_cast(case))
    whole = list(arithmetic(case, "view")) if needs_arithmetic else ["view"]
    each = []
    boxes_share_coefficients = all(value.ndim < view.ndim for value in case.coefficients.values())
    if needs_arithmetic and boxes_share_coefficients and view.ndim > 1:
        each = [f"({text} for box in view)" for text in arithmetic(case, "box")]
    names = names_for(case, None) | {"view": view, "flipped": _flipped, "flips": flips.any(axis=1)}
    names |= {"assign_each": _assign_each, "add_each": _add_each, "trim_each": _trim_each}
    names |= {"assign_at": _assign_at, "add_at": _add_at, "case": case, "begins": begins}
    if case.flip is not None:
        names["flipped_each"] = _flipped_each
        each = [f"flipped_each({text}, flips.tolist(), {case.flipped_axis - 1})" for text in whole + each]
        whole = [f"flipped({text}, flips, {case.flipped_axis})" for text in whole]

    def call(text: str) -> Call:
        canvas = case.blank() if out is None else out
        return Call(text, **names, canvas=canvas, windows=case.windows_of(canvas))

    if case.margin:
        yield from (call(f"trim_each(canvas, case, begins, {boxes})") for boxes in whole + each)
        return
    names["targets"] = [target for target, _ in case.places()]
    loop = "add_each" if case.add else "assign_each"
    yield from (call(f"{loop}(canvas, targets, {boxes})") for boxes in whole + each)
    if not case.add:
        names["starts"] = tuple(begins.T.copy())
        # NumPy may assign boxes that overlap in any order, so this route counts only where it is right.
        trial = call(f"assign_at(canvas, windows, starts, {whole[0]})")
        if np.array_equal(trial.value(), case.expected(inputs)):
            yield from (call(f"assign_at(canvas, windows, starts, {boxes})") for boxes in whole)
    elif out is None or out.flags.c_contiguous:
        names["positions"] = case.flat_positions()
        yield from (call(f"add_at(canvas, positions, {boxes})") for boxes in whole)


def _flipped(boxes: Array, flips: Array, axis: int) -> Array:
    return np.where(flips.reshape((-1,) + (1,) * (boxes.ndim - 1)), np.flip(boxes, axis), boxes)


def _flipped_each(boxes: Iterable[Array], flips: list[bool], axis: int) -> Iterator[Array]:
    backwards = (slice(None),) * axis + (slice(None, None, -1),)
    return (box[backwards] if is_flipped else box for box, is_flipped in zip(boxes, flips, strict=True))


def _assign_each(canvas: Array, targets: list[Any], boxes: Iterable[Array]) -> Array:
    for target, box in zip(targets, boxes, strict=False):
        canvas[target] = box
    return canvas


def _add_each(canvas: Array, targets: list[Any], boxes: Iterable[Array]) -> Array:
    for target, box in zip(targets, boxes, strict=False):
        part = canvas[target]
        part += box
    return canvas


def _trim_each(canvas: Array, case: Paste, begins: Array, boxes: Iterable[Array]) -> Array:
    for begin, box in zip(begins.tolist(), boxes, strict=False):
        target, kept = overlap(begin, case.size, case.over, case.canvas)
        if case.add:
            part = canvas[target]
            part += box[kept]
        else:
            canvas[target] = box[kept]
    return canvas


def _assign_at(canvas: Array, windows: Array, starts: tuple[Array, ...], boxes: Array) -> Array:
    windows[starts] = boxes
    return canvas


def _add_at(canvas: Array, positions: Array, boxes: Array) -> Array:
    np.add.at(canvas.reshape(-1), positions, boxes.ravel())
    return canvas
