cimport numpy as cnp

from sslice._conversion cimport Arithmetic
from sslice._engine.loop cimport View
from sslice._indexing.index cimport Index
from sslice._indexing.select cimport Selection, Shape
from sslice._operand cimport Located
from sslice._storage cimport ArrayKind

cdef object apply_index(x, const Index* index, out)
cdef object apply_selection(x, const Shape* shape, const Selection* selection, out)
cdef object apply_to_all(x, Arithmetic arithmetic, out)

# For the calls that write a result in many parts.
cdef int describe_result(Located* filled, target, cnp.dtype dtype, const Shape* shape) except -1
cdef object open_result(View* view, ArrayKind kind, cnp.dtype dtype, target, bint overlapped)
cdef object close_result(result, target, out)
