"""Run a batch: estimate its traffic, choose how to go through its boxes, have the plans made, then write.

A lone box inside its array is one piece, and goes to `transfer`. Other boxes are copied in turn, unless
one of these choices does better:

surround.pxi        small boxes that crowd the edges of a small array come from a padded copy of it
rows.pxi            boxes of a few rows, padded with one number, are written by a kernel of their own
interleaving.pxi    boxes that alternate within a vector of the target are built by a single shuffle
columns.pxi         tiny boxes, or many that alternate in the target, are the columns of a single job
pasted_columns.pxi  so are the tiny boxes of a paste
bands.pxi           boxes that share lines of the target, or overlap in it, go band by band
"""

from cpython.mem cimport PyMem_Calloc, PyMem_Free
from libc.stdlib cimport free, malloc

from sslice._engine.copying cimport are_alike, copy_bands, copy_in_turn, rehearse
from sslice._engine.finishing cimport write_copying_recipe
from sslice._engine.frame cimport Frame, build_frame
from sslice._engine.running cimport machine, runner
from sslice._engine.schedule cimport Schedule, SharedPlan, new_shared_plan
from sslice._engine.traffic cimport Estimate, add_pieces, may_wait_for_disk, no_traffic
from sslice._engine.transfer cimport transfer
from sslice._engine.view cimport View, count_elements, lowest_byte, span_of
from sslice._indexing.index cimport MAX_RANK
from sslice._indexing.pad_modes cimport CONSTANT, has_margins
from sslice._indexing.per_box cimport is_reversed, value_of
from sslice._indexing.select cimport Range
from sslice._kernels.checks cimport own_frame
from sslice._kernels.dispatch cimport planner
from sslice._kernels.loop cimport LINE, Loop, extend_loop, magnitude, start_loop
from sslice._kernels.plan.job cimport NEAR_BYTES, NOT_LISTED, OUTER_SOURCES, Usage, is_past_the_cache
from sslice._kernels.plan.rules cimport fits_stage
from sslice._kernels.scratch cimport ScratchSpace

include "bands.pxi"
include "interleaving.pxi"
include "pasted_columns.pxi"
include "rows.pxi"
include "surround.pxi"

cdef enum:
    BOX_COST = 1 << 10  # Finding a box and starting on it takes as long as this many bytes of traffic.
    TINY_COST = 4 << 10  # A call that costs less is done by its fallback before a plan could be made.
    SMALL_COST = 128 << 10  # A plain copy of a few boxes with long rows gains nothing from a plan below this.
    FEW_BOXES = 8  # More boxes gain from sharing a job, even if it is a plain one.
    UNIT_BYTES = 32 << 10  # Threads take a large box this much at a time.
    # A core can wait for about this much at once, so it prefetches that far ahead.
    PREFETCHED_BYTES = 4 << 10
    PREFETCHED_BOX = 16 << 10  # A larger box is prefetched by its own job, a little further on within itself.


ZERO = 0


cdef int run_batch(const Batch* batch) except -1:
    if not batch.packed.itemsize or not count_elements(&batch.packed):
        return 0
    if batch.count == 1 and batch.array != NULL and not batch.backward and try_one_piece(batch):
        return 0
    cdef Estimate estimate
    cdef Schedule* schedule = <Schedule*>malloc(sizeof(Schedule))  # The caller's stack may be small.
    if not schedule:
        raise MemoryError()
    start_schedule(schedule, batch)
    estimate_traffic(&estimate, schedule)
    describe_usage(schedule, &estimate)
    try:
        run_schedule(schedule, may_wait_for_disk(&estimate))
    finally:
        end_schedule(schedule)
    return 0


cdef bint try_one_piece(const Batch* batch) except -1:
    """Copy the only box as a slice of its array. Return False, with nothing written, if it needs padding."""
    cdef Range ranges[MAX_RANK]
    cdef const BoxAxis* axis
    for i in range(batch.ndim):
        axis = &batch.axes[i]
        begin, length = value_of(axis.begin, 0), value_of(axis.length, 0)
        if begin < value_of(axis.low, 0) or begin + length > value_of(axis.high, 0):
            return False
        ranges[i] = Range(begin, length, 1)
        if is_reversed(axis.flips, 0):
            ranges[i] = Range(begin + length - 1, length, -1)
    transfer(batch.array, ranges, &batch.packed, batch.recipes, batch.coefficient_strides, True)
    return True


