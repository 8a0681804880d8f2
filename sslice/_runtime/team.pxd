cdef enum:
    # A worker waits this long for another job before it ends the burst. That is about what a wake costs.
    LINGER_NS = 100_000

# Does the tiles from `first` up to `last` of a job. It may use 48 KiB of stack.
ctypedef void (*Task)(const void* job, Py_ssize_t first, Py_ssize_t last) noexcept nogil

# The tiles that a caller offers to the workers. They are cut into one share for each thread.
cdef struct Offer:
    Task task
    const void* job
    Py_ssize_t first
    Py_ssize_t last
    Py_ssize_t chunk  # the tiles that a thread claims at a time
    int threads  # counting the caller
    bint forced  # every thread does its own share, and the caller waits for that

cdef bint is_started() noexcept nogil
cdef bint was_refused() noexcept nogil
cdef int awake_threads() noexcept nogil

# One thread at a time may use the rest.
cdef void introduce_caller(long long priority) noexcept nogil
cdef bint is_leaving() noexcept nogil
cdef void start_team() noexcept nogil
cdef void end_team() noexcept nogil

# Sharing a job is these three, in order.
cdef void make_offer(const Offer* offer) noexcept nogil
cdef Py_ssize_t work_as_caller(const Offer* offer) noexcept nogil
cdef int close_offer(const Offer* offer, long long chunk_ns) noexcept nogil
