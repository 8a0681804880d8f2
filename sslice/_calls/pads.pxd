cimport cython
cimport numpy as cnp

from sslice._calls.arithmetic cimport Arithmetic
from sslice._engine.batch cimport Batch
from sslice._indexing.index cimport MAX_RANK
from sslice._indexing.pad_modes cimport Padding


@cython.final
@cython.no_gc
cdef class Pad:
    cdef const char* operation  # For messages, such as "crop: ".
    cdef Padding padding
    cdef object given  # A constant: a Python int or float, or our own copy of an array's distinct values.
    cdef tuple shape  # Of that array as it was given, if it broadcasts along some axes.
    cdef cnp.ndarray cast  # The constant in the result's dtype, unless it is in `number`.
    cdef double number
    cdef Py_ssize_t strides[MAX_RANK]

    cdef bint cast_to(self, cnp.dtype wanted) except -1
    cdef int refuse_input_units(self, cnp.dtype source, cnp.dtype wanted, Arithmetic arithmetic) except -1
    cdef int describe(self, Batch* batch) except -1

cdef Pad read_pad(pad, const char* operation)
