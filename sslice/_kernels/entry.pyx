"""The kernels of one instruction set. Each file uses only those above it."""

from cpython.pycapsule cimport PyCapsule_New

from sslice._kernels.job cimport Kernels, Step
from sslice._kernels.vector cimport VECTOR, VECTORS

include "floats.pxi"
include "elementwise.pxi"
include "runs.pxi"
include "items.pxi"
include "groups.pxi"
include "pattern.pxi"
include "shuffle.pxi"
include "transpose.pxi"
include "numbers.pxi"
include "coefficients.pxi"
include "blocks.pxi"
include "forms.pxi"
include "convert.pxi"
include "choose.pxi"
include "tiles.pxi"
include "prepare.pxi"
include "walk.pxi"

cdef Kernels kernels = Kernels(
    VECTORS,
    Step(map_runs, "elementwise", NULL, 1, 1, VECTOR, True, False),
    Step(convert, "convert", NULL, 1, 1, BLOCK, False, True),
    prepare,
    walk,
    move_loop,
    needs_no_job,
)

table = PyCapsule_New(&kernels, "sslice._kernels", NULL)
