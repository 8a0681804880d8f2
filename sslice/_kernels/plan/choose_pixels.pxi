# The choice of the kernels that convert as they gather, most of which go between pixels and planes.

from sslice._kernels.loop cimport LANE, LINE, Axis, Loop, axis_at, magnitude
from sslice._kernels.plan.job cimport TURNED_BYTES, KernelPlan, Machine, Traits
from sslice._kernels.plan.tables cimport MAX_SPLIT, MAX_TAPS, Pattern, plane_pitch
from sslice._kernels.plan.tiles cimport (
    elements_in,
    planes_are_constant,
    rows_are_constant,
    tiles_are_constant,
)
from sslice._kernels.steps cimport (
    CONVERT,
    FLOAT16,
    FLOAT32,
    INT8,
    INT16,
    MERGE,
    PICKED,
    PLANES,
    SPLIT,
    TURN_AND_SPLIT,
    UINT8,
    UINT16,
    Conversion,
    Finish,
)

include "choice.pxi"
include "pattern.pxi"

cdef enum:
    PICKED_TILE = 32 << 10  # A tile's output, where the source is a fraction of that.
    # The CPU's prefetcher gains little on several streams of stores that are shorter than this. Where one
    # load serves a whole vector, picking a plane at a time is then 1.4 times as fast, as on CIFAR's images.
    SMALL_PLANE = 16 << 10
    PLANE_BLOCKS = 2  # A row needs this many blocks to pay for converting each plane by itself.


cdef inline bint can_pick(const Finish* finish) noexcept nogil:
    """Whether the first step converts integers that a float32 lane has room for."""
    if finish.steps[0].kernel != CONVERT or finish.conversion.work != FLOAT32:
        return False
    return INT8 <= finish.conversion.source <= UINT16


cdef inline bint can_convert_split(const Finish* finish, Py_ssize_t item) noexcept nogil:
    cdef const Conversion* conversion = &finish.conversion
    if finish.count > 1 or finish.steps[0].kernel != CONVERT or item != finish.steps[0].source_size:
        return False
    if conversion.clips:
        return False
    if conversion.source == FLOAT32:
        return conversion.target == FLOAT32
    return can_pick(finish) and conversion.target in (FLOAT16, FLOAT32)


