# A thread's working memory.

from sslice._kernels.checks cimport poison, unpoison
from sslice._kernels.loop cimport LINE, BroadcastAxis
from sslice._kernels.plan.job cimport SPARE_BYTES, STAGE_BYTES
from sslice._kernels.vector cimport IEEE_MODE, float_mode, set_float_mode, stream_fence

cdef enum:
    EXPANSION_BYTES = 2 << 10  # For each coefficient.
    MAX_EXPANDED_AXES = 9  # An expansion holds under 512 values, and each axis has two or more.
    FENCE_BYTES = LINE  # After each buffer. AddressSanitizer sees no overrun within a struct without it.

# Coefficients, written out with one for each element. A thread keeps them from tile to tile.
cdef struct Expansion:
    char values[2][EXPANSION_BYTES + FENCE_BYTES]
    int ndim  # With the next two, what it was written for. It is 0 if it cannot be used again.
    BroadcastAxis axes[MAX_EXPANDED_AXES]
    const char* origins[2]
    Py_ssize_t span  # The elements after which it starts again.

cdef struct Scratch:
    char stage[STAGE_BYTES + FENCE_BYTES]
    Expansion expansion
    unsigned int callers_mode  # Of floating point.

# Room for a Scratch that starts on a cache line.
cdef struct ScratchSpace:
    Scratch scratch
    char slack[LINE]


cdef inline Scratch* open_scratch(ScratchSpace* space, bint computes) noexcept nogil:
    cdef Scratch* scratch = <Scratch*>(<char*>space + (-<size_t>space & (LINE - 1)))
    scratch.expansion.ndim = 0
    poison(&scratch.stage[STAGE_BYTES], FENCE_BYTES)
    for which in range(2):
        poison(&scratch.expansion.values[which][EXPANSION_BYTES], FENCE_BYTES)
    # Another library may have left this thread flushing subnormals, which would make threads disagree.
    scratch.callers_mode = float_mode() if computes else IEEE_MODE
    if scratch.callers_mode != IEEE_MODE:
        set_float_mode(IEEE_MODE)
    return scratch


cdef inline char* spare_room(Scratch* scratch) noexcept nogil:
    return &scratch.stage[STAGE_BYTES - SPARE_BYTES]


cdef inline void close_scratch(Scratch* scratch, bint streamed) noexcept nogil:
    unpoison(scratch, sizeof(Scratch))
    if scratch.callers_mode != IEEE_MODE:
        set_float_mode(scratch.callers_mode)
    if streamed:
        stream_fence()
