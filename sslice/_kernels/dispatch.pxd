from sslice._kernels.plan.job cimport Planner
from sslice._kernels.tile cimport Kernels

cdef Kernels kernels
cdef Planner planner
