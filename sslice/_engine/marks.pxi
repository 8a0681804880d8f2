# Which of a batch's boxes are not plain.

from cpython.mem cimport PyMem_Calloc, PyMem_Free

from sslice._engine.batch cimport Batch, BoxAxis
from sslice._engine.schedule cimport FIRST_FLIP, MARKS, OVER_AN_EDGE, Schedule
from sslice._indexing.pad_modes cimport NO_PADDING
from sslice._indexing.per_box cimport is_reversed, value_of


cdef int list_marks(Schedule* schedule) except -1:
    """Mark the boxes that are over an edge or flipped, unless that has been done."""
    cdef const Batch* batch = schedule.frame.batch
    cdef Py_ssize_t count = batch.count
    cdef unsigned char seen = 0, mark, flip_bit = FIRST_FLIP
    cdef unsigned char* marks
    cdef bint has_flips = False
    for i in range(batch.ndim):
        has_flips |= batch.axes[i].flips.values != NULL
    if schedule.marks or (batch.padding == NO_PADDING and not has_flips):
        return 0
    marks = schedule.marks = <unsigned char*>PyMem_Calloc(count, 1)
    if not marks:
        raise MemoryError()
    for i in range(schedule.frame.kept):
        axis = schedule.frame.axes[i].given[0]
        for box in range(count if batch.padding != NO_PADDING and may_cross_edge(&axis) else 0):
            begin = value_of(axis.begin, box)
            mark = begin < value_of(axis.low, box)
            mark |= begin + axis.length.values[0] > value_of(axis.high, box)
            marks[box] |= mark * OVER_AN_EDGE
            seen |= mark
        if axis.flips.values and axis.length.values[0] > 1:
            for box in range(count):
                mark = flip_bit if is_reversed(axis.flips, box) else 0
                marks[box] |= mark
                seen |= mark
            flip_bit = min(2 * flip_bit, MARKS // 2)
    if not seen:
        PyMem_Free(marks)
        schedule.marks = NULL
    return 0


cdef inline bint may_cross_edge(const BoxAxis* axis) noexcept:
    if axis.begin.step or axis.low.step or axis.high.step:
        return True
    begin = axis.begin.values[0]
    return begin < axis.low.values[0] or begin + axis.length.values[0] > axis.high.values[0]
