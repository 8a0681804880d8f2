# What a thread does before and after it walks any number of jobs.

from sslice._kernels.job cimport SPARE_BYTES, STAGE_BYTES, Scratch
from sslice._kernels.vector cimport IEEE_MODE, LINE, float_mode, set_float_mode, stream_fence

cdef struct ScratchSpace:
    Scratch scratch
    char slack[LINE]


cdef inline Scratch* open_scratch(ScratchSpace* space, bint computes) noexcept nogil:
    cdef Scratch* scratch = <Scratch*>(<char*>space + (-<size_t>space & (LINE - 1)))
    scratch.window.conversion = NULL
    # Another library may have left this thread flushing subnormals, which would make threads disagree.
    scratch.callers_mode = float_mode() if computes else IEEE_MODE
    if scratch.callers_mode != IEEE_MODE:
        set_float_mode(IEEE_MODE)
    return scratch


cdef inline char* spare_room(Scratch* scratch) noexcept nogil:
    return &scratch.stage[STAGE_BYTES - SPARE_BYTES]


cdef inline void close_scratch(Scratch* scratch, bint streamed) noexcept nogil:
    if scratch.callers_mode != IEEE_MODE:
        set_float_mode(scratch.callers_mode)
    if streamed:
        stream_fence()
