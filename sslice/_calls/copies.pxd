from sslice._calls.arithmetic cimport Arithmetic
from sslice._indexing.index cimport Index
from sslice._indexing.select cimport Selection, Shape

cdef object apply_index(x, const Index* index, out)
cdef object apply_selection(x, const Shape* shape, const Selection* selection, out)
cdef object apply_to_all(x, Arithmetic arithmetic, out)
