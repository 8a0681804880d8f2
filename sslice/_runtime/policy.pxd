from sslice._runtime.team cimport Work

cdef enum:
    BYTES_PER_NS = 160  # about the most that a core moves, so a job's cost gives its least time
    HANDOFF_NS = 1500  # to pass work to a thread that is awake on a distant core
    WAKE_NS = 100_000  # the work from which a wake gains more than its system call and the late start lose

# What the last job of some task, tiles and cost showed.
cdef struct Record:
    size_t key
    long long serial_ns  # its time on one thread; 0 if unknown
    long long alone_ns  # its last time in a hot loop, unshared; 0 if unknown
    long long pause_ns  # the caller's pause after it last ran unshared
    bint shared

cdef struct Forecast:
    Record* record
    long long start_ns
    long long least_ns
    long long serial_ns  # for the tiles that remain
    int threads  # that those earn
    bint after_pause

# One thread at a time may use these.
cdef Forecast begin_job(Work* work, Py_ssize_t cost) noexcept nogil
cdef bint may_share(const Forecast* forecast) noexcept nogil
cdef void end_job(const Forecast* forecast, long long shared_serial_ns) noexcept nogil
cdef void forget_losses() noexcept nogil
