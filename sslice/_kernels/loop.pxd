# The nested loops that move one piece of a call. `_engine/axes.pyx` builds them.

from sslice._indexing.index cimport MAX_RANK

cdef enum:
    MAX_AXES = MAX_RANK + 1  # Cutting a long item into tiles takes one more axis.
    LANE = 16  # The bytes in the narrowest vector.
    LINE = 64  # The bytes in a cache line.

# The places of the two coefficients, wherever an array has an entry for each.
cdef enum:
    SCALE = 0
    OFFSET = 1

cdef struct Axis:
    Py_ssize_t count
    Py_ssize_t source  # Strides, in bytes.
    Py_ssize_t target

cdef struct BroadcastAxis:
    Py_ssize_t count
    Py_ssize_t strides[2]  # In coefficients.

# Which scale and offset each element gets. An element's position, its number in the order of the loop,
# survives any merging of the loop's axes. Written in the mixed radix of these axes, innermost first, it
# gives the coefficients' indices. A scale of shape (3, 1, 1) on a result of shape (8, 3, 32, 32) has the
# axes (count 1024, stride 0) and (count 3, stride 1), after which the positions wrap round.
cdef struct Broadcast:
    int ndim  # 0 if every element gets the same.
    bint varies[2]
    BroadcastAxis axes[MAX_RANK]

# The fewest nested loops, innermost first, in the order of the target's memory.
# As built, every count is 2 or more and no target stride is negative.
cdef struct Loop:
    Py_ssize_t item  # The source's bytes in a run of elements that is contiguous on both sides.
    Py_ssize_t target_item  # The target's bytes in the same run.
    int ndim
    Axis axes[MAX_AXES]
    Broadcast broadcast


cdef inline Py_ssize_t magnitude(Py_ssize_t stride) noexcept nogil:
    return -stride if stride < 0 else stride


cdef inline Axis axis_at(const Loop* loop, int number) noexcept nogil:
    """Past its own axes, a loop has any number of length 1."""
    return loop.axes[number] if number < loop.ndim else Axis(1, 0, 0)


cdef inline Py_ssize_t count_items(const Loop* loop) noexcept nogil:
    cdef Py_ssize_t items = 1
    for i in range(loop.ndim):
        items *= loop.axes[i].count
    return items


cdef inline bint is_dense(const Loop* loop, bint in_target) noexcept nogil:
    """Whether the items follow each other on one side, with no gaps."""
    cdef Py_ssize_t span = loop.target_item if in_target else loop.item
    for i in range(loop.ndim):
        if (loop.axes[i].target if in_target else loop.axes[i].source) != span:
            return False
        span *= loop.axes[i].count
    return True


cdef inline void start_loop(Loop* loop, Py_ssize_t source_size, Py_ssize_t target_size) noexcept nogil:
    """Make a loop over one element, for `extend_loop` to wrap in axes."""
    loop.item = source_size
    loop.target_item = target_size
    loop.ndim = 0
    loop.broadcast.ndim = 0


cdef inline void extend_loop(
    Loop* loop, Py_ssize_t count, Py_ssize_t source, Py_ssize_t target
) noexcept nogil:
    """Add an outer axis. Where both sides carry on without a jump, it merges with what is inside it."""
    cdef Axis* last = &loop.axes[max(loop.ndim - 1, 0)]
    if count == 1:
        return
    if loop.ndim == 0 and source == loop.item and target == loop.target_item:
        loop.item *= count
        loop.target_item *= count
    elif loop.ndim and source == last.count * last.source and target == last.count * last.target:
        last.count *= count
    else:
        loop.axes[loop.ndim] = Axis(count, source, target)
        loop.ndim += 1


cdef inline bint is_constant(const BroadcastAxis* axis) noexcept nogil:
    return axis.strides[SCALE] == 0 and axis.strides[OFFSET] == 0


cdef inline void extend_broadcast(
    Broadcast* broadcast, Py_ssize_t count, Py_ssize_t scale, Py_ssize_t offset
) noexcept nogil:
    """Add an outer axis with these strides, and merge it if it can be. `end_broadcast` must follow."""
    cdef BroadcastAxis* last = &broadcast.axes[max(broadcast.ndim - 1, 0)]
    if count == 1:
        return
    if broadcast.ndim:
        if scale == last.count * last.strides[SCALE] and offset == last.count * last.strides[OFFSET]:
            last.count *= count
            return
        last += 1
    last.count = count
    last.strides[SCALE] = scale
    last.strides[OFFSET] = offset
    broadcast.ndim += 1


cdef inline void end_broadcast(Broadcast* broadcast) noexcept nogil:
    if broadcast.ndim and is_constant(&broadcast.axes[broadcast.ndim - 1]):
        broadcast.ndim -= 1
    for which in range(2):
        broadcast.varies[which] = False
        for i in range(broadcast.ndim):
            broadcast.varies[which] |= broadcast.axes[i].strides[which] != 0
