# Find the scale and the offset of each element, for as long a stretch of elements as one loop can take.
#
# A coefficient that serves many elements in a row is held in a register. Otherwise there is one for each
# element in memory: in the caller's own array where that has a long run, or else in the thread's expansion.

from cpython.pyport cimport PY_SSIZE_T_MAX
from libc.string cimport memcpy

from sslice._indexing.index cimport MAX_RANK
from sslice._kernels.checks cimport expect, trailing_zeros
from sslice._kernels.convert.stretch cimport BLOCK, Stretch, seek, splat, start_stretch
from sslice._kernels.loop cimport OFFSET, SCALE, Broadcast, BroadcastAxis, is_constant
from sslice._kernels.scratch cimport EXPANSION_BYTES, MAX_EXPANDED_AXES, Expansion
from sslice._kernels.steps cimport LONG_REPEAT, coefficient_size
from sslice._kernels.tile cimport Tile
from sslice._kernels.vector cimport VECTOR, store


cdef inline void write_out(
    int size, char* expanded, const char* values, const BroadcastAxis* axes, int ndim, int which,
    Py_ssize_t position, Py_ssize_t count,
) noexcept nogil:
    """Write a value for each of `count` elements from `position`, and up to a vector more."""
    cdef Py_ssize_t indices[MAX_RANK]
    cdef Py_ssize_t stride = axes[0].strides[which] * size, length, at
    cdef char* end = expanded + count * size
    for axis in range(ndim):
        indices[axis] = position % axes[axis].count
        position //= axes[axis].count
        values += indices[axis] * axes[axis].strides[which] * size
    while expanded < end:
        length = min(axes[0].count - indices[0], (end - expanded) // size)
        if stride == 0:
            for at in range((length * size - 1) // VECTOR + 1):
                store(expanded + at * VECTOR, splat(size == 8, values))
        else:
            for at in range(length):
                memcpy(expanded + at * size, values + at * stride, size)
        expanded += length * size
        values -= indices[0] * stride
        indices[0] = 0
        for axis in range(1, ndim):
            indices[axis] += 1
            if indices[axis] < axes[axis].count:
                values += axes[axis].strides[which] * size
                break
            values -= (indices[axis] - 1) * axes[axis].strides[which] * size
            indices[axis] = 0


cdef void expand(
    const Stretch* stretch, const Tile* tile, int ndim, Py_ssize_t period, Py_ssize_t position,
    Py_ssize_t count,
) noexcept nogil:
    """Write out the coefficients that vary, along `ndim` inner axes. They repeat after `period` elements."""
    cdef const Broadcast* broadcast = &tile.job.loop.broadcast
    cdef int size = coefficient_size(&tile.job.plan.conversion)
    cdef Py_ssize_t written
    expect(count * size + VECTOR <= EXPANSION_BYTES, "coefficients overrun their expansion")
    for which in range(2):
        if not broadcast.varies[which]:
            continue
        expanded = &tile.addresses.scratch.expansion.values[which][0]
        written = min(count, period)
        if size == 4:
            write_out(4, expanded, stretch.values[which], &broadcast.axes[0], ndim, which, position, written)
        else:
            write_out(8, expanded, stretch.values[which], &broadcast.axes[0], ndim, which, position, written)
        while written < count:
            memcpy(expanded + written * size, expanded, min(written, count - written) * size)
            written *= 2


cdef inline void use_expansion(Stretch* stretch, const Tile* tile) noexcept nogil:
    for which in range(2):
        if tile.job.loop.broadcast.varies[which]:
            stretch.values[which] = &tile.addresses.scratch.expansion.values[which][0]
            stretch.varies[which] = True


cdef inline bint holds(
    const Expansion* expansion, const Stretch* stretch, const Broadcast* broadcast, int ndim
) noexcept nogil:
    if expansion.ndim != ndim:
        return False
    for which in range(2):
        if expansion.origins[which] != (stretch.values[which] if broadcast.varies[which] else NULL):
            return False
        for axis in range(ndim):
            if expansion.axes[axis].count != broadcast.axes[axis].count:
                return False
            if expansion.axes[axis].strides[which] != broadcast.axes[axis].strides[which]:
                return False
    return True


cdef inline void find_periodic(
    Stretch* stretch, const Tile* tile, int ndim, Py_ssize_t period, Py_ssize_t room, Py_ssize_t position
) noexcept nogil:
    """A short pattern along `ndim` inner axes repeats many times, as the channels of pixels do."""
    cdef const Broadcast* broadcast = &tile.job.loop.broadcast
    cdef Expansion* expansion = &tile.addresses.scratch.expansion
    if ndim < broadcast.ndim:
        repeats = period * broadcast.axes[ndim].count
        stretch.count = min(stretch.count, repeats - position % repeats)
        seek(stretch, tile, ndim + 1, position // repeats)
    if not holds(expansion, stretch, broadcast, ndim):
        expect(ndim <= MAX_EXPANDED_AXES, "an expansion has too many axes")
        expansion.ndim = ndim
        memcpy(expansion.axes, &broadcast.axes[0], ndim * sizeof(BroadcastAxis))
        for which in range(2):
            expansion.origins[which] = stretch.values[which] if broadcast.varies[which] else NULL
        # The span is whole vectors too, if there is room, so that loads which start aligned stay so.
        lanes = VECTOR // coefficient_size(&tile.job.plan.conversion)
        span = period * max(lanes >> trailing_zeros(period), 1)
        span = span if span <= room else period
        expansion.span = span * ((BLOCK - 1) // span + 1)
        expand(stretch, tile, ndim, period, 0, expansion.span + BLOCK)
    stretch.span = expansion.span
    stretch.phase = position % expansion.span if position else 0
    use_expansion(stretch, tile)


cdef void find_varying(Stretch* stretch, const Tile* tile, Py_ssize_t position) noexcept nogil:
    cdef const Broadcast* broadcast = &tile.job.loop.broadcast
    cdef const BroadcastAxis* inner = &broadcast.axes[0]
    cdef Py_ssize_t along = inner.count - (position if position < inner.count else position % inner.count)
    if is_constant(inner) and inner.count >= LONG_REPEAT:
        stretch.count = min(stretch.count, along)
        seek(stretch, tile, 0, position)
        return

    cdef Py_ssize_t size = coefficient_size(&tile.job.plan.conversion), period = 1
    cdef Py_ssize_t room = ((EXPANSION_BYTES - VECTOR) >> trailing_zeros(size)) - BLOCK
    cdef int ndim = 0
    while ndim < broadcast.ndim and period * broadcast.axes[ndim].count <= room:
        period *= broadcast.axes[ndim].count
        ndim += 1
    cdef bint is_periodic = ndim and (ndim == broadcast.ndim or is_constant(&broadcast.axes[ndim]))
    cdef bint has_runs = inner.count >= BLOCK and inner.strides[SCALE] | inner.strides[OFFSET] == 1
    if has_runs and min(stretch.count, along) >= BLOCK and (stretch.count <= along or not is_periodic):
        stretch.count = min(stretch.count, along)
        seek(stretch, tile, 0, position)
        for which in range(2):
            stretch.varies[which] = inner.strides[which] != 0
    elif is_periodic:
        find_periodic(stretch, tile, ndim, period, room, position)
    else:
        if has_runs:  # One block gets past the end of the caller's run.
            stretch.count = min(stretch.count, BLOCK)
        elif stretch.count > room + BLOCK:
            stretch.count = room - room % BLOCK
        tile.addresses.scratch.expansion.ndim = 0
        expand(stretch, tile, broadcast.ndim, PY_SSIZE_T_MAX, position, max(stretch.count, BLOCK))
        use_expansion(stretch, tile)


cdef inline void find_stretch(
    Stretch* stretch, const Tile* tile, Py_ssize_t position, Py_ssize_t count
) noexcept nogil:
    """The coefficients of the first of `count` elements from `position`, and of as many more as can be."""
    start_stretch(stretch, tile, count)
    if tile.job.loop.broadcast.ndim:
        find_varying(stretch, tile, position)
