"""Find out whether `out=` shares memory with an input, or with itself.

Comparing address ranges settles nearly every call. NumPy's exact solver takes the rest, so that
interleaved views of one array, such as the two halves of a canvas, need no temporary.
"""

cimport numpy as cnp

from sslice._engine.axes cimport build_loop
from sslice._engine.view cimport count_elements, lowest_byte, span_of
from sslice._indexing.index cimport MAX_RANK
from sslice._kernels.loop cimport Axis

import numpy as np

cnp.import_array()

# The exact problem is NP-hard. Views that come from slicing take a handful of steps.
cdef Py_ssize_t SOLVER_STEPS = 10_000

# The memory that a loop reads, or that it writes.
cdef struct Touched:
    const Loop* loop
    const char* first
    bint written


cdef object as_bytes(Touched side):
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


cdef inline bint sides_overlap(Touched read, Touched written) except -1:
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


cdef inline bint is_nested(const Loop* loop) noexcept:
    """Whether each axis of the target steps over all that is inside it. If not, elements may collide."""
    cdef Py_ssize_t span = loop.target_item
    for i in range(loop.ndim):
        if loop.axes[i].target < span:
            return False
        span += (loop.axes[i].count - 1) * loop.axes[i].target
    return True


cdef Overlap find_overlap(const Loop* loop, const Addresses* addresses) except FAILED:
    cdef bint alike = loop.item == loop.target_item
    for i in range(loop.ndim):
        alike &= loop.axes[i].source == loop.axes[i].target
    if alike and addresses.source == addresses.target:
        return IN_PLACE
    if not sides_overlap(Touched(loop, addresses.source, False), Touched(loop, addresses.target, True)):
        return APART
    return SHIFTED if alike and is_nested(loop) else TANGLED


cdef bint views_overlap(const View* first, const View* second) except -1:
    cdef Loop first_loop, second_loop
    cdef Addresses read, written
    cdef const char* first_start = lowest_byte(first)
    cdef const char* second_start = lowest_byte(second)
    if first_start + span_of(first) <= second_start or second_start + span_of(second) <= first_start:
        return False
    if not count_elements(first) or not count_elements(second):
        return False
    build_loop(&first_loop, &read, first, NULL, first)
    build_loop(&second_loop, &written, second, NULL, second)
    return sides_overlap(
        Touched(&first_loop, read.source, False), Touched(&second_loop, written.target, True)
    )


cdef int refuse_self_overlap(const View* target) except -1:
    cdef Loop loop
    cdef Addresses addresses
    if not target.strides or not target.itemsize or not count_elements(target):
        return 0
    build_loop(&loop, &addresses, target, NULL, target)
    if is_nested(&loop):
        return 0
    # Two positions that collide still do when both move back to 0 on the first axis where they differ.
    view = as_bytes(Touched(&loop, addresses.target, True))
    for _ in range(view.ndim - 1):
        if may_share(view[:1], view[1:]):
            raise ValueError("out overlaps itself: its strides give several elements the same memory")
        view = view[0]
    return 0
