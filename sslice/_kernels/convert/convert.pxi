# The finishing step that converts, and two forms of it that gather for themselves.

from libc.string cimport memcpy

from sslice._kernels.checks cimport trailing_zeros
from sslice._kernels.convert.stretch cimport BLOCK, WIDE, Runs, Stretch, seek, start_stretch
from sslice._kernels.lines cimport Lines, share_of_lines
from sslice._kernels.loop cimport LINE, OFFSET, SCALE, Axis, magnitude
from sslice._kernels.plan.job cimport Job
from sslice._kernels.plan.tables cimport PLANES_BYTES, plane_pitch
from sslice._kernels.steps cimport CONVERT, SHUFFLE, Step
from sslice._kernels.tile cimport Series, Tile
from sslice._kernels.vector cimport VECTOR, Vector, zeros

include "coefficients.pxi"
include "forms.pxi"

cdef enum:
    PLANES_VECTORS = PLANES_BYTES >> (4 + (VECTOR >> 5))  # A vector has 2**4, 2**5 or 2**6 bytes.
    ALIGNED_BLOCKS = 8  # From this many blocks, aligned stores pay for one more block at the start.


cdef inline Runs one_run(const Step* step, char* block, Py_ssize_t count, Py_ssize_t ahead) noexcept nogil:
    """Elements that follow each other, from `block` to itself until the caller says otherwise."""
    return Runs(
        source=block,
        target=block,
        items=Axis(count, step.source_size, step.target_size),
        runs=Axis(1, 0, 0),
        ahead=ahead,
        starts=NULL,
        pattern=NULL,
        lines=Lines(NULL, NULL, 1, 0),
        picked_size=0,
    )


cdef void convert_short(const Tile* tile, const Stretch* stretch, const Runs* work) noexcept nogil:
    """Runs of less than a block, by way of a whole one."""
    cdef Vector block[WIDE]
    cdef Vector sums[WIDE]
    cdef Runs whole = one_run(tile.step, <char*>block, BLOCK, 0)
    cdef Py_ssize_t nbytes = work.items.count * work.items.target
    for run in range(work.runs.count):
        for i in range(WIDE):
            block[i] = zeros()
        memcpy(block, work.source + run * work.runs.source, work.items.count * work.items.source)
        if tile.job.plan.conversion.adds:
            for i in range(WIDE):
                sums[i] = zeros()
            whole.target = <char*>memcpy(sums, work.target + run * work.runs.target, nbytes)
        convert_runs(&tile.job.plan.conversion, stretch, &whole)
        memcpy(work.target + run * work.runs.target, whole.target, nbytes)


cdef inline void convert_any(const Tile* tile, const Stretch* stretch, const Runs* work) noexcept nogil:
    if work.items.count >= BLOCK:
        convert_runs(&tile.job.plan.conversion, stretch, work)
    else:
        convert_short(tile, stretch, work)


cdef inline void convert_row(
    const Tile* tile, const char* source, char* target, Axis runs, Py_ssize_t length, Py_ssize_t position
) noexcept nogil:
    """Runs of `length` elements, whose positions follow each other."""
    cdef const Step* step = tile.step
    cdef Stretch stretch
    cdef Runs work = one_run(step, NULL, 0, tile.ahead)
    cdef Py_ssize_t count, advance, done = 0, left = runs.count
    cdef bint varies
    work.runs = runs
    while left:
        find_stretch(&stretch, tile, position, left * length - done)
        work.source = source + done * step.source_size
        work.target = target + done * step.target_size
        count = advance = min(stretch.count, length - done)
        misalignment = <Py_ssize_t>(<size_t>work.target % VECTOR >> trailing_zeros(step.target_size))
        if source == target:
            if count > BLOCK:  # A block that stepped back would convert some elements twice.
                count = advance = count - count % BLOCK
        elif count >= ALIGNED_BLOCKS * BLOCK and misalignment and not tile.job.plan.conversion.adds:
            count = BLOCK
            advance = BLOCK - misalignment
        work.items.count = count
        work.runs.count = 1
        varies = stretch.varies[SCALE] or stretch.varies[OFFSET]
        if advance == length < stretch.count and (length >= BLOCK or not varies):
            work.runs.count = stretch.count // length
        convert_any(tile, &stretch, &work)

        position += work.runs.count * advance
        done += advance
        if done == length:
            source += work.runs.count * runs.source
            target += work.runs.count * runs.target
            left -= work.runs.count
            done = 0


