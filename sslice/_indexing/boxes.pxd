cimport cython
cimport numpy as cnp
from libc.stdint cimport int64_t, uint32_t

from sslice._indexing.index cimport MAX_RANK
from sslice._indexing.select cimport Shape

cdef enum Padding:
    NO_PADDING
    CONSTANT
    EDGE
    REFLECT
    WRAP

# Boxes of one size, checked against a shape.
cdef struct BoxList:
    Py_ssize_t count
    Shape batch  # begin's leading axes
    Shape box  # a length for each axis of the input, 1 where it is dropped
    int result_axes[MAX_RANK]  # where each axis of the input is in the result, or -1
    int named  # how many axes `begin` has an entry for
    int axes[MAX_RANK]  # and which
    const int64_t* begins  # `named` for each box, none far outside the input
    const uint32_t* flips  # for each box, or NULL: bit i reverses it along flipped_axes[i]
    int flipped
    int flipped_axes[MAX_RANK]
    Padding padding
    Py_ssize_t outside_count
    const char* outside  # for each box, whether it is over an edge; NULL if none is


@cython.final
@cython.no_gc
cdef class Boxes:
    cdef BoxList list
    cdef Shape shape  # of the result
    cdef cnp.ndarray begin  # our own copies, which no other thread can change once they are checked
    cdef cnp.ndarray flip
    cdef cnp.ndarray flip_bits
    cdef cnp.ndarray outside
    cdef bint is_unsigned
    cdef bint has_entries  # begin has a last axis with an entry for each size
    cdef int64_t sizes[MAX_RANK]  # -1 for None
    cdef int64_t given_axes[MAX_RANK]

    cdef int read_sizes(self, size, axes) except -1
    cdef int read_begin(self, begin) except -1
    cdef int read_flip(self, flip) except -1
    cdef int resolve(self, int ndim, const Py_ssize_t* lengths, Py_ssize_t itemsize) except -1
    cdef int place_axes(self, int ndim, const Py_ssize_t* lengths, Py_ssize_t itemsize) except -1
    cdef int check_entry(self, int entry, Py_ssize_t length) except -1
    cdef int64_t near_begin(self, int64_t begin, Py_ssize_t size, Py_ssize_t length) noexcept
    cdef int refuse_box(self, Py_ssize_t box, int entry, Py_ssize_t length) except -1
    cdef int pack_flips(self) except -1


cdef inline Py_ssize_t period_of(Padding padding, Py_ssize_t length) noexcept nogil:
    """After which a reflected or a wrapped axis repeats."""
    return max(2 * length - 2, 1) if padding == REFLECT else length
