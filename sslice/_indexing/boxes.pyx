"""Read `crop`'s boxes, and check every one of them against a shape."""

cimport cython
from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from sslice._indexing.index cimport MAX_ENTRIES, read_integer_list
from sslice._indexing.select cimport checked_size, shape_tuple

import numpy as np

from sslice._interop.arrays import as_array

cnp.import_array()

cdef dict PADDINGS = {"edge": EDGE, "reflect": REFLECT, "wrap": WRAP}
cdef int OWN_COPY = cnp.NPY_ARRAY_CARRAY | cnp.NPY_ARRAY_ENSURECOPY | cnp.NPY_ARRAY_FORCECAST


cdef inline bint is_literal(values) noexcept:
    """So NumPy reads it into a new array."""
    return type(values) is list or type(values) is tuple or type(values) is int or type(values) is bool


cdef cnp.ndarray read_array(values, str name):
    if cnp.PyArray_CheckExact(values):
        return <cnp.ndarray>values
    try:
        return cnp.PyArray_FROM_O(values) if is_literal(values) else as_array(values)
    except ValueError as error:
        raise ValueError(f"crop: {name} is ragged, or no array: {error}") from None


cdef cnp.ndarray read_begins(begin, int entries):
    """An array of integers. `[]` is no boxes, with any number of entries for each."""
    cdef cnp.ndarray array = read_array(begin, "begin")
    if cnp.PyArray_ISINTEGER(array):
        return array
    if isinstance(begin, (int, list, tuple, range)):  # NumPy takes no integers for floats, and huge ones too
        if cnp.PyArray_SIZE(array) == 0:
            return np.empty((0, entries) if entries and array.ndim == 1 else (<object>array).shape, np.int64)
        if all([type(entry) is int for entry in np.array(begin, object).flat]):
            raise ValueError(f"crop: begin = {begin!r:.80} does not fit in int64")
    raise TypeError(f"crop: begin must hold integers, not {array.descr}")


cdef cnp.ndarray own_int64(cnp.ndarray array, bint is_new):
    """NumPy's general copy takes longer than a small crop."""
    if cnp.PyArray_ITEMSIZE(array) != 8 or not cnp.PyArray_ISCARRAY_RO(array):
        return cnp.PyArray_FROM_OTF(array, cnp.NPY_INT64, OWN_COPY)
    if is_new:
        return array
    cdef cnp.ndarray own = cnp.PyArray_EMPTY(array.ndim, array.shape, cnp.NPY_INT64, False)
    memcpy(own.data, array.data, cnp.PyArray_NBYTES(own))
    return own


cdef inline bint is_sequence(value) except -1:
    if value is None or type(value) is int:
        return False
    return isinstance(value, (list, tuple, range)) or getattr(value, "ndim", 0) != 0


cdef inline Py_ssize_t next_outside(
    const int64_t* begins, Py_ssize_t box, Py_ssize_t count, int stride, uint64_t end
) noexcept:
    """The first box from `box` on whose begin is negative or at least `end`, or else `count`."""
    while box < count and <uint64_t>begins[box * stride] < end:
        box += 1
    return box


