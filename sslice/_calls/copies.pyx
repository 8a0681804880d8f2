"""The path of the calls that are one piece: the slices, `square`, `copy` and a plan."""

cimport numpy as cnp

from sslice._calls.operands cimport Located, as_input, as_loaded, as_target, lazy_of, locate
from sslice._calls.results cimport close_result, open_result
from sslice._engine.finishing cimport CoefficientStrides, Recipe
from sslice._engine.transfer cimport transfer
from sslice._indexing.select cimport Range, same_shape, select, shape_tuple

cnp.import_array()


cdef object apply_index(x, const Index* index, out):
    """Copy what `index` selects of `x` into `out`, or for None into a new array of `x`'s kind."""
    cdef Located source
    cdef Selection selection
    operand = as_input(x)
    target = None if out is None else as_target(out, operand)
    dtype = locate(&source, operand)
    select(&selection, index, source.view.ndim, source.view.lengths)
    return copy_selection(operand, &source, dtype, &selection, target, out)


cdef object apply_selection(x, const Shape* shape, const Selection* selection, out):
    """The same for a plan's selection, which holds only for an input of this shape."""
    cdef Located source
    operand = as_input(x)
    target = None if out is None else as_target(out, operand)
    dtype = locate(&source, operand)
    if not same_shape(source.view.ndim, source.view.lengths, shape.ndim, shape.lengths):
        planned = shape_tuple(shape.ndim, shape.lengths)
        raise ValueError(f"this plan is for shape {planned}, but x has shape {operand.shape}")
    return copy_selection(operand, &source, dtype, selection, target, out)


cdef inline object copy_selection(
    operand, const Located* source, cnp.dtype dtype, const Selection* selection, target, out
):
    cdef Located result
    filled = open_result(&result, source.kind, dtype, selection.shape.ndim, selection.shape.lengths, target)
    if source.is_lazy:
        return copy_lazy_selection(lazy_of(operand), selection, target, out)
    transfer(&source.view, selection.ranges, &result.view, NULL, NULL, filled is not target)
    return close_result(&result, filled, dtype, target, out)


cdef object copy_lazy_selection(lazy, const Selection* selection, target, out):
    """Read the selected elements, and start again with those, since reading may run code that changes `out`.

    They are read in ascending order, as h5py and zarr require, and then reversed where they should be.
    """
    cdef Located source
    cdef Selection within
    cdef Range chosen
    index = []
    within.shape = selection.shape
    for axis in range(len(lazy.shape)):
        chosen = selection.ranges[axis]
        step = chosen.step if chosen.count > 1 else 1
        last = chosen.start + (chosen.count - 1) * step
        first, end = min(chosen.start, last), max(chosen.start, last) + 1
        index.append(slice(first, end, abs(step)) if chosen.count else slice(0))
        within.ranges[axis] = Range(0, chosen.count, 1) if step > 0 else Range(
            chosen.count - 1, chosen.count, -1
        )
    selected = lazy.read(tuple(index))
    return copy_selection(selected, &source, locate(&source, selected), &within, target, out)


cdef object apply_to_all(x, Arithmetic arithmetic, out):
    """Copy all of `x`, with any arithmetic."""
    operand = as_input(x)
    return copy_all(operand, arithmetic, None if out is None else as_target(out, operand), out)


cdef object copy_all(operand, Arithmetic arithmetic, target, out):
    cdef Located source, result
    cdef Recipe recipe
    cdef CoefficientStrides strides
    cdef const CoefficientStrides* varying = NULL
    dtype = locate(&source, operand)
    wanted = dtype if arithmetic is None else arithmetic.result_dtype(dtype, source.kind, target)
    filled = open_result(&result, source.kind, wanted, source.view.ndim, source.view.lengths, target)
    if arithmetic is not None:
        arithmetic.write_recipe(&recipe, dtype, wanted, &result.view if filled is target else NULL)
        varying = arithmetic.find_strides(&strides, &result.view)
    if source.is_lazy:  # The call is sound, so it is worth reading. That may run code that changes `out`.
        return copy_all(as_loaded(operand), arithmetic, target, out)
    transfer(
        &source.view,
        NULL,
        &result.view,
        NULL if arithmetic is None else &recipe,
        varying,
        filled is not target,
    )
    return close_result(&result, filled, wanted, target, out)
