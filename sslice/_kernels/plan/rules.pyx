"""What every job must satisfy, for the kernels to be right without testing anything themselves.

Debug and sanitizer builds check each job before it runs, and the tests check millions with no memory behind
them. The bound on the stage, in rules.pxd, is checked in every build.
"""

from sslice._kernels.checks cimport add_overflows, multiply_overflows
from sslice._kernels.loop cimport LANE, LINE, MAX_AXES, Axis, Loop, magnitude
from sslice._kernels.plan.job cimport MAX_FOLDED, MAX_STEPS, STAGE_BYTES, Tiling, slot_of
from sslice._kernels.plan.tables cimport (
    MAX_GROUP,
    MAX_GROUP_BYTES,
    MAX_LINES,
    MAX_SPLIT,
    MAX_TAPS,
    MAX_VECTORS,
    OWN_WINDOWS,
    PLANES_BYTES,
    WHOLE_VECTOR,
    Pattern,
    plane_pitch,
)
from sslice._kernels.plan.tiles cimport place_tile, planes_are_constant, rows_are_constant, tiles_are_constant
from sslice._kernels.steps cimport (
    GATHER_GROUPS,
    GATHER_LISTED,
    JOINED,
    MERGE,
    PICKED,
    PLANES,
    SCATTER_GROUPS,
    SCATTER_LISTED,
    SHUFFLE,
    SPLIT,
    SPREAD_GROUPS,
    SUM,
    SUM_LISTED,
    TRANSPOSE,
    TRANSPOSE_LISTED,
    TURN_AND_SPLIT,
    Kernel,
)


cdef const char* find_fault(const Job* job, const Machine* machine) noexcept nogil:
    """Return the first rule that a job breaks, or NULL."""
    cdef const KernelPlan* plan = job.plan
    if not (1 <= plan.step_count <= MAX_STEPS and 0 <= plan.requirements.folded <= MAX_FOLDED):
        return "there are too many steps or folded axes"
    if not max(plan.traits.row_axis, plan.traits.first_axis) < job.loop.ndim <= MAX_AXES:
        return "the loop has too few axes, or too many"
    if overflows(&job.loop):
        return "a product overflows"
    if not steps_connect(job):
        return "a step does not read what the one before it wrote"
    if plan.stage_bytes > STAGE_BYTES or not keeps_to_stage(job):
        return "a step's output does not fit its part of the stage"
    if not tiles_cover(job):
        return "the tiles do not cover each element once"
    if not coefficients_wrap(job):
        return "the coefficients do not come round a whole number of times"

    cdef Kernel kernel = plan.steps[0].kernel
    if kernel in (TRANSPOSE, TRANSPOSE_LISTED) and not can_transpose(job, machine):
        return "a tile cannot be transposed"
    if kernel in (SHUFFLE, JOINED, PICKED, PLANES, SPLIT, TURN_AND_SPLIT) and not pattern_fits(job, machine):
        return "the pattern does not fit its table or its tiles"
    if kernel in (SHUFFLE, PICKED, SPLIT, TURN_AND_SPLIT) and not taps_stay_in_block(job, machine):
        return "a tap reads outside its block"
    if kernel == PICKED and not rows_are_constant(&job.loop.broadcast, job.elements * job.loop.axes[0].count):
        return "the coefficients change within a picked row"
    if kernel == PLANES and not planes_fit(job, machine):
        return "the converted planes do not fit their buffer, or their coefficients change within a row"
    if kernel == MERGE and not can_merge(job, machine):
        return "the planes do not fill a lane or a block, or their coefficients change within a row"
    if kernel == TURN_AND_SPLIT and magnitude(plan.requirements.planes.source) != job.loop.item:
        return "the turned pixels have gaps"
    if job.plan.traits.plane_axis and not can_split(job):
        return "the planes are too many to split, or their coefficients change within a tile"
    if (kernel in (GATHER_GROUPS, GATHER_LISTED) or has_listed_targets(plan)) and not group_fits(job):
        return "the group does not fit its table"
    if not has_listed_targets(plan) and not item_is_dense_in_target(job):
        return "a kernel writes an item as one run, but it has gaps in the target"
    return NULL


