"""Read the boxes of `crop` and `paste`, and check every one of them against a shape."""

cimport cython
from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from sslice._indexing.index cimport MAX_ENTRIES, read_integer_list, read_plain_integers
from sslice._indexing.pad_modes cimport CONSTANT, NO_PADDING, near_begin, repeats_values
from sslice._indexing.per_box cimport for_all, value_of
from sslice._indexing.select cimport broadcasts_to, checked_size, same_shape, shape_tuple
from sslice._interop.lists cimport read_if_plain

import numpy as np

from sslice._interop.arrays import as_array

cnp.import_array()


cdef cnp.ndarray read_array(values, const char* operation, str name):
    if cnp.PyArray_CheckExact(values):
        return <cnp.ndarray>values
    if type(values) is int or type(values) is bool:
        return cnp.PyArray_FROM_O(values)
    try:
        array = read_if_plain(values)
        return as_array(values) if array is None else array
    except ValueError as error:
        raise ValueError(f"{operation.decode()}{name} is ragged, or no array: {error}") from None


cdef cnp.ndarray read_integer_array(values, const char* operation, str name):
    cdef cnp.ndarray array = read_array(values, operation, name)
    if cnp.PyArray_ISINTEGER(array):
        return array
    # NumPy takes no integers for floats, and huge ones too.
    if isinstance(values, (int, list, tuple, range)):
        if cnp.PyArray_SIZE(array) == 0:
            return np.empty((<object>array).shape, np.int64)
        if all([type(entry) is int for entry in np.array(values, object).flat]):
            raise ValueError(f"{operation.decode()}{name} = {values!r:.80} does not fit in int64")
    raise TypeError(f"{operation.decode()}{name} must hold integers, not {array.descr}")


cdef cnp.ndarray own_broadcast(
    cnp.ndarray array, int type_number, const Shape* shape, const char* operation, str name
):
    """A contiguous copy with this shape, or with just one value if the array has no more."""
    if not broadcasts_to(array.ndim, <Py_ssize_t*>array.shape, shape.ndim, shape.lengths):
        raise ValueError(
            f"{operation.decode()}{name} has shape {(<object>array).shape}, which does not broadcast to "
            f"the shape of the begins, {shape_tuple(shape.ndim, shape.lengths)}"
        )
    cdef cnp.npy_intp* lengths = array.shape if cnp.PyArray_SIZE(array) == 1 else <cnp.npy_intp*>shape.lengths
    cdef int ndim = array.ndim if cnp.PyArray_SIZE(array) == 1 else shape.ndim
    cdef cnp.ndarray own = cnp.PyArray_EMPTY(ndim, lengths, type_number, False)
    cdef bint is_whole = same_shape(array.ndim, <Py_ssize_t*>array.shape, ndim, <Py_ssize_t*>lengths)
    if (
        is_whole
        and cnp.PyArray_ITEMSIZE(array) == cnp.PyArray_ITEMSIZE(own)
        and cnp.PyArray_ISCARRAY_RO(array)
    ):
        memcpy(own.data, array.data, cnp.PyArray_NBYTES(own))  # NumPy's copy takes longer than a small crop.
    else:
        cnp.PyArray_CopyInto(own, array)
    return own


cdef cnp.ndarray read_flips(flip, const char* operation, const Shape* shape):
    """None stands for no flips, as does `[]` for no boxes."""
    cdef cnp.ndarray array = read_array(flip, operation, "flip")
    if cnp.PyArray_SIZE(array) == 0:
        if 0 in shape_tuple(shape.ndim, shape.lengths):
            return None
    elif not cnp.PyArray_ISBOOL(array):
        raise TypeError(f"{operation.decode()}flip must hold bools, not {array.descr}")
    return own_broadcast(array, cnp.NPY_BOOL, shape, operation, "flip")


cdef Boxes read_boxes(const char* operation, begin, size, axes, flip, bounds, Padding padding):
    """This may run Python code. `Boxes.resolve` runs none."""
    cdef Boxes boxes = Boxes.__new__(Boxes)
    boxes.operation = operation
    boxes.padding = padding
    boxes.read_sizes(size, axes)
    boxes.read_begin(begin)
    if flip is not None:
        boxes.flips = read_flips(flip, operation, &boxes.begin_shape)
    if bounds is not None:
        boxes.read_bounds(bounds)
    return boxes


cdef inline bint is_sequence(value) except -1:
    if value is None or type(value) is int:
        return False
    return isinstance(value, (list, tuple, range)) or getattr(value, "ndim", 0) != 0


cdef inline bint all_within(PerBox begins, Py_ssize_t count, int64_t first, int64_t last) noexcept:
    """The usual case, in a loop with no branch. A begin outside `first:last` makes a number negative."""
    cdef uint64_t begin, signs = 0
    for box in range(count):
        begin = value_of(begins, box)
        signs |= (begin - first) | (last - begin)
    return first <= last and <int64_t>signs >= 0


