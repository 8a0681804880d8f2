# Turn a loop into a job: decide on prefetching and streaming, list its steps, and size its tiles.

from sslice._kernels.job cimport STAGE_BYTES, Finish, Job, Step, Usage
from sslice._kernels.loop cimport Axis, Loop, count_items, footprint, magnitude
from sslice._kernels.vector cimport LINE, STREAMS

cdef enum:
    STAGED_TILE = 8 << 10  # bytes in a stage: it stays in the L1 cache beside its source
    PREFETCH_DISTANCE = 8 << 10  # twice what one core can read while a request goes to memory and back
    PREFETCHED_SPAN = 8 * PREFETCH_DISTANCE  # along a shorter axis, too many prefetches run off its end
    MOVE_COST = 32  # the traffic that takes as long as moving one small piece
    # Streaming saves fetching the target's lines, which is little where the traffic is more than this
    # many times the writes.
    STREAMED_SHARE = 4
    # Within the cache, prefetching costs about as much as it saves. It pays from this fraction of the
    # traffic that streams.
    PREFETCHED_SHARE = 3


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
    if columns.count * job.elements < shortest and rows.count > 1 and rows.target != columns.count * columns.target:
        return False
    cdef Py_ssize_t least = min(columns.count, max(job.columns.least, (shortest - 1) // job.elements + 1))
    cdef Py_ssize_t smallest = room_for(least, columns.count) * room_for(job.rows.least, rows.count)
    if smallest * job.elements * staged_bytes(job) > STAGE_BYTES:
        return False
    job.columns.least = least
    return True


cdef inline void list_steps(Job* job, const Choice* choice, const Finish* finish, bint overlaps) noexcept nogil:
    cdef const Loop* loop = &job.loop
    cdef int count = finish.count if finish else 0
    cdef int size = finish.steps[0].source_size if count else 1
    cdef bint one_item = loop.axes[0].count == 1
    job.step_count, job.elements = 0, loop.item if size == 1 else loop.item // size
    if not (count and choice.whole_items and (one_item or job.elements >= finish.steps[0].shortest_run)):
        add_mover(job, choice.gather, size)
    for i in range(count):
        add_step(job, finish.steps[i])
        size = finish.steps[i].target_size

    cdef bint streams = job.steps[job.step_count - 1].streams
    cdef bint dense = not choice.spread_target and (one_item or loop.axes[0].target == loop.target_item)
    if (
        (count and not lengthen_runs(job, choice))
        or (job.streaming and not streams and (dense or loop.target_item >= STREAMED_TILE))
        or (job.step_count == 1 and (choice.needs_stage or overlaps))
    ):
        add_mover(job, choice.scatter, size)


cdef inline Py_ssize_t tile_elements(const Job* job, const Choice* choice, const Usage* usage) noexcept nogil:
    cdef Py_ssize_t size = job.steps[job.step_count - 1].target_size, staged = staged_bytes(job)
    cdef Py_ssize_t elements = usage.largest_tile // size
    if not staged:
        if job.cost < usage.divided_cost and not choice.shares_lines:
            return elements
        return min(elements, choice.budget // size)
    if choice.holds_lines:
        return min(elements, STAGE_BYTES // staged)
    if job.streaming and not choice.shares_lines:
        return min(elements, STREAMED_TILE // min(size, staged))
    return min(elements, STAGED_TILE // staged)


cdef bint prepare(Job* job, const Finish* finish, const Usage* usage) noexcept nogil:
    cdef Loop* loop = &job.loop
    cdef Choice choice
    cdef Py_ssize_t items = count_items(loop)
    cdef Py_ssize_t written = items * loop.target_item, read = footprint(loop, False, LINE)
    if usage.starts or usage.layout:  # the loop's strides do not tell
        read = items * (loop.item + (LINE if usage.starts else 0))
    cdef double call_traffic = <double>usage.runs * (written + read)
    job.streaming = STREAMS and call_traffic > usage.streaming_traffic and written + read <= STREAMED_SHARE * written
    job.ahead = 0
    if usage.cold or call_traffic * PREFETCHED_SHARE > usage.streaming_traffic:
        job.ahead = PREFETCH_DISTANCE if usage.starts else prefetch_offset(loop)
    if not choose_kernel(&choice, job, finish != NULL, usage):
        return False
    job.cost = max(written + read, items * MOVE_COST if choice.moves else 0)
    job.finishes = finish != NULL
    job.streaming &= not choice.spread_target
    job.row_axis, job.columns.least, job.rows.least = choice.row_axis, choice.least_columns, choice.least_rows
    list_steps(job, &choice, finish, usage.overlaps)

    cdef Py_ssize_t elements = tile_elements(job, &choice, usage)
    if loop.ndim == 2 and loop.axes[0].count * loop.axes[1].count * job.elements <= elements:
        job.tiles, job.columns.size, job.rows.size = 1, loop.axes[0].count, loop.axes[1].count
    else:
        cut_tiles(job, &choice, elements)
    return True
