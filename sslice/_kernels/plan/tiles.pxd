# Whether a plan suits a loop, and the one place that cuts a loop into tiles.

from sslice._kernels.checks cimport trailing_zeros
from sslice._kernels.loop cimport LINE, Axis, Broadcast, Loop, axis_at, is_constant, magnitude
from sslice._kernels.plan.job cimport (
    CROWDED_STRIDE,
    PREFETCH_DISTANCE,
    Job,
    KernelPlan,
    Requirements,
    Tiling,
    Traits,
)
from sslice._kernels.steps cimport LONG_REPEAT, MERGE, PICKED, PLANES

cdef enum:
    CACHE_WAYS = 8  # The lines that one set of the L1 cache holds, on the CPUs that have the fewest.
    REUSED_BYTES = 16 << 10  # A tile may read this much of its source twice, and still find it in L1.
    NEAR_SPAN = 2 * LINE  # A tile's rows read this much of each column, since lines arrive in pairs.
    FAR_SPAN = 8 * LINE  # They read this much from main memory, where each jump costs more.
    PREFETCHED_SPAN = 8 * PREFETCH_DISTANCE  # Along a shorter axis, too many prefetches run off its end.


cdef inline Py_ssize_t elements_in(Py_ssize_t nbytes, Py_ssize_t size) noexcept nogil:
    """An element's size is a power of two, and a division would show in a small call."""
    return nbytes >> trailing_zeros(size)


cdef inline bint has_long_runs(
    Py_ssize_t shortest, Py_ssize_t elements, Py_ssize_t item, Axis columns, Axis rows, bint in_target
) noexcept nogil:
    """Whether one side of a tile comes in runs of `shortest` elements, or in a single run."""
    if elements >= shortest or columns.count == 1:
        return True
    if (columns.target if in_target else columns.source) != item:
        return False
    if columns.count * elements >= shortest:
        return True
    return rows.count == 1 or (rows.target if in_target else rows.source) == columns.count * item


cdef inline bint rows_are_constant(const Broadcast* broadcast, Py_ssize_t row_elements) noexcept nogil:
    """Whether the coefficients change only between rows, and seldom."""
    if broadcast.ndim == 0:
        return True
    count = broadcast.axes[0].count
    return is_constant(&broadcast.axes[0]) and count >= LONG_REPEAT and count % row_elements == 0


cdef inline bint planes_are_constant(
    const Broadcast* broadcast, Py_ssize_t planes, Py_ssize_t columns
) noexcept nogil:
    """Whether each plane keeps its coefficients along a row."""
    if rows_are_constant(broadcast, planes * columns):
        return True
    if broadcast.axes[0].count != planes:
        return False
    return broadcast.ndim == 1 or (is_constant(&broadcast.axes[1]) and broadcast.axes[1].count % columns == 0)


cdef inline bint tiles_are_constant(const Loop* loop, int plane_axis) noexcept nogil:
    """Whether each plane keeps its coefficients along its columns and rows, where pixels are split."""
    cdef Py_ssize_t elements = loop.axes[0].count * (loop.axes[1].count if plane_axis > 1 else 1)
    if loop.broadcast.ndim == 0:
        return True
    return is_constant(&loop.broadcast.axes[0]) and loop.broadcast.axes[0].count % elements == 0


cdef inline bint suits_split(const KernelPlan* plan, const Loop* loop) noexcept nogil:
    cdef Axis planes = axis_at(loop, plan.traits.plane_axis)
    if planes.count != plan.requirements.planes.count or planes.source != plan.requirements.planes.source:
        return False
    if plan.traits.plane_axis == 1 and loop.ndim > plan.traits.row_axis:
        return False
    return tiles_are_constant(loop, plan.traits.plane_axis)


