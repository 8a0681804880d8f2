# Small items that lie close together: channel swaps, flips, short steps, interleaving and joins.

from sslice._kernels.lines cimport prefetch_lines, share_of_lines
from sslice._kernels.loop cimport Axis, Loop
from sslice._kernels.plan.tables cimport (
    MAX_TAPS,
    OWN_WINDOWS,
    SHARED_WINDOW,
    WHOLE_VECTOR,
    JoinedItem,
    Pattern,
    TapLoad,
    vector_start,
)
from sslice._kernels.tile cimport Tile
from sslice._kernels.vector cimport (
    VECTOR,
    WINDOW,
    Vector,
    load,
    load_shared_window,
    load_windows,
    permute_words,
    pick,
    pick_words,
    store,
    zeros,
)

# Where one tap reads a tile.
cdef struct Feed:
    const char* source
    Py_ssize_t column_stride
    Py_ssize_t row_stride

cdef enum:
    HELD_VECTORS = 3  # A block of up to this many vectors, each of up to this many taps, fits the registers.
    HELD_TAPS = 4

# The pattern as local variables, which the compiler keeps in registers when their number is a constant.
cdef struct Registers:
    Vector tables[HELD_VECTORS][HELD_TAPS]
    Py_ssize_t offsets[HELD_VECTORS][HELD_TAPS][2]
    const Pattern* pattern  # A larger pattern is read from here.
    const char* sources[MAX_TAPS]  # Of the block. Only the first is used unless the item is joined.
    Py_ssize_t block_bytes

# The constants that each copy of the loop is compiled for.
cdef struct Variant:
    bint joined
    TapLoad tap_load
    bint is_held  # The next two are constants, and the pattern is in the registers.
    int vectors
    int taps


cdef inline void shuffle_block(Variant variant, const Registers* held, char* target) noexcept nogil:
    cdef const Py_ssize_t* offsets
    cdef const char* source
    cdef Vector value, table
    for vector in range(variant.vectors):
        value = zeros()
        for tap in range(variant.taps):
            source = held.sources[tap if variant.joined else 0]
            if variant.is_held:
                offsets = &held.offsets[vector][tap][0]
                table = held.tables[vector][tap]
            else:
                offsets = &held.pattern.taps[vector][tap].offsets[0]
                table = load(held.pattern.taps[vector][tap].table)
            if variant.tap_load == OWN_WINDOWS:
                value = pick(value, load_windows(source, offsets), table)
            elif variant.tap_load == SHARED_WINDOW:
                value = pick(value, load_shared_window(source + offsets[0]), table)
            elif tap:
                value = pick_words(value, load(source + offsets[0]), table)
            else:
                value = permute_words(load(source + offsets[0]), table)
        store(target + vector_start(vector, variant.vectors, VECTOR, held.block_bytes), value)


