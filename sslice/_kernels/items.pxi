# Items smaller than a vector, one at a time: wide steps, scattered targets and tiny results.

from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from sslice._engine.loop cimport Axis, Loop, magnitude
from sslice._kernels.job cimport Group, Tile, fuse
from sslice._kernels.vector cimport LINE, VECTOR, U64s, Vector, store, zeros

cdef enum:
    SHORT_ROW = 8  # with fewer columns, loop overhead outweighs the moves

ctypedef fused Offset:
    int
    Py_ssize_t


cdef inline Py_ssize_t repeat(
    Offset* offsets, Py_ssize_t length, Py_ssize_t count, Py_ssize_t stride
) noexcept nogil:
    """Extend a list of offsets, in the target's order, along one more axis. Return its new length."""
    cdef Py_ssize_t done = 1, more
    cdef Offset shift
    while done < count:
        more, shift = min(done, count - done), <Offset>(done * stride)
        for i in range(more * length):
            offsets[done * length + i] = offsets[i] + shift
        done += more
    return length * count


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
    """A broadcast item of up to 8 bytes, over a vector or more."""
    cdef uint64_t word
    for i in range(8 // width):
        memcpy(<char*>&word + i * width, source, width)
    cdef Vector items = <Vector>(<U64s>zeros() + word)
    cdef Py_ssize_t at = VECTOR - (<size_t>target % VECTOR & -width)
    store(target, items)
    while at < length - VECTOR:
        store(target + at, items)
        at += VECTOR
    store(target + length - VECTOR, items)


cdef inline bint takes_passes(Py_ssize_t count, Axis outer) noexcept nogil:
    """Whether to go along `outer` once for each of a few items. Its lines must stay in the cache."""
    return count < SHORT_ROW and count < outer.count and max(magnitude(outer.source), outer.target) < 4 * LINE


cdef inline void move_rows(Py_ssize_t width, const Tile* tile) noexcept nogil:
    cdef Axis inner = tile.columns, outer = tile.rows
    cdef Py_ssize_t extra = tile.item - width
    cdef const char* source = tile.source
    cdef char* target = tile.target
    if takes_passes(inner.count, outer):
        inner, outer = outer, inner
    for _ in range(outer.count):
        if extra:
            move_row(width, extra, source, target, inner)
        elif inner.source == 0 and inner.target == width <= 8 and width * inner.count >= VECTOR:
            fill_row(width, source, target, width * inner.count)
        else:
            move_row(width, 0, source, target, inner)
        source += outer.source
        target += outer.target


cdef inline void gather_groups(Py_ssize_t width, Py_ssize_t piece, const Tile* tile) noexcept nogil:
    cdef Axis columns = tile.columns, rows = tile.rows
    cdef Py_ssize_t count = tile.group.count, i
    cdef const Py_ssize_t* sources = &tile.group.sources[0]
    cdef const Py_ssize_t* targets = &tile.group.targets[0]
    cdef const char* source
    cdef char* target
    for row in range(rows.count):
        source, target = tile.source + row * rows.source, tile.target + row * rows.target
        if takes_passes(count, columns):
            for i in range(count):
                move_row(width, piece - width, source + sources[i], target + targets[i], columns)
            continue
        for _ in range(columns.count):
            for i in range(count):
                move(width, piece - width, source + sources[i], target + targets[i])
            source += columns.source
            target += columns.target


cdef inline void move_with(Py_ssize_t width, bint grouped, const Tile* tile) noexcept nogil:
    if not grouped:
        move_rows(width, tile)
    elif tile.group.piece == width:  # the same, but the compiler drops the second move
        gather_groups(width, width, tile)
    else:
        gather_groups(width, tile.group.piece, tile)


cdef inline void move_by_width(Py_ssize_t size, bint grouped, const Tile* tile) noexcept nogil:
    if size >= 32:
        move_with(32, grouped, tile)
    elif size >= 16:
        move_with(16, grouped, tile)
    elif size >= 8:
        move_with(8, grouped, tile)
    elif size >= 4:
        move_with(4, grouped, tile)
    elif size >= 2:
        move_with(2, grouped, tile)
    else:
        move_with(1, grouped, tile)


cdef void move_items(const Tile* given) noexcept nogil:
    """Moves any tile whose items are contiguous."""
    cdef Tile tile = given[0]
    fuse(&tile)
    if tile.item >= VECTOR:
        move_runs(given)
    else:
        move_by_width(tile.item, False, &tile)


cdef void move_groups(const Tile* tile) noexcept nogil:
    move_by_width(tile.group.piece, True, tile)


cdef inline void list_group(Group* group, const Loop* loop, int folded) noexcept nogil:
    group.piece, group.count, group.sources[0], group.targets[0] = loop.item, 1, 0, 0
    for i in range(folded):
        repeat(&group.sources[0], group.count, loop.axes[i].count, loop.axes[i].source)
        group.count = repeat(&group.targets[0], group.count, loop.axes[i].count, loop.axes[i].target)
