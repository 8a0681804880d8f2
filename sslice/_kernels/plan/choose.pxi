# Pick the kernel that gathers a loop's items, and say what the rest of the planner must know about it.
#
# Each `try_` function either takes the loop, and fills in the choice, or returns False and leaves it alone.

from cpython.pyport cimport PY_SSIZE_T_MAX

from sslice._kernels.loop cimport LANE, LINE, Axis, Loop, axis_at, magnitude
from sslice._kernels.plan.job cimport (
    CROWDED_STRIDE,
    INNER_SOURCES,
    NOT_LISTED,
    OUTER_TARGETS,
    SHORT_ROW,
    STAGE_BYTES,
    TILE_MOVES,
    TURNED_BYTES,
    KernelPlan,
    Machine,
    Traits,
    Usage,
    can_be_transposed,
    slot_of,
    takes_passes,
)
from sslice._kernels.plan.tables cimport (
    MAX_GROUP,
    MAX_GROUP_BYTES,
    MAX_SPLIT,
    MAX_TAPS,
    OWN_WINDOWS,
    Group,
    JoinedItem,
    Pattern,
    plane_pitch,
)
from sslice._kernels.plan.tiles cimport (
    REUSED_BYTES,
    elements_in,
    planes_are_constant,
    rows_are_constant,
    tiles_are_constant,
)
from sslice._kernels.steps cimport (
    CONVERT,
    FLOAT16,
    FLOAT32,
    GATHER_GROUPS,
    GATHER_LISTED,
    INT8,
    INT16,
    ITEMS,
    JOINED,
    MERGE,
    PICKED,
    PLANES,
    RUNS,
    SHUFFLE,
    SPLIT,
    SPREAD_GROUPS,
    TRANSPOSE,
    TRANSPOSE_LISTED,
    TURN_AND_SPLIT,
    UINT8,
    UINT16,
    Conversion,
    Finish,
    Kernel,
    ends_in_sum,
)

include "pattern.pxi"

cdef enum:
    PATTERN_MOVES = 600  # Building a pattern takes about as long as moving this many items.
    FEW_CHANNELS = 8  # The CPU follows this many streams of reads by itself.
    PLAIN_TILE = 16 << 10  # This much output is little enough to share out evenly, and enough to hide a call.
    PICKED_TILE = 32 << 10  # The same where the source is a fraction of the output.
    # The CPU's prefetcher gains little on several streams of stores that are shorter than this. Where one
    # load serves a whole vector, picking a plane at a time is then 1.4 times as fast, as on CIFAR's images.
    SMALL_PLANE = 16 << 10
    PLANE_BLOCKS = 2  # A row needs this many blocks to pay for converting each plane by itself.

# What the choice is made from.
cdef struct Question:
    const Loop* loop
    const Finish* finish
    const Usage* usage
    const Machine* machine
    double items  # In the whole call.

# What the planner needs to know of the kernel only until the plan is made. The rest is in its Traits.
cdef struct Choice:
    Kernel kernel
    int folded  # It takes this many inner axes as part of the item.
    bint converts  # It takes the place of the first finishing step, a conversion.
    bint spread_target  # An item is not contiguous in the target.
    bint moves_singly  # It moves small parts, each of which takes longer than its bytes tell.
    bint needs_stage  # Its own stores would evict each other from the cache.
    Py_ssize_t most_elements  # More in a tile would overrun a buffer of its own.
    Py_ssize_t best_elements  # More in a tile would push lines that it reads again out of the L1 cache.
    Py_ssize_t tile_bytes  # The output of a tile that needs no stage.


cdef inline void start_choice(Choice* choice, Traits* traits) noexcept nogil:
    choice[0] = Choice(
        kernel=ITEMS,
        folded=0,
        converts=False,
        spread_target=False,
        moves_singly=False,
        needs_stage=False,
        most_elements=PY_SSIZE_T_MAX,
        best_elements=PY_SSIZE_T_MAX,
        tile_bytes=PLAIN_TILE,
    )
    traits[0] = Traits(
        least_columns=1,
        least_rows=1,
        grain=0,
        row_axis=1,
        first_axis=0,
        plane_axis=0,
        shares_lines=False,
        holds_lines=False,
        whole_items=False,
    )


cdef inline Py_ssize_t elements_in_item(Question question, int folded) noexcept nogil:
    cdef Py_ssize_t item = question.loop.item
    for i in range(folded):
        item *= question.loop.axes[i].count
    return elements_in(item, question.finish.steps[0].source_size) if question.finish.count else item


cdef inline int nearest_in_source(const Loop* loop, int columns) noexcept nogil:
    """Count from the axis of the columns to one that walks along the lines which they jump across, or 0."""
    cdef int nearest = 0
    cdef Py_ssize_t stride, least = min(magnitude(axis_at(loop, columns).source), LINE)
    for i in range(columns + 1, loop.ndim):
        stride = magnitude(loop.axes[i].source)
        if 0 < stride < least:
            nearest = i - columns
            least = stride
    return nearest


