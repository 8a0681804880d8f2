cimport numpy as cnp

from sslice._kernels.arithmetic cimport Conversion
from sslice._kernels.job cimport Finish

cdef int plan_finish(
    Finish* finish, Conversion* conversion, cnp.dtype source, cnp.dtype target, bint scaled, bint squared
) except -1
cdef int refuse_dtype(cnp.dtype dtype) except -1

cdef extern from "numpy/ndarrayobject.h":
    bint holds_objects "PyDataType_REFCHK"(cnp.dtype dtype)
    bint is_native "PyDataType_ISNOTSWAPPED"(cnp.dtype dtype)
