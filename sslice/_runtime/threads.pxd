from sslice._runtime.team cimport Task

cdef enum:
    # A job's cost is in bytes of memory traffic. From this much it is sure to take long enough to share.
    SHARED_COST = 512 << 10

# Returns the number of threads that took part, which is 1 if the caller worked alone. Jobs that do different
# work have different `task_id`s, so that the policy does not take the time of one for that of another.
cdef int run_tiles(
    Task task, const void* job, size_t task_id, Py_ssize_t tiles, Py_ssize_t cost
) noexcept nogil
