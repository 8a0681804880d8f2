from sslice._engine.loop cimport View
from sslice._indexing.boxes cimport Padding
from sslice._indexing.index cimport MAX_RANK
from sslice._indexing.select cimport Range

# A part of a box, and where it lies in the input, of which it may be partly or wholly outside.
cdef struct Cell:
    Py_ssize_t starts[MAX_RANK]
    Py_ssize_t lengths[MAX_RANK]
    bint flipped[MAX_RANK]

cdef Range next_piece(Padding padding, Py_ssize_t at, Py_ssize_t most, Py_ssize_t length) noexcept nogil
cdef void assemble(const View* source, const Cell* cell, Padding padding, const View* target) noexcept nogil
cdef void fill_margins(
    const View* source, const Cell* cell, const View* values, const View* target
) noexcept nogil
