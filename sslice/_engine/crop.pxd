from sslice._engine.loop cimport View
from sslice._indexing.boxes cimport BoxList
from sslice._kernels.job cimport Finish

# What the result holds where a constant pads it.
cdef struct Fill:
    char* values
    int axis  # of the result, along which they vary; -1 for none

cdef int crop(
    const View* source, const BoxList* boxes, const View* target, const Finish* finish, Fill fill
) except -1
