"""Tell the nested lists that NumPy reads faithfully from those that may hold a mask or a torch tensor.

A plain value is a Python or NumPy scalar, an ndarray that is no subclass, or a list or tuple of plain values.
"""

cimport cython
from cpython.object cimport PyObject, PyObject_TypeCheck, PyTypeObject
from cpython.sequence cimport PySequence_Fast_GET_ITEM, PySequence_Fast_GET_SIZE

import numpy as np

cnp.import_array()

cdef extern from "Python.h":
    bint PyLong_CheckExact(PyObject* value)

cdef extern from "numpy/arrayobject.h":
    enum: NPY_MAXDIMS
    PyTypeObject PyGenericArrType_Type

# What the leaves of a nested list are, as bits.
cdef enum:
    INTS = 1
    FLOATS = 2
    OTHER_PLAIN = 4
    NOT_PLAIN = 8

cdef object asarray = np.asarray
cdef object INT64 = np.dtype(np.int64)
cdef object FLOAT64 = np.dtype(np.float64)


cdef inline int leaves_of(value, int depth) except -1:
    if type(value) is int:
        return INTS
    if type(value) is float:
        return FLOATS
    if type(value) is list or type(value) is tuple:
        return leaves_of_items(value, depth)
    if type(value) is bool or type(value) is complex or type(value) is str or type(value) is bytes:
        return OTHER_PLAIN
    if cnp.PyArray_CheckExact(value) or PyObject_TypeCheck(value, &PyGenericArrType_Type):
        return OTHER_PLAIN
    return NOT_PLAIN


cdef int leaves_of_items(items, int depth) except -1:
    if depth == NPY_MAXDIMS:  # This also ends the walk through a list that holds itself.
        raise ValueError(f"the lists are nested deeper than an array's limit of {NPY_MAXDIMS} axes")
    cdef int leaves = 0
    cdef Py_ssize_t position = 0
    with cython.critical_section(items):
        while position < PySequence_Fast_GET_SIZE(items):
            item = PySequence_Fast_GET_ITEM(items, position)
            # Ints are the usual leaves, and counting references would take most of their time.
            leaves |= INTS if PyLong_CheckExact(item) else leaves_of(<object>item, depth + 1)
            position += 1
    return leaves


cpdef bint is_plain(values) except -1:
    return not leaves_of(values, 0) & NOT_PLAIN


cpdef cnp.ndarray read_if_plain(values):
    """What `numpy.asarray` gives for a plain value, or None for any other. This runs no Python code."""
    cdef int leaves = leaves_of(values, 0)
    if leaves & NOT_PLAIN:
        return None
    # Given the dtype, NumPy saves more time than our walk took.
    if leaves == FLOATS:
        return asarray(values, FLOAT64)
    if leaves == INTS:
        try:
            return asarray(values, INT64)
        except OverflowError:
            pass
    return asarray(values)
