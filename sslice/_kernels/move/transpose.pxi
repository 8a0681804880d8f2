# Items of up to 8 bytes, contiguous along the rows in the source and along the columns in the target.
#
# In registers an item has a slot, whose size is a power of two. Items of 3 and 6 bytes are spread into
# their slots after loading, and packed again before storing.

from libc.string cimport memcpy

from sslice._kernels.loop cimport LANE, LINE, Axis
from sslice._kernels.plan.job cimport CROWDED_STRIDE, slot_of
from sslice._kernels.tile cimport Tile
from sslice._kernels.vector cimport (
    BASIC,
    VECTOR,
    WINDOW,
    Vector,
    load,
    load_lanes,
    permute_words,
    pick,
    prefetch,
    store,
    zeros,
    zip_high,
    zip_low,
)

cdef enum:
    PACKED_LANE = 12  # Items of 3 or 6 bytes fill this much of a lane's slots.
    LISTED_AHEAD = 4 * LINE  # The CPU does not follow so many columns by itself.

cdef struct Spreading:
    unsigned char spread[2][VECTOR]  # from a lane that starts with the items, and one that ends so
    unsigned char pack[VECTOR]

cdef Spreading spreadings[2]  # for items of 3 and of 6 bytes
cdef unsigned char join_lanes[VECTOR]


