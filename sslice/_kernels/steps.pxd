# The names of the kernels, and the parameters of the finishing steps.

from libc.stdint cimport int64_t

cdef enum Kernel:
    RUNS
    ITEMS
    GATHER_GROUPS
    SCATTER_GROUPS
    SPREAD_GROUPS
    GATHER_LISTED
    SCATTER_LISTED
    SHUFFLE
    JOINED
    TRANSPOSE
    TRANSPOSE_LISTED
    ELEMENTWISE
    SUM
    SUM_LISTED
    CONVERT
    PICKED
    PLANES
    SPLIT
    TURN_AND_SPLIT
    MERGE
    KERNEL_COUNT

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
    INT128  # No array holds it. It is the work type of exact arithmetic.
    NOT_A_NUMBER

# What ELEMENTWISE does to each vector, or which sum SUM takes. None changes an element's size.
cdef enum Operation:
    COPY
    SWAP_2  # Reverses the bytes of each word of this size.
    SWAP_4
    SWAP_8
    SQUARE_INT8  # Signed or not, the bits are the same.
    SQUARE_INT16
    SQUARE_INT32
    SQUARE_INT64
    SQUARE_FLOAT16
    SQUARE_BFLOAT16
    SQUARE_FLOAT32
    SQUARE_FLOAT64
    SQUARE_COMPLEX64
    SQUARE_COMPLEX128
    SUM_INT8
    SUM_INT16
    SUM_INT32
    SUM_INT64
    SUM_FLOAT16
    SUM_BFLOAT16
    SUM_FLOAT32
    SUM_FLOAT64

cdef enum:
    MAX_FINISHING_STEPS = 4  # A byte swap, a conversion, a square or a sum, and a swap back.
    # From this many elements in a row with the same coefficients, a loop for each row beats writing them out.
    LONG_REPEAT = 128

# A number in a float work type.
cdef union Real:
    float narrow
    double wide

# A value under `below` becomes `low`, and one over `above` becomes `high`. A NaN is neither.
cdef struct Clip:
    Real below
    Real low
    Real above
    Real high

# In exact arithmetic a coefficient is its 64 stored bits, plus `high_word` times 2**64.
cdef struct WideInteger:
    bint is_signed
    int64_t high_word

cdef struct Conversion:
    Number source
    Number target
    Number work  # INT16, INT32, INT64, INT128, FLOAT32 or FLOAT64.
    bint rounds_once  # Nothing is applied on the way to a float that is narrower than the work type.
    bint saturates  # The target is an integer, and a value may lie outside the next two.
    int64_t lowest  # Within int64, but for exact arithmetic into uint64, where these are its bits.
    int64_t highest
    bint clips  # In a float work type. Integers are clipped by `lowest` and `highest`.
    Clip clip
    WideInteger exact[2]
    bint adds  # The planner has merged a sum into it. The target's dtype is then the work type.

# One pass over a tile.
cdef struct Step:
    Kernel kernel
    Operation operation
    bint swapped  # The target of a sum is in the other byte order.
    int source_size  # The bytes in an element.
    int target_size

# What happens to the elements once they are gathered.
cdef struct Finish:
    int count
    Step steps[MAX_FINISHING_STEPS]
    Conversion conversion


cdef inline bint is_integer(Number number) noexcept nogil:
    return number <= UINT64


cdef inline int coefficient_size(const Conversion* conversion) noexcept nogil:
    return 4 if conversion.work == FLOAT32 else 8


cdef inline bint ends_in_sum(const Finish* finish) noexcept nogil:
    return finish.count and finish.steps[finish.count - 1].kernel == SUM
