# Tiny boxes as the columns of a single job, which finds each in the list of starts.
#
# 1,000 boxes of 4 x 4 are then one loop of 1,000 items, each made of 4 parts. A box that is flipped or over
# an edge is copied again afterwards, by itself.

from libc.stdlib cimport free, malloc

from sslice._engine.axes cimport build_broadcast
from sslice._engine.batch cimport Batch
from sslice._engine.frame cimport Frame
from sslice._engine.running cimport plan_and_check, run_job
from sslice._engine.schedule cimport Geometry, Schedule, SharedPlan
from sslice._kernels.loop cimport Axis, Loop, count_items, extend_loop, start_loop
from sslice._kernels.plan.job cimport Usage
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


cdef inline void build_box_loop(Loop* loop, const Schedule* schedule) noexcept:
    """The loop of one plain box, before any plan has folded it."""
    cdef const SharedPlan* shared = schedule.plans
    while &shared.job != schedule.plain.job:
        shared = shared.next
    cdef const Geometry* geometry = &shared.geometry
    start_loop(loop, geometry.recipe.source_size, geometry.recipe.target_size)
    for i in range(geometry.ndim):
        extend_loop(loop, geometry.axes[i].count, geometry.axes[i].source, geometry.axes[i].target)


cdef Py_ssize_t column_stride(const Frame* frame, const Loop* box) noexcept:
    """From box to box in the target, if each is contiguous there and they follow evenly. Otherwise 0."""
    cdef Py_ssize_t span = box.target_item, stride = frame.numbering[0].per_index.packed, count = 1
    for i in range(box.ndim):
        if box.axes[i].target != span:
            return 0
        span *= box.axes[i].count
    for i in range(frame.numbering_count):
        if frame.numbering[i].per_index.packed != count * stride:
            return 0
        count *= frame.numbering[i].count
    if frame.batch.borders:
        stride *= frame.batch.borders[1]
    return stride if stride >= span else 0


cdef inline bint suits_columns(const Schedule* schedule) noexcept:
    cdef const Batch* batch = schedule.frame.batch
    if not schedule.plain.job or batch.backward or schedule.usage.divided:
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
    return column_stride(&schedule.frame, &box) != 0


cdef inline void hide_marked_boxes(Schedule* schedule) noexcept:
    """Give each marked box the start of a plain one, so that nothing outside the array is read."""
    cdef Py_ssize_t plain = 0
    while schedule.marks[plain]:
        plain += 1
    for number in range(schedule.frame.batch.count):
        schedule.starts[number] = schedule.starts[plain if schedule.marks[number] else number]
    schedule.boxes_ahead = 0


cdef int copy_as_columns(Schedule* schedule, bint may_wait) except -1:
    cdef const Batch* batch = schedule.frame.batch
    cdef Usage usage = schedule.usage
    cdef Addresses addresses
    usage.pieces = 1
    usage.divided = True
    usage.listed = True
    if schedule.marks:
        hide_marked_boxes(schedule)
    addresses.source = schedule.plain.array
    addresses.target = batch.packed.data + schedule.plain.place.packed
    addresses.ahead = 0
    addresses.starts = schedule.starts

    cdef SharedPlan* listed = <SharedPlan*>malloc(sizeof(SharedPlan))
    if not listed:
        raise MemoryError()
    cdef Loop* loop = &listed.job.loop
    try:
        build_box_loop(loop, schedule)
        loop.axes[loop.ndim] = Axis(batch.count, 0, column_stride(&schedule.frame, loop))
        loop.ndim += 1
        build_broadcast(&loop.broadcast, &addresses, &batch.packed, batch.recipes, batch.coefficient_strides)
        plan_and_check(&listed.plan, &listed.job, &batch.recipes.finish, &usage)
        run_job(&listed.job, &addresses, may_wait)
    finally:
        free(listed)
    schedule.plain.are_done = True
    return 0
