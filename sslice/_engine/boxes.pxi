# Run a planned crop: each box whole, or else cell by cell.

from libc.stdint cimport uint32_t

from sslice._engine.jobs cimport share_of
from sslice._engine.padding cimport Cell, assemble, fill_margins
from sslice._indexing.boxes cimport CONSTANT
from sslice._indexing.index cimport MAX_RANK
from sslice._kernels.dispatch cimport kernels
from sslice._kernels.job cimport Job, Pair, Scratch
from sslice._kernels.loop cimport magnitude
from sslice._kernels.scratch cimport ScratchSpace, close_scratch, open_scratch, spare_room

# How far a step along each axis moves in each array.
cdef struct Strides:
    Py_ssize_t target[MAX_RANK]
    Py_ssize_t coefficient[MAX_RANK]
    Py_ssize_t fill[MAX_RANK]

# Where a box or a cell starts in each of them.
cdef struct Place:
    char* target
    Py_ssize_t coefficient
    char* fill

# The jobs for the boxes that have the same flips.
cdef struct Kind:
    Job* whole
    Job* cells  # for each shape of cell: one from the input, and one from the assembled cell
    bint direct  # cells are assembled in the target

cdef struct Crop:
    const BoxList* boxes
    const Finish* finish
    View source
    Py_ssize_t source_strides[MAX_RANK]
    Py_ssize_t dense_bytes  # of an input that has no gaps; otherwise 0
    Py_ssize_t target_size
    Place origin
    Strides box_strides  # by axis of the input
    Strides batch_strides
    int coefficient_axis  # of the input, or -1
    Kind* kinds  # by their flips
    Py_ssize_t boxes_ahead  # the box that is prefetched while one is copied
    Py_ssize_t parts  # of each box, for the threads to share
    bint plain_are_done  # the boxes that are inside and not flipped

    Py_ssize_t cell_lengths[MAX_RANK]
    Py_ssize_t cell_strides[MAX_RANK]  # once it is assembled
    Py_ssize_t cell_offset
    uint32_t short_bit[MAX_RANK]  # in the number of a cell's shape, where the last along this axis is shorter
    int cell_shapes
    int next_cell_axis  # along which the next cell is prefetched, or -1


cdef inline void step(Place* place, const Strides* strides, int axis, Py_ssize_t count) noexcept nogil:
    place.target += count * strides.target[axis]
    place.coefficient += count * strides.coefficient[axis]
    place.fill += count * strides.fill[axis]


cdef inline Place place_of(const Crop* crop, Py_ssize_t box) noexcept nogil:
    cdef Place place = crop.origin
    for axis in range(crop.boxes.batch.ndim - 1, 0, -1):
        step(&place, &crop.batch_strides, axis, box % crop.boxes.batch.lengths[axis])
        box //= crop.boxes.batch.lengths[axis]
    if box:
        step(&place, &crop.batch_strides, 0, box)
    return place


cdef inline Py_ssize_t start_of(const Crop* crop, Py_ssize_t box) noexcept nogil:
    """Where a box starts in the input, or would."""
    cdef const BoxList* boxes = crop.boxes
    cdef Py_ssize_t start = 0
    for i in range(boxes.named):
        start += boxes.begins[box * boxes.named + i] * crop.source_strides[boxes.axes[i]]
    return start


cdef inline bint is_outside(const BoxList* boxes, Py_ssize_t box) noexcept nogil:
    return boxes.outside != NULL and boxes.outside[box]


cdef inline uint32_t flips_of(const BoxList* boxes, Py_ssize_t box) noexcept nogil:
    return boxes.flips[box] if boxes.flips else 0


cdef inline void mark_flips(bint* flipped, const BoxList* boxes, uint32_t flips) noexcept nogil:
    for axis in range(boxes.box.ndim):
        flipped[axis] = False
    for i in range(boxes.flipped):
        flipped[boxes.flipped_axes[i]] = flips >> i & 1


cdef inline void assemble_in_target(const Crop* crop, const Cell* cell, View target) noexcept nogil:
    cdef Py_ssize_t strides[MAX_RANK]
    for axis in range(target.ndim):
        strides[axis] = -target.strides[axis] if cell.flipped[axis] else target.strides[axis]
        target.data += (cell.lengths[axis] - 1) * target.strides[axis] if cell.flipped[axis] else 0
    target.strides = strides
    assemble(&crop.source, cell, crop.boxes.padding, &target)


cdef inline bint is_readable(const Crop* crop, const Cell* cell) noexcept nogil:
    """Whether a cell that crosses an edge reaches only other elements of the input, as the next row's."""
    cdef Py_ssize_t lowest = 0, stride, first, last, highest = 0
    for axis in range(crop.source.ndim):
        stride, first = crop.source_strides[axis], cell.starts[axis]
        last = first + cell.lengths[axis] - 1
        if crop.source.lengths[axis] == 1 and (first or last):  # its stride may be any number
            return False
        if stride < 0:
            first, last = crop.source.lengths[axis] - 1 - last, crop.source.lengths[axis] - 1 - first
        lowest, highest = lowest + first * magnitude(stride), highest + last * magnitude(stride)
    return lowest >= 0 and highest < crop.dense_bytes


