# Rows that get their margins as they are copied, so that each cache line of the target is visited once.

from libc.string cimport memcpy

from sslice._kernels.tile cimport PaddedBox, PaddedShape
from sslice._kernels.vector cimport (
    MASKS,
    VECTOR,
    U64s,
    Vector,
    load,
    load_between,
    store,
    store_first,
    zeros,
)

cdef enum:
    # A row of up to this many bytes is written without a branch on where its data lies. Where lengths are
    # random, the branches take longer than the stores.
    SHORT_PADDED_ROW = 4 * VECTOR


cdef inline void write_ends(
    int width, const char* source, Vector filling, char* target, Py_ssize_t length
) noexcept nogil:
    """Write `width` to twice as many bytes, from the source or else from the filling."""
    memcpy(target, source if source else <const char*>&filling, width)
    memcpy(target + length - width, source + length - width if source else <const char*>&filling, width)


cdef inline void write_bytes(
    bint copies, const char* source, Vector filling, char* target, Py_ssize_t length
) noexcept nogil:
    """Copy or fill any number of bytes. A fill is whole elements, so the last store keeps their phase."""
    cdef Py_ssize_t at
    if not copies:
        source = NULL
    if length >= VECTOR:
        store(target, load(source) if copies else filling)
        at = VECTOR - (<size_t>target % VECTOR & (-1 if copies else -8))
        while at < length - VECTOR:
            store(target + at, load(source + at) if copies else filling)
            at += VECTOR
        store(target + length - VECTOR, load(source + length - VECTOR) if copies else filling)
    elif MASKS:
        store_first(target, load_between(filling, source, 0, length) if copies else filling, length)
    elif VECTOR > 16 and length >= 16:
        write_ends(16, source, filling, target, length)
    elif length >= 8:
        write_ends(8, source, filling, target, length)
    elif length >= 4:
        write_ends(4, source, filling, target, length)
    elif length >= 2:
        write_ends(2, source, filling, target, length)
    elif length:
        write_ends(1, source, filling, target, length)


cdef inline void write_masked_row(
    const char* source, Vector filling, char* target, Py_ssize_t first, Py_ssize_t end, Py_ssize_t row_bytes
) noexcept nogil:
    """The data goes to `first:end`. A masked load does not touch the bytes that it leaves out."""
    cdef Py_ssize_t at = 0
    while at + VECTOR < row_bytes:
        store(target + at, load_between(filling, source + (at - first), first - at, end - at))
        at += VECTOR
    store_first(
        target + at, load_between(filling, source + (at - first), first - at, end - at), row_bytes - at
    )


cdef inline void write_row(
    const char* source, Vector filling, char* target, Py_ssize_t first, Py_ssize_t end, Py_ssize_t row_bytes
) noexcept nogil:
    if row_bytes > SHORT_PADDED_ROW:
        write_bytes(False, NULL, filling, target, first)
        if source:
            write_bytes(True, source, filling, target + first, end - first)
        write_bytes(False, NULL, filling, target + end, row_bytes - end)
    elif MASKS and source:
        write_masked_row(source, filling, target, first, end, row_bytes)
    else:
        write_bytes(False, NULL, filling, target, row_bytes)
        if source:
            write_bytes(True, source, filling, target + first, end - first)


cdef void pad_boxes(const PaddedShape* given, const PaddedBox* boxes, int count) noexcept nogil:
    cdef PaddedShape shape = given[0]
    cdef Vector filling = <Vector>(<U64s>zeros() + shape.filling)
    cdef PaddedBox box
    cdef const char* source
    for number in range(count):
        box = boxes[number]
        if shape.rows.count == 1:
            write_row(box.source, filling, box.target, box.first, box.end, shape.row_bytes)
            continue
        source = box.source
        for row in range(shape.rows.count):
            if box.first_row <= row < box.end_row:
                write_row(source, filling, box.target, box.first, box.end, shape.row_bytes)
                source += shape.rows.source
            else:
                write_bytes(False, NULL, filling, box.target, shape.row_bytes)
            box.target += shape.rows.target
