# Boxes that alternate within a vector of the target, built by one shuffle that reads them all.
#
# Three planes of [h, w], stacked along a last axis, are one loop of h * w items of 3 elements. Each byte of
# an item is traced to its plane, and the planner makes a pattern of that.

from libc.stdlib cimport free, malloc

from sslice._engine.axes cimport build_broadcast
from sslice._engine.batch cimport Batch
from sslice._engine.frame cimport Box, Frame, FrameAxis, locate_box
from sslice._engine.running cimport plan_and_check, run_job
from sslice._engine.schedule cimport Schedule, SharedPlan
from sslice._engine.view cimport count_elements
from sslice._kernels.loop cimport Axis, Loop, magnitude
from sslice._kernels.plan.job cimport Usage
from sslice._kernels.plan.tables cimport MAX_JOINED, MAX_TAPS, JoinedItem
from sslice._kernels.tile cimport Addresses

cdef enum:
    JOINED_ITEMS = 128  # This many items pay for building a pattern.

cdef struct Interleaving:
    int inner  # The frame's axes below this lie within an item.
    int outer  # Those from `inner` up to this are the loop's. The rest have one element.
    Py_ssize_t pitch  # The target's bytes in an item.
    JoinedItem item
    const char* sources[MAX_TAPS]
    Box box
    SharedPlan shared


cdef int find_source(Interleaving* joined, const Box* box, const char* data) noexcept:
    """The number of a box's source, or -1 if there are too many. Channels of one array share a source."""
    cdef JoinedItem* item = &joined.item
    cdef int axes = joined.outer - joined.inner
    cdef bint is_same
    for number in range(item.count):
        is_same = magnitude(data - joined.sources[number]) < magnitude(box.sides[joined.inner].stride)
        for i in range(axes):
            is_same &= item.strides[number][i] == box.sides[joined.inner + i].stride
        if is_same:
            return number
    if item.count == MAX_TAPS:
        return -1
    joined.sources[item.count] = data
    for i in range(axes):
        item.strides[item.count][i] = box.sides[joined.inner + i].stride
    item.count += 1
    return item.count - 1


cdef bint trace_box(Interleaving* joined, const Box* box) noexcept:
    """Say where each byte comes from that this box gives to an item."""
    cdef const char* data = box.array
    cdef Py_ssize_t elements = 1, rest, read, written
    cdef Py_ssize_t size = box.recipe.source_size, target_size = box.recipe.target_size
    for axis in range(box.ndim):
        data += box.sides[axis].start * box.sides[axis].stride
        elements *= box.sides[axis].length if axis < joined.inner else 1
    cdef int source = find_source(joined, box, data)
    if source < 0:
        return False
    for element in range(elements):
        rest = element
        read = data - joined.sources[source]
        written = box.place.packed
        for axis in range(joined.inner):
            read += rest % box.sides[axis].length * box.sides[axis].stride
            written += rest % box.sides[axis].length * box.sides[axis].per_index.packed
            rest //= box.sides[axis].length
        if written >= joined.pitch or written % target_size:
            return False
        for byte in range(size):
            joined.item.source_of[written // target_size * size + byte] = source
            joined.item.offset_of[written // target_size * size + byte] = read + byte
    return True


cdef void build_outer_loop(Loop* loop, Interleaving* joined, const Frame* frame) noexcept:
    """The axes outside the item, merged where every source allows. The sources' strides then follow them."""
    cdef const FrameAxis* axis
    cdef JoinedItem* item = &joined.item
    cdef Axis* last = &loop.axes[0]
    cdef bint merges
    loop.ndim = 0
    for i in range(joined.outer - joined.inner):
        axis = &frame.axes[joined.inner + i]
        merges = loop.ndim > 0 and axis.target == last.count * last.target
        for source in range(item.count):
            stride = item.strides[source][i]
            merges = merges and stride == last.count * item.strides[source][loop.ndim - 1]
            item.strides[source][loop.ndim] = stride
        if merges:
            last.count *= axis.given.length.values[0]
        else:
            last = &loop.axes[loop.ndim]
            last[0] = Axis(axis.given.length.values[0], 0, axis.target)
            loop.ndim += 1
    for source in range(item.count):
        item.strides[source][loop.ndim] = 0


cdef bint find_item(Interleaving* joined, const Frame* frame) noexcept:
    """Whether the target is a long row of short items with no gaps, each of which has some of every box."""
    cdef const FrameAxis* axis
    cdef const Batch* batch = frame.batch
    cdef Py_ssize_t items = 1, pitch = frame.numbering[0].count * frame.numbering[0].per_index.packed
    joined.inner = joined.outer = 0
    for i in range(frame.kept):
        axis = &frame.axes[i]
        if axis.given.length.step == 0 and axis.given.length.values[0] == 1:
            break
        if axis.target <= 0:
            return False
        joined.outer += 1
        if axis.target < pitch:
            joined.inner += 1
        else:
            items *= axis.given.length.values[0]
    joined.pitch = pitch
    if items < JOINED_ITEMS or frame.axes[joined.inner].target != pitch:
        return False
    cdef Py_ssize_t elements = count_elements(&batch.packed) // items
    return elements * batch.packed.itemsize == pitch and elements * batch.recipes.source_size <= MAX_JOINED


cdef bint interleave(Interleaving* joined, const Schedule* schedule, bint may_wait) except -1:
    cdef const Frame* frame = &schedule.frame
    cdef const Batch* batch = frame.batch
    cdef Loop* loop = &joined.shared.job.loop
    joined.item.count = 0
    for number in range(batch.count):
        locate_box(&joined.box, frame, number)
        if not trace_box(joined, &joined.box):
            return False
    build_outer_loop(loop, joined, frame)
    loop.target_item = joined.pitch
    loop.item = joined.pitch // batch.recipes.target_size * batch.recipes.source_size

    cdef Usage usage = schedule.usage
    cdef Addresses addresses
    usage.pieces = 1
    usage.divided = True
    usage.joined = &joined.item
    addresses.source = joined.sources[0]
    addresses.target = batch.packed.data
    addresses.ahead = 0
    addresses.joined = &joined.item
    addresses.sources = joined.sources
    build_broadcast(&loop.broadcast, &addresses, &batch.packed, batch.recipes, batch.coefficient_strides)
    if not plan_and_check(&joined.shared.plan, &joined.shared.job, &batch.recipes.finish, &usage):
        return False
    run_job(&joined.shared.job, &addresses, may_wait)
    return True


cdef inline bint try_interleaving(const Schedule* schedule, bint may_wait) except -1:
    cdef const Frame* frame = &schedule.frame
    cdef const Batch* batch = frame.batch
    if batch.backward or schedule.marks or batch.recipe.step or frame.numbering_count > 1:
        return False
    cdef Py_ssize_t pitch = frame.numbering[0].count * frame.numbering[0].per_index.packed
    if pitch <= 0 or pitch > MAX_JOINED * batch.packed.itemsize:
        return False
    if count_elements(&batch.packed) * batch.packed.itemsize < JOINED_ITEMS * pitch:
        return False
    cdef Interleaving* joined = <Interleaving*>malloc(sizeof(Interleaving))
    if not joined:
        raise MemoryError()
    try:
        return find_item(joined, frame) and interleave(joined, schedule, may_wait)
    finally:
        free(joined)
