# Work out, once for a plan, which source byte each byte of an output vector takes.
#
# For uint8 [n, 3] under `[:, ::-1]`, an item is a pixel whose bytes come from the offsets 0, -1 and -2, and
# 64 pixels make a block of 3 whole vectors of 64 bytes. Every load stays between the block's own lowest and
# highest source bytes, and every store inside the block, so the kernel needs no test of bounds.
# An item that is joined from several sources gets the taps of each in turn.

from libc.limits cimport INT_MAX
from libc.string cimport memcpy, memset

from sslice._kernels.checks cimport expect, trailing_zeros
from sslice._kernels.loop cimport LANE, LINE, Axis, Loop, magnitude
from sslice._kernels.plan.job cimport Machine
from sslice._kernels.plan.tables cimport (
    MAX_LINES,
    MAX_SPLIT,
    MAX_TAPS,
    MAX_VECTORS,
    OWN_WINDOWS,
    SHARED_WINDOW,
    WHOLE_VECTOR,
    WIDEST_VECTOR,
    JoinedItem,
    Pattern,
    Tap,
    TapLoad,
    vector_start,
)
from sslice._kernels.plan.tiles cimport elements_in

cdef enum:
    NOT_HERE = 128  # In a tap's table, this says that the byte comes from another tap.
    LONGEST_REACH = 1 << 28  # Within this, a block's offsets fit an int, which is quick to search.
    ELSEWHERE = -(1 << 30)  # The offset of a byte from another source. It is below every real one.
    UNROLLED_TAPS = 4  # The shuffle keeps up to this many taps in registers.
    USUAL_VECTORS = 4  # A block has no more, unless a source needs more items to fill a vector.

# The offset in one source of each byte of a block, in the target's order.
cdef struct Origins:
    Py_ssize_t first  # The lowest.
    Py_ssize_t end  # One past the highest.
    Py_ssize_t length
    int offsets[MAX_VECTORS * WIDEST_VECTOR]

ctypedef fused Offset:
    int
    Py_ssize_t


cdef inline Py_ssize_t repeat(
    Offset* offsets, Py_ssize_t length, Py_ssize_t count, Py_ssize_t stride
) noexcept nogil:
    """Extend a list of offsets along one more axis, and return its new length.

    [0, 1] repeated 3 times at a stride of 10 is [0, 1, 10, 11, 20, 21].
    """
    cdef Py_ssize_t done = 1, more
    cdef Offset shift
    while done < count:
        more = min(done, count - done)
        shift = <Offset>(done * stride)
        for i in range(more * length):
            offsets[done * length + i] = offsets[i] + shift
        done += more
    return length * count


cdef inline Py_ssize_t windows_for(int served, int window, Py_ssize_t item, Py_ssize_t stride) noexcept nogil:
    """About how many windows it takes to supply `served` bytes of items from one place."""
    cdef int touched = (served - 1) // <unsigned int>item + 1 + (item & (item - 1) != 0)
    return elements_in(touched * min(magnitude(stride), LINE) + window - 1, window) or 1


cdef inline TapLoad choose_load(
    const Machine* machine, Py_ssize_t item, Py_ssize_t stride, int places, bint in_words
) noexcept nogil:
    """The way with the fewest loads. An item comes from so many places, which each move on by `stride`."""
    if machine.window == machine.vector:
        return OWN_WINDOWS
    cdef Py_ssize_t shared = windows_for(machine.vector, machine.window, item, stride)
    cdef Py_ssize_t own = 2 * windows_for(machine.window, machine.window, item, stride)
    if shared == 1 or (shared < own and shared * places <= UNROLLED_TAPS):
        return SHARED_WINDOW
    return WHOLE_VECTOR if in_words else OWN_WINDOWS


