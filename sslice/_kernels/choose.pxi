# Pick the kernel that moves a loop's items, and say what the rest of the planner must know about it.

from sslice._kernels.job cimport STAGE_BYTES, Finish, Job, Kernel, Step, Usage
from sslice._kernels.loop cimport Axis, Loop, count_items, magnitude
from sslice._kernels.tables cimport MAX_GROUP, MAX_GROUP_BYTES, MAX_TAPS, Layout, Pattern
from sslice._kernels.vector cimport BASIC, LANE, LINE, VECTOR, WINDOW

cdef enum:
    SHUFFLED_MOVES = 600  # building a pattern takes about as long as this many moves
    TILE_MOVES = 64  # and starting a tile as this many
    FEW_CHANNELS = 8  # the CPU follows this many streams by itself
    PLAIN_TILE = 16 << 10  # bytes of output: small enough to share out evenly, large enough to hide a call
    PICKED_TILE = 32 << 10  # the same, where the source is a fraction of the output
    PLANE_BLOCKS = 2  # in a row, to pay for converting each plane by itself
    REUSED_BYTES = 16 << 10  # of source that a tile reads more than once, and so must stay in the L1 cache
    STREAMED_TILE = 2 << 10  # reads and streaming stores overlap when they alternate this often

# A kernel, and its traits.
cdef struct Choice:
    Step gather
    Step scatter  # writes the target from a stage, where no finishing step can
    int row_axis
    int first_axis  # if set, neighbouring tiles along it read the same cache lines
    bint shares_lines  # a tile's rows read the same cache lines
    bint whole_items  # an item is contiguous in the source, so a finishing step can read it there
    bint converts  # it takes the place of the first finishing step, a conversion
    bint spread_target  # an item is not contiguous in the target
    bint moves_singly  # small pieces, each of which takes longer than its bytes tell
    bint needs_stage  # its own stores would evict each other
    bint holds_lines  # it copes with source lines that would evict each other
    Py_ssize_t least_columns  # in a tile
    Py_ssize_t least_rows
    Py_ssize_t most_items  # in a tile; 0 for any number
    Py_ssize_t grain  # columns that it moves at once; 0 for whole cache lines
    Py_ssize_t budget  # bytes of output in a tile


cdef inline Step mover(Kernel kernel, const char* name, const void* parameters) noexcept nogil:
    return Step(kernel, name, parameters, 1, 1, 1, False, False)


cdef inline int nearest_in_source(const Loop* loop) noexcept nogil:
    """The outer axis that walks along the cache lines that the innermost one jumps across, or 0."""
    cdef int nearest = 0
    cdef Py_ssize_t stride, least = min(magnitude(loop.axes[0].source), LINE)
    for i in range(1, loop.ndim):
        stride = magnitude(loop.axes[i].source)
        if 0 < stride < least:
            nearest, least = i, stride
    return nearest


cdef inline void fold(Loop* loop, int folded) noexcept nogil:
    """Make the innermost axes part of the item, which is then no longer contiguous."""
    for i in range(folded):
        loop.item *= loop.axes[i].count
        loop.target_item *= loop.axes[i].count
    loop.ndim -= folded
    for i in range(loop.ndim):
        loop.axes[i] = loop.axes[i + folded]


cdef inline bint try_transpose(Choice* choice, const Loop* loop) noexcept nogil:
    cdef Py_ssize_t item = loop.item
    cdef int nearest = nearest_in_source(loop)
    cdef Axis columns = loop.axes[0], rows = loop.axes[nearest]
    if not nearest or not slot_of(item) or columns.target != loop.target_item:
        return False
    if magnitude(rows.source) != item or min(columns.count, rows.count) * item < LANE:
        return False
    if loop.ndim > 2 and columns.count * rows.count < TILE_MOVES:
        return False
    if not BASIC and columns.count * item == LANE and item > 2:  # few enough taps, and whole vectors
        return False
    choice.gather = mover(transpose, "transpose", NULL)
    choice.least_columns = choice.least_rows = (LANE - 1) // <unsigned int>item + 1
    choice.budget, choice.holds_lines = STAGE_BYTES, True
    choice.needs_stage = rows.target % CROWDED_STRIDE == 0
    return True


