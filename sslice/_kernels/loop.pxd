# The nested loops that move a selection. `_engine/loop.pyx` builds them.

from sslice._indexing.index cimport MAX_RANK

cdef enum:
    MAX_AXES = MAX_RANK + 1  # the planner may cut a long item into one more

cdef struct Axis:
    Py_ssize_t count
    Py_ssize_t source  # strides in bytes
    Py_ssize_t target

# The axis that coefficients follow. An element's position, its number in the order of the loop, survives
# merging, and so tells its coefficient: number `position // repeat % count`, from the end if `backward`.
cdef struct Cycle:
    Py_ssize_t repeat
    Py_ssize_t count
    bint backward

# The fewest nested loops, innermost first, in the order of the target's memory.
# Every count is 2 or more and no target stride is negative.
cdef struct Loop:
    Py_ssize_t source_offset  # of the first item, from where each side's data starts
    Py_ssize_t target_offset
    Py_ssize_t item  # the source bytes of the elements that are contiguous on both sides
    Py_ssize_t target_item  # and their bytes in the target
    Cycle cycle
    int ndim
    Axis axes[MAX_AXES]


cdef inline Py_ssize_t magnitude(Py_ssize_t stride) noexcept nogil:
    return -stride if stride < 0 else stride


cdef inline Py_ssize_t count_items(const Loop* loop) noexcept nogil:
    cdef Py_ssize_t items = 1
    cdef int i
    for i in range(loop.ndim):
        items *= loop.axes[i].count
    return items


cdef inline Py_ssize_t footprint(const Loop* loop, bint of_target, Py_ssize_t unit) noexcept nogil:
    """Estimate the bytes that one side touches, where memory comes in units such as cache lines."""
    cdef Py_ssize_t span = loop.target_item if of_target else loop.item, pieces = 1, stride
    cdef int i
    for i in range(loop.ndim):
        stride = loop.axes[i].target if of_target else magnitude(loop.axes[i].source)
        if stride <= span + unit:
            span += (loop.axes[i].count - 1) * stride
        else:
            pieces *= loop.axes[i].count
    return pieces * (span + unit)


cdef inline bint suits_memcpy(const char* source, const char* target) noexcept nogil:
    """On AMD's Zen 3, its string instruction is 14 times slower to 1 to 31 bytes further into a page."""
    return <size_t>(target - source - 1) % 4096 >= 31
