from sslice._engine.loop cimport Loop

cdef enum Overlap:
    FAILED
    APART
    IN_PLACE  # each element is written where it is read
    TANGLED

cdef Overlap find_overlap(const Loop* loop) except FAILED
