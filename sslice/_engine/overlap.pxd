from sslice._engine.view cimport View
from sslice._kernels.loop cimport Loop
from sslice._kernels.tile cimport Addresses

cdef enum Overlap:
    FAILED
    APART
    IN_PLACE  # Each element is written where it is read.
    SHIFTED  # Each is written at one and the same distance from there.
    TANGLED

cdef Overlap find_overlap(const Loop* loop, const Addresses* addresses) except FAILED
cdef bint views_overlap(const View* first, const View* second) except -1
cdef int refuse_self_overlap(const View* target) except -1
