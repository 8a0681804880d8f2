# What some kernels look up. The planner fills it in once for a plan.

from sslice._kernels.loop cimport LINE, MAX_AXES

cdef enum:
    WIDEST_VECTOR = 64
    MAX_VECTORS = 8  # In one block of a pattern.
    MAX_TAPS = 8  # The loads for one vector, and so the sources of a joined item.
    MAX_LINES = 32  # The cache lines that a block prefetches.
    MAX_SPLIT = 4  # The planes that pixels are split into at once, and the loads that this takes.
    MAX_GROUP = 256  # The parts of one item.
    MAX_GROUP_BYTES = 4 << 10  # An item of parts cannot be cut, so it must fit any tile.
    MAX_JOINED = 64  # The bytes in an item that is joined from several sources.
    PLANES_BYTES = 4 << 10  # Planes are converted this much at a time, to stay in the L1 cache.

# Where a permute reaches only part of a vector, its window, a tap loads the vector in one of these ways.
cdef enum TapLoad:
    OWN_WINDOWS  # Each part of the vector comes from a place of its own.
    SHARED_WINDOW  # One window is copied to every part.
    WHOLE_VECTOR  # The vector is permuted in 4-byte words, which can cross between its parts.

# One load and permute that supplies some of an output vector's bytes.
cdef struct Tap:
    unsigned char table[WIDEST_VECTOR]
    Py_ssize_t offsets[2]  # Of each window in the source.

# How to build a block of consecutive items from a few vectors.
cdef struct Pattern:
    Py_ssize_t items
    int vectors
    int taps_per_vector
    TapLoad load
    int line_count
    unsigned char sources[MAX_TAPS]  # The source that each tap reads, which is the same for every vector.
    Py_ssize_t lines[MAX_LINES]  # The offset of each cache line to prefetch.
    Tap taps[MAX_VECTORS][MAX_TAPS]

# The offsets of the parts of an item that is not contiguous.
cdef struct Group:
    Py_ssize_t count
    Py_ssize_t sources[MAX_GROUP]
    Py_ssize_t targets[MAX_GROUP]

cdef union Table:
    Group group
    Pattern pattern

# Where each byte comes from of an item that is joined from several sources.
cdef struct JoinedItem:
    int count  # Of sources.
    unsigned char source_of[MAX_JOINED]
    Py_ssize_t offset_of[MAX_JOINED]
    Py_ssize_t strides[MAX_TAPS][MAX_AXES]  # Of each source, along each axis of the loop.


cdef inline Py_ssize_t vector_start(
    int number, int vectors, int vector_bytes, Py_ssize_t block_bytes
) noexcept nogil:
    """The last vector of a block steps back to end with it."""
    return block_bytes - vector_bytes if number == vectors - 1 else number * vector_bytes


cdef inline Py_ssize_t plane_pitch(Py_ssize_t planes) noexcept nogil:
    """From one converted plane to the next, in whole cache lines."""
    return PLANES_BYTES // <unsigned int>planes & -LINE
