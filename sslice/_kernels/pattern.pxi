# Work out, once per job, which source byte each byte of an output vector takes.
#
# Short inner axes are folded into the item. For uint8 [n, 3] under `[:, ::-1]` an item is a pixel whose bytes
# come from offsets 0, -1, -2, and 64 pixels make a block of 3 whole vectors. Every load stays between the
# block's own lowest and highest source bytes, and every store inside the block: no bounds test is needed.

from libc.limits cimport INT_MAX
from libc.string cimport memcpy, memset

from sslice._engine.loop cimport Loop
from sslice._kernels.job cimport MAX_TAPS, MAX_VECTORS, Pattern, Tap
from sslice._kernels.vector cimport LINE, VECTOR, WINDOW

cdef enum:
    NOT_HERE = 128  # in a table: this byte comes from another tap

# The source offset of each byte of a block, in the target's order.
cdef struct Origins:
    int first  # the lowest
    int end  # one past the highest
    Py_ssize_t length
    int offsets[MAX_VECTORS * 64]


cdef inline Py_ssize_t vector_start(int vector, int vectors, Py_ssize_t block_bytes) noexcept nogil:
    """The last vector steps back to end with the block."""
    return block_bytes - VECTOR if vector == vectors - 1 else vector * VECTOR


cdef inline void size_block(Pattern* pattern, Py_ssize_t item, Py_ssize_t columns) noexcept nogil:
    """Choose the block that wastes the least of its vectors. It needs `item * columns >= VECTOR`."""
    cdef Py_ssize_t items
    pattern.items, pattern.vectors = 0, 1
    for vectors in range(1, MAX_VECTORS + 1):
        items = min(<unsigned int>(vectors * VECTOR) // <unsigned int>item, columns)
        if items * item >= VECTOR and items * pattern.vectors > pattern.items * vectors:
            pattern.items, pattern.vectors = items, vectors


cdef inline bint trace_block(Origins* origins, const Loop* loop, int folded, Py_ssize_t items) noexcept nogil:
    """False if the offsets do not fit an int, which is four times quicker to search than a Py_ssize_t."""
    cdef Py_ssize_t count, stride, first = 0, end = loop.item, length = loop.item
    for i in range(length):
        origins.offsets[i] = i
    for axis in range(folded + 1):
        count, stride = loop.axes[axis].count if axis < folded else items, loop.axes[axis].source
        first += min((count - 1) * stride, 0)
        end += max((count - 1) * stride, 0)
        if end - first >= INT_MAX - 2 * LINE:
            return False
        length = repeat(&origins.offsets[0], length, count, stride)
    origins.first, origins.end, origins.length = first, end, length
    return True


cdef inline unsigned int gap_to_next(const int* offsets, Py_ssize_t length, int start) noexcept nogil:
    """From `start` up to the nearest offset, or INT_MAX if all are below it."""
    cdef unsigned int gap = INT_MAX
    for i in range(length):
        gap = min(gap, <unsigned int>(offsets[i] - start))
    return gap


cdef inline int cover_window(
    int width, Tap* taps, int window, const int* wanted, const Origins* origins, int most
) noexcept nogil:
    """Add loads from the lowest byte still missing until a window has all of its bytes. Return how many."""
    cdef unsigned char table[VECTOR]
    cdef unsigned int gap, taken
    cdef int start, lowest, covered = origins.first
    cdef Py_ssize_t i
    for tap in range(most + 1):
        gap = gap_to_next(wanted, width, covered)
        if gap == INT_MAX:
            return tap
        if tap == most:
            break
        lowest = covered + <int>gap
        start = min(lowest, origins.end - width)
        covered = start + width
        taken = covered - lowest
        for i in range(width):
            table[i] = wanted[i] - start if <unsigned int>(wanted[i] - lowest) < taken else NOT_HERE
        taps[tap].offsets[window] = start
        memcpy(taps[tap].table + window * width, table, width)
    return most + 1


cdef inline bint cover_block(int width, Pattern* pattern, const Origins* origins, int most) noexcept nogil:
    cdef int used[MAX_VECTORS][2]
    cdef const int* wanted
    cdef Tap* taps
    pattern.taps_per_vector = 0
    for vector in range(pattern.vectors):
        for window in range(VECTOR // width):
            wanted = &origins.offsets[vector_start(vector, pattern.vectors, origins.length) + window * width]
            used[vector][window] = cover_window(width, pattern.taps[vector], window, wanted, origins, most)
            pattern.taps_per_vector = max(pattern.taps_per_vector, used[vector][window])
            if pattern.taps_per_vector > most:
                return False

    for vector in range(pattern.vectors):  # every window gets as many taps, the spare ones taking nothing
        taps = pattern.taps[vector]
        for window in range(VECTOR // width):
            for tap in range(used[vector][window], pattern.taps_per_vector):
                taps[tap].offsets[window] = taps[0].offsets[window]
                memset(taps[tap].table + window * width, NOT_HERE, width)
    return True


cdef inline void list_lines(Pattern* pattern, const Origins* origins, Py_ssize_t ahead) noexcept nogil:
    cdef int start = origins.first
    cdef unsigned int gap
    pattern.line_count = 0
    while start < origins.end and pattern.line_count < MAX_VECTORS * MAX_TAPS:
        gap = gap_to_next(&origins.offsets[0], origins.length, start)
        if gap >= LINE:
            start += gap
        pattern.lines[pattern.line_count] = ahead + start
        pattern.line_count += 1
        start += LINE


cdef bint build_pattern(
    Pattern* pattern, const Loop* loop, int folded, int most_taps, Py_ssize_t ahead
) noexcept nogil:
    """The block runs along `loop.axes[folded]`. False if a vector would need more than `most_taps` loads."""
    cdef Origins origins
    size_block(pattern, loop.axes[folded].target, loop.axes[folded].count)
    if not trace_block(&origins, loop, folded, pattern.items) or origins.end - origins.first < VECTOR:
        return False
    if ahead:
        list_lines(pattern, &origins, ahead)
    if pattern.by_words:
        return cover_block(VECTOR, pattern, &origins, most_taps)
    return cover_block(WINDOW, pattern, &origins, most_taps)
