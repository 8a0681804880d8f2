"""The OpenMP team, and the one driver that shares a job's tiles with it.

The workers stay inside one parallel region, which a host thread of ours holds open. A region per call
would bring three of libgomp's habits: the caller waits for every sleeping worker to wake, the workers
then spin for 9 ms on cores that the next inference needs, and a region opened after a fork hangs.
Here the caller starts at once and takes over whatever the workers have not begun.

One caller at a time may use `recruit` and `share`.
"""

from cython.parallel cimport parallel, threadid
from posix.time cimport CLOCK_MONOTONIC, clock_gettime, timespec
from posix.unistd cimport pause

from sslice._runtime.atomic cimport exchange, fetch_add, load, publish, replace

import sys


cdef extern from "platform.h" nogil:
    const bint HAS_OPENMP
    int omp_get_max_threads()
    int omp_get_num_procs()
    bint omp_get_proc_bind()
    ctypedef struct cpu_set_t:
        pass
    int sched_getcpu()
    int sched_getaffinity(int, size_t, cpu_set_t*)
    int sched_setaffinity(int, size_t, cpu_set_t*)
    int sched_yield()
    int CPU_COUNT(cpu_set_t*)
    void CPU_CLR(int, cpu_set_t*)
    void cpu_relax()

cdef extern from "pythread.h" nogil:
    ctypedef void* PyThread_type_lock
    const int WAIT_LOCK
    PyThread_type_lock PyThread_allocate_lock()
    int PyThread_acquire_lock(PyThread_type_lock, int)
    void PyThread_release_lock(PyThread_type_lock)

cdef extern from "<pthread.h>" nogil:
    ctypedef unsigned long pthread_t
    int pthread_create(pthread_t*, void*, void* (*)(void*) noexcept nogil, void*)
    int pthread_join(pthread_t, void**)
    int pthread_detach(pthread_t)
    int pthread_atfork(void*, void*, void (*)() noexcept nogil)

cdef enum:  # a seat's states
    ASLEEP
    IDLE
    OFFERED
    WORKING

# One thread's place in the team. Seat 0 is the caller's. Each thread starts on its own share of the tiles,
# so that repeated calls find their data in the same core's cache, and then helps with the others.
cdef struct Seat:
    Py_ssize_t state
    Py_ssize_t claimed  # tiles of this seat's share
    Work work  # a copy for each seat, which reaches the worker in one cache line with its state
    Py_ssize_t callers_cpu
    PyThread_type_lock bell  # released to wake the worker
    char apart[56]  # makes 128 bytes, so that neighbours stay off each other's pairs of cache lines

cdef Seat seating[MAX_THREADS + 1]
cdef Seat* seats = <Seat*>(<char*>seating + -<size_t>seating % sizeof(Seat))
cdef int seated = 1
cdef int ceiling = MAX_THREADS  # lowered if the system refuses us threads

OPENMP = bool(HAS_OPENMP)


cdef int thread_ceiling() noexcept nogil:
    return min(omp_get_max_threads(), ceiling)


cdef int usable_cpus() noexcept nogil:
    cdef cpu_set_t allowed
    # Under OMP_PROC_BIND the runtime has narrowed this thread's affinity to one place.
    if omp_get_proc_bind() or sched_getaffinity(0, sizeof(allowed), &allowed) != 0:
        return omp_get_num_procs()
    return CPU_COUNT(&allowed)


cdef long long now_ns() noexcept nogil:
    cdef timespec now
    clock_gettime(CLOCK_MONOTONIC, &now)
    return now.tv_sec * 1_000_000_000LL + now.tv_nsec


cdef void take_part(int me) noexcept nogil:
    cdef Work work = seats[me].work
    cdef Py_ssize_t start, length, first, last
    # With one chunk each, a worker could only delay the caller by looking for more.
    cdef bint helps = not work.forced and (me == 0 or work.chunk * work.threads < work.tiles)
    for turn in range(work.threads if helps else 1):
        owner = (me + turn) % work.threads
        start = work.tiles * owner // work.threads
        length = work.tiles * (owner + 1) // work.threads - start
        while load(&seats[owner].claimed) < length:
            first = fetch_add(&seats[owner].claimed, work.chunk)
            last = min(first + work.chunk, length)
            if first >= length:
                break
            work.task(work.job, start + first, start + last)


cdef bint wait_while(Seat* seat, Py_ssize_t state) noexcept nogil:
    """Spin for a few microseconds. If the state stays, let a thread that needs this core have it."""
    for _ in range(256):
        if load(&seat.state) != state:
            return False
        cpu_relax()
    sched_yield()
    return True


