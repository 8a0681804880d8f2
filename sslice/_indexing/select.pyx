"""Resolve an Index against a shape. Unknown sizes are left to the dialects."""

from libc.stdint cimport uint64_t

from sslice._indexing.index cimport BOX, ELLIPSIS, NEW_AXIS, PICK, Entry


cdef extern from *:
    bint multiply_overflows "__builtin_mul_overflow"(Py_ssize_t, Py_ssize_t, Py_ssize_t* product)


cdef inline int64_t clamp(int64_t bound, int64_t length, bint backward) noexcept:
    """Wrap a bound once, then keep it in [0, length] going forward or [-1, length - 1] going backward."""
    if bound < 0:
        bound += length
    return min(max(bound, -backward), length - backward)


cdef inline Range resolve_range(const Entry* entry, Py_ssize_t length) noexcept:
    cdef bint backward = entry.step < 0
    cdef int64_t start = clamp(entry.start, length, backward)
    cdef int64_t stop = clamp(entry.stop, length, backward)
    cdef int64_t distance = start - stop if backward else stop - start
    cdef uint64_t pace = -<uint64_t>entry.step if backward else <uint64_t>entry.step  # INT64_MIN too
    if distance <= 0:
        return Range(0, 0, entry.step)
    if pace == 1:  # spares a division
        return Range(start, distance, entry.step)
    return Range(start, <uint64_t>(distance - 1) // pace + 1, entry.step)


cdef int check_box(const Entry* entry, int axis, Py_ssize_t length) except -1:
    if not 0 <= entry.start <= length:
        raise IndexError(f"slice: begin[{axis}] = {entry.start} is outside axis {axis} (0 to {length})")
    if entry.stop < -1:
        raise ValueError(f"slice: size[{axis}] = {entry.stop} must be 0 or more, or -1 for the rest")
    if entry.stop > length - entry.start:
        raise IndexError(
            f"slice: begin[{axis}] + size[{axis}] = {<object>entry.start + <object>entry.stop} "
            f"is past the end of axis {axis} (length {length})"
        )
    return 0


cdef inline int add_axis(Shape* shape, Py_ssize_t length, const Index* index) except -1:
    if shape.ndim == MAX_RANK:
        raise ValueError(f"{index.operation.decode()}the result's rank is past the limit of {MAX_RANK}")
    shape.lengths[shape.ndim] = length
    shape.ndim += 1
    return 0


cdef int select(Selection* selection, const Index* index, int ndim, const Py_ssize_t* lengths) except -1:
    if index.axes > ndim:
        raise IndexError(
            f"{index.operation.decode()}{index.argument.decode()} addresses {index.axes} axes, "
            f"but shape {shape_tuple(ndim, lengths)} has {ndim}"
        )
    if index.count > max(index.most_entries, ndim):
        raise ValueError(
            f"{index.operation.decode()}{index.argument.decode()} has {index.count} entries, "
            f"past the limit of {index.most_entries}"
        )
    cdef const Entry* entry
    cdef Range* chosen
    cdef int axis = 0, unnamed = ndim - index.axes
    selection.shape.ndim = 0
    # An ellipsis is implied after the last entry. The first ellipsis takes all the unnamed axes.
    for i in range(index.count + 1):
        entry = index.entries + i
        if i == index.count or entry.kind == ELLIPSIS:
            while unnamed:
                selection.ranges[axis] = Range(0, lengths[axis], 1)
                add_axis(&selection.shape, lengths[axis], index)
                axis += 1
                unnamed -= 1
            continue
        if entry.kind == NEW_AXIS:
            add_axis(&selection.shape, 1, index)
            continue
        chosen = &selection.ranges[axis]
        if entry.kind == PICK:
            if not -lengths[axis] <= entry.start < lengths[axis]:
                raise IndexError(
                    f"{index.operation.decode()}{index.argument.decode()}[{i}] = {entry.start} "
                    f"is outside axis {axis} (length {lengths[axis]})"
                )
            chosen[0] = Range(clamp(entry.start, lengths[axis], False), 1, 1)
        elif entry.kind == BOX:
            check_box(entry, axis, lengths[axis])
            chosen[0] = Range(entry.start, lengths[axis] - entry.start if entry.stop == -1 else entry.stop, 1)
        else:
            chosen[0] = resolve_range(entry, lengths[axis])
        if entry.kind != PICK:
            add_axis(&selection.shape, chosen.count, index)
        axis += 1
    return 0


cdef Py_ssize_t checked_size(
    int ndim, const int64_t* lengths, Py_ssize_t itemsize, const char* operation
) except -1:
    """The elements in a shape that the user gave. As in NumPy, a zero does not excuse the other lengths."""
    cdef Py_ssize_t size = 1, nbytes = max(itemsize, 1)
    for axis in range(ndim):
        if lengths[axis] < 0:
            raise ValueError(f"{operation.decode()}shape[{axis}] = {lengths[axis]} is negative")
        if multiply_overflows(nbytes, max(lengths[axis], 1), &nbytes):
            shape = shape_tuple(ndim, <Py_ssize_t*>lengths)
            raise ValueError(f"{operation.decode()}the size of shape {shape} overflows int64")
        size *= lengths[axis]
    return size