cdef inline void shuffle_rows(Variant variant, const Tile* tile, const Feed* feeds) noexcept nogil:
    cdef const Pattern* pattern = &tile.job.plan.table.pattern
    cdef Axis columns = tile.columns, rows = tile.rows
    cdef Py_ssize_t last = columns.count - pattern.items
    cdef Py_ssize_t advances[MAX_TAPS]
    cdef int sources = variant.taps if variant.joined else 1
    cdef Registers held
    held.block_bytes = pattern.items * columns.target
    held.pattern = pattern
    for vector in range(variant.vectors if variant.is_held else 0):
        for tap in range(variant.taps):
            held.tables[vector][tap] = load(pattern.taps[vector][tap].table)
            for window in range(VECTOR // WINDOW if variant.tap_load == OWN_WINDOWS else 1):
                held.offsets[vector][tap][window] = pattern.taps[vector][tap].offsets[window]
    for i in range(sources):
        advances[i] = pattern.items * feeds[i].column_stride

    cdef char* target
    cdef char* last_block
    for row in range(rows.count):
        target = tile.target + row * rows.target
        last_block = target + last * columns.target  # steps back to end with the row
        for i in range(sources):
            held.sources[i] = feeds[i].source + row * feeds[i].row_stride
        if not variant.joined and tile.ahead:
            lines = share_of_lines(tile, row)
            while lines.first < lines.end and target < last_block:
                prefetch_lines(lines, held.sources[0])
                shuffle_block(variant, &held, target)
                held.sources[0] += advances[0]
                target += held.block_bytes
            prefetch_lines(lines, feeds[0].source + row * feeds[0].row_stride + last * columns.source)
        while target < last_block:
            shuffle_block(variant, &held, target)
            for i in range(sources):
                held.sources[i] += advances[i]
            target += held.block_bytes
        for i in range(sources):
            held.sources[i] = feeds[i].source + row * feeds[i].row_stride + last * feeds[i].column_stride
        shuffle_block(variant, &held, last_block)


cdef inline void shuffle_by_taps(
    bint joined, TapLoad tap_load, bint is_held, int vectors, const Tile* tile, const Feed* feeds
) noexcept nogil:
    cdef int taps = tile.job.plan.table.pattern.taps_per_vector
    if taps == 1:
        shuffle_rows(Variant(joined, tap_load, is_held, vectors, 1), tile, feeds)
    elif taps == 2:
        shuffle_rows(Variant(joined, tap_load, is_held, vectors, 2), tile, feeds)
    elif taps == 3:
        shuffle_rows(Variant(joined, tap_load, is_held, vectors, 3), tile, feeds)
    elif taps == 4:
        shuffle_rows(Variant(joined, tap_load, is_held, vectors, 4), tile, feeds)
    else:
        shuffle_rows(Variant(joined, tap_load, False, vectors, taps), tile, feeds)


cdef inline void shuffle_by_vectors(
    bint joined, TapLoad tap_load, const Tile* tile, const Feed* feeds
) noexcept nogil:
    """Items whose size is a power of two need 1 vector per block, and three times that need 3."""
    cdef int vectors = tile.job.plan.table.pattern.vectors
    if vectors == 1:
        shuffle_by_taps(joined, tap_load, True, 1, tile, feeds)
    elif vectors == 3:
        shuffle_by_taps(joined, tap_load, True, 3, tile, feeds)
    else:
        shuffle_by_taps(joined, tap_load, False, vectors, tile, feeds)


cdef inline void shuffle_by_load(bint joined, const Tile* tile, const Feed* feeds) noexcept nogil:
    cdef TapLoad tap_load = tile.job.plan.table.pattern.load if WINDOW < VECTOR else OWN_WINDOWS
    if tap_load == OWN_WINDOWS:
        shuffle_by_vectors(joined, OWN_WINDOWS, tile, feeds)
    elif tap_load == SHARED_WINDOW:
        shuffle_by_vectors(joined, SHARED_WINDOW, tile, feeds)
    else:
        shuffle_by_vectors(joined, WHOLE_VECTOR, tile, feeds)


cdef void shuffle(const Tile* tile) noexcept nogil:
    cdef Feed feed = Feed(tile.source, tile.columns.source, tile.rows.source)
    shuffle_by_load(False, tile, &feed)


cdef void shuffle_joined(const Tile* tile) noexcept nogil:
    """Each source has strides of its own, so the tile's place in it is worked out from the position."""
    cdef const JoinedItem* joined = tile.addresses.joined
    cdef const Pattern* pattern = &tile.job.plan.table.pattern
    cdef const Loop* loop = &tile.job.loop
    cdef Feed feeds[MAX_TAPS]
    cdef Py_ssize_t index, rest = tile.position
    for tap in range(pattern.taps_per_vector):
        source = pattern.sources[tap]
        feeds[tap] = Feed(
            tile.addresses.sources[source], joined.strides[source][0], joined.strides[source][1]
        )
    for axis in range(loop.ndim):
        index = rest % loop.axes[axis].count
        rest //= loop.axes[axis].count
        for tap in range(pattern.taps_per_vector):
            feeds[tap].source += index * joined.strides[pattern.sources[tap]][axis]
    shuffle_by_load(True, tile, feeds)
