"""The system's threads: their start, their end, their priority and their CPUs."""

from libc.signal cimport SIGBUS, SIGFPE, SIGILL, SIGSEGV
from posix.resource cimport PRIO_PROCESS, getpriority
from posix.signal cimport SIG_SETMASK, sigdelset, sigfillset, sigset_t
from posix.time cimport CLOCK_MONOTONIC, clock_gettime, timespec
from posix.unistd cimport getpid, usleep

from sslice._runtime.atomic cimport load, publish


cdef extern from "platform.h" nogil:
    ctypedef struct cpu_set_t:
        pass
    struct sched_param:
        int sched_priority
    bint thread_exists(int)
    int sched_getscheduler(int)
    int sched_getparam(int, sched_param*)
    int sched_getaffinity(int, size_t, cpu_set_t*)
    int sched_setaffinity(int, size_t, cpu_set_t*)
    int pthread_setaffinity_np(pthread_t, size_t, cpu_set_t*)
    int CPU_COUNT(cpu_set_t*)
    void CPU_ZERO(cpu_set_t*)
    void CPU_SET(int, cpu_set_t*)
    void CPU_CLR(int, cpu_set_t*)
    void CPU_OR(cpu_set_t*, cpu_set_t*, cpu_set_t*)

cdef extern from "<pthread.h>" nogil:
    ctypedef struct pthread_attr_t:
        pass
    int pthread_attr_init(pthread_attr_t*)
    int pthread_attr_destroy(pthread_attr_t*)
    int pthread_attr_getstacksize(pthread_attr_t*, size_t*)
    int pthread_attr_setstacksize(pthread_attr_t*, size_t)
    int pthread_sigmask(int, sigset_t*, sigset_t*)
    int pthread_create(pthread_t*, pthread_attr_t*, Routine, void*)
    int pthread_join(pthread_t, void**)

cdef enum:
    POLL_US = 20
    MOST_POLLS = 10_000  # for a thread's exit: its id may since have gone to another thread

cdef cpu_set_t process_cpus  # beyond the main thread's


cdef long long now_ns() noexcept nogil:
    cdef timespec now
    clock_gettime(CLOCK_MONOTONIC, &now)
    return now.tv_sec * 1_000_000_000LL + now.tv_nsec


cdef size_t default_stack_bytes() noexcept nogil:
    cdef pthread_attr_t attributes
    cdef size_t stack_bytes = 0
    pthread_attr_init(&attributes)
    pthread_attr_getstacksize(&attributes, &stack_bytes)
    pthread_attr_destroy(&attributes)
    return stack_bytes


cdef cpu_set_t shared_cpus(int caller) noexcept nogil:
    """Return the CPUs of the process and of a caller, which is this thread if 0."""
    cdef cpu_set_t allowed = process_cpus, more
    cdef int[2] threads = [getpid(), caller]
    for thread in threads:
        if sched_getaffinity(thread, sizeof(more), &more) == 0:
            CPU_OR(&allowed, &allowed, &more)
    return allowed


cdef bint start_thread(pthread_t* thread, Routine routine, void* argument, size_t stack_bytes) noexcept nogil:
    """Start a thread that blocks every signal but its own faults, which a crash handler should see."""
    cdef sigset_t blocked, previous
    sigfillset(&blocked)
    cdef int[4] faults = [SIGBUS, SIGFPE, SIGILL, SIGSEGV]
    for fault in faults:
        sigdelset(&blocked, fault)
    cdef pthread_attr_t attributes
    pthread_attr_init(&attributes)
    pthread_attr_setstacksize(&attributes, stack_bytes)
    pthread_sigmask(SIG_SETMASK, &blocked, &previous)
    cdef bint started = pthread_create(thread, &attributes, routine, argument) == 0
    pthread_sigmask(SIG_SETMASK, &previous, NULL)
    pthread_attr_destroy(&attributes)
    cdef cpu_set_t allowed = shared_cpus(0)
    if started:
        pthread_setaffinity_np(thread[0], sizeof(allowed), &allowed)
    return started


cdef void await_exit(int thread) noexcept nogil:
    """Wait until the kernel no longer counts a thread that is ending, which is later than a join returns."""
    for _ in range(MOST_POLLS):
        if not thread_exists(thread):
            break
        usleep(POLL_US)


cdef void* stand_by(void* dismissed) noexcept nogil:
    while not load(<Py_ssize_t*>dismissed):
        usleep(POLL_US)
    return <void*><size_t>thread_id()


cdef int count_startable(int wanted, size_t stack_bytes) noexcept nogil:
    """Return how many of `wanted` more threads the system allows at once, by starting and ending them."""
    cdef pthread_t threads[MAX_THREADS]
    cdef Py_ssize_t dismissed = False
    cdef void* ended
    cdef int started = 0
    while started < wanted and start_thread(&threads[started], stand_by, &dismissed, stack_bytes):
        started += 1
    publish(&dismissed, True)
    for i in range(started):
        pthread_join(threads[i], &ended)
        await_exit(<int><size_t>ended)
    return started


cdef long long priority_of(int thread) noexcept nogil:
    """Return a number that two threads share if their policy, real-time priority and nice value agree."""
    cdef sched_param parameters = sched_param(0)
    cdef long long policy = sched_getscheduler(thread)
    if policy:
        sched_getparam(thread, &parameters)
    return (policy * 256 + parameters.sched_priority) * 256 + getpriority(PRIO_PROCESS, thread)


cdef int own_cpu_count() noexcept nogil:
    """Return the CPUs that this thread may run on, or 0 if the system does not say."""
    cdef cpu_set_t allowed
    return CPU_COUNT(&allowed) if sched_getaffinity(0, sizeof(allowed), &allowed) == 0 else 0


cdef void add_process_cpu(int cpu) noexcept nogil:
    CPU_SET(cpu, &process_cpus)


cdef void reset_affinity(int thread, int caller) noexcept nogil:
    cdef cpu_set_t allowed = shared_cpus(caller)
    sched_setaffinity(thread, sizeof(allowed), &allowed)


cdef void move_to_cpu(int thread, int cpu) noexcept nogil:
    """Keep a thread on one CPU until `reset_affinity`."""
    cdef cpu_set_t allowed
    CPU_ZERO(&allowed)
    CPU_SET(cpu, &allowed)
    sched_setaffinity(thread, sizeof(allowed), &allowed)


cdef void call_keeping_affinity(int (*function)() noexcept nogil) noexcept nogil:
    cdef cpu_set_t allowed
    cdef bint known = sched_getaffinity(0, sizeof(allowed), &allowed) == 0
    function()
    if known:
        sched_setaffinity(0, sizeof(allowed), &allowed)


cdef void leave_cpu(int cpu) noexcept nogil:
    """Move this thread to another CPU if it is on that one."""
    cdef cpu_set_t allowed, others
    if sched_getcpu() == cpu and sched_getaffinity(0, sizeof(allowed), &allowed) == 0:
        others = allowed
        CPU_CLR(cpu, &others)
        if sched_setaffinity(0, sizeof(others), &others) == 0:
            sched_setaffinity(0, sizeof(allowed), &allowed)
