from sslice._kernels.job cimport Finish, Job, Usage
from sslice._kernels.loop cimport Loop, footprint
from sslice._runtime.threads cimport Task

cdef extern from *:
    ctypedef long long int128 "__int128"

cdef enum:
    # A page fault may wait for a disk, and brings in at least this much. Past FAULTING_BYTES in such
    # units, a job gives up the GIL however little it moves.
    FAULT_UNIT = 16 << 10
    FAULTING_BYTES = 256 << 10

cdef Usage lone_usage  # of a job that runs once
cdef bint observed  # a hook is set, so that no call may take a short cut

cdef bint prepare(Job* job, const Finish* finish, const Usage* usage) except -1
cdef Job* new_jobs(Py_ssize_t count) except NULL
cdef void run(Task task, const void* work, Py_ssize_t parts, Py_ssize_t cost, bint may_fault) noexcept


cdef inline bint may_fault(const Loop* loop) noexcept nogil:
    return max(footprint(loop, False, FAULT_UNIT), footprint(loop, True, FAULT_UNIT)) > FAULTING_BYTES


cdef inline Py_ssize_t share_of(Py_ssize_t total, Py_ssize_t part, Py_ssize_t parts) noexcept nogil:
    """Where `part` starts when `total` is divided into `parts`."""
    if part == 0 or parts == total:
        return part
    return total if part == parts else <Py_ssize_t>(<int128>total * part // parts)
