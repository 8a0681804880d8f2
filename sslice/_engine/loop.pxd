from sslice._indexing.index cimport MAX_RANK
from sslice._indexing.select cimport Range

# An array's elements in memory.
cdef struct View:
    char* data
    int ndim
    const Py_ssize_t* lengths
    const Py_ssize_t* strides  # in bytes; NULL for C order
    Py_ssize_t itemsize

cdef struct Axis:
    Py_ssize_t count
    Py_ssize_t source  # strides in bytes
    Py_ssize_t target

cdef enum:
    MAX_AXES = MAX_RANK + 1  # the kernels may cut a long item into one more

# The fewest nested loops that move a selection, innermost first, in the order of the target's memory.
# Every count is 2 or more and no target stride is negative.
cdef struct Loop:
    const char* source
    char* target
    Py_ssize_t item  # the bytes that are contiguous on both sides
    int ndim
    Axis axes[MAX_AXES]

cdef void build_loop(Loop* loop, const View* source, const Range* ranges, const View* target) noexcept
cdef void merge_axes(Loop* loop) noexcept


cdef inline Py_ssize_t magnitude(Py_ssize_t stride) noexcept nogil:
    return -stride if stride < 0 else stride
