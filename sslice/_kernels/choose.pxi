# Pick the kernel that moves a loop's items, and the two axes that it runs along.

from sslice._engine.loop cimport Axis, Loop, magnitude
from sslice._kernels.job cimport COPY, MAX_GROUP, MAX_TAPS, Job
from sslice._kernels.vector cimport BASIC, LANE, LINE, VECTOR, WINDOW

cdef enum:
    SHUFFLED_MOVES = 600  # building a pattern takes about as long as this many moves
    TILE_MOVES = 64  # and starting a tile as this many
    MAX_GROUP_BYTES = 4 << 10  # an item of pieces cannot be cut, so it must fit any tile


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
    loop.ndim -= folded
    for i in range(loop.ndim):
        loop.axes[i] = loop.axes[i + folded]


cdef inline bint try_transpose(Job* job) noexcept nogil:
    cdef Py_ssize_t item = job.loop.item
    cdef Axis columns = job.loop.axes[0], rows = job.loop.axes[nearest_in_source(&job.loop)]
    if item > 8 or item & (item - 1) or columns.target != item:
        return False
    if magnitude(rows.source) != item or rows.target == item or min(columns.count, rows.count) * item < LANE:
        return False
    if job.loop.ndim > 2 and columns.count * rows.count < TILE_MOVES:
        return False
    if not BASIC and columns.count * item == LANE and item > 2:  # few enough taps, and whole vectors
        return False
    job.kernel = transpose
    job.columns.least = job.rows.least = LANE // item
    return True


cdef inline bint try_shuffle(Job* job, Py_ssize_t written) noexcept nogil:
    cdef Loop* loop = &job.loop
    cdef const Axis* axes = &loop.axes[0]
    cdef int moves_per_item = 2 if loop.item & (loop.item - 1) else 1
    if BASIC or loop.item >= VECTOR // 2 or written * moves_per_item < SHUFFLED_MOVES * loop.item:
        return False

    cdef Py_ssize_t item = loop.item, all_strides = loop.item
    cdef int folded = 0
    while True:  # until an axis is long enough to fill a vector
        if folded == loop.ndim or axes[folded].target != item:
            return False
        all_strides |= axes[folded].source
        if item * axes[folded].count >= VECTOR:
            break
        item *= axes[folded].count
        folded += 1
    if folded + 2 < loop.ndim and item * axes[folded].count * axes[folded + 1].count < TILE_MOVES * loop.item:
        return False

    job.pattern.by_words = WINDOW < VECTOR and all_strides % 4 == 0
    cdef int window = VECTOR if job.pattern.by_words else WINDOW
    # A tap costs about as much as a move and a half for each of its windows.
    cdef int most_taps = min(2 * window * moves_per_item // (3 * <int>loop.item), MAX_TAPS)
    if most_taps == 0 or min(magnitude(axes[folded].source), window) > most_taps * item:
        return False
    if not build_pattern(&job.pattern, loop, folded, most_taps, job.ahead):
        return False
    fold(loop, folded)
    job.kernel, job.columns.least = shuffle, job.pattern.items
    return True


cdef inline void try_groups(Job* job) noexcept nogil:
    """Fold inner axes that are too short to make a tile worth its call."""
    cdef Loop* loop = &job.loop
    cdef Py_ssize_t size = 1, count, rows
    cdef int folded = 0, nearest = nearest_in_source(loop)
    while folded + 2 < loop.ndim:
        count, rows = loop.axes[folded].count, loop.axes[max(folded + 1, nearest)].count
        if size * count * (1 if count < SHORT_ROW else rows) > MAX_GROUP:
            break
        if size * count * loop.item > MAX_GROUP_BYTES:
            break
        if job.action.operation != COPY and loop.axes[folded].target != size * loop.item:
            break  # the staging buffer is emptied in contiguous items
        size *= count
        folded += 1
    if folded:
        list_group(&job.group, loop, folded)
        fold(loop, folded)
        job.kernel, job.streaming = move_groups, False


cdef inline bint choose_kernel(Job* job, Py_ssize_t written) noexcept nogil:
    """Leaves the loop with two axes or more. Returns whether a tile's rows share the source's cache lines."""
    cdef Loop* loop = &job.loop
    cdef int nearest = 0
    job.kernel = move_runs if loop.item >= VECTOR else move_items
    job.columns.least = job.rows.least = 1
    if loop.item < LINE and (loop.ndim > 2 or written >= TILE_MOVES * loop.item):
        if not try_transpose(job) and not try_shuffle(job, written):
            try_groups(job)
        nearest = nearest_in_source(loop)
    while loop.ndim < 2:
        loop.axes[loop.ndim] = Axis(1, 0, 0)
        loop.ndim += 1
    job.row_axis = nearest or 1
    return nearest != 0
