# What the conversion's inner loops are given.

from cpython.pyport cimport PY_SSIZE_T_MAX
from libc.stdint cimport uint32_t, uint64_t

from sslice._kernels.lines cimport Lines
from sslice._kernels.loop cimport SCALE, Axis, Broadcast
from sslice._kernels.plan.tables cimport Pattern
from sslice._kernels.steps cimport coefficient_size
from sslice._kernels.tile cimport Tile
from sslice._kernels.vector cimport VECTOR, F32s, U32s, U64s, Vector, zeros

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
    const Py_ssize_t* starts  # If set, a sum's runs are the boxes of a Series, which share the stretch.
    const Pattern* pattern  # This and the next two are set only where each block is picked from the source.
    Lines lines
    int picked_size  # The bytes in an element of the source.


cdef inline Vector splat(bint wide, const char* value) noexcept nogil:
    """A vector full of one value, of 8 bytes if `wide` and otherwise of 4."""
    if wide:
        return <Vector>(<U64s>zeros() + (<const uint64_t*>value)[0])
    return <Vector>(<U32s>zeros() + (<const uint32_t*>value)[0])


cdef inline F32s float_coefficient(const Stretch* stretch, int which) noexcept nogil:
    """A stretch's one scale or offset in every lane, or else one that changes nothing, not even a -0."""
    if stretch.values[which]:
        return <F32s>splat(False, stretch.values[which])
    return <F32s>zeros() + <float>1 if which == SCALE else -<F32s>zeros()


cdef inline void start_stretch(Stretch* stretch, const Tile* tile, Py_ssize_t count) noexcept nogil:
    """Give `count` elements the coefficients of the loop's first."""
    stretch.count = count
    stretch.phase = 0
    stretch.span = PY_SSIZE_T_MAX
    for which in range(2):
        stretch.values[which] = tile.addresses.coefficients[which]
        stretch.varies[which] = False


cdef inline void seek(Stretch* stretch, const Tile* tile, int axis, Py_ssize_t number) noexcept nogil:
    """Move the coefficients on to the `number`th index of the broadcast's axes from `axis` outwards."""
    cdef const Broadcast* broadcast = &tile.job.loop.broadcast
    cdef int size = coefficient_size(&tile.job.plan.conversion)
    cdef Py_ssize_t index
    while number and axis < broadcast.ndim:
        if number < broadcast.axes[axis].count:  # This spares a division.
            index = number
            number = 0
        else:
            index = number % broadcast.axes[axis].count
            number //= broadcast.axes[axis].count
        for which in range(2):
            if broadcast.varies[which]:
                stretch.values[which] += index * broadcast.axes[axis].strides[which] * size
        axis += 1
