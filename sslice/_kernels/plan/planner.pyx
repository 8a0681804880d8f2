"""Plan a loop. Each decision is made once, in order: streaming, the kernel, the steps, the size of a tile.

This is compiled for each instruction set only so that its own loops are quick. It learns the width of a
vector from the Machine, so any build can plan for any CPU.
"""

from cpython.pycapsule cimport PyCapsule_New
from cpython.pyport cimport PY_SSIZE_T_MAX

from sslice._kernels.loop cimport LANE, LINE, Loop, axis_at, count_items, is_dense, magnitude
from sslice._kernels.plan.job cimport (
    OUTER_SOURCES,
    OUTER_TARGETS,
    PREFETCH_DISTANCE,
    SPARE_BYTES,
    STAGE_BYTES,
    STREAMED_TILE,
    Job,
    KernelPlan,
    Machine,
    Planner,
    Requirements,
    Usage,
    is_past_the_cache,
)
from sslice._kernels.plan.tiles cimport cut_into_tiles, elements_in, has_long_runs
from sslice._kernels.steps cimport (
    CONVERT,
    COPY,
    ELEMENTWISE,
    ITEMS,
    RUNS,
    SCATTER_GROUPS,
    SCATTER_LISTED,
    SUM_LISTED,
    Finish,
    Kernel,
    Step,
    ends_in_sum,
    is_integer,
)

include "choose.pxi"

cdef enum:
    STAGED_TILE = 8 << 10  # A tile of this many bytes in the stage stays in the L1 cache beside its source.
    FOLLOWED_RUN = 2 << 10  # The CPU prefetches by itself along a run this long.
    FOLLOWED_GAP = 4 * LINE  # It also does so across a gap this short.
    MOVE_COST = 32  # Moving one small item takes as long as this many bytes of traffic.
    # Streaming saves fetching the target's lines. That is little where the reads are over this many times
    # the writes.
    STREAMED_READS = 3


cdef inline bint jumps(const Loop* loop) noexcept nogil:
    """Whether the source comes in more runs than the CPU follows by itself, short and with gaps between."""
    cdef Py_ssize_t stride, span = loop.item
    for i in range(loop.ndim):
        stride = magnitude(loop.axes[i].source)
        if span >= FOLLOWED_RUN:
            return False
        if stride <= span + FOLLOWED_GAP:
            span += (loop.axes[i].count - 1) * stride
        elif loop.axes[i].count > FEW_CHANNELS:
            return True
    return False


cdef inline bint should_stream(
    const Finish* finish, const Usage* usage, const Machine* machine
) noexcept nogil:
    if not machine.streams or not is_past_the_cache(usage.traffic, machine):
        return False
    if usage.overlaps or ends_in_sum(finish):  # The target's lines are fetched anyway.
        return False
    return usage.traffic.read <= STREAMED_READS * usage.traffic.written


cdef inline bint should_prefetch(const Loop* loop, const Usage* usage, const Machine* machine) noexcept nogil:
    """Within half of the cache, prefetching what the CPU would costs about as much as it saves.

    A source that jumps is prefetched at any size. If it has left the cache, a ViT's patches gain 1.7 times.
    """
    cdef double traffic = usage.traffic.read + usage.traffic.written
    if usage.listed == OUTER_TARGETS:
        return usage.cold
    if usage.traffic.read <= 2 * PREFETCH_DISTANCE * usage.pieces and usage.listed != OUTER_SOURCES:
        return False  # Most prefetches would run off the end of the loop.
    return usage.cold or 2 * traffic > machine.cache or jumps(loop)


cdef inline int shortest_run(const Step* step, const Machine* machine) noexcept nogil:
    """A finishing step is slow on fewer contiguous elements than this."""
    if step.kernel == CONVERT:
        return machine.vector
    return elements_in(machine.vector if step.kernel == ELEMENTWISE else LANE, step.source_size)


cdef inline bint can_merge_sum(const Choice* choice, const Finish* finish) noexcept nogil:
    """Whether the conversion can add to the target itself, which saves a pass through the stage."""
    if (
        finish.count < 2
        or not ends_in_sum(finish)
        or finish.steps[finish.count - 1].swapped
        or choice.converts
    ):
        return False
    if finish.steps[finish.count - 2].kernel != CONVERT or is_integer(finish.conversion.target):
        return False
    return finish.conversion.target == finish.conversion.work


