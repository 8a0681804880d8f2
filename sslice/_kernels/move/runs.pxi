# Items of a vector or more: rows of a crop, or a whole contiguous array.

from libc.string cimport memcpy

from sslice._kernels.loop cimport LANE, LINE, Axis
from sslice._kernels.steps cimport (
    COPY,
    SQUARE_BFLOAT16,
    SQUARE_COMPLEX64,
    SQUARE_COMPLEX128,
    SQUARE_FLOAT16,
    SQUARE_FLOAT32,
    SQUARE_FLOAT64,
    SQUARE_INT8,
    SQUARE_INT16,
    SQUARE_INT32,
    SQUARE_INT64,
    SWAP_2,
    SWAP_4,
    SWAP_8,
    Operation,
)
from sslice._kernels.tile cimport Tile, lengthen_item, suits_memcpy
from sslice._kernels.vector cimport (
    MASKS,
    VECTOR,
    Vector,
    load,
    load_between,
    load_halves,
    prefetch,
    store,
    store_first,
    store_halves,
    stream,
    zeros,
)

include "elementwise.pxi"

cdef enum:
    ALIGNED_RUN = 4 * VECTOR  # From this length, aligned stores pay for one more store at the start.
    STREAMED_RUN = 4 * LINE  # A shorter run has too few whole cache lines to stream.
    LIBRARY_RUN = 4 << 10  # From this length, within the L2 cache, memcpy is up to a third faster.

cdef enum Style:
    SHORT  # The run is less than a vector.
    ENDS  # It is no more than its first and its last vector.
    PLAIN
    STREAMED
    LIBRARY


cdef inline void put(Operation operation, bint streaming, char* target, Vector value) noexcept nogil:
    if streaming:
        stream(target, apply(operation, value))
    else:
        store(target, apply(operation, value))


