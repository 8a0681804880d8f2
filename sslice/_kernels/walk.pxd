from sslice._kernels.plan.job cimport Job
from sslice._kernels.tile cimport Addresses

cdef void walk(const Job* job, const Addresses* addresses, Py_ssize_t first, Py_ssize_t last) noexcept nogil
