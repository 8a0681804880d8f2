# Items smaller than a vector, one at a time: wide steps, scattered targets and tiny results.

from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from sslice._kernels.loop cimport LINE, Axis, Loop, axis_at, magnitude
from sslice._kernels.plan.job cimport STREAMED_TILE, takes_passes
from sslice._kernels.tile cimport Addresses, Tile, lengthen_item
from sslice._kernels.vector cimport VECTOR, U64s, Vector, prefetch, store, stream, zeros

include "runs.pxi"

cdef enum:
    FAR_STRIDE = 8 * LINE  # Items this far apart are worth a prefetch each.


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


cdef inline Vector repeated(Py_ssize_t width, const char* item) noexcept nogil:
    """A vector full of an item of 1, 2, 4 or 8 bytes."""
    cdef uint64_t word
    for i in range(8 // width):
        memcpy(<char*>&word + i * width, item, width)
    return <Vector>(<U64s>zeros() + word)


cdef inline void fill_rows(Py_ssize_t width, Py_ssize_t reach, const Tile* tile) noexcept nogil:
    """Each row repeats one item. `reach` is the widest store that fits a row."""
    cdef Py_ssize_t at, length = width * tile.columns.count
    cdef Axis rows = tile.rows
    cdef const char* source = tile.source
    cdef char* target = tile.target
    cdef bint streams = reach == VECTOR and tile.streams and length >= STREAMED_TILE
    cdef Vector items = repeated(width, source)
    for _ in range(rows.count):
        if rows.source:
            items = repeated(width, source)
        memcpy(target, &items, reach)
        at = VECTOR - (<size_t>target % VECTOR & -width)
        while streams and at < length - VECTOR and <size_t>target % width == 0:
            stream(target + at, items)
            at += VECTOR
        while reach == VECTOR and at < length - VECTOR:
            store(target + at, items)
            at += VECTOR
        memcpy(target + length - reach, &items, reach)
        source += rows.source
        target += rows.target


cdef inline void fill(Py_ssize_t width, const Tile* tile) noexcept nogil:
    cdef Py_ssize_t length = width * tile.columns.count
    if length >= VECTOR:
        fill_rows(width, VECTOR, tile)
    elif length >= 32:
        fill_rows(width, min(32, VECTOR), tile)
    elif length >= 16:
        fill_rows(width, 16, tile)
    else:
        fill_rows(width, 8, tile)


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


cdef void move_loop(const Loop* loop, const Addresses* addresses, bint streams) noexcept nogil:
    cdef Tile tile
    tile.source = addresses.source
    tile.target = addresses.target
    tile.item = loop.item
    tile.columns = axis_at(loop, 0)
    tile.rows = axis_at(loop, 1)
    tile.ahead = addresses.ahead
    tile.streams = streams
    if loop.ndim > 2:
        move_planes(&tile, &loop.axes[loop.ndim - 1], loop.ndim - 3)
    else:
        move_items(&tile)
