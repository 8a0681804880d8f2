cimport numpy as cnp

from sslice._engine.batch cimport Batch

cdef tuple fetch_boxes(lazy, const Batch* batch, Py_ssize_t first, Py_ssize_t count)
