from sslice._calls.arithmetic cimport Arithmetic

cdef object apply_stack(arrays, axis, shape, align, begin, flip, pad, Arithmetic arithmetic, out)
cdef object apply_concatenate(arrays, axis, Arithmetic arithmetic, out)
