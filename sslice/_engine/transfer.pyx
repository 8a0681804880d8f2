"""Move a selection from one view to another, through any finishing steps."""

from cpython.pyport cimport PY_SSIZE_T_MAX
from libc.string cimport memmove

from sslice._engine cimport jobs
from sslice._engine.jobs cimport FAULTING_BYTES, may_fault
from sslice._engine.loop cimport build_loop, count_elements, find_cycle, merge_axes
from sslice._engine.overlap cimport APART, IN_PLACE, SHIFTED, TANGLED, Overlap, find_overlap
from sslice._kernels.dispatch cimport kernels
from sslice._kernels.job cimport Pair, Usage
from sslice._kernels.loop cimport Loop, count_items, suits_memcpy
from sslice._kernels.scratch cimport ScratchSpace, close_scratch, open_scratch
from sslice._runtime.memory cimport allocate, release


cdef struct Work:
    const Job* job
    Pair pair


cdef void walk_forward(const void* given, Py_ssize_t first, Py_ssize_t last) noexcept nogil:
    cdef const Work* work = <const Work*>given
    cdef ScratchSpace space
    scratch = open_scratch(&space, work.job.finishes)
    kernels.walk(work.job, &work.pair, first, last, scratch)
    close_scratch(scratch, work.job.streaming)


cdef void walk_away_from_target(const void* given, Py_ssize_t _first, Py_ssize_t _last) noexcept nogil:
    """All the tiles of a shifted job, in the order that reads each before another overwrites it."""
    cdef const Work* work = <const Work*>given
    cdef const Loop* loop = &work.job.loop
    if work.pair.source + loop.source_offset > work.pair.target + loop.target_offset:
        walk_forward(work, 0, work.job.tiles)
    else:
        for tile in range(work.job.tiles, 0, -1):
            walk_forward(work, tile - 1, tile)


cdef void run_job(const Job* job, const char* source, char* target, bint faults) noexcept:
    cdef Work work = Work(job, Pair(source, target, 0, 0))
    jobs.run(walk_forward, &work, job.tiles, job.cost, faults)


cdef inline int plan_and_run(
    Job* job, const Finish* finish, const char* source, char* target, Overlap overlap
) except -1:
    cdef bint faults = may_fault(&job.loop)
    cdef Usage usage = jobs.lone_usage
    cdef Work work
    if overlap != APART:  # the target's lines are fetched anyway, as the source's
        usage.streaming_traffic, usage.overlaps = PY_SSIZE_T_MAX, overlap == SHIFTED
    jobs.prepare(job, finish, &usage)
    if overlap == SHIFTED:
        work = Work(job, Pair(source, target, 0, 0))
        jobs.run(walk_away_from_target, &work, 1, 0, faults or job.cost >= usage.divided_cost)
    else:
        run_job(job, source, target, faults)
    return 0


cdef inline bint is_slight(const Loop* loop) noexcept:
    """Too little to share, or to give up the GIL for."""
    return not jobs.observed and not may_fault(loop) and count_items(loop) * loop.item < FAULTING_BYTES


cdef int transfer(
    const View* source, const Range* ranges, const View* target, const Finish* finish, bint fresh
) except -1:
    """`finish` is NULL for a plain copy. `fresh` promises that the target overlaps nothing."""
    if not target.itemsize or not count_elements(target):
        return 0
    cdef Job job
    cdef Loop* loop = &job.loop
    build_loop(loop, source, ranges, target)
    cdef bint is_block = not finish and loop.ndim == 0
    if is_block and loop.item < FAULTING_BYTES and not jobs.observed:  # as most slices in models are
        if suits_memcpy(source.data + loop.source_offset, target.data + loop.target_offset):
            memmove(target.data + loop.target_offset, source.data + loop.source_offset, loop.item)
            return 0

    cdef Overlap overlap = APART if fresh else find_overlap(loop, source.data, target.data)
    if finish:
        loop.cycle = find_cycle(target, finish.axis)
    elif overlap == IN_PLACE:
        return 0
    elif overlap == APART and kernels.needs_no_job(loop) and is_slight(loop):
        kernels.move(loop, source.data, target.data)
        return 0
    if overlap == TANGLED:
        return run_through_temporary(&job, finish, source.data, target.data)
    if overlap == SHIFTED and is_block:
        with nogil:
            memmove(target.data + loop.target_offset, source.data + loop.source_offset, loop.item)
        return 0
    return plan_and_run(&job, finish, source.data, target.data, overlap)


cdef int run_through_temporary(Job* job, const Finish* finish, const char* source, char* target) except -1:
    """The temporary holds the source's elements in the order of the loop, so their positions stay."""
    cdef Loop second = job.loop
    cdef Loop* first = &job.loop
    cdef Py_ssize_t nbytes = first.item
    first.target_offset, second.source_offset, first.target_item = 0, 0, first.item
    for i in range(first.ndim):
        first.axes[i].target = second.axes[i].source = nbytes
        nbytes *= first.axes[i].count
    merge_axes(first)
    merge_axes(&second)
    cdef char* temporary = allocate(nbytes)
    try:
        plan_and_run(job, NULL, source, temporary, APART)
        job.loop = second
        plan_and_run(job, finish, temporary, target, APART)
    finally:
        release(temporary, nbytes)
    return 0
