# Pick the kernel that gathers a loop's items.
#
# Each `try_` function either takes the loop, and fills in the choice, or returns False and leaves it alone.

from sslice._kernels.loop cimport LANE, LINE, Axis, Loop, magnitude
from sslice._kernels.plan.job cimport (
    CROWDED_STRIDE,
    INNER_SOURCES,
    NOT_LISTED,
    OUTER_TARGETS,
    SHORT_ROW,
    STAGE_BYTES,
    TILE_MOVES,
    KernelPlan,
    Machine,
    Traits,
    can_be_transposed,
    slot_of,
    takes_passes,
)
from sslice._kernels.plan.tables cimport (
    MAX_GROUP,
    MAX_GROUP_BYTES,
    MAX_TAPS,
    OWN_WINDOWS,
    Group,
    JoinedItem,
    Pattern,
)
from sslice._kernels.plan.tiles cimport REUSED_BYTES, elements_in
from sslice._kernels.steps cimport (
    GATHER_GROUPS,
    GATHER_LISTED,
    JOINED,
    RUNS,
    SHUFFLE,
    SPREAD_GROUPS,
    TRANSPOSE,
    TRANSPOSE_LISTED,
    ends_in_sum,
)

include "choose_pixels.pxi"

cdef enum:
    FEW_CHANNELS = 8  # The CPU follows this many streams of reads by itself.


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
