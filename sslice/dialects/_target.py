"""What a dialect declares so that `translate` can write it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from sslice._indexing.index import MAX_RANK

from ._operator import Operator
from ._part import LONGEST_AXIS, AxisPart
from ._selection import Selection
from ._values import Bound

# The work of one operator. Each stage has its own shape, and `translate` reshapes in between.
Stage: TypeAlias = list[AxisPart]


@dataclass(frozen=True)
class Target:
    # Spells one stage as one operator.
    write: Callable[[Selection], Operator]
    # Divides the parts into stages that `write` can spell, or raises Untranslatable.
    split: Callable[[Stage], list[Stage]] = lambda parts: [parts]
    # Keeps those dropped and new axes that the operator's masks take care of. Without it, there are none.
    in_masks: Callable[[Selection], Selection] | None = None

    max_rank: int = MAX_RANK
    longest_axis: int = LONGEST_AXIS
    # The greatest distance from start to stop, if that is limited further.
    longest_range: int | None = None
    has_steps: bool = True
    has_scalars: bool = True
    needs_rank: bool = True

    takes_values: bool = False
    takes_value_as_index: bool = False
    # Makes the target's Slice(begin, size), which takes a run-time start and size as they are.
    box: Callable[[Sequence[Bound], Sequence[Bound]], Operator] | None = None
    # An operator of this class stays as it is if its values allow no other spelling.
    passes_through: type[Operator] | None = None


TARGETS: dict[str, Target] = {}


def in_two(parts: Stage, halve: Callable[[AxisPart], tuple[slice, slice] | None]) -> list[Stage]:
    """Two stages, if `halve` replaces any part with two slices in a row; otherwise one."""
    first, second = [], []
    for part in parts:
        halves = halve(part)
        first.append(AxisPart.sliced(part.axis, part.size, halves[0]) if halves else part)
        second.append(first[-1].rest(halves[1] if halves else slice(None)))
    return [first] if first == parts else [first, second]
