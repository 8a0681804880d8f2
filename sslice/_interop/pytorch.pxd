cimport numpy as cnp

cpdef bint is_tensor(x) except -1
cpdef object as_plain(tensor)
cpdef cnp.ndarray view_memory(tensor, bint shared)
cdef cnp.dtype read_dtype(dtype)
cdef object tensor_over(owner, char* data, cnp.dtype dtype, int ndim, const Py_ssize_t* lengths)
cdef int mark_changed(tensor) except -1
