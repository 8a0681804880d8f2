"""The workers, and the hand-off of a job's tiles to them.

Thread 0 is the caller. Thread 1, the leader, is a plain thread of ours. It opens an OpenMP region and works
in it beside the region's other members, which are threads 2 and up. For two threads the region is one wide.

The caller opens no region itself, since it would wait for every worker to wake, and would hang after a
fork. It makes an offer to each worker, starts at once, and takes back each offer that was not accepted.

                 offer               worker accepts
        IDLE ------------> OFFERED ----------------> WORKING ---> IDLE
         |   <------------    ^                              done
         |     take back      |
         |                    | offer, which wakes or starts the leader
         +--> ASLEEP, ABSENT -+
    burst ends

A burst is a run of jobs that come close together. When it ends, a leader that is alone in its region goes
ASLEEP there. Any other ends its thread and is ABSENT, which is what frees the region's other members: while
they exist, libgomp stops spinning for torch too.

Only the leader is ever ASLEEP or ABSENT. An offer to a worker that does not exist is just taken back.
"""

from cpython.pythread cimport (
    WAIT_LOCK,
    PyThread_acquire_lock,
    PyThread_allocate_lock,
    PyThread_release_lock,
    PyThread_type_lock,
)

from sslice._runtime cimport openmp, system
from sslice._runtime.atomic cimport exchange, fetch_add, load, publish, replace
from sslice._runtime.openmp cimport MAX_THREADS


cdef extern from "platform.h" nogil:
    void cpu_relax()

cdef enum:
    CALLER = 0
    LEADER = 1

cdef enum:
    # The leader's stack holds a task many times over, whatever OMP_STACKSIZE says.
    LEADER_STACK_BYTES = 1 << 20
    # A waiting thread looks at a state this many times, a few microseconds, between looks at the clock.
    SPINS = 256
    # A worker that is this late with its last chunk gets the caller's core. The move costs about as much.
    PATIENCE_NS = 30_000
    # Nobody waits for a thread that began to end this long ago, since its id may have gone to another.
    LONGEST_EXIT_NS = 2_000_000_000

# A worker's states.
cdef enum:
    IDLE
    OFFERED
    WORKING
    ASLEEP
    ABSENT

# Whether the workers are to stay in the region, and if not, why.
cdef enum:
    SERVING
    BURST_OVER
    TOO_NARROW

# Each thread starts on its own share of the tiles, so that repeated calls find their data in the same
# core's cache, and then helps with the others.
cdef struct Worker:
    Py_ssize_t state
    Py_ssize_t claimed  # tiles of this thread's share
    Offer offer  # a copy for each, which reaches the worker in one cache line with its state
    Py_ssize_t id  # the kernel's
    char padding[56]  # keeps neighbours off each other's pairs of cache lines

cdef Worker unaligned_workers[MAX_THREADS + 1]
cdef Worker* workers = <Worker*>(<char*>unaligned_workers + -<size_t>unaligned_workers % sizeof(Worker))
assert sizeof(Worker) == 128
workers[LEADER].state = ABSENT

# The caller writes these. Spinning workers read them, so they are written only when they change.
cdef Py_ssize_t callers_id = 0
cdef Py_ssize_t callers_cpu = 0
cdef Py_ssize_t wanted_threads = 2  # by the latest offer
cdef Py_ssize_t dismissed = False  # the leader is to end, even if it is alone
cdef Py_ssize_t refused = False  # the last attempt to start the leader failed

# Only the caller uses these.
cdef long long callers_priority = 0
cdef long long leaders_priority = 0

# The workers write these.
cdef Py_ssize_t region_state = SERVING
cdef Py_ssize_t asked_threads = 2  # the most that the leader has tried to get in this burst
cdef Py_ssize_t granted_threads = MAX_THREADS  # fewer if the last request fell short
cdef Py_ssize_t ended_ns = 0  # when the last leader began to end

# Only the leader uses this.
cdef int region_width = 1

cdef PyThread_type_lock wake = PyThread_allocate_lock()  # held, except to wake the leader
if not wake:
    raise MemoryError
PyThread_acquire_lock(wake, WAIT_LOCK)


# Both sides.

cdef Py_ssize_t take_shares(int me, int count) noexcept nogil:
    """Run what is left of `count` shares, from this thread's own on, and return how many tiles that was."""
    cdef Offer offer = workers[me].offer
    cdef Py_ssize_t tiles = offer.last - offer.first
    cdef Py_ssize_t done = 0
    cdef Py_ssize_t start, length, first, last
    for turn in range(count):
        owner = (me + turn) % offer.threads
        start = tiles * owner // offer.threads
        length = tiles * (owner + 1) // offer.threads - start
        start += offer.first
        while load(&workers[owner].claimed) < length:
            first = fetch_add(&workers[owner].claimed, offer.chunk)
            if first >= length:
                break
            last = min(first + offer.chunk, length)
            offer.task(offer.job, start + first, start + last)
            done += last - first
    return done


