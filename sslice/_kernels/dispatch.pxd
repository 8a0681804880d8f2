from sslice._kernels.job cimport Kernels

cdef Kernels kernels
