# What a kernel is chosen from, and what the choice tells the rest of the planner.

from cpython.pyport cimport PY_SSIZE_T_MAX

from sslice._kernels.loop cimport LINE, Loop, axis_at, magnitude
from sslice._kernels.plan.job cimport KernelPlan, Machine, Traits, Usage
from sslice._kernels.plan.tiles cimport elements_in
from sslice._kernels.steps cimport ITEMS, Finish, Kernel

cdef enum:
    PATTERN_MOVES = 600  # Building a pattern takes about as long as moving this many items.
    PLAIN_TILE = 16 << 10  # This much output is little enough to share out evenly, and enough to hide a call.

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
