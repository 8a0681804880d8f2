cimport numpy as cnp

from sslice._engine.loop cimport View
from sslice._indexing.index cimport MAX_RANK
from sslice._indexing.select cimport Range
from sslice._storage cimport ArrayKind

# Where an operand's elements are. The view points into `axes`, so a copy of this struct needs the original.
cdef struct Located:
    View view
    ArrayKind kind  # of the result that this input gets
    bint writable
    bint is_lazy  # the view has no data: call read_box
    Py_ssize_t axes[2 * MAX_RANK]  # the lengths, then the strides

cdef object as_operand(x)
cdef object as_loaded_input(x)
cdef object as_target(out, source)
cdef cnp.dtype locate(Located* located, operand)
cdef object read_box(operand, const Range* ranges, Range* within_box)
cdef int check_target(
    const Located* target, cnp.dtype given, cnp.dtype dtype, int ndim, const Py_ssize_t* lengths
) except -1
cdef int mark_written(target) except -1
cdef object array_of(operand)


cdef inline object as_input(x):
    """`as_operand`, without a call for the most common input."""
    return x if cnp.PyArray_CheckExact(x) else as_operand(x)
