"""Run a job on the threads that it earns, within the limits of the process and of the caller."""

from posix.unistd cimport getpid

from sslice._runtime cimport policy, team
from sslice._runtime.atomic cimport exchange, fetch_add, load
from sslice._runtime.policy cimport BYTES_PER_NS, HANDOFF_NS, WAKE_NS, Forecast
from sslice._runtime.scheduler cimport MAX_THREADS, priority_of, pthread_t, thread_id
from sslice._runtime.team cimport Work

from sslice._indexing.index import integer
from sslice._runtime import system


cdef extern from "<pthread.h>" nogil:
    ctypedef struct pthread_mutex_t:
        pass
    int pthread_mutex_init(pthread_mutex_t*, void*)
    int pthread_mutex_lock(pthread_mutex_t*)
    int pthread_mutex_trylock(pthread_mutex_t*)
    int pthread_mutex_unlock(pthread_mutex_t*)
    int pthread_atfork(void (*)() noexcept nogil, void (*)() noexcept nogil, void (*)() noexcept nogil)
    pthread_t pthread_self()

cdef enum:
    # The first worker starts once jobs of this cost in all have earned it: a stray slow call starts nothing.
    START_COST = WAKE_NS * BYTES_PER_NS
    CHUNKS_PER_THREAD = 32  # bounds the wait for a slow thread

cdef int quota = min(system.cpu_quota() or MAX_THREADS, MAX_THREADS)
cdef Py_ssize_t requested = 0  # by set_num_threads; 0 for the default
cdef Py_ssize_t forced = 0  # by force_threads
cdef Py_ssize_t callers = 0  # inside run_tiles now; only one that found no other uses the policy
cdef bint caller_has_paused = True  # since it was last met, so its CPUs or priority may have changed

cdef pthread_mutex_t team_lock  # guards the team, and what follows
cdef Py_ssize_t unserved_cost = 0
cdef long long team_priority = 0
cdef bint team_is_leaving = False
cdef pthread_t known_caller = <pthread_t>0
cdef int callers_cpus = 1  # of the known caller; 0 if it must work alone


cdef int usable_cpus() noexcept nogil:
    """Return 0 for a thread with a priority of its own.

    Workers that it started would inherit that, and a process cannot raise a priority without privilege.
    And the process's workers would hold up a more urgent caller, or hurry a less urgent one.
    """
    cdef int me = thread_id(), main = getpid()
    return team.usable_cpus() if me == main or priority_of(me) == priority_of(main) else 0


cdef int thread_limit(int cpus) noexcept nogil:
    return min(load(&requested) or min(cpus, quota), team.thread_ceiling()) if cpus else 1


cdef void meet_caller() noexcept nogil:
    """Make the system calls that are too slow for every job of a hot loop."""
    global known_caller, callers_cpus, caller_has_paused, team_is_leaving
    known_caller, callers_cpus, caller_has_paused = pthread_self(), usable_cpus(), False
    team.introduce_caller()
    if callers_cpus and priority_of(thread_id()) != team_priority:
        team_is_leaving = True


cdef bint start_team() noexcept nogil:
    global unserved_cost, team_priority, team_is_leaving
    unserved_cost, team_priority, team_is_leaving = 0, priority_of(thread_id()), False
    return team.start_team()


cdef bint has_team(Py_ssize_t cost) noexcept nogil:
    """Start the team if it is due. One with an outdated priority is sent away first, and not waited for."""
    global unserved_cost
    if team.is_started():
        if team_is_leaving:
            team.dismiss_team()
        return not team_is_leaving
    unserved_cost += max(cost, <Py_ssize_t>SHARED_COST)
    if unserved_cost < START_COST:
        return False
    policy.forget_losses()
    return start_team()


cdef long long try_sharing(Work work, const Forecast* forecast, Py_ssize_t cost, int* threads) noexcept nogil:
    """Return what one thread would have taken, or 0 if there was no second and nothing has been run."""
    if caller_has_paused or known_caller != pthread_self():
        meet_caller()
    cdef Py_ssize_t tiles = work.last - work.first
    work.threads = min(forecast.threads, thread_limit(callers_cpus), tiles)
    if work.threads < 2 or not has_team(cost) or not policy.may_share(forecast):
        return 0
    cdef long long chunks_each = forecast.serial_ns // (work.threads * HANDOFF_NS)
    work.chunk = (tiles - 1) // (work.threads * min(max(chunks_each, 1), <long long>CHUNKS_PER_THREAD)) + 1
    return 1 + <long long>(<double>team.share(work, threads) * work.last / tiles)


cdef int run_by_policy(Work work, Py_ssize_t cost) noexcept nogil:
    global caller_has_paused
    cdef Forecast forecast = policy.begin_job(&work, cost)
    cdef long long serial_ns = 0
    cdef int threads = 1
    caller_has_paused |= forecast.after_pause
    if forecast.threads > 1 and pthread_mutex_trylock(&team_lock) == 0:
        serial_ns = try_sharing(work, &forecast, cost, &threads)
        pthread_mutex_unlock(&team_lock)
    if not serial_ns:
        work.task(work.job, work.first, work.last)
    policy.end_job(&forecast, serial_ns)
    return threads


cdef int run_forced(Work work) noexcept nogil:
    cdef int threads = 1
    pthread_mutex_lock(&team_lock)
    team.introduce_caller()
    if team_is_leaving:
        team.end_team()
    if team.is_started() or start_team():
        team.share(work, &threads)
    else:
        work.task(work.job, 0, work.last)
    pthread_mutex_unlock(&team_lock)
    return threads


cdef int run_tiles(Task task, const void* job, Py_ssize_t tiles, Py_ssize_t cost) noexcept nogil:
    """Run a job on the threads that it earns. A caller that finds another here keeps to its own thread."""
    cdef Work work = Work(task, job, 0, tiles, 1, min(load(&forced), tiles), False)
    if work.threads > 1:
        work.forced = True
        return run_forced(work)
    cdef int threads = 1
    if fetch_add(&callers, 1) == 0 and tiles > 1:
        threads = run_by_policy(work, cost)
    else:
        task(job, 0, tiles)
    fetch_add(&callers, -1)
    return threads


cdef void before_fork() noexcept nogil:
    pthread_mutex_lock(&team_lock)
    team.end_team()


cdef void after_fork_in_parent() noexcept nogil:
    pthread_mutex_unlock(&team_lock)


cdef void after_fork_in_child() noexcept nogil:
    global callers, caller_has_paused
    callers, caller_has_paused = 0, True
    pthread_mutex_unlock(&team_lock)


pthread_mutex_init(&team_lock, NULL)
pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child)


def get_num_threads():
    """Return the most threads that a call from this thread may use now, after every limit."""
    return team.obtainable_threads(thread_limit(usable_cpus()))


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
