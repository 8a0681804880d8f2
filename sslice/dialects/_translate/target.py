"""What a dialect declares so that `translate` can write it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, get_args

from sslice._indexing.index import MAX_RANK

from .operators import Operator
from .part import LONGEST_AXIS, AxisPart
from .selection import Selection
from .values import Bound

# The work of one operator. Each cut has its own input shape, and `translate` reshapes in between.
type Cut = list[AxisPart]
# What an importer or a delegate may lack. A `type` statement would hide the names from `get_args`.
Feature = Literal["steps", "shrink", "new_axes"]


def _in_one(parts: Cut) -> list[Cut]:
    return [parts]


@dataclass(frozen=True)
class Target:
    # Spells one cut as one operator.
    write: Callable[[Selection], Operator]
    # Divides the parts into cuts that `write` can spell, or raises Untranslatable.
    split: Callable[[Cut], list[Cut]] = _in_one
    # Keeps those dropped and new axes that the operator's masks take care of. Without it, there are none.
    in_masks: Callable[[Selection], Selection] | None = None
    # Makes the target's Slice(begin, size). It spells every cut that it can, since runtimes take it for
    # more inputs than a strided slice: NNAPI's STRIDED_SLICE has no int32 and no empty input.
    box: Callable[[Sequence[Bound], Sequence[Bound]], Operator] | None = None
    # An operator of this class stays as it is if its values allow no other spelling.
    passes_through: type[Operator] | None = None

    # Above this rank, neighbouring axes are merged.
    max_rank: int = MAX_RANK
    # No size, bound or step may be larger.
    longest_axis: int = LONGEST_AXIS
    # The greatest distance from start to stop in what `write` makes, if that is limited further.
    longest_range: int | None = None

    # The operator can take every n-th element.
    has_steps: bool = True
    # `write` spells a cut that only reverses axes as a Reverse, which needs no steps.
    has_reverse: bool = False
    # `in_masks` may be given dropped axes, and new ones.
    may_shrink: bool = True
    may_add_axes: bool = True
    # A result may have rank 0.
    has_scalars: bool = True
    # The operator has an entry for each axis, so it cannot be written for an unknown rank.
    needs_rank: bool = True
    # A start or an end may be a Value.
    takes_values: bool = False
    # So may the index of an axis that is dropped.
    takes_value_as_index: bool = False

    def without(self, features: Iterable[Feature]) -> Target:
        """The same target, narrowed for an importer or a delegate that lacks these."""
        if isinstance(features, str) or not isinstance(features, Iterable):
            raise TypeError(f"without must be a list of names, such as ['steps'], not {features!r}")
        target = self
        for feature in features:
            if feature == "steps":
                # What passes through as it is may well have steps.
                target = replace(target, has_steps=False, passes_through=None)
            elif feature == "shrink":
                target = replace(target, may_shrink=False, takes_value_as_index=False)
            elif feature == "new_axes":
                target = replace(target, may_add_axes=False)
            else:
                raise ValueError(f"without may hold {', '.join(get_args(Feature))}, but not {feature!r}")
        return target


def in_two(parts: Cut, halve: Callable[[AxisPart], tuple[slice, slice] | None]) -> list[Cut]:
    """Two cuts, if `halve` replaces any part with two slices in a row; otherwise one."""
    first, second = [], []
    for part in parts:
        if halves := halve(part):
            first_half = AxisPart.sliced(part.axis, part.size, halves[0])
            first.append(first_half)
            second.append(first_half.of_result(halves[1]))
        else:
            first.append(part)
            second.append(part.of_result())
    return [first] if first == parts else [first, second]
