# One load from each dtype and one store to each, for a block of elements held in registers.
#
# A block is SLIM vectors of 16-bit lanes, NARROW vectors of 32-bit lanes or WIDE vectors of 64-bit ones.
# `floats` says whether the lanes hold floats or signed integers. It is a constant, and the dtype may be one.
# An unsigned integer as wide as a lane saturates as it is loaded: its target holds no more than a lane.

from libc.stdint cimport INT64_MAX

from sslice._kernels.convert.stretch cimport NARROW, SLIM, WIDE
from sslice._kernels.floats cimport bfloat16_bits, from_float16, to_float16
from sslice._kernels.loop cimport LANE
from sslice._kernels.steps cimport (
    BFLOAT16,
    BOOL,
    FLOAT16,
    FLOAT32,
    FLOAT64,
    INT8,
    INT16,
    INT32,
    INT64,
    UINT8,
    UINT16,
    UINT32,
    UINT64,
    Conversion,
    Number,
    is_integer,
)
from sslice._kernels.vector cimport (
    VECTOR,
    F32s,
    F64s,
    I16s,
    I32s,
    I64s,
    U32s,
    U64s,
    Vector,
    as_bytes,
    as_shorts,
    clamp_f32,
    clamp_f64,
    clamp_i16,
    clamp_i32,
    clamp_i64,
    extend_i32,
    f32_to_f64,
    f32_to_i32,
    f64_to_f32,
    f64_to_i64,
    f64_to_u64,
    i8_as_shorts,
    i32_to_f32,
    i32_to_f64,
    load,
    load_halves,
    load_i8,
    load_i16,
    load_u8,
    load_u16,
    load_u32,
    pack_64,
    round_f32,
    shorts_as_bytes,
    store,
    store_halves,
    u8_as_shorts,
    where,
    zeros,
)

ctypedef fused Reals:
    F32s
    F64s

# The range of an integer target, in every lane.
cdef struct Limits:
    bint apply
    Vector low
    Vector high


cdef inline Limits limits_of(Number work, const Conversion* conversion) noexcept nogil:
    cdef Limits limits
    cdef long long low = conversion.lowest, high = conversion.highest
    limits.apply = conversion.saturates
    if work == INT16:
        limits.low = <Vector>(<I16s>zeros() + <short>low)
        limits.high = <Vector>(<I16s>zeros() + <short>min(high, 0x7FFF))
    elif work == INT32:
        limits.low = <Vector>(<I32s>zeros() + <int>max(low, -0x80000000LL))
        limits.high = <Vector>(<I32s>zeros() + <int>min(high, 0x7FFFFFFFLL))
    elif work == INT64:
        limits.low, limits.high = zeros() + low, zeros() + high
    elif work == FLOAT32:
        limits.low, limits.high = <Vector>(<F32s>zeros() + <float>low), <Vector>(<F32s>zeros() + <float>high)
    else:
        limits.low = <Vector>(<F64s>zeros() + <double>low)
        limits.high = <Vector>(<F64s>zeros() + <double>high)
    return limits


cdef inline Vector vector_at(const char* source, int number) noexcept nogil:
    return load(source + number * VECTOR)


cdef inline Vector as_lanes(bint floats, Vector integers) noexcept nogil:
    return i32_to_f32(integers) if floats else integers


cdef inline void load_slim(Number number, const char* source, Vector* block) noexcept nogil:
    cdef I16s v
    for i in range(SLIM):
        if number == INT16:
            block[i] = vector_at(source, i)
        elif number == UINT8:
            block[i] = u8_as_shorts(source, i)
        elif number == INT8:
            block[i] = i8_as_shorts(source, i)
        elif number == BOOL:
            block[i] = <Vector>(<I16s>(<I16s>u8_as_shorts(source, i) != 0) & 1)
        else:
            v = <I16s>vector_at(source, i)
            block[i] = <Vector>((v | v >> 15) & 0x7FFF)


