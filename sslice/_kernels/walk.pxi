# Run a range of a job's tiles. They are numbered in the order of the target's memory.

from libc.stdint cimport uint16_t, uint32_t, uint64_t

from sslice._engine.loop cimport MAX_AXES, Axis
from sslice._kernels.job cimport COPY, STAGE_BYTES, Cut, Job, Tile, fuse
from sslice._kernels.vector cimport IEEE_MODE, LINE, VECTOR, float_mode, set_float_mode, stream_fence

cdef extern from * nogil:
    uint16_t __builtin_bswap16(uint16_t)
    uint32_t __builtin_bswap32(uint32_t)
    uint64_t __builtin_bswap64(uint64_t)


cdef inline void swap_bytes(char* data, Py_ssize_t length, int word) noexcept nogil:
    if word == 2:
        for i in range(length // 2):
            (<uint16_t*>data)[i] = __builtin_bswap16((<uint16_t*>data)[i])
    elif word == 4:
        for i in range(length // 4):
            (<uint32_t*>data)[i] = __builtin_bswap32((<uint32_t*>data)[i])
    elif word == 8:
        for i in range(length // 8):
            (<uint64_t*>data)[i] = __builtin_bswap64((<uint64_t*>data)[i])


cdef inline void run_staged(const Job* job, const Tile* tile, char* stage) noexcept nogil:
    """Gather a tile into the staging buffer, then square or stream it from there."""
    cdef Py_ssize_t row_bytes = tile.columns.count * tile.item, length = tile.rows.count * row_bytes
    cdef Tile inward = tile[0], outward = tile[0]
    inward.target, inward.columns.target, inward.rows.target = stage, tile.item, row_bytes
    outward.source, outward.columns.source, outward.rows.source = stage, tile.item, row_bytes
    inward.streaming, outward.ahead = False, 0
    job.kernel(&inward)
    swap_bytes(stage, length, job.action.swap_in)
    fuse(&outward)
    if outward.item >= VECTOR and not job.action.swap_out:
        job.finish(&outward)
        return
    if tile.operation != COPY:
        inward.source, inward.item, inward.ahead = stage, max(length, VECTOR), 0
        inward.columns = inward.rows = Axis(1, 0, 0)
        job.finish(&inward)
    swap_bytes(stage, length, job.action.swap_out)
    move_items(&outward)


cdef inline Py_ssize_t place(Axis* side, Axis axis, const Cut* cut, Py_ssize_t at) noexcept nogil:
    """Fit one side of the tile to its cut. A last tile that is too short borrows from the one before."""
    cdef Py_ssize_t latest = axis.count - cut.least
    cdef Py_ssize_t start = min(at, latest)
    side.count = (axis.count if at + cut.size >= axis.count else min(at + cut.size, latest)) - start
    return start


cdef inline void whole_tile(Tile* tile, const Job* job) noexcept nogil:
    tile.source, tile.target, tile.item = job.loop.source, job.loop.target, job.loop.item
    tile.columns, tile.rows = job.loop.axes[0], job.loop.axes[job.row_axis]
    tile.group, tile.pattern, tile.operation = &job.group, &job.pattern, job.action.operation
    tile.ahead, tile.streaming = job.ahead, job.streaming


cdef void walk_tiles(const Job* job, Py_ssize_t first, Py_ssize_t last) noexcept nogil:
    cdef char buffer[STAGE_BYTES + LINE]
    cdef char* stage = buffer + (-<size_t>buffer & (LINE - 1))
    cdef Py_ssize_t positions[MAX_AXES]
    cdef Py_ssize_t steps[MAX_AXES]
    cdef const Axis* axes = &job.loop.axes[0]
    cdef int i, ndim = job.loop.ndim, rows = job.row_axis
    cdef Py_ssize_t along, at, rest = first
    for i in range(ndim):
        steps[i] = job.columns.size if i == 0 else job.rows.size if i == rows else 1
        positions[i] = 0
        if rest:
            along = (axes[i].count - 1) // steps[i] + 1
            positions[i] = rest % along * steps[i]
            rest //= along

    cdef Tile tile
    whole_tile(&tile, job)
    for _ in range(last - first):
        tile.source, tile.target = job.loop.source, job.loop.target
        for i in range(ndim):
            at = positions[i]
            if i == 0:
                at = place(&tile.columns, axes[i], &job.columns, at)
            elif i == rows:
                at = place(&tile.rows, axes[i], &job.rows, at)
            tile.source += at * axes[i].source
            tile.target += at * axes[i].target
        if job.finish:
            run_staged(job, &tile, stage)
        else:
            job.kernel(&tile)
        for i in range(ndim):
            positions[i] += steps[i]
            if positions[i] < axes[i].count:
                break
            positions[i] = 0


cdef void walk(const void* task, Py_ssize_t first, Py_ssize_t last) noexcept nogil:
    cdef const Job* job = <const Job*>task
    # Another library may have left this thread flushing subnormals, which would make threads disagree.
    cdef unsigned int mode = IEEE_MODE if job.action.operation == COPY else float_mode()
    if mode != IEEE_MODE:
        set_float_mode(IEEE_MODE)
    cdef Tile tile
    if job.tiles == 1 and not job.finish:
        whole_tile(&tile, job)
        job.kernel(&tile)
    else:
        walk_tiles(job, first, last)
    if mode != IEEE_MODE:
        set_float_mode(mode)
    if job.streaming:
        stream_fence()