cdef bint stays(Worker* worker, Py_ssize_t state) noexcept nogil:
    """Spin for a moment, and return whether the worker was in that state throughout."""
    for _ in range(SPINS):
        if load(&worker.state) != state:
            return False
        cpu_relax()
    return True


cdef void await_former_workers() noexcept nogil:
    """Wait until the last leader, which is ABSENT, and the members of its region are really gone."""
    cdef long long deadline_ns = load(&ended_ns) + LONGEST_EXIT_NS
    cdef int last = MAX_THREADS - 1 if openmp.frees_workers() else LEADER
    for i in range(LEADER, last + 1):
        if load(&workers[i].id):
            system.await_exit(exchange(&workers[i].id, 0), deadline_ns)


# The workers' side.

cdef void accept_offer(int me) noexcept nogil:
    cdef Worker* worker = &workers[me]
    cdef const Offer* offer = &worker.offer
    system.leave_cpu(load(&callers_cpu))  # Linux may wake a worker there, and leave it for milliseconds
    if not replace(&worker.state, OFFERED, WORKING):
        return
    # With one chunk each, a worker could only delay the caller by looking for more.
    cdef bint helps_others = not offer.forced and offer.chunk * offer.threads < offer.last - offer.first
    take_shares(me, offer.threads if helps_others else 1)
    publish(&worker.state, IDLE)


cdef void serve_burst(int me) noexcept nogil:
    """Accept offers until any worker has waited too long for one, or a job wants a wider region."""
    system.reset_affinity(0, load(&callers_id))
    cdef long long idle_since = system.now_ns()
    while True:
        if stays(&workers[me], IDLE):
            if load(&dismissed) or system.now_ns() - idle_since > LINGER_NS:
                replace(&region_state, SERVING, BURST_OVER)
            else:
                system.yield_cpu()  # to a thread that needs this core
        elif load(&wanted_threads) > load(&asked_threads):
            publish(&region_state, TOO_NARROW)
        else:
            accept_offer(me)
            idle_since = system.now_ns()
        if load(&region_state) != SERVING:
            return


cdef bint has_open_offer(int threads) noexcept nogil:
    """Look at every worker: the leader may have done its share while another's offer waits for more room."""
    for i in range(LEADER, threads):
        if load(&workers[i].state) == OFFERED:
            return True
    return False


cdef void fit_region_to_offer() noexcept nogil:
    """Raise `region_width` as far as is safe. A leader that comes too late for the job starts nobody."""
    global region_width
    cdef int wanted = load(&wanted_threads)
    if wanted <= load(&asked_threads) or not has_open_offer(wanted):
        return
    publish(&asked_threads, wanted)
    region_width = max(region_width, openmp.safe_width(wanted - 1))
    if region_width == 1:
        publish(&granted_threads, 2)
    else:
        system.reset_affinity(0, load(&callers_id))  # for the new threads to inherit


cdef void sleep_until_offer() noexcept nogil:
    if replace(&workers[LEADER].state, IDLE, ASLEEP):
        PyThread_acquire_lock(wake, WAIT_LOCK)
        publish(&asked_threads, 2)


cdef void serve_in_region(int member, int members) noexcept nogil:
    cdef int me = LEADER + member
    cdef int threads = 1 + members
    publish(&workers[me].id, system.thread_id())
    if me == LEADER:
        publish(&granted_threads, threads if threads < load(&asked_threads) else MAX_THREADS)
    serve_burst(me)

    # A region that is one wide costs the host nothing, so it stays open from burst to burst.
    while me == LEADER and region_width == 1 and not load(&dismissed):
        if load(&region_state) == BURST_OVER:
            sleep_until_offer()
        fit_region_to_offer()
        if region_width == 1:
            publish(&region_state, SERVING)
            serve_burst(me)


cdef void* lead(void* _) noexcept nogil:
    global region_width
    await_former_workers()
    region_width = 1
    publish(&asked_threads, 2)
    while True:
        fit_region_to_offer()
        publish(&region_state, SERVING)
        width = region_width
        openmp.run_region(width, serve_in_region)
        if region_width == width and load(&region_state) == BURST_OVER:
            publish(&ended_ns, system.now_ns())
            if replace(&workers[LEADER].state, IDLE, ABSENT):
                return NULL


# The caller's side.

cdef bint is_started() noexcept nogil:
    return load(&workers[LEADER].state) != ABSENT


