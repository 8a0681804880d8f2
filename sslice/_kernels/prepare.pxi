# Turn a loop into a job: decide on prefetching, streaming and staging, and cut it into tiles.

from sslice._engine.loop cimport Axis, Loop, magnitude
from sslice._runtime.threads cimport SHARED_COST
from sslice._kernels.job cimport COPY, STAGE_BYTES, Cut, Job
from sslice._kernels.vector cimport LINE, STREAMS

cdef enum:
    # Bytes of output in a tile.
    PLAIN_TILE = 16 << 10  # small enough to share out evenly, large enough to hide a call
    STAGED_TILE = 8 << 10  # stays in the L1 cache beside its source
    STREAMED_TILE = 2 << 10  # reads and streaming stores overlap when they alternate this often

    REUSED_BYTES = 16 << 10  # of source that a tile reads more than once, and so must stay in the L1 cache
    PREFETCH_DISTANCE = 8 << 10  # twice what one core can read while a request goes to memory and back
    MOVE_COST = 32  # the traffic that takes as long as moving one small item


cdef inline Py_ssize_t lines_read(const Loop* loop) noexcept nogil:
    """Estimate the bytes of source cache lines that the loop reads."""
    cdef Py_ssize_t span = loop.item, pieces = 1, stride
    for i in range(loop.ndim):
        stride = magnitude(loop.axes[i].source)
        if stride <= span + LINE:
            span += (loop.axes[i].count - 1) * stride
        else:
            pieces *= loop.axes[i].count
    return pieces * (span + LINE)


cdef inline Py_ssize_t prefetch_offset(const Loop* loop) noexcept nogil:
    """From a source byte to the one that the loop reads about PREFETCH_DISTANCE later.

    It follows the innermost axis that is long enough for few prefetches to run off its end.
    """
    cdef Py_ssize_t step, span = loop.item
    if span >= 8 * PREFETCH_DISTANCE:
        return PREFETCH_DISTANCE
    for i in range(loop.ndim):
        step = min(magnitude(loop.axes[i].source), span + LINE)
        span += step * (loop.axes[i].count - 1)
        if span >= 8 * PREFETCH_DISTANCE or i == loop.ndim - 1:
            return (PREFETCH_DISTANCE // max(step, 1) + 1) * loop.axes[i].source
    return 0


cdef inline void choose_staging(Job* job) noexcept nogil:
    job.finish = NULL
    if job.action.operation != COPY:
        if job.kernel == move_runs and not job.action.swap_in:
            job.kernel = square_runs
        else:
            job.finish = square_runs
    elif job.streaming and job.loop.axes[0].target == job.loop.item < STREAMED_TILE:
        job.finish = move_runs
    elif job.kernel == transpose and job.loop.axes[job.row_axis].target % CROWDED_STRIDE == 0:
        job.finish = move_runs


cdef inline bint makes_passes(const Job* job) noexcept nogil:
    """Whether the kernel goes over a tile once for each of a few short items."""
    if job.kernel == move_groups:
        return takes_passes(job.group.count, job.loop.axes[0])
    return job.kernel == move_items and takes_passes(job.loop.axes[0].count, job.loop.axes[1])


cdef inline Py_ssize_t fit(Cut* cut, Py_ssize_t count, Py_ssize_t room, Py_ssize_t grain) noexcept nogil:
    """Cut an axis into equal tiles of at most `room` items, in whole grains if they fit. Return how many."""
    cdef Py_ssize_t smallest = 2 * cut.least - 1  # that can lend to a last tile which is too short
    room = max(room, smallest)
    if count <= room:
        cut.size = count
        return 1
    if room < grain:
        grain = 1
    cdef Py_ssize_t tiles = (count - 1) // (room - room % grain) + 1
    cut.size = max(((count - 1) // (tiles * grain) + 1) * grain, smallest)
    return (count - 1) // cut.size + 1


cdef inline void cut_item(Job* job) noexcept nogil:
    """Make a long item's bytes the columns."""
    cdef Loop* loop = &job.loop
    for i in range(loop.ndim, 0, -1):
        loop.axes[i] = loop.axes[i - 1]
    loop.axes[0] = Axis(loop.item, 1, 1)
    loop.ndim += 1
    loop.item, job.columns.least = 1, LINE


cdef inline void cut_tiles(Job* job, Py_ssize_t budget, bint shares_lines) noexcept nogil:
    """Tiles of at most `budget` bytes of output."""
    cdef Loop* loop = &job.loop
    if loop.item > budget:
        cut_item(job)
    cdef Axis columns = loop.axes[0], rows = loop.axes[job.row_axis]
    cdef Py_ssize_t items = budget // loop.item, room = items, stride = magnitude(rows.source), span
    if shares_lines:  # leave room for the rows that read the same lines, and more where memory is far
        span = 8 * LINE if job.streaming or rows.count * stride <= 8 * LINE else 2 * LINE
        room = items // min(rows.count, span // stride)
        room = min(room, REUSED_BYTES // min(magnitude(columns.source), LINE))
        if job.kernel != transpose and columns.source % CROWDED_STRIDE == 0:
            room = min(room, max(LINE // loop.item, 8))  # the ways in a set of the L1 cache
    elif makes_passes(job):
        items = room = min(items, REUSED_BYTES // LINE * (1 if job.kernel == move_groups else columns.count))
    cdef Py_ssize_t whole_lines = LINE // min(loop.item & -loop.item, LINE)
    cdef Py_ssize_t grain = job.pattern.items if job.kernel == shuffle else whole_lines
    job.tiles = fit(&job.columns, columns.count, room, grain)
    job.tiles *= fit(&job.rows, rows.count, items // job.columns.size, job.rows.least)
    for i in range(1, loop.ndim):
        if i != job.row_axis:
            job.tiles *= loop.axes[i].count


cdef void prepare(Job* job, Py_ssize_t written, Py_ssize_t streaming_traffic) noexcept nogil:
    cdef Loop* loop = &job.loop
    cdef Py_ssize_t item = loop.item, traffic = written + lines_read(loop)
    # Streaming saves fetching the target's lines, which is little where reads are most of the traffic.
    job.streaming = STREAMS and streaming_traffic < traffic <= 4 * written and loop.source != loop.target
    # Within the cache, prefetching costs about as much as it saves.
    job.ahead = prefetch_offset(loop) if 3 * traffic > streaming_traffic else 0
    cdef bint shares_lines = choose_kernel(job, written)
    job.cost = traffic
    if written * MOVE_COST > SHARED_COST and (job.kernel == move_items or job.kernel == move_groups):
        job.cost = max(traffic, written // item * MOVE_COST)
    choose_staging(job)

    cdef Py_ssize_t budget = PLAIN_TILE
    if job.kernel == transpose:
        budget = STAGE_BYTES
    elif job.finish:
        budget = STREAMED_TILE if job.streaming and not shares_lines else STAGED_TILE
    elif job.cost < SHARED_COST and not shares_lines and not makes_passes(job):
        budget = written  # one thread will do it all

    if written <= budget and loop.ndim == 2:
        job.tiles, job.columns.size, job.rows.size = 1, loop.axes[0].count, loop.axes[1].count
    else:
        cut_tiles(job, budget, shares_lines)
