# A batch's axes in the order of the target's memory, and one box at a time in those terms.

from sslice._engine.batch cimport Batch, BoxAxis, value_of
from sslice._engine.finishing cimport Recipe
from sslice._engine.view cimport list_strides
from sslice._indexing.index cimport MAX_RANK
from sslice._kernels.loop cimport OFFSET, SCALE, magnitude

# An offset, or a stride, in each thing that follows the packed array's axes.
cdef struct Place:
    Py_ssize_t packed  # In bytes.
    Py_ssize_t pad
    Py_ssize_t coefficients[2]  # In coefficients.

cdef struct FrameAxis:
    const BoxAxis* listed
    Place step
    Py_ssize_t target  # The target's stride.

cdef struct NumberingAxis:
    Py_ssize_t count
    Place step

cdef struct Frame:
    const Batch* batch
    int kept  # The axes that boxes keep come first, innermost first. Those that they drop follow.
    FrameAxis axes[MAX_RANK]
    int numbering_count
    NumberingAxis numbering[MAX_RANK]  # Innermost first, and merged where they can be.

# A box along one axis. It covers `start:start + length` of an array that has `0:extent`.
cdef struct Side:
    Py_ssize_t start
    Py_ssize_t length
    Py_ssize_t extent
    Py_ssize_t stride  # Of the array.
    Place step

# Flips are gone from a box: each has reversed its source. So the target's strides are all positive.
cdef struct Box:
    char* array  # The array's position 0 along every side.
    char* packed  # The box's first element is at `place` from here.
    Place place
    const Recipe* recipe
    int ndim
    Side sides[MAX_RANK]


cdef inline void advance(Place* place, const Place* step, Py_ssize_t count) noexcept nogil:
    place.packed += count * step.packed
    place.pad += count * step.pad
    for which in range(2):
        place.coefficients[which] += count * step.coefficients[which]


cdef inline Place no_place() noexcept nogil:
    cdef Place place
    place.packed = place.pad = place.coefficients[SCALE] = place.coefficients[OFFSET] = 0
    return place


cdef inline Place scaled(const Place* step, Py_ssize_t count) noexcept nogil:
    cdef Place place = no_place()
    advance(&place, step, count)
    return place


cdef inline bint is_same_place(Place first, Place second) noexcept nogil:
    for which in range(2):
        if first.coefficients[which] != second.coefficients[which]:
            return False
    return first.packed == second.packed and first.pad == second.pad


cdef inline Place step_along(const Batch* batch, const Py_ssize_t* packed_strides, int axis) noexcept nogil:
    cdef Place step = no_place()
    if axis >= 0:
        step.packed = packed_strides[axis]
        step.pad = batch.pad_strides[axis] if batch.pad_strides else 0
        for which in range(2 if batch.coefficient_strides else 0):
            step.coefficients[which] = batch.coefficient_strides.of[which][axis]
    return step


cdef inline size_t rank_in_target(const FrameAxis* axis) noexcept nogil:
    """Axes are sorted by this. Those of one element have no stride, and come last but for the dropped."""
    if axis.listed.packed_axis < 0:
        return <size_t>-1
    if axis.listed.length.step == 0 and axis.listed.length.values[0] == 1:
        return <size_t>-2
    return magnitude(axis.target) or <size_t>-2


cdef inline void build_frame(Frame* frame, const Batch* batch) noexcept nogil:
    cdef Py_ssize_t packed_strides[MAX_RANK]
    cdef FrameAxis added
    cdef int place
    list_strides(packed_strides, &batch.packed)
    frame.batch = batch
    frame.kept = 0
    for i in range(batch.ndim):
        added.listed = &batch.axes[batch.ndim - 1 - i]
        added.step = step_along(batch, packed_strides, added.listed.packed_axis)
        added.target = added.listed.stride.values[0] if batch.backward else added.step.packed
        frame.kept += added.listed.packed_axis >= 0
        place = i
        while place and rank_in_target(&frame.axes[place - 1]) > rank_in_target(&added):
            frame.axes[place] = frame.axes[place - 1]
            place -= 1
        frame.axes[place] = added

    cdef NumberingAxis* last = &frame.numbering[0]
    last.count = 1
    last.step = no_place()
    for i in range(batch.numbering_axes - 1, -1, -1):
        count = batch.packed.lengths[batch.first_numbering_axis + i]
        step = step_along(batch, packed_strides, batch.first_numbering_axis + i)
        if count == 1 or (last.count > 1 and is_same_place(step, scaled(&last.step, last.count))):
            last.count *= count
        else:
            last += last.count > 1
            last.count = count
            last.step = step
    frame.numbering_count = last - &frame.numbering[0] + 1


