"""Run a call of one piece: move a selection from one view to another, through any finishing steps."""

from sslice._engine.axes cimport build_broadcast, build_loop, merge_axes
from sslice._engine.overlap cimport APART, IN_PLACE, SHIFTED, TANGLED, Overlap, find_overlap
from sslice._engine.running cimport machine, plan_and_check, run_job, runner
from sslice._engine.traffic cimport (
    FAULT_UNIT,
    FAULTING_BYTES,
    Estimate,
    add_pieces,
    may_wait_for_disk,
    no_traffic,
)
from sslice._engine.view cimport count_elements
from sslice._kernels.loop cimport OFFSET, SCALE, Loop
from sslice._kernels.plan.job cimport NOT_LISTED, Job, KernelPlan, Usage, needs_no_plan
from sslice._kernels.scratch cimport ScratchSpace, close_scratch, open_scratch
from sslice._kernels.steps cimport Finish
from sslice._kernels.tile cimport Addresses, suits_memcpy
from sslice._runtime.memory cimport allocate, release

cdef struct Shift:
    const Job* job
    const Addresses* addresses

cdef Finish no_steps
no_steps.count = 0


cdef int transfer(
    const View* source, const Range* ranges, const View* target, const Recipe* recipe,
    const CoefficientStrides* coefficient_strides, bint fresh,
) except -1:
    """`recipe` is NULL for a plain copy, and the strides are NULL if no coefficient varies.

    `fresh` promises that the target overlaps nothing. In any case it does not overlap itself.
    """
    if not target.itemsize or not count_elements(target):
        return 0
    cdef Job job
    cdef Addresses addresses
    cdef const Finish* finish = &recipe.finish if recipe else &no_steps
    build_loop(&job.loop, &addresses, source, ranges, target)
    if not finish.count and is_short_block(&job.loop, &addresses):  # Most slices in models are.
        runner.move_block(addresses.target, addresses.source, job.loop.item)
        return 0

    addresses.ahead = 0
    addresses.coefficients[SCALE] = addresses.coefficients[OFFSET] = NULL
    if finish.count:
        build_broadcast(&job.loop.broadcast, &addresses, target, recipe, coefficient_strides)
    cdef Overlap overlap = APART if fresh else find_overlap(&job.loop, &addresses)
    if overlap == TANGLED:
        return run_through_temporary(&job, &addresses, finish)
    if overlap == IN_PLACE and not finish.count:
        return 0
    return run_loop(&job, &addresses, finish, overlap)


cdef inline bint is_short_block(const Loop* loop, const Addresses* addresses) noexcept:
    """Whether one memmove does it, with the GIL held. That is right for any overlap."""
    if loop.ndim or loop.item > min(FAULTING_BYTES - FAULT_UNIT, machine.largest_tile):
        return False
    return suits_memcpy(addresses.source, addresses.target)


cdef inline int run_loop(
    Job* job, const Addresses* addresses, const Finish* finish, Overlap overlap
) except -1:
    cdef Estimate estimate = no_traffic()
    cdef Shift shift = Shift(job, addresses)
    add_pieces(&estimate, &job.loop, 1)
    cdef bint is_slight = (
        not may_wait_for_disk(&estimate) and estimate.traffic.written <= machine.largest_tile
    )
    if not finish.count and overlap == APART and is_slight and needs_no_plan(&job.loop):
        runner.move(&job.loop, addresses, False)
        return 0
    if not finish.count and overlap == SHIFTED and job.loop.ndim == 0:
        return runner.run(shift_block, &shift, 1, 0, True)

    cdef KernelPlan plan
    cdef Usage usage = Usage(
        traffic=&estimate.traffic,
        pieces=1,
        divided=True,
        cold=False,
        overlaps=overlap != APART,
        shifted=overlap == SHIFTED,
        assembles=False,
        listed=NOT_LISTED,
        joined=NULL,
    )
    plan_and_check(&plan, job, finish, &usage)
    if overlap == SHIFTED:  # Its tiles must go in order, so it is one unit, which threads cannot share.
        return runner.run(
            shift_tiles, &shift, 1, 0, may_wait_for_disk(&estimate) or plan.cost >= machine.shared_cost
        )
    return run_job(job, addresses, may_wait_for_disk(&estimate))


cdef void shift_block(
    const void* work, Py_ssize_t _first, Py_ssize_t _last, ScratchSpace* _space
) noexcept nogil:
    cdef const Shift* shift = <const Shift*>work
    runner.move_block(shift.addresses.target, shift.addresses.source, shift.job.loop.item)


cdef void shift_tiles(
    const void* work, Py_ssize_t _first, Py_ssize_t _last, ScratchSpace* space
) noexcept nogil:
    """Walk away from the target, so that each tile is read before another overwrites it."""
    cdef const Job* job = (<const Shift*>work).job
    cdef Addresses addresses = (<const Shift*>work).addresses[0]
    addresses.scratch = open_scratch(space, job.plan.computes)
    if addresses.source > addresses.target:
        runner.walk(job, &addresses, 0, job.tiles)
    else:
        for tile in range(min(job.tiles, runner.most_pieces), 0, -1):
            runner.walk(job, &addresses, tile - 1, tile)
    close_scratch(addresses.scratch, False)


cdef int run_through_temporary(Job* job, const Addresses* addresses, const Finish* finish) except -1:
    """The temporary holds the source's elements in the order of the loop, so their positions stay."""
    cdef Loop second = job.loop
    cdef Loop* first = &job.loop
    cdef Addresses into = addresses[0], out_of = addresses[0]
    cdef Py_ssize_t nbytes = first.item
    first.target_item = first.item
    first.broadcast.ndim = 0
    for i in range(first.ndim):
        first.axes[i].target = second.axes[i].source = nbytes
        nbytes *= first.axes[i].count
    merge_axes(first)
    merge_axes(&second)
    into.target = allocate(nbytes)
    out_of.source = into.target
    try:
        run_loop(job, &into, &no_steps, APART)
        job.loop = second
        run_loop(job, &out_of, finish, APART)
    finally:
        release(into.target, nbytes)
    return 0
