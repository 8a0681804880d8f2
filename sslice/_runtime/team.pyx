"""The workers, and the one driver that shares a job's tiles with them.

Thread 0 is the caller. Thread 1, the leader, is a plain thread of ours that sleeps between bursts of
calls. For a job of more than two threads it opens an OpenMP region, works in it, and frees the region's
other workers when the burst ends: while they exist, libgomp stops spinning for torch too.

The caller opens no region itself, since it would wait for every worker to wake, and would hang after a
fork. It offers the work, starts at once, and takes back each offer that no worker has accepted.

           start           offer             worker accepts
    ABSENT -----> IDLE ------------> OFFERED --------------> WORKING
       ^          | ^  <------------    ^                       |
       +----------+ |    take back      |                       |
          dismiss | +-------------------|------- done ----------+
                  v                     |
      burst ends: ASLEEP ---------------+ offer and wake

Only the leader is ever ABSENT or ASLEEP. An offer to a worker that does not exist is just taken back.
"""

from cpython.pythread cimport (
    WAIT_LOCK,
    PyThread_acquire_lock,
    PyThread_allocate_lock,
    PyThread_release_lock,
    PyThread_type_lock,
)
from libc.stdlib cimport free, malloc
from posix.unistd cimport usleep

from sslice._runtime.atomic cimport exchange, fetch_add, load, publish, replace
from sslice._runtime.scheduler cimport (
    MAX_THREADS,
    add_process_cpu,
    await_exit,
    call_keeping_affinity,
    count_startable,
    default_stack_bytes,
    leave_cpu,
    move_to_cpu,
    now_ns,
    own_cpu_count,
    pthread_t,
    reset_affinity,
    sched_getcpu,
    sched_yield,
    start_thread,
    thread_id,
)

from sslice._runtime import system


cdef extern from "platform.h" nogil:
    const bint HAS_OPENMP
    bint is_libgomp()
    void in_parallel(int threads, void (*run)() noexcept nogil)
    void free_openmp_workers()
    int omp_get_max_threads()
    int omp_get_thread_limit()
    int omp_get_max_active_levels()
    int omp_get_num_threads()
    int omp_get_thread_num()
    int omp_get_num_procs()
    int bound_places()
    int omp_get_place_num_procs(int place)
    void omp_get_place_proc_ids(int place, int* cpus)
    void cpu_relax()

cdef extern from "<pthread.h>" nogil:
    int pthread_detach(pthread_t)

cdef enum:
    LEADER = 1
    LEADER_STACK_BYTES = 1 << 20
    LEAST_STACK_BYTES = 128 << 10  # a task's, and the thread-local data that lives on a stack too
    SPINS = 256  # a few microseconds
    PATIENCE_NS = 30_000  # about the cost of moving a thread to another core

cdef enum:
    IDLE
    OFFERED
    WORKING
    ASLEEP
    ABSENT

# Each thread starts on its own share of the tiles, so that repeated calls find their data in the same
# core's cache, and then helps with the others.
cdef struct Worker:
    Py_ssize_t state
    Py_ssize_t claimed  # tiles of this thread's share
    Work work  # a copy for each, which reaches the worker in one cache line with its state
    Py_ssize_t id  # the kernel's
    char padding[56]  # keeps neighbours off each other's pairs of cache lines

cdef Worker unaligned_workers[MAX_THREADS + 1]
cdef Worker* workers = <Worker*>(<char*>unaligned_workers + -<size_t>unaligned_workers % sizeof(Worker))
assert sizeof(Worker) == 128

# Spinning workers read these, so they are written only when they change.
cdef Py_ssize_t callers_id = 0, callers_cpu = 0
cdef Py_ssize_t wanted = 2  # threads, by the latest job
cdef Py_ssize_t asked = 2  # threads, by the leader for this burst
cdef Py_ssize_t granted = MAX_THREADS  # fewer after a refusal, until a request succeeds
cdef Py_ssize_t burst_over = False
cdef Py_ssize_t dismissed = False
cdef Py_ssize_t counting = False  # a lock: two threads that count spare threads would use up each other's

cdef PyThread_type_lock wake = PyThread_allocate_lock()  # held, except to wake the leader
if not wake:
    raise MemoryError
PyThread_acquire_lock(wake, WAIT_LOCK)
workers[LEADER].state = ABSENT

cdef size_t openmp_stack_bytes = system.openmp_stack_bytes() or default_stack_bytes()
OPENMP = bool(HAS_OPENMP)


