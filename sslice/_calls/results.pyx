"""The one way to open and close a result.

    filled = open_result(...)           a new array, or `out` once it is checked
    filled = divert_result(...)         a buffer in place of `out`, if the engine cannot write that directly
    ... the engine writes result.view ...
    return close_result(filled, ...)    copies a buffer to `out`, and tells torch of the write
"""

from sslice._calls.buffers cimport NDARRAY
from sslice._calls.operands cimport locate, mark_written
from sslice._engine.overlap cimport refuse_self_overlap
from sslice._engine.transfer cimport transfer
from sslice._engine.view cimport count_elements, list_strides
from sslice._indexing.index cimport MAX_RANK
from sslice._indexing.select cimport same_shape, shape_tuple

from sslice._interop.dtypes import field_runs

cnp.import_array()


cdef int check_out(const Located* out, cnp.dtype given, cnp.dtype dtype) except -1:
    """Refuse an `out`, whose dtype is `given`, that cannot take elements of this dtype."""
    if given is not dtype and not cnp.PyArray_EquivTypes(given, dtype):
        raise TypeError(
            f"out has dtype {given}, but the result has dtype {dtype}. Nothing converts unasked: "
            "pass dtype= to copy, square, crop, paste, stack or concatenate"
        )
    if not out.writable:
        raise ValueError("out is read-only")
    return refuse_self_overlap(&out.view) if out.view.strides else 0


cdef inline int locate_out(
    Located* out, cnp.dtype dtype, int ndim, const Py_ssize_t* lengths, target
) except -1:
    given = locate(out, target)
    if not same_shape(out.view.ndim, out.view.lengths, ndim, lengths):
        shape = shape_tuple(out.view.ndim, out.view.lengths)
        raise ValueError(f"out has shape {shape}, but the result has shape {shape_tuple(ndim, lengths)}")
    return check_out(out, given, dtype)


cdef object open_out(Located* result, cnp.dtype dtype, int ndim, const Py_ssize_t* lengths, target):
    # The engine writes whole elements, and the holes in a record may be fields of a larger one.
    has_holes = runs_between_holes(dtype) is not None
    locate_out(result, dtype, ndim, lengths, target)
    return divert_result(result, dtype) if has_holes else target


cdef object divert_result(Located* result, cnp.dtype dtype):
    return new_array(&result.view, NDARRAY, dtype, result.view.ndim, result.view.lengths)


cdef object close_out(const Located* result, filled, cnp.dtype dtype, target, out):
    cdef Located located
    if filled is not target:
        runs = runs_between_holes(dtype)
        # Python may have run since.
        locate_out(&located, dtype, result.view.ndim, result.view.lengths, target)
        for offset, length in ((0, dtype.itemsize),) if runs is None else runs:
            copy_part_of_items(&result.view, &located.view, offset, length)
    mark_written(target)
    return out


cdef tuple runs_between_holes(cnp.dtype dtype):
    """The (offset, length) of each run of bytes that a record's fields take, or None if there is no hole."""
    return field_runs(dtype) if cnp.PyDataType_HASFIELDS(dtype) else None


cdef int copy_part_of_items(
    const View* source, const View* target, Py_ssize_t offset, Py_ssize_t length
) except -1:
    cdef Py_ssize_t source_strides[MAX_RANK]
    cdef Py_ssize_t target_strides[MAX_RANK]
    list_strides(source_strides, source)
    list_strides(target_strides, target)
    cdef View read = View(source.data + offset, source.ndim, source.lengths, &source_strides[0], length)
    cdef View written = View(target.data + offset, target.ndim, target.lengths, &target_strides[0], length)
    return transfer(&read, NULL, &written, NULL, NULL, True)


cdef int zero_holes(const View* view, cnp.dtype dtype) except -1:
    """A new array of records must not carry what lay between the fields, which may be a field left out."""
    runs = runs_between_holes(dtype)
    cdef Py_ssize_t count = count_elements(view), no_stride = 0, end = 0
    if runs is None or not count:
        return 0
    cdef bytes zeros = bytes(dtype.itemsize)
    cdef View source = View(zeros, 1, &count, &no_stride, dtype.itemsize)
    cdef View records = View(view.data, 1, &count, NULL, dtype.itemsize)
    for offset, length in (*runs, (dtype.itemsize, 0)):
        copy_part_of_items(&source, &records, end, offset - end)
        end = offset + length
    return 0
