# Boxes as the columns of a single job, which finds each in the list of starts.
#
# 1,000 boxes of 4 x 4 are then one loop of 1,000 items, each made of 4 parts. A box that is flipped or over
# an edge is copied again afterwards, by itself. Where boxes alternate in the target, the job is a transpose.

from sslice._engine.axes cimport build_broadcast
from sslice._engine.batch cimport Batch
from sslice._engine.copying cimport rehearse
from sslice._engine.frame cimport Frame
from sslice._engine.running cimport plan_and_check, run_job
from sslice._engine.schedule cimport Geometry, Schedule, SharedPlan, new_shared_plan
from sslice._engine.view cimport span_of
from sslice._kernels.loop cimport LANE, LINE, Axis, Loop, count_items, extend_loop, is_dense, start_loop
from sslice._kernels.plan.job cimport INNER_SOURCES, NEAR_BYTES, OUTER_TARGETS, Listed, Usage
from sslice._kernels.plan.tables cimport MAX_GROUP_BYTES
from sslice._kernels.tile cimport Addresses

cdef enum:
    LISTED_PARTS = 16  # A box with more contiguous parts is quicker by its own job.
    LISTED_BYTES = 2 << 10  # So is a box with more bytes.
    # A box that is converted passes through the stage, which pays only up to this size.
    CONVERTED_BYTES = 512
    COPIED_TWICE_BYTES = 64  # If many boxes must be copied again, only those up to this size gain.
    FEW_MARKED = 8  # Fewer than one box in this many are few.
    PLAIN_BOXES = 16  # This many plain boxes pay for a second pass over the others.


cdef inline const Geometry* plain_geometry(const Schedule* schedule) noexcept:
    cdef const SharedPlan* shared = schedule.plans
    while &shared.job != schedule.plain.job:
        shared = shared.next
    return &shared.geometry


cdef inline void build_box_loop(Loop* loop, const Schedule* schedule) noexcept:
    """The loop of one plain box, before any plan has folded it."""
    cdef const Geometry* geometry = plain_geometry(schedule)
    start_loop(loop, geometry.recipe.source_size, geometry.recipe.target_size)
    for i in range(geometry.ndim):
        extend_loop(loop, geometry.axes[i].count, geometry.axes[i].source, geometry.axes[i].target)


cdef Py_ssize_t column_stride(const Frame* frame) noexcept:
    """From box to box in the target, if they follow evenly. Otherwise 0."""
    cdef Py_ssize_t stride = frame.numbering[0].per_index.packed, count = 1
    for i in range(frame.numbering_count):
        if frame.numbering[i].per_index.packed != count * stride:
            return 0
        count *= frame.numbering[i].count
    return stride * frame.batch.borders[1] if frame.batch.borders else stride


cdef inline bint suits_columns(const Schedule* schedule) noexcept:
    cdef const Batch* batch = schedule.frame.batch
    if not schedule.plain.job or schedule.usage.divided:
        return False
    cdef Loop box
    build_box_loop(&box, schedule)
    cdef Py_ssize_t parts = count_items(&box), marked = 0
    cdef Py_ssize_t most_bytes = CONVERTED_BYTES if schedule.computes else LISTED_BYTES
    if parts > LISTED_PARTS or parts * box.item > most_bytes or parts * box.target_item > MAX_GROUP_BYTES:
        return False
    for number in range(batch.count if schedule.marks else 0):
        marked += schedule.marks[number] != 0
    if marked and batch.count - marked <= PLAIN_BOXES:
        return False
    if marked * FEW_MARKED > batch.count and parts * box.item > COPIED_TWICE_BYTES:
        return False
    return is_dense(&box, in_target=True) and column_stride(&schedule.frame) >= parts * box.target_item


cdef inline void hide_marked_boxes(Schedule* schedule) noexcept:
    """Give each marked box the start of a plain one, so that nothing outside the array is read."""
    cdef Py_ssize_t plain = 0
    while schedule.marks[plain]:
        plain += 1
    for number in range(schedule.frame.batch.count):
        schedule.starts[number] = schedule.starts[plain if schedule.marks[number] else number]
    schedule.boxes_ahead = 0


cdef SharedPlan* new_columns(Schedule* schedule) except NULL:
    """A job with the loop of one box so far."""
    cdef SharedPlan* columns = new_shared_plan(&schedule.plans)
    if not columns:
        raise MemoryError()
    columns.geometry.recipe = NULL  # No piece may take this plan for its own.
    build_box_loop(&columns.job.loop, schedule)
    return columns


cdef inline void add_box_axis(Loop* loop, Listed listed, Axis boxes) noexcept:
    cdef int place = 0 if listed == INNER_SOURCES else loop.ndim
    for i in range(loop.ndim, place, -1):
        loop.axes[i] = loop.axes[i - 1]
    loop.axes[place] = boxes
    loop.ndim += 1


cdef int plan_columns(SharedPlan* columns, const Schedule* schedule, Listed listed) except -1:
    cdef const Batch* batch = schedule.frame.batch
    cdef Usage usage = schedule.usage
    usage.pieces = 1
    usage.divided = not batch.backward
    usage.listed = listed
    if listed == OUTER_TARGETS:
        usage.cold = span_of(batch.array) > NEAR_BYTES
    plan_and_check(&columns.plan, &columns.job, &batch.recipes.finish, &usage)
    return 0


cdef int copy_as_columns(Schedule* schedule, Listed listed, bint may_wait) except -1:
    cdef const Batch* batch = schedule.frame.batch
    cdef Addresses addresses
    if schedule.marks:
        hide_marked_boxes(schedule)
    addresses.source = schedule.plain.array
    addresses.target = batch.packed.data + schedule.plain.place.packed
    addresses.ahead = 0
    addresses.starts = schedule.starts

    cdef SharedPlan* columns = new_columns(schedule)
    cdef Loop* loop = &columns.job.loop
    add_box_axis(loop, listed, Axis(batch.count, 0, column_stride(&schedule.frame)))
    build_broadcast(&loop.broadcast, &addresses, &batch.packed, batch.recipes, batch.coefficient_strides)
    plan_columns(columns, schedule, listed)
    run_job(&columns.job, &addresses, may_wait)
    schedule.plain.are_done = True
    return 0


cdef inline bint try_transposing_columns(Schedule* schedule, bint may_wait) except -1:
    """Many planes become pixels, or a table's columns its rows. Stacking 40 columns gains 2.4 times."""
    cdef const Frame* frame = &schedule.frame
    cdef const Batch* batch = frame.batch
    cdef Py_ssize_t size = batch.recipes.source_size
    if batch.backward or schedule.marks or not schedule.starts or size > 8 or size & (size - 1):
        return False
    if column_stride(frame) != batch.packed.itemsize or batch.count * size < LANE:
        return False
    # The least tile has a line of each column, and up to 31 x 127 bytes. Widened, those overrun the stage.
    if not frame.kept or (size == 1 and schedule.computes):
        return False
    given = frame.axes[0].given
    if given.stride.values[0] != size or given.length.values[0] * size < LINE:
        return False
    if frame.axes[0].target < batch.count * batch.packed.itemsize:
        return False
    rehearse(schedule)
    copy_as_columns(schedule, INNER_SOURCES, may_wait)
    return True
