"""Read the three spellings of a slice into one Index. Nothing else handles Python index objects.

An `__index__` method may run any code, so callers read the index first and look at arrays afterwards.
"""

cimport cython
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.number cimport PyIndex_Check, PyNumber_Index
from cpython.object cimport PyObject
from cpython.sequence cimport PySequence_Fast_GET_SIZE, PySequence_Fast_ITEMS
from libc.stdint cimport INT32_MIN, INT64_MAX, INT64_MIN, UINT32_MAX, uint64_t

import numpy as np

from sslice._interop.arrays import as_array


cdef extern from "Python.h":
    ctypedef struct PySliceObject:
        void* start
        void* stop
        void* step

    long long as_int64 "PyLong_AsLongLongAndOverflow"(PyObject* exact_int, int* overflow)

cdef object NumpyArray = np.ndarray
cdef object NumpyInteger = np.integer
cdef tuple BOOLS = (bool, np.bool_)
cdef object ZERO = 0  # Most masks and begins are this very object.


cdef str label(const char* operation, const char* name, int position):
    """For example "slice: begin[1]". A negative position stands for the argument itself."""
    return operation.decode() + name.decode() + (f"[{position}]" if position >= 0 else "")


cdef inline object as_int(value, const char* operation, const char* name, int position):
    if type(value) is int:
        return value
    if PyIndex_Check(value) and not poses_as_integer(value):
        return PyNumber_Index(value)
    raise TypeError(f"{label(operation, name, position)} must be an integer, not {value!r:.80}")


cdef bint poses_as_integer(value) except -1:
    """Bools, and torch's tensors of one element, have an `__index__` too."""
    if isinstance(value, NumpyInteger):
        return False
    if isinstance(value, BOOLS):
        return True
    if not hasattr(value, "__dlpack__"):
        return False
    array = as_array(value)
    return array.ndim != 0 or array.dtype.kind not in "iu"


cdef int64_t read_unusual(value, const char* operation, const char* name, int position) except? -1:
    cdef int overflow
    value = as_int(value, operation, name, position)
    cdef int64_t number = PyLong_AsLongLongAndOverflow(value, &overflow)
    if overflow:
        shown = value if value.bit_length() <= 256 else f"an integer of {value.bit_length()} bits"
        raise ValueError(f"{label(operation, name, position)} = {shown} does not fit in int64")
    return number


cdef inline bint read_plain(value, int64_t* number) noexcept:
    """Read a Python int within int64, which runs no Python code. Return False for anything else."""
    cdef int overflow
    if type(value) is not int:
        return False
    number[0] = 0 if value is ZERO else as_int64(<PyObject*>value, &overflow)
    return value is ZERO or not overflow


cdef inline int64_t read_integer(value, const char* operation, const char* name, int position=-1) except? -1:
    cdef int64_t number
    return number if read_plain(value, &number) else read_unusual(value, operation, name, position)


cdef list as_list(values, bint or_number, const char* operation, const char* name):
    """Any accepted container as a list, cut one entry past the limit so that a huge one costs nothing."""
    if isinstance(values, (list, tuple, range)):
        return list(values[:MAX_ENTRIES + 1])
    if hasattr(values, "__array__"):
        array = values if type(values) is NumpyArray else as_array(values)
        if array.ndim == 1 or (array.ndim == 0 and or_number):
            if array.size and array.dtype.kind not in "iuO":
                raise TypeError(f"{label(operation, name, -1)} must hold integers, not {array.dtype}")
            return array[:MAX_ENTRIES + 1].tolist() if array.ndim else [array.item()]
    elif or_number:
        return [values]
    raise TypeError(f"{label(operation, name, -1)} must be a flat list of integers, not {values!r:.80}")


cdef int read_any_integers(
    int64_t* numbers, values, const char* operation, const char* name, bint or_number
) except -1:
    cdef list entries = as_list(values, or_number, operation, name)  # our own, which no __index__ can resize
    if len(entries) > MAX_ENTRIES:
        raise ValueError(f"{label(operation, name, -1)} has more than {MAX_ENTRIES} entries")
    for i in range(len(entries)):
        numbers[i] = read_integer(entries[i], operation, name, i)
    return len(entries)


cdef inline Py_ssize_t read_items(int64_t* numbers, Py_ssize_t most, values) noexcept:
    cdef Py_ssize_t count = PySequence_Fast_GET_SIZE(values)
    cdef PyObject** items = PySequence_Fast_ITEMS(values)
    if count > most:
        return -1
    for i in range(count):
        if not read_plain(<object>items[i], numbers + i):
            return -1
    return count


