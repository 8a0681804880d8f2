cdef extern from "platform.h" nogil:
    int thread_id()  # the kernel's; the main thread's is the process id
    int sched_getcpu()
    int sched_yield()

cdef extern from "<pthread.h>" nogil:
    ctypedef unsigned long pthread_t

cdef enum:
    MAX_THREADS = 64  # well past the point where memory is saturated

ctypedef void* (*Routine)(void* argument) noexcept nogil

cdef long long now_ns() noexcept nogil

cdef size_t default_stack_bytes() noexcept nogil
cdef bint start_thread(pthread_t* thread, Routine routine, void* argument, size_t stack_bytes) noexcept nogil
cdef void await_exit(int thread) noexcept nogil
cdef int count_startable(int wanted, size_t stack_bytes) noexcept nogil

cdef long long priority_of(int thread) noexcept nogil

cdef int own_cpu_count() noexcept nogil
cdef void add_process_cpu(int cpu) noexcept nogil
cdef void reset_affinity(int thread, int caller) noexcept nogil
cdef void move_to_cpu(int thread, int cpu) noexcept nogil
cdef void call_keeping_affinity(int (*function)() noexcept nogil) noexcept nogil
cdef void leave_cpu(int cpu) noexcept nogil
