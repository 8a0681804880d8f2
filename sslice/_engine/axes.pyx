"""Reduce a selection of a strided array to the fewest nested loops.

`x[:, 2:6, ::-1]` of uint8 [5, 8, 3] becomes, as (count, source stride, target stride),
(3, -1, 1), (4, 3, 3), (5, 24, 12). With `[:, 2:6]` the first two vanish into one 12-byte item.
"""

from sslice._engine.finishing cimport coefficient_at
from sslice._engine.view cimport list_strides
from sslice._indexing.index cimport MAX_RANK, Index, read_basic
from sslice._indexing.select cimport Selection, select
from sslice._kernels.loop cimport (
    OFFSET,
    SCALE,
    Axis,
    end_broadcast,
    extend_broadcast,
    extend_loop,
    magnitude,
    start_loop,
)


cdef void build_loop(
    Loop* loop, Addresses* addresses, const View* source, const Range* ranges, const View* target
) noexcept nogil:
    """Fill in the loop, and the addresses of its first item. No data is looked at.

    `ranges` is NULL for the whole source, and selects at least one element. The target has the axes of the
    selection that are longer than 1, in the same order.
    """
    cdef Range chosen
    cdef Py_ssize_t stride, first = 0, dense_source = source.itemsize, dense_target = target.itemsize
    cdef int target_axis = target.ndim
    start_loop(loop, source.itemsize, target.itemsize)
    for axis in range(source.ndim - 1, -1, -1):
        chosen = ranges[axis] if ranges else Range(0, source.lengths[axis], 1)
        stride = source.strides[axis] if source.strides else dense_source
        dense_source *= source.lengths[axis]
        first += chosen.start * stride
        if chosen.count == 1:
            continue
        if target.strides:  # The axes can be merged only once they are sorted.
            target_axis -= 1
            while target.lengths[target_axis] == 1:
                target_axis -= 1
            loop.axes[loop.ndim] = Axis(chosen.count, chosen.step * stride, target.strides[target_axis])
            loop.ndim += 1
        else:
            extend_loop(loop, chosen.count, chosen.step * stride, dense_target)
            dense_target *= chosen.count
    addresses.source = source.data + first
    addresses.target = target.data
    if target.strides:
        follow_target(loop, addresses)
        merge_axes(loop)


cdef void follow_target(Loop* loop, Addresses* addresses) noexcept nogil:
    """Flip and sort the axes so that the loop writes upwards through memory."""
    cdef Axis axis
    cdef int place
    for i in range(loop.ndim):
        axis = loop.axes[i]
        if axis.target < 0:
            addresses.source += (axis.count - 1) * axis.source
            addresses.target += (axis.count - 1) * axis.target
            axis = Axis(axis.count, -axis.source, -axis.target)
        place = i
        while place and loop.axes[place - 1].target > axis.target:
            loop.axes[place] = loop.axes[place - 1]
            place -= 1
        loop.axes[place] = axis


cdef void merge_axes(Loop* loop) noexcept nogil:
    cdef int ndim = loop.ndim
    loop.ndim = 0
    for i in range(ndim):
        extend_loop(loop, loop.axes[i].count, loop.axes[i].source, loop.axes[i].target)


cdef void build_broadcast(
    Broadcast* broadcast, Addresses* addresses, const View* target, const Recipe* recipe,
    const CoefficientStrides* strides,
) noexcept nogil:
    """Say how the coefficients come round in a loop that writes all of `target`, and where they start."""
    cdef Py_ssize_t target_strides[MAX_RANK]
    cdef int order[MAX_RANK]
    cdef Py_ssize_t first[2]
    cdef int place, direction
    broadcast.ndim = 0
    first[SCALE] = first[OFFSET] = 0
    if strides:
        list_strides(target_strides, target)
        for i in range(target.ndim):
            axis = target.ndim - 1 - i
            place = i
            while place and magnitude(target_strides[order[place - 1]]) > magnitude(target_strides[axis]):
                order[place] = order[place - 1]
                place -= 1
            order[place] = axis
        for i in range(target.ndim):
            axis = order[i]
            count = target.lengths[axis]
            direction = -1 if target_strides[axis] < 0 else 1
            for which in range(2 if direction < 0 else 0):
                first[which] += (count - 1) * strides.of[which][axis]
            scale, offset = strides.of[SCALE][axis], strides.of[OFFSET][axis]
            extend_broadcast(broadcast, count, direction * scale, direction * offset)
        end_broadcast(broadcast)
    for which in range(2):
        addresses.coefficients[which] = coefficient_at(recipe, which, first[which])


def describe(shape, Py_ssize_t itemsize, key):
    """Return the loop's item size and axes for a slice of a contiguous array, for tests and tuning."""
    cdef Py_ssize_t lengths[MAX_RANK]
    cdef Index index
    cdef Selection selection
    cdef Loop loop
    cdef Addresses addresses
    for axis, length in enumerate(shape[:MAX_RANK]):
        lengths[axis] = length
    cdef View view = View(NULL, len(shape[:MAX_RANK]), &lengths[0], NULL, itemsize)
    read_basic(&index, key)
    select(&selection, &index, view.ndim, lengths)
    build_loop(&loop, &addresses, &view, selection.ranges, &view)
    return loop.item, [(step.count, step.source, step.target) for step in loop.axes[:loop.ndim]]
