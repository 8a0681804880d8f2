# Turn a loop into a job: decide on prefetching and streaming, list its steps, and size its tiles.

from sslice._kernels.job cimport NEAR_BYTES, PREFETCHED_SHARE, Finish, Job, Step, Usage
from sslice._kernels.loop cimport Axis, Loop, count_items, footprint, magnitude
from sslice._kernels.vector cimport LINE, STREAMS, trailing_zeros

cdef enum:
    STAGED_TILE = 8 << 10  # bytes in a stage: it stays in the L1 cache beside its source
    PREFETCH_DISTANCE = 8 << 10  # twice what one core can read while a request goes to memory and back
    PREFETCHED_SPAN = 8 * PREFETCH_DISTANCE  # along a shorter axis, too many prefetches run off its end
    FOLLOWED_RUN = 2 << 10  # the CPU prefetches by itself along a run this long
    FOLLOWED_GAP = 4 * LINE  # and across a gap this short
    MOVE_COST = 32  # the traffic that takes as long as moving one small piece
    # Streaming saves fetching the target's lines, which is little where the traffic is more than this
    # many times the writes.
    STREAMED_SHARE = 4


cdef inline Py_ssize_t prefetch_offset(const Loop* loop) noexcept nogil:
    """From a source byte to the one that the loop reads about PREFETCH_DISTANCE later."""
    cdef Py_ssize_t step, span = loop.item
    if span >= PREFETCHED_SPAN:
        return PREFETCH_DISTANCE
    for i in range(loop.ndim):
        step = min(magnitude(loop.axes[i].source), span + LINE)
        span += step * (loop.axes[i].count - 1)
        if span >= PREFETCHED_SPAN or i == loop.ndim - 1:
            return (PREFETCH_DISTANCE // max(step, 1) + 1) * loop.axes[i].source
    return 0


cdef inline bint jumps(const Loop* loop) noexcept nogil:
    """Whether the source comes in more runs than the CPU follows by itself, short and with gaps between."""
    cdef Py_ssize_t stride, span = loop.item
    for i in range(loop.ndim):
        stride = magnitude(loop.axes[i].source)
        if span >= FOLLOWED_RUN:
            return False
        if stride <= span + FOLLOWED_GAP:
            span += (loop.axes[i].count - 1) * stride
        elif loop.axes[i].count > FEW_CHANNELS:
            return True
    return False


cdef inline void plan_traffic(Job* job, const Usage* usage, Py_ssize_t items) noexcept nogil:
    """Count a job's bytes, and decide by those of the whole call whether to stream and to prefetch."""
    cdef const Loop* loop = &job.loop
    cdef Py_ssize_t written = items * loop.target_item, read = footprint(loop, False, LINE)
    if usage.starts or usage.layout:  # the loop's strides do not tell
        read = items * (loop.item + (LINE if usage.starts else 0))
    job.cost, job.ahead = written + read, 0
    cdef double traffic = <double>usage.runs * job.cost
    job.streaming = STREAMS and traffic > usage.streaming_traffic and job.cost <= STREAMED_SHARE * written
    cdef bint is_far = usage.cold or traffic * PREFETCHED_SHARE > usage.streaming_traffic
    if is_far or (traffic > NEAR_BYTES and jumps(loop)):
        if usage.starts:
            job.ahead = PREFETCH_DISTANCE
        elif read > 2 * PREFETCH_DISTANCE:  # or most prefetches would run off its end
            job.ahead = prefetch_offset(loop)
    job.prefetches = job.ahead != 0 or usage.cold


cdef inline Py_ssize_t elements_in(Py_ssize_t nbytes, Py_ssize_t size) noexcept nogil:
    """An element's size is a power of two, and a division would show in a small call."""
    return nbytes >> trailing_zeros(size)


cdef inline void add_step(Job* job, Step step) noexcept nogil:
    job.steps[job.step_count] = step
    job.step_count += 1


cdef inline void add_mover(Job* job, Step step, int size) noexcept nogil:
    step.source_size = step.target_size = size
    add_step(job, step)


cdef inline Py_ssize_t staged_bytes(const Job* job) noexcept nogil:
    """The room that an element takes in the stage, of which three steps or more use two halves in turn."""
    cdef int widest = 0
    for i in range(job.step_count - 1):
        widest = max(widest, job.steps[i].target_size)
    return widest if job.step_count <= 2 else 2 * widest


cdef inline bint lengthen_runs(Job* job, const Choice* choice) noexcept nogil:
    """Make tiles wide enough for the last step to write the target itself, if that can be done."""
    cdef const Loop* loop = &job.loop
    cdef Axis columns = loop.axes[0], rows = loop.axes[job.row_axis]
    cdef Py_ssize_t shortest = job.steps[job.step_count - 1].shortest_run
    if choice.spread_target:
        return False
    if job.elements >= shortest or columns.count == 1:
        return True
    if columns.target != loop.target_item:
        return False
    cdef bint rows_follow = rows.count == 1 or rows.target == columns.count * columns.target
    if columns.count * job.elements < shortest and not rows_follow:
        return False
    cdef Py_ssize_t least = min(columns.count, max(job.columns.least, (shortest - 1) // job.elements + 1))
    cdef Py_ssize_t smallest = room_for(least, columns.count) * room_for(job.rows.least, rows.count)
    if smallest * job.elements * staged_bytes(job) > job.stage_bytes:
        return False
    job.columns.least = least
    return True


cdef inline void list_steps(
    Job* job, const Choice* choice, const Finish* finish, bint overlaps
) noexcept nogil:
    cdef const Loop* loop = &job.loop
    cdef int count = finish.count if finish else 0
    cdef int size = finish.steps[0].source_size if count else 1
    cdef bint one_item = loop.axes[0].count == 1
    job.step_count, job.elements = 0, elements_in(loop.item, size)
    if choice.converts:
        add_step(job, choice.gather)
        size = choice.gather.target_size
    elif not (count and choice.whole_items and (one_item or job.elements >= finish.steps[0].shortest_run)):
        add_mover(job, choice.gather, size)
    for i in range(choice.converts, count):
        add_step(job, finish.steps[i])
        size = finish.steps[i].target_size

    cdef bint streams = job.steps[job.step_count - 1].streams
    cdef bint dense = not choice.spread_target and (one_item or loop.axes[0].target == loop.target_item)
    if (
        (job.streaming and not streams and (dense or loop.target_item >= STREAMED_TILE))
        or (count and not lengthen_runs(job, choice))
        or (job.step_count == 1 and (choice.needs_stage or overlaps))
    ):
        add_mover(job, choice.scatter, size)


cdef inline Py_ssize_t tile_elements(const Job* job, const Choice* choice, const Usage* usage) noexcept nogil:
    cdef Py_ssize_t size = job.steps[job.step_count - 1].target_size, staged = staged_bytes(job)
    cdef Py_ssize_t elements = elements_in(usage.largest_tile, size)
    if not staged:
        if job.cost < usage.divided_cost and not choice.shares_lines:
            return elements
        return min(elements, elements_in(choice.budget, size))
    if choice.holds_lines:
        return min(elements, elements_in(job.stage_bytes, staged))
    if job.streaming and not choice.shares_lines:
        elements = min(elements, elements_in(job.stage_bytes, staged))
        return min(elements, elements_in(STREAMED_TILE, min(size, staged)))
    return min(elements, elements_in(STAGED_TILE, staged))


cdef bint plan_job(Job* job, const Finish* finish, const Usage* usage) noexcept nogil:
    cdef Loop* loop = &job.loop
    cdef Choice choice
    cdef Py_ssize_t items = count_items(loop)
    plan_traffic(job, usage, items)
    if not choose_kernel(&choice, job, finish, usage):
        return False
    job.cost = max(job.cost, items * MOVE_COST if choice.moves_singly else 0)
    job.streaming &= not choice.spread_target
    job.row_axis, job.first_axis = choice.row_axis, choice.first_axis
    job.columns.least, job.rows.least = choice.least_columns, choice.least_rows
    list_steps(job, &choice, finish, usage.overlaps)

    cdef Py_ssize_t elements = tile_elements(job, &choice, usage)
    if choice.most_items:
        elements = min(elements, choice.most_items * job.elements)
    if loop.ndim == 2 and loop.axes[0].count * loop.axes[1].count * job.elements <= elements:
        job.tiles, job.columns.size, job.rows.size = 1, loop.axes[0].count, loop.axes[1].count
    else:
        cut_tiles(job, &choice, elements)
    if job.first_axis and job.ahead:  # the channels of one tile prefetch the next between them
        job.ahead = job.rows.size * loop.axes[1].source
    return True


cdef bint prepare(Job* job, const Finish* finish, const Usage* usage) noexcept nogil:
    cdef Loop* loop = &job.loop
    job.finishes, job.stage_bytes = finish != NULL, usage.stage_bytes
    if loop.ndim or not finish or finish.count > 1 or usage.runs > 1 or usage.overlaps:
        return plan_job(job, finish, usage)
    if loop.target_item > min(<Py_ssize_t>PLAIN_TILE, usage.largest_tile, usage.streaming_traffic):
        return plan_job(job, finish, usage)
    # One short run through one step leaves nothing to decide.
    loop.axes[0] = loop.axes[1] = Axis(1, 0, 0)
    job.tiles, job.cost, job.row_axis, job.streaming, job.ahead = 1, loop.item + loop.target_item, 1, False, 0
    job.step_count, job.elements = 0, elements_in(loop.item, finish.steps[0].source_size)
    add_step(job, finish.steps[0])
    return True
