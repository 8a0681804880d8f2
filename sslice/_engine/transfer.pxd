from sslice._engine.loop cimport View
from sslice._indexing.select cimport Range
from sslice._kernels.job cimport Finish, Job

cdef int transfer(
    const View* source, const Range* ranges, const View* target, const Finish* finish, bint fresh
) except -1
cdef void run_job(const Job* job, const char* source, char* target, bint faults) noexcept
