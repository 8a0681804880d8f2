from sslice._engine.loop cimport View
from sslice._indexing.select cimport Range
from sslice._kernels.job cimport Action

cdef int transfer(
    const View* source, const Range* ranges, const View* target, Action action, bint fresh
) except -1
