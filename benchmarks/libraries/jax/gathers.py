"""JAX's routes to a view, a join or a crop."""

from collections.abc import Iterator
from itertools import cycle
from typing import Any

import jax
import jax.numpy as jnp

from ...cases import Case, Crop, Join, forwards
from ...data import Array
from ...timing import Call


def finish(case: Case, t: jax.Array) -> jax.Array:
    coefficients = case.coefficients
    if coefficients:
        t = t.astype(case.work) * coefficients.get("scale", 1) + coefficients.get("offset", 0)
    t = (jnp.rint(t).clip(*case.limits) if case.limits else t).astype(case.result_dtype)
    return t * t if case.square else t


def routes(case: Case, inputs: list[Array]) -> Iterator[Call]:
    axes = case.axes or range(len(case.shape))

    def views(*ts: jax.Array) -> jax.Array:
        taken = [select(t, index).transpose(axes) for t, index in case.pieces(list(ts))]
        return finish(case, getattr(jnp, case.join)(taken, case.axis) if isinstance(case, Join) else taken[0])

    def crops(t: jax.Array, begins: jax.Array, flips: jax.Array) -> jax.Array:
        assert isinstance(case, Crop)
        t = select(t, case.index)
        box = case.box(tuple(t.shape[axis] for axis in axes))

        def crop(begin: jax.Array, flip: jax.Array) -> jax.Array:
            # In the input's order of axes, or XLA would transpose the whole data set first.
            order = [axes.index(axis) for axis in range(t.ndim)]
            starts = dict(zip(case.over, begin, strict=True))
            taken = jax.lax.dynamic_slice(
                t, [starts.get(a, 0) for a in order], [box.get(a, 1) for a in order]
            )
            if case.flip is not None:
                taken = jnp.where(flip, jnp.flip(taken, axes[case.over[case.flip]]), taken)
            return taken.transpose(axes).reshape(*box.values())

        return finish(case, crop(begins[0], flips[0]) if case.begin else jax.vmap(crop)(begins, flips))

    if isinstance(case, Crop):
        x, begins, flips = case.padded(inputs)
        t, sets = jax.device_put((x, list(zip(begins, flips, strict=True))))
        yield Call("jitted(t, *next(sets)).block_until_ready()", jitted=jax.jit(crops), t=t, sets=cycle(sets))
    else:
        yield Call("jitted(*ts).block_until_ready()", jitted=jax.jit(views), ts=tuple(jax.device_put(inputs)))


def select(t: jax.Array, index: Any) -> jax.Array:
    slices, reversed_axes = forwards(t.shape, index)
    start, limit, strides = zip(*((s.start, s.stop, s.step) for s in slices), strict=True)
    return jax.lax.rev(jax.lax.slice(t, start, limit, strides), reversed_axes)
