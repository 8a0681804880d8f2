# Boxes of a row or a few, padded with one number: sentences, packed rows and tiny patches.
#
# Cutting each into pieces would take several times as long as copying it. So they are listed a few dozen at a
# time, for a kernel that writes each row's margins as it copies the row.

from sslice._engine.batch cimport Batch, BoxAxis
from sslice._engine.frame cimport Frame
from sslice._engine.running cimport machine, plan_and_check, runner
from sslice._engine.schedule cimport Schedule, SharedPlan, new_shared_plan
from sslice._indexing.pad_modes cimport CONSTANT
from sslice._indexing.per_box cimport PerBox, value_of
from sslice._kernels.loop cimport OFFSET, SCALE, Axis, start_loop
from sslice._kernels.plan.job cimport Job
from sslice._kernels.plan.tiles cimport cut_into_tiles, elements_in
from sslice._kernels.scratch cimport ScratchSpace, close_scratch, open_scratch
from sslice._kernels.tile cimport Addresses, PaddedBox, PaddedShape
from sslice._kernels.vector cimport prefetch

cdef enum:
    LISTED_ROWS = 32  # The first line of each of so many boxes is fetched while they are given.
    ROW_BOX_BYTES = 32 << 10  # A larger box is quicker by its pieces, which threads can share.

cdef struct Rows:
    const Frame* frame
    int along  # The frame's axis that rows run along. Those inside it are whole, and part of its elements.
    Py_ssize_t elements  # In one position along a row.
    PaddedShape shape
    const SharedPlan* conversion  # For a row of any length, or NULL for a plain copy.


cdef inline bint is_whole_axis(const BoxAxis* axis) noexcept:
    if axis.begin.step or axis.low.step or axis.high.step or axis.begin.values[0] or axis.low.values[0]:
        return False
    return axis.high.values[0] == axis.length.values[0]


cdef bint find_rows(Rows* rows, const Schedule* schedule) noexcept:
    """Whether each box is one contiguous row on both sides or, for a plain copy, one stack of such rows."""
    cdef const Frame* frame = &schedule.frame
    cdef const Batch* batch = frame.batch
    cdef const BoxAxis* axis
    cdef Py_ssize_t size = batch.packed.itemsize
    if batch.pad_strides != NULL or batch.coefficient_strides != NULL or size > 8 or size & (size - 1):
        return False
    if not schedule.is_uniform or frame.numbering_count > 1 or frame.kept == 0:
        return False
    for i in range(frame.kept):
        if frame.axes[i].given.flips.values:
            return False

    rows.frame = frame
    rows.along = 0
    rows.elements = 1
    for i in range(frame.kept):
        axis = frame.axes[i].given
        rows.along = i
        if axis.length.values[0] > 1 and frame.axes[i].target != rows.elements * size:
            return False
        if axis.stride.values[0] != rows.elements * batch.recipes.source_size:
            return False
        if i == frame.kept - 1 or not is_whole_axis(axis):
            break
        rows.elements *= axis.length.values[0]
    rows.shape.row_bytes = rows.elements * frame.axes[rows.along].given.length.values[0] * size
    rows.shape.rows = Axis(1, 0, 0)
    if rows.along + 1 < frame.kept:
        if schedule.computes or rows.along + 2 < frame.kept:
            return False
        axis = frame.axes[rows.along + 1].given
        rows.shape.rows = Axis(
            axis.length.values[0], axis.stride.values[0], frame.axes[rows.along + 1].target
        )
    return rows.shape.rows.count * rows.shape.row_bytes <= min(
        <Py_ssize_t>ROW_BOX_BYTES, machine.largest_tile
    )


cdef inline void clip_boxes(
    const BoxAxis* given, Py_ssize_t first, int count, PaddedBox* boxes, bint along_rows, Py_ssize_t unit
) noexcept nogil:
    """Find each box's part that is inside along one axis, and move its source on to that."""
    cdef BoxAxis axis = given[0]
    cdef Py_ssize_t length = axis.length.values[0], stride = axis.stride.values[0]
    for i in range(count):
        begin = value_of(axis.begin, first + i)
        start = max(begin, value_of(axis.low, first + i))
        inside = max(min(begin + length, value_of(axis.high, first + i)) - start, 0)
        before = min(start - begin, length)
        boxes[i].source += (start if inside else 0) * stride
        if along_rows:
            boxes[i].first = before * unit
            boxes[i].end = (before + inside) * unit
        else:
            boxes[i].first_row = before
            boxes[i].end_row = before + inside
            if not inside:
                boxes[i].end = boxes[i].first