cdef inline bint suits(const KernelPlan* plan, const Loop* loop) noexcept nogil:
    """Whether a plan that was made for another loop is right for this one, and about as quick as its own."""
    cdef const Requirements* required = &plan.requirements
    cdef Py_ssize_t parts = 1
    if required.any_long_item:
        if loop.item < LINE and loop.ndim:
            return False
    elif loop.item != required.item or loop.ndim <= required.folded:
        return False
    for i in range(required.folded):
        own, planned = loop.axes[i], required.folded_axes[i]
        if own.count != planned.count or own.source != planned.source or own.target != planned.target:
            return False
        parts *= own.count

    cdef Py_ssize_t elements = elements_in(parts * loop.item, plan.steps[0].source_size)
    cdef Axis columns = axis_at(loop, required.folded)
    cdef Axis rows = axis_at(loop, required.folded + plan.traits.row_axis)
    if not required.any_long_item:
        if columns.source != required.columns.source or columns.target != required.columns.target:
            return False
        if columns.count < plan.traits.least_columns or rows.count < plan.traits.least_rows:
            return False
        if plan.traits.shares_lines and rows.source != required.rows.source:
            return False
    if plan.traits.plane_axis:
        return suits_split(plan, loop)
    if plan.steps[0].kernel == PICKED and not rows_are_constant(&loop.broadcast, elements * columns.count):
        return False
    if (
        plan.steps[0].kernel in (PLANES, MERGE)
        and not planes_are_constant(&loop.broadcast, parts, columns.count)
    ):
        return False
    if required.long_source_runs != has_long_runs(
        required.first_run, elements, parts * loop.item, columns, rows, in_target=False
    ):
        return False
    return required.long_target_runs == has_long_runs(
        required.last_run, elements, parts * loop.target_item, columns, rows, in_target=True
    )