cdef void convert(const Tile* tile) noexcept nogil:
    cdef const Step* step = tile.step
    cdef Axis columns = tile.columns, rows = tile.rows
    cdef Py_ssize_t elements = tile.job.elements, length = elements
    cdef bint rows_follow = tile.job.loop.broadcast.ndim == 0 or tile.row_positions == columns.count
    # Contiguous columns, and then contiguous rows, become one run.
    for _ in range(2):
        if columns.source != length * step.source_size or columns.target != length * step.target_size:
            break
        length *= columns.count
        columns = Axis(1, 0, 0)
        if rows_follow:
            columns, rows = rows, columns
    for row in range(rows.count):
        position = (tile.position + row * tile.row_positions) * elements
        source = tile.source + row * rows.source
        convert_row(tile, source, tile.target + row * rows.target, columns, length, position)


cdef bint try_adding_series(const Tile* tile, const Series* series) noexcept nogil:
    """Boxes of one run each need only one set-up. Adding a signal's windowed frames gains 1.4 times."""
    cdef const Job* job = tile.job
    if job.plan.step_count > 1 or tile.step.kernel != CONVERT or not job.plan.conversion.adds:
        return False
    if tile.columns.count > 1 or tile.rows.count > 1 or job.elements < BLOCK:
        return False
    cdef Stretch stretch
    find_stretch(&stretch, tile, 0, job.elements)
    if stretch.count < job.elements:
        return False
    cdef Runs work = one_run(tile.step, tile.target, job.elements, job.ahead)
    work.source = tile.source
    work.runs = Axis(series.count, series.step, 0)
    work.starts = series.starts
    convert_runs(&job.plan.conversion, &stretch, &work)
    return True


cdef void convert_picked(const Tile* tile) noexcept nogil:
    """The plan's pattern takes each block straight from the source. Each row has a single coefficient."""
    cdef Stretch stretch
    cdef Runs work
    work.items = tile.columns
    work.runs = tile.rows
    work.ahead = 0
    work.starts = NULL
    work.pattern = &tile.job.plan.table.pattern
    work.picked_size = tile.step.source_size
    cdef Py_ssize_t row = 0, first = tile.position * tile.job.elements
    cdef Py_ssize_t per_row = tile.row_positions * tile.job.elements
    cdef bint share_lines = magnitude(tile.rows.source) < LINE
    while row < tile.rows.count:
        work.runs.count = 1 if share_lines else tile.rows.count - row
        find_stretch(&stretch, tile, first + row * per_row, work.runs.count * per_row)
        if stretch.count < work.runs.count * per_row:
            work.runs.count = (stretch.count - 1) // per_row + 1
        work.source = tile.source + row * tile.rows.source
        work.target = tile.target + row * tile.rows.target
        work.lines = share_of_lines(tile, row)
        convert_picked_runs(&tile.job.plan.conversion, &stretch, &work)
        row += work.runs.count


cdef void convert_planes(const Tile* tile) noexcept nogil:
    """An item has an element from each of a few planes. They shrink, so they are interleaved afterwards.

    Within a row, each plane has a single coefficient.
    """
    cdef Vector converted[PLANES_VECTORS]
    cdef Py_ssize_t planes = tile.job.elements, pitch = plane_pitch(planes)
    cdef Py_ssize_t plane_stride = tile.job.plan.requirements.folded_axes[0].source
    cdef Runs work = one_run(tile.step, NULL, tile.columns.count, tile.ahead)
    cdef Stretch stretch
    cdef Tile row
    row.source = <char*>converted
    row.columns = Axis(tile.columns.count, tile.step.target_size, tile.columns.target)
    row.rows = Axis(1, 0, 0)
    row.job = tile.job
    row.ahead = 0
    for number in range(tile.rows.count):
        for plane in range(planes):
            start_stretch(&stretch, tile, tile.columns.count)
            seek(&stretch, tile, 0, (tile.position + number * tile.row_positions) * planes + plane)
            work.source = tile.source + number * tile.rows.source + plane * plane_stride
            work.target = <char*>converted + plane * pitch
            convert_any(tile, &stretch, &work)
        row.target = tile.target + number * tile.rows.target
        tile.functions[<int>SHUFFLE](&row)