cdef bint overflows(const Loop* loop) noexcept nogil:
    cdef Py_ssize_t nbytes = max(loop.item, loop.target_item), span = nbytes, reach
    for i in range(loop.ndim):
        axis = loop.axes[i]
        if multiply_overflows(nbytes, axis.count, &nbytes):
            return True
        if multiply_overflows(axis.count, max(magnitude(axis.source), axis.target), &reach):
            return True
        if add_overflows(span, reach, &span):
            return True
    return False


cdef bint steps_connect(const Job* job) noexcept nogil:
    cdef const KernelPlan* plan = job.plan
    cdef int last = plan.step_count - 1
    for i in range(last):
        if plan.steps[i].target_size != plan.steps[i + 1].source_size or plan.steps[i].kernel == SUM:
            return False
    if job.elements * plan.steps[0].source_size != job.loop.item:
        return False
    return job.elements * plan.steps[last].target_size == job.loop.target_item


cdef Py_ssize_t count_tiles(const Tiling* tiling, Py_ssize_t count) noexcept nogil:
    """The tiles along an axis, or 0 if they leave a gap, overlap, or break the tiling's own limits."""
    if not 1 <= tiling.least <= tiling.size <= count:
        return 0
    cdef Py_ssize_t tiles = (count - 1) // tiling.size + 1, length
    cdef Py_ssize_t first = max(tiles - 3, 0)  # Those before are alike, since only the last one borrows.
    cdef Py_ssize_t end = first * tiling.size
    for tile in range(first, tiles):
        if place_tile(&length, count, tiling, tile * tiling.size) != end:
            return 0
        if not tiling.least <= length <= tiling.size:
            return 0
        end += length
    return tiles if end == count else 0


cdef bint tiles_cover(const Job* job) noexcept nogil:
    cdef Py_ssize_t tiles = count_tiles(&job.columns, job.loop.axes[0].count)
    for i in range(1, job.loop.ndim):
        count = 1 if i == job.plan.traits.plane_axis else job.loop.axes[i].count
        tiles *= count_tiles(&job.rows, count) if i == job.plan.traits.row_axis else count
    return tiles == job.tiles and tiles > 0


cdef bint coefficients_wrap(const Job* job) noexcept nogil:
    cdef Py_ssize_t elements = job.elements, period = 1
    for i in range(job.loop.ndim):
        elements *= job.loop.axes[i].count
    for i in range(job.loop.broadcast.ndim):
        period *= job.loop.broadcast.axes[i].count
    return elements % period == 0


cdef bint columns_are_dense(const Job* job) noexcept nogil:
    """Whether the first step writes its columns side by side. In the stage it always does."""
    return job.plan.step_count > 1 or job.loop.axes[0].target == job.loop.target_item


cdef bint can_transpose(const Job* job, const Machine* machine) noexcept nogil:
    cdef Py_ssize_t item = job.loop.item, slot = slot_of(item)
    if not slot or (slot != item and not machine.permutes) or not columns_are_dense(job):
        return False
    if magnitude(job.loop.axes[job.plan.traits.row_axis].source) != item:
        return False
    if job.plan.steps[0].kernel == TRANSPOSE_LISTED:
        if (
            slot != item
            or job.loop.axes[0].source
            or job.loop.axes[1].source < 0
            or job.rows.least * item < LINE
        ):
            return False
    return min(job.columns.least, job.rows.least) * item >= LANE


cdef bint pattern_fits(const Job* job, const Machine* machine) noexcept nogil:
    cdef const Pattern* pattern = &job.plan.table.pattern
    cdef Kernel kernel = job.plan.steps[0].kernel
    if not (1 <= pattern.vectors <= MAX_VECTORS and 1 <= pattern.taps_per_vector <= MAX_TAPS):
        return False
    if pattern.line_count > MAX_LINES or not machine.permutes or not columns_are_dense(job):
        return False
    if not 1 <= pattern.items <= job.columns.least:
        return False
    if job.plan.traits.plane_axis:
        lanes = machine.vector // (2 if job.plan.computes and job.loop.item < 4 else job.loop.item)
        return pattern.items == lanes and pattern.taps_per_vector <= MAX_SPLIT
    if kernel == PICKED:
        return pattern.items * job.elements == machine.vector and pattern.taps_per_vector == 1
    cdef Py_ssize_t block_bytes = pattern.items * job.elements * job.plan.steps[0].target_size
    return max(pattern.vectors - 1, 1) * machine.vector <= block_bytes <= pattern.vectors * machine.vector


