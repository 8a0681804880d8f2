from sslice._kernels.checks cimport int128
from sslice._kernels.loop cimport Loop
from sslice._kernels.plan.job cimport Job, KernelPlan, Machine, Usage
from sslice._kernels.scratch cimport ScratchSpace
from sslice._kernels.steps cimport Finish
from sslice._kernels.tile cimport Addresses, PaddedBox, PaddedShape, Series

# Does the units `first:last` of some work.
ctypedef void (*Task)(const void* work, Py_ssize_t first, Py_ssize_t last, ScratchSpace* space) noexcept nogil
ctypedef char* (*Allocator)(Py_ssize_t nbytes) except NULL

# Every way in which the engine touches memory. The hooks wrap these, so they cannot change what is run.
cdef struct Runner:
    void (*walk)(const Job* job, const Addresses* addresses, Py_ssize_t first, Py_ssize_t last) noexcept nogil
    void (*walk_series)(const Job* job, const Addresses* addresses, const Series* series) noexcept nogil
    void (*pad_boxes)(const PaddedShape* shape, const PaddedBox* boxes, int count) noexcept nogil
    void (*move)(const Loop* loop, const Addresses* addresses, bint streams) noexcept nogil
    void* (*move_block)(void* target, const void* source, size_t nbytes) noexcept nogil
    # Does `task` for each of so many units, on as many threads as the cost earns.
    int (*run)(Task task, const void* work, Py_ssize_t units, Py_ssize_t cost, bint may_wait) except -1
    Allocator allocate  # For a temporary that the engine writes.
    Py_ssize_t most_pieces  # In one call of a task. Only a dry run, which samples its work, sets a limit.

cdef Machine machine
cdef Runner runner

cdef bint plan_and_check(KernelPlan* plan, Job* job, const Finish* finish, const Usage* usage) except -1
cdef int check_job(const Job* job) except -1
cdef int run_job(const Job* job, const Addresses* addresses, bint may_wait) except -1


cdef inline Py_ssize_t share_of(Py_ssize_t total, Py_ssize_t part, Py_ssize_t parts) noexcept nogil:
    """Where `part` starts when `total` is divided into `parts`."""
    if part == 0 or parts == total:
        return part
    return total if part == parts else <Py_ssize_t>(<int128>total * part // parts)
cdef int run_job_in_order(const Job* job, const Addresses* addresses, bint may_wait) except -1
