from sslice._runtime.team cimport Task

cdef enum:
    # A job's cost is in bytes of memory traffic. This much takes about 1.5 us, as does handing work
    # to a thread that is awake on a distant core.
    COST_PER_THREAD = 256 << 10
    SHARED_COST = 2 * COST_PER_THREAD

cdef void run_tiles(Task task, const void* job, Py_ssize_t tiles, Py_ssize_t cost) noexcept nogil
