"""Make an ndarray over memory that NumPy did not allocate."""

cimport numpy as cnp
from cpython.object cimport PyTypeObject
from cpython.ref cimport Py_INCREF


cdef extern from "numpy/arrayobject.h":
    PyTypeObject PyArray_Type
    cnp.ndarray PyArray_NewFromDescr(
        PyTypeObject* subtype, cnp.dtype dtype, int ndim, const void* lengths, const void* strides,
        void* data, int flags, void* parent,
    )
    int PyArray_SetBaseObject(cnp.ndarray array, object base) except -1


cdef inline cnp.ndarray ndarray_over(
    owner, char* data, cnp.dtype dtype, int ndim, const Py_ssize_t* lengths, const Py_ssize_t* strides,
    bint writable,
):
    """A plain ndarray over memory that `owner` keeps alive. `strides` is NULL for C order."""
    cdef int flags = cnp.NPY_ARRAY_WRITEABLE if writable else 0
    # Each of these two functions takes over a reference, even when it fails.
    Py_INCREF(dtype)
    array = PyArray_NewFromDescr(&PyArray_Type, dtype, ndim, lengths, strides, data, flags, NULL)
    Py_INCREF(owner)
    PyArray_SetBaseObject(array, owner)
    return array
