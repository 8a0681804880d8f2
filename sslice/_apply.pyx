"""The path that every operation takes: read the operands, allocate the result or check `out`, transfer."""

cimport numpy as cnp

from sslice._engine.dtypes cimport set_squaring
from sslice._engine.loop cimport View
from sslice._engine.transfer cimport transfer
from sslice._indexing.index cimport MAX_RANK
from sslice._indexing.select cimport Range, select
from sslice._kernels.job cimport COPY, Action
from sslice._operand cimport as_operand, as_target
from sslice._storage cimport NDARRAY, new_result

import numpy as np

from sslice._interop.dtypes import field_runs

cnp.import_array()


cdef object apply_index(x, const Index* index, out):
    cdef Selection selection
    source = as_operand(x)
    target = None if out is None else as_target(out, source)
    source.locate()
    select(&selection, index, source.view.ndim, source.view.lengths)
    return apply_selection(source, &selection, False, target)


cdef object apply_to_all(x, bint squared, out):
    source = as_operand(x)
    target = None if out is None else as_target(out, source)
    source.locate()
    return apply_selection(source, NULL, squared, target)


cdef object apply_selection(Operand source, const Selection* selection, bint squared, Operand target):
    """Fill and return `target`'s array, or for None a new one. `source` is located. NULL selects it all."""
    if selection:
        return write_result(
            source, selection.ranges, selection.shape.ndim, selection.shape.lengths, squared, target
        )
    return write_result(source, NULL, source.view.ndim, source.view.lengths, squared, target)


cdef object write_result(
    Operand source, const Range* ranges, int ndim, const Py_ssize_t* lengths, bint squared, Operand target
):
    cdef Range within_box[MAX_RANK]
    cdef View view
    cdef Action action = Action(COPY, 0, 0)
    dtype = source.dtype
    if squared:
        set_squaring(&action, dtype)
    if target is not None:
        target.locate()
    if action.swap_in:
        if target is not None and cnp.PyArray_EquivTypes(target.dtype, dtype):
            action.swap_out = action.swap_in
        else:
            dtype = cnp.PyArray_DescrNewByteorder(dtype, b"=")
    if target is not None:
        target.check_fits(dtype, ndim, lengths)

    if source.is_lazy:  # from the start again, since reading may run any code
        return write_result(source.read_box(ranges, within_box), within_box, ndim, lengths, squared, target)
    if target is None:
        result = new_result(&view, source.kind, dtype, ndim, lengths)
        transfer(&source.view, ranges, &view, action, True)
        return result
    runs = field_runs(target.dtype) if cnp.PyDataType_HASFIELDS(target.dtype) else None
    if runs is None:
        transfer(&source.view, ranges, &target.view, action, False)
    else:
        copy_fields(source, ranges, target, runs)
    return target.mark_written()


cdef int copy_fields(Operand source, const Range* ranges, Operand target, tuple runs) except -1:
    """Copy records one run of bytes at a time, to leave the holes between the runs as they are."""
    cdef Action action = Action(COPY, 0, 0)
    cdef View records = source.view, source_run, target_run
    cdef Py_ssize_t source_strides[MAX_RANK]
    cdef Py_ssize_t target_strides[MAX_RANK]
    if target.view.strides:  # changes nothing, but refuses records that overlap before any run is written
        transfer(&target.view, NULL, &target.view, action, False)
    if np.may_share_memory(source.array, target.array):  # one run's write could reach another's input
        _temporary = new_result(&records, NDARRAY, source.dtype, target.view.ndim, target.view.lengths)
        transfer(&source.view, ranges, &records, action, True)
        ranges = NULL
    for offset, length in runs:
        source_run = narrow_items(&records, offset, length, source_strides)
        target_run = narrow_items(&target.view, offset, length, target_strides)
        transfer(&source_run, ranges, &target_run, action, False)
    return 0


cdef View narrow_items(const View* view, Py_ssize_t offset, Py_ssize_t length, Py_ssize_t* strides) noexcept:
    """A view of `length` bytes from `offset` in each item. `strides` is room for its strides."""
    cdef Py_ssize_t dense = view.itemsize
    for axis in range(view.ndim - 1, -1, -1):
        strides[axis] = view.strides[axis] if view.strides else dense
        dense *= view.lengths[axis]
    return View(data=view.data + offset, ndim=view.ndim, lengths=view.lengths, strides=strides, itemsize=length)
