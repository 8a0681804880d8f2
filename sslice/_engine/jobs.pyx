"""Prepare a job for this machine, and hand a call's work to the threads. The hooks for tests are here."""

from cpython.mem cimport PyMem_Malloc
from cpython.pyport cimport PY_SSIZE_T_MAX

from sslice._kernels.dispatch cimport kernels
from sslice._kernels.job cimport STAGE_BYTES
from sslice._runtime.threads cimport SHARED_COST, run_tiles

from sslice._runtime import system

cdef list recorded = None

lone_usage = Usage(
    runs=1,
    largest_tile=PY_SSIZE_T_MAX,
    stage_bytes=STAGE_BYTES,
    divided_cost=SHARED_COST,
    streaming_traffic=system.LAST_LEVEL_CACHE * 3 // 2,  # just past the cache, most accesses still hit
    cold=False,
    overlaps=False,
    starts=NULL,
    layout=NULL,
)
observed = False


cdef bint prepare(Job* job, const Finish* finish, const Usage* usage) except -1:
    if not kernels.prepare(job, finish, usage):
        return False
    if recorded is not None:
        recorded.append({
            "steps": " ".join([job.steps[i].name.decode() for i in range(job.step_count)]),
            "tiles": job.tiles,
            "threads": job.tiles * usage.runs > 1 and job.cost * usage.runs >= SHARED_COST,
            "streaming": job.streaming,
            "prefetching": job.ahead != 0,
        })
    return True


cdef Job* new_jobs(Py_ssize_t count) except NULL:
    """For PyMem_Free. A job is too large for the stack of a caller that goes on to open a scratch space."""
    cdef Job* jobs = <Job*>PyMem_Malloc(count * sizeof(Job))
    if not jobs:
        raise MemoryError()
    return jobs


cdef void run(Task task, const void* work, Py_ssize_t parts, Py_ssize_t cost, bint may_fault) noexcept:
    """The one place that gives up the GIL for work that threads can share."""
    if cost >= lone_usage.divided_cost:
        with nogil:
            run_tiles(task, work, parts, cost)
    elif may_fault:
        with nogil:
            task(work, 0, parts)
    else:  # too short to be worth losing the GIL for
        task(work, 0, parts)


cdef void note_hooks() noexcept:
    global observed
    observed = recorded is not None or lone_usage.divided_cost == 0


def set_streaming_traffic(Py_ssize_t traffic):
    """Return the traffic from which results bypass the cache, and replace it."""
    previous, lone_usage.streaming_traffic = lone_usage.streaming_traffic, traffic
    return previous


def force_tiles(Py_ssize_t nbytes):
    """Cut every job into tiles of about `nbytes` and offer them to the threads; 0 stops that.

    Returns the previous value. With `force_threads`, small inputs cross every border that large ones do.
    """
    previous = 0 if lone_usage.divided_cost else lone_usage.largest_tile
    lone_usage.largest_tile, lone_usage.divided_cost = nbytes or PY_SSIZE_T_MAX, 0 if nbytes else SHARED_COST
    note_hooks()
    return previous


def record_jobs(list records):
    """Append a description of each job that is prepared ahead of a run to `records`, until given None."""
    global recorded
    recorded = records
    note_hooks()
