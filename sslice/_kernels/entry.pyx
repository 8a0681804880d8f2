"""The kernels of one instruction set, by their names."""

from cpython.pycapsule cimport PyCapsule_New

from sslice._kernels cimport steps
from sslice._kernels.tile cimport Kernels
from sslice._kernels.vector cimport BASIC, STREAMS, VECTOR, VECTORS, WINDOW

include "move/groups.pxi"
include "move/shuffle.pxi"
include "move/sums.pxi"
include "move/padded.pxi"
include "convert/convert.pxi"
include "convert/split.pxi"
include "convert/merge.pxi"

cdef Kernels kernels
kernels.vectors = VECTORS
kernels.vector = VECTOR
kernels.window = WINDOW
kernels.permutes = not BASIC
kernels.streams = STREAMS
kernels.move = move_loop
kernels.pad_boxes = pad_boxes
kernels.try_adding_series = try_adding_series
kernels.functions[<int>steps.RUNS] = move_runs
kernels.functions[<int>steps.ITEMS] = move_items
kernels.functions[<int>steps.GATHER_GROUPS] = gather_groups
kernels.functions[<int>steps.SCATTER_GROUPS] = scatter_groups
kernels.functions[<int>steps.SPREAD_GROUPS] = move_spread_groups
kernels.functions[<int>steps.GATHER_LISTED] = gather_listed
kernels.functions[<int>steps.SCATTER_LISTED] = scatter_listed
kernels.functions[<int>steps.TRANSPOSE] = transpose
kernels.functions[<int>steps.TRANSPOSE_LISTED] = transpose_listed
kernels.functions[<int>steps.ELEMENTWISE] = map_runs
kernels.functions[<int>steps.SUM] = add_to_target
kernels.functions[<int>steps.SUM_LISTED] = add_to_listed
kernels.functions[<int>steps.CONVERT] = convert
if not BASIC:  # No plan has these without a byte permute, and the compiler then leaves them out.
    kernels.functions[<int>steps.SHUFFLE] = shuffle
    kernels.functions[<int>steps.JOINED] = shuffle_joined
    kernels.functions[<int>steps.PICKED] = convert_picked
    kernels.functions[<int>steps.PLANES] = convert_planes
    kernels.functions[<int>steps.SPLIT] = split_pixels
    kernels.functions[<int>steps.TURN_AND_SPLIT] = turn_and_split
    kernels.functions[<int>steps.MERGE] = merge_planes

exported = PyCapsule_New(&kernels, "sslice._kernels", NULL)