cdef bint was_refused() noexcept nogil:
    return load(&refused)


cdef int awake_threads() noexcept nogil:
    """Return how many threads, counting the caller, a job can have with no wake and no start."""
    if load(&workers[LEADER].state) in (ASLEEP, ABSENT):
        return 1
    return load(&asked_threads)


cdef void start_leader() noexcept nogil:
    """Start the leader, without waiting for it to run. It inherits this thread's priority."""
    global leaders_priority
    leaders_priority = callers_priority
    publish(&dismissed, False)
    cdef bint started = system.start_thread(lead, LEADER_STACK_BYTES)
    publish(&refused, not started)
    if not started:
        publish(&workers[LEADER].state, ABSENT)


cdef void rouse_leader(Py_ssize_t state) noexcept nogil:
    """Put a leader that is ASLEEP or ABSENT in that state."""
    if replace(&workers[LEADER].state, ASLEEP, state):
        PyThread_release_lock(wake)
    elif replace(&workers[LEADER].state, ABSENT, state):
        start_leader()


cdef void start_team() noexcept nogil:
    rouse_leader(IDLE)


cdef void dismiss_team() noexcept nogil:
    """Ask the workers to end. A leader that is just going to sleep misses that, so ask until it is ABSENT."""
    publish(&dismissed, True)
    if replace(&workers[LEADER].state, ASLEEP, IDLE):
        PyThread_release_lock(wake)


cdef void end_team() noexcept nogil:
    """Return when no worker is left."""
    while is_started():
        dismiss_team()
        system.nap()
    await_former_workers()


cdef void introduce_caller(long long priority) noexcept nogil:
    """Make this thread the caller, whose CPUs the workers may use and whose priority they must have."""
    global callers_priority
    callers_priority = priority
    publish(&callers_id, system.thread_id())
    if priority != leaders_priority:
        dismiss_team()


cdef bint is_leaving() noexcept nogil:
    """Return whether dismissed workers are still there. Until they have gone, no offer may be made."""
    if load(&dismissed) and is_started():
        dismiss_team()
        return True
    return False


cdef inline void publish_if_changed(Py_ssize_t* place, Py_ssize_t value) noexcept nogil:
    if load(place) != value:
        publish(place, value)


cdef void make_offer(const Offer* offer) noexcept nogil:
    publish_if_changed(&wanted_threads, offer.threads)
    publish_if_changed(&callers_cpu, system.current_cpu())
    for i in range(offer.threads):
        workers[i].claimed = 0
        workers[i].offer = offer[0]
    cdef Py_ssize_t leader_was = exchange(&workers[LEADER].state, OFFERED)
    for i in range(LEADER + 1, offer.threads):
        publish(&workers[i].state, OFFERED)
    if leader_was == ASLEEP:
        PyThread_release_lock(wake)
    elif leader_was == ABSENT:
        start_leader()


cdef void await_forced_workers(int threads) noexcept nogil:
    """Wait until each worker that can exist has done its share."""
    for i in range(threads - 1, CALLER, -1):
        while load(&workers[i].state) in (OFFERED, WORKING):
            if i >= load(&granted_threads) or was_refused():
                break
            if i != LEADER:  # whose burst may have ended before this worker saw its offer
                rouse_leader(OFFERED)
            system.yield_cpu()


cdef Py_ssize_t work_as_caller(const Offer* offer) noexcept nogil:
    """Run the caller's share and whatever is left of the others, and return how many tiles that was."""
    cdef Py_ssize_t done = 0
    if offer.forced:
        done = take_shares(CALLER, 1)
        await_forced_workers(offer.threads)
    return done + take_shares(CALLER, offer.threads)


cdef void await_last_chunk(Worker* worker, long long chunk_ns) noexcept nogil:
    cdef long long deadline_ns = system.now_ns() + PATIENCE_NS + 2 * chunk_ns
    cdef int thread = load(&worker.id)
    while stays(worker, WORKING):
        if system.now_ns() > deadline_ns:  # it seems to have lost its core, so it gets ours
            system.move_to_cpu(thread, system.current_cpu())
            while load(&worker.state) == WORKING:
                system.yield_cpu()
            system.reset_affinity(thread, 0)


cdef int close_offer(const Offer* offer, long long chunk_ns) noexcept nogil:
    """Take back each offer or wait for its worker, and return how many threads took part."""
    cdef int threads = 1
    cdef bint has_workers = not was_refused()
    for i in range(LEADER, offer.threads):
        worker = &workers[i]
        if load(&worker.state) == OFFERED and replace(&worker.state, OFFERED, IDLE):
            continue
        if has_workers:
            await_last_chunk(worker, chunk_ns)
            threads += 1
    return threads
