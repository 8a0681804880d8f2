from sslice._kernels.plan.job cimport Job
from sslice._kernels.tile cimport Addresses, Series

cdef void walk(const Job* job, const Addresses* addresses, Py_ssize_t first, Py_ssize_t last) noexcept nogil
cdef void walk_series(const Job* job, const Addresses* addresses, const Series* series) noexcept nogil
