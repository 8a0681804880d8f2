# Items made of parts, found by a table of offsets: many short axes, and small boxes at listed places.

from sslice._kernels.listed cimport ListedParts, list_parts, prefetch_parts
from sslice._kernels.loop cimport Axis
from sslice._kernels.plan.job cimport takes_passes
from sslice._kernels.steps cimport COPY
from sslice._kernels.tile cimport Tile
from sslice._kernels.vector cimport VECTOR

include "items.pxi"

cdef enum Sides:
    GATHERED  # The parts follow each other in the target.
    SCATTERED  # They do so in the source.
    BOTH_SPREAD
    FROM_LIST  # They are gathered, and each column starts where a list says.
    TO_LIST  # They are scattered, and each column goes where a list says.


cdef inline void move_part(
    Py_ssize_t width, Py_ssize_t part, const char* source, char* target
) noexcept nogil:
    if width == VECTOR:
        run(COPY, source, target, part, 0)
    else:
        move(width, part - width, source, target)


cdef inline void gather_listed_parts(Py_ssize_t width, Py_ssize_t part, const Tile* tile) noexcept nogil:
    cdef ListedParts listed = list_parts(tile, &tile.job.plan.table.group.sources[0], part)
    cdef Py_ssize_t stride = tile.columns.target
    cdef const char* source = tile.source
    cdef char* target = tile.target
    for column in range(tile.columns.count):
        prefetch_parts(&listed, source, column, part)
        start = source + listed.starts[column]
        if listed.count == 1:
            move_part(width, part, start, target)
        else:
            for i in range(listed.count):
                move_part(width, part, start + listed.offsets[i], target + i * part)
        target += stride


cdef inline void scatter_listed_parts(Py_ssize_t width, Py_ssize_t part, const Tile* tile) noexcept nogil:
    cdef ListedParts listed = list_parts(tile, &tile.job.plan.table.group.targets[0], part)
    cdef const char* source = tile.source
    cdef char* target = tile.target
    for column in range(tile.columns.count):
        prefetch_parts(&listed, target, column, part)
        start = target + listed.starts[column]
        for i in range(listed.count):
            move_part(width, part, source, start + listed.offsets[i])
            source += part


cdef inline void move_in_order(
    Sides sides, bint passes, Py_ssize_t width, Py_ssize_t part, const Tile* tile
) noexcept nogil:
    """Item by item, or in a pass along the columns for each part."""
    cdef Axis columns = tile.columns, rows = tile.rows
    cdef Py_ssize_t count = tile.job.plan.table.group.count, i
    cdef const Py_ssize_t* sources = &tile.job.plan.table.group.sources[0]
    cdef const Py_ssize_t* targets = &tile.job.plan.table.group.targets[0]
    cdef const char* source
    cdef char* target
    for row in range(rows.count):
        source, target = tile.source + row * rows.source, tile.target + row * rows.target
        for _ in range(1 if passes else columns.count):
            for i in range(count):
                read = source + (i * part if sides == SCATTERED else sources[i])
                written = target + (i * part if sides == GATHERED else targets[i])
                if passes:
                    move_row(width, part - width, read, written, columns)
                else:
                    move_part(width, part, read, written)
            source += columns.source
            target += columns.target


cdef inline void move_parts(
    Sides sides, Py_ssize_t width, Py_ssize_t part, const Tile* tile
) noexcept nogil:
    if sides == FROM_LIST:
        gather_listed_parts(width, part, tile)
    elif sides == TO_LIST:
        scatter_listed_parts(width, part, tile)
    elif width < VECTOR and takes_passes(tile.job.plan.table.group.count, tile.columns):
        move_in_order(sides, True, width, part, tile)
    else:
        move_in_order(sides, False, width, part, tile)


cdef inline void move_with(Sides sides, Py_ssize_t width, Py_ssize_t part, const Tile* tile) noexcept nogil:
    if part == width < VECTOR:  # the same, but the compiler drops the second move
        move_parts(sides, width, width, tile)
    else:
        move_parts(sides, width, part, tile)


cdef inline void move_groups(Sides sides, const Tile* tile) noexcept nogil:
    cdef Py_ssize_t part = <unsigned int>tile.item // <unsigned int>tile.job.plan.table.group.count
    if part >= VECTOR:
        move_with(sides, VECTOR, part, tile)
    elif part >= 32:
        move_with(sides, 32, part, tile)
    elif part >= 16:
        move_with(sides, 16, part, tile)
    elif part >= 8:
        move_with(sides, 8, part, tile)
    elif part >= 4:
        move_with(sides, 4, part, tile)
    elif part >= 2:
        move_with(sides, 2, part, tile)
    else:
        move_with(sides, 1, 1, tile)


cdef void gather_groups(const Tile* tile) noexcept nogil:
    move_groups(GATHERED, tile)


cdef void scatter_groups(const Tile* tile) noexcept nogil:
    move_groups(SCATTERED, tile)


cdef void move_spread_groups(const Tile* tile) noexcept nogil:
    move_groups(BOTH_SPREAD, tile)


cdef void gather_listed(const Tile* tile) noexcept nogil:
    move_groups(FROM_LIST, tile)


cdef void scatter_listed(const Tile* tile) noexcept nogil:
    move_groups(TO_LIST, tile)
