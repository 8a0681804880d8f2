# The table that describes a batch. crop, the joins and paste differ only in how they fill it in.
#
# A batch has two sides. Its boxes lie anywhere in one array or in many, and they lie side by side in the
# packed array. For `crop(x, [[0, 1], [2, 3]], [None, 2])`, the array is x and the packed array is the result,
# whose axis 0 numbers the two boxes.

from sslice._engine.finishing cimport CoefficientStrides, Recipe
from sslice._engine.view cimport View
from sslice._indexing.index cimport MAX_RANK
from sslice._indexing.padding cimport Padding

# A number for each box. They are `step` apart, so with a step of 0 all the boxes share one.
cdef struct Column:
    const Py_ssize_t* values
    Py_ssize_t step

# Where the boxes lie along one axis of their arrays.
cdef struct BoxAxis:
    Column begin  # None is further outside than a box's length, or a period of the padding.
    Column length
    Column low  # The box is taken as though its array were only `low:high`.
    Column high
    Column stride  # In bytes. It is 0 where the array's axis has one element.
    const char* flips  # Whether each box is reversed, `flip_step` apart; or NULL if none is.
    Py_ssize_t flip_step
    int packed_axis  # The same axis in the packed array, or -1 if each box takes one element and drops it.

cdef struct Batch:
    Py_ssize_t count
    bint backward  # The packed array is the source. Boxes may then overlap, and are written in order.
    int ndim
    BoxAxis axes[MAX_RANK]
    Column data  # The address of each box's array.
    const View* array  # Set if all the boxes lie in one array.

    View packed
    int first_numbering_axis  # The axes of the packed array that number the boxes, in C order.
    int numbering_axes
    # If set, the one numbering axis is an axis of the boxes too, and they start at these places along it.
    const Py_ssize_t* places

    Column recipe  # The number of each box's recipe.
    const Recipe* recipes
    int recipe_count
    const CoefficientStrides* coefficient_strides  # Along the packed axes, or NULL if none varies.
    Padding padding
    const char* pad  # The constant, in the target's dtype.
    const Py_ssize_t* pad_strides  # In bytes along the packed axes, or NULL if it does not vary.

cdef Py_ssize_t ZERO

# The target overlaps neither itself nor any source, and every box has been checked.
cdef int run_batch(const Batch* batch) except -1


cdef inline Py_ssize_t value_of(Column column, Py_ssize_t box) noexcept nogil:
    return column.values[box * column.step]


cdef inline Column shared(const Py_ssize_t* value) noexcept nogil:
    return Column(value, 0)


cdef inline Column zeros() noexcept nogil:
    return shared(&ZERO)