cdef int adopt_places() except -1:
    """Under OMP_PROC_BIND the runtime has pinned the main thread, and only its places show our CPUs."""
    cdef int* cpus
    for place in range(bound_places()):
        room = bytearray(omp_get_place_num_procs(place) * sizeof(int))
        cpus = <int*><char*>room
        omp_get_place_proc_ids(place, cpus)
        for i in range(omp_get_place_num_procs(place)):
            add_process_cpu(cpus[i])
    return 0


adopt_places()
omp_get_max_threads()  # or LLVM's runtime would take the process's CPUs from whichever thread calls first


cdef int usable_cpus() noexcept nogil:
    if not is_libgomp():  # LLVM's runtime unpins a thread that it meets for the first time
        call_keeping_affinity(thread_ceiling)
    return (0 if bound_places() else own_cpu_count()) or omp_get_num_procs()


cdef int thread_ceiling() noexcept nogil:
    """Return the most threads that OpenMP's settings allow to this caller."""
    cdef int most = MAX_THREADS if openmp_stack_bytes >= LEAST_STACK_BYTES else 2
    return min(omp_get_max_threads(), omp_get_thread_limit(), most) if omp_get_max_active_levels() else 1


cdef int spare_openmp_workers(int count) noexcept nogil:
    """Return how many can safely start, because OpenMP runtimes end the process when one cannot."""
    if count < 1 or openmp_stack_bytes < LEAST_STACK_BYTES:
        return 0
    # A thread's first malloc reserves address space. The runtime's own must not come after the count.
    cdef Py_ssize_t block
    publish(&block, <Py_ssize_t>malloc(1))
    free(<void*>load(&block))
    cdef int started = count_startable(count + 1, openmp_stack_bytes)
    return count if started > count else started // 2  # near a limit, leave room for the program


cdef int obtainable_threads(int count) noexcept nogil:
    """Return how many of `count` threads a job would get. After a refusal, ask the system again."""
    cdef int obtained = load(&granted)
    if obtained < count and replace(&counting, False, True):
        if is_started() or count_startable(1, LEADER_STACK_BYTES):
            obtained = max(obtained, 2 + spare_openmp_workers(count - 2))
        publish(&counting, False)
    return min(obtained, count)


cdef bint is_started() noexcept nogil:
    return load(&workers[LEADER].state) != ABSENT


cdef int awake_threads() noexcept nogil:
    return load(&asked) if load(&workers[LEADER].state) < ASLEEP else 1


cdef Py_ssize_t take_shares(int me, int count) noexcept nogil:
    """Run what is left of `count` shares, from this thread's own on, and return how many tiles that was."""
    cdef Work work = workers[me].work
    cdef Py_ssize_t tiles = work.last - work.first, done = 0, start, length, first, last
    for turn in range(count):
        owner = (me + turn) % work.threads
        start = tiles * owner // work.threads
        length = tiles * (owner + 1) // work.threads - start
        start += work.first
        while load(&workers[owner].claimed) < length:
            first = fetch_add(&workers[owner].claimed, work.chunk)
            last = min(first + work.chunk, length)
            if first >= length:
                break
            work.task(work.job, start + first, start + last)
            done += last - first
    return done


cdef bint stays(Worker* worker, Py_ssize_t state) noexcept nogil:
    for _ in range(SPINS):
        if load(&worker.state) != state:
            return False
        cpu_relax()
    return True


# The workers' side.

cdef void serve(int me) noexcept nogil:
    """Accept offers until any worker has waited too long for one, or the team is too small for a job."""
    cdef Worker* worker = &workers[me]
    cdef Work* work = &worker.work
    cdef bint helps
    publish(&worker.id, thread_id())
    reset_affinity(0, load(&callers_id))
    cdef long long idle_since = now_ns()
    while not load(&burst_over):
        if stays(worker, IDLE):
            if load(&dismissed) or now_ns() - idle_since > LINGER_NS:
                break
            sched_yield()  # to a thread that needs this core
            continue
        if load(&wanted) > load(&asked):
            break
        leave_cpu(load(&callers_cpu))  # Linux may wake a worker there, and leave it for milliseconds
        if replace(&worker.state, OFFERED, WORKING):
            # With one chunk each, a worker could only delay the caller by looking for more.
            helps = not work.forced and work.chunk * work.threads < work.last - work.first
            take_shares(me, work.threads if helps else 1)
            publish(&worker.state, IDLE)
        idle_since = now_ns()
    publish(&burst_over, True)


cdef void serve_in_region() noexcept nogil:
    cdef int me = LEADER + omp_get_thread_num(), threads = 1 + omp_get_num_threads()
    if me == LEADER:
        publish(&granted, threads if threads < load(&asked) else MAX_THREADS)
        publish(&counting, False)
    serve(me)