cdef inline Place place_of(const Frame* frame, Py_ssize_t box) noexcept nogil:
    """Where a box starts on the packed side."""
    cdef Py_ssize_t rest = frame.batch.places[box] if frame.batch.places else box
    cdef Place place = no_place()
    for i in range(frame.numbering_count - 1):
        advance(&place, &frame.numbering[i].step, rest % frame.numbering[i].count)
        rest //= frame.numbering[i].count
    advance(&place, &frame.numbering[frame.numbering_count - 1].step, rest)
    return place


cdef inline void reverse_array(Box* box, Side* side) noexcept nogil:
    """Every mode of padding is its own mirror image, so the box then holds the same values in reverse."""
    box.array += max(side.extent - 1, 0) * side.stride
    side.stride = -side.stride
    side.start = side.extent - side.start - side.length


cdef inline void reverse_packed(Box* box, Side* side) noexcept nogil:
    advance(&box.place, &side.step, side.length - 1)
    side.step = scaled(&side.step, -1)


cdef inline void locate_box(Box* box, const Frame* frame, Py_ssize_t number) noexcept nogil:
    cdef const Batch* batch = frame.batch
    cdef const BoxAxis* listed
    cdef Side* side
    cdef bint descends, is_flipped
    box.array = <char*>value_of(batch.data, number)
    box.packed = batch.packed.data
    box.place = place_of(frame, number)
    box.recipe = batch.recipes + value_of(batch.recipe, number)
    box.ndim = frame.kept
    for i in range(frame.kept):
        listed = frame.axes[i].listed
        side = &box.sides[i]
        low = value_of(listed.low, number)
        side.start = value_of(listed.begin, number) - low
        side.length = value_of(listed.length, number)
        side.extent = value_of(listed.high, number) - low
        side.stride = value_of(listed.stride, number)
        side.step = frame.axes[i].step
        box.array += low * side.stride

        descends = frame.axes[i].target < 0
        is_flipped = listed.flips != NULL and listed.flips[number * listed.flip_step] != 0
        if descends if batch.backward else descends != is_flipped:
            reverse_array(box, side)
        if descends != is_flipped if batch.backward else descends:
            reverse_packed(box, side)
    for i in range(frame.kept, batch.ndim):
        listed = frame.axes[i].listed
        box.array += value_of(listed.begin, number) * value_of(listed.stride, number)


cdef inline void narrow(Box* box, int axis, Py_ssize_t first, Py_ssize_t last) noexcept nogil:
    """Keep only the box's positions `first:last` along one axis."""
    cdef Side* side = &box.sides[axis]
    advance(&box.place, &side.step, first)
    side.start += first
    side.length = last - first


cdef inline Py_ssize_t count_box_elements(const Box* box) noexcept nogil:
    cdef Py_ssize_t elements = 1
    for axis in range(box.ndim):
        elements *= box.sides[axis].length
    return elements


cdef inline int widest_axis(const Box* box, int first) noexcept nogil:
    """The axis, from `first` outwards, along which a cut leaves the longest runs on both sides; or -1.

    That is the one that spans the most elements on its nearer side. For pixels that become planes it is the
    rows: the channels are neighbours in the source, and the columns in the target.
    """
    cdef const Side* side
    cdef int widest = -1
    cdef double span, most = 0
    for axis in range(first, box.ndim):
        side = &box.sides[axis]
        in_array = <double>max(magnitude(side.stride), 1) * box.recipe.target_size
        span = side.length * min(in_array, <double>magnitude(side.step.packed) * box.recipe.source_size)
        if side.length > 1 and span >= most:
            widest = axis
            most = span
    return widest
