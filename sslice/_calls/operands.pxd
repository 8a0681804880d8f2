cimport numpy as cnp

from sslice._calls.buffers cimport ArrayKind
from sslice._engine.view cimport View
from sslice._indexing.index cimport MAX_RANK

# Where an operand's elements are. The view points into `axes`, so a copy of this struct needs the original.
cdef struct Located:
    View view
    ArrayKind kind  # Of the result that this input gets.
    bint writable
    bint is_lazy  # The view has a shape, but no data.
    Py_ssize_t axes[2 * MAX_RANK]  # The lengths, and then the strides.

cdef object as_operand(x)
cdef object as_loaded(operand)
cdef object lazy_of(operand)
cdef object as_target(out, source)
cdef cnp.dtype locate(Located* located, operand)
cdef int mark_written(target) except -1
cdef object array_of(operand)


cdef inline object as_input(x):
    """`as_operand`, without a call for the most common input."""
    return x if cnp.PyArray_CheckExact(x) else as_operand(x)