cdef inline void copy_cell(
    const Crop* crop, const Kind* kind, const Cell* cell, int shape, Place place, Py_ssize_t ahead,
    Scratch* scratch,
) noexcept nogil:
    cdef int ndim = crop.source.ndim
    cdef bint inside = True, touches = True
    cdef Pair pair = Pair(crop.source.data, place.target, place.coefficient, ahead)
    for axis in range(ndim):
        start, end = cell.starts[axis], cell.starts[axis] + cell.lengths[axis]
        inside &= start >= 0 and end <= crop.source.lengths[axis]
        touches &= max(start, 0) < min(end, crop.source.lengths[axis])
    cdef const Job* job = kind.cells + 2 * shape
    cdef const Py_ssize_t* lengths = &cell.lengths[0]
    cdef View target = View(place.target, ndim, lengths, &crop.box_strides.target[0], crop.target_size)
    cdef View other = View(NULL, ndim, lengths, &crop.cell_strides[0], crop.source.itemsize)
    if inside or (touches and crop.boxes.padding == CONSTANT and is_readable(crop, cell)):
        for axis in range(ndim):
            pair.source += cell.starts[axis] * crop.source_strides[axis]
        kernels.walk(job, &pair, 0, job.tiles, scratch)
    elif touches or crop.boxes.padding != CONSTANT:
        if kind.direct:
            assemble_in_target(crop, cell, target)
        else:
            pair.ahead = 0
            pair.source = other.data = spare_room(scratch) + crop.cell_offset
            assemble(&crop.source, cell, crop.boxes.padding, &other)
            kernels.walk(job + 1, &pair, 0, job[1].tiles, scratch)
    if not inside and crop.boxes.padding == CONSTANT:
        other.data = place.fill
        other.strides = &crop.box_strides.fill[0]
        fill_margins(&crop.source, cell, &other, &target)


cdef void copy_cells(
    const Crop* crop, Py_ssize_t box, Py_ssize_t first, Py_ssize_t last, Py_ssize_t ahead, Scratch* scratch
) noexcept nogil:
    cdef const BoxList* boxes = crop.boxes
    cdef Py_ssize_t at, along, rest, size, full
    cdef Place place, box_place = place_of(crop, box)
    cdef Cell cell
    cdef int shape
    mark_flips(cell.flipped, boxes, flips_of(boxes, box))
    if not ahead and crop.next_cell_axis >= 0:
        ahead = crop.cell_lengths[crop.next_cell_axis] * crop.source_strides[crop.next_cell_axis]
        ahead = -ahead if cell.flipped[crop.next_cell_axis] else ahead
    for number in range(first, last):
        place, rest, shape = box_place, number, 0
        for axis in range(boxes.box.ndim - 1, -1, -1):
            size, full, at = boxes.box.lengths[axis], crop.cell_lengths[axis], 0
            if rest and full < size:
                along = (size - 1) // full + 1
                at, rest = rest % along * full, rest // along
                step(&place, &crop.box_strides, axis, at)
            cell.lengths[axis] = min(full, size - at)
            cell.starts[axis] = size - at - cell.lengths[axis] if cell.flipped[axis] else at
            shape |= crop.short_bit[axis] if cell.lengths[axis] < full else 0
        for i in range(boxes.named):
            cell.starts[boxes.axes[i]] += boxes.begins[box * boxes.named + i]
        copy_cell(crop, &crop.kinds[flips_of(boxes, box)], &cell, shape, place, ahead, scratch)


cdef inline void copy_box(
    const Crop* crop, Py_ssize_t box, Py_ssize_t first, Py_ssize_t last, Scratch* scratch
) noexcept nogil:
    """Some of a box's parts."""
    cdef Py_ssize_t start = start_of(crop, box), later = box + crop.boxes_ahead, parts = crop.parts
    cdef Py_ssize_t ahead = start_of(crop, later) - start if later < crop.boxes.count else 0
    if is_outside(crop.boxes, box):
        copy_cells(crop, box, first, last, ahead, scratch)
        return
    cdef const Job* job = crop.kinds[flips_of(crop.boxes, box)].whole
    cdef Place place = place_of(crop, box)
    cdef Pair pair = Pair(crop.source.data + start, place.target, place.coefficient, ahead)
    kernels.walk(job, &pair, share_of(job.tiles, first, parts), share_of(job.tiles, last, parts), scratch)


cdef void copy_boxes(const void* work, Py_ssize_t first, Py_ssize_t last) noexcept nogil:
    cdef const Crop* crop = <const Crop*>work
    cdef Py_ssize_t parts = crop.parts, box = first // parts
    cdef ScratchSpace space
    scratch = open_scratch(&space, crop.finish != NULL)
    first, last = first - box * parts, last - box * parts
    while last > 0:
        if not crop.plain_are_done or is_outside(crop.boxes, box) or flips_of(crop.boxes, box):
            copy_box(crop, box, first, min(last, parts), scratch)
        box, first, last = box + 1, 0, last - parts
    close_scratch(scratch, True)
