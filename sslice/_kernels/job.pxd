from sslice._engine.loop cimport Axis, Loop
from sslice._runtime.team cimport Task

cdef enum Operation:
    COPY
    SQUARE_INT8  # signed or not, the bits are the same
    SQUARE_INT16
    SQUARE_INT32
    SQUARE_INT64
    SQUARE_FLOAT16
    SQUARE_BFLOAT16
    SQUARE_FLOAT32
    SQUARE_FLOAT64
    SQUARE_COMPLEX64
    SQUARE_COMPLEX128

cdef struct Action:
    Operation operation
    short swap_in  # the size of the words whose bytes to reverse before the operation, or 0
    short swap_out  # and after it

cdef enum:
    MAX_VECTORS = 4
    MAX_TAPS = 8
    MAX_GROUP = 256

# One load and permute that supplies some of an output vector's bytes.
cdef struct Tap:
    unsigned char table[64]
    Py_ssize_t offsets[2]  # of each window in the source

# How the shuffle builds a block of consecutive items from a few vectors.
cdef struct Pattern:
    Py_ssize_t items
    int vectors
    int taps_per_vector
    bint by_words  # every tap moves whole 4-byte words, and so has one window as wide as the vector
    int line_count
    Py_ssize_t lines[MAX_VECTORS * MAX_TAPS]  # the offset of each cache line to prefetch
    Tap taps[MAX_VECTORS][MAX_TAPS]

# Where move_groups finds the pieces of an item that is not contiguous.
cdef struct Group:
    Py_ssize_t piece  # bytes
    Py_ssize_t count
    Py_ssize_t sources[MAX_GROUP]  # offsets
    Py_ssize_t targets[MAX_GROUP]

# What a kernel moves in one call: rows of columns of items.
cdef struct Tile:
    const char* source
    char* target
    Py_ssize_t item
    Axis columns
    Axis rows
    const Group* group
    const Pattern* pattern
    Operation operation
    Py_ssize_t ahead  # where to prefetch, from the source being read; 0 for nowhere
    bint streaming

ctypedef void (*Kernel)(const Tile* tile) noexcept nogil

# How one axis of the loop is divided among tiles.
cdef struct Cut:
    Py_ssize_t size
    Py_ssize_t least  # no tile may be shorter

cdef struct Job:
    Py_ssize_t tiles
    Py_ssize_t cost  # in bytes of traffic: those written, plus those of the cache lines read
    Cut columns  # always along the loop's innermost axis
    Cut rows
    int row_axis
    Kernel kernel
    Kernel finish  # if set, `kernel` fills a staging buffer and this one empties it
    Action action
    Py_ssize_t ahead
    bint streaming
    Loop loop
    Group group
    Pattern pattern

# What each instruction set's module exports.
cdef struct Kernels:
    const char* vectors
    # Given job.loop and job.action, fills in the rest.
    void (*prepare)(Job* job, Py_ssize_t written, Py_ssize_t streaming_traffic) noexcept nogil
    Task walk

cdef enum:
    STAGE_BYTES = 32 << 10  # on the stack; only transposes use all of it


cdef inline void fuse(Tile* tile) noexcept nogil:
    """Make the item as long as it can be, where the tile's columns and then its rows are contiguous."""
    cdef int _
    for _ in range(2):
        if tile.columns.source == tile.item and tile.columns.target == tile.item:
            tile.item *= tile.columns.count
            tile.columns = tile.rows
            tile.rows.count = 1
