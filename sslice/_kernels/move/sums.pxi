# Add a tile to its target, in the target's dtype. Integers wrap, and floats round once, as in NumPy.

from libc.string cimport memcpy

from sslice._kernels.floats cimport bfloat16_bits, from_float16, to_float16
from sslice._kernels.listed cimport ListedParts, list_parts, prefetch_parts
from sslice._kernels.loop cimport Axis
from sslice._kernels.steps cimport (
    SUM_FLOAT16,
    SUM_FLOAT32,
    SUM_FLOAT64,
    SUM_INT8,
    SUM_INT16,
    SUM_INT32,
    SUM_INT64,
    Operation,
)
from sslice._kernels.tile cimport Tile, lengthen_item
from sslice._kernels.vector cimport (
    VECTOR,
    F32s,
    F64s,
    U8s,
    U16s,
    U32s,
    U64s,
    Vector,
    load,
    load_part,
    store,
    swap_bytes,
)

# What each copy of the loop is compiled for.
cdef struct Summing:
    bint is_listed  # An item is a group of parts, and goes where a list says.
    Operation operation
    int swapped_size  # The bytes in an element of a target that is in the other byte order, or 0.


cdef inline U32s add_bfloat16(U32s high_halves, U32s others) noexcept nogil:
    return bfloat16_bits(<F32s>high_halves + <F32s>others)


cdef inline Vector add_vectors(Operation operation, Vector a, Vector b) noexcept nogil:
    if operation == SUM_FLOAT32:
        return <Vector>(<F32s>a + <F32s>b)
    if operation == SUM_FLOAT64:
        return <Vector>(<F64s>a + <F64s>b)
    if operation == SUM_INT8:
        return <Vector>(<U8s>a + <U8s>b)
    if operation == SUM_INT16:
        return <Vector>(<U16s>a + <U16s>b)
    if operation == SUM_INT32:
        return <Vector>(<U32s>a + <U32s>b)
    if operation == SUM_INT64:
        return <Vector>(<U64s>a + <U64s>b)
    if operation == SUM_FLOAT16:
        return to_float16(from_float16(a, 0) + from_float16(b, 0), from_float16(a, 1) + from_float16(b, 1))
    cdef U32s even = add_bfloat16(<U32s>a << 16, <U32s>b << 16)
    return <Vector>(even | add_bfloat16(<U32s>a & 0xFFFF0000U, <U32s>b & 0xFFFF0000U) << 16)


cdef inline Vector sum_at(Summing summing, int width, const char* source, const char* target) noexcept nogil:
    cdef Vector held = load(target) if width == VECTOR else load_part(target, width)
    cdef Vector added = load(source) if width == VECTOR else load_part(source, width)
    if not summing.swapped_size:
        return add_vectors(summing.operation, held, added)
    held = swap_bytes(summing.swapped_size, held)
    return swap_bytes(summing.swapped_size, add_vectors(summing.operation, held, added))


cdef inline void add_run(
    Summing summing, int width, const char* source, char* target, Py_ssize_t length
) noexcept nogil:
    """`width` is the widest load that fits the run.

    The last one steps back to end with the run. Its sum is taken before any store, so that the elements
    which it shares with its neighbour are added to only once.
    """
    cdef Py_ssize_t at = 0, last = length - width
    cdef Vector head, tail = sum_at(summing, width, source + last, target + last)
    if width == VECTOR:
        while at < last:
            store(target + at, sum_at(summing, VECTOR, source + at, target + at))
            at += VECTOR
    elif last:
        head = sum_at(summing, width, source, target)
        memcpy(target, &head, width)
    memcpy(target + last, &tail, width)


cdef inline void add_listed_parts(Summing summing, int width, const Tile* tile) noexcept nogil:
    cdef ListedParts listed = list_parts(tile, &tile.job.plan.table.group.targets[0], tile.item)
    cdef const char* source = tile.source
    for column in range(tile.columns.count):
        prefetch_parts(&listed, tile.target, column, tile.item)
        start = tile.target + listed.starts[column]
        for i in range(listed.count):
            add_run(summing, width, source, start + listed.offsets[i], tile.item)
            source += tile.item


cdef inline void add_items(Summing summing, int width, const Tile* tile) noexcept nogil:
    cdef Axis columns = tile.columns, rows = tile.rows
    if summing.is_listed:
        add_listed_parts(summing, width, tile)
        return
    for row in range(rows.count):
        source = tile.source + row * rows.source
        target = tile.target + row * rows.target
        for _ in range(columns.count):
            add_run(summing, width, source, target, tile.item)
            source += columns.source
            target += columns.target


cdef inline void add_by_width(Summing summing, const Tile* tile) noexcept nogil:
    if tile.item >= VECTOR:
        add_items(summing, VECTOR, tile)
    elif VECTOR > 32 and tile.item >= 32:
        add_items(summing, 32, tile)
    elif VECTOR > 16 and tile.item >= 16:
        add_items(summing, 16, tile)
    elif tile.item >= 8:
        add_items(summing, 8, tile)
    elif tile.item >= 4:
        add_items(summing, 4, tile)
    elif tile.item >= 2:
        add_items(summing, 2, tile)
    else:
        add_items(summing, 1, tile)


cdef inline void add_by_dtype(bint is_listed, const Tile* tile) noexcept nogil:
    """The usual dtypes each have a copy of the loop. The others share one that asks at each vector."""
    cdef Operation operation = tile.step.operation
    cdef int swapped_size = tile.step.target_size if tile.step.swapped else 0
    if operation == SUM_FLOAT32 and not swapped_size:
        add_by_width(Summing(is_listed, SUM_FLOAT32, 0), tile)
    elif operation == SUM_FLOAT64 and not swapped_size:
        add_by_width(Summing(is_listed, SUM_FLOAT64, 0), tile)
    elif operation == SUM_INT32 and not swapped_size:
        add_by_width(Summing(is_listed, SUM_INT32, 0), tile)
    elif operation == SUM_INT64 and not swapped_size:
        add_by_width(Summing(is_listed, SUM_INT64, 0), tile)
    else:
        add_by_width(Summing(is_listed, operation, swapped_size), tile)


cdef void add_to_target(const Tile* given) noexcept nogil:
    cdef Tile tile = given[0]
    lengthen_item(&tile)
    add_by_dtype(False, &tile)


cdef void add_to_listed(const Tile* given) noexcept nogil:
    cdef Tile parts = given[0]
    parts.item //= parts.job.plan.table.group.count
    add_by_dtype(True, &parts)
