cimport cython
cimport numpy as cnp

from sslice._engine.view cimport View
from sslice._indexing.select cimport Shape

# What a result is, which follows the input.
cdef enum ArrayKind:
    TENSOR
    NDARRAY
    TORCH


@cython.final
@cython.no_gc
cdef class Buffer:
    cdef char* data  # from the cache; NULL if the memory is borrowed
    cdef Py_ssize_t nbytes
    cdef tuple lender  # holds the owner of borrowed memory
    cdef bint writable
    cdef bint from_indexing  # it holds the copy that `t[...]` made


@cython.no_gc
cdef class TensorBase:
    cdef Buffer buffer  # None until __init__ runs
    cdef char* data
    cdef readonly cnp.dtype dtype
    cdef readonly Py_ssize_t size
    cdef readonly Py_ssize_t nbytes
    cdef Shape _shape
    cdef object __weakref__

    cdef inline void assign(
        self, Buffer buffer, char* data, cnp.dtype dtype, int ndim, const Py_ssize_t* lengths
    ) noexcept:
        cdef Py_ssize_t size = 1
        cdef int axis
        for axis in range(ndim):
            self._shape.lengths[axis] = lengths[axis]
            size *= lengths[axis]
        self.buffer = buffer
        self.dtype = dtype
        self.data = data
        self._shape.ndim = ndim
        self.size = size
        self.nbytes = size * dtype.itemsize

    cdef inline bint is_writable(self) noexcept:
        return self.buffer is not None and self.buffer.writable

ctypedef TensorBase (*TensorFactory)()

cdef void set_tensor_factory(TensorFactory factory) noexcept
cdef object find_owner(array)
cdef Buffer buffer_of(array, bint writable)
cdef object new_array(View* view, ArrayKind kind, cnp.dtype dtype, int ndim, const Py_ssize_t* lengths)