cdef inline bint size_block(
    Pattern* pattern, int vector, Py_ssize_t item, Py_ssize_t least, Py_ssize_t most
) noexcept nogil:
    """Choose the block of `least` to `most` items that wastes the least of its vectors, if there is one."""
    cdef Py_ssize_t items
    pattern.items = 0
    pattern.vectors = 1
    pattern.taps_per_vector = 0
    pattern.line_count = 0
    for vectors in range(1, MAX_VECTORS + 1):
        if vectors > USUAL_VECTORS and pattern.items:
            break
        items = min(<unsigned int>(vectors * vector) // <unsigned int>item, most)
        if items >= least and items * item >= vector and items * pattern.vectors > pattern.items * vectors:
            pattern.items = items
            pattern.vectors = vectors
    return pattern.items != 0


cdef inline bint extend(Origins* origins, Py_ssize_t count, Py_ssize_t stride) noexcept nogil:
    """Repeat the origins along an axis. False if they would then reach too far."""
    origins.first += min((count - 1) * stride, 0)
    origins.end += max((count - 1) * stride, 0)
    if origins.end - origins.first >= LONGEST_REACH:
        return False
    expect(origins.length * count <= MAX_VECTORS * WIDEST_VECTOR, "a block is longer than its origins")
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
    """Add loads of `width` bytes, each from the lowest byte still missing, until `served` bytes are there.

    Return how many loads that took, or more than `most`.
    """
    cdef unsigned char table[WIDEST_VECTOR]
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
    int vector_bytes, int width, int served, Pattern* pattern, const Origins* origins, int source, int most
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
        start = vector_start(vector, pattern.vectors, vector_bytes, origins.length)
        for window in range(vector_bytes // served):
            wanted = &origins.offsets[start + window * served]
            used[vector][window] = cover_window(width, served, taps, window, wanted, origins, most - earlier)
            added = max(added, used[vector][window])
            if earlier + added > most:
                return False

    # Every window gets as many taps. The spare ones take nothing.
    for vector in range(pattern.vectors):
        taps = pattern.taps[vector] + earlier
        for window in range(vector_bytes // served):
            for tap in range(used[vector][window], added):
                taps[tap].offsets[window] = taps[0].offsets[window] if tap else origins.first
                memset(taps[tap].table + window * served, NOT_HERE, served)
    for tap in range(added):
        pattern.sources[earlier + tap] = source
    pattern.taps_per_vector += added
    return True


cdef bint add_taps(
    Pattern* pattern, const Machine* machine, const Origins* origins, int source, int most
) noexcept nogil:
    """Each branch is its own copy of the search, with the widths as constants, which makes it vectorise."""
    if machine.vector == 64:
        return cover_block(64, 64, 64, pattern, origins, source, most)
    if machine.vector == 16:
        return cover_block(16, 16, 16, pattern, origins, source, most)
    if pattern.load == OWN_WINDOWS:
        return cover_block(32, 16, 16, pattern, origins, source, most)
    return cover_block(32, 32 if pattern.load == WHOLE_VECTOR else 16, 32, pattern, origins, source, most)


cdef inline void list_lines(Pattern* pattern, const Origins* origins) noexcept nogil:
    cdef int start = origins.first
    cdef unsigned int gap
    while start < origins.end and pattern.line_count < MAX_LINES:
        gap = gap_to_next(&origins.offsets[0], origins.length, start)
        if gap >= LINE:
            start += gap
        pattern.lines[pattern.line_count] = start
        pattern.line_count += 1
        start += LINE


cdef bint build_pattern(
    Pattern* pattern, const Machine* machine, Py_ssize_t part, const Axis* axes, int folded, int most_taps,
    bint prefetching,
) noexcept nogil:
    """An item is the folded axes, of contiguous parts. False if a vector needs over `most_taps` loads."""
    cdef Origins origins
    origins.first = 0
    origins.end = part
    origins.length = part
    for i in range(part):
        origins.offsets[i] = i
    for axis in range(folded):
        if not extend(&origins, axes[axis].count, axes[axis].source):
            return False
    if not size_block(pattern, machine.vector, origins.length, 1, axes[folded].count):
        return False
    if not extend(&origins, pattern.items, axes[folded].source):
        return False
    if prefetching:
        list_lines(pattern, &origins)
    return add_taps(pattern, machine, &origins, 0, most_taps)


cdef bint build_picked_pattern(
    Pattern* pattern, const Machine* machine, const Loop* loop, int folded, int size, bint to_top,
    bint prefetching,
) noexcept nogil:
    """A conversion's block, with each element of `size` bytes at one end of a 4-byte lane, and one tap."""
    cdef Origins origins
    cdef int place = 4 - size if to_top else 0
    origins.first = 0
    origins.end = size
    origins.length = 4
    for i in range(4):
        origins.offsets[i] = i - place if place <= i < place + size else ELSEWHERE
    extend(&origins, elements_in(loop.item, size), size)
    for axis in range(folded):
        if not extend(&origins, loop.axes[axis].count, loop.axes[axis].source):
            return False
    pattern.vectors = 4
    pattern.items = elements_in(pattern.vectors * machine.vector, origins.length)
    pattern.taps_per_vector = 0
    pattern.line_count = 0
    pattern.load = OWN_WINDOWS
    if not extend(&origins, pattern.items, loop.axes[folded].source):
        return False
    if prefetching:
        list_lines(pattern, &origins)
    return add_taps(pattern, machine, &origins, 0, 1)


cdef bint build_joined_pattern(
    Pattern* pattern, const Machine* machine, const Loop* loop, const JoinedItem* joined
) noexcept nogil:
    cdef Origins origins
    cdef Py_ssize_t offset, least = 1, item = loop.item
    cdef int width = machine.vector if pattern.load == WHOLE_VECTOR else machine.window
    for source in range(joined.count):
        least = max(least, (width - 1) // max(magnitude(joined.strides[source][0]), 1) + 1)
    if not size_block(pattern, machine.vector, item, least, loop.axes[0].count):
        return False
    for source in range(joined.count):
        origins.first = LONGEST_REACH
        origins.end = -LONGEST_REACH
        origins.length = item
        for i in range(item):
            origins.offsets[i] = ELSEWHERE
            if joined.source_of[i] == source:
                offset = joined.offset_of[i]
                if magnitude(offset) >= LONGEST_REACH:
                    return False
                origins.offsets[i] = offset
                origins.first = min(origins.first, offset)
                origins.end = max(origins.end, offset + 1)
        if not extend(&origins, pattern.items, joined.strides[source][0]):
            return False
        if not add_taps(pattern, machine, &origins, source, MAX_TAPS):
            return False
    return True


cdef bint build_split_pattern(
    Pattern* pattern, const Machine* machine, Axis columns, Axis planes, int size, int lane, bint to_top
) noexcept nogil:
    """Taps that load the same bytes for every plane. An element of `size` bytes goes to a `lane` of its own.

    A plain split has lanes of that size, and a block of one vector for each plane. A conversion has lanes of
    4 bytes, with the element at one end, and a block of two vectors with one tap each.
    """
    cdef int vectors = 1 if lane == size else 2, width = machine.window, place = lane - size if to_top else 0
    cdef int pixels = elements_in(width, lane)  # In one window of the output.
    cdef int step = columns.source, plane_step = planes.source, across = (planes.count - 1) * plane_step
    cdef int wanted[WIDEST_VECTOR]
    cdef Tap* tap
    pattern.items = vectors * elements_in(machine.vector, lane)
    pattern.vectors = vectors * planes.count
    pattern.load = OWN_WINDOWS
    pattern.line_count = 0
    cdef int first = min((pattern.items - 1) * step, 0) + min(across, 0)
    cdef int end = max((pattern.items - 1) * step, 0) + max(across, 0) + size
    cdef int needed = (pixels - 1) * magnitude(step) + magnitude(across) + size
    pattern.taps_per_vector = elements_in(needed + width - 1, width)
    if (
        end - first < width
        or not (pattern.taps_per_vector == 1 if vectors == 2 else 2 <= pattern.taps_per_vector <= MAX_SPLIT)
    ):
        return False

    cdef int shift = trailing_zeros(lane), byte
    for byte in range(width):
        within = (byte & (lane - 1)) - place
        wanted[byte] = (
            (byte >> shift) * step + within if <unsigned int>within < <unsigned int>size else ELSEWHERE
        )
    cdef int windows = elements_in(machine.vector, width), origin, lowest, start
    for window in range(vectors * windows):
        origin = window * pixels * step
        for number in range(pattern.taps_per_vector):
            lowest = origin + min((pixels - 1) * step, 0) + min(across, 0) + number * width
            start = min(lowest, end - width)
            for plane in range(planes.count):
                tap = &pattern.taps[window // windows * planes.count + plane][number]
                tap.offsets[window % windows] = start
                write_table(
                    tap.table + window % windows * width,
                    wanted,
                    origin + plane * plane_step,
                    lowest,
                    start,
                    width,
                )
    for number in range(pattern.taps_per_vector):
        pattern.sources[number] = 0
    return True


cdef inline void write_table(
    unsigned char* table, const int* wanted, int origin, int lowest, int start, int width
) noexcept nogil:
    """A window is loaded from `start`. It supplies those of the wanted bytes that lie from `lowest` on."""
    cdef unsigned char entries[WIDEST_VECTOR]
    cdef unsigned int taken = start + width - lowest
    cdef int i
    for i in range(WIDEST_VECTOR if width == WIDEST_VECTOR else LANE):
        entries[i] = (
            wanted[i] + origin - start if <unsigned int>(wanted[i] + origin - lowest) < taken else NOT_HERE
        )
    memcpy(table, entries, WIDEST_VECTOR if width == WIDEST_VECTOR else LANE)
