"""JAX: one function, compiled beforehand, in which XLA fuses the steps."""

from collections.abc import Iterator

import jax

from ...batches import Packed, Uneven
from ...cases import Case
from ...data import Array
from ...pastes import Paste
from ...timing import Call
from . import batches, gathers, pastes

jax.config.update("jax_platforms", "cpu")
jax.config.update("jax_enable_x64", True)
# We wait for every result, so handing the call to another thread would only add to its time.
jax.config.update("jax_cpu_enable_async_dispatch", False)


def routes(case: Case, inputs: list[Array]) -> Iterator[Call]:
    if isinstance(case, Uneven):
        return batches.uneven_routes(case, inputs)
    if isinstance(case, Packed):
        return batches.packed_routes(case, inputs)
    if isinstance(case, Paste):
        return pastes.routes(case, inputs)
    return gathers.routes(case, inputs)
