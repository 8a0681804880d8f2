from sslice._indexing.select cimport Range
from sslice._kernels.loop cimport Cycle, Loop

# An array's elements in memory.
cdef struct View:
    char* data
    int ndim
    const Py_ssize_t* lengths
    const Py_ssize_t* strides  # in bytes; NULL for C order
    Py_ssize_t itemsize

cdef void build_loop(Loop* loop, const View* source, const Range* ranges, const View* target) noexcept nogil
cdef void merge_axes(Loop* loop) noexcept nogil
cdef Cycle find_cycle(const View* target, int axis) noexcept nogil


cdef inline void list_strides(Py_ssize_t* strides, const View* view) noexcept nogil:
    cdef Py_ssize_t dense = view.itemsize
    cdef int axis
    for axis in range(view.ndim - 1, -1, -1):
        strides[axis] = view.strides[axis] if view.strides else dense
        dense *= view.lengths[axis]


cdef inline Py_ssize_t count_elements(const View* view) noexcept nogil:
    cdef Py_ssize_t size = 1
    cdef int axis
    for axis in range(view.ndim):
        size *= view.lengths[axis]
    return size
