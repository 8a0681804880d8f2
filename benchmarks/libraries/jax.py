"""JAX: one function, compiled beforehand, in which XLA fuses the steps."""

from collections.abc import Iterator
from itertools import cycle
from typing import Any

import jax
import jax.numpy as jnp

from ..cases import Case, Crop, Join, forwards
from ..data import Array
from ..timing import Call

jax.config.update("jax_platforms", "cpu")
jax.config.update("jax_enable_x64", True)
# We wait for every result, so handing the call to another thread would only add to its time.
jax.config.update("jax_cpu_enable_async_dispatch", False)


def routes(case: Case, inputs: list[Array]) -> Iterator[Call]:
    axes = case.axes or range(len(case.shape))

    def finish(t: jax.Array) -> jax.Array:
        if case.coefficients:
            t = t.astype(case.work) * case.coefficients.get("scale", 1) + case.coefficients.get("offset", 0)
        t = (jnp.rint(t).clip(*case.bounds) if case.bounds else t).astype(case.to or case.dtype)
        return t * t if case.square else t

    def views(*ts: jax.Array) -> jax.Array:
        taken = [_select(t, index).transpose(axes) for t, index in case.pieces(list(ts))]
        return finish(getattr(jnp, case.join)(taken, case.axis) if isinstance(case, Join) else taken[0])

    def crops(t: jax.Array, begins: jax.Array, flips: jax.Array) -> jax.Array:
        assert isinstance(case, Crop)
        t = _select(t, case.index)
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

        return finish(crop(begins[0], flips[0]) if case.begin else jax.vmap(crop)(begins, flips))

    if isinstance(case, Crop):
        x, begins, flips = case.padded(inputs)
        t, sets = jax.device_put((x, list(zip(begins, flips, strict=True))))
        yield Call("jitted(t, *next(sets)).block_until_ready()", jitted=jax.jit(crops), t=t, sets=cycle(sets))
    else:
        yield Call("jitted(*ts).block_until_ready()", jitted=jax.jit(views), ts=tuple(jax.device_put(inputs)))


def _select(t: jax.Array, index: Any) -> jax.Array:
    slices, reversed_axes = forwards(t.shape, index)
    start, limit, strides = zip(*((s.start, s.stop, s.step) for s in slices), strict=True)
    return jax.lax.rev(jax.lax.slice(t, start, limit, strides), reversed_axes)
