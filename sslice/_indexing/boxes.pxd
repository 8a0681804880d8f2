cimport cython
cimport numpy as cnp
from libc.stdint cimport int64_t

from sslice._indexing.index cimport MAX_RANK
from sslice._indexing.pad_modes cimport Padding
from sslice._indexing.per_box cimport Flips, PerBox
from sslice._indexing.select cimport Shape


@cython.final
@cython.no_gc
cdef class Boxes:
    cdef const char* operation  # For messages, such as "crop: ".
    cdef Padding padding
    cdef Py_ssize_t count
    cdef int named  # `begin` has an entry for this many axes.
    cdef bint has_entries  # It has a last axis for those entries, since `size` is no single number.
    cdef int64_t sizes[MAX_RANK]  # -1 stands for None.
    cdef int64_t axes[MAX_RANK]  # From the start, once the boxes are resolved.

    # These are our own copies, which no other thread can change once they are checked.
    cdef int64_t* begins  # `named` for each box.
    cdef Shape begin_shape
    cdef bint is_unsigned
    cdef int64_t few_begins[MAX_RANK]  # A flat list goes here, and anything else into an array.
    cdef cnp.ndarray many_begins
    cdef cnp.ndarray flips  # Each of these is None, or has one value, or has one for each of `begins`.
    cdef cnp.ndarray lows
    cdef cnp.ndarray highs

    cdef Shape shape  # Of the boxes side by side.
    cdef int entries[MAX_RANK]  # For each axis of the array, its entry in `begin`, or -1.

    cdef int read_sizes(self, size, axes) except -1
    cdef int read_begin(self, begin) except -1
    cdef int read_bounds(self, bounds) except -1
    cdef int resolve(self, int ndim, const Py_ssize_t* lengths, Py_ssize_t itemsize) except -1
    cdef int place_axes(self, int ndim, const Py_ssize_t* lengths, Py_ssize_t itemsize) except -1
    cdef int check_entry(self, int entry, Py_ssize_t length) except -1
    cdef int check_each_box(self, int entry, PerBox lows, PerBox highs, Py_ssize_t length) except -1
    cdef int refuse_box(self, Py_ssize_t box, int entry, Py_ssize_t low, Py_ssize_t high) except -1
    cdef str name_box(self, Py_ssize_t box)

cdef Boxes read_boxes(const char* operation, begin, size, axes, flip, bounds, Padding padding)
cdef cnp.ndarray read_integer_array(values, const char* operation, str name)
cdef cnp.ndarray read_flips(flip, const char* operation, const Shape* shape)
cdef cnp.ndarray own_broadcast(
    cnp.ndarray array, int type_number, const Shape* shape, const char* operation, str name
)


cdef inline PerBox numbers_in(cnp.ndarray array, int entry, int entries) noexcept:
    """One entry's numbers in an array that `own_broadcast` made."""
    if cnp.PyArray_SIZE(array) == 1:
        return PerBox(<Py_ssize_t*>array.data, 0)
    return PerBox(<Py_ssize_t*>array.data + entry, entries)


cdef inline Flips flips_in(cnp.ndarray array, int entry, int entries) noexcept:
    """The same for what `read_flips` returns."""
    cdef Py_ssize_t size = 0 if array is None else cnp.PyArray_SIZE(array), at = entry
    if size == 1 and array.data[0]:
        return Flips(array.data, 0)
    while size > 1 and at < size:
        if array.data[at]:
            return Flips(array.data + entry, entries)
        at += entries
    return Flips(NULL, 0)
