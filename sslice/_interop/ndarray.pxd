cimport numpy as cnp
from cpython.object cimport PyObject, PyTypeObject
from cpython.ref cimport Py_INCREF


cdef extern from "numpy/arrayobject.h":
    ctypedef struct PyArrayObject_fields:
        PyObject* base
    PyTypeObject PyArray_Type
    cnp.ndarray PyArray_NewFromDescr(
        PyTypeObject*, cnp.dtype, int, const void*, const void*, void*, int, void*
    )


cdef inline cnp.ndarray ndarray_over(
    owner, char* data, cnp.dtype dtype, int ndim, const Py_ssize_t* lengths, const Py_ssize_t* strides,
    bint writable,
):
    """A plain ndarray over memory that `owner` keeps alive. `strides` is NULL for C order."""
    cdef int flags = cnp.NPY_ARRAY_WRITEABLE if writable else 0
    Py_INCREF(dtype)  # the array takes over both references
    array = PyArray_NewFromDescr(&PyArray_Type, dtype, ndim, lengths, strides, data, flags, NULL)
    Py_INCREF(owner)
    (<PyArrayObject_fields*>array).base = <PyObject*>owner  # as PyArray_SetBaseObject does for a non-array
    return array