cdef Py_ssize_t read_plain_integers(int64_t* numbers, Py_ssize_t most, values) noexcept:
    """Read a list or a tuple of up to `most` Python ints, and return how many, or else -1."""
    cdef Py_ssize_t count = -1
    if type(values) is list or type(values) is tuple:
        with cython.critical_section(values):
            count = read_items(numbers, most, values)
    return count


cdef inline int read_integers(
    int64_t* numbers, values, const char* operation, const char* name, bint or_number=False
) except -1:
    """Fill up to MAX_ENTRIES numbers, and return how many there are."""
    if or_number and read_plain(values, numbers):
        return 1
    cdef int count = read_plain_integers(numbers, MAX_ENTRIES, values)
    return count if count >= 0 else read_any_integers(numbers, values, operation, name, or_number)


cdef int64_t read_one_integer(value, const char* operation, const char* name) except? -1:
    return read_integer(value, operation, name)


cdef int read_integer_list(int64_t* numbers, values, const char* operation, const char* name) except -1:
    """Fill up to MAX_ENTRIES numbers from a list or a single number, and return how many there are."""
    return read_integers(numbers, values, operation, name, True)


cdef int read_lengths(int64_t* lengths, shape, const char* operation) except -1:
    """Fill up to MAX_ENTRIES lengths, and return the rank."""
    cdef int rank = read_integer_list(lengths, shape, operation, "shape")
    if rank > MAX_RANK:
        raise ValueError(f"{operation.decode()}shape has rank {rank}, past the limit of {MAX_RANK}")
    return rank


cdef inline void start_index(Index* index, const char* operation, const char* argument) noexcept:
    index.operation = operation
    index.argument = argument
    index.count = index.axes = 0
    index.most_entries = MAX_ENTRIES


cdef inline void append(
    Index* index, EntryKind kind, int64_t start=0, int64_t stop=0, int64_t step=1
) noexcept:
    cdef Entry* entry = &index.entries[index.count]
    entry.kind, entry.start, entry.stop, entry.step = kind, start, stop, step
    index.count += 1
    index.axes += kind != NEW_AXIS and kind != ELLIPSIS


cdef inline int64_t open_start(int64_t step) noexcept:
    return INT64_MIN if step > 0 else INT64_MAX


cdef inline int64_t open_stop(int64_t step) noexcept:
    return INT64_MAX if step > 0 else INT64_MIN


cdef inline int64_t read_bound(value, int64_t default, int position) except? -1:
    """A part of a Python slice, which saturates where other arguments overflow."""
    if value is None:
        return default
    value = as_int(value, "", "each part of the slice at index", position)
    cdef int overflow
    cdef int64_t number = PyLong_AsLongLongAndOverflow(value, &overflow)
    return number if not overflow else INT64_MAX if overflow > 0 else INT64_MIN


cdef inline int read_basic_entry(Index* index, entry) except -1:
    cdef int64_t start, stop, step
    cdef int position = index.count
    if type(entry) is slice:
        step = read_bound(<object>(<PySliceObject*>entry).step, 1, position)
        if step == 0:
            raise ValueError(f"index[{position}] has a step of 0")
        start = read_bound(<object>(<PySliceObject*>entry).start, open_start(step), position)
        stop = read_bound(<object>(<PySliceObject*>entry).stop, open_stop(step), position)
        append(index, RANGE, start, stop, step)
    elif entry is None:
        append(index, NEW_AXIS)
    elif entry is Ellipsis:
        for earlier in range(position):
            if index.entries[earlier].kind == ELLIPSIS:
                raise IndexError(f"index[{earlier}] and index[{position}] are each an ellipsis: use one")
        append(index, ELLIPSIS)
    elif type(entry) is int or (PyIndex_Check(entry) and not poses_as_integer(entry)):
        append(index, PICK, read_integer(entry, "", "index", position))
    else:
        raise TypeError(
            f"only basic indexing is supported, so index[{position}] must be an integer, a slice, None or "
            f"..., not {entry!r:.80}. For a mask or a list of positions, index the ndarray from .numpy()"
        )
    return 0


cdef int read_basic(Index* index, key) except -1:
    """NumPy's basic indexing."""
    start_index(index, "", "index")
    if not isinstance(key, tuple):
        return read_basic_entry(index, key)
    if len(<tuple>key) > MAX_ENTRIES:
        raise IndexError(f"index has {len(<tuple>key)} entries, past the limit of {MAX_ENTRIES}")
    for entry in <tuple>key:
        read_basic_entry(index, entry)
    return 0


