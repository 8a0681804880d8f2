# Finding and prefetching the parts of small boxes, for the kernels whose columns start at listed places.

from sslice._kernels.loop cimport LINE
from sslice._kernels.tile cimport Tile
from sslice._kernels.vector cimport prefetch, prefetch_bytes

cdef enum:
    LISTED_LINES = 96  # A core can wait for about this many lines at once, so it prefetches that far ahead.

cdef struct ListedParts:
    const Py_ssize_t* starts  # Of the tile's columns.
    const Py_ssize_t* offsets  # Of the parts, from a start.
    Py_ssize_t count  # Of parts.
    Py_ssize_t distance  # From a column to the one that it prefetches.
    Py_ssize_t prefetching  # The columns before this one have such a later one.


cdef inline ListedParts list_parts(
    const Tile* tile, const Py_ssize_t* offsets, Py_ssize_t part
) noexcept nogil:
    cdef ListedParts listed
    listed.starts = tile.addresses.starts + tile.position
    listed.offsets = offsets
    listed.count = tile.job.plan.table.group.count
    listed.distance = LISTED_LINES // (listed.count * (part // LINE + 1)) + 1
    listed.prefetching = (
        tile.job.loop.axes[0].count - tile.position - listed.distance if tile.job.ahead else 0
    )
    return listed


cdef inline void prefetch_parts(
    const ListedParts* listed, const char* array, Py_ssize_t column, Py_ssize_t part
) noexcept nogil:
    if column < listed.prefetching:
        array += listed.starts[column + listed.distance]
        for i in range(listed.count):
            prefetch_bytes(array + listed.offsets[i], part - 1)
            prefetch(array + listed.offsets[i] + part - 1)
