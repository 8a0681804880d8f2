"""What a dialect declares so that `translate` can write it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from sslice._indexing.index import MAX_RANK

from .operators import Operator
from .part import LONGEST_AXIS, AxisPart
from .selection import Selection
from .values import Bound

# The work of one operator. Each cut has its own input shape, and `translate` reshapes in between.
Cut: TypeAlias = list[AxisPart]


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
    # Makes the target's Slice(begin, size), which takes a run-time start and size as they are.
    box: Callable[[Sequence[Bound], Sequence[Bound]], Operator] | None = None
    # An operator of this class stays as it is if its values allow no other spelling.
    passes_through: type[Operator] | None = None

    # Above this rank, neighbouring axes are merged.
    max_rank: int = MAX_RANK
    # No size, bound or step may be larger.
    longest_axis: int = LONGEST_AXIS
    # The greatest distance from start to stop, if that is limited further.
    longest_range: int | None = None

    # The operator can take every n-th element.
    has_steps: bool = True
    # A result may have rank 0.
    has_scalars: bool = True
    # The operator has an entry for each axis, so it cannot be written for an unknown rank.
    needs_rank: bool = True
    # A start or an end may be a Value.
    takes_values: bool = False
    # So may the index of an axis that is dropped.
    takes_value_as_index: bool = False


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
