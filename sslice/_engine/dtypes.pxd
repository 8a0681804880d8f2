cimport numpy as cnp

from sslice._kernels.job cimport Action

cdef int set_squaring(Action* action, cnp.dtype dtype) except -1
cdef int refuse_dtype(cnp.dtype dtype) except -1

cdef extern from "numpy/ndarrayobject.h":
    bint holds_objects "PyDataType_REFCHK"(cnp.dtype dtype)
    bint is_native "PyDataType_ISNOTSWAPPED"(cnp.dtype dtype)
