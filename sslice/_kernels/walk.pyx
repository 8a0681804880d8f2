"""Run a range of a job's tiles. They are numbered in the order of the target's memory."""

from sslice._kernels.checks cimport poison, unpoison
from sslice._kernels.dispatch cimport kernels
from sslice._kernels.loop cimport MAX_AXES, Axis
from sslice._kernels.plan.job cimport KernelPlan
from sslice._kernels.plan.tiles cimport place_tile
from sslice._kernels.scratch cimport FENCE_BYTES
from sslice._kernels.tile cimport Tile, move_to_box


cdef inline void run_step(Tile* tile) noexcept nogil:
    tile.functions[<int>tile.step.kernel](tile)


cdef void run_steps(const Job* job, Tile* tile) noexcept nogil:
    """Each step but the last writes the tile, with no gaps, to one half of the stage or the other.

    The tile is changed and put back, since loading a copy of it would wait for all earlier stores.
    """
    cdef const KernelPlan* plan = job.plan
    cdef Axis columns = tile.columns, rows = tile.rows
    cdef char* target = tile.target
    cdef Py_ssize_t item, room = plan.stage_bytes if plan.step_count == 2 else plan.stage_bytes // 2
    tile.streams = False
    for i in range(plan.step_count - 1):
        item = job.elements * plan.steps[i].target_size
        tile.target = &tile.addresses.scratch.stage[i % 2 * room]
        tile.columns.target = item
        tile.rows.target = item * columns.count
        used = tile.rows.target * rows.count
        poison(tile.target + used, min(room - used, FENCE_BYTES))
        run_step(tile)
        unpoison(tile.target + used, min(room - used, FENCE_BYTES))

        tile.step += 1
        tile.source = tile.target
        tile.item = item
        tile.columns.source = item
        tile.rows.source = item * columns.count
        tile.ahead = 0
    tile.target = target
    tile.columns.target = columns.target
    tile.rows.target = rows.target
    tile.streams = plan.streams
    run_step(tile)

    tile.step = &plan.steps[0]
    tile.item = job.loop.item
    tile.columns.source = columns.source
    tile.rows.source = rows.source


cdef inline void run_tile(const Job* job, Tile* tile) noexcept nogil:
    if job.plan.step_count == 1:
        run_step(tile)
    else:
        run_steps(job, tile)


cdef inline int axis_in_turn(int first_axis, int turn) noexcept nogil:
    """The order in which the axes advance: with a first axis of 2, it is 2, 0, 1, 3."""
    return first_axis if turn == 0 else turn - (turn <= first_axis)


cdef void walk_tiles(const Job* job, Tile* tile, Py_ssize_t first, Py_ssize_t last) noexcept nogil:
    cdef Py_ssize_t indices[MAX_AXES]
    cdef Py_ssize_t steps[MAX_AXES]
    cdef const Axis* axes = &job.loop.axes[0]
    cdef int i, ndim = job.loop.ndim
    cdef int row_axis = job.plan.traits.row_axis, first_axis = job.plan.traits.first_axis
    cdef Py_ssize_t along, at, inner, rest = first, ahead = tile.ahead
    for turn in range(ndim):
        i = axis_in_turn(first_axis, turn)
        steps[i] = job.columns.size if i == 0 else job.rows.size if i == row_axis else 1
        if i and i == job.plan.traits.plane_axis:
            steps[i] = axes[i].count
        indices[i] = 0
        if rest:
            along = (axes[i].count - 1) // steps[i] + 1
            indices[i] = rest % along * steps[i]
            rest //= along

    for _ in range(last - first):
        tile.source = tile.addresses.source
        tile.target = tile.addresses.target
        tile.position = 0
        inner = 1
        for i in range(ndim):
            at = indices[i]
            if i == 0:
                at = place_tile(&tile.columns.count, axes[i].count, &job.columns, at)
            elif i == row_axis:
                at = place_tile(&tile.rows.count, axes[i].count, &job.rows, at)
                tile.row_positions = inner
            tile.source += at * axes[i].source
            tile.target += at * axes[i].target
            tile.position += at * inner
            inner *= axes[i].count
        tile.ahead = ahead
        if first_axis:
            tile.turn = indices[first_axis]
            tile.turns = axes[first_axis].count
        run_tile(job, tile)

        for turn in range(ndim):
            i = axis_in_turn(first_axis, turn)
            indices[i] += steps[i]
            if indices[i] < axes[i].count:
                break
            indices[i] = 0


cdef inline void start_tile(Tile* tile, const Job* job, const Addresses* addresses) noexcept nogil:
    """Make the tile the whole loop, as it is if the job has no other."""
    tile.source = addresses.source
    tile.target = addresses.target
    tile.item = job.loop.item
    tile.columns = job.loop.axes[0]
    tile.rows = job.loop.axes[job.plan.traits.row_axis]
    tile.ahead = addresses.ahead or job.ahead
    tile.turn = 0
    tile.turns = 1
    tile.streams = job.plan.streams
    tile.step = &job.plan.steps[0]
    tile.job = job
    tile.addresses = addresses
    tile.functions = &kernels.functions[0]
    tile.position = 0
    tile.row_positions = tile.columns.count


cdef void walk(const Job* job, const Addresses* addresses, Py_ssize_t first, Py_ssize_t last) noexcept nogil:
    cdef Tile tile
    start_tile(&tile, job, addresses)
    if job.tiles > 1:
        walk_tiles(job, &tile, first, last)
    elif first < last:
        run_tile(job, &tile)


cdef void walk_series(const Job* job, const Addresses* addresses, const Series* series) noexcept nogil:
    """Run a job of one tile on many boxes. Setting the tile up once saves a third of a tiny box's time."""
    cdef Tile tile
    start_tile(&tile, job, addresses)
    if kernels.try_adding_series(&tile, series):
        return
    for number in range(series.count):
        move_to_box(&tile.source, &tile.target, addresses, series, number)
        tile.ahead = job.ahead
        run_tile(job, &tile)
