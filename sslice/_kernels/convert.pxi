# The finishing step that converts: load a block, multiply, add, and store it.

from libc.string cimport memcpy

from sslice._kernels.arithmetic cimport FLOAT32, FLOAT64, INT32, INT64, Coefficients, Conversion, Number
from sslice._kernels.job cimport Step, Tile
from sslice._kernels.loop cimport Axis
from sslice._kernels.vector cimport VECTOR, F32s, F64s, Vector, load, prefetch_bytes, trailing_zeros, zeros


cdef inline Vector combine(bint doubles, bint adding, Vector a, Vector b) noexcept nogil:
    if doubles:
        return <Vector>(<F64s>a + <F64s>b) if adding else <Vector>(<F64s>a * <F64s>b)
    return <Vector>(<F32s>a + <F32s>b) if adding else <Vector>(<F32s>a * <F32s>b)


cdef inline void apply_coefficients(
    bint doubles, bint adding, Vector* block, Coefficients coefficients, Vector first, Py_ssize_t phase
) noexcept nogil:
    cdef int i, vectors = WIDE if doubles else NARROW
    if coefficients.vary:
        values = coefficients.values + phase * (8 if doubles else 4)
        for i in range(vectors):
            block[i] = combine(doubles, adding, block[i], load(values + i * VECTOR))
    elif coefficients.values:
        for i in range(vectors):
            block[i] = combine(doubles, adding, block[i], first)


cdef inline void convert_blocks(
    Number work, const Step* step, const Stretch* given, const char* source, char* target, Axis runs,
    Py_ssize_t ahead,
) noexcept nogil:
    """Runs of a block or more. The second block steps back to align its stores, and the last to end there."""
    cdef const Conversion* conversion = <const Conversion*>step.parameters
    cdef bint floats = work == FLOAT32 or work == FLOAT64, wide = work == INT64 or work == FLOAT64
    cdef Number loaded = conversion.source, stored = conversion.target
    cdef Py_ssize_t source_size = step.source_size, target_size = step.target_size
    cdef Stretch stretch = given[0]
    cdef Limits limits = limits_of(work, conversion)
    cdef Vector scale = splat(wide, stretch.scale.values) if stretch.scale.values else zeros()
    cdef Vector offset = splat(wide, stretch.offset.values) if stretch.offset.values else zeros()
    cdef Vector block[WIDE]
    cdef Py_ssize_t at, phase, advance, last = stretch.count - BLOCK
    cdef bint aligning = last >= 3 * BLOCK and source != target
    for _ in range(runs.count):
        at, phase, advance = 0, stretch.phase, BLOCK
        if aligning:
            advance -= <size_t>target % VECTOR >> trailing_zeros(target_size)
        while True:
            if ahead:
                prefetch_bytes(source + at * source_size + ahead, BLOCK * source_size)
            if wide:
                load_wide(floats, conversion.rounds_once, loaded, source + at * source_size, block)
            else:
                load_narrow(floats, loaded, source + at * source_size, block)
            if floats:
                apply_coefficients(wide, False, block, stretch.scale, scale, phase)
                apply_coefficients(wide, True, block, stretch.offset, offset, phase)
            if wide:
                store_wide(floats, stored, &limits, target + at * target_size, block)
            else:
                store_narrow(floats, stored, &limits, target + at * target_size, block)
            if at == last:
                break
            advance = min(advance, last - at)
            at, phase, advance = at + advance, phase + advance, BLOCK
            if phase >= stretch.span:
                phase -= stretch.span
        source += runs.source
        target += runs.target


cdef void convert_long(
    const Step* step, const Stretch* stretch, const char* source, char* target, const Axis* runs,
    Py_ssize_t ahead,
) noexcept nogil:
    """Each branch is its own copy of the loop, with the work type a constant."""
    cdef Number work = (<const Conversion*>step.parameters).work
    if work == FLOAT32:
        convert_blocks(FLOAT32, step, stretch, source, target, runs[0], ahead)
    elif work == FLOAT64:
        convert_blocks(FLOAT64, step, stretch, source, target, runs[0], ahead)
    elif work == INT32:
        convert_blocks(INT32, step, stretch, source, target, runs[0], ahead)
    else:
        convert_blocks(INT64, step, stretch, source, target, runs[0], ahead)


cdef inline void convert_short(const Step* step, Stretch* stretch, const char* source, char* target) noexcept nogil:
    """Less than a block, by way of a whole one."""
    cdef Vector block[WIDE]
    cdef Py_ssize_t count = stretch.count
    cdef Axis once = Axis(1, 0, 0)
    for i in range(WIDE):
        block[i] = zeros()
    memcpy(block, source, count * step.source_size)
    stretch.count = BLOCK
    convert_long(step, stretch, <char*>block, <char*>block, &once, 0)
    memcpy(target, block, count * step.target_size)


cdef inline void convert_row(
    const Tile* tile, const char* source, char* target, Axis runs, Py_ssize_t length, Py_ssize_t position
) noexcept nogil:
    """Runs of `length` elements, whose positions follow each other."""
    cdef const Step* step = tile.step
    cdef Stretch stretch
    cdef Axis alike = runs
    cdef Py_ssize_t count, done = 0, left = runs.count
    while left:
        find_stretch(&stretch, tile, position, left * length - done)
        count, alike.count = min(stretch.count, length - done), 1
        if source == target and count > BLOCK:  # a block that stepped back would convert some elements twice
            count -= count % BLOCK
        if count == length >= BLOCK and stretch.count > length and not (stretch.scale.vary or stretch.offset.vary):
            alike.count = stretch.count // length
        stretch.count = count
        if count >= BLOCK:
            convert_long(
                step, &stretch, source + done * step.source_size, target + done * step.target_size, &alike,
                tile.ahead,
            )
        else:
            convert_short(step, &stretch, source + done * step.source_size, target + done * step.target_size)
        position += alike.count * count
        done += count
        if done == length:
            source, target = source + alike.count * runs.source, target + alike.count * runs.target
            left, done = left - alike.count, 0


cdef void convert(const Tile* tile) noexcept nogil:
    cdef Axis columns = tile.columns, rows = tile.rows
    cdef Py_ssize_t elements = tile.job.elements, length = elements
    cdef bint rows_follow = tile.job.loop.cycle.count == 1 or tile.row_positions == columns.count
    for _ in range(2):
        if columns.source != length * tile.step.source_size or columns.target != length * tile.step.target_size:
            break
        length *= columns.count
        columns = Axis(1, 0, 0)
        if rows_follow:
            columns, rows = rows, columns
    for row in range(rows.count):
        convert_row(
            tile, tile.source + row * rows.source, tile.target + row * rows.target, columns, length,
            (tile.position + row * tile.row_positions) * elements,
        )
