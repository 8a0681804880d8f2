from sslice._indexing.index cimport Index
from sslice._indexing.select cimport Selection
from sslice._operand cimport Operand

cdef object apply_index(x, const Index* index, out)
cdef object apply_to_all(x, bint squared, out)
cdef object apply_selection(Operand source, const Selection* selection, bint squared, Operand target)
