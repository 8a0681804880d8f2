cdef enum:
    LINGER_NS = 100_000  # a worker's wait for another job, which ends a burst: about the cost of a wake

# Does the tiles from `first` up to `last` of a job. It may use 48 KiB of stack.
ctypedef void (*Task)(const void* job, Py_ssize_t first, Py_ssize_t last) noexcept nogil

cdef struct Work:
    Task task
    const void* job
    Py_ssize_t first  # the tiles before it are done
    Py_ssize_t last
    Py_ssize_t chunk  # the tiles that a thread claims at a time
    int threads  # counting the caller
    bint forced  # every thread does its own share, and the caller waits for that

cdef int thread_ceiling() noexcept nogil
cdef int usable_cpus() noexcept nogil
cdef int obtainable_threads(int wanted) noexcept nogil
cdef bint is_started() noexcept nogil
cdef int awake_threads() noexcept nogil

# One thread at a time may use these.
cdef void introduce_caller() noexcept nogil
cdef bint start_team() noexcept nogil
cdef long long share(Work work, int* took_part) noexcept nogil
cdef void dismiss_team() noexcept nogil
cdef void end_team() noexcept nogil
