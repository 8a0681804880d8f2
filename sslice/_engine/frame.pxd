# A batch's axes in the order of the target's memory, and one box at a time in those terms.

from sslice._engine.batch cimport Batch, BoxAxis
from sslice._engine.finishing cimport Recipe
from sslice._engine.view cimport list_strides
from sslice._indexing.index cimport MAX_RANK
from sslice._indexing.per_box cimport is_reversed, value_of
from sslice._kernels.loop cimport OFFSET, SCALE, magnitude

# An offset, or a stride, in each thing that follows the packed array's axes.
cdef struct Place:
    Py_ssize_t packed  # In bytes.
    Py_ssize_t pad
    Py_ssize_t coefficients[2]  # In coefficients.

cdef struct FrameAxis:
    const BoxAxis* given
    Place per_index
    Py_ssize_t target  # The target's stride.

cdef struct NumberingAxis:
    Py_ssize_t count
    Place per_index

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
    Place per_index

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
    if axis.given.packed_axis < 0:
        return <size_t>-1
    if axis.given.length.step == 0 and axis.given.length.values[0] == 1:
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
        added.given = &batch.axes[batch.ndim - 1 - i]
        added.per_index = step_along(batch, packed_strides, added.given.packed_axis)
        added.target = added.given.stride.values[0] if batch.backward else added.per_index.packed
        frame.kept += added.given.packed_axis >= 0
        place = i
        while place and rank_in_target(&frame.axes[place - 1]) > rank_in_target(&added):
            frame.axes[place] = frame.axes[place - 1]
            place -= 1
        frame.axes[place] = added

    cdef NumberingAxis* last = &frame.numbering[0]
    last.count = 1
    last.per_index = no_place()
    for i in range(batch.numbering_axes - 1, -1, -1):
        count = batch.packed.lengths[batch.first_numbering_axis + i]
        step = step_along(batch, packed_strides, batch.first_numbering_axis + i)
        if count == 1 or (last.count > 1 and is_same_place(step, scaled(&last.per_index, last.count))):
            last.count *= count
        else:
            last += last.count > 1
            last.count = count
            last.per_index = step
    frame.numbering_count = last - &frame.numbering[0] + 1


cdef inline Place place_of(const Frame* frame, Py_ssize_t box) noexcept nogil:
    """Where a box starts on the packed side."""
    cdef Py_ssize_t rest = frame.batch.borders[box] if frame.batch.borders else box
    cdef Place place = no_place()
    for i in range(frame.numbering_count - 1):
        advance(&place, &frame.numbering[i].per_index, rest % frame.numbering[i].count)
        rest //= frame.numbering[i].count
    advance(&place, &frame.numbering[frame.numbering_count - 1].per_index, rest)
    return place


cdef inline void reverse_array(Box* box, Side* side) noexcept nogil:
    """Every mode of padding is its own mirror image, so the box then holds the same values in reverse."""
    box.array += max(side.extent - 1, 0) * side.stride
    side.stride = -side.stride
    side.start = side.extent - side.start - side.length


cdef inline void reverse_packed(Box* box, Side* side) noexcept nogil:
    advance(&box.place, &side.per_index, side.length - 1)
    side.per_index = scaled(&side.per_index, -1)


cdef inline void locate_box(Box* box, const Frame* frame, Py_ssize_t number) noexcept nogil:
    cdef const Batch* batch = frame.batch
    cdef const BoxAxis* given
    cdef Side* side
    cdef bint reverses_target, reverses_source
    box.array = <char*>value_of(batch.data, number)
    box.packed = batch.packed.data
    box.place = place_of(frame, number)
    box.recipe = batch.recipes + value_of(batch.recipe, number)
    box.ndim = frame.kept
    for i in range(frame.kept):
        given = frame.axes[i].given
        side = &box.sides[i]
        low = value_of(given.low, number)
        side.start = value_of(given.begin, number) - low
        side.length = value_of(given.length, number)
        side.extent = value_of(given.high, number) - low
        side.stride = value_of(given.stride, number)
        side.per_index = frame.axes[i].per_index
        box.array += low * side.stride

        # A target that descends through memory is reversed, and its source with it. A flip reverses the
        # source alone. So a flipped box with a descending target has its source reversed twice, which is not
        # at all.
        reverses_target = frame.axes[i].target < 0
        reverses_source = reverses_target != is_reversed(given.flips, number)
        if reverses_target if batch.backward else reverses_source:
            reverse_array(box, side)
        if reverses_source if batch.backward else reverses_target:
            reverse_packed(box, side)
    for i in range(frame.kept, batch.ndim):
        given = frame.axes[i].given
        box.array += value_of(given.begin, number) * value_of(given.stride, number)


cdef inline void narrow(Box* box, int axis, Py_ssize_t first, Py_ssize_t last) noexcept nogil:
    """Keep only the box's positions `first:last` along one axis."""
    cdef Side* side = &box.sides[axis]
    advance(&box.place, &side.per_index, first)
    side.start += first
    side.length = last - first


cdef inline Py_ssize_t count_box_elements(const Box* box) noexcept nogil:
    cdef Py_ssize_t elements = 1
    for axis in range(box.ndim):
        elements *= box.sides[axis].length
    return elements


cdef inline int widest_axis(const Box* box, int first, int end) noexcept nogil:
    """Of the axes `first:end`, the one along which a cut leaves the longest runs on both sides, or -1.

    That is the one that spans the most elements on its nearer side. For pixels that become planes it is the
    rows: the channels are neighbours in the source, and the columns in the target.
    """
    cdef const Side* side
    cdef int widest = -1
    cdef double span, most = 0
    for axis in range(first, end):
        side = &box.sides[axis]
        in_array = <double>max(magnitude(side.stride), 1) * box.recipe.target_size
        span = side.length * min(in_array, <double>magnitude(side.per_index.packed) * box.recipe.source_size)
        if side.length > 1 and span >= most:
            widest = axis
            most = span
    return widest
