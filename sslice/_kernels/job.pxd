# A Job, the tiles that it is cut into, and what each instruction set's module exports.

from sslice._kernels.loop cimport Axis, Cycle, Loop
from sslice._kernels.tables cimport Group, Layout, Pattern

cdef enum:
    MAX_FINISHING_STEPS = 4
    STAGE_BYTES = 32 << 10  # between the steps of a tile, in the L1 cache
    SPARE_BYTES = 12 << 10  # at the end of the stage, which a caller may keep for itself
    WINDOW_BYTES = 2 << 10
    NEAR_BYTES = 1 << 20  # are likely to be in the L2 cache
    # Within the cache, prefetching what the CPU would costs about as much as it saves. It pays from this
    # fraction of the traffic that streams.
    PREFETCHED_SHARE = 3

# Coefficients written out with one for each element, which a thread keeps from tile to tile.
cdef struct Window:
    char scales[WINDOW_BYTES]
    char offsets[WINDOW_BYTES]
    const void* conversion  # with the next two, what the window was filled for; NULL if not to be reused
    Py_ssize_t first
    Cycle cycle
    Py_ssize_t span  # whole turns of the cycle

# One thread's working memory, on its stack. With the frames around it, that must fit in 64 KiB.
cdef struct Scratch:
    char stage[STAGE_BYTES]
    Window window
    unsigned int callers_mode  # of floating point

# One run of a job.
cdef struct Pair:
    const char* source
    char* target
    Py_ssize_t first_coefficient
    Py_ssize_t ahead  # from this source to one that is to be prefetched, or 0

# What a kernel moves in one call: rows of columns of items.
cdef struct Tile:
    const char* source
    char* target
    Py_ssize_t item  # in bytes of the source
    Axis columns
    Axis rows
    Py_ssize_t ahead  # where to prefetch, from the source being read; 0 for nowhere
    int turn  # of `turns` tiles in a row that read the same lines, and so share the prefetching
    int turns
    bint streaming
    const Step* step
    const Job* job
    Py_ssize_t position  # of the first item, in items
    Py_ssize_t row_positions  # from one row to the next
    Py_ssize_t first_coefficient
    Scratch* scratch

ctypedef void (*Kernel)(const Tile* tile) noexcept nogil

# A kernel with its parameters and its traits.
cdef struct Step:
    Kernel kernel
    const char* name
    const void* parameters
    int source_size  # bytes in an element
    int target_size
    int shortest_run  # it is slow on fewer contiguous elements than this
    bint streams  # it can write past the cache
    bint converts  # its parameters are a Conversion, so it has forms that gather for themselves

# What happens to the elements once they are gathered.
cdef struct Finish:
    int count
    int axis  # of the result, along which coefficients vary; -1 for none
    Step steps[MAX_FINISHING_STEPS]

# How one axis of the loop is divided among tiles.
cdef struct Tiling:
    Py_ssize_t size
    Py_ssize_t least  # no tile may be shorter

cdef union Table:
    Group group
    Pattern pattern

# Holds no address of data, so it is prepared once and run on any number of pairs.
cdef struct Job:
    Py_ssize_t tiles
    Py_ssize_t cost  # in bytes of traffic: those written, plus those of the cache lines read
    Tiling columns  # always along the loop's innermost axis
    Tiling rows
    int row_axis
    int first_axis  # along which tiles follow each other, before the rest in their order
    bint finishes
    bint prefetches  # by its own `ahead`, or by a pair's
    bint streaming
    Py_ssize_t ahead
    Py_ssize_t stage_bytes
    Py_ssize_t elements  # in an item; without finishing steps, an element is a byte
    int step_count
    Step steps[MAX_FINISHING_STEPS + 2]  # gather, finish, scatter: each writes what the next one reads
    Loop loop
    Table table

# How a job is going to be used.
cdef struct Usage:
    Py_ssize_t runs  # this many jobs like it make up the call
    Py_ssize_t largest_tile  # in bytes of output
    Py_ssize_t stage_bytes  # all of the stage, or all but the spare bytes
    Py_ssize_t divided_cost  # from which a job is run in parts, and so needs tiles whatever its kernel
    Py_ssize_t streaming_traffic  # from which the call's result bypasses the cache
    bint cold  # the source is unlikely to be in the cache
    bint overlaps  # a tile must be read whole before it is written
    const Py_ssize_t* starts  # if set, the offset in the source of each index of the outermost axis
    const Layout* layout  # if set, each item is joined from several sources

cdef struct Kernels:
    const char* vectors
    Step elementwise  # takes an Operation
    Step convert  # takes a Conversion
    # Given job.loop, fills in the rest. Only a layout can make it fail, by not suiting the shuffle.
    bint (*prepare)(Job* job, const Finish* finish, const Usage* usage) noexcept nogil
    void (*walk)(
        const Job* job, const Pair* pair, Py_ssize_t first, Py_ssize_t last, Scratch* scratch
    ) noexcept nogil
    # A plain copy with no job, for a loop that fits the cache, and whether that is as fast.
    void (*move)(const Loop* loop, const char* source, char* target) noexcept nogil
    bint (*needs_no_job)(const Loop* loop) noexcept nogil


cdef inline void lengthen_item(Tile* tile) noexcept nogil:
    """Make the item as long as it can be, where the tile's columns and then its rows are contiguous."""
    cdef int _
    for _ in range(2):
        if tile.columns.source == tile.item and tile.columns.target == tile.item:
            tile.item *= tile.columns.count
            tile.columns = tile.rows
            tile.rows.count = 1
