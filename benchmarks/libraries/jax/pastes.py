"""JAX's routes to a paste: `scatter`, or a loop of `dynamic_update_slice`. The canvas is donated."""

from collections.abc import Callable, Iterator

import jax
import jax.numpy as jnp
from jax import lax

from ...data import Array
from ...pastes import Paste
from ...timing import Call
from .gathers import finish, select


def routes(case: Paste, inputs: list[Array]) -> Iterator[Call]:
    """The boxes are not flipped or trimmed."""
    rank, box = len(case.canvas), case.box(case.canvas)
    extents = [box.get(axis, 1) for axis in range(rank)]

    def view_of(x: jax.Array) -> jax.Array:
        return select(x, case.index).transpose(case.axes or range(x.ndim))

    def scatter(canvas: jax.Array, x: jax.Array, begins: jax.Array) -> jax.Array:
        dimensions = lax.ScatterDimensionNumbers(
            update_window_dims=tuple(range(1, 1 + len(box))),
            inserted_window_dims=tuple(axis for axis in range(rank) if axis not in box),
            scatter_dims_to_operand_dims=case.over,
        )
        operation = lax.scatter_add if case.add else lax.scatter
        return operation(canvas, begins, finish(case, view_of(x)), dimensions, mode="promise_in_bounds")

    def update(canvas: jax.Array, converted: jax.Array, begin: jax.Array) -> jax.Array:
        given = dict(zip(case.over, begin, strict=True))
        starts = [given.get(axis, 0) for axis in range(rank)]
        converted = converted.reshape(extents)
        if case.add:
            converted += lax.dynamic_slice(canvas, starts, extents)
        return lax.dynamic_update_slice(canvas, converted, starts)

    def loop(canvas: jax.Array, x: jax.Array, begins: jax.Array) -> jax.Array:
        def step(number: jax.Array, canvas: jax.Array) -> jax.Array:
            # The box is picked first, or XLA would copy the whole view before the loop.
            one = view_of(lax.dynamic_slice_in_dim(x, number, 1))
            return update(canvas, finish(case, one), begins[number])

        return lax.fori_loop(0, len(begins), step, canvas)

    def loop_after_converting(canvas: jax.Array, x: jax.Array, begins: jax.Array) -> jax.Array:
        boxes = finish(case, view_of(x))
        return lax.fori_loop(0, len(begins), lambda n, canvas: update(canvas, boxes[n], begins[n]), canvas)

    x, begins = jax.device_put((inputs[0], case.corners()[0]))
    for way in (scatter, loop, loop_after_converting) if case.converts else (scatter, loop):
        paste = _keeping_the_canvas(jax.jit(way, donate_argnums=0), jnp.array(case.blank()))
        yield Call(f"paste(x, begins)  # {way.__name__}", jax.device_get, paste=paste, x=x, begins=begins)


def _keeping_the_canvas(jitted: Callable[..., jax.Array], canvas: jax.Array) -> Callable[..., jax.Array]:
    """A donated array is gone after the call, so each result is the next call's canvas."""

    def paste(x: jax.Array, begins: jax.Array) -> jax.Array:
        nonlocal canvas
        canvas = jitted(canvas, x, begins).block_until_ready()
        return canvas

    return paste
