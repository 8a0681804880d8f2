from sslice._engine.finishing cimport CoefficientStrides, Recipe
from sslice._engine.view cimport View
from sslice._indexing.select cimport Range
from sslice._kernels.loop cimport Broadcast, Loop
from sslice._kernels.tile cimport Addresses

cdef void build_loop(
    Loop* loop, Addresses* addresses, const View* source, const Range* ranges, const View* target
) noexcept nogil
cdef void merge_axes(Loop* loop) noexcept nogil
cdef void build_broadcast(
    Broadcast* broadcast, Addresses* addresses, const View* target, const Recipe* recipe,
    const CoefficientStrides* strides,
) noexcept nogil
