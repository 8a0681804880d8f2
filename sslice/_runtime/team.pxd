cdef enum:
    MAX_THREADS = 64  # well past the point where memory is saturated
    LINGER_NS = 100_000  # a worker's wait for another job before it sleeps: about the cost of a wake-up

# Does the tiles from `first` up to `last` of a job.
ctypedef void (*Task)(const void* job, Py_ssize_t first, Py_ssize_t last) noexcept nogil

cdef struct Work:
    Task task
    const void* job
    Py_ssize_t tiles
    Py_ssize_t chunk  # the tiles that a thread claims at a time
    int threads  # counting the caller
    bint forced  # every thread does its own share, however late

cdef int thread_ceiling() noexcept nogil
cdef int usable_cpus() noexcept nogil
cdef long long now_ns() noexcept nogil
cdef int recruit(int size) noexcept nogil
cdef bint is_awake() noexcept nogil
cdef void share(const Work* work) noexcept nogil
