# Pixels to planes, with each pixel loaded once for all of its planes.
#
# A tile has every plane of its pixels. Tap `t` of output vector `v` of plane `p` is `pattern.taps[v * planes
# + p][t]`, and the planes' taps load the same bytes. Small integers may become floats on the way, and
# float32 may be scaled.

from sslice._kernels.convert.stretch cimport Stretch, float_coefficient, seek, start_stretch
from sslice._kernels.floats cimport to_float16
from sslice._kernels.loop cimport LINE, OFFSET, SCALE, Axis
from sslice._kernels.plan.job cimport STREAMED_TILE, can_be_transposed
from sslice._kernels.plan.tables cimport MAX_SPLIT, Pattern
from sslice._kernels.steps cimport FLOAT16, FLOAT32, INT8, INT16, ITEMS, TRANSPOSE, Number
from sslice._kernels.tile cimport Tile
from sslice._kernels.vector cimport (
    VECTOR,
    F32s,
    I32s,
    Vector,
    i32_to_f32,
    load,
    load_windows,
    pick,
    pick_alike,
    prefetch,
    store,
    stream,
    zeros,
)

cdef enum:
    ALIGNED_PIXEL_BLOCKS = 8  # From this many blocks in a row, aligned stores pay for one more block.

cdef enum Channels:
    UNCHANGED
    SCALED_FLOATS
    UNSIGNED  # These two are integers, which are widened.
    SIGNED

# The constants that each copy of the loop is compiled for.
cdef struct Splitting:
    int planes
    Channels channels
    int loads  # Of a block. That is one tap for each of two widened vectors, or else all the taps of one.
    Number stored  # What widened channels become.

# What the loop keeps in registers.
cdef struct Splitter:
    Vector tables[MAX_SPLIT][MAX_SPLIT]  # By plane, then by load.
    Py_ssize_t offsets[MAX_SPLIT][2]
    F32s scales[MAX_SPLIT]
    F32s biases[MAX_SPLIT]
    int shift
    Py_ssize_t plane_stride  # In the target.


cdef inline void put_vector(bint streams, char* target, Vector value) noexcept nogil:
    if streams:
        stream(target, value)
    else:
        store(target, value)


cdef inline F32s scaled_plane(
    Splitting form, const Splitter* held, int plane, int number, Vector pixels
) noexcept nogil:
    cdef Vector lanes = pick_alike(pixels, held.tables[plane][number], held.tables[0][0])
    if form.channels == SIGNED:
        lanes = <Vector>(<I32s>lanes >> held.shift)
    return <F32s>i32_to_f32(lanes) * held.scales[plane] + held.biases[plane]


cdef inline void split_block(
    Splitting form, bint streams, const Splitter* held, const char* source, char* target
) noexcept nogil:
    cdef Vector pixels[MAX_SPLIT]
    cdef Vector value
    cdef F32s low, high
    for number in range(form.loads):
        pixels[number] = load_windows(source, held.offsets[number])
    for plane in range(form.planes):
        if form.channels < UNSIGNED:
            value = zeros()
            for number in range(form.loads):
                value = pick(value, pixels[number], held.tables[plane][number])
            if form.channels == SCALED_FLOATS:
                value = <Vector>(<F32s>value * held.scales[plane] + held.biases[plane])
            put_vector(streams, target, value)
        else:
            low = scaled_plane(form, held, plane, 0, pixels[0])
            high = scaled_plane(form, held, plane, 1, pixels[1])
            put_vector(streams, target, to_float16(low, high) if form.stored == FLOAT16 else <Vector>low)
            if form.stored == FLOAT32:
                put_vector(streams, target + VECTOR, <Vector>high)
        target += held.plane_stride


cdef inline void hold_pattern(Splitting form, Splitter* held, const Tile* tile) noexcept nogil:
    cdef const Pattern* pattern = &tile.job.plan.table.pattern
    cdef int axis = tile.job.plan.traits.plane_axis
    cdef bint widens = form.channels >= UNSIGNED
    cdef Py_ssize_t plane_positions = 1
    cdef Stretch stretch
    held.plane_stride = tile.job.loop.axes[axis].target
    held.shift = 32 - 8 * tile.step.source_size
    for inner in range(axis):
        plane_positions *= tile.job.loop.axes[inner].count
    for plane in range(form.planes):
        for number in range(form.loads):
            vector = number * form.planes + plane if widens else plane
            tap = 0 if widens else number
            held.tables[plane][number] = load(pattern.taps[vector][tap].table)
            held.offsets[number][0] = pattern.taps[vector][tap].offsets[0]
            held.offsets[number][1] = pattern.taps[vector][tap].offsets[1]
        if form.channels != UNCHANGED:
            start_stretch(&stretch, tile, 1)
            seek(&stretch, tile, 0, tile.position + plane * plane_positions)
            held.scales[plane] = float_coefficient(&stretch, SCALE)
            held.biases[plane] = float_coefficient(&stretch, OFFSET)


