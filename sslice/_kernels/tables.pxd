# What some kernels work out once for a job, and then look up.

from sslice._kernels.loop cimport MAX_AXES

cdef enum:
    MAX_VECTORS = 8
    MAX_TAPS = 8
    MAX_GROUP = 256
    MAX_GROUP_BYTES = 4 << 10  # an item of pieces cannot be cut, so it must fit any tile
    MAX_JOINED = 64  # bytes in an item that is joined from several sources

# Where `pick` permutes less than a vector, how a tap loads one.
cdef enum Windows:
    APART  # a window for each part of the vector
    SHARED  # one window for all the parts
    WORDS  # the whole vector, which is then permuted in 4-byte words

# One load and permute that supplies some of an output vector's bytes.
cdef struct Tap:
    unsigned char table[64]
    Py_ssize_t offsets[2]  # of each window in the source

# How the shuffle builds a block of consecutive items from a few vectors.
cdef struct Pattern:
    Py_ssize_t items
    int vectors
    int taps_per_vector
    Windows windows
    int line_count
    Py_ssize_t plane_stride  # in the source, where the pattern interleaves planes that are converted first
    unsigned char sources[MAX_TAPS]  # that each tap reads, the same for every vector
    Py_ssize_t lines[32]  # the offset of each cache line to prefetch
    Tap taps[MAX_VECTORS][MAX_TAPS]

# Where the pieces are of an item that is not contiguous.
cdef struct Group:
    Py_ssize_t count
    Py_ssize_t sources[MAX_GROUP]  # offsets
    Py_ssize_t targets[MAX_GROUP]

cdef struct Source:
    const char* data
    Py_ssize_t strides[MAX_AXES]  # along each axis of the loop

# Where each byte comes from of an item that is joined from several sources.
cdef struct Layout:
    int count
    unsigned char source_of[MAX_JOINED]
    Py_ssize_t offset_of[MAX_JOINED]
    Source sources[MAX_TAPS]
