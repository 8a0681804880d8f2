# What the planner is told, and what it makes of that. None of it holds an address of data.

from sslice._kernels.loop cimport LANE, LINE, Axis, Loop, count_items, magnitude
from sslice._kernels.plan.tables cimport JoinedItem, Table
from sslice._kernels.steps cimport MAX_FINISHING_STEPS, Conversion, Finish, Step

cdef enum:
    MAX_STEPS = MAX_FINISHING_STEPS + 2  # A gather comes before the finishing steps, and a scatter after.
    MAX_FOLDED = 8  # Folded axes hold 256 parts at most, and each has two or more.
    STAGE_BYTES = 32 << 10  # The buffer between the steps of a tile. It stays in the L1 cache.
    SPARE_BYTES = 12 << 10  # The end of the stage, where the engine may assemble a padded box.
    TURNED_BYTES = 16 << 10  # The start of the stage, where pixels are transposed before they are split.
    NEAR_BYTES = 1 << 20  # This much data is likely to be in the L2 cache.
    PREFETCH_DISTANCE = 8 << 10  # Twice what one core can read while a request goes to memory and back.
    STREAMED_TILE = 2 << 10  # Reads and streaming stores overlap in time when they alternate this often.
    CROWDED_STRIDE = 1024  # Lines that are a multiple of this apart compete for a few sets of the L1 cache.
    TILE_MOVES = 64  # Starting a tile takes about as long as moving this many items.
    SHORT_ROW = 8  # With fewer items in a row, the loop's overhead outweighs the moves.

# All that the planner knows of the computer.
cdef struct Machine:
    int vector  # The bytes in a vector.
    int window  # The bytes within which a permute can move a byte.
    bint permutes  # It has a byte permute at all.
    bint streams  # It has stores that bypass the cache.
    Py_ssize_t cache  # The bytes in the last-level cache.
    Py_ssize_t shared_cost  # From this cost up, a call is offered to the threads.
    Py_ssize_t largest_tile  # In bytes of the target. Only tests make it bind.

# What a whole call moves, in bytes. A paste's sums can pass int64, so these are floats.
cdef struct Traffic:
    double read  # In whole cache lines.
    double written

# Each index of one axis may start at a listed place, in the source or in the target.
cdef enum Listed:
    NOT_LISTED
    OUTER_SOURCES  # That is the outermost axis in these two,
    OUTER_TARGETS
    INNER_SOURCES  # and the innermost in this.

# Facts about the call that a loop is a piece of.
cdef struct Usage:
    const Traffic* traffic
    Py_ssize_t pieces  # About this many loops like this one make up the call.
    bint divided  # Threads may each take some of this loop's tiles.
    bint cold  # The source, or else a listed target, is unlikely to be in the cache.
    bint overlaps  # The target shares memory with the source.
    bint shifted  # It does so at a distance, so that a tile must be read whole before it is written.
    bint assembles  # The engine keeps the spare end of the stage for itself.
    Listed listed
    const JoinedItem* joined  # If set, each item is joined from several sources.

# What a plan's first kernel needs of a tile, and what suits it.
cdef struct Traits:
    Py_ssize_t least_columns  # It cannot take a tile with fewer.
    Py_ssize_t least_rows
    Py_ssize_t grain  # The columns that it moves at once, or 0 for whole cache lines.
    int row_axis  # Columns always run along the loop's innermost axis, and rows along this one.
    int first_axis  # If set, tiles that are neighbours along it read the same lines, so they go in turn.
    int plane_axis  # If set, each tile spans the whole of this axis too.
    bint shares_lines  # The rows of a tile read the same cache lines.
    bint holds_lines  # It copes with source lines that would evict each other.
    bint whole_items  # An item is contiguous on both sides, so it can be cut anywhere.

