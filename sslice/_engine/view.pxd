from sslice._kernels.loop cimport magnitude

# An array's elements in memory.
cdef struct View:
    char* data
    int ndim
    const Py_ssize_t* lengths
    const Py_ssize_t* strides  # In bytes, or NULL for C order.
    Py_ssize_t itemsize


cdef inline void list_strides(Py_ssize_t* strides, const View* view) noexcept nogil:
    """An axis of one element gets 0. Its own stride may be any number, and must never be followed."""
    cdef Py_ssize_t dense = view.itemsize
    for axis in range(view.ndim - 1, -1, -1):
        if view.lengths[axis] <= 1:
            strides[axis] = 0
        else:
            strides[axis] = view.strides[axis] if view.strides else dense
            dense *= view.lengths[axis]


cdef inline Py_ssize_t count_elements(const View* view) noexcept nogil:
    cdef Py_ssize_t size = 1
    for axis in range(view.ndim):
        size *= view.lengths[axis]
    return size


cdef inline Py_ssize_t span_of(const View* view) noexcept nogil:
    """The bytes from a view's lowest to its highest."""
    cdef Py_ssize_t span = view.itemsize
    if not view.strides:
        return span * count_elements(view)
    for axis in range(view.ndim):
        if view.lengths[axis] > 1:
            span += (view.lengths[axis] - 1) * magnitude(view.strides[axis])
    return span


cdef inline char* lowest_byte(const View* view) noexcept nogil:
    cdef char* lowest = view.data
    for axis in range(view.ndim if view.strides else 0):
        lowest += max(view.lengths[axis] - 1, 0) * min(view.strides[axis], 0)
    return lowest
