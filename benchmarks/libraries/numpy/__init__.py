"""NumPy: a gather if the case has one, then arithmetic in place."""

from collections.abc import Iterator

from ...batches import Packed, Uneven
from ...cases import Case
from ...data import Array
from ...pastes import Paste
from ...timing import Call
from . import batches, gathers, pastes


def routes(case: Case, inputs: list[Array], out: Array | None = None, prepad: bool = True) -> Iterator[Call]:
    """Unless `prepad`, a crop's padding is part of the timed call, as it is for most users."""
    if isinstance(case, Uneven):
        return batches.uneven_routes(case, inputs, out)
    if isinstance(case, Packed):
        return batches.packed_routes(case, inputs, out)
    if isinstance(case, Paste):
        return pastes.routes(case, inputs, out)
    return gathers.routes(case, inputs, out, prepad)