# What a plan depends on of the loop that it was made for. Lengths and outer strides are free.
cdef struct Requirements:
    bint any_long_item  # It needs only items of a cache line or more, or a single item.
    Py_ssize_t item
    int folded  # This many inner axes become part of the item.
    Axis folded_axes[MAX_FOLDED]
    Axis columns
    Axis rows
    Axis planes
    int first_run  # The first finishing step is slow on fewer contiguous elements than this.
    int last_run  # So is the last.
    bint long_source_runs  # The loop had runs that long in its source, and in its target.
    bint long_target_runs

# The steps that each tile goes through, and how large a tile may be. Pieces of a call share one.
cdef struct KernelPlan:
    int step_count
    Step steps[MAX_STEPS]  # Each step but the last writes to the stage, from where the next one reads.
    Conversion conversion
    bint streams
    bint computes  # It has finishing steps.
    bint prefetches  # Along the loop itself. The engine may also name a later box to prefetch.
    Py_ssize_t stage_bytes
    Py_ssize_t most_elements  # In a tile. More would overrun a buffer.
    Py_ssize_t best_elements  # In a tile, and no more than the most.
    Py_ssize_t cost  # Of the whole call: the bytes of traffic that would take as long.
    Traits traits
    Requirements requirements
    Table table

# How one axis of a loop is divided among tiles.
cdef struct Tiling:
    Py_ssize_t size
    Py_ssize_t least  # No tile is shorter.

# A loop, folded as its plan asks and cut into tiles. It runs on any number of sources and targets.
cdef struct Job:
    const KernelPlan* plan
    Py_ssize_t tiles
    Tiling columns
    Tiling rows
    Py_ssize_t elements  # In an item. Without finishing steps, an element is a byte.
    Py_ssize_t ahead  # From the byte being read to the one to prefetch, or 0.
    Loop loop

# What each build of planner.pyx exports. Any of them can plan for any Machine.
cdef struct Planner:
    # Plans `job.loop`, and cuts it. Only a joined item can make that fail, by not suiting the shuffle.
    bint (*plan_job)(
        KernelPlan* plan, Job* job, const Finish* finish, const Usage* usage, const Machine* machine
    ) noexcept nogil
    # Makes a slower plan that suits every loop.
    void (*plan_for_any_loop)(
        KernelPlan* plan, const Finish* finish, const Usage* usage, const Machine* machine
    ) noexcept nogil


cdef inline bint is_past_the_cache(const Traffic* traffic, const Machine* machine) noexcept nogil:
    """Just past the cache's size, most accesses still hit."""
    return traffic.read + traffic.written > 1.5 * machine.cache


cdef inline bint is_fill(const Loop* loop) noexcept nogil:
    """Whether each row repeats an item that a vector can be filled with."""
    if loop.ndim == 0 or loop.axes[0].source != 0 or loop.axes[0].target != loop.item:
        return False
    return loop.item <= 8 and not loop.item & (loop.item - 1)


cdef inline bint needs_no_plan(const Loop* loop) noexcept nogil:
    """Whether a plain copy is too short to choose a kernel for, or would get the plainest."""
    if loop.item >= LINE or (loop.ndim == 1 and magnitude(loop.axes[0].source) >= LINE):
        return True
    return count_items(loop) <= TILE_MOVES


cdef inline bint takes_passes(Py_ssize_t count, Axis outer) noexcept nogil:
    """Whether to go along `outer` once for each of a few items. Its lines must stay in the cache."""
    return count < SHORT_ROW and count < outer.count and max(magnitude(outer.source), outer.target) < 4 * LINE


cdef inline int slot_of(Py_ssize_t item) noexcept nogil:
    """The bytes that an item takes in a register while it is transposed, or 0 if it cannot be."""
    if item == 3 or item == 6:
        return item // 3 * 4
    return item if item <= LANE // 2 and not item & (item - 1) else 0


cdef inline bint can_be_transposed(Py_ssize_t item, Axis columns, Axis rows) noexcept nogil:
    """Whether such items are contiguous along the rows in the source, and fill a lane both ways."""
    return slot_of(item) and magnitude(rows.source) == item and min(columns.count, rows.count) * item >= LANE