cdef inline void note_requirements(
    KernelPlan* plan, const Choice* choice, const Loop* loop, const Finish* finish, const Machine* machine
) noexcept nogil:
    cdef Requirements* required = &plan.requirements
    cdef Py_ssize_t parts = 1
    required.any_long_item = plan.traits.whole_items and (loop.item >= LINE or loop.ndim == 0)
    required.item = loop.item
    required.folded = choice.folded
    for i in range(choice.folded):
        required.folded_axes[i] = loop.axes[i]
        parts *= loop.axes[i].count
    required.columns = axis_at(loop, choice.folded)
    required.rows = axis_at(loop, choice.folded + plan.traits.row_axis)
    required.planes = axis_at(loop, plan.traits.plane_axis)
    required.first_run = shortest_run(&finish.steps[0], machine) if finish.count else 1
    last = finish.count - (2 if can_merge_sum(choice, finish) else 1)
    required.last_run = (
        shortest_run(&finish.steps[last], machine) if finish.count and not plan.traits.plane_axis else 1
    )
    elements = elements_in(parts * loop.item, finish.steps[0].source_size if finish.count else 1)
    required.long_source_runs = has_long_runs(
        required.first_run, elements, parts * loop.item, required.columns, required.rows, in_target=False
    )
    required.long_target_runs = has_long_runs(
        required.last_run, elements, parts * loop.target_item, required.columns, required.rows, in_target=True
    )


cdef inline void add_step(KernelPlan* plan, const Step* step) noexcept nogil:
    plan.steps[plan.step_count] = step[0]
    plan.step_count += 1


cdef inline void add_mover(KernelPlan* plan, Kernel kernel, int size) noexcept nogil:
    cdef Step step = Step(kernel=kernel, operation=COPY, swapped=False, source_size=size, target_size=size)
    add_step(plan, &step)


cdef inline void start_steps(
    KernelPlan* plan, Kernel gather, bint gathers, const Finish* finish
) noexcept nogil:
    """List the gather, if there is to be one, and the finishing steps."""
    plan.step_count = 0
    plan.computes = finish.count != 0
    if gathers:
        add_mover(plan, gather, finish.steps[0].source_size if finish.count else 1)
    for i in range(finish.count):
        add_step(plan, &finish.steps[i])
        if finish.steps[i].kernel == CONVERT:
            plan.conversion = finish.conversion


cdef inline bint needs_scatter(
    const KernelPlan* plan, const Choice* choice, const Loop* loop, const Finish* finish, const Usage* usage
) noexcept nogil:
    """Whether the last step so far should write to the stage, and leave the target to one more."""
    cdef const Requirements* required = &plan.requirements
    cdef Kernel last = plan.steps[plan.step_count - 1].kernel
    if ends_in_sum(finish) or plan.traits.plane_axis:
        return False
    if finish.count and (choice.spread_target or not required.long_target_runs):
        return True
    if plan.step_count == 1 and (choice.needs_stage or usage.shifted):
        return True
    if not plan.streams or last == ELEMENTWISE or (last == RUNS and loop.item >= STREAMED_TILE):
        return False
    # The other kernels cannot stream. A scatter can, if the target comes in long runs.
    cdef Py_ssize_t target_item = loop.target_item
    for i in range(choice.folded):
        target_item *= loop.axes[i].count
    return (
        required.columns.count == 1 or required.columns.target == target_item or target_item >= STREAMED_TILE
    )


cdef inline void list_steps(
    KernelPlan* plan, const Choice* choice, const Loop* loop, const Finish* finish, const Usage* usage
) noexcept nogil:
    cdef bint finishes_in_place = plan.traits.whole_items and plan.requirements.long_source_runs
    start_steps(plan, choice.kernel, not (finish.count and (choice.converts or finishes_in_place)), finish)
    if choice.converts:
        plan.steps[0].kernel = choice.kernel
    if can_merge_sum(choice, finish) and plan.requirements.long_target_runs:
        plan.step_count -= 1
        plan.conversion.adds = True
    if needs_scatter(plan, choice, loop, finish, usage):
        scatter = SCATTER_GROUPS if choice.spread_target else ITEMS
        add_mover(plan, scatter, plan.steps[plan.step_count - 1].target_size)