cdef int read_begin_and_size(Index* index, begin, size) except -1:
    """TensorFlow.js's slice: a number stands for axis 0, and short lists are padded."""
    cdef int64_t starts[MAX_ENTRIES]
    cdef int64_t sizes[MAX_ENTRIES]
    cdef int start_count = read_integers(starts, begin, "slice: ", "begin", True)
    cdef int size_count = 0 if size is None else read_integers(sizes, size, "slice: ", "size", True)
    start_index(index, "slice: ", b"begin" if start_count >= size_count else b"size")
    for i in range(max(start_count, size_count)):
        append(index, BOX, starts[i] if i < start_count else 0, sizes[i] if i < size_count else -1)
    return 0


cdef inline bint has_bit(int64_t mask, int position) noexcept:
    return (mask >> min(position, 63)) & 1


cdef int read_masked(
    Index* index, begin, end, strides, begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask
) except -1:
    """TensorFlow's StridedSlice. Bit i of a mask belongs to entry i, not to axis i."""
    cdef const char* operation = "strided_slice: "
    cdef int64_t starts[MAX_ENTRIES]
    cdef int64_t stops[MAX_ENTRIES]
    cdef int64_t steps[MAX_ENTRIES]
    cdef int count = read_integers(starts, begin, operation, "begin")
    cdef int stop_count = read_integers(stops, end, operation, "end")
    cdef int step_count = count if strides is None else read_integers(steps, strides, operation, "strides")
    if stop_count != count or step_count != count:
        name, other = ("end", stop_count) if stop_count != count else ("strides", step_count)
        raise ValueError(f"strided_slice: begin has length {count} but {name} has length {other}")

    cdef int64_t open_starts = read_integer(begin_mask, operation, "begin_mask")
    cdef int64_t open_stops = read_integer(end_mask, operation, "end_mask")
    cdef int64_t ellipses = read_integer(ellipsis_mask, operation, "ellipsis_mask")
    cdef int64_t new_axes = read_integer(new_axis_mask, operation, "new_axis_mask")
    cdef int64_t picks = read_integer(shrink_axis_mask, operation, "shrink_axis_mask")
    if ellipses == INT32_MIN:  # the one negative int32 with a single bit
        ellipses &= UINT32_MAX
    if <uint64_t>ellipses & (<uint64_t>ellipses - 1):
        raise ValueError(f"strided_slice: ellipsis_mask = {ellipses} has several bits set; one is allowed")

    cdef int64_t step
    start_index(index, operation, "begin")
    index.most_entries = MAX_MASKED_ENTRIES
    for i in range(count):
        step = 1 if strides is None else steps[i]
        if has_bit(ellipses, i):
            append(index, ELLIPSIS)
        elif has_bit(new_axes, i):
            append(index, NEW_AXIS)
        elif step == 0:
            raise ValueError(f"strided_slice: strides[{i}] is 0")
        elif not has_bit(picks, i):
            append(
                index,
                RANGE,
                open_start(step) if has_bit(open_starts, i) else starts[i],
                open_stop(step) if has_bit(open_stops, i) else stops[i],
                step,
            )
        elif step > 0:
            append(index, PICK, starts[i])
        else:
            raise ValueError(f"strided_slice: strides[{i}] = {step} must be positive under shrink_axis_mask")
    return 0


cdef object as_object(Entry entry):
    if entry.kind != RANGE:
        return entry.start if entry.kind == PICK else Ellipsis if entry.kind == ELLIPSIS else None
    return slice(
        None if entry.start == open_start(entry.step) else entry.start,
        None if entry.stop == open_stop(entry.step) else entry.stop,
        None if entry.step == 1 else entry.step,
    )


cdef tuple as_tuple(const Index* index):
    """The NumPy index that means the same. A box has none, since it does not clamp."""
    return tuple([as_object(index.entries[i]) for i in range(index.count)])


def basic_index(key):
    """Check a NumPy basic index, and return it as a tuple of plain ints, slices, None and Ellipsis."""
    cdef Index index
    read_basic(&index, key)
    return as_tuple(&index)


def strided_slice_index(
    begin, end, strides=None, begin_mask=0, end_mask=0, ellipsis_mask=0, new_axis_mask=0, shrink_axis_mask=0
):
    """Return the NumPy index that StridedSlice's arguments encode."""
    cdef Index index
    read_masked(
        &index, begin, end, strides, begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask
    )
    return as_tuple(&index)


def integer(value, str name):
    """Return an index argument as an int within int64."""
    encoded = name.encode()
    return read_integer(value, "", encoded)


def integers(values, str name):
    """Return a list of index arguments as a tuple of ints within int64."""
    cdef int64_t numbers[MAX_ENTRIES]
    encoded = name.encode()
    return tuple([numbers[i] for i in range(read_integers(numbers, values, "", encoded))])
