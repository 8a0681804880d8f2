# The finishing step that converts, and two forms of it that gather for themselves.

from libc.string cimport memcpy

from sslice._kernels.arithmetic cimport FLOAT32, FLOAT64, INT8, UINT16, Conversion
from sslice._kernels.job cimport Step, Tile
from sslice._kernels.loop cimport Axis, magnitude
from sslice._kernels.vector cimport LINE, VECTOR, Vector, trailing_zeros, zeros

cdef enum:
    ALIGNED_BLOCKS = 8  # from here up, aligned stores pay for one more block at the start
    PLANES_BYTES = 4 << 10  # converted at a time: they stay in the L1 cache beside their wider source


cdef inline Runs one_run(const Step* step, char* block, Py_ssize_t count, Py_ssize_t ahead) noexcept nogil:
    """Elements that follow each other, from `block` to itself until the caller says otherwise."""
    cdef Runs work
    work.source, work.target, work.ahead = block, block, ahead
    work.pattern, work.lines = NULL, Lines(NULL, NULL, 1, 0)
    work.items, work.runs = Axis(count, step.source_size, step.target_size), Axis(1, 0, 0)
    return work


cdef inline void convert_short(const Step* step, const Stretch* stretch, const Runs* work) noexcept nogil:
    """Runs of less than a block, by way of a whole one."""
    cdef Vector block[WIDE]
    cdef Runs whole = one_run(step, <char*>block, BLOCK, 0)
    for run in range(work.runs.count):
        for i in range(WIDE):
            block[i] = zeros()
        memcpy(block, work.source + run * work.runs.source, work.items.count * work.items.source)
        convert_runs(step, stretch, &whole)
        memcpy(work.target + run * work.runs.target, block, work.items.count * work.items.target)


cdef inline void convert_any(const Step* step, const Stretch* stretch, const Runs* work) noexcept nogil:
    if work.items.count >= BLOCK:
        convert_runs(step, stretch, work)
    else:
        convert_short(step, stretch, work)


cdef inline void convert_row(
    const Tile* tile, const char* source, char* target, Axis runs, Py_ssize_t length, Py_ssize_t position
) noexcept nogil:
    """Runs of `length` elements, whose positions follow each other."""
    cdef const Step* step = tile.step
    cdef Stretch stretch
    cdef Runs work = one_run(step, NULL, 0, tile.ahead)
    cdef Py_ssize_t count, advance, done = 0, left = runs.count
    work.runs = runs
    while left:
        find_stretch(&stretch, tile, position, left * length - done)
        work.source, work.target = source + done * step.source_size, target + done * step.target_size
        count = advance = min(stretch.count, length - done)
        if source == target:
            if count > BLOCK:  # a block that stepped back would convert some elements twice
                count = advance = count - count % BLOCK
        elif count >= ALIGNED_BLOCKS * BLOCK and <size_t>work.target % VECTOR >= <size_t>step.target_size:
            count, advance = BLOCK, BLOCK - (<size_t>work.target % VECTOR >> trailing_zeros(step.target_size))
        work.items.count, work.runs.count = count, 1
        if advance == length < stretch.count and not (stretch.scale.vary or stretch.offset.vary):
            work.runs.count = stretch.count // length
        convert_any(step, &stretch, &work)
        position += work.runs.count * advance
        done += advance
        if done == length:
            source, target = source + work.runs.count * runs.source, target + work.runs.count * runs.target
            left, done = left - work.runs.count, 0


cdef void convert(const Tile* tile) noexcept nogil:
    cdef const Step* step = tile.step
    cdef Axis columns = tile.columns, rows = tile.rows
    cdef Py_ssize_t elements = tile.job.elements, length = elements
    cdef bint rows_follow = tile.job.loop.cycle.count == 1 or tile.row_positions == columns.count
    for _ in range(2):
        if columns.source != length * step.source_size or columns.target != length * step.target_size:
            break
        length *= columns.count
        columns = Axis(1, 0, 0)
        if rows_follow:
            columns, rows = rows, columns
    for row in range(rows.count):
        source, target = tile.source + row * rows.source, tile.target + row * rows.target
        position = (tile.position + row * tile.row_positions) * elements
        convert_row(tile, source, target, columns, length, position)


cdef inline bint can_pick(const Step* step) noexcept nogil:
    cdef const Conversion* conversion = <const Conversion*>step.parameters
    return conversion.work == FLOAT32 and INT8 <= conversion.source <= UINT16


cdef void convert_picked(const Tile* tile) noexcept nogil:
    """The job's pattern takes each block straight from the source. Each row has a single coefficient."""
    cdef Stretch stretch
    cdef Runs work
    work.items, work.runs, work.ahead = tile.columns, tile.rows, 0
    work.pattern = &tile.job.table.pattern
    cdef Py_ssize_t row = 0, first = tile.position * tile.job.elements
    cdef Py_ssize_t per_row = tile.row_positions * tile.job.elements
    cdef bint share_lines = magnitude(tile.rows.source) < LINE
    while row < tile.rows.count:
        work.runs.count = 1 if share_lines else tile.rows.count - row
        find_stretch(&stretch, tile, first + row * per_row, work.runs.count * per_row)
        if stretch.count < work.runs.count * per_row:
            work.runs.count = (stretch.count - 1) // per_row + 1
        work.source, work.target = tile.source + row * tile.rows.source, tile.target + row * tile.rows.target
        work.lines = share_of_lines(tile, row)
        convert_picked_runs(tile.step, &stretch, &work)
        row += work.runs.count


cdef inline Py_ssize_t plane_pitch(Py_ssize_t planes) noexcept nogil:
    return PLANES_BYTES // <unsigned int>planes & -LINE


cdef void convert_planes(const Tile* tile) noexcept nogil:
    """An item has an element from each of a few planes. They shrink, so they are interleaved afterwards.

    Within a row, each plane has a single coefficient.
    """
    cdef char* planes = &tile.scratch.stage[PLANES_BYTES]  # a tile of its own is no larger
    cdef const Step* step = tile.step
    cdef Py_ssize_t count = tile.job.elements, pitch = plane_pitch(count)
    cdef Py_ssize_t plane_stride = tile.job.table.pattern.plane_stride
    cdef int size = 8 if (<const Conversion*>step.parameters).work == FLOAT64 else 4
    cdef Axis columns = tile.columns
    cdef Runs work = one_run(step, NULL, columns.count, tile.ahead)
    cdef Stretch stretch
    cdef Tile row
    row.source, row.job, row.ahead = planes, tile.job, 0
    row.columns, row.rows = Axis(columns.count, step.target_size, columns.target), Axis(1, 0, 0)
    for number in range(tile.rows.count):
        for plane in range(count):
            find_stretch(&stretch, tile, (tile.position + number * tile.row_positions) * count + plane, 1)
            skip(&stretch, stretch.phase * size)
            stretch.scale.vary = stretch.offset.vary = False
            work.source = tile.source + number * tile.rows.source + plane * plane_stride
            work.target = planes + plane * pitch
            convert_any(step, &stretch, &work)
        row.target = tile.target + number * tile.rows.target
        shuffle(&row)
