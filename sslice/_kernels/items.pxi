# Items smaller than a vector, one at a time: wide steps, scattered targets and tiny results.

from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from sslice._kernels.job cimport Tile, lengthen_item
from sslice._kernels.loop cimport Axis, Loop, magnitude
from sslice._kernels.vector cimport LINE, VECTOR, U64s, Vector, prefetch, store, zeros

cdef enum:
    SHORT_ROW = 8  # with fewer columns, loop overhead outweighs the moves
    FAR_STRIDE = 8 * LINE  # items this far apart are worth a prefetch each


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


cdef inline void fill_rows(
    Py_ssize_t width, Py_ssize_t reach, const char* source, char* target, Py_ssize_t length, Axis rows
) noexcept nogil:
    """Each row is a broadcast item of up to 8 bytes. `reach` is the widest store that fits `length`."""
    cdef uint64_t word
    cdef Py_ssize_t at
    for _ in range(rows.count):
        for i in range(8 // width):
            memcpy(<char*>&word + i * width, source, width)
        items = <Vector>(<U64s>zeros() + word)
        memcpy(target, &items, reach)
        at = VECTOR - (<size_t>target % VECTOR & -width)
        while reach == VECTOR and at < length - VECTOR:
            store(target + at, items)
            at += VECTOR
        memcpy(target + length - reach, &items, reach)
        source += rows.source
        target += rows.target


cdef inline void fill(Py_ssize_t width, const Tile* tile) noexcept nogil:
    cdef Py_ssize_t length = width * tile.columns.count
    if length >= VECTOR:
        fill_rows(width, VECTOR, tile.source, tile.target, length, tile.rows)
    elif length >= 32:
        fill_rows(width, min(32, VECTOR), tile.source, tile.target, length, tile.rows)
    elif length >= 16:
        fill_rows(width, 16, tile.source, tile.target, length, tile.rows)
    else:
        fill_rows(width, 8, tile.source, tile.target, length, tile.rows)


cdef inline bint takes_passes(Py_ssize_t count, Axis outer) noexcept nogil:
    """Whether to go along `outer` once for each of a few items. Its lines must stay in the cache."""
    return count < SHORT_ROW and count < outer.count and max(magnitude(outer.source), outer.target) < 4 * LINE


cdef inline void move_rows(Py_ssize_t width, const Tile* tile) noexcept nogil:
    cdef Axis inner = tile.columns, outer = tile.rows
    cdef Py_ssize_t extra = tile.item - width
    cdef const char* source = tile.source
    cdef char* target = tile.target
    if inner.source == 0 and inner.target == width <= 8 <= width * inner.count and not extra:
        fill(width, tile)
        return
    if takes_passes(inner.count, outer):
        inner, outer = outer, inner
    cdef Py_ssize_t ahead = tile.ahead if magnitude(inner.source) >= FAR_STRIDE else 0
    for _ in range(outer.count):
        if ahead:
            for i in range(inner.count):
                prefetch(source + ahead + i * inner.source)
                prefetch(source + ahead + i * inner.source + tile.item - 1)
                move(width, extra, source + i * inner.source, target + i * inner.target)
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
