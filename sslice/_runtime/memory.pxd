cdef char* allocate(Py_ssize_t nbytes) except NULL
cdef void release(char* data, Py_ssize_t nbytes) noexcept
cdef void count_tensors(int change) noexcept