cdef inline bint all_near_bounds(
    PerBox begins, PerBox lows, PerBox highs, Py_ssize_t count, Py_ssize_t length, uint64_t size
) noexcept:
    """The same where boxes have bounds and are padded with a constant.

    Unless each begin is from `size` before its low bound up to its high one, and the bounds are in order
    within the axis, one of these numbers is negative.
    """
    cdef uint64_t begin, low, high, signs = 0
    for box in range(count):
        begin = value_of(begins, box)
        low = value_of(lows, box)
        high = value_of(highs, box)
        signs |= low | high | (high - low) | (length - high) | (begin + size - low) | (high - begin)
    return <int64_t>signs >= 0


@cython.final
@cython.no_gc
@cython.freelist(2)
cdef class Boxes:
    cdef int read_sizes(self, size, axes) except -1:
        cdef int64_t numbers[MAX_ENTRIES]
        cdef uint64_t dropped = 0
        cdef list entries
        cdef int count = read_plain_integers(numbers, MAX_ENTRIES, size)
        self.has_entries = count >= 0 or is_sequence(size)
        if count < 0 and (size is None or isinstance(size, (list, tuple))):
            entries = [None] if size is None else list(size if len(size) <= MAX_RANK else size[:MAX_RANK + 1])
            for i in range(min(len(entries), MAX_RANK + 1)):
                if entries[i] is None:
                    entries[i] = 1
                    dropped |= 1ULL << i
            count = read_integer_list(numbers, entries, self.operation, "size")
        elif count < 0:
            count = read_integer_list(numbers, size, self.operation, "size")
        if count > MAX_RANK:
            raise ValueError(
                f"{self.operation.decode()}size has {len(size)} entries, past the limit of {MAX_RANK}"
            )
        for i in range(count):
            if numbers[i] < 0:
                raise ValueError(
                    f"{self.operation.decode()}size[{i}] = {numbers[i]} must be 0 or more, or None to drop it"
                )
            self.sizes[i] = -1 if dropped >> i & 1 else numbers[i]
            self.axes[i] = i
        self.named = count
        if axes is None:
            return 0
        cdef int axis_count = read_integer_list(numbers, axes, self.operation, "axes")
        if axis_count != count:
            raise ValueError(
                f"{self.operation.decode()}size has length {count} but axes has length {axis_count}"
            )
        for i in range(count):
            self.axes[i] = numbers[i]
        return 0

    cdef int read_begin(self, begin) except -1:
        cdef Shape* shape = &self.begin_shape
        cdef cnp.ndarray array
        shape.lengths[0] = read_plain_integers(self.few_begins, MAX_RANK, begin)
        if shape.lengths[0] > 0:
            shape.ndim = 1
            self.begins = self.few_begins
        else:
            array = read_integer_array(begin, self.operation, "begin")
            if self.has_entries and self.named and isinstance(begin, (list, tuple, range)) and not begin:
                array = np.empty((0, self.named), np.int64)  # `[]` is no boxes, with any number of entries.
            if array.ndim > MAX_RANK:
                raise ValueError(
                    f"{self.operation.decode()}the result's rank is past the limit of {MAX_RANK}"
                )
            shape.ndim = array.ndim
            for axis in range(array.ndim):
                shape.lengths[axis] = array.shape[axis]
            self.is_unsigned = cnp.PyArray_ISUNSIGNED(array)
            self.many_begins = own_broadcast(array, cnp.NPY_INT64, shape, self.operation, "begin")
            self.begins = <int64_t*>self.many_begins.data

        if self.has_entries and (shape.ndim == 0 or shape.lengths[shape.ndim - 1] != self.named):
            raise ValueError(
                f"{self.operation.decode()}begin has shape {shape_tuple(shape.ndim, shape.lengths)}, but "
                f"needs shape (..., {self.named}): an entry for each of size"
            )
        self.count = 1
        for axis in range(shape.ndim - self.has_entries):
            self.count *= shape.lengths[axis]
        return 0

    cdef int read_bounds(self, bounds) except -1:
        if not isinstance(bounds, (tuple, list)) or len(bounds) != 2:
            raise TypeError(f"{self.operation.decode()}bounds must be a pair (low, high), not {bounds!r:.80}")
        low, high = bounds
        lows = read_integer_array(low, self.operation, "bounds[0]")
        highs = read_integer_array(high, self.operation, "bounds[1]")
        if self.count == 0 and 0 in (cnp.PyArray_SIZE(lows), cnp.PyArray_SIZE(highs)):
            return 0
        self.lows = own_broadcast(lows, cnp.NPY_INT64, &self.begin_shape, self.operation, "bounds[0]")
        self.highs = own_broadcast(highs, cnp.NPY_INT64, &self.begin_shape, self.operation, "bounds[1]")
        return 0

    cdef int resolve(self, int ndim, const Py_ssize_t* lengths, Py_ssize_t itemsize) except -1:
        """Check the boxes against an array's shape, and fill in their own. `itemsize` is the result's."""
        self.place_axes(ndim, lengths, itemsize)
        for entry in range(self.named):
            self.check_entry(entry, lengths[self.axes[entry]])
        return 0

    cdef int place_axes(self, int ndim, const Py_ssize_t* lengths, Py_ssize_t itemsize) except -1:
        cdef Shape* shape = &self.shape
        cdef int64_t axis
        for i in range(ndim):
            self.entries[i] = -1
        for i in range(self.named):
            axis = self.axes[i]
            if not -ndim <= axis < ndim:
                name = "x" if self.operation.decode() == "crop: " else "out"
                raise np.exceptions.AxisError(
                    f"{self.operation.decode()}size[{i}] is for axis {axis}, but "
                    f"{name} has shape {shape_tuple(ndim, lengths)}"
                )
            axis += ndim if axis < 0 else 0
            if self.entries[axis] >= 0:
                raise ValueError(f"{self.operation.decode()}axes[{i}] = {self.axes[i]} repeats axis {axis}")
            self.entries[axis] = i
            self.axes[i] = axis

        shape.ndim = self.begin_shape.ndim - self.has_entries
        for i in range(shape.ndim):
            shape.lengths[i] = self.begin_shape.lengths[i]
        for i in range(ndim):
            length = lengths[i] if self.entries[i] < 0 else self.sizes[self.entries[i]]
            if length >= 0:
                if shape.ndim == MAX_RANK:
                    raise ValueError(
                        f"{self.operation.decode()}the result's rank is past the limit of {MAX_RANK}"
                    )
                shape.lengths[shape.ndim] = length
                shape.ndim += 1
        checked_size(shape.ndim, <int64_t*>shape.lengths, itemsize, self.operation)
        return 0

    cdef int check_entry(self, int entry, Py_ssize_t length) except -1:
        """Check every box along one axis. One quick pass settles nearly every call."""
        cdef PerBox begins = PerBox(<Py_ssize_t*>self.begins + entry, self.named)
        cdef Py_ssize_t start = 0, size = 1 if self.sizes[entry] < 0 else self.sizes[entry]
        cdef bint must_fit = self.padding == NO_PADDING or self.sizes[entry] < 0
        cdef Py_ssize_t before = 0 if must_fit or self.is_unsigned else size
        if self.lows is None:
            if length and all_within(begins, self.count, -before, length - size if must_fit else length):
                return 0
            return self.check_each_box(entry, for_all(&start), for_all(&length), length)
        lows = numbers_in(self.lows, entry, self.named)
        highs = numbers_in(self.highs, entry, self.named)
        if self.padding == CONSTANT and not must_fit:
            if all_near_bounds(begins, lows, highs, self.count, length, before):
                return 0
        return self.check_each_box(entry, lows, highs, length)

    cdef int check_each_box(self, int entry, PerBox lows, PerBox highs, Py_ssize_t length) except -1:
        """Refuse the first box that is at fault, and bring those that are far outside near."""
        cdef int64_t* begins = self.begins + entry
        cdef int64_t size = 1 if self.sizes[entry] < 0 else self.sizes[entry]
        cdef bint must_fit = self.padding == NO_PADDING or self.sizes[entry] < 0
        for box in range(self.count):
            begin = begins[box * self.named]
            low = value_of(lows, box)
            high = value_of(highs, box)
            if not 0 <= low <= high <= length:
                raise IndexError(
                    f"{self.operation.decode()}{self.name_box(box)} has bounds {low} and {high} along axis "
                    f"{self.axes[entry]}, but needs 0 <= low <= high <= {length}"
                )
            if must_fit and not low <= begin <= high - size:
                self.refuse_box(box, entry, low, high)
            if low == high and size and repeats_values(self.padding):
                where = "axis" if self.lows is None else f"{self.name_box(box)}'s part of axis"
                raise ValueError(
                    f"{self.operation.decode()}{where} {self.axes[entry]} is empty, so only a constant can "
                    "pad it"
                )
            begins[box * self.named] = near_begin(self.padding, begin, self.is_unsigned, size, low, high)
        return 0

    cdef str name_box(self, Py_ssize_t box):
        numbering = shape_tuple(self.begin_shape.ndim - self.has_entries, self.begin_shape.lengths)
        place = [int(i) for i in np.unravel_index(box, numbering)]
        return "the box" if not place else f"box {place[0] if len(place) == 1 else tuple(place)}"

    cdef int refuse_box(self, Py_ssize_t box, int entry, Py_ssize_t low, Py_ssize_t high) except -1:
        cdef int64_t bits = self.begins[box * self.named + entry]
        cdef bint is_crop = self.operation.decode() == "crop: "
        begin = <object><uint64_t>bits if self.is_unsigned else <object>bits
        edges = f"length {high}" if self.lows is None else f"bounds {low} and {high}"
        start = f"{self.operation.decode()}{self.name_box(box)} has begin {begin}"
        where = f"outside axis {self.axes[entry]} ({edges})"
        if self.sizes[entry] < 0:
            raise IndexError(
                f"{start}, {where}. An axis of size None is never {'padded' if is_crop else 'trimmed'}"
            )
        cure = "pad=" if is_crop else "trim=True"
        raise IndexError(
            f"{start} and size {self.sizes[entry]}, and so reaches {where}. Pass {cure} to allow that"
        )
