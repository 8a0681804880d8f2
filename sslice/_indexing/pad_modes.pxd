# What each mode of padding means along one axis. Nothing else knows.

from libc.stdint cimport int64_t, uint64_t

from sslice._indexing.select cimport Range

# The examples pad `a b c` by two on each side.
cdef enum Padding:
    NO_PADDING  # Every box is inside.
    TRIM  # What is outside is left out.
    CONSTANT
    EDGE  # a a a b c c c
    REFLECT  # c b a b c b a
    SYMMETRIC  # b a a b c c b
    WRAP  # b c a b c a b

# The part of an axis that a box needs, and the begin that gives the same box from that part alone.
cdef struct Needed:
    Py_ssize_t first
    Py_ssize_t count  # With WRAP, it may run past the end of the axis and on from its start.
    Py_ssize_t begin


cdef inline bint has_margins(Padding padding) noexcept nogil:
    """Whether what is outside gets a value."""
    return padding != NO_PADDING and padding != TRIM


cdef inline bint repeats_values(Padding padding) noexcept nogil:
    """Whether that value is one of the array's own."""
    return has_margins(padding) and padding != CONSTANT


cdef inline Py_ssize_t period_of(Padding padding, Py_ssize_t length) noexcept nogil:
    """The positions after which a padded axis repeats, or 0 if its values outside never change."""
    if not repeats_values(padding) or padding == EDGE or length <= 1:
        return 0
    return length if padding == WRAP else 2 * length if padding == SYMMETRIC else 2 * length - 2


cdef inline Range next_range(
    Padding padding, Py_ssize_t at, Py_ssize_t most, Py_ssize_t length
) noexcept nogil:
    """The longest range of an axis that gives up to `most` values of the padded axis, from `at` on.

    An edge that is repeated has a step of 0, and a reflection one of -1.
    """
    cdef Py_ssize_t period = period_of(padding, length), mirrored
    if period and not 0 <= at < length:
        at %= period
        at += period if at < 0 else 0
        if at >= length:
            mirrored = period - at - (padding == SYMMETRIC)
            return Range(mirrored, min(most, period - at), -1)
    elif at < 0:
        return Range(0, min(most, -at), 0)
    elif at >= length:
        return Range(length - 1, most, 0)
    return Range(at, min(most, length - at), 1)


cdef inline int64_t near_begin(
    Padding padding, int64_t begin, bint is_unsigned, Py_ssize_t size, Py_ssize_t low, Py_ssize_t high
) noexcept nogil:
    """A begin that gives the same values, and is too near `low:high` for any sum to overflow."""
    cdef bint past_int64 = is_unsigned and begin < 0
    cdef Py_ssize_t period = period_of(padding, high - low)
    if not past_int64 and low - size <= begin <= high:
        return begin
    if not period:
        return high if past_int64 or begin > high else low - size
    begin = <int64_t>(<uint64_t>begin % period) if past_int64 else begin % period
    return low + (begin - low) % period


cdef inline Needed find_needed(
    Padding padding, Py_ssize_t begin, Py_ssize_t size, Py_ssize_t length
) noexcept nogil:
    """What must be read of an axis that is not in memory, for a box of `size` from `begin`."""
    cdef Py_ssize_t period = period_of(padding, length), first, end, done = 0
    if not period:
        first = min(max(begin, 0), length - repeats_values(padding))
        end = min(max(begin + size, <Py_ssize_t>repeats_values(padding)), length)
        return Needed(first, end - first, begin - first)
    if size >= period:
        return Needed(0, length, begin)
    cdef Range start = next_range(padding, begin, size, length), taken
    if padding == WRAP:
        return Needed(start.start, size, 0)
    first = end = start.start
    while done < size:
        taken = next_range(padding, begin + done, size - done, length)
        last = taken.start + (taken.count - 1) * taken.step
        first = min(first, taken.start, last)
        end = max(end, taken.start + 1, last + 1)
        done += taken.count
    if start.step > 0:
        return Needed(first, end - first, start.start - first)
    # The box starts in a reflection, and so must start in one of the part too.
    return Needed(first, end - first, first - start.start - (padding == SYMMETRIC))
