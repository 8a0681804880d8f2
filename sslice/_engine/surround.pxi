# Many small boxes over the edges of a small array, such as the neighbourhoods of a feature map's cells.
#
# Padding each box takes several times as long as copying it. So the array is padded once, into a temporary,
# and the boxes are plain ones of that. Patches of 7 x 7 from a map of 64 x 64 gain 2 times.

from libc.stdlib cimport free, malloc

from sslice._engine.batch cimport Batch, run_batch
from sslice._engine.finishing cimport Recipe, write_copying_recipe
from sslice._engine.running cimport runner
from sslice._engine.schedule cimport OVER_AN_EDGE, Schedule
from sslice._engine.view cimport View, count_elements
from sslice._indexing.index cimport MAX_RANK
from sslice._indexing.pad_modes cimport CONSTANT, NO_PADDING, has_margins
from sslice._indexing.per_box cimport Flips, for_all, value_of
from sslice._runtime.memory cimport release

include "marks.pxi"

cdef enum:
    PADDING_COST = 512  # Padding one box takes as long as writing this many bytes of the temporary.
    SURROUNDED_BOXES = 16  # This many padded boxes pay for a second batch.

# The part of the padded array that the boxes cover, with all that the two batches point at.
cdef struct Surround:
    Batch batch
    View view
    Py_ssize_t first[MAX_RANK]  # In the array's own positions, so a margin before it makes this negative.
    Py_ssize_t end[MAX_RANK]
    Py_ssize_t lengths[MAX_RANK]
    Py_ssize_t strides[MAX_RANK]
    Py_ssize_t origin  # The address that position 0 would have.
    Recipe unchanged


cdef inline bint may_surround(const Schedule* schedule) noexcept:
    """What can be told without looking at the boxes."""
    cdef const Batch* batch = schedule.frame.batch
    if batch.count < SURROUNDED_BOXES or not batch.array or not has_margins(batch.padding):
        return False
    if batch.padding == CONSTANT and (batch.pad_strides != NULL or batch.coefficient_strides != NULL):
        return False
    for i in range(batch.ndim):
        if batch.axes[i].low.step or batch.axes[i].high.step:
            return False
    return count_elements(batch.array) <= count_elements(&batch.packed)


cdef double measure_surround(Surround* surround, const Batch* batch) noexcept:
    """Find what the boxes cover, and return its number of elements."""
    cdef double elements = 1
    for i in range(batch.ndim):
        begin = batch.axes[i].begin
        lowest = highest = begin.values[0]
        for box in range(batch.count if begin.step else 0):
            lowest = min(lowest, value_of(begin, box))
            highest = max(highest, value_of(begin, box))
        surround.first[i] = lowest
        surround.end[i] = highest + batch.axes[i].length.values[0]
        surround.lengths[i] = surround.end[i] - lowest
        elements *= surround.lengths[i]
    return elements


cdef void lay_out_surround(
    Surround* surround, const Schedule* schedule, char* data, Py_ssize_t size
) noexcept:
    """Its axes get the order that they have in the target, so that a box's rows are contiguous in both."""
    cdef const Batch* batch = schedule.frame.batch
    cdef Py_ssize_t axis, dense = size
    surround.view = View(data, batch.ndim, &surround.lengths[0], &surround.strides[0], size)
    surround.origin = <Py_ssize_t>data
    for i in range(batch.ndim):
        axis = schedule.frame.axes[i].given - &batch.axes[0]
        surround.strides[axis] = dense if surround.lengths[axis] > 1 else 0
        surround.origin -= surround.first[axis] * surround.strides[axis]
        dense *= surround.lengths[axis]


cdef int fill_surround(Surround* surround, const Batch* given, const Recipe* recipe) except -1:
    """The temporary is one large box."""
    cdef Batch* batch = &surround.batch
    batch[0] = given[0]
    batch.count = 1
    batch.packed = surround.view
    batch.numbering_axes = 0
    batch.recipes = recipe
    batch.coefficient_strides = NULL
    for i in range(batch.ndim):
        batch.axes[i].begin = for_all(&surround.first[i])
        batch.axes[i].length = for_all(&surround.lengths[i])
        batch.axes[i].flips = Flips(NULL, 0)
        batch.axes[i].packed_axis = i
    return run_batch(batch)


cdef int crop_surround(Surround* surround, const Batch* given, const Recipe* recipe) except -1:
    cdef Batch* batch = &surround.batch
    batch[0] = given[0]
    batch.array = &surround.view
    batch.data = for_all(&surround.origin)
    batch.recipes = recipe
    batch.padding = NO_PADDING
    for i in range(batch.ndim):
        batch.axes[i].low = for_all(&surround.first[i])
        batch.axes[i].high = for_all(&surround.end[i])
        batch.axes[i].stride = for_all(&surround.strides[i])
    return run_batch(batch)


cdef bint run_surrounded(Surround* surround, const Schedule* schedule, Py_ssize_t padded_boxes) except -1:
    cdef const Batch* batch = schedule.frame.batch
    # A constant is in the target's dtype, so the temporary must be too.
    cdef bint converts_first = batch.padding == CONSTANT
    cdef Py_ssize_t size = batch.recipes.target_size if converts_first else batch.recipes.source_size
    cdef double nbytes = size * measure_surround(surround, batch)
    if nbytes > min(<double>PADDING_COST * padded_boxes, schedule.usage.traffic.written):
        return False
    write_copying_recipe(&surround.unchanged, size)
    cdef const Recipe* unchanged = &surround.unchanged
    lay_out_surround(surround, schedule, runner.allocate(<Py_ssize_t>nbytes), size)
    try:
        fill_surround(surround, batch, batch.recipes if converts_first else unchanged)
        crop_surround(surround, batch, unchanged if converts_first else batch.recipes)
    finally:
        release(surround.view.data, <Py_ssize_t>nbytes)
    return True


cdef inline bint try_surround(Schedule* schedule) except -1:
    if not may_surround(schedule):
        return False
    list_marks(schedule)
    cdef Py_ssize_t padded_boxes = 0
    for number in range(schedule.frame.batch.count if schedule.marks else 0):
        padded_boxes += schedule.marks[number] & OVER_AN_EDGE
    if padded_boxes < SURROUNDED_BOXES:
        return False
    cdef Surround* surround = <Surround*>malloc(sizeof(Surround))
    if not surround:
        raise MemoryError()
    try:
        return run_surrounded(surround, schedule, padded_boxes)
    finally:
        free(surround)