cdef inline int run_schedule(Schedule* schedule, bint may_wait) except -1:
    cdef const Batch* batch = schedule.frame.batch
    if try_surround(schedule) or try_rows(schedule, may_wait):
        return 0
    if schedule.is_slight:  # It is done before anything could be listed or planned.
        plan_fallbacks(schedule)
        return runner.run(copy_all_in_turn, schedule, 1, schedule.cost, may_wait)

    if batch.count > 1:
        list_marks(schedule)
        if try_interleaving(schedule, may_wait):
            return 0
        list_starts(schedule)
        if try_pasting_columns(schedule, may_wait) or try_transposing_columns(schedule, may_wait):
            return 0
        choose_bands(schedule)
    if not schedule.bands.count:
        divide_boxes(schedule)
    rehearse(schedule)
    plan_fallbacks(schedule)

    if schedule.bands.count:
        return runner.run(copy_bands, schedule, schedule.bands.count, schedule.cost, may_wait)
    if suits_columns(schedule):
        copy_as_columns(schedule, OUTER_SOURCES, may_wait)
        if not schedule.marks:  # Otherwise the marked boxes are still to be copied, in turn.
            return 0
    return runner.run(copy_in_turn, schedule, count_units(schedule), schedule.cost, may_wait)


cdef inline Py_ssize_t count_units(const Schedule* schedule) noexcept nogil:
    cdef const Batch* batch = schedule.frame.batch
    return (batch.borders[batch.count] if batch.borders else batch.count) * schedule.parts


cdef void copy_all_in_turn(
    const void* work, Py_ssize_t _first, Py_ssize_t _last, ScratchSpace* space
) noexcept nogil:
    copy_in_turn(work, 0, count_units(<const Schedule*>work), space)


cdef inline void start_schedule(Schedule* schedule, const Batch* batch) noexcept:
    build_frame(&schedule.frame, batch)
    schedule.is_uniform = batch.recipe.step == 0
    for i in range(batch.ndim):
        schedule.is_uniform &= batch.axes[i].length.step == 0 and batch.axes[i].stride.step == 0
    schedule.computes = False
    for i in range(batch.recipe_count):
        schedule.computes |= batch.recipes[i].finish.count != 0
    write_copying_recipe(&schedule.pad_recipe, batch.packed.itemsize)
    schedule.marks = NULL
    schedule.starts = NULL
    schedule.boxes_ahead = 0
    schedule.plans = NULL
    schedule.plan_count = 0
    schedule.fallbacks = NULL
    schedule.plain.job = NULL
    schedule.plain.are_done = False
    schedule.bands.count = 0
    schedule.bands.ends = NULL
    schedule.parts = 1
    schedule.dense_start = schedule.dense_end = NULL
    if batch.array and batch.padding == CONSTANT and has_no_gaps(batch.array):
        schedule.dense_start = lowest_byte(batch.array)
        schedule.dense_end = schedule.dense_start + span_of(batch.array)


cdef inline void free_plans(SharedPlan* shared) noexcept:
    while shared:
        following = shared.next
        free(shared)
        shared = following


cdef inline void end_schedule(Schedule* schedule) noexcept:
    free_plans(schedule.plans)
    free_plans(schedule.fallbacks)
    PyMem_Free(schedule.marks)
    PyMem_Free(schedule.starts)
    PyMem_Free(schedule.bands.ends)
    free(schedule)


cdef bint has_no_gaps(const View* view) noexcept:
    """Whether each byte of a view's span is in one element: each stride steps over just the smaller ones."""
    cdef Py_ssize_t expected
    for axis in range(view.ndim if view.strides else 0):
        if view.lengths[axis] <= 1:
            continue
        own = magnitude(view.strides[axis])
        expected = view.itemsize
        for other in range(view.ndim):
            if view.lengths[other] > 1 and magnitude(view.strides[other]) < own + (other > axis):
                expected *= view.lengths[other]
        if own != expected:
            return False
    return True


cdef own_frame add_boxes(
    Estimate* estimate, const Frame* frame, Py_ssize_t number, Py_ssize_t count
) noexcept:
    """Count so many boxes that are like this one. None reads, or pastes, more than its array has."""
    cdef const Batch* batch = frame.batch
    cdef const Recipe* recipe = batch.recipes + value_of(batch.recipe, number)
    cdef Loop loop
    start_loop(&loop, recipe.source_size, recipe.target_size)
    for i in range(frame.kept):
        given = frame.axes[i].given
        length = value_of(given.length, number)
        if given.high.step == 0:
            length = max(min(length, given.high.values[0]), 1)
        source = frame.axes[i].per_index.packed if batch.backward else value_of(given.stride, number)
        extend_loop(&loop, length, source, magnitude(frame.axes[i].target))
    add_pieces(estimate, &loop, count)
    estimate.has_short_items |= loop.item < LINE and loop.ndim > 0


