"""Run a job on the threads that it earns, within the limits of the process and of the caller."""

from sslice._runtime cimport openmp, policy, system, team
from sslice._runtime.atomic cimport exchange, fetch_add, load
from sslice._runtime.openmp cimport MAX_THREADS
from sslice._runtime.policy cimport Forecast, History
from sslice._runtime.system cimport Mutex, ThreadHandle
from sslice._runtime.team cimport Offer

from sslice._indexing.index import integer
from sslice._runtime.system import cpu_quota


cdef enum:
    # A process gets its first worker once jobs of this cost in all have earned one, so that a stray slow
    # call starts nothing. The count begins again after a fork, and after the system refuses the thread.
    FIRST_WORKER_COST = 16_000_000

cdef int quota = min(cpu_quota() or MAX_THREADS, MAX_THREADS)
cdef Py_ssize_t requested_threads = 0  # by set_num_threads; 0 for the default
cdef Py_ssize_t forced_threads = 0  # by force_threads
cdef Py_ssize_t forced_tick_ns = 0  # by force_clock
cdef Py_ssize_t callers = 0  # inside run_tiles now

# Only a caller that found no other inside run_tiles uses these.
cdef History history
cdef long long forced_now_ns = 0
cdef bint caller_has_paused = True  # since it was last met, so its CPUs or priority may have changed
cdef int callers_cpus = openmp.usable_cpus()  # when it was last met; 0 if it must work alone

# This guards the team, and what follows.
cdef Mutex team_lock
cdef Py_ssize_t unserved_cost = 0
cdef ThreadHandle known_caller = <ThreadHandle>0


cdef inline long long read_clock() noexcept nogil:
    """Return the time for the policy, which sees no other clock."""
    global forced_now_ns
    cdef long long tick_ns = load(&forced_tick_ns)
    if not tick_ns:
        return system.now_ns()
    forced_now_ns += tick_ns
    return forced_now_ns


cdef int usable_cpus(long long priority) noexcept nogil:
    """Return the CPUs for this thread's calls, or 0 if its priority is not the main thread's.

    Workers that it started would inherit its priority, which a process cannot raise without privilege.
    And the process's workers would hold up a more urgent caller, or hurry a less urgent one.
    """
    cdef int main = system.main_thread_id()
    if system.thread_id() != main and priority != system.priority_of(main):
        return 0
    return openmp.usable_cpus()


cdef inline int threads_for_cpus(int cpus) noexcept nogil:
    return min(load(&requested_threads) or min(cpus, quota), <Py_ssize_t>MAX_THREADS)


cdef int thread_limit(int cpus) noexcept nogil:
    if not cpus:
        return 1
    return min(threads_for_cpus(cpus), openmp.thread_ceiling())


cdef void meet_caller() noexcept nogil:
    """Make the system calls that are too slow for every job of a hot loop."""
    global known_caller, callers_cpus, caller_has_paused
    cdef long long priority = system.priority_of(0)
    known_caller = system.own_handle()
    caller_has_paused = False
    callers_cpus = usable_cpus(priority)
    if callers_cpus:
        team.introduce_caller(priority)


cdef void meet_passing_caller() noexcept nogil:
    """Introduce a thread that uses the team without the policy. The next caller is then met anew."""
    global known_caller
    known_caller = <ThreadHandle>0
    team.introduce_caller(system.priority_of(0))


cdef int threads_to_offer(const Forecast* forecast) noexcept nogil:
    """Return how many of the threads that a job has earned it may have now."""
    global unserved_cost
    if caller_has_paused or known_caller != system.own_handle():
        meet_caller()
    cdef int threads = min(forecast.threads, thread_limit(callers_cpus))
    if threads == 1:
        return 1
    if unserved_cost < FIRST_WORKER_COST:
        unserved_cost += max(forecast.cost, <Py_ssize_t>SHARED_COST)
    if unserved_cost < FIRST_WORKER_COST or team.is_leaving():
        return 1
    return policy.threads_after_rest(&history, forecast, threads)


cdef void run_sample(Task task, const void* job, Forecast* forecast) noexcept nogil:
    """Run a job's first two parts and time the second. The first only warms the code and the data."""
    cdef Py_ssize_t part = forecast.sample_tiles
    task(job, 0, part)
    cdef long long start_ns = read_clock()
    task(job, part, 2 * part)
    policy.note_sample(&history, forecast, read_clock() - start_ns)


