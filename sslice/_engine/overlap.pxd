from sslice._engine.loop cimport View
from sslice._kernels.loop cimport Loop

cdef enum Overlap:
    FAILED
    APART
    IN_PLACE  # each element is written where it is read
    SHIFTED  # or at one and the same distance from there
    TANGLED

cdef Overlap find_overlap(const Loop* loop, const char* source, const char* target) except FAILED
cdef bint views_overlap(const View* first, const View* second) except -1
cdef int refuse_self_overlap(const View* target) except -1