@cython.final
@cython.no_gc
@cython.freelist(2)
cdef class Boxes:
    """Making one may run Python code, and `resolve` runs none."""

    def __cinit__(self, begin, size, axes, flip, pad):
        if isinstance(pad, str) and pad not in PADDINGS:
            raise ValueError(f"crop: pad = {pad!r:.80} is not a number, an array or one of {list(PADDINGS)}")
        self.list.padding = NO_PADDING if pad is None else PADDINGS[pad] if isinstance(pad, str) else CONSTANT
        self.read_sizes(size, axes)
        self.read_begin(begin)
        if flip is not None:
            self.read_flip(flip)

    cdef int read_sizes(self, size, axes) except -1:
        cdef int64_t numbers[MAX_ENTRIES]
        cdef uint64_t dropped = 0
        cdef list entries = None
        self.has_entries = is_sequence(size)
        if not self.has_entries:
            entries = [size]
        elif isinstance(size, (list, tuple)):
            entries = list(size) if len(size) <= MAX_RANK else list(size[:MAX_RANK + 1])
        for i in range(0 if entries is None else min(len(entries), MAX_RANK + 1)):
            if entries[i] is None:
                entries[i], dropped = 1, dropped | 1ULL << i
        cdef int count = read_integer_list(numbers, size if entries is None else entries, "crop: ", "size")
        if count > MAX_RANK:
            raise ValueError(f"crop: size has {len(size)} entries, past the limit of {MAX_RANK}")
        for i in range(count):
            if numbers[i] < 0:
                raise ValueError(f"crop: size[{i}] = {numbers[i]} must be 0 or more, or None to drop it")
            self.sizes[i], self.given_axes[i] = -1 if dropped >> i & 1 else numbers[i], i
        self.list.named = count
        if axes is None:
            return 0
        cdef int axis_count = read_integer_list(numbers, axes, "crop: ", "axes")
        if axis_count != count:
            raise ValueError(f"crop: size has length {count} but axes has length {axis_count}")
        for i in range(count):
            self.given_axes[i] = numbers[i]
        return 0

    cdef int read_begin(self, begin) except -1:
        cdef int named = self.list.named
        cdef cnp.ndarray array = read_begins(begin, named if self.has_entries else 0)
        self.is_unsigned = cnp.PyArray_ISUNSIGNED(array)
        self.begin = array = own_int64(array, is_literal(begin))
        if self.has_entries and (array.ndim == 0 or array.shape[array.ndim - 1] != named):
            raise ValueError(
                f"crop: begin has shape {(<object>array).shape}, but needs shape (..., {named}): "
                "an entry for each of size"
            )
        if array.ndim - self.has_entries > MAX_RANK:
            raise ValueError(f"crop: the result's rank is past the limit of {MAX_RANK}")
        self.list.batch.ndim, self.list.count = array.ndim - self.has_entries, 1
        for axis in range(self.list.batch.ndim):
            self.list.batch.lengths[axis] = array.shape[axis]
            self.list.count *= array.shape[axis]
        self.list.begins = <int64_t*>array.data
        return 0

    cdef int read_flip(self, flip) except -1:
        cdef cnp.ndarray array = read_array(flip, "flip")
        if self.list.count == cnp.PyArray_SIZE(array) == 0:  # as `[]` is, for no boxes
            return 0
        if not cnp.PyArray_ISBOOL(array) and cnp.PyArray_SIZE(array):
            raise TypeError(f"crop: flip must hold bools, not {array.descr}")
        cdef int spare = self.begin.ndim - array.ndim
        cdef bint fits = spare >= 0
        for axis in range(array.ndim if fits else 0):
            fits &= array.shape[axis] == 1 or array.shape[axis] == self.begin.shape[spare + axis]
        if not fits:
            raise ValueError(
                f"crop: flip has shape {(<object>array).shape}, which does not broadcast to begin's shape "
                f"{(<object>self.begin).shape}"
            )
        self.flip = cnp.PyArray_EMPTY(self.begin.ndim, self.begin.shape, cnp.NPY_BOOL, False)
        cnp.PyArray_CopyInto(self.flip, array)
        return 0

    cdef int resolve(self, int ndim, const Py_ssize_t* lengths, Py_ssize_t itemsize) except -1:
        """Fill in the list and the result's shape for an input's shape. `itemsize` is the result's."""
        self.place_axes(ndim, lengths, itemsize)
        for entry in range(self.list.named):
            self.check_entry(entry, lengths[self.list.axes[entry]])
        return 0 if self.flip is None else self.pack_flips()

    cdef int place_axes(self, int ndim, const Py_ssize_t* lengths, Py_ssize_t itemsize) except -1:
        cdef BoxList* boxes = &self.list
        cdef int entries[MAX_RANK]
        cdef int64_t axis
        boxes.box.ndim = ndim
        for i in range(ndim):
            boxes.box.lengths[i], entries[i] = lengths[i], -1
        for i in range(boxes.named):
            axis = self.given_axes[i]
            if not -ndim <= axis < ndim:
                shape = shape_tuple(ndim, lengths)
                raise np.exceptions.AxisError(f"crop: size[{i}] is for axis {axis}, but x has shape {shape}")
            axis += ndim if axis < 0 else 0
            if entries[axis] >= 0:
                raise ValueError(f"crop: axes[{i}] = {self.given_axes[i]} repeats axis {axis}")
            entries[axis], boxes.axes[i] = i, axis
            boxes.box.lengths[axis] = 1 if self.sizes[i] < 0 else self.sizes[i]

        self.shape = boxes.batch
        for i in range(ndim):
            boxes.result_axes[i] = -1
            if entries[i] < 0 or self.sizes[entries[i]] >= 0:
                if self.shape.ndim == MAX_RANK:
                    raise ValueError(f"crop: the result's rank is past the limit of {MAX_RANK}")
                boxes.result_axes[i] = self.shape.ndim
                self.shape.lengths[self.shape.ndim] = boxes.box.lengths[i]
                self.shape.ndim += 1
        checked_size(self.shape.ndim, <int64_t*>self.shape.lengths, itemsize, "crop")
        return 0

    cdef int check_entry(self, int entry, Py_ssize_t length) except -1:
        """Check every box along one axis, and mark those that are over an edge."""
        cdef BoxList* boxes = &self.list
        cdef int64_t* begins = <int64_t*>self.begin.data + entry
        cdef cnp.npy_intp count = boxes.count
        cdef Py_ssize_t size = boxes.box.lengths[boxes.axes[entry]], end = max(length - size + 1, 0)
        cdef Py_ssize_t box = next_outside(begins, 0, count, boxes.named, end)
        if box < count and (boxes.padding == NO_PADDING or self.sizes[entry] < 0):
            self.refuse_box(box, entry, length)
        if box == count or size == 0:
            return 0
        if length == 0 and boxes.padding != CONSTANT:
            raise ValueError(f"crop: axis {boxes.axes[entry]} is empty, so only a constant can pad it")
        if self.outside is None:
            self.outside = cnp.PyArray_ZEROS(1, &count, cnp.NPY_BOOL, False)
            boxes.outside = self.outside.data
        while box < count:
            begins[box * boxes.named] = self.near_begin(begins[box * boxes.named], size, length)
            boxes.outside_count += not self.outside.data[box]
            self.outside.data[box] = True
            box = next_outside(begins, box + 1, count, boxes.named, end)
        return 0

    cdef int64_t near_begin(self, int64_t begin, Py_ssize_t size, Py_ssize_t length) noexcept:
        """A begin that gives the same values, and is too near the input for any sum to overflow."""
        cdef bint past_int64 = self.is_unsigned and begin < 0
        if not past_int64 and -size <= begin <= length:
            return begin
        if self.list.padding == REFLECT or self.list.padding == WRAP:
            period = period_of(self.list.padding, length)
            return <int64_t>(<uint64_t>begin % period) if past_int64 else begin % period
        return length if past_int64 or begin > 0 else -size

    cdef int refuse_box(self, Py_ssize_t box, int entry, Py_ssize_t length) except -1:
        cdef int64_t bits = self.list.begins[box * self.list.named + entry]
        begin = <object><uint64_t>bits if self.is_unsigned else <object>bits
        batch = shape_tuple(self.list.batch.ndim, self.list.batch.lengths)
        place = [int(i) for i in np.unravel_index(box, batch)]
        name = "the box" if not place else f"box {place[0] if len(place) == 1 else tuple(place)}"
        where = f"outside axis {self.list.axes[entry]} (length {length})"
        if self.sizes[entry] < 0:
            raise IndexError(f"crop: {name} has begin {begin}, {where}. An axis of size None is never padded")
        raise IndexError(
            f"crop: {name} has begin {begin} and size {self.sizes[entry]}, and so reaches {where}. "
            "Pass pad= to allow that"
        )

    cdef int pack_flips(self) except -1:
        """Only an axis longer than 1 gets a bit, so a box has no fewer elements than kinds of flip."""
        cdef BoxList* boxes = &self.list
        cdef cnp.npy_intp count = boxes.count
        self.flip_bits = cnp.PyArray_ZEROS(1, &count, cnp.NPY_UINT32, False)
        cdef uint32_t* bits = <uint32_t*>self.flip_bits.data
        cdef uint32_t bit, seen
        for i in range(boxes.named):
            if self.sizes[i] < 2:
                continue
            seen = 0
            for box in range(count):
                bit = <uint32_t>(self.flip.data[box * boxes.named + i] != 0) << boxes.flipped
                bits[box] |= bit
                seen |= bit
            if seen:
                boxes.flipped_axes[boxes.flipped] = boxes.axes[i]
                boxes.flipped += 1
        boxes.flips = bits if boxes.flipped else NULL
        return 0