cdef inline void estimate_traffic(Estimate* estimate, const Schedule* schedule) noexcept:
    cdef const Batch* batch = schedule.frame.batch
    cdef Py_ssize_t first = 0
    estimate[0] = no_traffic()
    for number in range(1, 0 if schedule.is_uniform else batch.count):
        if not are_alike(batch, number, first):
            add_boxes(estimate, &schedule.frame, first, number - first)
            first = number
    add_boxes(estimate, &schedule.frame, first, batch.count - first)

    # Boxes share pages, so no side touches more than it spans. And all of a result is written.
    cdef double* array_pages = &estimate.target_pages if batch.backward else &estimate.source_pages
    cdef double* packed_pages = &estimate.source_pages if batch.backward else &estimate.target_pages
    if batch.array:
        array_pages[0] = min(array_pages[0], <double>span_of(batch.array))
    packed_pages[0] = span_of(&batch.packed)
    if not batch.backward:
        estimate.traffic.written = count_elements(&batch.packed) * batch.packed.itemsize


cdef inline void describe_usage(Schedule* schedule, const Estimate* estimate) noexcept:
    cdef const Batch* batch = schedule.frame.batch
    cdef bint has_scattered_source = batch.array != NULL and batch.count > 1 and not batch.backward
    cdef double cost = estimate.traffic.read + estimate.traffic.written + <double>BOX_COST * batch.count
    schedule.cost = <Py_ssize_t>min(cost, 2.0 ** 60)
    cdef bint needs_only_moves = (
        not schedule.computes and not estimate.has_short_items and batch.count <= FEW_BOXES
    )
    cdef Py_ssize_t slight_cost = SMALL_COST if needs_only_moves else TINY_COST
    # Boxes of rank 0 that are pasted all lie on one element, so there is nothing to plan or to divide.
    schedule.is_slight = cost < min(slight_cost, machine.shared_cost) or (batch.backward and batch.ndim == 0)
    schedule.streams = machine.streams and is_past_the_cache(&estimate.traffic, &machine)
    schedule.usage = Usage(
        traffic=&estimate.traffic,
        pieces=batch.count,
        divided=False,
        cold=has_scattered_source and span_of(batch.array) > NEAR_BYTES,
        overlaps=False,
        shifted=False,
        assembles=has_margins(batch.padding),
        listed=NOT_LISTED,
        joined=NULL,
    )


cdef int list_starts(Schedule* schedule) except -1:
    """Where each uniform box starts, or would. That of a box far outside may wrap, and is only prefetched."""
    cdef const Batch* batch = schedule.frame.batch
    cdef Py_ssize_t count = batch.count
    if not schedule.is_uniform:
        return 0
    schedule.starts = <Py_ssize_t*>PyMem_Calloc(count, sizeof(Py_ssize_t))
    if not schedule.starts:
        raise MemoryError()
    cdef size_t* starts = <size_t*>schedule.starts
    cdef PerBox begin, data = batch.data
    for box in range(count if data.step else 0):
        starts[box] = value_of(data, box) - data.values[0]
    for i in range(batch.ndim):
        begin = batch.axes[i].begin
        stride = <size_t>batch.axes[i].stride.values[0]
        for box in range(count if begin.step else 0):
            starts[box] += value_of(begin, box) * stride

    read = schedule.usage.traffic.read / count
    if schedule.usage.cold and read <= PREFETCHED_BOX:
        schedule.boxes_ahead = <Py_ssize_t>(PREFETCHED_BYTES / read) + 1
    return 0


cdef inline void divide_boxes(Schedule* schedule) noexcept:
    """Divide large boxes into parts, for the threads to share."""
    cdef const Batch* batch = schedule.frame.batch
    cdef double units = schedule.usage.traffic.written / min(<Py_ssize_t>UNIT_BYTES, machine.largest_tile)
    schedule.parts = <Py_ssize_t>max(units / count_units(schedule), 1.0)
    schedule.usage.divided = schedule.parts > 1 or (batch.borders != NULL and units > 2.0 * batch.count)


cdef inline int add_fallback(Schedule* schedule, const Recipe* recipe) except -1:
    if schedule.is_slight and not recipe.finish.count:
        return 0
    cdef SharedPlan* shared = new_shared_plan(&schedule.fallbacks)
    if not shared:
        raise MemoryError()
    shared.geometry.recipe = recipe
    planner.plan_for_any_loop(&shared.plan, &recipe.finish, &schedule.usage, &machine)
    if not fits_stage(&shared.plan, shared.plan.most_elements):
        raise AssertionError(
            "sslice made a faulty plan, and wrote nothing: a fallback does not fit the stage"
        )
    return 0


cdef inline int plan_fallbacks(Schedule* schedule) except -1:
    cdef const Batch* batch = schedule.frame.batch
    if schedule.plain.job and not schedule.marks and not schedule.bands.count:
        return 0  # Every piece has its job.
    for i in range(batch.recipe_count):
        add_fallback(schedule, batch.recipes + i)
    if batch.pad_strides:
        add_fallback(schedule, &schedule.pad_recipe)
    return 0
