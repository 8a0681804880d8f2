"""Plan for this machine, check the plan, and hand a call's work to the threads."""

cimport cython
from cpython.pyport cimport PY_SSIZE_T_MAX
from libc.stdlib cimport free, malloc
from libc.string cimport memmove

from sslice._kernels.checks cimport CHECKED, own_frame
from sslice._kernels.dispatch cimport kernels, planner
from sslice._kernels.plan.rules cimport find_fault, keeps_to_stage
from sslice._kernels.scratch cimport ScratchSpace, close_scratch, open_scratch
from sslice._kernels.walk cimport walk, walk_series
from sslice._runtime.memory cimport allocate
from sslice._runtime.system cimport ThreadHandle, own_handle
from sslice._runtime.threads cimport SHARED_COST, run_tiles

from sslice._runtime import system

cdef struct JobRun:
    const Job* job
    const Addresses* addresses

# A task on its way through the threads, each of which must find its own scratch space.
cdef struct SharedTask:
    Task task
    const void* work
    ThreadHandle caller
    ScratchSpace* callers_space

# A worker has its scratch space on its stack. A caller's stack may be small, so its space is on the heap, and
# is kept here for the next call.
cdef ScratchSpace* idle_space = NULL
cdef object guard = object()  # Of that pointer, where there is no GIL.

machine = Machine(
    vector=kernels.vector,
    window=kernels.window,
    permutes=kernels.permutes,
    streams=kernels.streams,
    cache=system.LAST_LEVEL_CACHE,
    shared_cost=SHARED_COST,
    largest_tile=PY_SSIZE_T_MAX,
)
runner = Runner(
    walk=walk,
    walk_series=walk_series,
    pad_boxes=kernels.pad_boxes,
    move=kernels.move,
    move_block=memmove,
    run=run_units,
    allocate=<Allocator>allocate,
    most_pieces=PY_SSIZE_T_MAX,
)


cdef int check_job(const Job* job) except -1:
    """Every build checks the bound on the stage before the first write. Debug builds check every rule."""
    cdef const char* fault = find_fault(job, &machine) if CHECKED or not keeps_to_stage(job) else NULL
    if fault:
        raise AssertionError(f"sslice made a faulty plan, and wrote nothing: {fault.decode()}")
    return 0


cdef bint plan_and_check(KernelPlan* plan, Job* job, const Finish* finish, const Usage* usage) except -1:
    """Plan `job.loop` and cut it into tiles. Return False only for a joined item that cannot be shuffled."""
    if not planner.plan_job(plan, job, finish, usage, &machine):
        return False
    check_job(job)
    return True


cdef inline ScratchSpace* swap_idle_space(ScratchSpace* space) noexcept:
    """An atomic exchange would wait for all of a call's stores, and take a tenth of a small call."""
    global idle_space
    with cython.critical_section(guard):
        idle_space, space = space, idle_space
    return space


cdef int run_units(Task task, const void* work, Py_ssize_t units, Py_ssize_t cost, bint may_wait) except -1:
    """The one place that gives up the GIL."""
    cdef SharedTask shared
    cdef ScratchSpace* space = swap_idle_space(NULL)
    if not space:
        space = <ScratchSpace*>malloc(sizeof(ScratchSpace))
        if not space:
            raise MemoryError()
    if cost >= machine.shared_cost:
        shared = SharedTask(task=task, work=work, caller=own_handle(), callers_space=space)
        with nogil:
            run_tiles(run_share, &shared, <size_t>task, units, cost)
    elif may_wait:
        with nogil:
            task(work, 0, units, space)
    else:  # It is too short to be worth losing the GIL for.
        task(work, 0, units, space)
    free(swap_idle_space(space))
    return 0


cdef void run_share(const void* work, Py_ssize_t first, Py_ssize_t last) noexcept nogil:
    cdef const SharedTask* shared = <const SharedTask*>work
    if own_handle() == shared.caller:
        shared.task(shared.work, first, last, shared.callers_space)
    else:
        run_as_worker(shared, first, last)


cdef own_frame run_as_worker(const SharedTask* shared, Py_ssize_t first, Py_ssize_t last) noexcept nogil:
    cdef ScratchSpace space
    shared.task(shared.work, first, last, &space)


cdef void walk_range(const void* work, Py_ssize_t first, Py_ssize_t last, ScratchSpace* space) noexcept nogil:
    cdef const Job* job = (<const JobRun*>work).job
    cdef Addresses addresses = (<const JobRun*>work).addresses[0]
    addresses.scratch = open_scratch(space, job.plan.computes)
    runner.walk(job, &addresses, first, last)
    close_scratch(addresses.scratch, job.plan.streams)


cdef int run_job(const Job* job, const Addresses* addresses, bint may_wait) except -1:
    """Run a job that is the whole call. Threads share its tiles."""
    cdef JobRun work = JobRun(job, addresses)
    return runner.run(walk_range, &work, job.tiles, job.plan.cost, may_wait)


cdef void walk_all(const void* work, Py_ssize_t _first, Py_ssize_t _last, ScratchSpace* space) noexcept nogil:
    walk_range(work, 0, (<const JobRun*>work).job.tiles, space)


cdef int run_job_in_order(const Job* job, const Addresses* addresses, bint may_wait) except -1:
    """Run a job whose tiles may write to the same places. It is one unit, which threads cannot share."""
    cdef JobRun work = JobRun(job, addresses)
    return runner.run(walk_all, &work, 1, job.plan.cost, may_wait)
