from posix.unistd cimport getpid


cdef extern from "platform.h" nogil:
    int thread_id()  # the kernel's; the main thread's is the process id
    int current_cpu "sched_getcpu"()
    int yield_cpu "sched_yield"()

cdef extern from "<pthread.h>" nogil:
    ctypedef unsigned long ThreadHandle "pthread_t"
    ThreadHandle own_handle "pthread_self"()  # tells threads apart without a system call

    ctypedef struct Mutex "pthread_mutex_t":
        pass
    int init_mutex "pthread_mutex_init"(Mutex* mutex, void* attributes)
    int lock "pthread_mutex_lock"(Mutex* mutex)
    int unlock "pthread_mutex_unlock"(Mutex* mutex)
    int pthread_mutex_trylock(Mutex* mutex)

    int call_at_forks "pthread_atfork"(
        void (*before)() noexcept nogil,
        void (*in_parent)() noexcept nogil,
        void (*in_child)() noexcept nogil,
    )

ctypedef void* (*Routine)(void* argument) noexcept nogil


cdef inline bint try_lock(Mutex* mutex) noexcept nogil:
    return pthread_mutex_trylock(mutex) == 0


cdef inline int main_thread_id() noexcept nogil:
    return getpid()


# Time.
cdef long long now_ns() noexcept nogil
cdef void nap() noexcept nogil

# Pages.
cdef size_t page_bytes() noexcept nogil
cdef char* map_pages(size_t nbytes, size_t boundary) noexcept nogil
cdef void unmap_pages(char* data, size_t nbytes) noexcept nogil

# What is left under the limits of this moment.
cpdef long long spare_bytes() noexcept nogil
cpdef long long spare_threads() noexcept nogil

# Threads, which are named by the kernel's ids. 0 is the one that calls.
cdef size_t default_stack_bytes() noexcept nogil
cdef bint start_thread(Routine routine, size_t stack_bytes) noexcept nogil
cdef void await_exit(int thread, long long deadline_ns) noexcept nogil
cdef long long priority_of(int thread) noexcept nogil

# Their CPUs.
cdef int own_cpu_count() noexcept nogil
cdef void add_process_cpu(int cpu) noexcept nogil
cdef void reset_affinity(int thread, int caller) noexcept nogil
cdef void move_to_cpu(int thread, int cpu) noexcept nogil
cdef void leave_cpu(int cpu) noexcept nogil
cdef void call_keeping_affinity(int (*function)() noexcept nogil) noexcept nogil