cdef inline bint try_shuffle(Choice* choice, Job* job, Py_ssize_t items) noexcept nogil:
    cdef Loop* loop = &job.loop
    cdef const Axis* axes = &loop.axes[0]
    cdef int moves_per_item = 2 if loop.item & (loop.item - 1) else 1
    if BASIC or loop.item >= VECTOR // 2 or items * moves_per_item < SHUFFLED_MOVES:
        return False

    cdef Py_ssize_t count = 1, all_strides = loop.item
    cdef int folded = 0
    while True:  # until an axis is long enough to fill a vector
        if folded == loop.ndim or axes[folded].target != count * loop.target_item:
            return False
        all_strides |= axes[folded].source
        if count * loop.item * axes[folded].count >= VECTOR:
            break
        count *= axes[folded].count
        folded += 1
    if folded + 2 < loop.ndim and count * axes[folded].count * axes[folded + 1].count < TILE_MOVES:
        return False

    cdef Py_ssize_t item = count * loop.item, stride = axes[folded].source
    cdef int places = 1 if magnitude(axes[0].source) < WINDOW else count
    job.table.pattern.windows = choose_windows(item, stride, places, all_strides % 4 == 0)
    cdef int window = WINDOW if job.table.pattern.windows == APART else VECTOR
    # A tap costs about as much as a move for each lane that is its own window, or else a move and a half.
    cdef int half_moves = 2 if window == LANE else 3
    cdef int most_taps = min((2 * window * moves_per_item - 1) // (half_moves * <int>loop.item), MAX_TAPS)
    if most_taps == 0 or min(magnitude(stride), window) > most_taps * item:
        return False
    if not build_pattern(&job.table.pattern, loop, folded, item, most_taps, job.prefetches):
        return False
    fold(loop, folded)
    choice.gather = mover(shuffle, "shuffle", NULL)
    choice.least_columns = choice.grain = job.table.pattern.items
    return True


cdef inline bint try_picking(Choice* choice, Job* job, const Step* first) noexcept nogil:
    """Small integers that lie close together go straight into the conversion's registers, with no stage."""
    cdef Loop* loop = &job.loop
    if not can_pick(first) or loop.item >= LANE:
        return False
    cdef Py_ssize_t count = 1, elements = loop.item // first.source_size
    cdef int folded = 0
    while True:  # until an axis is long enough to fill a block
        if folded == loop.ndim or loop.axes[folded].target != count * loop.target_item or BLOCK % elements:
            return False
        if elements * loop.axes[folded].count >= BLOCK:
            break
        count, elements = count * loop.axes[folded].count, elements * loop.axes[folded].count
        folded += 1
    if loop.cycle.count > 1 and loop.cycle.repeat % (elements * loop.axes[folded].count):
        return False  # a row must have one coefficient
    if loop.cycle.count > 1 and loop.cycle.repeat < LONG_REPEAT:
        return False
    cdef Pattern* pattern = &job.table.pattern
    if not build_picked_pattern(pattern, loop, folded, first.source_size, has_sign(first), job.prefetches):
        return False
    fold(loop, folded)
    choice.gather, choice.converts, choice.budget = first[0], True, PICKED_TILE
    choice.gather.kernel, choice.gather.name = convert_picked, "picked"
    choice.least_columns = choice.grain = job.table.pattern.items
    return True


cdef inline bint try_planes(Choice* choice, Job* job, const Step* first) noexcept nogil:
    """Planes that are interleaved as they shrink are converted first, which leaves less to shuffle."""
    cdef Loop* loop = &job.loop
    cdef Axis planes = loop.axes[0], columns = loop.axes[1]
    cdef Py_ssize_t size = first.target_size, item = planes.count * size
    if loop.ndim < 2 or loop.item != first.source_size or size >= loop.item or planes.count > MAX_TAPS:
        return False
    if planes.target != size or columns.target != item or columns.source != loop.item:
        return False
    if columns.count < PLANE_BLOCKS * BLOCK:
        return False
    if loop.cycle.count > 1 and loop.cycle.repeat != 1 and loop.cycle.repeat % (planes.count * columns.count):
        return False
    if loop.cycle.count > 1 and loop.cycle.repeat == 1 and loop.cycle.count != planes.count:
        return False
    cdef Loop converted
    converted.item = size
    converted.axes[0] = Axis(planes.count, plane_pitch(planes.count), size)
    converted.axes[1] = Axis(columns.count, size, item)
    job.table.pattern.windows = choose_windows(item, size, planes.count, size % 4 == 0)
    if not build_pattern(&job.table.pattern, &converted, 1, item, MAX_TAPS, False):
        return False
    fold(loop, 1)
    job.table.pattern.plane_stride = planes.source
    choice.gather, choice.converts = first[0], True
    choice.gather.kernel, choice.gather.name = convert_planes, "planes"
    choice.most_items = plane_pitch(planes.count) // size
    choice.least_columns, choice.grain = job.table.pattern.items, BLOCK
    return True


cdef inline bint try_converting(Choice* choice, Job* job, const Step* first, Py_ssize_t items) noexcept nogil:
    if BASIC or not first.converts or items * job.loop.item < SHUFFLED_MOVES:
        return False
    return try_picking(choice, job, first) or try_planes(choice, job, first)


cdef inline bint try_groups(Choice* choice, Job* job, bint finishes) noexcept nogil:
    """Fold inner axes that are too short to make a tile worth its call."""
    cdef Loop* loop = &job.loop
    cdef Py_ssize_t size = 1, count, rows
    cdef int folded = 0, nearest = nearest_in_source(loop)
    while folded + 2 < loop.ndim:
        count, rows = loop.axes[folded].count, loop.axes[max(folded + 1, nearest)].count
        if size * count * (1 if count < SHORT_ROW else rows) > MAX_GROUP:
            break
        if size * count * max(loop.item, loop.target_item) > MAX_GROUP_BYTES:
            break
        choice.spread_target |= loop.axes[folded].target != size * loop.target_item
        size *= count
        folded += 1
    if not folded:
        return False
    list_group(&job.table.group, loop, folded, choice.spread_target)
    fold(loop, folded)
    choice.gather, choice.moves_singly = mover(gather_groups, "groups", NULL), True
    if choice.spread_target:
        choice.scatter = mover(scatter_groups, "groups", NULL)
        if not finishes:
            choice.gather.kernel = move_spread_groups
    if takes_passes(size, loop.axes[0]):
        choice.most_items = REUSED_BYTES // LINE
    return True


cdef inline void choose_items(Choice* choice, const Loop* loop) noexcept nogil:
    choice.whole_items = True
    if loop.item >= VECTOR:
        choice.gather = mover(move_runs, "runs", NULL)
        choice.gather.streams = loop.item >= STREAMED_TILE
        return
    choice.gather, choice.moves_singly = mover(move_items, "items", NULL), True
    if loop.ndim > 1 and takes_passes(loop.axes[0].count, loop.axes[1]):
        choice.most_items = REUSED_BYTES // LINE * loop.axes[0].count


cdef inline void choose_listed(Choice* choice, Job* job, const Py_ssize_t* starts) noexcept nogil:
    """Every axis but the listed one is folded. The engine has checked that they fit a group."""
    list_group(&job.table.group, &job.loop, job.loop.ndim - 1, False)
    fold(&job.loop, job.loop.ndim - 1)
    choice.gather, choice.moves_singly = mover(gather_listed, "listed", starts), True


cdef inline bint try_joined(Choice* choice, Job* job, const Layout* layout) noexcept nogil:
    cdef Py_ssize_t misfits = job.loop.item, widest = 0
    for i in range(layout.count):
        misfits |= layout.sources[i].strides[0]
        widest = max(widest, magnitude(layout.sources[i].strides[0]))
    for i in range(job.loop.item):
        misfits |= layout.offset_of[i] - i
        if i % 4:
            misfits |= layout.source_of[i] != layout.source_of[i - 1]
            misfits |= layout.offset_of[i] != layout.offset_of[i - 1] + 1
    job.table.pattern.windows = choose_windows(job.loop.item, widest, layout.count, misfits % 4 == 0)
    if BASIC or not build_joined_pattern(&job.table.pattern, &job.loop, layout):
        return False
    choice.gather = mover(shuffle_joined, "joined", layout)
    choice.least_columns = choice.grain = job.table.pattern.items
    return True


cdef bint needs_no_job(const Loop* loop) noexcept nogil:
    """Whether a plain copy is too short to choose a kernel for, or would get the plainest."""
    if loop.item >= LINE or (loop.ndim == 1 and magnitude(loop.axes[0].source) >= LINE):
        return True
    return count_items(loop) <= TILE_MOVES


cdef inline bint choose_kernel(
    Choice* choice, Job* job, const Finish* finish, const Usage* usage
) noexcept nogil:
    """Leaves the loop with two axes or more."""
    cdef Loop* loop = &job.loop
    cdef Py_ssize_t items = count_items(loop)
    cdef int nearest = 0
    choice.scatter = mover(move_items, "items", NULL)
    choice.whole_items = choice.converts = choice.spread_target = False
    choice.least_columns = choice.least_rows = 1
    choice.most_items = choice.grain = 0
    choice.moves_singly = choice.needs_stage = choice.holds_lines = False
    choice.budget = PLAIN_TILE
    if usage.starts:
        choose_listed(choice, job, usage.starts)
    elif usage.layout:
        if not try_joined(choice, job, usage.layout):
            return False
    elif loop.item < LINE and loop.ndim and (loop.ndim > 2 or items * usage.runs >= TILE_MOVES):
        if not (
            (finish and try_converting(choice, job, &finish.steps[0], items * usage.runs))
            or try_transpose(choice, loop)
            or try_shuffle(choice, job, items * usage.runs)
            or try_groups(choice, job, finish != NULL or usage.overlaps)
        ):
            choose_items(choice, loop)
        nearest = nearest_in_source(loop)
    else:
        choose_items(choice, loop)
    while loop.ndim < 2:
        loop.axes[loop.ndim] = Axis(1, 0, 0)
        loop.ndim += 1
    choice.first_axis = 0
    if nearest > 1 and choice.least_rows == 1 and loop.axes[nearest].count <= FEW_CHANNELS:
        if magnitude(loop.axes[0].source) * loop.axes[0].count < REUSED_BYTES // 2:
            # Short rows of a few channels: a tile takes many rows of one, and the next tile the next channel.
            choice.first_axis, nearest = nearest, 0
            choice.most_items = REUSED_BYTES // max(magnitude(loop.axes[0].source), loop.item)
    choice.row_axis, choice.shares_lines = nearest or 1, nearest != 0
    return True
