# Items of 1, 2, 4 or 8 bytes, contiguous along the rows in the source and along the columns in the target.

from libc.string cimport memcpy

from sslice._engine.loop cimport Axis
from sslice._kernels.job cimport Tile
from sslice._kernels.vector cimport (
    LANE,
    LINE,
    VECTOR,
    Vector,
    load,
    load_lanes,
    prefetch,
    store,
    zip_high,
    zip_low,
)

cdef enum:
    CROWDED_STRIDE = 1024  # lines a multiple of this apart compete for a few sets of the L1 cache


cdef inline void copy_line(char* target, const char* source) noexcept nogil:
    for part in range(LINE // VECTOR):
        store(target + part * VECTOR, load(source + part * VECTOR))


cdef inline void zip_all(int item, const Vector* before, Vector* after) noexcept nogil:
    """A perfect shuffle within each lane. Doing it log2(n) times transposes n lanes of n items."""
    cdef int half = LANE // item // 2
    for i in range(half):
        after[2 * i] = zip_low(before[i], before[i + half], item)
        after[2 * i + 1] = zip_high(before[i], before[i + half], item)


cdef inline void transpose_patch(
    int item, int width, const char* source, Py_ssize_t source_stride, char* target, Py_ssize_t target_stride
) noexcept nogil:
    """Reads one lane of each of `width // item` columns, and writes `width` bytes to each of their rows."""
    cdef Vector even[LANE]
    cdef Vector odd[LANE]
    cdef int n = LANE // item
    for i in range(n):
        even[i] = load_lanes(source + i * source_stride, n * source_stride if width == VECTOR else 0)
    zip_all(item, even, odd)
    if item <= 4:
        zip_all(item, odd, even)
    if item <= 2:
        zip_all(item, even, odd)
    if item == 1:
        zip_all(item, odd, even)
    cdef Vector row
    for i in range(n):
        row = even[i] if item == 1 or item == 4 else odd[i]
        if width == VECTOR:
            store(target + i * target_stride, row)
        else:
            memcpy(target + i * target_stride, &row, LANE)


cdef inline void transpose_strip(
    int item, int width, const char* source, Py_ssize_t source_stride, char* target, Axis rows, bint ahead
) noexcept nogil:
    """All the rows of `width // item` columns, one cache line of each column at a time."""
    cdef char lines[64 * LINE]
    cdef const char* block
    cdef Py_ssize_t i, stride, row, first, count, done = 0
    while done < rows.count:
        first = min(done, rows.count - LANE // item)
        count = min(rows.count - first, LINE // item)
        done = first + count
        block, stride = source + first * item, source_stride
        if ahead:  # prefetch the next strip
            for i in range(width // item):
                prefetch(block + (width // item + i) * stride)
        if stride % CROWDED_STRIDE == 0 and count == LINE // item:  # the lines would evict each other
            for i in range(width // item):
                copy_line(lines + i * LINE, block + i * stride)
            block, stride = lines, LINE
        for i in range((count * item + LANE - 1) // LANE):
            row = min(i * (LANE // item), count - LANE // item)
            transpose_patch(
                item, width, block + row * item, stride, target + (first + row) * rows.target, rows.target
            )


cdef inline void transpose_strips(int item, int width, const Tile* tile) noexcept nogil:
    """The last patch in each direction steps back to end with the tile."""
    cdef Axis columns = tile.columns, rows = tile.rows
    cdef const char* source = tile.source
    cdef char* target = tile.target
    cdef Py_ssize_t column, done = 0
    if rows.source < 0:
        source += (rows.count - 1) * rows.source
        target += (rows.count - 1) * rows.target
        rows.target = -rows.target
    while done < columns.count:
        column = min(done, columns.count - width // item)
        done += width // item
        strip = source + column * columns.source
        transpose_strip(item, width, strip, columns.source, target + column * item, rows, tile.ahead != 0)


cdef inline void transpose_items(int item, const Tile* tile) noexcept nogil:
    if VECTOR == LANE or tile.columns.count * item >= VECTOR:
        transpose_strips(item, VECTOR, tile)
    else:
        transpose_strips(item, LANE, tile)


cdef void transpose(const Tile* tile) noexcept nogil:
    """The tile must be at least a lane long in both directions."""
    if tile.item == 1:
        transpose_items(1, tile)
    elif tile.item == 2:
        transpose_items(2, tile)
    elif tile.item == 4:
        transpose_items(4, tile)
    else:
        transpose_items(8, tile)
