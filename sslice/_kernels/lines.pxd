# Prefetching for the kernels that read their source through a pattern.

from sslice._kernels.loop cimport LINE, magnitude
from sslice._kernels.plan.tables cimport Pattern
from sslice._kernels.tile cimport Tile
from sslice._kernels.vector cimport prefetch

# Some of a pattern's lines, to prefetch this far ahead of each block.
cdef struct Lines:
    const Py_ssize_t* first
    const Py_ssize_t* end
    Py_ssize_t step
    Py_ssize_t ahead


cdef inline Lines share_of_lines(const Tile* tile, Py_ssize_t row) noexcept nogil:
    """Rows or tiles that read the same lines each prefetch some: a burst of prefetches is mostly dropped."""
    cdef const Pattern* pattern = &tile.job.plan.table.pattern
    cdef bint by_rows = magnitude(tile.rows.source) < LINE
    cdef Lines lines
    lines.first = &pattern.lines[0] + min(row if by_rows else tile.turn, pattern.line_count)
    lines.end = &pattern.lines[0] + (pattern.line_count if tile.ahead else 0)
    lines.step = tile.rows.count if by_rows else tile.turns
    lines.ahead = tile.ahead
    return lines


cdef inline void prefetch_lines(Lines lines, const char* block) noexcept nogil:
    # This is left as a loop. Unrolled, it measured up to half as fast from main memory.
    cdef const Py_ssize_t* line = lines.first
    while line < lines.end:
        prefetch(block + lines.ahead + line[0])
        line += lines.step
