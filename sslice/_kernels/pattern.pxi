# Work out, once per job, which source byte each byte of an output vector takes.
#
# Short inner axes are folded into the item. For uint8 [n, 3] under `[:, ::-1]` an item is a pixel whose bytes
# come from offsets 0, -1, -2, and 64 pixels make a block of 3 whole vectors. Every load stays between the
# block's own lowest and highest source bytes, and every store inside the block: no bounds test is needed.
# An item that is joined from several sources gets the taps of each in turn.

from libc.limits cimport INT_MAX
from libc.string cimport memcpy, memset

from sslice._kernels.loop cimport Loop, magnitude
from sslice._kernels.tables cimport APART, MAX_TAPS, MAX_VECTORS, SHARED, WORDS, Layout, Pattern, Tap, Windows
from sslice._kernels.vector cimport LINE, VECTOR, WINDOW

cdef enum:
    NOT_HERE = 128  # in a table: this byte comes from another tap
    LONGEST_REACH = 1 << 28  # of a block, so that its offsets fit an int, which is quick to search
    ELSEWHERE = -(1 << 30)  # the offset of a byte that comes from another source: below every real one
    UNROLLED_TAPS = 4  # the shuffle keeps up to this many in registers
    USUAL_VECTORS = 4  # in a block, unless a source needs more items to fill a vector

# The offset in one source of each byte of a block, in the target's order.
cdef struct Origins:
    Py_ssize_t first  # the lowest
    Py_ssize_t end  # one past the highest
    Py_ssize_t length
    int offsets[MAX_VECTORS * 64]


cdef inline Py_ssize_t vector_start(int vector, int vectors, Py_ssize_t block_bytes) noexcept nogil:
    """The last vector steps back to end with the block."""
    return block_bytes - VECTOR if vector == vectors - 1 else vector * VECTOR


cdef inline Py_ssize_t windows_for(int served, Py_ssize_t item, Py_ssize_t stride) noexcept nogil:
    """About how many it takes to supply `served` bytes of items from one place."""
    cdef int touched = (served - 1) // <unsigned int>item + 1 + (item & (item - 1) != 0)
    return (touched * min(magnitude(stride), LINE) - 1) // WINDOW + 1


cdef inline Windows choose_windows(
    Py_ssize_t item, Py_ssize_t stride, int places, bint in_words
) noexcept nogil:
    """The way with the fewest loads. An item comes from so many places, which each move on by `stride`."""
    if WINDOW == VECTOR:
        return APART
    cdef Py_ssize_t shared = windows_for(VECTOR, item, stride)
    if shared == 1 or (shared < 2 * windows_for(WINDOW, item, stride) and shared * places <= UNROLLED_TAPS):
        return SHARED
    return WORDS if in_words else APART


cdef inline int window_bytes(const Pattern* pattern) noexcept nogil:
    return VECTOR if pattern.windows == WORDS else WINDOW


