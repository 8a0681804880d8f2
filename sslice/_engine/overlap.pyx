"""Find out whether `out=` shares memory with an input, or with itself.

Comparing address ranges settles nearly every call. NumPy's exact solver takes the rest, so that
interleaved views of one array, such as the two halves of a canvas, need no temporary.
"""

cimport numpy as cnp

from sslice._engine.loop cimport build_loop, count_elements
from sslice._indexing.index cimport MAX_RANK
from sslice._kernels.loop cimport Axis

import numpy as np

cnp.import_array()

# The exact problem is NP-hard. Views that come from slicing take a handful of steps.
cdef Py_ssize_t SOLVER_STEPS = 10_000

# The memory that a loop reads, or that it writes.
cdef struct Side:
    const Loop* loop
    const char* first
    bint written


cdef inline Side read_side(const Loop* loop, const char* source) noexcept:
    return Side(loop, source + loop.source_offset, False)


cdef inline Side written_side(const Loop* loop, const char* target) noexcept:
    return Side(loop, target + loop.target_offset, True)


cdef object as_bytes(Side side):
    """A uint8 array, outermost axis first."""
    cdef cnp.npy_intp lengths[MAX_RANK + 1]
    cdef cnp.npy_intp strides[MAX_RANK + 1]
    cdef int ndim = side.loop.ndim
    cdef Axis axis
    for i in range(ndim):
        axis = side.loop.axes[ndim - 1 - i]
        lengths[i], strides[i] = axis.count, axis.target if side.written else axis.source
    lengths[ndim], strides[ndim] = side.loop.target_item if side.written else side.loop.item, 1
    cdef void* data = <void*>side.first
    return cnp.PyArray_New(np.ndarray, ndim + 1, lengths, cnp.NPY_UINT8, strides, data, 0, 0, None)


cdef bint may_share(first, second) except -1:
    try:
        return np.shares_memory(first, second, SOLVER_STEPS)
    except np.exceptions.TooHardError:
        return True


cdef inline bint sides_overlap(Side read, Side written) except -1:
    cdef const char* start = read.first
    cdef const char* end = read.first + read.loop.item
    cdef const char* written_end = written.first + written.loop.target_item
    cdef Py_ssize_t reach
    for i in range(read.loop.ndim):
        reach = (read.loop.axes[i].count - 1) * read.loop.axes[i].source
        start, end = start + min(reach, 0), end + max(reach, 0)
    for i in range(written.loop.ndim):
        written_end += (written.loop.axes[i].count - 1) * written.loop.axes[i].target
    if end <= written.first or written_end <= start:
        return False
    return read.loop.ndim == written.loop.ndim == 0 or may_share(as_bytes(read), as_bytes(written))


cdef inline bint check_nesting(Side written) except -1:
    """Whether each axis steps over all that is inside it. If not, elements may collide, which is refused."""
    cdef Py_ssize_t span = written.loop.target_item
    cdef bint nested = True
    for i in range(written.loop.ndim):
        nested &= written.loop.axes[i].target >= span
        span += (written.loop.axes[i].count - 1) * written.loop.axes[i].target
    if not nested:
        refuse_collisions(as_bytes(written))
    return nested


cdef int refuse_collisions(view) except -1:
    # Two positions that collide still do when both move back to 0 on the first axis where they differ.
    for _ in range(view.ndim - 1):
        if may_share(view[:1], view[1:]):
            raise ValueError("out overlaps itself: its strides give several elements the same memory")
        view = view[0]
    return 0


cdef Overlap find_overlap(const Loop* loop, const char* source, const char* target) except FAILED:
    cdef Side read = read_side(loop, source), written = written_side(loop, target)
    cdef bint nested = check_nesting(written), alike = loop.item == loop.target_item
    for i in range(loop.ndim):
        alike &= loop.axes[i].source == loop.axes[i].target
    if alike and read.first == written.first:
        return IN_PLACE
    if not sides_overlap(read, written):
        return APART
    return SHIFTED if alike and nested else TANGLED


cdef bint views_overlap(const View* first, const View* second) except -1:
    cdef Loop first_loop, second_loop
    if not count_elements(first) or not count_elements(second):
        return False
    build_loop(&first_loop, first, NULL, first)
    build_loop(&second_loop, second, NULL, second)
    return sides_overlap(read_side(&first_loop, first.data), written_side(&second_loop, second.data))


cdef int refuse_self_overlap(const View* target) except -1:
    cdef Loop loop
    if target.strides and target.itemsize and count_elements(target):
        build_loop(&loop, target, NULL, target)
        check_nesting(written_side(&loop, target.data))
    return 0
