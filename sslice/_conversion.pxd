cimport cython
cimport numpy as cnp

from sslice._engine.loop cimport View
from sslice._kernels.arithmetic cimport Conversion
from sslice._kernels.job cimport Finish
from sslice._storage cimport ArrayKind

# The finishing steps for one input dtype, with what they point at. It must not move.
cdef struct Recipe:
    Finish finish
    Conversion conversion
    double numbers[2]  # a scale and an offset that are no arrays, in the work type


@cython.final
@cython.no_gc
cdef class Arithmetic:
    cdef cnp.dtype dtype  # None if not given, as are the next two
    cdef object scale  # a float, or an ndarray of float32 or float64 that only we can reshape
    cdef object offset
    cdef bint squared
    cdef tuple rounded  # a linked list of the arrays that recipes point into

    cdef cnp.dtype result_dtype(self, cnp.dtype source, ArrayKind kind, target)
    cdef const Finish* write_recipe(
        self, Recipe* recipe, cnp.dtype source, cnp.dtype wanted, const View* result
    ) except? NULL
    cdef const char* round_array(self, cnp.ndarray array, bint doubles, const View* result) except NULL

cdef Arithmetic no_arithmetic

cdef Arithmetic read_arithmetic(dtype, scale, offset, bint squared)
cdef cnp.ndarray own_array(values)
cdef int varying_axis(values, str name, const View* result) except -2