cdef inline void split_rows(Splitting form, const Tile* tile) noexcept nogil:
    """The last block of a row steps back to end with it. A long row's second steps back to be aligned."""
    cdef Splitter held
    cdef Axis columns = tile.columns, rows = tile.rows
    cdef Py_ssize_t block = tile.job.plan.table.pattern.items, last = columns.count - block
    cdef Py_ssize_t at, ahead = tile.ahead
    cdef const char* source
    cdef char* target
    cdef bint streams
    cdef int lines = 1 if form.loads * VECTOR <= LINE else form.loads * VECTOR // LINE
    hold_pattern(form, &held, tile)
    cdef bint can_align = held.plane_stride % VECTOR == 0
    for row in range(rows.count):
        source = tile.source + row * rows.source
        target = tile.target + row * rows.target
        at = 0
        misalignment = <Py_ssize_t>(<size_t>target % VECTOR)
        if misalignment and can_align and last >= ALIGNED_PIXEL_BLOCKS * block:
            split_block(form, False, &held, source, target)
            at = block - <unsigned int>misalignment // <unsigned int>columns.target
        streams = tile.streams and can_align and <size_t>(target + at * columns.target) % VECTOR == 0
        # A line that gets both kinds of store is fetched after all, which only a long row can afford.
        if streams and (columns.count * columns.target >= STREAMED_TILE or not (at or last & (block - 1))):
            while at <= last:
                for line in range(lines):
                    prefetch(source + at * columns.source + ahead + line * LINE)
                split_block(form, True, &held, source + at * columns.source, target + at * columns.target)
                at += block
        while at <= last:
            for line in range(lines if ahead else 0):
                prefetch(source + at * columns.source + ahead + line * LINE)
            split_block(form, False, &held, source + at * columns.source, target + at * columns.target)
            at += block
        if at < columns.count:
            split_block(form, False, &held, source + last * columns.source, target + last * columns.target)


cdef inline void split_as(Channels channels, int loads, Number stored, const Tile* tile) noexcept nogil:
    cdef Py_ssize_t planes = tile.job.loop.axes[tile.job.plan.traits.plane_axis].count
    if planes == 2:
        split_rows(Splitting(2, channels, loads, stored), tile)
    elif planes == 3:
        split_rows(Splitting(3, channels, loads, stored), tile)
    else:
        split_rows(Splitting(4, channels, loads, stored), tile)


cdef inline void split_by_taps(Channels channels, const Tile* tile) noexcept nogil:
    cdef int taps = tile.job.plan.table.pattern.taps_per_vector
    if taps == 2:
        split_as(channels, 2, FLOAT32, tile)
    elif taps == 3:
        split_as(channels, 3, FLOAT32, tile)
    else:
        split_as(channels, 4, FLOAT32, tile)


cdef inline void split_by_target(Channels channels, const Tile* tile) noexcept nogil:
    if tile.job.plan.conversion.target == FLOAT32:
        split_as(channels, 2, FLOAT32, tile)
    else:
        split_as(channels, 2, FLOAT16, tile)


cdef void split_pixels(const Tile* tile) noexcept nogil:
    if not tile.job.plan.computes:
        split_by_taps(UNCHANGED, tile)
    elif tile.job.plan.conversion.source == FLOAT32:
        split_by_taps(SCALED_FLOATS, tile)
    elif tile.job.plan.conversion.source in (INT8, INT16):
        split_by_target(SIGNED, tile)
    else:
        split_by_target(UNSIGNED, tile)


cdef void turn_and_split(const Tile* tile) noexcept nogil:
    """The image is also transposed. Whole pixels go to the stage first, which no other step needs."""
    cdef Axis planes = tile.job.loop.axes[tile.job.plan.traits.plane_axis]
    cdef Py_ssize_t lowest = min((planes.count - 1) * planes.source, 0), pixel = planes.count * tile.item
    cdef Tile turning = tile[0], splitting = tile[0]
    turning.source += lowest
    turning.target = &tile.addresses.scratch.stage[0]
    turning.item = pixel
    turning.columns.target = pixel
    turning.rows.target = pixel * tile.columns.count
    turning.streams = False
    tile.functions[<int>(TRANSPOSE if can_be_transposed(pixel, tile.columns, tile.rows) else ITEMS)](&turning)

    splitting.source = turning.target - lowest
    splitting.columns.source = turning.columns.target
    splitting.rows.source = turning.rows.target
    splitting.ahead = 0
    split_pixels(&splitting)
