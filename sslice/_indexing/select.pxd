from libc.stdint cimport int64_t

from sslice._indexing.index cimport MAX_RANK, Index

cdef struct Shape:
    int ndim
    Py_ssize_t lengths[MAX_RANK]

cdef struct Range:
    Py_ssize_t start
    Py_ssize_t count
    Py_ssize_t step

# An Index resolved against a shape: one range within each input axis, and the result's shape.
# The two differ only by axes of length 1.
cdef struct Selection:
    Shape shape
    Range ranges[MAX_RANK]

cdef int select(Selection* selection, const Index* index, int ndim, const Py_ssize_t* lengths) except -1
cdef Py_ssize_t checked_size(
    int ndim, const int64_t* lengths, Py_ssize_t itemsize, const char* operation
) except -1


cdef inline tuple shape_tuple(int ndim, const Py_ssize_t* lengths):
    cdef int axis
    return tuple([lengths[axis] for axis in range(ndim)])


cdef inline bint broadcasts_to(
    int ndim, const Py_ssize_t* lengths, int full_ndim, const Py_ssize_t* full
) noexcept:
    """Whether NumPy would broadcast the first shape to the second."""
    cdef int axis, spare = full_ndim - ndim
    if spare < 0:
        return False
    for axis in range(ndim):
        if lengths[axis] != 1 and lengths[axis] != full[spare + axis]:
            return False
    return True


cdef inline bint same_shape(
    int ndim, const Py_ssize_t* lengths, int other_ndim, const Py_ssize_t* other
) noexcept:
    cdef int axis
    if ndim != other_ndim:
        return False
    for axis in range(ndim):
        if lengths[axis] != other[axis]:
            return False
    return True
