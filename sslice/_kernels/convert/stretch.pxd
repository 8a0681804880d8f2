# What the conversion's inner loops are given.

from libc.stdint cimport uint32_t, uint64_t

from sslice._kernels.lines cimport Lines
from sslice._kernels.loop cimport Axis
from sslice._kernels.plan.tables cimport Pattern
from sslice._kernels.vector cimport VECTOR, U32s, U64s, Vector, zeros

cdef enum:
    BLOCK = VECTOR  # The elements that the loop holds in registers at once.
    SLIM = 2  # A block is this many vectors of 16-bit lanes,
    NARROW = 4  # this many of 32-bit lanes,
    WIDE = 8  # or this many of 64-bit lanes.

# The scale and the offset of as many elements in a row as one inner loop can take.
cdef struct Stretch:
    Py_ssize_t count
    const char* values[2]  # NULL where there is none to apply.
    bint varies[2]  # It has a value for each element, and not one for all.
    Py_ssize_t phase  # The first element's place among those values.
    Py_ssize_t span  # The values start again after this many. A block's worth can be read from any place.

# Runs of items whose elements follow each other in a stretch. Each run is a block long or more.
cdef struct Runs:
    const char* source
    char* target
    Axis items  # An item is one element, unless the pattern says otherwise.
    Axis runs
    Py_ssize_t ahead
    const Pattern* pattern  # This and the next two are set only where each block is picked from the source.
    Lines lines
    int picked_size  # The bytes in an element of the source.


cdef inline Vector splat(bint wide, const char* value) noexcept nogil:
    """A vector full of one value, of 8 bytes if `wide` and otherwise of 4."""
    if wide:
        return <Vector>(<U64s>zeros() + (<const uint64_t*>value)[0])
    return <Vector>(<U32s>zeros() + (<const uint32_t*>value)[0])
