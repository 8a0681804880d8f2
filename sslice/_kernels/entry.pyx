"""The kernels of one instruction set. Each file uses only those above it."""

from cpython.pycapsule cimport PyCapsule_New

from sslice._kernels.job cimport Kernels
from sslice._kernels.vector cimport VECTORS

include "square.pxi"
include "runs.pxi"
include "items.pxi"
include "pattern.pxi"
include "shuffle.pxi"
include "transpose.pxi"
include "choose.pxi"
include "prepare.pxi"
include "walk.pxi"

cdef Kernels kernels = Kernels(VECTORS, prepare, walk)

table = PyCapsule_New(&kernels, "sslice._kernels", NULL)
