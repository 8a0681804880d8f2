"""The thread policy: how many threads a job may use, and how many it earns.

A second thread is no gain when the job's data is in the caller's cache, or is wanted there next: moving it
between cores costs more than the slice. So a job is shared when it is too large for that to matter, or
when jobs come so close together that the caller cannot have touched their data in between.
"""

from sslice._runtime.atomic cimport exchange, fetch_add, load
from sslice._runtime.team cimport (
    LINGER_NS,
    MAX_THREADS,
    Work,
    is_awake,
    now_ns,
    recruit,
    share,
    thread_ceiling,
    usable_cpus,
)

import os

from sslice._runtime import system
from sslice._indexing.index import integer


cdef enum:
    COST_PER_WAKE = 3 << 20  # pays for the system call that wakes a worker, and for its late start
    PAUSE_NS = 1500  # a few lines of Python between two calls
    COST_PER_NS = 400  # over twice what a core can move, so a shorter pause cannot have touched the data
    COST_PER_CHUNK = 256 << 10  # hides the atomic addition that claims it
    CHUNKS_PER_THREAD = 32  # bounds the wait for a slow thread

cdef Py_ssize_t large_cost = min(max(system.LAST_LEVEL_CACHE // 2, 2 * COST_PER_WAKE), 16 << 20)
cdef int quota = min(system.cpu_quota() or MAX_THREADS, MAX_THREADS)
cdef Py_ssize_t requested = 0  # by set_num_threads; 0 for the default
cdef Py_ssize_t forced = 0  # by force_threads
cdef Py_ssize_t callers = 0  # inside run_tiles now

# Only a caller that found nobody else inside touches these.
cdef int cpus = usable_cpus()
cdef long long last_end_ns = 0
cdef Py_ssize_t streak_cost = 0  # of the jobs since the last pause


cdef int thread_limit(int cpus) noexcept nogil:
    return min(load(&requested) or min(cpus, quota), thread_ceiling())


cdef int threads_earned(Py_ssize_t cost) noexcept nogil:
    global cpus, streak_cost
    if now_ns() - last_end_ns > min(PAUSE_NS + cost // COST_PER_NS, <Py_ssize_t>LINGER_NS):
        streak_cost = 0
    cdef Py_ssize_t earlier = streak_cost
    streak_cost = min(streak_cost + cost, <Py_ssize_t>MAX_THREADS * COST_PER_WAKE)
    cdef Py_ssize_t earned = min(cost // COST_PER_THREAD, streak_cost // COST_PER_WAKE)
    if earned < 2 or (cost < large_cost and not earlier):
        return 1
    if not is_awake():
        cpus = usable_cpus()  # a system call, so not for every job
    cdef int limit = thread_limit(cpus)
    return min(earned, limit, recruit(limit))


cdef void run_tiles(Task task, const void* job, Py_ssize_t tiles, Py_ssize_t cost) noexcept nogil:
    """Run a job on the threads that it earns. A caller that finds another here keeps to its own thread."""
    global last_end_ns
    cdef bint alone = fetch_add(&callers, 1) == 0
    cdef int threads = min(threads_earned(cost), tiles) if alone else 1
    cdef Py_ssize_t chunks
    cdef Work work
    if alone and load(&forced):
        threads = max(min(load(&forced), tiles, recruit(load(&forced))), 1)
        work = Work(task, job, tiles, 1, threads, True)
        share(&work)
    elif threads == 1:
        task(job, 0, tiles)
    else:
        chunks = threads * min(max(cost // (threads * COST_PER_CHUNK), 1), <Py_ssize_t>CHUNKS_PER_THREAD)
        work = Work(task, job, tiles, (tiles - 1) // chunks + 1, threads, False)
        share(&work)
    if alone:
        last_end_ns = now_ns()
    fetch_add(&callers, -1)


def _forget_callers():
    exchange(&callers, 0)


os.register_at_fork(after_in_child=_forget_callers)


def get_num_threads():
    """Return the most threads that a call from this thread may use now, after every limit."""
    return thread_limit(usable_cpus())


def set_num_threads(n):
    """Use at most `n` threads from now on, in place of the default from the affinity and the CPU quota.

    `OMP_NUM_THREADS` and threadpoolctl still apply. Other libraries are not affected.
    """
    cdef Py_ssize_t count = integer(n, "set_num_threads: n")
    if count < 1:
        raise ValueError(f"set_num_threads: n = {count} must be 1 or more")
    exchange(&requested, count)


def force_threads(Py_ssize_t n):
    """For tests: share every job among `n` threads, a tile at a time. 0 is off. Return the previous `n`."""
    return exchange(&forced, min(max(n, 0), <Py_ssize_t>MAX_THREADS))