cdef inline void load_narrow(bint floats, Number number, const char* source, Vector* block) noexcept nogil:
    cdef int i
    if number == (FLOAT32 if floats else INT32):
        for i in range(NARROW):
            block[i] = vector_at(source, i)
    elif number == UINT8:
        for i in range(NARROW):
            block[i] = as_lanes(floats, load_u8(source, i))
    elif number == INT8:
        for i in range(NARROW):
            block[i] = as_lanes(floats, load_i8(source, i))
    elif number == BOOL:
        for i in range(NARROW):
            block[i] = as_lanes(floats, <Vector>(<I32s>(<I32s>load_u8(source, i) != 0) & 1))
    elif number == INT16:
        for i in range(NARROW):
            block[i] = as_lanes(floats, load_i16(source, i))
    elif number == UINT16:
        for i in range(NARROW):
            block[i] = as_lanes(floats, load_u16(source, i))
    elif floats and number == FLOAT16:
        for i in range(NARROW):
            if VECTOR > LANE:
                block[i] = <Vector>load_halves(source + i * (VECTOR // 2))
            else:
                block[i] = <Vector>from_float16(vector_at(source, i // 2), i % 2)
    elif floats and number == BFLOAT16:
        for i in range(NARROW):
            block[i] = <Vector>(<U32s>load_u16(source, i) << 16)
    elif floats:
        for i in range(NARROW):
            block[i] = i32_to_f32(vector_at(source, i))
    else:
        for i in range(NARROW):
            v = <I32s>vector_at(source, i)
            block[i] = <Vector>((v | v >> 31) & 0x7FFFFFFF)


cdef inline Vector round_to_odd(Vector bits, int dropped) noexcept nogil:
    """Clear the low bits, and set the next if any was set. Rounding that again is like rounding once."""
    cdef unsigned long long low = (1ULL << dropped) - 1
    return <Vector>((<U64s>bits | ((<U64s>bits & low) + low)) & ~low)


cdef inline Vector as_doubles(bint is_signed, bint to_odd, Vector v) noexcept nogil:
    """Each half of a 64-bit integer goes into the mantissa of a power of two, which is then subtracted."""
    cdef unsigned long long sign = 1ULL << 31 if is_signed else 0
    cdef Vector exact = <Vector>((<U64s>v + (sign << 21)) >> 53 == 0)
    if to_odd:
        v = where(exact, v, round_to_odd(v, 12))
    cdef F64s high = <F64s>((<U64s>v >> 32) ^ (0x453ULL << 52 | sign))
    cdef F64s low = <F64s>((<U64s>v & 0xFFFFFFFFU) | 0x433ULL << 52)
    cdef double added = 2.0 ** 84 + 2.0 ** 52 + <double>(sign << 32)
    return <Vector>(high - added + low)


cdef inline void load_wide(
    bint floats, bint to_odd, Number number, const char* source, Vector* block
) noexcept nogil:
    cdef Vector narrow[NARROW]
    cdef Vector v
    cdef int i
    if floats and number == FLOAT64:
        for i in range(WIDE):
            block[i] = vector_at(source, i)
    elif number == INT64:
        for i in range(WIDE):
            v = vector_at(source, i)
            block[i] = as_doubles(True, to_odd, v) if floats else v
    elif number == UINT64:
        for i in range(WIDE):
            v = vector_at(source, i)
            block[i] = as_doubles(False, to_odd, v) if floats else where(v < 0, zeros() + INT64_MAX, v)
    elif number == UINT32:
        for i in range(WIDE):
            v = load_u32(source, i)
            block[i] = <Vector>(<F64s>(v | 0x433LL << 52) - 2.0 ** 52) if floats else v
    elif is_integer(number) or not floats:
        load_narrow(False, number, source, narrow)
        for i in range(WIDE):
            block[i] = i32_to_f64(narrow[i // 2], i % 2) if floats else extend_i32(narrow[i // 2], i % 2)
    else:
        load_narrow(True, number, source, narrow)
        for i in range(WIDE):
            block[i] = f32_to_f64(narrow[i // 2], i % 2)


cdef inline void store_vectors(int count, char* target, const Vector* block) noexcept nogil:
    for i in range(count):
        store(target + i * VECTOR, block[i])


cdef inline void store_slim(Number number, const Limits* limits, char* target, Vector* block) noexcept nogil:
    if limits.apply:
        for i in range(SLIM):
            block[i] = <Vector>clamp_i16(<I16s>block[i], <I16s>limits.low, <I16s>limits.high)
    if number == INT16:
        store_vectors(SLIM, target, block)
    else:
        store(target, shorts_as_bytes(number == INT8, block[0], block[1]))


cdef inline void store_low_bits(Number number, char* target, const Vector* block) noexcept nogil:
    """A narrow block of integers that the target can hold."""
    cdef int i
    if number == INT8 or number == UINT8:
        store(target, as_bytes(number == INT8, block[0], block[1], block[2], block[3]))
    elif number == INT16 or number == UINT16 or number == BFLOAT16:
        for i in range(NARROW // 2):
            store(target + i * VECTOR, as_shorts(number == INT16, block[2 * i], block[2 * i + 1]))
    elif number == INT32 or number == UINT32:
        store_vectors(NARROW, target, block)
    else:
        for i in range(WIDE):
            store(target + i * VECTOR, extend_i32(block[i // 2], i % 2))


cdef inline Reals without_nan(Reals v) noexcept nogil:
    return <Reals>(<Vector>v & <Vector>(v == v))


cdef inline void store_narrow(
    bint floats, Number number, const Limits* limits, char* target, Vector* block
) noexcept nogil:
    cdef int i
    if floats and number == FLOAT32:
        store_vectors(NARROW, target, block)
        return
    if floats and number == FLOAT16:
        for i in range(NARROW):
            if VECTOR > LANE:
                store_halves(target + i * (VECTOR // 2), <F32s>block[i])
            elif i % 2:
                store(target + i // 2 * VECTOR, to_float16(<F32s>block[i - 1], <F32s>block[i]))
        return
    if floats and number == BFLOAT16:
        for i in range(NARROW):
            block[i] = <Vector>bfloat16_bits(<F32s>block[i])
    elif floats and number == INT32:
        for i in range(NARROW):
            block[i] = f32_to_i32(block[i])
    elif floats:
        if number == INT8 or number == INT16:  # or the clamp does it
            for i in range(NARROW):
                block[i] = <Vector>without_nan(<F32s>block[i])
        for i in range(NARROW):
            block[i] = round_f32(clamp_f32(<F32s>block[i], <F32s>limits.low, <F32s>limits.high))
    elif limits.apply:
        for i in range(NARROW):
            block[i] = <Vector>clamp_i32(<I32s>block[i], <I32s>limits.low, <I32s>limits.high)
    store_low_bits(number, target, block)


cdef inline Vector round_to_64_bits(bint is_signed, const Limits* limits, F64s v) noexcept nogil:
    cdef double past_highest = 2.0 ** 63 if is_signed else 2.0 ** 64
    cdef F64s end = <F64s>zeros() + past_highest
    cdef F64s within = clamp_f64(without_nan(v), <F64s>limits.low, <F64s>(<Vector>end - 1))
    # Adding 2**52 with the same sign rounds whatever is smaller. Anything larger is whole already.
    cdef Vector size = <Vector>within & INT64_MAX
    cdef F64s shift = <F64s>(((<Vector>within ^ size) | 0x433LL << 52) & <Vector>(size < 0x433LL << 52))
    cdef Vector whole = <Vector>(within + shift - shift)
    if is_signed:
        return f64_to_i64(whole) | (<Vector>(v >= end) & INT64_MAX)
    return f64_to_u64(whole) | <Vector>(v >= end)


cdef inline void store_wide(
    bint floats, Number number, const Limits* limits, char* target, Vector* block
) noexcept nogil:
    cdef Vector narrow[NARROW]
    cdef F64s v
    cdef int i
    if floats and number == FLOAT64:
        store_vectors(WIDE, target, block)
        return
    if floats and not is_integer(number):
        if number != FLOAT32:  # to 12 bits of mantissa, which float32 holds even where they are subnormal
            for i in range(WIDE):
                block[i] = round_to_odd(block[i], 40)
        for i in range(NARROW):
            narrow[i] = f64_to_f32(block[2 * i], block[2 * i + 1])
        store_narrow(True, number, limits, target, narrow)
        return
    if floats and number == INT64:
        for i in range(WIDE):
            block[i] = round_to_64_bits(True, limits, <F64s>block[i])
    elif floats and number == UINT64:
        for i in range(WIDE):
            block[i] = round_to_64_bits(False, limits, <F64s>block[i])
    elif floats:
        for i in range(WIDE):
            v = clamp_f64(without_nan(<F64s>block[i]), <F64s>limits.low, <F64s>limits.high)
            block[i] = <Vector>(v + <double>(3LL << 51))  # the sum's low bits are v, rounded
    elif limits.apply:
        for i in range(WIDE):
            block[i] = <Vector>clamp_i64(<I64s>block[i], <I64s>limits.low, <I64s>limits.high)
    if number == INT64 or number == UINT64:
        store_vectors(WIDE, target, block)
        return
    for i in range(NARROW):
        narrow[i] = pack_64(block[2 * i], block[2 * i + 1])
    store_low_bits(number, target, narrow)
