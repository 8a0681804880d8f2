from sslice._conversion cimport Arithmetic
from sslice._indexing.boxes cimport Boxes

cdef object apply_crop(x, Boxes boxes, pad, Arithmetic arithmetic, out)