cdef inline void list_scattering_steps(
    KernelPlan* plan, const Choice* choice, const Loop* loop, const Finish* finish
) noexcept nogil:
    """A tile's boxes are finished together, as one run, and only then go to their listed places."""
    start_steps(plan, choice.kernel, not is_dense(loop, in_target=False), finish)
    if ends_in_sum(finish):
        plan.steps[plan.step_count - 1].kernel = SUM_LISTED
    else:
        add_mover(plan, SCATTER_LISTED, finish.steps[finish.count - 1].target_size if finish.count else 1)


cdef inline void size_tiles(
    KernelPlan* plan, const Choice* choice, const Usage* usage, const Machine* machine
) noexcept nogil:
    """The steps are settled. Bound a tile by the stage that they need, and choose a size within that."""
    cdef Py_ssize_t size = plan.steps[plan.step_count - 1].target_size, staged = 0, best
    for i in range(plan.step_count - 1):
        staged = max(staged, plan.steps[i].target_size)
    if plan.step_count > 2:  # The steps write to the two halves of the stage in turn.
        staged *= 2
    plan.stage_bytes = STAGE_BYTES - SPARE_BYTES if usage.assembles else STAGE_BYTES
    plan.most_elements = choice.most_elements
    if staged:
        plan.most_elements = min(plan.most_elements, elements_in(plan.stage_bytes, staged))

    cdef bint is_shared = usage.divided and plan.cost >= machine.shared_cost
    if not staged:
        best = (
            elements_in(choice.tile_bytes, size) if is_shared or plan.traits.shares_lines else PY_SSIZE_T_MAX
        )
    elif plan.traits.holds_lines:
        best = PY_SSIZE_T_MAX
    elif plan.streams and not plan.traits.shares_lines:
        best = elements_in(STREAMED_TILE, min(size, staged))
    else:
        best = elements_in(STAGED_TILE, staged)
    best = min(best, choice.best_elements, elements_in(machine.largest_tile, size))
    plan.best_elements = max(min(best, plan.most_elements), 1)


cdef inline Py_ssize_t cost_of(const Usage* usage, double single_moves) noexcept nogil:
    cdef double cost = max(usage.traffic.read + usage.traffic.written, single_moves * MOVE_COST)
    return <Py_ssize_t>min(cost, 2.0 ** 60)


cdef bint plan_job(
    KernelPlan* plan, Job* job, const Finish* finish, const Usage* usage, const Machine* machine
) noexcept nogil:
    cdef const Loop* loop = &job.loop
    cdef Choice choice
    cdef double items = <double>count_items(loop) * usage.pieces
    plan.prefetches = should_prefetch(loop, usage, machine)
    if not choose_kernel(&choice, plan, Question(loop, finish, usage, machine, items)):
        return False
    plan.streams = should_stream(finish, usage, machine) and not choice.spread_target
    plan.cost = cost_of(usage, items if choice.moves_singly else 0)
    note_requirements(plan, &choice, loop, finish, machine)
    if usage.listed == OUTER_TARGETS:
        list_scattering_steps(plan, &choice, loop, finish)
    else:
        list_steps(plan, &choice, loop, finish, usage)
    size_tiles(plan, &choice, usage, machine)
    cut_into_tiles(job, plan)
    # The list says where. The kernel only asks whether.
    if usage.listed in (OUTER_SOURCES, OUTER_TARGETS) and plan.prefetches:
        job.ahead = PREFETCH_DISTANCE
    return True


cdef void plan_for_any_loop(
    KernelPlan* plan, const Finish* finish, const Usage* usage, const Machine* machine
) noexcept nogil:
    """Items are gathered and scattered one by one, so that the finishing steps see only the stage."""
    cdef Choice choice
    start_choice(&choice, &plan.traits)
    plan.traits.whole_items = True
    plan.prefetches = False
    plan.streams = False
    plan.cost = cost_of(usage, 0)
    plan.requirements.folded = 0
    plan.requirements.long_target_runs = False
    start_steps(plan, ITEMS, True, finish)
    if finish.count and not ends_in_sum(finish):
        add_mover(plan, ITEMS, plan.steps[plan.step_count - 1].target_size)
    size_tiles(plan, &choice, usage, machine)


cdef Planner planner = Planner(plan_job, plan_for_any_loop)

exported = PyCapsule_New(&planner, "sslice._kernels", NULL)
