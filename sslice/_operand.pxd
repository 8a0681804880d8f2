cimport cython
cimport numpy as cnp

from sslice._engine.loop cimport View
from sslice._indexing.select cimport Range
from sslice._storage cimport ArrayKind

cdef enum:
    INLINE_RANK = 5


@cython.final
cdef class Operand:
    cdef object given  # the argument itself
    cdef object array  # a Tensor, a plain ndarray or a plain torch tensor; or a lazy array
    cdef ArrayKind kind
    cdef bint is_lazy  # its view has no data: call read_box
    cdef bint is_out

    # Set by locate.
    cdef View view
    cdef cnp.dtype dtype
    cdef bint writable
    cdef object memory  # keeps a torch tensor's memory alive
    cdef Py_ssize_t inline_axes[2 * INLINE_RANK]  # the view's lengths, then its strides
    cdef Py_ssize_t* heap_axes  # the same, for a higher rank

    cdef int locate(self) except -1
    cdef int set_view(self, char* data, int ndim, const Py_ssize_t* lengths, const Py_ssize_t* strides) except -1
    cdef Operand read_box(self, const Range* ranges, Range* within_box)
    cdef int check_fits(self, cnp.dtype dtype, int ndim, const Py_ssize_t* lengths) except -1
    cdef object mark_written(self)

cpdef Operand as_operand(x)
cdef Operand as_target(out, Operand source)
