"""A random case of each kind, with no conversion yet."""

import math
from dataclasses import replace
from random import Random

from ..batches import Packed, Uneven
from ..cases import Case, Crop, Join
from ..data import Shape
from ..pastes import Paste
from .views import draw_open_view, draw_selection, draw_skew, draw_view

MODES = ["edge", "reflect", "symmetric", "wrap"]
ALIGNS = ["start", "start", "start", "end", "center", "random"]


def draw_case(rng: Random, kind: str, interface: str, dtype: str, shape: Shape) -> Case:
    """A case whose result has this shape. For a paste, it is that of the boxes."""
    if kind == "slice":
        return Case(kind, dtype, *draw_selection(rng, shape), skew=draw_skew(rng, interface))
    if kind == "crop":
        return _draw_crop(rng, interface, dtype, shape)
    if kind == "uneven":
        return _draw_uneven(rng, interface, dtype, shape)
    if kind == "bounds":
        return _draw_packed(rng, interface, dtype, shape)
    if kind == "paste":
        return _draw_paste(rng, interface, dtype, shape)
    if kind == "join":
        axis = rng.choice([axis for axis, length in enumerate(shape) if length <= 1000] or [0])
        join = "stack" if len(shape) > 1 and shape[axis] <= 1000 and rng.random() < 0.5 else "concatenate"
        count = shape[axis] if join == "stack" else math.gcd(shape[axis], rng.choice([2, 6, 12, 60, 840]))
        part = (*shape[:axis], *[shape[axis] // count] * (join == "concatenate"), *shape[axis + 1 :])
        return Join(kind, dtype, **draw_view(rng, part, interface), join=join, axis=axis, count=count)
    case = Case(kind, dtype, **draw_view(rng, shape, interface), square=kind == "square")
    # With no axes given, a copy would be a plain slice.
    return replace(case, axes=case.axes or tuple(range(len(shape)))) if kind == "copy" else case


def _draw_crop(rng: Random, interface: str, dtype: str, shape: Shape) -> Crop:
    one_box = len(shape) == 1 or rng.random() < 0.1
    box: list[int | None] = list(shape if one_box else shape[1:])
    if rng.random() < 0.4:
        box.insert(0, None)
    over = _draw_over(rng, box)
    extents = [length or rng.randint(1, 2 * shape[0]) for length in box]
    view = tuple(round(n * rng.uniform(1, 4)) if axis in over else n for axis, n in enumerate(extents))
    size = tuple(box[axis] for axis in over)
    pad = rng.choice([None, None, None, None, 0, 1, *MODES])
    margin = 0 if pad is None else _draw_margin(rng, size)
    fields = draw_view(rng, view, interface, whole=pad is not None)
    if one_box:
        reach = [(view[axis] - (n or 1), margin if n else 0) for axis, n in zip(over, size, strict=True)]
        fields["begin"] = tuple(rng.randint(-outside, last + outside) for last, outside in reach)
    else:
        fields |= {"count": shape[0], "margin": margin, "flip": _draw_flip(rng, size)}
    return Crop("crop", dtype, **fields, size=size, over=over, pad=pad)


def _draw_uneven(rng: Random, interface: str, dtype: str, shape: Shape) -> Uneven:
    count, *box = shape
    rank = len(box)
    ragged = {0} if rng.random() < 0.5 else set(rng.sample(range(rank), rng.randint(1, min(2, rank))))
    has_box = rng.random() < 0.5
    only_cuts = has_box and rng.random() < 0.3
    longest, shortest = list(box), list(box)
    for axis in ragged:
        longest[axis] = round(box[axis] * rng.uniform(1, 1.5)) if has_box else box[axis]
        shortest[axis] = box[axis] if only_cuts else math.ceil(box[axis] * rng.uniform(0.05, 1))
    steps, axes = draw_open_view(rng, rank, interface)

    def of_input(view: list[int]) -> Shape:
        return tuple(view[axes.index(axis) if axes else axis] * abs(step) for axis, step in enumerate(steps))

    return Uneven(
        "uneven",
        dtype,
        of_input(longest),
        tuple(slice(None, None, step) for step in steps),
        axes,
        skew=draw_skew(rng, interface),
        shortest=of_input(shortest),
        count=count,
        box=tuple(box) if has_box else (),
        align=rng.choice(ALIGNS),
        flip=rng.randrange(rank) if rng.random() < 0.25 else None,
        pad=None if only_cuts else rng.choice([0, 0, 1, rng.choice(MODES)]),
        batches=1,
        starts_with_longest=True,
    )


def _draw_packed(rng: Random, interface: str, dtype: str, shape: Shape) -> Packed:
    count, size, *rest = shape
    return Packed(
        "bounds",
        dtype,
        (math.ceil(size * rng.uniform(0.5, 2)), *rest),
        skew=draw_skew(rng, interface),
        shortest=(math.ceil(size * rng.uniform(0.02, 0.5)), *rest),
        rows=count * rng.randint(1, 4),
        count=count,
        box=(size,),
        align=rng.choice(ALIGNS),
        pad=rng.choice([0, 0, 1, "edge"]),
    )


def _draw_paste(rng: Random, interface: str, dtype: str, shape: Shape) -> Paste:
    count = shape[0]
    box: list[int | None] = list(shape[1:])
    if not box or rng.random() < 0.25:
        box.insert(0, None)
    over = _draw_over(rng, box)
    size = tuple(box[axis] for axis in over)
    canvas = [length or 1 for length in box]
    fields = draw_view(rng, shape, interface)
    if rng.random() < 0.4:
        # A grid, whose boxes lie side by side or overlap by half.
        fields["step"] = steps = tuple(math.ceil((n or 1) / rng.choice([1, 1, 2])) for n in size)
        for axis, step, lines in zip(over, steps, _draw_factors(rng, count, len(over)), strict=True):
            canvas[axis] += (lines - 1) * step
    else:
        # The boxes cover the canvas from a quarter to four times over.
        growth = max(1, count * 4 ** rng.uniform(-1, 1)) ** (1 / len(over))
        for axis in over:
            canvas[axis] = round(canvas[axis] * growth)
        fields["flip"] = _draw_flip(rng, size) if rng.random() < 0.4 else None
        fields["margin"] = _draw_margin(rng, size) if rng.random() < 0.4 else 0
    return Paste("paste", dtype, **fields, canvas=tuple(canvas), size=size, over=over, add=rng.random() < 0.5)


def _draw_over(rng: Random, box: list[int | None]) -> Shape:
    """The axes along which boxes move. They include a first axis that is dropped."""
    over = rng.sample(range(len(box)), rng.randint(1, min(3, len(box))))
    return (*over, 0) if box[0] is None and 0 not in over else tuple(over)


def _draw_flip(rng: Random, size: tuple[int | None, ...]) -> int | None:
    return rng.choice([None, *(entry for entry, length in enumerate(size) if length)])


def _draw_margin(rng: Random, size: tuple[int | None, ...]) -> int:
    return rng.randint(1, 1 + min(filter(None, size), default=0) // 2)


def _draw_factors(rng: Random, product: int, count: int) -> list[int]:
    factors = []
    for _ in range(count - 1):
        factors.append(math.gcd(product, rng.choice([6, 12, 60, 840])))
        product //= factors[-1]
    return [*factors, product]
