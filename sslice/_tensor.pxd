cimport cython
cimport numpy as cnp

from sslice._indexing.index cimport Index
from sslice._engine.loop cimport View
from sslice._indexing.select cimport Selection, Shape


@cython.final
cdef class Tensor:
    cdef char* data
    cdef object owner  # of borrowed data; None if we allocated it
    cdef readonly cnp.dtype dtype
    cdef readonly Py_ssize_t size
    cdef readonly Py_ssize_t nbytes
    cdef bint writable
    cdef Shape _shape
    cdef object __weakref__

    cdef int allocate(self, int ndim, const Py_ssize_t* lengths, cnp.dtype dtype) except -1
    cdef void describe(self, int ndim, const Py_ssize_t* lengths, cnp.dtype dtype) noexcept
    cdef int borrow(self, operand, int ndim, const Py_ssize_t* lengths) except -1
    cdef void show(self, View* view) noexcept
    cdef object scalar(self)
    cpdef cnp.ndarray numpy(self)

cdef object as_operand(x)
cdef object as_target(out)
cdef cnp.dtype read_view(View* view, operand)
cdef object take(x, const Index* index, out)
cdef object take_all(x, bint squared, out)
cdef object produce(
    const View* source, cnp.dtype dtype, const Selection* selection, bint squared, target, out
)
