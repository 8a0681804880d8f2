"""Find out whether `out=` shares memory with the input, or with itself.

Comparing address ranges settles nearly every call. NumPy's exact solver takes the rest, so that
interleaved views of one array, such as the two halves of a canvas, need no temporary.
"""

cimport numpy as cnp

from sslice._indexing.index cimport MAX_RANK
from sslice._engine.loop cimport Axis

import numpy as np

cnp.import_array()

# The exact problem is NP-hard. Views that come from slicing take a handful of steps.
cdef Py_ssize_t SOLVER_STEPS = 10_000


cdef object bytes_touched(const Loop* loop, bint written):
    """One side of the loop as a uint8 array, outermost axis first."""
    cdef cnp.npy_intp lengths[MAX_RANK + 1]
    cdef cnp.npy_intp strides[MAX_RANK + 1]
    cdef Axis axis
    for i in range(loop.ndim):
        axis = loop.axes[loop.ndim - 1 - i]
        lengths[i], strides[i] = axis.count, axis.target if written else axis.source
    lengths[loop.ndim], strides[loop.ndim] = loop.item, 1
    cdef void* data = <void*>loop.target if written else <void*>loop.source
    return cnp.PyArray_New(np.ndarray, loop.ndim + 1, lengths, cnp.NPY_UINT8, strides, data, 0, 0, None)


cdef bint may_share(first, second) except -1:
    try:
        return np.shares_memory(first, second, SOLVER_STEPS)
    except np.exceptions.TooHardError:
        return True


cdef int refuse_self_overlap(const Loop* loop) except -1:
    # Two positions that collide still do when both move back to 0 on the first axis where they differ.
    view = bytes_touched(loop, True)
    for _ in range(loop.ndim):
        if may_share(view[:1], view[1:]):
            raise ValueError("out overlaps itself: its strides give several elements the same memory")
        view = view[0]
    return 0


cdef Overlap find_overlap(const Loop* loop) except FAILED:
    cdef const char* source_start = loop.source
    cdef const char* source_end = loop.source + loop.item
    cdef Py_ssize_t reach, target_span = loop.item
    cdef bint nested = True, in_place = loop.source == loop.target
    cdef Axis axis
    for i in range(loop.ndim):
        axis = loop.axes[i]
        nested &= axis.target >= target_span
        in_place &= axis.source == axis.target
        target_span += (axis.count - 1) * axis.target
        reach = (axis.count - 1) * axis.source
        source_start += min(reach, 0)
        source_end += max(reach, 0)
    if not nested:
        refuse_self_overlap(loop)
    if in_place:
        return IN_PLACE
    if source_end <= loop.target or loop.target + target_span <= source_start:
        return APART
    return TANGLED if may_share(bytes_touched(loop, False), bytes_touched(loop, True)) else APART