cdef inline void take_pattern(Choice* choice, KernelPlan* plan, Kernel kernel, int folded) noexcept nogil:
    choice.kernel = kernel
    choice.folded = folded
    plan.traits.least_columns = plan.table.pattern.items
    plan.traits.grain = plan.table.pattern.items


cdef inline void take_transpose(Choice* choice, Traits* traits, Py_ssize_t item, Axis rows) noexcept nogil:
    choice.kernel = TRANSPOSE
    choice.tile_bytes = STAGE_BYTES
    choice.needs_stage = rows.target % CROWDED_STRIDE == 0
    traits.least_columns = (LANE - 1) // <unsigned int>item + 1
    traits.least_rows = traits.least_columns
    traits.holds_lines = True


cdef inline void take_listed_transpose(Choice* choice, Traits* traits, const Loop* loop) noexcept nogil:
    """It reads a whole cache line of each column at a time. The engine has checked that the loop suits it."""
    take_transpose(choice, traits, loop.item, loop.axes[1])
    choice.kernel = TRANSPOSE_LISTED
    traits.least_rows = elements_in(LINE, loop.item)


cdef inline bint try_transpose(Choice* choice, KernelPlan* plan, Question question) noexcept nogil:
    cdef const Loop* loop = question.loop
    cdef Py_ssize_t item = loop.item, slot = slot_of(item)
    cdef int nearest = nearest_in_source(loop, 0)
    cdef Axis columns = loop.axes[0], rows = loop.axes[nearest]
    if not nearest or not can_be_transposed(item, columns, rows) or columns.target != loop.target_item:
        return False
    if slot != item and not question.machine.permutes:
        return False
    if loop.ndim > 2 and columns.count * rows.count < TILE_MOVES:
        return False
    if question.machine.permutes and columns.count * item == LANE and item > 2:
        return False  # The shuffle needs few enough taps, and writes whole vectors.
    take_transpose(choice, &plan.traits, item, rows)
    return True