cdef inline void take_turning(Choice* choice, Traits* traits, Question question) noexcept nogil:
    """An image that is transposed or rotated as it becomes planes gains 2 to 6 times."""
    cdef const Loop* loop = question.loop
    cdef Py_ssize_t pixel = loop.axes[traits.plane_axis].count * loop.item
    choice.kernel = TURN_AND_SPLIT
    choice.most_elements = TURNED_BYTES // pixel * elements_in_item(question, 0)
    choice.tile_bytes = choice.most_elements * (loop.target_item if question.finish.count else 1)
    traits.least_rows = min((LANE - 1) // pixel + 1, loop.axes[1].count)
    traits.shares_lines = True
    traits.holds_lines = True


cdef inline bint try_split(Choice* choice, KernelPlan* plan, Question question) noexcept nogil:
    """Pixels become planes. Loading each pixel once is 1.3 to 2 times as fast as once for each plane."""
    cdef const Loop* loop = question.loop
    cdef const Finish* finish = question.finish
    cdef const Machine* machine = question.machine
    cdef int axis = nearest_in_source(loop, 0), lane = 4 if finish.count else loop.item
    cdef Axis columns = loop.axes[0], planes = loop.axes[axis]
    cdef bint turns = magnitude(columns.source) > LINE, widens = lane > loop.item
    if not axis or not machine.permutes or question.items < PATTERN_MOVES or question.usage.overlaps:
        return False
    if planes.count > MAX_SPLIT or columns.target != loop.target_item or lane > 8 or lane & (lane - 1):
        return False
    if finish.count and not (can_convert_split(finish, loop.item) and tiles_are_constant(loop, axis)):
        return False
    if turns:
        if (
            axis == 1
            or magnitude(planes.source) != loop.item
            or not 0 < magnitude(loop.axes[1].source) < LINE
        ):
            return False
        columns.source = planes.count * loop.item  # The pattern reads the stage.
    elif widens and machine.window == machine.vector and planes.target < SMALL_PLANE:
        return False
    if columns.count * lane < (2 if widens else 1) * machine.vector:
        return False
    cdef bint to_top = finish.count and finish.conversion.source in (INT8, INT16)
    if not build_split_pattern(&plan.table.pattern, machine, columns, planes, loop.item, lane, to_top):
        return False
    take_pattern(choice, plan, SPLIT, 0)
    choice.converts = finish.count != 0
    choice.tile_bytes = PICKED_TILE // planes.count
    plan.traits.plane_axis = axis
    plan.traits.row_axis = 1 if axis > 1 else loop.ndim  # Past the last axis, a tile has a single row.
    if turns:
        take_turning(choice, &plan.traits, question)
    return True


cdef inline bint try_picking(Choice* choice, KernelPlan* plan, Question question) noexcept nogil:
    """Small integers that lie close together go straight into the conversion's registers, with no stage."""
    cdef const Loop* loop = question.loop
    cdef int block = question.machine.vector, size = question.finish.steps[0].source_size
    source = question.finish.conversion.source
    if not can_pick(question.finish) or loop.item >= LANE:
        return False

    # Short axes are folded into the item, until one is long enough to fill a block.
    cdef Py_ssize_t parts = 1, elements = elements_in(loop.item, size)
    cdef int folded = 0
    while True:
        if folded == loop.ndim or loop.axes[folded].target != parts * loop.target_item:
            return False
        if elements & (elements - 1):  # A block would not hold whole items.
            return False
        if elements * loop.axes[folded].count >= block:
            break
        parts *= loop.axes[folded].count
        elements *= loop.axes[folded].count
        folded += 1
    if not rows_are_constant(&loop.broadcast, elements * loop.axes[folded].count):
        return False
    cdef bint is_signed = source == INT8 or source == INT16
    cdef bint prefetching = plan.prefetches or question.usage.cold
    cdef Pattern* pattern = &plan.table.pattern
    if not build_picked_pattern(pattern, question.machine, loop, folded, size, is_signed, prefetching):
        return False
    take_pattern(choice, plan, PICKED, folded)
    choice.converts = True
    choice.tile_bytes = PICKED_TILE
    return True


cdef inline bint try_merge(Choice* choice, KernelPlan* plan, Question question) noexcept nogil:
    """Planes of floats become an image. One pass over them all is 1.3 to 1.5 times as fast as one each."""
    cdef const Conversion* conversion = &question.finish.conversion
    cdef int block = question.machine.vector // 4
    if conversion.source not in (FLOAT16, FLOAT32) or conversion.target != UINT8 or conversion.clips:
        return False
    if question.loop.axes[0].count not in (3, 4) or question.loop.axes[1].count < block:
        return False
    choice.kernel = MERGE
    choice.folded = 1
    choice.converts = True
    plan.traits.least_columns = block
    return True


cdef inline bint try_planes(Choice* choice, KernelPlan* plan, Question question) noexcept nogil:
    """Planes that are interleaved as they shrink are converted first, which leaves less to shuffle."""
    cdef const Loop* loop = question.loop
    cdef const Machine* machine = question.machine
    cdef Axis planes = loop.axes[0], columns = axis_at(loop, 1)
    cdef Py_ssize_t size = question.finish.steps[0].target_size, item = planes.count * size
    if loop.item != question.finish.steps[0].source_size or size >= loop.item or planes.count > MAX_TAPS:
        return False
    if planes.target != size or columns.target != item or columns.source != loop.item:
        return False
    if not planes_are_constant(&loop.broadcast, planes.count, columns.count):
        return False
    if try_merge(choice, plan, question):
        return True
    if columns.count < PLANE_BLOCKS * machine.vector:
        return False
    cdef Axis converted[2]
    converted[0] = Axis(planes.count, plane_pitch(planes.count), size)
    converted[1] = Axis(columns.count, size, item)
    plan.table.pattern.load = choose_load(machine, item, size, planes.count, size % 4 == 0)
    if not build_pattern(&plan.table.pattern, machine, size, converted, 1, MAX_TAPS, False):
        return False
    take_pattern(choice, plan, PLANES, 1)
    choice.converts = True
    choice.most_elements = elements_in(plane_pitch(planes.count), size) * planes.count
    plan.traits.grain = machine.vector
    return True


cdef inline bint try_converting(Choice* choice, KernelPlan* plan, Question question) noexcept nogil:
    if (
        not question.machine.permutes
        or not question.finish.count
        or question.finish.steps[0].kernel != CONVERT
    ):
        return False
    if question.items * question.loop.item < PATTERN_MOVES:
        return False
    return try_picking(choice, plan, question) or try_planes(choice, plan, question)