cdef inline Py_ssize_t prefetch_offset(const Loop* loop) noexcept nogil:
    """From a source byte to the one that the loop reads about PREFETCH_DISTANCE later."""
    cdef Py_ssize_t step, span = loop.item
    if span >= PREFETCHED_SPAN:
        return PREFETCH_DISTANCE
    for i in range(loop.ndim):
        step = min(magnitude(loop.axes[i].source), span + LINE)
        span += step * (loop.axes[i].count - 1)
        if span >= PREFETCHED_SPAN or i == loop.ndim - 1:
            return min(PREFETCH_DISTANCE // max(step, 1) + 1, loop.axes[i].count) * loop.axes[i].source
    return 0


cdef inline void fold(Loop* loop, int folded) noexcept nogil:
    """Make the innermost axes part of the item, which is then no longer contiguous.

    Reversing the channels of 100 pixels of uint8 has an item of 1 byte, and the axes (3, -1, 1) and
    (100, 3, 3). With one axis folded, the item is a pixel of 3 bytes, and only (100, 3, 3) is left.
    """
    if folded == 0:
        return
    for i in range(folded):
        loop.item *= loop.axes[i].count
        loop.target_item *= loop.axes[i].count
    loop.ndim -= folded
    for i in range(loop.ndim):
        loop.axes[i] = loop.axes[i + folded]


cdef inline void cut_item(Job* job) noexcept nogil:
    """Make the elements of a long item the columns, so that tiles can divide it."""
    cdef Loop* loop = &job.loop
    loop.ndim -= loop.axes[loop.ndim - 1].count == 1 and loop.ndim > job.plan.traits.first_axis + 1
    for i in range(loop.ndim, 0, -1):
        loop.axes[i] = loop.axes[i - 1]
    loop.ndim += 1
    loop.item = job.plan.steps[0].source_size
    loop.target_item = job.plan.steps[job.plan.step_count - 1].target_size
    loop.axes[0] = Axis(job.elements, loop.item, loop.target_item)
    job.elements = 1


cdef inline Py_ssize_t room_for(Py_ssize_t least, Py_ssize_t count) noexcept nogil:
    """The longest that tiles may have to be, so that one can lend to a last tile which is too short."""
    return min(2 * least - 1, count)


cdef inline Py_ssize_t divide_axis(
    Tiling* tiling, Py_ssize_t count, Py_ssize_t room, Py_ssize_t grain
) noexcept nogil:
    """Cut an axis into equal tiles, in whole grains if they fit, and return how many there are.

    A tile has at most `room` items, or what `tiling.least` needs if that is more.
    """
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


cdef inline Py_ssize_t place_tile(
    Py_ssize_t* length, Py_ssize_t count, const Tiling* tiling, Py_ssize_t at
) noexcept nogil:
    """Return the start of the tile that is due `at` a multiple of the size, and give its length.

    A last tile that is too short borrows from the one before: with a size of 8 and at least 4, an axis of
    18 has the tiles 0:8, 8:14 and 14:18.
    """
    cdef Py_ssize_t latest = count - tiling.least
    cdef Py_ssize_t start = min(at, latest)
    length[0] = (count if at + tiling.size >= count else min(at + tiling.size, latest)) - start
    return start


cdef inline Py_ssize_t room_beside_rows(const Job* job, Py_ssize_t items) noexcept nogil:
    """The columns that leave a tile room for the rows which read the same cache lines."""
    cdef const Traits* traits = &job.plan.traits
    cdef Axis columns = job.loop.axes[0], rows = job.loop.axes[traits.row_axis]
    cdef Py_ssize_t stride = magnitude(rows.source)
    cdef Py_ssize_t span = FAR_SPAN if job.plan.streams or rows.count * stride <= FAR_SPAN else NEAR_SPAN
    cdef Py_ssize_t height = max(min(rows.count, span // stride), room_for(traits.least_rows, rows.count))
    cdef Py_ssize_t room = min(items // height, REUSED_BYTES // min(magnitude(columns.source), LINE))
    if not traits.holds_lines and columns.source % CROWDED_STRIDE == 0:
        return min(room, max(LINE // job.loop.item, CACHE_WAYS))
    return room


cdef inline void divide_loop(Job* job) noexcept nogil:
    """The columns leave room for the fewest rows that will do, and the rows take no more than is left."""
    cdef const KernelPlan* plan = job.plan
    cdef const Traits* traits = &plan.traits
    cdef Loop* loop = &job.loop
    if job.elements > plan.best_elements and traits.whole_items and not traits.shares_lines:
        cut_item(job)
    cdef Py_ssize_t columns = loop.axes[0].count, rows = loop.axes[traits.row_axis].count
    cdef Py_ssize_t items = max(plan.best_elements // job.elements, 1)
    cdef Py_ssize_t most_columns = plan.most_elements // (job.elements * room_for(traits.least_rows, rows))

    if plan.requirements.long_target_runs and job.elements < plan.requirements.last_run:
        run = min((plan.requirements.last_run - 1) // <unsigned int>job.elements + 1, columns)
        if room_for(run, columns) <= most_columns:
            job.columns.least = max(job.columns.least, run)
    cdef Py_ssize_t room = room_beside_rows(job, items) if traits.shares_lines else items
    cdef Py_ssize_t alignment = min(loop.item & -loop.item, loop.target_item & -loop.target_item, LINE)
    cdef Py_ssize_t grain = traits.grain or elements_in(LINE, alignment)
    job.tiles = divide_axis(&job.columns, columns, min(room, most_columns), grain)

    # One row at a time keeps tiles that are part of a row in the order of the target's memory.
    room = items // job.columns.size if job.tiles == 1 or traits.shares_lines else 1
    job.tiles *= divide_axis(&job.rows, rows, room, job.rows.least)
    for i in range(1, loop.ndim):
        if i != traits.row_axis and i != traits.plane_axis:
            job.tiles *= loop.axes[i].count


cdef inline bint cut_into_tiles(Job* job, const KernelPlan* plan) noexcept nogil:
    """Make a job of `job.loop`, which the plan suits. Return whether its tiles keep to the plan's bound."""
    cdef const Traits* traits = &plan.traits
    cdef Loop* loop = &job.loop
    job.plan = plan
    job.ahead = prefetch_offset(loop) if plan.prefetches else 0
    fold(loop, plan.requirements.folded)
    while loop.ndim <= max(traits.row_axis, traits.first_axis):
        loop.axes[loop.ndim] = Axis(1, 0, 0)
        loop.ndim += 1
    job.elements = elements_in(loop.item, plan.steps[0].source_size)
    job.columns = Tiling(size=loop.axes[0].count, least=traits.least_columns)
    job.rows = Tiling(size=loop.axes[traits.row_axis].count, least=traits.least_rows)
    job.tiles = 1
    if loop.ndim > 2 or job.columns.size * job.rows.size * job.elements > plan.best_elements:
        divide_loop(job)
    if traits.first_axis and job.ahead:  # The channels of one tile prefetch the next between them.
        job.ahead = job.rows.size * loop.axes[1].source
    return job.columns.size * job.rows.size * job.elements <= plan.most_elements
