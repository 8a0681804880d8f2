# Items made of pieces, found by a table of offsets: many short axes, and small boxes from listed places.

from sslice._kernels.arithmetic cimport COPY
from sslice._kernels.job cimport Tile
from sslice._kernels.loop cimport Axis, Loop
from sslice._kernels.tables cimport Group
from sslice._kernels.vector cimport LINE, VECTOR, prefetch, prefetch_bytes

cdef enum:
    LISTED_LINES = 96  # to prefetch ahead: about as many as a core can wait for at once

cdef enum Sides:
    GATHERED  # the pieces follow each other in the target
    SCATTERED  # or in the source
    BOTH_SPREAD
    LISTED  # gathered, and each column starts where a list says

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


cdef inline void list_group(Group* group, const Loop* loop, int folded, bint spread) noexcept nogil:
    """The targets are listed only if they are `spread`."""
    group.count, group.sources[0], group.targets[0] = 1, 0, 0
    for i in range(folded):
        if spread:
            repeat(&group.targets[0], group.count, loop.axes[i].count, loop.axes[i].target)
        group.count = repeat(&group.sources[0], group.count, loop.axes[i].count, loop.axes[i].source)


cdef inline void move_piece(
    Py_ssize_t width, Py_ssize_t piece, const char* source, char* target
) noexcept nogil:
    if width == VECTOR:
        run(COPY, source, target, piece, 0)
    else:
        move(width, piece - width, source, target)


cdef inline void move_listed_pieces(Py_ssize_t width, Py_ssize_t piece, const Tile* tile) noexcept nogil:
    cdef const Py_ssize_t* starts = <const Py_ssize_t*>tile.step.parameters + tile.position
    cdef const Py_ssize_t* sources = &tile.job.table.group.sources[0]
    cdef Py_ssize_t count = tile.job.table.group.count, stride = tile.columns.target, i
    cdef Py_ssize_t distance = LISTED_LINES // (count * (piece // LINE + 1)) + 1
    cdef Py_ssize_t prefetched = tile.job.loop.axes[0].count - tile.position - distance if tile.ahead else 0
    cdef const char* source = tile.source
    cdef char* target = tile.target
    for column in range(tile.columns.count):
        if column < prefetched:
            for i in range(count):
                prefetch_bytes(source + starts[column + distance] + sources[i], piece - 1)
                prefetch(source + starts[column + distance] + sources[i] + piece - 1)
        if count == 1:
            move_piece(width, piece, source + starts[column], target)
        else:
            for i in range(count):
                move_piece(width, piece, source + starts[column] + sources[i], target + i * piece)
        target += stride


cdef inline void move_in_order(
    Sides sides, bint passes, Py_ssize_t width, Py_ssize_t piece, const Tile* tile
) noexcept nogil:
    """Item by item, or in a pass along the columns for each piece."""
    cdef Axis columns = tile.columns, rows = tile.rows
    cdef Py_ssize_t count = tile.job.table.group.count, i
    cdef const Py_ssize_t* sources = &tile.job.table.group.sources[0]
    cdef const Py_ssize_t* targets = &tile.job.table.group.targets[0]
    cdef const char* source
    cdef char* target
    for row in range(rows.count):
        source, target = tile.source + row * rows.source, tile.target + row * rows.target
        for _ in range(1 if passes else columns.count):
            for i in range(count):
                read = source + (i * piece if sides == SCATTERED else sources[i])
                written = target + (i * piece if sides == GATHERED else targets[i])
                if passes:
                    move_row(width, piece - width, read, written, columns)
                else:
                    move_piece(width, piece, read, written)
            source += columns.source
            target += columns.target


cdef inline void move_pieces(
    Sides sides, Py_ssize_t width, Py_ssize_t piece, const Tile* tile
) noexcept nogil:
    if sides == LISTED:
        move_listed_pieces(width, piece, tile)
    elif width < VECTOR and takes_passes(tile.job.table.group.count, tile.columns):
        move_in_order(sides, True, width, piece, tile)
    else:
        move_in_order(sides, False, width, piece, tile)


cdef inline void move_with(Sides sides, Py_ssize_t width, Py_ssize_t piece, const Tile* tile) noexcept nogil:
    if piece == width < VECTOR:  # the same, but the compiler drops the second move
        move_pieces(sides, width, width, tile)
    else:
        move_pieces(sides, width, piece, tile)


cdef inline void move_groups(Sides sides, const Tile* tile) noexcept nogil:
    cdef Py_ssize_t piece = <unsigned int>tile.item // <unsigned int>tile.job.table.group.count
    if piece >= VECTOR:
        move_with(sides, VECTOR, piece, tile)
    elif piece >= 32:
        move_with(sides, 32, piece, tile)
    elif piece >= 16:
        move_with(sides, 16, piece, tile)
    elif piece >= 8:
        move_with(sides, 8, piece, tile)
    elif piece >= 4:
        move_with(sides, 4, piece, tile)
    elif piece >= 2:
        move_with(sides, 2, piece, tile)
    else:
        move_with(sides, 1, 1, tile)


cdef void gather_groups(const Tile* tile) noexcept nogil:
    move_groups(GATHERED, tile)


cdef void scatter_groups(const Tile* tile) noexcept nogil:
    move_groups(SCATTERED, tile)


cdef void move_spread_groups(const Tile* tile) noexcept nogil:
    move_groups(BOTH_SPREAD, tile)


cdef void gather_listed(const Tile* tile) noexcept nogil:
    move_groups(LISTED, tile)
