"""Which dtypes can be moved, and which kernel squares each."""

from sslice._kernels cimport job

cnp.import_array()


cdef int refuse_dtype(cnp.dtype dtype) except -1:
    raise TypeError(f"dtype {dtype} is not supported: it holds references, and sslice moves plain bits")


cdef job.Operation square_operation(cnp.dtype dtype) except job.COPY:
    cdef Py_ssize_t size = dtype.itemsize
    cdef int number = dtype.type_num
    if cnp.PyTypeNum_ISINTEGER(number):
        return <job.Operation>(job.SQUARE_INT8 + (size > 1) + (size > 2) + (size > 4))
    if number == cnp.NPY_FLOAT:
        return job.SQUARE_FLOAT32
    if number == cnp.NPY_DOUBLE:
        return job.SQUARE_FLOAT64
    if number == cnp.NPY_FLOAT16:
        return job.SQUARE_FLOAT16
    if number == cnp.NPY_CFLOAT:
        return job.SQUARE_COMPLEX64
    if number == cnp.NPY_CDOUBLE:
        return job.SQUARE_COMPLEX128
    if size == 2 and (<object>dtype).type.__name__ == "bfloat16":
        return job.SQUARE_BFLOAT16
    raise TypeError(
        f"square: dtype {dtype} is not supported; it takes integers, float16, bfloat16, float32, float64, "
        "complex64 and complex128"
    )


cdef int set_squaring(Action* action, cnp.dtype dtype) except -1:
    """Square this dtype into the machine's byte order."""
    action.operation = square_operation(dtype)
    if not is_native(dtype):
        action.swap_in = dtype.itemsize // 2 if cnp.PyTypeNum_ISCOMPLEX(dtype.type_num) else dtype.itemsize
    return 0
