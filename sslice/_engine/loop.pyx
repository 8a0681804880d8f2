"""Reduce a selection of a strided array to the fewest nested loops.

`x[:, 2:6, ::-1]` of uint8 [5, 8, 3] becomes, as (count, source stride, target stride),
(3, -1, 1), (4, 3, 3), (5, 24, 12). With `[:, 2:6]` the first two vanish into one 12-byte item.
"""

from sslice._indexing.index cimport MAX_RANK, Index, read_basic
from sslice._indexing.select cimport Selection, select
from sslice._kernels.loop cimport Axis, magnitude


cdef inline void pair_axes(
    Loop* loop, const View* source, const Range* ranges, const View* target
) noexcept nogil:
    """List the axes longer than 1, which the source and the target have in the same order."""
    cdef Range chosen
    cdef Py_ssize_t stride, first = 0, dense_source = source.itemsize, dense_target = target.itemsize
    cdef int ndim = 0, target_axis = target.ndim
    for axis in range(source.ndim - 1, -1, -1):
        chosen = ranges[axis] if ranges else Range(0, source.lengths[axis], 1)
        stride = source.strides[axis] if source.strides else dense_source
        dense_source *= source.lengths[axis]
        first += chosen.start * stride
        if chosen.count == 1:
            continue
        loop.axes[ndim] = Axis(chosen.count, chosen.step * stride, dense_target)
        dense_target *= chosen.count
        if target.strides:
            target_axis -= 1
            while target.lengths[target_axis] == 1:
                target_axis -= 1
            loop.axes[ndim].target = target.strides[target_axis]
        ndim += 1
    loop.source_offset, loop.target_offset, loop.ndim = first, 0, ndim
    loop.item, loop.target_item, loop.cycle.count = source.itemsize, target.itemsize, 1


cdef void follow_target(Loop* loop) noexcept nogil:
    """Flip and sort the axes so that the loop writes upwards through memory."""
    cdef Axis axis
    cdef int place
    for i in range(loop.ndim):
        axis = loop.axes[i]
        if axis.target < 0:
            loop.source_offset += (axis.count - 1) * axis.source
            loop.target_offset += (axis.count - 1) * axis.target
            axis = Axis(axis.count, -axis.source, -axis.target)
        place = i
        while place and loop.axes[place - 1].target > axis.target:
            loop.axes[place] = loop.axes[place - 1]
            place -= 1
        loop.axes[place] = axis


cdef inline bint continues(const Axis* outer, const Axis* inner) noexcept nogil:
    return outer.source == inner.count * inner.source and outer.target == inner.count * inner.target


cdef void merge_axes(Loop* loop) noexcept nogil:
    """Merge each axis with the item or the axis inside it, where both sides carry on without a jump."""
    cdef Axis* axis
    cdef Axis* inner = NULL
    cdef Py_ssize_t item = loop.item, target_item = loop.target_item
    cdef int kept = 0
    for i in range(loop.ndim):
        axis = &loop.axes[i]
        if not inner and axis.source == item and axis.target == target_item:
            item, target_item = item * axis.count, target_item * axis.count
        elif inner and continues(axis, inner):
            inner.count *= axis.count
        else:
            inner = &loop.axes[kept]
            inner.count, inner.source, inner.target = axis.count, axis.source, axis.target
            kept += 1
    loop.item, loop.target_item, loop.ndim = item, target_item, kept


cdef void build_loop(Loop* loop, const View* source, const Range* ranges, const View* target) noexcept nogil:
    """`ranges` is NULL for the whole source. The selection must not be empty. No data is looked at."""
    pair_axes(loop, source, ranges, target)
    if target.strides:
        follow_target(loop)
    merge_axes(loop)


cdef Cycle find_cycle(const View* target, int axis) noexcept nogil:
    """How coefficients along an axis of the target, or -1 for none, come round in a loop that writes it."""
    if not 0 <= axis < target.ndim:
        return Cycle(1, 1, False)
    cdef Py_ssize_t strides[MAX_RANK]
    cdef Py_ssize_t repeat = 1
    list_strides(strides, target)
    for other in range(target.ndim):
        if magnitude(strides[other]) < magnitude(strides[axis]):
            repeat *= target.lengths[other]
    return Cycle(repeat, target.lengths[axis], strides[axis] < 0)


def describe(shape, Py_ssize_t itemsize, key):
    """Return the loop's item size and axes for a slice of a contiguous array, for tests and tuning."""
    cdef Py_ssize_t lengths[MAX_RANK]
    cdef Index index
    cdef Selection selection
    cdef Loop loop
    for axis, length in enumerate(shape[:MAX_RANK]):
        lengths[axis] = length
    cdef View view = View(NULL, len(shape[:MAX_RANK]), &lengths[0], NULL, itemsize)
    read_basic(&index, key)
    select(&selection, &index, view.ndim, lengths)
    build_loop(&loop, &view, selection.ranges, &view)
    return loop.item, [(step.count, step.source, step.target) for step in loop.axes[:loop.ndim]]