cdef inline void put_vectors(
    Operation operation, bint streaming, const char* source, char* target, Py_ssize_t length, Py_ssize_t ahead
) noexcept nogil:
    """Whole vectors, until they cover `length` bytes."""
    cdef Vector values[4]
    cdef Py_ssize_t i, at = 0
    while at + 3 * VECTOR < length:
        if ahead:
            for i in range(4 * VECTOR // LINE):
                prefetch(source + ahead + at + i * LINE)
        if operation == SQUARE_FLOAT16 and VECTOR > LANE and not streaming:  # saves splitting and joining
            for i in range(8):
                half = load_halves(source + at + i * (VECTOR // 2))
                store_halves(target + at + i * (VECTOR // 2), half * half)
        else:
            for i in range(4):
                values[i] = load(source + at + i * VECTOR)
            for i in range(4):
                put(operation, streaming, target + at + i * VECTOR, values[i])
        at += 4 * VECTOR
    for i in range(3):
        if at >= length:
            break
        if ahead:
            prefetch(source + ahead + at)
        put(operation, streaming, target + at, load(source + at))
        at += VECTOR


cdef inline void run(
    Operation operation, const char* source, char* target, Py_ssize_t length, Py_ssize_t ahead
) noexcept nogil:
    """The first and last vectors overlap their neighbours. They are loaded before any store, so that
    the source may be the target."""
    cdef Py_ssize_t start = VECTOR, last = length - VECTOR
    cdef Vector head = load(source), tail = load(source + last)
    if ahead:
        prefetch(source + ahead)
        prefetch(source + ahead + length - 1)
    if length >= ALIGNED_RUN and <size_t>target % element_bytes(operation) == 0:
        start -= <size_t>target % VECTOR
    put_vectors(operation, False, source + start, target + start, last - start, ahead)
    put(operation, False, target, head)
    put(operation, False, target + last, tail)


cdef inline void short_run(
    Operation operation, const char* source, char* target, Py_ssize_t length
) noexcept nogil:
    cdef Vector value = zeros()
    if MASKS:
        store_first(target, apply(operation, load_between(value, source, 0, length)), length)
        return
    memcpy(&value, source, length)
    value = apply(operation, value)
    memcpy(target, &value, length)


cdef inline void part_of_line(
    Operation operation, const char* source, char* target, Py_ssize_t start, Py_ssize_t end
) noexcept nogil:
    cdef char line[LINE]
    put_vectors(operation, False, source, line, LINE, 0)
    memcpy(target + start, line + start, end - start)


cdef inline void streamed_run(
    Operation operation, const char* source, char* target, Py_ssize_t length, Py_ssize_t ahead
) noexcept nogil:
    """Whole cache lines bypass the cache. An overlapping store at either end would fetch one after all."""
    cdef Py_ssize_t start = -<size_t>target % LINE, rest = <size_t>(target + length) % LINE
    if start:
        part_of_line(operation, source, target, 0, start)
    put_vectors(operation, True, source + start, target + start, length - start - rest, ahead)
    if rest:
        prefetch(target + 3 * length)  # where a later run will end, if they follow each other
        part_of_line(operation, source + length - LINE, target + length - LINE, LINE - rest, LINE)


cdef inline void each_run(Operation operation, Style style, const Tile* tile) noexcept nogil:
    cdef Axis columns = tile.columns, rows = tile.rows
    cdef Py_ssize_t length = tile.item, ahead = tile.ahead
    cdef const char* source
    cdef char* target
    for row in range(rows.count):
        source, target = tile.source + row * rows.source, tile.target + row * rows.target
        for _ in range(columns.count):
            if style == SHORT:
                short_run(operation, source, target, length)
            elif style == LIBRARY and suits_memcpy(source, target):
                memcpy(target, source, length)
            elif style == STREAMED and <size_t>target % element_bytes(operation) == 0:
                streamed_run(operation, source, target, length, ahead)
            else:
                run(operation, source, target, min(length, 2 * VECTOR) if style == ENDS else length, ahead)
            source += columns.source
            target += columns.target


cdef inline void runs(Operation operation, const Tile* given) noexcept nogil:
    cdef Tile tile = given[0]
    lengthen_item(&tile)
    if tile.item < VECTOR:
        each_run(operation, SHORT, &tile)
    elif tile.item <= 2 * VECTOR:
        each_run(operation, ENDS, &tile)
    elif tile.streams and tile.item >= STREAMED_RUN:
        each_run(operation, STREAMED, &tile)
    elif operation == COPY and tile.item >= LIBRARY_RUN and not tile.ahead:
        each_run(operation, LIBRARY, &tile)
    else:
        each_run(operation, PLAIN, &tile)


cdef void move_runs(const Tile* tile) noexcept nogil:
    runs(COPY, tile)


cdef void map_runs(const Tile* tile) noexcept nogil:
    """Each branch is its own copy of the loop, with the operation a constant."""
    cdef Operation operation = tile.step.operation
    if operation == SWAP_2:
        runs(SWAP_2, tile)
    elif operation == SWAP_4:
        runs(SWAP_4, tile)
    elif operation == SWAP_8:
        runs(SWAP_8, tile)
    elif operation == SQUARE_INT8:
        runs(SQUARE_INT8, tile)
    elif operation == SQUARE_INT16:
        runs(SQUARE_INT16, tile)
    elif operation == SQUARE_INT32:
        runs(SQUARE_INT32, tile)
    elif operation == SQUARE_INT64:
        runs(SQUARE_INT64, tile)
    elif operation == SQUARE_FLOAT16:
        runs(SQUARE_FLOAT16, tile)
    elif operation == SQUARE_BFLOAT16:
        runs(SQUARE_BFLOAT16, tile)
    elif operation == SQUARE_FLOAT32:
        runs(SQUARE_FLOAT32, tile)
    elif operation == SQUARE_FLOAT64:
        runs(SQUARE_FLOAT64, tile)
    elif operation == SQUARE_COMPLEX64:
        runs(SQUARE_COMPLEX64, tile)
    elif operation == SQUARE_COMPLEX128:
        runs(SQUARE_COMPLEX128, tile)
