"""For tests: set what the engine knows of the machine, and watch what it runs."""

from cpython.pythread cimport PyThread_get_thread_ident

from sslice._engine cimport running
from sslice._engine.running cimport Runner, Task, machine
from sslice._kernels cimport steps
from sslice._kernels.loop cimport Loop
from sslice._kernels.plan.job cimport Job
from sslice._kernels.steps cimport Step
from sslice._kernels.tile cimport Addresses, PaddedBox, PaddedShape, Series

cdef dict KERNEL_NAMES = {
    steps.RUNS: "runs",
    steps.ITEMS: "items",
    steps.GATHER_GROUPS: "groups",
    steps.SCATTER_GROUPS: "groups",
    steps.SPREAD_GROUPS: "groups",
    steps.GATHER_LISTED: "listed",
    steps.SCATTER_LISTED: "listed",
    steps.SHUFFLE: "shuffle",
    steps.JOINED: "joined",
    steps.TRANSPOSE: "transpose",
    steps.TRANSPOSE_LISTED: "listed-transpose",
    steps.SUM: "sum",
    steps.SUM_LISTED: "listed-sum",
    steps.CONVERT: "convert",
    steps.PICKED: "picked",
    steps.PLANES: "planes",
    steps.SPLIT: "split",
    steps.TURN_AND_SPLIT: "turn-and-split",
    steps.MERGE: "merge",
}

cdef Runner unwatched = running.runner
cdef list recorded = None
cdef dict by_plan = {}  # The records of the run that is going on.
cdef bint is_offered = False  # That run was offered to the threads.


def set_machine(**settings):
    """Change any of `cache`, `shared_cost` and `largest_tile`, and return all three as they were.

    With a tiny tile, a shared cost of 0 and `force_threads`, a small input crosses every border that a large
    one does.
    """
    previous = (
        {"cache": machine.cache, "shared_cost": machine.shared_cost, "largest_tile": machine.largest_tile}
    )
    machine.cache, machine.shared_cost, machine.largest_tile = (previous | settings).values()
    return previous


def record_runs(list records):
    """Append a record to `records` for each plan that runs, and for plain moves, until given None.

    A record has the plan's `steps`, the `tiles` of its first job, whether that is `streaming` and
    `prefetching`, whether the call was `offered` to the threads, and the set of `threads` that ran it.
    """
    global recorded
    recorded = records
    by_plan.clear()
    if records is None:
        running.runner = unwatched
    else:
        running.runner = Runner(
            watch_walk, watch_series, watch_padding, watch_move, watch_move_block, watch_run,
            unwatched.allocate, unwatched.most_pieces
        )


cdef str name_of(const Step* step):
    if step.kernel == steps.ELEMENTWISE:
        return "swap" if step.operation <= steps.SWAP_8 else "square"
    return KERNEL_NAMES[step.kernel]


cdef void note(key, str names, Py_ssize_t tiles, bint streaming, bint prefetching) noexcept:
    record = dict(
        steps=names, tiles=tiles, streaming=streaming, prefetching=prefetching,
        offered=is_offered, threads=set()
    )
    if by_plan.setdefault(key, record) is record:
        recorded.append(record)
    by_plan[key]["threads"].add(PyThread_get_thread_ident())


cdef void note_job(const Job* job, const Addresses* addresses) noexcept with gil:
    names = " ".join([name_of(&job.plan.steps[i]) for i in range(job.plan.step_count)])
    note(<size_t>job.plan, names, job.tiles, job.plan.streams, job.ahead != 0 or addresses.ahead != 0)


cdef void watch_walk(
    const Job* job, const Addresses* addresses, Py_ssize_t first, Py_ssize_t last
) noexcept nogil:
    note_job(job, addresses)
    unwatched.walk(job, addresses, first, last)


cdef void watch_series(const Job* job, const Addresses* addresses, const Series* series) noexcept nogil:
    note_job(job, addresses)
    unwatched.walk_series(job, addresses, series)


cdef void watch_padding(const PaddedShape* shape, const PaddedBox* boxes, int count) noexcept nogil:
    with gil:
        note("padded", "padded", 1, False, True)
    unwatched.pad_boxes(shape, boxes, count)


cdef void watch_move(const Loop* loop, const Addresses* addresses, bint streams) noexcept nogil:
    with gil:
        note("move", "move", 1, streams, addresses.ahead != 0)
    unwatched.move(loop, addresses, streams)


cdef void* watch_move_block(void* target, const void* source, size_t nbytes) noexcept nogil:
    with gil:
        note("block", "block", 1, False, False)
    return unwatched.move_block(target, source, nbytes)


cdef int watch_run(Task task, const void* work, Py_ssize_t units, Py_ssize_t cost, bint may_wait) except -1:
    global is_offered
    by_plan.clear()
    is_offered = units > 1 and cost >= machine.shared_cost
    try:
        return unwatched.run(task, work, units, cost, may_wait)
    finally:
        by_plan.clear()
        is_offered = False
