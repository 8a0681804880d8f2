# One vector's square. Every instruction set gives the same bits, NaNs included.

from sslice._kernels.job cimport (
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
    Operation,
)
from sslice._kernels.vector cimport (
    BASIC,
    F32s,
    F64s,
    I32s,
    U8s,
    U16s,
    U32s,
    U64s,
    Vector,
    narrow,
    widen_high,
    widen_low,
    zip_high,
    zip_low,
)

ctypedef fused Floats:
    F32s
    F64s


cdef inline Vector where(Vector mask, Vector chosen, Vector other) noexcept nogil:
    return (mask & chosen) | (~mask & other)


cdef inline U32s round_off(U32s bits, int dropped) noexcept nogil:
    """Shift right, rounding to nearest even."""
    return (bits + ((1 << (dropped - 1)) - 1) + ((bits >> dropped) & 1)) >> dropped


cdef inline U32s square_bfloat16(U32s high_halves) noexcept nogil:
    """A bfloat16 is the top of a float32, whose product is exact wherever the result is not 0."""
    cdef F32s product = <F32s>high_halves * <F32s>high_halves
    cdef U32s payload = <U32s>(product != product) & 0x3FFFFF  # dropped from a NaN, as ml_dtypes does
    return round_off(<U32s>product & ~payload, 16)


cdef inline U32s square_float16(U32s low_halves) noexcept nogil:
    """Without hardware conversion. A subnormal input is misread, harmlessly: its square is 0 either way."""
    cdef I32s size = <I32s>(low_halves & 0x7FFF)
    cdef F32s value = <F32s>((size << 13) + (112 << 23))  # moves the exponent's bias from 15 to 127
    cdef F32s product = value * value
    cdef I32s normal = <I32s>round_off(<U32s>product - (112 << 23), 13)
    cdef I32s subnormal = <I32s>(product + <float>0.5) - (126 << 23)  # the sum's last place is worth 2**-24
    cdef Vector result = where(<Vector>(<I32s>product < (113 << 23)), <Vector>subnormal, <Vector>normal)
    result = where(<Vector>(<I32s>result > 0x7C00), <Vector>((size & 0) | 0x7C00), result)
    return <U32s>where(<Vector>(size > 0x7C00), <Vector>(low_halves | 0x200), result)


cdef inline Vector square_complex(Floats real, Floats imaginary) noexcept nogil:
    """Takes each lane's numbers in its low half."""
    # Which of two NaNs a product keeps would depend on how the compiler orders them.
    imaginary = <Floats>where(<Vector>(real != real), <Vector>real, <Vector>imaginary)
    cdef Floats product = real * imaginary
    cdef int size = 4 if Floats is F32s else 8
    return zip_low(<Vector>(real * real - imaginary * imaginary), <Vector>(product + product), size)


cdef inline Vector apply(Operation operation, Vector v) noexcept nogil:
    cdef Vector first, second
    if operation == SQUARE_INT8:
        return <Vector>(<U8s>v * <U8s>v)
    if operation == SQUARE_INT16:
        return <Vector>(<U16s>v * <U16s>v)
    if operation == SQUARE_INT32:
        return <Vector>(<U32s>v * <U32s>v)
    if operation == SQUARE_INT64:
        return <Vector>(<U64s>v * <U64s>v)
    if operation == SQUARE_FLOAT16 and BASIC:
        return <Vector>(square_float16(<U32s>v & 0xFFFF) | square_float16(<U32s>v >> 16) << 16)
    if operation == SQUARE_FLOAT16:
        return narrow(widen_low(v) * widen_low(v), widen_high(v) * widen_high(v))
    if operation == SQUARE_BFLOAT16:
        return <Vector>(square_bfloat16(<U32s>v << 16) | square_bfloat16(<U32s>v & 0xFFFF0000U) << 16)
    if operation == SQUARE_FLOAT32:
        return <Vector>(<F32s>v * <F32s>v)
    if operation == SQUARE_FLOAT64:
        return <Vector>(<F64s>v * <F64s>v)
    if operation == SQUARE_COMPLEX64:
        first, second = zip_low(v, v, 4), zip_high(v, v, 4)
        return square_complex(<F32s>zip_low(first, second, 4), <F32s>zip_high(first, second, 4))
    if operation == SQUARE_COMPLEX128:
        return square_complex(<F64s>v, <F64s>zip_high(v, v, 8))
    return v
