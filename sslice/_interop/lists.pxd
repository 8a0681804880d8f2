cimport numpy as cnp

cpdef bint is_plain(values) except -1
cpdef cnp.ndarray read_if_plain(values)
