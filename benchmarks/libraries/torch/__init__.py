"""PyTorch. It has no negative steps, so those take `flip` or `index_select`."""

from collections.abc import Iterator

from ...batches import Packed, Uneven
from ...cases import Case
from ...data import Array
from ...pastes import Paste
from ...timing import Call
from . import batches, gathers, pastes


def routes(case: Case, inputs: list[Array]) -> Iterator[Call]:
    if isinstance(case, Uneven):
        return batches.uneven_routes(case, inputs)
    if isinstance(case, Packed):
        return batches.packed_routes(case, inputs)
    if isinstance(case, Paste):
        return pastes.routes(case, inputs)
    return gathers.routes(case, inputs)
