from sslice._calls.arithmetic cimport Arithmetic

cdef object apply_crop(x, begin, size, axes, flip, pad, bounds, Arithmetic arithmetic, out)
cdef object apply_paste(pasted, begin, size, axes, flip, bint trim, Arithmetic arithmetic, out)
