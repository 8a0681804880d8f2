"""The path that every operation takes: read the operands, allocate the result or check `out`, transfer."""

from sslice._conversion cimport Recipe
from sslice._engine.loop cimport list_strides
from sslice._engine.overlap cimport refuse_self_overlap
from sslice._engine.transfer cimport transfer
from sslice._indexing.index cimport MAX_RANK
from sslice._indexing.select cimport Range, same_shape, select, shape_tuple
from sslice._kernels.job cimport Finish
from sslice._operand cimport array_of, as_input, as_target, check_target, locate, mark_written, read_box
from sslice._storage cimport NDARRAY, new_result

import numpy as np

from sslice._interop.dtypes import field_runs

cnp.import_array()


cdef object apply_index(x, const Index* index, out):
    """Copy what `index` selects of `x` into `out`, or for None into a new array of `x`'s kind."""
    cdef Located source
    cdef Selection selection
    operand = as_input(x)
    target = None if out is None else as_target(out, operand)
    dtype = locate(&source, operand)
    select(&selection, index, source.view.ndim, source.view.lengths)
    return write_result(operand, &source, dtype, &selection, None, target, out)


cdef object apply_selection(x, const Shape* shape, const Selection* selection, out):
    """The same for a plan's selection, which holds only for an input of this shape."""
    cdef Located source
    operand = as_input(x)
    target = None if out is None else as_target(out, operand)
    dtype = locate(&source, operand)
    if not same_shape(source.view.ndim, source.view.lengths, shape.ndim, shape.lengths):
        planned = shape_tuple(shape.ndim, shape.lengths)
        raise ValueError(f"this plan is for shape {planned}, but x has shape {operand.shape}")
    return write_result(operand, &source, dtype, selection, None, target, out)


cdef object apply_to_all(x, Arithmetic arithmetic, out):
    """The same for all of `x`, with any arithmetic."""
    cdef Located source
    operand = as_input(x)
    target = None if out is None else as_target(out, operand)
    return write_result(operand, &source, locate(&source, operand), NULL, arithmetic, target, out)


cdef int describe_result(Located* filled, target, cnp.dtype dtype, const Shape* shape) except -1:
    """Check and locate `out`, whose operand is `target`. Without one, the view has a shape and no data."""
    if target is None:
        filled.view = View(NULL, shape.ndim, &shape.lengths[0], NULL, dtype.itemsize)
        return 0
    check_target(filled, locate(filled, target), dtype, shape.ndim, shape.lengths)
    return refuse_self_overlap(&filled.view)


cdef object open_result(View* view, ArrayKind kind, cnp.dtype dtype, target, bint overlapped):
    """Return a new array to fill through `view`, or None if `out` can be written as it is."""
    if target is None:
        return new_result(view, kind, dtype, view.ndim, view.lengths)
    if overlapped or runs_between_holes(dtype) is not None:
        return new_result(view, NDARRAY, dtype, view.ndim, view.lengths)
    return None


cdef object close_result(result, target, out):
    """Return the call's result, given the array that was filled in place of `out`, or None."""
    cdef Located source
    if target is None:
        return result
    if result is not None:
        return write_result(result, &source, locate(&source, result), NULL, None, target, out)
    mark_written(target)
    return out


cdef inline tuple runs_between_holes(cnp.dtype dtype):
    return field_runs(dtype) if cnp.PyDataType_HASFIELDS(dtype) else None


cdef object write_result(
    operand, const Located* source, cnp.dtype dtype, const Selection* selection, Arithmetic arithmetic,
    target, out,
):
    """Fill and return `out`, whose operand is `target`, or else a new array. NULL selects everything."""
    cdef int ndim = source.view.ndim
    cdef const Py_ssize_t* lengths = source.view.lengths
    cdef const Range* ranges = NULL
    if selection:
        ndim = selection.shape.ndim
        lengths = &selection.shape.lengths[0]
        ranges = &selection.ranges[0]
    cdef Located filled
    cdef Recipe recipe
    cdef const Finish* finish = NULL
    wanted = dtype if arithmetic is None else arithmetic.result_dtype(dtype, source.kind, target)
    if target is not None:
        given = locate(&filled, target)
        if wanted is not dtype and arithmetic.dtype is None and cnp.PyArray_EquivTypes(given, dtype):
            wanted = dtype  # a square may keep its input's byte order
        check_target(&filled, given, wanted, ndim, lengths)
    if arithmetic is not None:
        if target is None:
            filled.view = View(NULL, ndim, lengths, NULL, wanted.itemsize)
        finish = arithmetic.write_recipe(&recipe, dtype, wanted, &filled.view)

    if source.is_lazy:
        return write_box(operand, ranges, ndim, lengths, arithmetic, target, out)
    if target is None:
        result = new_result(&filled.view, source.kind, wanted, ndim, lengths)
        transfer(&source.view, ranges, &filled.view, finish, True)
        return result
    runs = runs_between_holes(given)
    if runs is None:
        transfer(&source.view, ranges, &filled.view, finish, False)
    else:
        overlap = np.may_share_memory(array_of(operand), array_of(target))
        copy_fields(&source.view, ranges, &filled.view, dtype, runs, overlap)
    mark_written(target)
    return out


cdef object write_box(
    lazy, const Range* ranges, int ndim, const Py_ssize_t* lengths, Arithmetic arithmetic, target, out
):
    """Read the box and start again with that, since reading may run code that changes `out`."""
    cdef Located source
    cdef Selection selection
    selection.shape.ndim = ndim
    for axis in range(ndim):
        selection.shape.lengths[axis] = lengths[axis]
    box = read_box(lazy, ranges, selection.ranges)
    return write_result(box, &source, locate(&source, box), &selection, arithmetic, target, out)


cdef int copy_fields(
    const View* source, const Range* ranges, const View* target, cnp.dtype dtype, tuple runs, bint overlap
) except -1:
    """Copy records one run of bytes at a time, to leave the holes between the runs as they are."""
    cdef View records = source[0], source_run, target_run
    cdef Py_ssize_t source_strides[MAX_RANK]
    cdef Py_ssize_t target_strides[MAX_RANK]
    refuse_self_overlap(target)
    if overlap:  # one run's write could reach another's input
        _temporary = new_result(&records, NDARRAY, dtype, target.ndim, target.lengths)
        transfer(source, ranges, &records, NULL, True)
        ranges = NULL
    for offset, length in runs:
        source_run = narrow_items(&records, offset, length, source_strides)
        target_run = narrow_items(target, offset, length, target_strides)
        transfer(&source_run, ranges, &target_run, NULL, False)
    return 0


cdef View narrow_items(const View* view, Py_ssize_t offset, Py_ssize_t length, Py_ssize_t* strides) noexcept:
    """A view of `length` bytes from `offset` in each item. `strides` is room for its strides."""
    list_strides(strides, view)
    return View(view.data + offset, view.ndim, view.lengths, strides, length)