cdef Reach reach_of_item(const Job* job, bint in_target) noexcept nogil:
    cdef Py_ssize_t parts = 1
    cdef Reach reach = Reach(0, 0)
    for i in range(job.plan.requirements.folded):
        axis = job.plan.requirements.folded_axes[i]
        distance = (axis.count - 1) * (axis.target if in_target else axis.source)
        reach.first += min(distance, 0)
        reach.end += max(distance, 0)
        parts *= axis.count
    reach.end += (job.loop.target_item if in_target else job.loop.item) // parts
    return reach


cdef Reach reach_of_taps(const Job* job, const Machine* machine, int source) noexcept nogil:
    """What one block loads from one source."""
    cdef const Pattern* pattern = &job.plan.table.pattern
    cdef int width = machine.vector if pattern.load == WHOLE_VECTOR else machine.window
    cdef int windows = machine.vector // machine.window if pattern.load == OWN_WINDOWS else 1
    cdef Reach reach = Reach(1LL << 62, -(1LL << 62))
    for vector in range(pattern.vectors):
        for tap in range(pattern.taps_per_vector):
            for window in range(windows if pattern.sources[tap] == source else 0):
                offset = pattern.taps[vector][tap].offsets[window]
                reach.first = min(reach.first, offset)
                reach.end = max(reach.end, offset + width)
    return reach


cdef bint taps_stay_in_block(const Job* job, const Machine* machine) noexcept nogil:
    cdef Reach item = reach_of_item(job, False), taps = reach_of_taps(job, machine, 0)
    cdef Py_ssize_t stride = job.loop.axes[0].source
    if job.plan.traits.plane_axis:
        planes = job.loop.axes[job.plan.traits.plane_axis]
        item.first += min((planes.count - 1) * planes.source, 0)
        item.end += max((planes.count - 1) * planes.source, 0)
    if job.plan.steps[0].kernel == TURN_AND_SPLIT:
        stride = item.end - item.first
    cdef Py_ssize_t distance = (job.plan.table.pattern.items - 1) * stride
    return taps.first >= item.first + min(distance, 0) and taps.end <= item.end + max(distance, 0)


cdef bint planes_fit(const Job* job, const Machine* machine) noexcept nogil:
    cdef Py_ssize_t planes = job.elements, pitch = plane_pitch(planes), size = job.plan.steps[0].target_size
    cdef Reach taps = reach_of_taps(job, machine, 0)
    if planes * pitch > PLANES_BYTES or job.columns.size * size > pitch:
        return False
    if taps.first < 0 or taps.end > (planes - 1) * pitch + job.plan.table.pattern.items * size:
        return False
    return planes_are_constant(&job.loop.broadcast, planes, job.loop.axes[0].count)


cdef bint can_merge(const Job* job, const Machine* machine) noexcept nogil:
    cdef Axis columns = job.loop.axes[0]
    if not machine.permutes or job.elements not in (3, 4) or not columns_are_dense(job):
        return False
    if columns.source != job.plan.steps[0].source_size or job.columns.least * 4 < machine.vector:
        return False
    return planes_are_constant(&job.loop.broadcast, job.elements, columns.count)


cdef bint can_split(const Job* job) noexcept nogil:
    cdef int axis = job.plan.traits.plane_axis
    if job.plan.step_count > 1 or not 2 <= job.loop.axes[axis].count <= MAX_SPLIT:
        return False
    if axis == 1 and job.loop.axes[job.plan.traits.row_axis].count > 1:
        return False
    return tiles_are_constant(&job.loop, axis)


cdef bint group_fits(const Job* job) noexcept nogil:
    cdef Py_ssize_t parts = 1
    for i in range(job.plan.requirements.folded):
        parts *= job.plan.requirements.folded_axes[i].count
    if job.plan.table.group.count != parts or parts > MAX_GROUP:
        return False
    return max(job.loop.item, job.loop.target_item) <= MAX_GROUP_BYTES


cdef bint has_listed_targets(const KernelPlan* plan) noexcept nogil:
    return plan.steps[plan.step_count - 1].kernel in (
        SCATTER_GROUPS, SPREAD_GROUPS, SCATTER_LISTED, SUM_LISTED
    )


cdef bint item_is_dense_in_target(const Job* job) noexcept nogil:
    return reach_of_item(job, True).end == job.loop.target_item
