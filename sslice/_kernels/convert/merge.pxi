# Planes of float32 or float16 to pixels of uint8, as a model's output becomes an image.
#
# A pixel of three or four bytes fits the lane that each of its floats was in. So shifts put it together, and
# all the planes are read in one pass.

from libc.string cimport memcpy

from sslice._kernels.convert.stretch cimport Stretch, float_coefficient, seek, start_stretch
from sslice._kernels.floats cimport from_float16
from sslice._kernels.loop cimport OFFSET, SCALE
from sslice._kernels.tile cimport Tile
from sslice._kernels.vector cimport (
    VECTOR,
    F32s,
    U32s,
    Vector,
    clamp_f32,
    load,
    load_part,
    prefetch,
    round_f32,
    store,
    zeros,
)

include "../move/transpose.pxi"

cdef enum:
    MERGED_PIXELS = VECTOR >> 2  # In a block. Each has a lane of 4 bytes.

# What the loop keeps in registers.
cdef struct Merger:
    F32s scales[4]
    F32s offsets[4]
    Py_ssize_t plane_stride  # In the source.
    Py_ssize_t ahead


cdef inline F32s load_floats(int size, const char* source) noexcept nogil:
    return <F32s>load(source) if size == 4 else from_float16(load_part(source, VECTOR // 2), 0)


cdef inline Vector merge_block(int planes, int size, const Merger* held, const char* source) noexcept nogil:
    cdef U32s lanes = <U32s>zeros()
    cdef F32s values, black = <F32s>zeros(), white = black + <float>255
    for plane in range(planes):
        if held.ahead:
            prefetch(source + held.ahead)
        values = load_floats(size, source) * held.scales[plane] + held.offsets[plane]
        lanes |= (<U32s>round_f32(clamp_f32(values, black, white)) & 0xFF) << 8 * plane
        source += held.plane_stride
    return pack_slots(3, VECTOR, <Vector>lanes) if planes == 3 else <Vector>lanes


cdef inline void merge_rows(int planes, int size, const Tile* tile) noexcept nogil:
    """Within a row, each plane has a single coefficient. Its last block steps back to end with it."""
    cdef Py_ssize_t at, count = tile.columns.count
    cdef Vector pixels
    cdef Stretch stretch
    cdef Merger held
    held.plane_stride = tile.job.plan.requirements.folded_axes[0].source
    held.ahead = tile.ahead
    for row in range(tile.rows.count):
        for plane in range(planes):
            start_stretch(&stretch, tile, 1)
            seek(&stretch, tile, 0, (tile.position + row * tile.row_positions) * planes + plane)
            held.scales[plane] = float_coefficient(&stretch, SCALE)
            held.offsets[plane] = float_coefficient(&stretch, OFFSET)
        source = tile.source + row * tile.rows.source
        target = tile.target + row * tile.rows.target
        at = 0
        while planes * at + VECTOR <= planes * count:  # The next block overwrites what a vector has to spare.
            store(target + planes * at, merge_block(planes, size, &held, source + size * at))
            at += MERGED_PIXELS
        while at < count:
            at = min(at, count - MERGED_PIXELS)
            pixels = merge_block(planes, size, &held, source + size * at)
            memcpy(target + planes * at, &pixels, planes * MERGED_PIXELS)
            at += MERGED_PIXELS


cdef inline void merge_by_planes(int size, const Tile* tile) noexcept nogil:
    if tile.job.elements == 3:
        merge_rows(3, size, tile)
    else:
        merge_rows(4, size, tile)


cdef void merge_planes(const Tile* tile) noexcept nogil:
    if tile.step.source_size == 4:
        merge_by_planes(4, tile)
    else:
        merge_by_planes(2, tile)