cdef void leave_cpu(int cpu) noexcept nogil:
    """Linux may wake a worker on the caller's CPU and leave it there for many milliseconds."""
    cdef cpu_set_t allowed, others
    if sched_getcpu() == cpu and sched_getaffinity(0, sizeof(allowed), &allowed) == 0:
        others = allowed
        CPU_CLR(cpu, &others)
        if sched_setaffinity(0, sizeof(others), &others) == 0:
            sched_setaffinity(0, sizeof(allowed), &allowed)


cdef void serve(int me) noexcept nogil:
    cdef Seat* seat = &seats[me]
    cdef long long idle_since
    while True:
        PyThread_acquire_lock(seat.bell, WAIT_LOCK)
        while True:
            leave_cpu(load(&seat.callers_cpu))
            if replace(&seat.state, OFFERED, WORKING):
                take_part(me)
                publish(&seat.state, IDLE)
            idle_since = now_ns()
            while wait_while(seat, IDLE) and now_ns() - idle_since < LINGER_NS:
                pass
            if replace(&seat.state, IDLE, ASLEEP):
                break


cdef void share(const Work* work) noexcept nogil:
    """Run all the tiles on threads that have been recruited, and return when they are done."""
    for i in range(work.threads):
        seats[i].claimed, seats[i].work = 0, work[0]
    for i in range(1, work.threads):
        publish(&seats[i].callers_cpu, sched_getcpu())
        if exchange(&seats[i].state, OFFERED) == ASLEEP:
            PyThread_release_lock(seats[i].bell)
    take_part(0)
    for i in range(1, work.threads):
        while work.forced and wait_while(&seats[i], OFFERED):
            pass
        if load(&seats[i].state) != OFFERED or not replace(&seats[i].state, OFFERED, IDLE):
            while wait_while(&seats[i], WORKING):
                pass


cdef bint is_awake() noexcept nogil:
    return seated > 1 and load(&seats[1].state) != ASLEEP


cdef struct Intake:
    int first_seat
    int workers
    PyThread_type_lock ready


cdef void* host(void* argument) noexcept nogil:
    cdef Intake* intake = <Intake*>argument
    cdef int first_seat = intake.first_seat, workers = intake.workers
    # Entered without the GIL, Cython's parallel block aborts Python 3.11 once a subinterpreter has existed.
    with gil:
        with nogil, parallel(num_threads=workers + 1):
            if threadid():
                serve(first_seat + threadid() - 1)
            PyThread_release_lock(intake.ready)
            while True:
                pause()
    return NULL


cdef void* pass_gate(void* gate) noexcept nogil:
    PyThread_acquire_lock(gate, WAIT_LOCK)
    PyThread_release_lock(gate)
    return NULL


cdef int spare_threads(int wanted, PyThread_type_lock gate) noexcept nogil:
    """Count how many threads can safely start, because OpenMP runtimes end the process when one cannot.

    That is half of those that did start, since the runtime's own threads may need more memory.
    """
    cdef pthread_t threads[2 * MAX_THREADS]
    cdef int started = 0
    while started < 2 * wanted and pthread_create(&threads[started], NULL, pass_gate, gate) == 0:
        started += 1
    PyThread_release_lock(gate)
    for i in range(started):
        pthread_join(threads[i], NULL)
    PyThread_acquire_lock(gate, WAIT_LOCK)
    return started // 2


cdef bint hang_bells(int first_seat, int end_seat) noexcept nogil:
    cdef Seat* seat
    for i in range(first_seat, end_seat):
        seat = &seats[i]
        seat.state = ASLEEP
        seat.bell = PyThread_allocate_lock()
        if not seat.bell:
            return False
        PyThread_acquire_lock(seat.bell, WAIT_LOCK)
    return True


cdef int recruit(int size) noexcept nogil:
    """Grow the team towards `size` threads counting the caller, and return how many it has."""
    global seated, ceiling
    cdef Intake intake
    cdef pthread_t thread
    if size <= seated:
        return seated
    with gil:
        if sys.is_finalizing():  # a new thread could no longer take the GIL
            return seated
    if hang_bells(0, 1) and hang_bells(seated, size):
        intake = Intake(seated, spare_threads(size - seated + 1, seats[0].bell) - 1, seats[0].bell)
        if intake.workers > 0 and pthread_create(&thread, NULL, host, &intake) == 0:
            pthread_detach(thread)
            PyThread_acquire_lock(intake.ready, WAIT_LOCK)
            seated += intake.workers
    if seated < size:
        ceiling = seated
    return seated


cdef void forget_team() noexcept nogil:
    global seated, ceiling
    seated, ceiling = 1, MAX_THREADS


pthread_atfork(NULL, NULL, forget_team)