cdef inline bint size_block(
    Pattern* pattern, Py_ssize_t item, Py_ssize_t least, Py_ssize_t most
) noexcept nogil:
    """Choose the block of `least` to `most` items that wastes the least of its vectors, if there is one."""
    cdef Py_ssize_t items
    pattern.items, pattern.vectors, pattern.taps_per_vector, pattern.line_count = 0, 1, 0, 0
    for vectors in range(1, MAX_VECTORS + 1):
        if vectors > USUAL_VECTORS and pattern.items:
            break
        items = min(<unsigned int>(vectors * VECTOR) // <unsigned int>item, most)
        if items >= least and items * item >= VECTOR and items * pattern.vectors > pattern.items * vectors:
            pattern.items, pattern.vectors = items, vectors
    return pattern.items != 0


cdef inline bint extend(Origins* origins, Py_ssize_t count, Py_ssize_t stride) noexcept nogil:
    origins.first += min((count - 1) * stride, 0)
    origins.end += max((count - 1) * stride, 0)
    if origins.end - origins.first >= LONGEST_REACH:
        return False
    origins.length = repeat(&origins.offsets[0], origins.length, count, stride)
    return True


cdef inline unsigned int gap_to_next(const int* offsets, Py_ssize_t length, int start) noexcept nogil:
    """From `start` up to the nearest offset, or INT_MAX if all are below it."""
    cdef unsigned int gap = INT_MAX
    for i in range(length):
        gap = min(gap, <unsigned int>(offsets[i] - start))
    return gap


cdef inline int cover_window(
    int width, int served, Tap* taps, int window, const int* wanted, const Origins* origins, int most
) noexcept nogil:
    """Add loads from the lowest byte still missing until a window has its `served` bytes. Return how many."""
    cdef unsigned char table[VECTOR]
    cdef unsigned int gap, taken
    cdef int start, lowest, covered = origins.first
    cdef Py_ssize_t i
    for tap in range(most + 1):
        gap = gap_to_next(wanted, served, covered)
        if gap == INT_MAX:
            return tap
        if tap == most:
            break
        lowest = covered + <int>gap
        start = min(lowest, origins.end - width)
        covered = start + width
        taken = covered - lowest
        for i in range(served):
            table[i] = wanted[i] - start if <unsigned int>(wanted[i] - lowest) < taken else NOT_HERE
        taps[tap].offsets[window] = start
        memcpy(taps[tap].table + window * served, table, served)
    return most + 1


cdef inline bint cover_block(
    int width, int served, Pattern* pattern, const Origins* origins, int source, int most
) noexcept nogil:
    """Add the taps of one source. False if that makes more than `most`."""
    cdef int used[MAX_VECTORS][2]
    cdef int earlier = pattern.taps_per_vector, added = 0
    cdef const int* wanted
    cdef Tap* taps
    if origins.end - origins.first < width:
        return False
    for vector in range(pattern.vectors):
        taps = pattern.taps[vector] + earlier
        for window in range(VECTOR // served):
            wanted = &origins.offsets[vector_start(vector, pattern.vectors, origins.length) + window * served]
            used[vector][window] = cover_window(width, served, taps, window, wanted, origins, most - earlier)
            added = max(added, used[vector][window])
            if earlier + added > most:
                return False

    for vector in range(pattern.vectors):  # every window gets as many taps, the spare ones taking nothing
        taps = pattern.taps[vector] + earlier
        for window in range(VECTOR // served):
            for tap in range(used[vector][window], added):
                taps[tap].offsets[window] = taps[0].offsets[window] if tap else origins.first
                memset(taps[tap].table + window * served, NOT_HERE, served)
    for tap in range(added):
        pattern.sources[earlier + tap] = source
    pattern.taps_per_vector += added
    return True


cdef bint add_taps(Pattern* pattern, const Origins* origins, int source, int most) noexcept nogil:
    if WINDOW == VECTOR or pattern.windows == APART:
        return cover_block(WINDOW, WINDOW, pattern, origins, source, most)
    return cover_block(window_bytes(pattern), VECTOR, pattern, origins, source, most)


cdef inline void list_lines(Pattern* pattern, const Origins* origins) noexcept nogil:
    cdef int start = origins.first
    cdef unsigned int gap
    while start < origins.end and pattern.line_count < <int>(sizeof(pattern.lines) // sizeof(Py_ssize_t)):
        gap = gap_to_next(&origins.offsets[0], origins.length, start)
        if gap >= LINE:
            start += gap
        pattern.lines[pattern.line_count] = start
        pattern.line_count += 1
        start += LINE


cdef bint build_pattern(
    Pattern* pattern, const Loop* loop, int folded, Py_ssize_t item, int most_taps, bint prefetching
) noexcept nogil:
    """The block runs along `loop.axes[folded]`. False if a vector would need more than `most_taps` loads."""
    cdef Origins origins
    origins.first, origins.end, origins.length = 0, loop.item, loop.item
    for i in range(loop.item):
        origins.offsets[i] = i
    size_block(pattern, item, 1, loop.axes[folded].count)
    for axis in range(folded + 1):
        count = loop.axes[axis].count if axis < folded else pattern.items
        if not extend(&origins, count, loop.axes[axis].source):
            return False
    if prefetching:
        list_lines(pattern, &origins)
    return add_taps(pattern, &origins, 0, most_taps)


cdef bint build_picked_pattern(
    Pattern* pattern, const Loop* loop, int folded, int size, bint to_top, bint prefetching
) noexcept nogil:
    """A conversion's block, with each element of `size` bytes at one end of a 4-byte lane, and one tap."""
    cdef Origins origins
    cdef int place = 4 - size if to_top else 0
    origins.first, origins.end, origins.length = 0, size, 4
    for i in range(4):
        origins.offsets[i] = i - place if place <= i < place + size else ELSEWHERE
    extend(&origins, loop.item // size, size)
    for axis in range(folded):
        if not extend(&origins, loop.axes[axis].count, loop.axes[axis].source):
            return False
    pattern.items, pattern.vectors = 4 * VECTOR // origins.length, 4
    pattern.taps_per_vector, pattern.line_count, pattern.windows = 0, 0, APART
    if not extend(&origins, pattern.items, loop.axes[folded].source):
        return False
    if prefetching:
        list_lines(pattern, &origins)
    return add_taps(pattern, &origins, 0, 1)


cdef bint build_joined_pattern(Pattern* pattern, const Loop* loop, const Layout* layout) noexcept nogil:
    cdef Origins origins
    cdef Py_ssize_t offset, least = 1, item = loop.item
    cdef int width = window_bytes(pattern)
    for source in range(layout.count):
        least = max(least, (width - 1) // max(magnitude(layout.sources[source].strides[0]), 1) + 1)
    if not size_block(pattern, item, least, loop.axes[0].count):
        return False
    for source in range(layout.count):
        origins.first, origins.end, origins.length = LONGEST_REACH, -LONGEST_REACH, item
        for i in range(item):
            origins.offsets[i], offset = ELSEWHERE, layout.offset_of[i]
            if layout.source_of[i] == source:
                if magnitude(offset) >= LONGEST_REACH:
                    return False
                origins.offsets[i] = offset
                origins.first, origins.end = min(origins.first, offset), max(origins.end, offset + 1)
        if not extend(&origins, pattern.items, layout.sources[source].strides[0]):
            return False
        if not add_taps(pattern, &origins, source, MAX_TAPS):
            return False
    return True
