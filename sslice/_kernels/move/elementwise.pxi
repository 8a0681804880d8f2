# One vector's square or byte swap. Every instruction set gives the same bits, NaNs included.

from sslice._kernels.floats cimport bfloat16_bits, from_float16, to_float16
from sslice._kernels.steps cimport (
    COPY,
    SQUARE_BFLOAT16,
    SQUARE_COMPLEX64,
    SQUARE_COMPLEX128,
    SQUARE_FLOAT16,
    SQUARE_FLOAT32,
    SQUARE_FLOAT64,
    SQUARE_INT8,
    SQUARE_INT16,
    SQUARE_INT32,
    SQUARE_INT64,
    SWAP_2,
    SWAP_4,
    SWAP_8,
    Operation,
)
from sslice._kernels.vector cimport (
    F32s,
    F64s,
    U8s,
    U16s,
    U32s,
    U64s,
    Vector,
    alternate,
    swap_bytes,
    twice,
    where,
)

ctypedef fused Floats:
    F32s
    F64s


cdef inline Py_ssize_t element_bytes(Operation operation) noexcept nogil:
    if operation == COPY or operation == SQUARE_INT8:
        return 1
    if operation in (SWAP_2, SQUARE_INT16, SQUARE_FLOAT16, SQUARE_BFLOAT16):
        return 2
    if operation in (SWAP_4, SQUARE_INT32, SQUARE_FLOAT32):
        return 4
    return 16 if operation == SQUARE_COMPLEX128 else 8


cdef inline U32s square_bfloat16(U32s high_halves) noexcept nogil:
    """The product is exact wherever the result is not 0."""
    return bfloat16_bits(<F32s>high_halves * <F32s>high_halves)


cdef inline Vector square_complex(Floats parts, Floats reals) noexcept nogil:
    """`reals` has each number's real part in both of its places."""
    # Which of two NaNs a product keeps would depend on how the compiler orders them.
    parts = <Floats>where(reals != reals, <Vector>reals, <Vector>parts)
    cdef Floats squares = parts * parts, products = reals * parts
    cdef int size = 4 if Floats is F32s else 8
    cdef Floats difference = squares - <Floats>twice(<Vector>squares, size, 1)
    return alternate(<Vector>difference, <Vector>(products + products), size)


cdef inline Vector apply(Operation operation, Vector v) noexcept nogil:
    cdef F32s low, high
    if operation in (SWAP_2, SWAP_4, SWAP_8):
        return swap_bytes(element_bytes(operation), v)
    if operation == SQUARE_INT8:
        return <Vector>(<U8s>v * <U8s>v)
    if operation == SQUARE_INT16:
        return <Vector>(<U16s>v * <U16s>v)
    if operation == SQUARE_INT32:
        return <Vector>(<U32s>v * <U32s>v)
    if operation == SQUARE_INT64:
        return <Vector>(<U64s>v * <U64s>v)
    if operation == SQUARE_FLOAT16:
        low, high = from_float16(v, 0), from_float16(v, 1)
        return to_float16(low * low, high * high)
    if operation == SQUARE_BFLOAT16:
        return <Vector>(square_bfloat16(<U32s>v << 16) | square_bfloat16(<U32s>v & 0xFFFF0000U) << 16)
    if operation == SQUARE_FLOAT32:
        return <Vector>(<F32s>v * <F32s>v)
    if operation == SQUARE_FLOAT64:
        return <Vector>(<F64s>v * <F64s>v)
    if operation == SQUARE_COMPLEX64:
        return square_complex(<F32s>v, <F32s>twice(v, 4, 0))
    if operation == SQUARE_COMPLEX128:
        return square_complex(<F64s>v, <F64s>twice(v, 8, 0))
    return v
