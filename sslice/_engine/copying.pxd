from sslice._engine.batch cimport Batch, BoxAxis
from sslice._engine.schedule cimport Schedule
from sslice._indexing.per_box cimport value_of
from sslice._kernels.scratch cimport ScratchSpace

cdef int rehearse(Schedule* schedule) except -1
cdef void copy_in_turn(
    const void* schedule, Py_ssize_t first, Py_ssize_t last, ScratchSpace* space
) noexcept nogil
cdef void copy_bands(
    const void* schedule, Py_ssize_t first, Py_ssize_t last, ScratchSpace* space
) noexcept nogil


cdef inline bint are_alike(const Batch* batch, Py_ssize_t box, Py_ssize_t other) noexcept nogil:
    """Whether two boxes have the same lengths, strides and recipe."""
    cdef const BoxAxis* axis
    for i in range(batch.ndim):
        axis = &batch.axes[i]
        if value_of(axis.length, box) != value_of(axis.length, other):
            return False
        if value_of(axis.stride, box) != value_of(axis.stride, other):
            return False
    return value_of(batch.recipe, box) == value_of(batch.recipe, other)
