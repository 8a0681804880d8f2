cimport cython
cimport numpy as cnp

from sslice._calls.buffers cimport ArrayKind
from sslice._engine.finishing cimport CoefficientStrides, Recipe, Request
from sslice._engine.view cimport View
from sslice._kernels.steps cimport Conversion, Number


@cython.final
@cython.no_gc
cdef class Arithmetic:
    cdef cnp.dtype dtype  # None if it is not given.
    cdef Request request
    # Each is None, a float, an int, or an ndarray of float32, float64, int64 or uint64. Such an array is in C
    # order, but for the axes that it broadcasts along, and only we can reshape it.
    cdef object scale
    cdef object offset
    cdef object low  # Each end of the clip is None, a float or an int.
    cdef object high
    cdef tuple copies  # A linked list of the arrays that recipes point into.

    cdef int read_clip(self, clip) except -1
    cdef cnp.dtype result_dtype(self, cnp.dtype source, ArrayKind kind, target)
    cdef int write_recipe(self, Recipe* recipe, cnp.dtype source, cnp.dtype wanted, const View* out) except -1
    cdef int write_coefficient(self, Recipe* recipe, int which, values, const View* out) except -1
    cdef const char* in_work_type(self, cnp.ndarray array, Number work, const View* out) except NULL
    cdef int write_clip(self, Conversion* conversion) except -1
    cdef const CoefficientStrides* find_strides(
        self, CoefficientStrides* strides, const View* result
    ) except? NULL

cdef Arithmetic no_arithmetic

cdef Arithmetic read_arithmetic(dtype, scale, offset, clip)
cdef Arithmetic read_summing(dtype, scale, offset, clip)
cdef Arithmetic read_squaring(dtype)
cdef cnp.ndarray as_numbers(values)
cdef cnp.ndarray without_repeats(cnp.ndarray array)
cdef bint list_broadcast_strides(
    Py_ssize_t* strides, cnp.ndarray array, Py_ssize_t unit, str name, const View* result
) except -1
