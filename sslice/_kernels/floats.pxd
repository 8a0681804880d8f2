# float16 and bfloat16, to and from float32. Every instruction set gives the same bits.

from sslice._kernels.vector cimport (
    BASIC,
    F32s,
    I32s,
    U32s,
    Vector,
    load_u16,
    narrow_halves,
    pack_32,
    where,
    widen_halves,
)

cdef enum:
    REBIAS = 112 << 23  # moves an exponent's bias from float16's 15 to float32's 127
    LEAST_NORMAL = 113 << 23  # of float16, as a float32


cdef inline U32s round_off(U32s bits, int dropped) noexcept nogil:
    """Shift right, rounding to nearest even."""
    return (bits + ((1 << (dropped - 1)) - 1) + ((bits >> dropped) & 1)) >> dropped


cdef inline U32s bfloat16_bits(F32s value) noexcept nogil:
    """A bfloat16 is the top of a float32. A NaN keeps only its sign, as in ml_dtypes."""
    cdef U32s bits = <U32s>value
    return round_off(where(value != value, (bits & 0x80000000U) | 0x7FC00000, bits), 16)


cdef inline U32s float16_bits(F32s value) noexcept nogil:
    cdef I32s size = <I32s>value & 0x7FFFFFFF
    cdef I32s normal = <I32s>round_off(<U32s>size - REBIAS, 13)
    cdef I32s subnormal = <I32s>(<F32s>size + <float>0.5) - (126 << 23)  # the sum's last place is 2**-24
    cdef I32s bits = where(size < LEAST_NORMAL, subnormal, normal)
    bits = where(bits > 0x7C00, (bits & 0) | 0x7C00, bits)
    bits = where(size > 0x7F800000, (size >> 13 & 0x3FF) | 0x7E00, bits)
    return <U32s>bits | (<U32s>value >> 16 & 0x8000)


cdef inline F32s from_float16(Vector halves, int half) noexcept nogil:
    if not BASIC:
        return widen_halves(halves, half)
    cdef I32s bits = <I32s>load_u16(<char*>&halves, half)
    cdef I32s size = (bits & 0x7FFF) << 13, result = size + REBIAS
    cdef I32s subnormal = <I32s>(<F32s>(size + LEAST_NORMAL) - <float>(1.0 / 16384))
    result = where(size < 0x400 << 13, subnormal, result)
    result = where(size >= 0x7C00 << 13, size | 0x7F800000, result)
    result = where(size > 0x7C00 << 13, result | 0x400000, result)  # a NaN turns quiet, as in hardware
    return <F32s>(<U32s>result | (<U32s>bits & 0x8000) << 16)


cdef inline Vector to_float16(F32s low, F32s high) noexcept nogil:
    if BASIC:
        return pack_32(<Vector>float16_bits(low), <Vector>float16_bits(high))
    return narrow_halves(low, high)
