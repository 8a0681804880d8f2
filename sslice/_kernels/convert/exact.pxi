# From a 64-bit integer to an integer, with integer coefficients. The result is exact, and then saturates.

from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy

from sslice._kernels.checks cimport int128
from sslice._kernels.convert.stretch cimport Runs, Stretch
from sslice._kernels.loop cimport OFFSET, SCALE
from sslice._kernels.steps cimport INT64, UINT64, Conversion, WideInteger


cdef extern from * nogil:
    bint product_overflows "__builtin_mul_overflow"(int128, int128, int128* product)
    bint sum_overflows "__builtin_add_overflow"(int128, int128, int128* total)


cdef inline int128 widen(bint is_signed, uint64_t bits) noexcept nogil:
    return <int128><int64_t>bits if is_signed else <int128>bits


cdef inline int128 wide_coefficient(
    const Conversion* conversion, const Stretch* stretch, int which, Py_ssize_t phase
) noexcept nogil:
    cdef WideInteger form = conversion.exact[which]
    if not stretch.values[which]:
        return 1 if which == SCALE else 0
    cdef uint64_t bits = (<const uint64_t*>stretch.values[which])[phase if stretch.varies[which] else 0]
    return widen(form.is_signed, bits) + form.high_word * (<int128>1 << 64)


cdef inline uint64_t exact_value(
    const Conversion* conversion, uint64_t bits, int128 scale, int128 offset
) noexcept nogil:
    """An offset is under 2**126, so it cannot bring back a product that has overflowed."""
    cdef int128 value = widen(conversion.source == INT64, bits), result
    cdef int128 lowest = widen(conversion.target != UINT64, conversion.lowest)
    cdef int128 highest = widen(conversion.target != UINT64, conversion.highest)
    if product_overflows(value, scale, &result) or sum_overflows(result, offset, &result):
        return lowest if (value < 0) != (scale < 0) else highest
    return min(max(result, lowest), highest)


cdef inline bint is_only_offset(const Conversion* conversion, const Stretch* stretch) noexcept nogil:
    """Whether this is the usual case: int64 to int64, plus one offset that is an int64 too."""
    if conversion.source != INT64 or conversion.target != INT64:
        return False
    if stretch.values[SCALE] or stretch.varies[OFFSET]:
        return False
    cdef int128 offset = wide_coefficient(conversion, stretch, OFFSET, 0)
    return offset == <int64_t>offset


cdef inline void add_offset(const Conversion* conversion, int64_t offset, const Runs* work) noexcept nogil:
    """The compiler vectorises this. The values are first clamped to where the sum cannot overflow."""
    cdef int64_t lowest = conversion.lowest, highest = conversion.highest, value
    cdef int64_t most = <int64_t>(<uint64_t>-1 >> 1), least = -most - 1
    cdef int64_t first = least - min(offset, 0), last = most - max(offset, 0)
    cdef Py_ssize_t count = work.items.count
    for run in range(work.runs.count):
        source = work.source + run * work.runs.source
        target = work.target + run * work.runs.target
        for i in range(count):
            memcpy(&value, source + 8 * i, 8)
            value = min(max(min(max(value, first), last) + offset, lowest), highest)
            memcpy(target + 8 * i, &value, 8)


cdef void convert_exactly(
    const Conversion* conversion, const Stretch* stretch, const Runs* work
) noexcept nogil:
    cdef Py_ssize_t phase = stretch.phase, size = work.items.target
    cdef uint64_t bits
    if is_only_offset(conversion, stretch):
        add_offset(conversion, wide_coefficient(conversion, stretch, OFFSET, 0), work)
        return
    for run in range(work.runs.count):
        source = work.source + run * work.runs.source
        target = work.target + run * work.runs.target
        for i in range(work.items.count):
            memcpy(&bits, source + 8 * i, 8)
            scale = wide_coefficient(conversion, stretch, SCALE, phase)
            bits = exact_value(conversion, bits, scale, wide_coefficient(conversion, stretch, OFFSET, phase))
            if size == 8:
                memcpy(target + 8 * i, &bits, 8)
            else:
                for byte in range(size):  # Every supported CPU has the low byte first.
                    target[i * size + byte] = <char>(bits >> 8 * byte)
            phase = phase + 1 if phase + 1 < stretch.span else 0
