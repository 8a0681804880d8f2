# Items smaller than a vector, one at a time: wide steps, scattered targets and tiny results.

from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from sslice._kernels.job cimport Tile, lengthen_item
from sslice._kernels.loop cimport Axis, Loop, magnitude
from sslice._kernels.vector cimport LINE, VECTOR, U64s, Vector, store, zeros

cdef enum:
    SHORT_ROW = 8  # with fewer columns, loop overhead outweighs the moves


cdef inline void move(Py_ssize_t width, Py_ssize_t extra, const char* source, char* target) noexcept nogil:
    """An item of `width + extra` bytes, as one fixed-size move or two that overlap."""
    memcpy(target, source, width)
    if extra:
        memcpy(target + extra, source + extra, width)


cdef inline void move_row(
    Py_ssize_t width, Py_ssize_t extra, const char* source, char* target, Axis row
) noexcept nogil:
    cdef Py_ssize_t i
    for _ in range(row.count >> 2):
        for i in range(4):
            move(width, extra, source + i * row.source, target + i * row.target)
        source += 4 * row.source
        target += 4 * row.target
    for i in range(row.count & 3):
        move(width, extra, source + i * row.source, target + i * row.target)


cdef inline void fill_row(
    Py_ssize_t width, const char* source, char* target, Py_ssize_t length
) noexcept nogil:
    """A broadcast item of up to 8 bytes, over 8 bytes or more."""
    cdef uint64_t word
    for i in range(8 // width):
        memcpy(<char*>&word + i * width, source, width)
    cdef Vector items = <Vector>(<U64s>zeros() + word)
    cdef Py_ssize_t at = VECTOR - (<size_t>target % VECTOR & -width)
    if length >= VECTOR:
        store(target, items)
        while at < length - VECTOR:
            store(target + at, items)
            at += VECTOR
        store(target + length - VECTOR, items)
    elif VECTOR > 32 and length >= 32:
        memcpy(target, &items, 32)
        memcpy(target + length - 32, &items, 32)
    elif length >= 16:
        memcpy(target, &items, 16)
        memcpy(target + length - 16, &items, 16)
    else:
        memcpy(target, &word, 8)
        memcpy(target + length - 8, &word, 8)


cdef inline bint takes_passes(Py_ssize_t count, Axis outer) noexcept nogil:
    """Whether to go along `outer` once for each of a few items. Its lines must stay in the cache."""
    return count < SHORT_ROW and count < outer.count and max(magnitude(outer.source), outer.target) < 4 * LINE


cdef inline void move_rows(Py_ssize_t width, const Tile* tile) noexcept nogil:
    cdef Axis inner = tile.columns, outer = tile.rows
    cdef Py_ssize_t extra = tile.item - width
    cdef const char* source = tile.source
    cdef char* target = tile.target
    cdef bint filling = inner.source == 0 and inner.target == width <= 8 <= width * inner.count and not extra
    if not filling and takes_passes(inner.count, outer):
        inner, outer = outer, inner
    for _ in range(outer.count):
        if filling:
            fill_row(width, source, target, width * inner.count)
        elif extra:
            move_row(width, extra, source, target, inner)
        else:
            move_row(width, 0, source, target, inner)
        source += outer.source
        target += outer.target


cdef void move_items(const Tile* given) noexcept nogil:
    """Moves any tile whose items are contiguous. Each branch is its own copy of the loop."""
    cdef Tile tile = given[0]
    lengthen_item(&tile)
    if tile.item >= VECTOR:
        move_runs(given)
    elif tile.item >= 32:
        move_rows(32, &tile)
    elif tile.item >= 16:
        move_rows(16, &tile)
    elif tile.item >= 8:
        move_rows(8, &tile)
    elif tile.item >= 4:
        move_rows(4, &tile)
    elif tile.item >= 2:
        move_rows(2, &tile)
    else:
        move_rows(1, &tile)


cdef void move_planes(Tile* tile, const Axis* axis, int depth) noexcept nogil:
    """The tile at each index of `axis`, and of the `depth` axes inside it."""
    cdef const char* source = tile.source
    cdef char* target = tile.target
    for i in range(axis.count):
        tile.source, tile.target = source + i * axis.source, target + i * axis.target
        if depth:
            move_planes(tile, axis - 1, depth - 1)
        else:
            move_items(tile)


cdef void move_loop(const Loop* loop, const char* source, char* target) noexcept nogil:
    cdef Tile tile
    tile.source, tile.target = source + loop.source_offset, target + loop.target_offset
    tile.item, tile.ahead, tile.streaming = loop.item, 0, False
    tile.columns = loop.axes[0] if loop.ndim > 0 else Axis(1, 0, 0)
    tile.rows = loop.axes[1] if loop.ndim > 1 else Axis(1, 0, 0)
    if loop.ndim > 2:
        move_planes(&tile, &loop.axes[loop.ndim - 1], loop.ndim - 3)
    else:
        move_items(&tile)