cdef void fill_spreading_tables() noexcept nogil:
    cdef int byte, lane, place, item, slot
    for byte in range(VECTOR):
        lane, place = byte % WINDOW - byte % LANE, byte % LANE
        for i in range(2):
            item, slot = 3 << i, 4 << i
            spreadings[i].spread[0][byte] = lane + place // slot * item + min(place % slot, item - 1)
            spreadings[i].spread[1][byte] = spreadings[i].spread[0][byte] + LANE - PACKED_LANE
            spreadings[i].pack[byte] = lane + (place // item * slot + place % item) % LANE
        join_lanes[byte] = (byte // PACKED_LANE * LANE + byte % PACKED_LANE) % VECTOR


fill_spreading_tables()


cdef inline void copy_line(char* target, const char* source) noexcept nogil:
    for part in range(LINE // VECTOR):
        store(target + part * VECTOR, load(source + part * VECTOR))


cdef inline void zip_all(int item, const Vector* before, Vector* after) noexcept nogil:
    """A perfect shuffle within each lane. Doing it log2(n) times transposes n lanes of n items."""
    cdef int half = LANE // item // 2
    for i in range(half):
        after[2 * i] = zip_low(before[i], before[i + half], item)
        after[2 * i + 1] = zip_high(before[i], before[i + half], item)


cdef inline Vector pack_slots(int item, int width, Vector slots) noexcept nogil:
    """Close the gaps between the items of 3 or 6 bytes in the first `width` bytes."""
    cdef Vector lanes = pick(zeros(), slots, load(spreadings[item // 6].pack))
    return permute_words(lanes, load(join_lanes)) if width > LANE else lanes


cdef inline void transpose_patch(
    int item, int width, bint at_end, const char* source, Py_ssize_t source_stride, char* target,
    Py_ssize_t target_stride,
) noexcept nogil:
    """Reads one lane of slots from each of `width // slot` columns, and writes each of their rows.

    Spread items fill less than the lane that is loaded. `at_end` takes the spare bytes from before them.
    """
    cdef Vector even[LANE]
    cdef Vector odd[LANE]
    cdef int slot = slot_of(item)
    cdef int n = LANE // slot
    cdef const Spreading* tables = &spreadings[item // 6]
    if slot != item and at_end:
        source -= LANE - PACKED_LANE
    for i in range(n):
        even[i] = load_lanes(source + i * source_stride, n * source_stride if width == VECTOR else 0)
        if slot != item:
            even[i] = pick(zeros(), even[i], load(tables.spread[at_end]))
    zip_all(slot, even, odd)
    if slot <= 4:
        zip_all(slot, odd, even)
    if slot <= 2:
        zip_all(slot, even, odd)
    if slot == 1:
        zip_all(slot, odd, even)
    cdef Vector row
    for i in range(n):
        row = even[i] if slot == 1 or slot == 4 else odd[i]
        if slot != item:
            row = pack_slots(item, width, row)
        if width == VECTOR and slot == item:
            store(target + i * target_stride, row)
        else:
            memcpy(target + i * target_stride, &row, width // slot * item)


cdef inline void transpose_strip(
    int item, int width, const char* source, Py_ssize_t source_stride, const Py_ssize_t* starts, char* target,
    Axis rows, bint ahead,
) noexcept nogil:
    """All the rows of `width // slot` columns, one cache line of each column at a time.

    If there are `starts`, they say where each column is, and the stride is 0.
    """
    cdef char lines[64 * LINE]
    cdef const char* block
    cdef Py_ssize_t i, stride, row, first, count, done = 0
    cdef int slot = slot_of(item)
    cdef int columns = width // slot, patch = LANE // slot
    while done < rows.count:
        first = min(done, rows.count - (LINE // slot if starts else patch))
        count = min(rows.count - first, LINE // slot)
        done = first + count
        block, stride = source + first * item, source_stride
        for i in range(columns if ahead else 0):  # The next strip, or further along a listed column.
            prefetch(block + (starts[i] + LISTED_AHEAD if starts else (columns + i) * stride))
        # Listed lines have no stride between them, and crowded ones would evict each other.
        if stride % CROWDED_STRIDE == 0 and count * item == LINE:
            for i in range(columns):
                copy_line(lines + i * LINE, block + (starts[i] if starts else i * stride))
            block, stride = lines, LINE
        for i in range((count + patch - 1) // patch):
            row = min(i * patch, count - patch)
            transpose_patch(
                item, width, (rows.count - first - row) * item < LANE, block + row * item, stride,
                target + (first + row) * rows.target, rows.target,
            )


cdef inline void transpose_strips(
    int item, int width, const Tile* tile, const Py_ssize_t* starts
) noexcept nogil:
    """The last patch in each direction steps back to end with the tile."""
    cdef Axis columns = tile.columns, rows = tile.rows
    cdef const char* source = tile.source
    cdef char* target = tile.target
    cdef Py_ssize_t column, done = 0
    if rows.source < 0:
        source += (rows.count - 1) * rows.source
        target += (rows.count - 1) * rows.target
        rows.target = -rows.target
    while done < columns.count:
        column = min(done, columns.count - width // slot_of(item))
        done += width // slot_of(item)
        strip = source + column * columns.source
        listed = starts + column if starts else NULL
        transpose_strip(
            item, width, strip, columns.source, listed, target + column * item, rows, tile.ahead != 0
        )


cdef inline void transpose_items(int item, const Tile* tile, const Py_ssize_t* starts) noexcept nogil:
    if VECTOR == LANE or tile.columns.count * slot_of(item) >= VECTOR:
        transpose_strips(item, VECTOR, tile, starts)
    else:
        transpose_strips(item, LANE, tile, starts)


cdef void transpose_from(const Tile* tile, const Py_ssize_t* starts) noexcept nogil:
    if tile.item == 1:
        transpose_items(1, tile, starts)
    elif tile.item == 2:
        transpose_items(2, tile, starts)
    elif tile.item == 4:
        transpose_items(4, tile, starts)
    elif tile.item == 8:
        transpose_items(8, tile, starts)
    elif not BASIC and tile.item == 3:
        transpose_items(3, tile, NULL)
    elif not BASIC:
        transpose_items(6, tile, NULL)


cdef void transpose(const Tile* tile) noexcept nogil:
    """The tile must be at least a lane long in both directions."""
    transpose_from(tile, NULL)


cdef void transpose_listed(const Tile* tile) noexcept nogil:
    """Each column must have a whole cache line of items, which need no spreading."""
    transpose_from(tile, tile.addresses.starts + tile.position % tile.job.loop.axes[0].count)
