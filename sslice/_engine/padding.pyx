"""Padding as more of the same copies: a fill or an edge has a step of 0, and a reflection one of -1.

The pieces differ from box to box, so they get no job. They are small, and lie in the cache.
"""

from sslice._engine.loop cimport build_loop
from sslice._indexing.boxes cimport CONSTANT, EDGE, REFLECT, period_of
from sslice._kernels.dispatch cimport kernels
from sslice._kernels.loop cimport Loop


cdef Range next_piece(Padding padding, Py_ssize_t at, Py_ssize_t most, Py_ssize_t length) noexcept nogil:
    """The longest range of an axis that gives up to `most` values of the padded axis, from `at` on."""
    if padding == CONSTANT or padding == EDGE or length == 1:
        if at < 0:
            return Range(0, min(most, -at), 0)
        if at >= length:
            return Range(length - 1, most, 0)
    elif not 0 <= at < length:
        period = period_of(padding, length)
        at = (at % period + period) % period
        if padding == REFLECT and at >= length:
            return Range(period - at, min(most, period - at), -1)
    return Range(at, min(most, length - at), 1)


cdef inline void move(const View* source, const Range* ranges, const View* target) noexcept nogil:
    cdef Loop loop
    build_loop(&loop, source, ranges, target)
    kernels.move(&loop, source.data, target.data)


cdef void move_pieces(
    const View* source, const Cell* cell, Padding padding, View piece, Range* ranges, int axis
) noexcept nogil:
    """Each piece along `axis` and the axes after it. Those before it are chosen already."""
    cdef Py_ssize_t* lengths = <Py_ssize_t*>piece.lengths
    cdef Py_ssize_t done
    cdef Range chosen
    cdef bint wanted
    while axis < source.ndim:
        done = 0
        while True:
            left = cell.lengths[axis] - done
            chosen = next_piece(padding, cell.starts[axis] + done, left, source.lengths[axis])
            ranges[axis], lengths[axis] = chosen, chosen.count
            done += chosen.count
            wanted = chosen.step != 0 or padding != CONSTANT
            if done == cell.lengths[axis]:
                break
            if wanted:
                move_pieces(source, cell, padding, piece, ranges, axis + 1)
            piece.data += chosen.count * piece.strides[axis]
        if not wanted:
            return
        axis += 1
    move(source, ranges, &piece)


cdef void assemble(const View* source, const Cell* cell, Padding padding, const View* target) noexcept nogil:
    """Copy a padded cell, unflipped. What a constant would pad is left as it is."""
    cdef Range ranges[MAX_RANK]
    cdef Py_ssize_t lengths[MAX_RANK]
    cdef View piece = View(target.data, target.ndim, &lengths[0], target.strides, target.itemsize)
    move_pieces(source, cell, padding, piece, ranges, 0)


cdef void fill_margins(
    const View* source, const Cell* cell, const View* values, const View* target
) noexcept nogil:
    """Write `values` wherever the cell is outside the source: a slab at each end of each axis in turn."""
    cdef Py_ssize_t lengths[MAX_RANK]
    cdef Py_ssize_t before, after, length
    cdef View pad = View(values.data, target.ndim, &lengths[0], values.strides, target.itemsize)
    cdef View slab = View(target.data, target.ndim, &lengths[0], target.strides, target.itemsize)
    for axis in range(target.ndim):
        lengths[axis] = cell.lengths[axis]
    for axis in range(target.ndim):
        length = lengths[axis]
        before = min(max(-cell.starts[axis], 0), length)
        after = min(max(cell.starts[axis] + length - source.lengths[axis], 0), length - before)
        if cell.flipped[axis]:
            before, after = after, before
        if before:
            lengths[axis] = before
            move(&pad, NULL, &slab)
        if after:
            lengths[axis] = after
            advance(&pad, &slab, axis, length - after)
            move(&pad, NULL, &slab)
            advance(&pad, &slab, axis, after - length)
        lengths[axis] = length - before - after
        if not lengths[axis]:
            return
        advance(&pad, &slab, axis, before)


cdef inline void advance(View* first, View* second, int axis, Py_ssize_t count) noexcept nogil:
    first.data += count * first.strides[axis]
    second.data += count * second.strides[axis]
