# The table that describes a batch. crop, the joins and paste differ only in how they fill it in.
#
# A batch has two sides. Its boxes lie anywhere in one array or in many, and they lie side by side in the
# packed array. For `crop(x, [[0, 1], [2, 3]], [None, 2])`, the array is x and the packed array is the result,
# whose axis 0 numbers the two boxes.

from sslice._engine.finishing cimport CoefficientStrides, Recipe
from sslice._engine.view cimport View
from sslice._indexing.index cimport MAX_RANK
from sslice._indexing.pad_modes cimport Padding
from sslice._indexing.per_box cimport Flips, PerBox, for_all

# Where the boxes lie along one axis of their arrays.
cdef struct BoxAxis:
    PerBox begin  # No box is further outside than a box's length, or a period of the padding.
    PerBox length
    PerBox low  # The box is taken as though its array were only `low:high`.
    PerBox high
    PerBox stride  # In bytes. It is 0 where the array's axis has one element.
    Flips flips
    int packed_axis  # The same axis in the packed array, or -1 if each box takes one element and drops it.

cdef struct Batch:
    Py_ssize_t count
    bint backward  # The packed array is the source. Boxes may then overlap, and are written in order.
    int ndim
    BoxAxis axes[MAX_RANK]
    PerBox data  # The address of each box's array.
    const View* array  # Set if all the boxes lie in one array.

    View packed
    int first_numbering_axis  # The axes of the packed array that number the boxes, in C order.
    int numbering_axes
    # If set, the one numbering axis is an axis of the boxes too, and box i lies between borders i and i + 1.
    const Py_ssize_t* borders

    PerBox recipe  # The number of each box's recipe.
    const Recipe* recipes
    int recipe_count
    const CoefficientStrides* coefficient_strides  # Along the packed axes, or NULL if none varies.
    Padding padding
    const char* pad  # The constant, in the target's dtype.
    const Py_ssize_t* pad_strides  # In bytes along the packed axes, or NULL if it does not vary.

cdef Py_ssize_t ZERO

# The target overlaps neither itself nor any source, and every box has been checked.
cdef int run_batch(const Batch* batch) except -1


cdef inline PerBox zeros() noexcept nogil:
    return for_all(&ZERO)
