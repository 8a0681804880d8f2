# What a kernel is given, and what each instruction set's build of entry.pyx exports.

from libc.stdint cimport uint64_t

from sslice._kernels.loop cimport Axis, Loop
from sslice._kernels.plan.job cimport Job
from sslice._kernels.plan.tables cimport JoinedItem
from sslice._kernels.scratch cimport Scratch
from sslice._kernels.steps cimport KERNEL_COUNT, Step

# The memory for one run of a loop.
cdef struct Addresses:
    const char* source  # Of the first item.
    char* target
    const char* coefficients[2]  # Of the first element, or NULL where there is none to apply.
    Py_ssize_t ahead  # From this source to one that is to be prefetched, or 0.
    Scratch* scratch
    const Py_ssize_t* starts  # For a listed job, the offset of each column on the listed side.
    const JoinedItem* joined  # For a joined job, the strides of its sources, and where each one starts.
    const char** sources

ctypedef void (*Function)(const Tile* tile) noexcept nogil

# What a kernel moves in one call: rows of columns of items.
cdef struct Tile:
    const char* source
    char* target
    Py_ssize_t item  # In bytes of the source.
    Axis columns
    Axis rows
    Py_ssize_t ahead  # From the byte being read to the one to prefetch, or 0.
    int turn  # Tiles that read the same lines share the prefetching. This is one of `turns` such tiles.
    int turns
    bint streams
    const Step* step
    const Job* job
    const Addresses* addresses
    const Function* functions  # Of every kernel.
    Py_ssize_t position  # The number of the first item, in the order of the loop.
    Py_ssize_t row_positions  # From one row to the next.

# Boxes of rows, to be padded with one number.
cdef struct PaddedShape:
    Py_ssize_t row_bytes
    Axis rows
    uint64_t filling  # The number, repeated.

# The part of such a box that has data: the bytes `first:end` of the rows `first_row:end_row`.
cdef struct PaddedBox:
    const char* source  # Of that part, or NULL if it is left for another kernel to write.
    char* target  # Of the box.
    Py_ssize_t first
    Py_ssize_t end
    Py_ssize_t first_row  # These two are not used if a box has a single row.
    Py_ssize_t end_row

# Pasted boxes that follow each other in the source, and share one job. The addresses are those of the first.
cdef struct Series:
    Py_ssize_t count
    const Py_ssize_t* starts  # Of each in the target.
    Py_ssize_t step  # From each to the next in the source.

cdef struct Kernels:
    const char* vectors  # Their name.
    int vector  # These four are as in Machine.
    int window
    bint permutes
    bint streams
    Function functions[KERNEL_COUNT]
    # A plain copy with no plan. It takes any loop, and is quick where `needs_no_plan` or `is_fill`.
    void (*move)(const Loop* loop, const Addresses* addresses, bint streams) noexcept nogil
    void (*pad_boxes)(const PaddedShape* shape, const PaddedBox* boxes, int count) noexcept nogil
    # Converts and adds a whole series, given its first tile, or returns False with nothing written.
    bint (*try_adding_series)(const Tile* tile, const Series* series) noexcept nogil


cdef inline void lengthen_item(Tile* tile) noexcept nogil:
    """Make the item as long as it can be, where the tile's columns and then its rows are contiguous."""
    for _ in range(2):
        if tile.columns.source == tile.item and tile.columns.target == tile.item:
            tile.item *= tile.columns.count
            tile.columns = tile.rows
            tile.rows.count = 1


cdef inline bint suits_memcpy(const char* source, const char* target) noexcept nogil:
    """On AMD's Zen 3, its string instruction is 14 times slower to 1 to 31 bytes further into a page."""
    return <size_t>(target - source - 1) % 4096 >= 31


cdef inline void move_to_box(
    const char** source, char** target, const Addresses* first, const Series* series, Py_ssize_t number
) noexcept nogil:
    source[0] = first.source + number * series.step
    target[0] = first.target + (series.starts[number] - series.starts[0])
