from sslice._engine.finishing cimport CoefficientStrides, Recipe
from sslice._engine.view cimport View
from sslice._indexing.select cimport Range

cdef int transfer(
    const View* source, const Range* ranges, const View* target, const Recipe* recipe,
    const CoefficientStrides* coefficient_strides, bint fresh,
) except -1