cdef inline void list_rows(const Rows* rows, Py_ssize_t first, int count, PaddedBox* boxes) noexcept nogil:
    cdef const Frame* frame = rows.frame
    cdef const Batch* batch = frame.batch
    cdef PerBox data = batch.data, begin
    cdef Py_ssize_t step = frame.numbering[0].per_index.packed
    cdef char* target = batch.packed.data + first * step
    for i in range(count):
        boxes[i].source = <const char*>value_of(data, first + i)
        boxes[i].target = target + i * step
    for dropped in range(frame.kept, batch.ndim):
        begin = frame.axes[dropped].given.begin
        stride = frame.axes[dropped].given.stride.values[0]
        for i in range(count):
            boxes[i].source += value_of(begin, first + i) * stride
    clip_boxes(frame.axes[rows.along].given, first, count, boxes, True, rows.elements * batch.packed.itemsize)
    if rows.along + 1 < frame.kept:
        clip_boxes(frame.axes[rows.along + 1].given, first, count, boxes, False, 1)
    for i in range(count):
        prefetch(boxes[i].source)


cdef void copy_rows(const void* work, Py_ssize_t first, Py_ssize_t last, ScratchSpace* _space) noexcept nogil:
    cdef const Rows* rows = <const Rows*>work
    cdef PaddedBox boxes[LISTED_ROWS]
    while first < last:
        count = min(last - first, <Py_ssize_t>LISTED_ROWS)
        list_rows(rows, first, count, boxes)
        runner.pad_boxes(&rows.shape, boxes, count)
        first += count


cdef void convert_rows(
    const void* work, Py_ssize_t first, Py_ssize_t last, ScratchSpace* space
) noexcept nogil:
    """The kernel writes only the margins, and a job for each row's own length then converts its data."""
    cdef const Rows* rows = <const Rows*>work
    cdef const Batch* batch = rows.frame.batch
    cdef PaddedBox boxes[LISTED_ROWS]
    cdef const char* sources[LISTED_ROWS]
    cdef Py_ssize_t source_size = batch.recipes.source_size, size = batch.packed.itemsize
    cdef Job job
    cdef Addresses addresses
    addresses.scratch = open_scratch(space, True)
    addresses.coefficients[SCALE] = batch.recipes.coefficients[SCALE]
    addresses.coefficients[OFFSET] = batch.recipes.coefficients[OFFSET]
    addresses.ahead = 0
    while first < last:
        count = min(last - first, <Py_ssize_t>LISTED_ROWS)
        list_rows(rows, first, count, boxes)
        for i in range(count):
            sources[i] = boxes[i].source
            boxes[i].source = NULL
        runner.pad_boxes(&rows.shape, boxes, count)
        for i in range(count):
            elements = elements_in(boxes[i].end - boxes[i].first, size)
            if elements:
                start_loop(&job.loop, elements * source_size, elements * size)
                cut_into_tiles(&job, &rows.conversion.plan)
                addresses.source = sources[i]
                addresses.target = boxes[i].target + boxes[i].first
                runner.walk(&job, &addresses, 0, job.tiles)
        first += count
    close_scratch(addresses.scratch, rows.conversion.plan.streams)


cdef inline bint try_rows(Schedule* schedule, bint may_wait) except -1:
    cdef const Batch* batch = schedule.frame.batch
    cdef Rows rows
    cdef Py_ssize_t size = batch.packed.itemsize
    if batch.padding != CONSTANT or not find_rows(&rows, schedule):
        return False
    for i in range(8):
        (<char*>&rows.shape.filling)[i] = batch.pad[i & (size - 1)]
    if not schedule.computes:
        runner.run(copy_rows, &rows, batch.count, schedule.cost, may_wait)
        return True
    # A plan for one run suits a run of any length.
    cdef SharedPlan* shared = new_shared_plan(&schedule.plans)
    if not shared:
        raise MemoryError()
    start_loop(
        &shared.job.loop, rows.shape.row_bytes // size * batch.recipes.source_size, rows.shape.row_bytes
    )
    plan_and_check(&shared.plan, &shared.job, &batch.recipes.finish, &schedule.usage)
    rows.conversion = shared
    runner.run(convert_rows, &rows, batch.count, schedule.cost, may_wait)
    return True
