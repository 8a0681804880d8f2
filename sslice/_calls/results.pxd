cimport numpy as cnp

from sslice._calls.buffers cimport ArrayKind, new_array
from sslice._calls.operands cimport Located
from sslice._engine.view cimport View

cdef int check_out(const Located* out, cnp.dtype given, cnp.dtype dtype) except -1
cdef object open_out(Located* result, cnp.dtype dtype, int ndim, const Py_ssize_t* lengths, target)
cdef object divert_result(Located* result, cnp.dtype dtype)
cdef object close_out(const Located* result, filled, cnp.dtype dtype, target, out)
cdef int zero_holes(const View* view, cnp.dtype dtype) except -1
cdef tuple runs_between_holes(cnp.dtype dtype)


cdef inline object open_result(
    Located* result, ArrayKind kind, cnp.dtype dtype, int ndim, const Py_ssize_t* lengths, target
):
    """Return the array to fill through `result.view`. `target` is the operand of `out`, or None.

    The array is `target` itself just where the engine is to write straight to `out`.
    """
    if target is None:
        return new_array(&result.view, kind, dtype, ndim, lengths)
    return open_out(result, dtype, ndim, lengths, target)


cdef inline object close_result(const Located* result, filled, cnp.dtype dtype, target, out):
    """Return the call's result, once the array from `open_result` or `divert_result` is filled."""
    if target is not None:
        return close_out(result, filled, dtype, target, out)
    if cnp.PyDataType_HASFIELDS(dtype):
        zero_holes(&result.view, dtype)
    return filled