cdef inline bint try_shuffle(Choice* choice, KernelPlan* plan, Question question) noexcept nogil:
    cdef const Loop* loop = question.loop
    cdef const Machine* machine = question.machine
    cdef const Axis* axes = &loop.axes[0]
    cdef int moves_per_item = 2 if loop.item & (loop.item - 1) else 1
    if not machine.permutes or 2 * loop.item >= machine.vector:
        return False
    if question.items * moves_per_item < PATTERN_MOVES:
        return False

    # Short axes are folded into the item, until one is long enough to fill a vector.
    cdef Py_ssize_t parts = 1, all_strides = loop.item
    cdef int folded = 0
    while True:
        if folded == loop.ndim or axes[folded].target != parts * loop.target_item:
            return False
        all_strides |= axes[folded].source
        if parts * loop.item * axes[folded].count >= machine.vector:
            break
        parts *= axes[folded].count
        folded += 1
    if folded + 2 < loop.ndim and parts * axes[folded].count * axes[folded + 1].count < TILE_MOVES:
        return False

    cdef Pattern* pattern = &plan.table.pattern
    cdef Py_ssize_t item = parts * loop.item, stride = axes[folded].source
    cdef int places = 1 if magnitude(axes[0].source) < machine.window else parts
    pattern.load = choose_load(machine, item, stride, places, all_strides % 4 == 0)
    # A tap costs about as much as a move for each lane that is its own window, or else a move and a half.
    cdef int served = machine.window if pattern.load == OWN_WINDOWS else machine.vector
    cdef int half_moves = 2 if served == LANE else 3
    cdef int most_taps = min((2 * served * moves_per_item - 1) // (half_moves * <int>loop.item), MAX_TAPS)
    if most_taps == 0 or min(magnitude(stride), served) > most_taps * item:
        return False
    cdef bint prefetching = plan.prefetches or question.usage.cold
    if not build_pattern(pattern, machine, loop.item, axes, folded, most_taps, prefetching):
        return False
    take_pattern(choice, plan, SHUFFLE, folded)
    return True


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
    """An image that is transposed or rotated as it becomes planes gains 3 to 6 times."""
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
    """Planes of floats become an image. One pass over them all is 1.5 times as fast as one for each."""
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


cdef inline void list_group(Group* group, const Loop* loop, int folded, bint spread_target) noexcept nogil:
    group.count = 1
    group.sources[0] = 0
    group.targets[0] = 0
    for i in range(folded):
        if spread_target:
            repeat(&group.targets[0], group.count, loop.axes[i].count, loop.axes[i].target)
        group.count = repeat(&group.sources[0], group.count, loop.axes[i].count, loop.axes[i].source)


cdef inline bint try_groups(Choice* choice, KernelPlan* plan, Question question) noexcept nogil:
    """Fold inner axes that are too short to make a tile worth its call."""
    cdef const Loop* loop = question.loop
    cdef Py_ssize_t parts = 1, count, rows
    cdef int folded = 0, nearest = nearest_in_source(loop, 0)
    cdef bint spread_target = False
    while folded + 2 < loop.ndim:
        count = loop.axes[folded].count
        rows = loop.axes[max(folded + 1, nearest)].count
        if count > MAX_GROUP or parts * count * (1 if count < SHORT_ROW else rows) > MAX_GROUP:
            break
        if parts * count * max(loop.item, loop.target_item) > MAX_GROUP_BYTES:
            break
        if loop.axes[folded].target != parts * loop.target_item:
            if ends_in_sum(question.finish):  # A sum takes only items that are contiguous in the target.
                break
            spread_target = True
        parts *= count
        folded += 1
    if not folded:
        return False
    list_group(&plan.table.group, loop, folded, spread_target)
    cdef bint is_only_step = not question.finish.count and not question.usage.shifted
    choice.kernel = SPREAD_GROUPS if spread_target and is_only_step else GATHER_GROUPS
    choice.folded = folded
    choice.spread_target = spread_target
    choice.moves_singly = True
    if takes_passes(parts, loop.axes[folded]):
        choice.best_elements = REUSED_BYTES // LINE * elements_in_item(question, folded)
    return True


cdef inline void take_whole_items(Choice* choice, KernelPlan* plan, Question question) noexcept nogil:
    cdef const Loop* loop = question.loop
    plan.traits.whole_items = True
    if loop.item >= question.machine.vector:
        choice.kernel = RUNS
        return
    choice.moves_singly = True
    if loop.ndim > 1 and takes_passes(loop.axes[0].count, loop.axes[1]):
        choice.best_elements = REUSED_BYTES // LINE * elements_in_item(question, 1)


cdef inline void take_listed(Choice* choice, KernelPlan* plan, Question question) noexcept nogil:
    """Every axis but the listed one is folded. The engine has checked that they fit a group."""
    choice.spread_target = question.usage.listed == OUTER_TARGETS
    choice.kernel = GATHER_GROUPS if choice.spread_target else GATHER_LISTED
    choice.folded = question.loop.ndim - 1
    choice.moves_singly = True
    list_group(&plan.table.group, question.loop, choice.folded, choice.spread_target)


cdef inline bint try_joined(Choice* choice, KernelPlan* plan, Question question) noexcept nogil:
    cdef const JoinedItem* joined = question.usage.joined
    cdef Py_ssize_t item = question.loop.item, widest = 0
    cdef bint in_words = item % 4 == 0
    if not question.machine.permutes:
        return False
    for source in range(joined.count):
        in_words &= joined.strides[source][0] % 4 == 0
        widest = max(widest, magnitude(joined.strides[source][0]))
    for i in range(item):
        in_words &= (joined.offset_of[i] - i) % 4 == 0
        if i % 4:
            in_words &= joined.source_of[i] == joined.source_of[i - 1]
            in_words &= joined.offset_of[i] == joined.offset_of[i - 1] + 1
    plan.table.pattern.load = choose_load(question.machine, item, widest, joined.count, in_words)
    if not build_joined_pattern(&plan.table.pattern, question.machine, question.loop, joined):
        return False
    take_pattern(choice, plan, JOINED, 0)
    return True


cdef inline void choose_rows(Choice* choice, Traits* traits, Question question) noexcept nogil:
    """Where columns jump across cache lines, the axis that walks along those lines gives a tile its rows."""
    cdef const Loop* loop = question.loop
    cdef int nearest = nearest_in_source(loop, choice.folded)
    if not nearest:
        return
    cdef Axis columns = loop.axes[choice.folded]
    cdef bint has_channels = nearest > 1 and loop.axes[choice.folded + nearest].count <= FEW_CHANNELS
    if (
        has_channels
        and traits.least_rows == 1
        and magnitude(columns.source) * columns.count < REUSED_BYTES // 2
    ):
        # The rows are short, so a tile takes many rows of one channel, and the next tile the next channel.
        elements = elements_in_item(question, choice.folded)
        item = elements * (question.finish.steps[0].source_size if question.finish.count else 1)
        traits.first_axis = nearest
        choice.best_elements = REUSED_BYTES // max(magnitude(columns.source), item) * elements
    else:
        traits.row_axis = nearest
        traits.shares_lines = True


cdef inline bint choose_kernel(Choice* choice, KernelPlan* plan, Question question) noexcept nogil:
    """Return False only for a joined item that the shuffle cannot build."""
    cdef const Loop* loop = question.loop
    start_choice(choice, &plan.traits)
    if question.usage.joined:
        return try_joined(choice, plan, question)
    if question.usage.listed == INNER_SOURCES:
        take_listed_transpose(choice, &plan.traits, loop)
    elif question.usage.listed != NOT_LISTED:
        take_listed(choice, plan, question)
    elif loop.item >= LINE or loop.ndim == 0 or (loop.ndim <= 2 and question.items < TILE_MOVES):
        take_whole_items(choice, plan, question)
    elif not try_split(choice, plan, question):
        if not (
            try_converting(choice, plan, question)
            or try_transpose(choice, plan, question)
            or try_shuffle(choice, plan, question)
            or try_groups(choice, plan, question)
        ):
            take_whole_items(choice, plan, question)
        choose_rows(choice, &plan.traits, question)
    return True
