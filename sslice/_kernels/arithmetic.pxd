# The parameters of the finishing steps.

from libc.stdint cimport int64_t

cdef enum Number:
    BOOL
    INT8
    UINT8
    INT16
    UINT16
    INT32
    UINT32
    INT64
    UINT64
    FLOAT16
    BFLOAT16
    FLOAT32
    FLOAT64
    COMPLEX64
    COMPLEX128
    NOT_A_NUMBER

# What the elementwise step does to each vector. None changes an element's size.
cdef enum Operation:
    COPY
    SWAP_2  # reverses the bytes of each word of this size
    SWAP_4
    SWAP_8
    SQUARE_INT8  # signed or not, the bits are the same
    SQUARE_INT16
    SQUARE_INT32
    SQUARE_INT64
    SQUARE_FLOAT16
    SQUARE_BFLOAT16
    SQUARE_FLOAT32
    SQUARE_FLOAT64
    SQUARE_COMPLEX64
    SQUARE_COMPLEX128

# A scale or an offset, in the conversion's work type.
cdef struct Coefficients:
    const char* values  # NULL if there is none to apply
    bint vary  # along the loop's cycle; otherwise there is one value

cdef struct Conversion:
    Number source
    Number target
    Number work  # INT16, INT32, INT64, FLOAT32 or FLOAT64
    bint rounds_once  # nothing is applied on the way to a float narrower than the work type
    bint saturates  # the target is an integer that may not hold every value
    int64_t lowest  # that it holds, within int64
    int64_t highest
    Coefficients scale
    Coefficients offset


cdef inline bint is_integer(Number number) noexcept nogil:
    return number <= UINT64