cdef void serve_burst(int threads) noexcept nogil:
    publish(&burst_over, False)
    publish(&asked, threads)
    if threads == 2:
        serve(LEADER)
        return
    reset_affinity(0, load(&callers_id))  # for the new threads to inherit
    while not replace(&counting, False, True):
        sched_yield()
    in_parallel(1 + spare_openmp_workers(threads - 2), serve_in_region)
    free_openmp_workers()
    for i in range(LEADER + 1, threads):
        thread = exchange(&workers[i].id, 0)
        if is_libgomp():  # others only put their workers to sleep
            await_exit(thread)


cdef void* lead(void* _) noexcept nogil:
    cdef Py_ssize_t* state = &workers[LEADER].state
    while True:
        # A leader that comes too late for the job starts nobody else.
        serve_burst(load(&wanted) if load(state) == OFFERED else 2)
        if load(&dismissed) and replace(state, IDLE, ABSENT):
            return NULL
        if replace(state, IDLE, ASLEEP):
            PyThread_acquire_lock(wake, WAIT_LOCK)


# The caller's side.

cdef void introduce_caller() noexcept nogil:
    publish(&callers_id, thread_id())


cdef bint start_team() noexcept nogil:
    """Start the leader, without waiting for it to run. It has this thread's priority."""
    cdef pthread_t thread
    publish(&dismissed, False)
    publish(&workers[LEADER].state, IDLE)
    if not start_thread(&thread, lead, NULL, LEADER_STACK_BYTES):
        publish(&workers[LEADER].state, ABSENT)
        publish(&granted, 1)
        return False
    pthread_detach(thread)
    replace(&granted, 1, MAX_THREADS)
    return True


cdef inline void update(Py_ssize_t* place, Py_ssize_t value) noexcept nogil:
    if load(place) != value:
        publish(place, value)


cdef void wake_leader(Py_ssize_t state) noexcept nogil:
    if replace(&workers[LEADER].state, ASLEEP, state):
        PyThread_release_lock(wake)


cdef void dismiss_team() noexcept nogil:
    """Ask the workers to exit. Nothing may be shared until `is_started` is false and they start anew."""
    publish(&dismissed, True)
    wake_leader(IDLE)


cdef void end_team() noexcept nogil:
    """Return when no worker is left."""
    while is_started():
        dismiss_team()
        usleep(1)
    await_exit(exchange(&workers[LEADER].id, 0))


cdef void await_forced_workers(int threads) noexcept nogil:
    for i in range(threads - 1, 0, -1):
        while load(&workers[i].state) in (OFFERED, WORKING) and i < load(&granted):
            if i != LEADER:  # whose burst may have ended
                wake_leader(OFFERED)
            sched_yield()


cdef bint finish(Worker* worker, long long patience_ns) noexcept nogil:
    """Take back the offer, or wait for the worker's last chunk. Return whether it took part."""
    if load(&worker.state) == OFFERED and replace(&worker.state, OFFERED, IDLE):
        return False
    cdef long long deadline_ns = now_ns() + patience_ns
    cdef int thread = load(&worker.id)  # now, since it may end as soon as it is done
    while stays(worker, WORKING):
        if now_ns() > deadline_ns:  # it seems to have lost its core, so it gets ours
            move_to_cpu(thread, sched_getcpu())
            while load(&worker.state) == WORKING:
                sched_yield()
            reset_affinity(thread, 0)
    return True


cdef long long share(Work work, int* took_part) noexcept nogil:
    """Run the tiles, and return the nanoseconds that this thread alone would have taken, at its pace."""
    update(&wanted, work.threads)
    update(&callers_cpu, sched_getcpu())
    if not work.forced:
        work.threads = min(work.threads, load(&granted))
    for i in range(work.threads):
        workers[i].claimed, workers[i].work = 0, work
    for i in range(1, work.threads):
        if exchange(&workers[i].state, OFFERED) == ASLEEP:
            PyThread_release_lock(wake)
    if work.forced:
        take_shares(0, 1)
        await_forced_workers(work.threads)
    cdef long long start_ns = now_ns()
    cdef double done = max(take_shares(0, work.threads), 1)
    cdef double own_ns = now_ns() - start_ns
    for i in range(1, work.threads):
        took_part[0] += finish(&workers[i], PATIENCE_NS + <long long>(2 * own_ns * work.chunk / done))
    # Less than its share means that this thread was held up, not that the job is long.
    return <long long>(own_ns * min((work.last - work.first) / done, <double>work.threads))
