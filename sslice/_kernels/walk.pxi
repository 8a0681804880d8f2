# Run a range of a job's tiles on one pair. They are numbered in the order of the target's memory.

from sslice._kernels.job cimport Job, Pair, Scratch, Tile, Tiling
from sslice._kernels.loop cimport MAX_AXES, Axis


cdef inline void run_steps(const Job* job, Tile* tile) noexcept nogil:
    """Each step but the last writes the tile, with no gaps, to one half of the stage or the other.

    The tile is changed and put back: loading a copy of it would wait for all earlier stores to finish.
    """
    cdef Axis columns = tile.columns, rows = tile.rows
    cdef char* target = tile.target
    cdef Py_ssize_t item
    tile.streaming = False
    for i in range(job.step_count - 1):
        item = job.elements * job.steps[i].target_size
        tile.target = &tile.scratch.stage[i % 2 * (job.stage_bytes >> 1)]
        tile.columns.target, tile.rows.target = item, item * columns.count
        tile.step.kernel(tile)
        tile.source, tile.item, tile.ahead = tile.target, item, 0
        tile.columns.source, tile.rows.source = item, item * columns.count
        tile.step += 1
    tile.target, tile.columns.target, tile.rows.target = target, columns.target, rows.target
    tile.streaming = job.streaming
    tile.step.kernel(tile)
    tile.item, tile.columns.source, tile.rows.source = job.loop.item, columns.source, rows.source
    tile.step = &job.steps[0]


cdef inline void run_tile(const Job* job, Tile* tile) noexcept nogil:
    if job.step_count == 1:
        job.steps[0].kernel(tile)
    else:
        run_steps(job, tile)


cdef inline Py_ssize_t place(Axis* side, Axis axis, const Tiling* tiling, Py_ssize_t at) noexcept nogil:
    """Fit one side of the tile to its tiling. A last tile that is too short borrows from the one before."""
    cdef Py_ssize_t latest = axis.count - tiling.least
    cdef Py_ssize_t start = min(at, latest)
    side.count = (axis.count if at + tiling.size >= axis.count else min(at + tiling.size, latest)) - start
    return start


cdef inline int axis_in_turn(const Job* job, int turn) noexcept nogil:
    return job.first_axis if turn == 0 else turn - (turn <= job.first_axis)


cdef void walk_tiles(const Job* job, Tile* tile, Py_ssize_t first, Py_ssize_t last) noexcept nogil:
    cdef Py_ssize_t indices[MAX_AXES]
    cdef Py_ssize_t steps[MAX_AXES]
    cdef const Axis* axes = &job.loop.axes[0]
    cdef int i, ndim = job.loop.ndim, rows = job.row_axis
    cdef Py_ssize_t along, at, inner, rest = first, ahead = tile.ahead
    cdef const char* source = tile.source
    cdef char* target = tile.target
    for turn in range(ndim):
        i = axis_in_turn(job, turn)
        steps[i] = job.columns.size if i == 0 else job.rows.size if i == rows else 1
        indices[i] = 0
        if rest:
            along = (axes[i].count - 1) // steps[i] + 1
            indices[i] = rest % along * steps[i]
            rest //= along

    for _ in range(last - first):
        tile.source, tile.target, tile.position, inner = source, target, 0, 1
        for i in range(ndim):
            at = indices[i]
            if i == 0:
                at = place(&tile.columns, axes[i], &job.columns, at)
            elif i == rows:
                at, tile.row_positions = place(&tile.rows, axes[i], &job.rows, at), inner
            tile.source += at * axes[i].source
            tile.target += at * axes[i].target
            tile.position += at * inner
            inner *= axes[i].count
        tile.ahead = ahead
        if job.first_axis:
            tile.turn, tile.turns = indices[job.first_axis], axes[job.first_axis].count
        run_tile(job, tile)
        for turn in range(ndim):
            i = axis_in_turn(job, turn)
            indices[i] += steps[i]
            if indices[i] < axes[i].count:
                break
            indices[i] = 0


cdef void walk(
    const Job* job, const Pair* pair, Py_ssize_t first, Py_ssize_t last, Scratch* scratch
) noexcept nogil:
    cdef Tile tile
    tile.source, tile.target = pair.source + job.loop.source_offset, pair.target + job.loop.target_offset
    tile.item, tile.columns, tile.rows = job.loop.item, job.loop.axes[0], job.loop.axes[job.row_axis]
    tile.ahead, tile.streaming, tile.job = pair.ahead or job.ahead, job.streaming, job
    tile.step = &job.steps[0]
    tile.turn, tile.turns = 0, 1
    tile.position, tile.row_positions = 0, tile.columns.count
    tile.first_coefficient, tile.scratch = pair.first_coefficient, scratch
    if job.tiles > 1:
        walk_tiles(job, &tile, first, last)
    elif first < last:
        run_tile(job, &tile)