cdef int run_shared(Task task, const void* job, Forecast* forecast, int threads) noexcept nogil:
    global unserved_cost
    cdef Offer offer = Offer(
        task=task,
        job=job,
        first=forecast.tiles - forecast.tiles_left,
        last=forecast.tiles,
        chunk=policy.chunk_tiles(forecast, threads),
        threads=threads,
        forced=False,
    )
    team.make_offer(&offer)
    cdef long long start_ns = read_clock()
    cdef Py_ssize_t own_tiles = max(team.work_as_caller(&offer), 1)
    cdef long long own_ns = read_clock() - start_ns
    cdef int took_part = team.close_offer(&offer, <long long>(<double>own_ns * offer.chunk / own_tiles))
    policy.note_share(forecast, threads, own_tiles, own_ns)
    if team.was_refused():
        unserved_cost = 0
    return took_part


cdef int run_by_policy(
    Task task, const void* job, size_t task_id, Py_ssize_t tiles, Py_ssize_t cost
) noexcept nogil:
    global caller_has_paused
    cdef Forecast forecast
    forecast.task = task_id
    forecast.tiles = tiles
    forecast.cost = cost
    forecast.awake_threads = team.awake_threads()
    forecast.likely_limit = threads_for_cpus(callers_cpus)
    policy.begin_job(&history, &forecast, read_clock())
    caller_has_paused |= forecast.is_lone
    if forecast.sample_tiles:
        run_sample(task, job, &forecast)

    cdef int offered = 1
    cdef int took_part = 1
    if forecast.threads > 1 and system.try_lock(&team_lock):
        offered = threads_to_offer(&forecast)
        if offered > 1:
            took_part = run_shared(task, job, &forecast, offered)
        system.unlock(&team_lock)
    if offered == 1:
        task(job, tiles - forecast.tiles_left, tiles)

    policy.end_job(&history, &forecast, read_clock())
    return took_part


cdef int run_forced(Task task, const void* job, Py_ssize_t tiles, int threads) noexcept nogil:
    cdef Offer offer = Offer(task=task, job=job, first=0, last=tiles, chunk=1, threads=threads, forced=True)
    system.lock(&team_lock)
    meet_passing_caller()
    if team.is_leaving():
        team.end_team()
    team.make_offer(&offer)
    team.work_as_caller(&offer)
    cdef int took_part = team.close_offer(&offer, 0)
    system.unlock(&team_lock)
    return took_part


cdef int run_tiles(
    Task task, const void* job, size_t task_id, Py_ssize_t tiles, Py_ssize_t cost
) noexcept nogil:
    """Run a job on the threads that it earns. A caller that finds another here keeps to its own thread."""
    cdef int threads = min(load(&forced_threads), tiles)
    if threads > 1:
        return run_forced(task, job, tiles, threads)
    cdef bint is_only_caller = fetch_add(&callers, 1) == 0
    if is_only_caller and tiles > 1:
        threads = run_by_policy(task, job, task_id, tiles, cost)
    else:
        threads = 1
        task(job, 0, tiles)
    fetch_add(&callers, -1)
    return threads


cdef void before_fork() noexcept nogil:
    global unserved_cost
    system.lock(&team_lock)
    team.end_team()
    unserved_cost = 0


cdef void after_fork_in_parent() noexcept nogil:
    system.unlock(&team_lock)


cdef void after_fork_in_child() noexcept nogil:
    global callers, caller_has_paused
    callers = 0
    caller_has_paused = True
    policy.clear_history(&history)
    system.unlock(&team_lock)


policy.clear_history(&history)
system.init_mutex(&team_lock, NULL)
system.call_at_forks(before_fork, after_fork_in_parent, after_fork_in_child)


cdef bint can_have_leader() noexcept nogil:
    """After a refusal, ask the system again."""
    if team.was_refused() and system.try_lock(&team_lock):
        meet_passing_caller()
        team.start_team()
        system.unlock(&team_lock)
    return not team.was_refused()


def get_num_threads():
    """Return the most threads that a call from this thread may use now, after every limit."""
    cdef int limit = thread_limit(usable_cpus(system.priority_of(0)))
    if limit == 1 or not can_have_leader():
        return 1
    return 1 + openmp.safe_width(limit - 1)


def set_num_threads(n):
    """Use at most `n` threads from now on, in place of the default from the affinity and the CPU quota.

    `OMP_NUM_THREADS` and threadpoolctl still apply. Other libraries are not affected.
    """
    cdef Py_ssize_t count = integer(n, "set_num_threads: n")
    if count < 1:
        raise ValueError(f"set_num_threads: n = {count} must be 1 or more")
    exchange(&requested_threads, count)


def force_threads(Py_ssize_t n):
    """For tests: share every job among `n` threads, a tile at a time. 0 is off. Return the previous `n`."""
    return exchange(&forced_threads, min(max(n, 0), <Py_ssize_t>MAX_THREADS))


def force_clock(Py_ssize_t tick_ns):
    """For tests: make the policy's clock advance by `tick_ns` at each reading, and at no other time.

    0 is off. Return the previous tick. Call it before the first large job, since the two clocks disagree.
    """
    return exchange(&forced_tick_ns, max(tick_ns, 0))
