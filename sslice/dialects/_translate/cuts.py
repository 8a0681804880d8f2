"""From selections to a target's operators: one for each cut, with the helpers that join them."""

from collections.abc import Iterator

from .errors import Untranslatable
from .folding import without_steps
from .helpers import Step, reshaping
from .merging import within_rank
from .operators import Operator
from .part import AxisPart
from .selection import (
    Selection,
    input_shape,
    kept,
    lengths_only,
    parts_of,
    result_shape,
    undropped,
    with_parts,
)
from .shapes import ANY_AXES, Shape
from .target import Cut, Target

# LiteRT's SQUEEZE stops at this rank. Above it, a shrink mask drops the axes.
_MAX_SQUEEZE_RANK = 8


def steps_for(selections: list[Selection], shape: Shape, target: Target) -> list[Step]:
    """The steps that apply these selections in order to an input of this shape."""
    steps: list[Step] = []
    for selection in selections:
        for cut in _cuts(selection, target):
            if _needs_an_operator(cut):
                steps += _reshaped(shape, input_shape(cut), selection)
                steps.append(_written(cut, target))
                shape = result_shape(cut)
    final_shape = result_shape(selections[-1])
    steps += _reshaped(shape, final_shape, selections[-1])
    if steps and final_shape == () and not target.has_scalars:
        raise Untranslatable("every axis is dropped, and the target would give shape (1,) for rank 0")
    return steps


def _cuts(selection: Selection, target: Target) -> Iterator[Selection]:
    """Selections that each fit one operator. Dropped and new axes that they lack are left to reshaping."""
    parts = parts_of(selection)
    sliced_parts = [part for part in parts if not part.is_whole]
    rank_fits = len(parts) <= target.max_rank
    if ANY_AXES in input_shape(parts) and (target.needs_rank or not rank_fits):
        if sliced_parts:
            axis = sliced_parts[0].axis
            raise Untranslatable(f"the rank is unknown, and the target needs it to address axis {axis}")
        return
    cuts = _split(parts, target) if sliced_parts else [parts]
    for cut in cuts:
        # Only the last cut may drop and add axes, and only if it still has the selection's axes.
        if target.in_masks and rank_fits and cut is cuts[-1] and len(cut) == len(parts):
            yield target.in_masks(_maskable(with_parts(selection, cut), target))
        elif sliced_parts:
            yield from within_rank(parts_of(undropped(cut)), target)


def _split(parts: Cut, target: Target) -> list[Cut]:
    if target.has_steps:
        return target.split(parts)
    if any(part.length == 0 for part in parts):
        parts = lengths_only(parts)
    cuts = []
    for cut in target.split(parts):
        is_reverse = target.has_reverse and all(part.is_whole or part.only_reverses for part in cut)
        cuts += [cut] if is_reverse else without_steps(cut)
    return cuts


def _maskable(selection: Selection, target: Target) -> Selection:
    """The selection with only those dropped and new axes that the target may put in masks."""
    if not target.may_shrink:
        selection = undropped(selection)
    if not target.may_add_axes:
        selection = parts_of(selection)
    return selection


def _needs_an_operator(cut: Selection) -> bool:
    """Otherwise a Squeeze, an Unsqueeze or nothing at all does its work."""
    parts = parts_of(cut)
    if not all(part.is_whole for part in parts):
        return True
    drops_axes = any(part.drop for part in parts)
    adds_axes = None in cut
    return drops_axes and (adds_axes or len(parts) > _MAX_SQUEEZE_RANK)


def _reshaped(have: Shape, want: Shape, selection: Selection) -> list[Step]:
    parts = parts_of(selection)
    dropped = [axis for axis, part in enumerate(parts) if part.drop]
    added = [axis for axis, part in enumerate(kept(selection)) if part is None]
    steps = reshaping(have, want, dropped, added)
    if steps is None:
        unknown = " and ".join(f"axis {part.axis}" for part in parts if not part.is_known)
        raise Untranslatable(
            f"the target's limits call for a reshape from {have} to {want}, which cannot infer the "
            f"unknown size of {unknown}"
        )
    return steps


def _written(cut: Selection, target: Target) -> Operator:
    parts = parts_of(cut)
    for part in parts:
        _check_integers(part, target)
    if target.box and all(part is not None and part.is_box and not part.drop for part in cut):
        return target.box([part.bounds[0] for part in parts], [part.box_size for part in parts])
    for part in parts:
        _check_range(part, target)
    return target.write(cut)


def _check_integers(part: AxisPart, target: Target) -> None:
    numbers = part.size or 0, part.start, part.stop or 0, part.step
    if max(map(abs, numbers)) > target.longest_axis:
        raise Untranslatable(f"axis {part.axis} is longer than the target's limit of {target.longest_axis}")


def _check_range(part: AxisPart, target: Target) -> None:
    # An unknown size is taken to be within the limit.
    distance = part.size or 0
    if part.length is not None:
        distance = (part.length - 1) * abs(part.step) + 1
    if target.longest_range and distance > target.longest_range:
        raise Untranslatable(
            f"axis {part.axis} has a range of {distance} elements, and the target computes lengths exactly "
            f"only up to {target.longest_range}"
        )
