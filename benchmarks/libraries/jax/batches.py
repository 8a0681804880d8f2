"""JAX's routes to unequal inputs in one batch."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from ...batches import Packed, Uneven
from ...data import Array, aligned_empty
from ...timing import Call
from .. import collate
from .gathers import finish, select


def uneven_routes(case: Uneven, inputs: list[Array]) -> Iterator[Call]:
    """NumPy gathers and a compiled function converts, since every batch has inputs of new shapes.

    The gather keeps the inputs' order in memory, which makes it a plain copy of rows. The function reverses,
    transposes and pads. An index may only reverse axes.
    """
    if not case.converts:
        return
    batches = case.all_batches(inputs)
    padded_axes = collate.padded_axes(batches)
    order = (0, *(1 + axis for axis in case.axes or range(len(case.shape))))
    back = np.argsort(order).tolist()
    index = (slice(None), *np.index_exp[case.index])
    unflipped = [batch._replace(flips=np.zeros_like(batch.flips)) for batch in batches]
    loop = collate.copying_loop(replace(case, flip=None), unflipped, np.flip)
    find_shape = collate.shape_finder(case, batches[0])

    @jax.jit  # type: ignore[untyped-decorator]
    def convert(staged: jax.Array, begins: jax.Array, lengths: jax.Array, flips: jax.Array) -> jax.Array:
        def flipped(t: jax.Array) -> jax.Array:
            if case.flip is None:
                return t
            return jnp.where(flips.reshape((-1,) + (1,) * (t.ndim - 1)), jnp.flip(t, 1 + case.flip), t)

        batch = finish(case, flipped(select(staged, index).transpose(order)))
        if not padded_axes:
            return batch
        mask = collate.inside(jnp, begins, lengths, batch.shape[1:], padded_axes)
        return jnp.where(flipped(mask), batch, case.pad)

    def collate_and_convert(arguments: collate.Arguments, begins: jax.Array, flips: jax.Array) -> jax.Array:
        shape = find_shape(arguments.views)
        # JAX reads an aligned array in place.
        staged = aligned_empty(tuple(shape[axis] for axis in back), case.dtype)
        loop(staged[index].transpose(order), arguments)
        lengths = np.array([view.shape for view in arguments.views])
        return convert(staged, begins, lengths, flips).block_until_ready()

    sets = [
        (arguments, *jax.device_put((batch.begins, batch.flips.any(axis=1))))
        for batch, arguments in zip(batches, collate.in_turn(unflipped), strict=False)
    ]
    yield Call("collate_and_convert(*next(sets))", collate_and_convert=collate_and_convert, sets=cycle(sets))


def packed_routes(case: Packed, inputs: list[Array]) -> Iterator[Call]:
    """For rows of single numbers and a constant pad. The array is padded beforehand, so nothing clamps."""
    size = case.box[0]
    values = jax.device_put(np.pad(inputs[0], size))
    sets = [jax.device_put(np.array(spans) + size) for spans in case.all_spans()]

    def by_slices(values: jax.Array, begins: jax.Array) -> jax.Array:
        return jax.vmap(lambda begin: jax.lax.dynamic_slice(values, [begin], [size]))(begins)

    def by_elements(values: jax.Array, begins: jax.Array) -> jax.Array:
        return values.at[begins[:, None] + jnp.arange(size)].get(mode="promise_in_bounds")

    for gather in (by_slices, by_elements):

        def crop(values: jax.Array, spans: jax.Array, gather: Any = gather) -> jax.Array:
            outside = collate.outside_rows(case, jnp.arange(size), spans)
            return jnp.where(outside, case.pad, finish(case, gather(values, spans[0])))

        text = f"jitted(values, next(sets)).block_until_ready()  # {gather.__name__}"
        yield Call(text, jitted=jax.jit(crop), values=values, sets=cycle(sets))
