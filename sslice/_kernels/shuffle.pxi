# Small items that lie close together: channel swaps, flips, short steps and interleaving, for any item size.

from sslice._engine.loop cimport Axis, magnitude
from sslice._kernels.job cimport MAX_TAPS, MAX_VECTORS, Pattern, Tile
from sslice._kernels.vector cimport (
    LINE,
    VECTOR,
    WINDOW,
    Vector,
    load,
    load_windows,
    pick,
    pick_words,
    prefetch,
    store,
    zeros,
)

# The pattern as local variables, which the compiler keeps in registers when their number is a constant.
cdef struct Registers:
    Vector tables[MAX_VECTORS][MAX_TAPS]
    Py_ssize_t offsets[MAX_VECTORS][MAX_TAPS][2]
    Py_ssize_t block_bytes


cdef inline void prefetch_block(const Pattern* pattern, const char* source) noexcept nogil:
    # Left as a loop: unrolled, it measured up to half as fast from main memory.
    for line in range(pattern.line_count):
        prefetch(source + pattern.lines[line])


cdef inline void shuffle_block(
    int vectors, int taps, bint by_words, const Registers* held, const char* source, char* target
) noexcept nogil:
    cdef const Py_ssize_t* offsets
    cdef Vector value
    for vector in range(vectors):
        value = zeros()
        for tap in range(taps):
            offsets = &held.offsets[vector][tap][0]
            if by_words:
                value = pick_words(value, load(source + offsets[0]), held.tables[vector][tap])
            else:
                value = pick(value, load_windows(source, offsets), held.tables[vector][tap])
        store(target + vector_start(vector, vectors, held.block_bytes), value)


cdef inline void shuffle_rows(int vectors, int taps, bint by_words, const Tile* tile) noexcept nogil:
    cdef const Pattern* pattern = tile.pattern
    cdef Axis columns = tile.columns, rows = tile.rows
    cdef bint prefetching = tile.ahead != 0
    cdef Registers held
    held.block_bytes = pattern.items * columns.target
    for vector in range(vectors):
        for tap in range(taps):
            held.tables[vector][tap] = load(pattern.taps[vector][tap].table)
            for window in range(1 if by_words else VECTOR // WINDOW):
                held.offsets[vector][tap][window] = pattern.taps[vector][tap].offsets[window]

    cdef Py_ssize_t advance = pattern.items * columns.source, last = columns.count - pattern.items
    cdef const char* source
    cdef char* target
    cdef char* last_block
    for row in range(rows.count):
        source, target = tile.source + row * rows.source, tile.target + row * rows.target
        last_block = target + last * columns.target  # steps back to end with the row
        while prefetching and target < last_block:
            prefetch_block(pattern, source)
            shuffle_block(vectors, taps, by_words, &held, source, target)
            source, target = source + advance, target + held.block_bytes
        while target < last_block:
            shuffle_block(vectors, taps, by_words, &held, source, target)
            source, target = source + advance, target + held.block_bytes
        source = tile.source + row * rows.source + last * columns.source
        if prefetching:
            prefetch_block(pattern, source)
        shuffle_block(vectors, taps, by_words, &held, source, last_block)
        prefetching &= magnitude(rows.source) >= LINE  # or the other rows read the same lines


cdef inline void shuffle_by_taps(int vectors, bint by_words, const Tile* tile) noexcept nogil:
    cdef int taps = tile.pattern.taps_per_vector
    if taps == 1:
        shuffle_rows(vectors, 1, by_words, tile)
    elif taps == 2:
        shuffle_rows(vectors, 2, by_words, tile)
    elif taps == 3:
        shuffle_rows(vectors, 3, by_words, tile)
    elif taps == 4:
        shuffle_rows(vectors, 4, by_words, tile)
    else:
        shuffle_rows(vectors, taps, by_words, tile)


cdef inline void shuffle_by_vectors(bint by_words, const Tile* tile) noexcept nogil:
    """Items whose size is a power of two need 1 vector per block, and three times that need 3."""
    if tile.pattern.vectors == 1:
        shuffle_by_taps(1, by_words, tile)
    elif tile.pattern.vectors == 3:
        shuffle_by_taps(3, by_words, tile)
    else:
        shuffle_by_taps(tile.pattern.vectors, by_words, tile)


cdef void shuffle(const Tile* tile) noexcept nogil:
    if WINDOW < VECTOR and tile.pattern.by_words:
        shuffle_by_vectors(True, tile)
    else:
        shuffle_by_vectors(False, tile)
