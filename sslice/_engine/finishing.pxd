cimport numpy as cnp
from libc.stdint cimport uint64_t

from sslice._indexing.index cimport MAX_RANK
from sslice._kernels.checks cimport int128
from sslice._kernels.steps cimport Finish, coefficient_size


cdef extern from "numpy/ndarrayobject.h":
    bint holds_objects "PyDataType_REFCHK"(cnp.dtype dtype)
    bint is_native "PyDataType_ISNOTSWAPPED"(cnp.dtype dtype)

# Both ends are included.
cdef struct Interval:
    int128 low
    int128 high

# What a call asks to have done to each element, whatever the dtypes are.
cdef struct Request:
    bint scales  # It has a scale or an offset.
    bint shifts  # It has only an offset, which is one integer that a byte can be moved by within int16.
    bint clips
    bint is_integral  # The scale, the offset and the ends of the clip are integers, or left out.
    Interval integral_clip  # Set if it clips, and is integral.
    bint squares
    bint adds

# How the elements of one source become the target's. It may point into itself, so it must not move.
cdef struct Recipe:
    Py_ssize_t source_size  # The bytes in an element.
    Py_ssize_t target_size
    Finish finish
    const char* coefficients[2]  # In the conversion's work type, or NULL where there is none to apply.
    uint64_t numbers[2]  # Room for those that are no arrays.

# How far each coefficient moves along each axis of a result, in coefficients.
cdef struct CoefficientStrides:
    Py_ssize_t of[2][MAX_RANK]

cdef int list_finishing_steps(
    Finish* finish, cnp.dtype source, cnp.dtype target, const Request* request
) except -1
cdef bint is_byte_swapped(cnp.dtype dtype, cnp.dtype other) except -1
cdef int refuse_dtype(cnp.dtype dtype) except -1


cdef inline void write_copying_recipe(Recipe* recipe, Py_ssize_t itemsize) noexcept nogil:
    recipe.source_size = itemsize
    recipe.target_size = itemsize
    recipe.finish.count = 0
    for which in range(2):
        recipe.coefficients[which] = NULL


cdef inline const char* coefficient_at(const Recipe* recipe, int which, Py_ssize_t index) noexcept nogil:
    if index == 0:
        return recipe.coefficients[which]
    return recipe.coefficients[which] + index * coefficient_size(&recipe.finish.conversion)
