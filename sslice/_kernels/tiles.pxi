# Cut a loop into tiles.

from sslice._kernels.job cimport Job, Tiling
from sslice._kernels.loop cimport Axis, Loop, magnitude
from sslice._kernels.vector cimport LINE

cdef enum:
    CACHE_WAYS = 8  # lines that a set of the L1 cache holds, on the CPUs that have the fewest
    NEAR_SPAN = 2 * LINE  # that a tile's rows read of each column: lines arrive in pairs
    FAR_SPAN = 8 * LINE  # the same from main memory, where each jump costs more


cdef inline Py_ssize_t room_for(Py_ssize_t least, Py_ssize_t count) noexcept nogil:
    """The longest that tiles may have to be, so that one can lend to a last tile which is too short."""
    return min(2 * least - 1, count)


cdef inline Py_ssize_t fit(
    Tiling* tiling, Py_ssize_t count, Py_ssize_t room, Py_ssize_t grain
) noexcept nogil:
    """Cut an axis into equal tiles of at most `room` items, in whole grains if they fit. Return how many."""
    cdef Py_ssize_t smallest = room_for(tiling.least, count)
    room = max(room, smallest)
    if count <= room:
        tiling.size = count
        return 1
    if room < grain:
        grain = 1
    cdef Py_ssize_t tiles = (count - 1) // (room - room % grain) + 1
    tiling.size = max(((count - 1) // (tiles * grain) + 1) * grain, smallest)
    return (count - 1) // tiling.size + 1


cdef inline void cut_item(Job* job) noexcept nogil:
    """Make a long item's elements the columns."""
    cdef Loop* loop = &job.loop
    for i in range(loop.ndim, 0, -1):
        loop.axes[i] = loop.axes[i - 1]
    loop.item, loop.target_item = job.steps[0].source_size, job.steps[job.step_count - 1].target_size
    loop.axes[0] = Axis(job.elements, loop.item, loop.target_item)
    loop.ndim += 1
    job.columns.least, job.elements = min(job.elements, LINE), 1


cdef inline Py_ssize_t room_beside_rows(
    const Job* job, const Choice* choice, Py_ssize_t items
) noexcept nogil:
    """The columns that leave a tile room for the rows which read the same cache lines."""
    cdef Axis columns = job.loop.axes[0], rows = job.loop.axes[job.row_axis]
    cdef Py_ssize_t stride = magnitude(rows.source)
    cdef Py_ssize_t span = FAR_SPAN if job.streaming or rows.count * stride <= FAR_SPAN else NEAR_SPAN
    cdef Py_ssize_t height = max(min(rows.count, span // stride), room_for(choice.least_rows, rows.count))
    cdef Py_ssize_t room = min(items // height, REUSED_BYTES // min(magnitude(columns.source), LINE))
    if not choice.holds_lines and columns.source % CROWDED_STRIDE == 0:
        return min(room, max(LINE // job.loop.item, CACHE_WAYS))
    return room


cdef inline void cut_tiles(Job* job, const Choice* choice, Py_ssize_t elements) noexcept nogil:
    """Tiles of at most `elements`, unless the kernel cannot take them so small."""
    cdef Loop* loop = &job.loop
    if job.elements > elements and choice.whole_items and not choice.shares_lines:
        cut_item(job)
    cdef Py_ssize_t items = max(elements // job.elements, 1), room = items, columns = loop.axes[0].count
    if choice.shares_lines:
        room = room_beside_rows(job, choice, items)
    cdef Py_ssize_t alignment = min(loop.item & -loop.item, loop.target_item & -loop.target_item, LINE)
    job.tiles = fit(&job.columns, columns, room, choice.grain or LINE // alignment)
    # One row at a time keeps tiles that are part of a row in the order of the target's memory.
    room = items // job.columns.size if job.tiles == 1 or choice.shares_lines else 1
    job.tiles *= fit(&job.rows, loop.axes[job.row_axis].count, room, job.rows.least)
    for i in range(1, loop.ndim):
        if i != job.row_axis:
            job.tiles *= loop.axes[i].count
