"""Copy many boxes of one size, as one range of work to the threads.

A box inside the input runs the one job of its kind, that is, of its flips. Tiny boxes are instead the
columns of a single job, after which those that are flipped or over the edge are copied again.

A box over the edge is cut into cells. A cell inside the input has a job too. Any other is assembled from
its pieces in the L1 cache, still in the input's dtype and order, and a job takes it on from there.
"""

from cpython.mem cimport PyMem_Calloc, PyMem_Free, PyMem_Malloc
from cpython.pyport cimport PY_SSIZE_T_MAX
from libc.stdint cimport int64_t, uint32_t

from sslice._engine cimport jobs
from sslice._engine.jobs cimport FAULT_UNIT, FAULTING_BYTES, share_of
from sslice._engine.loop cimport build_loop, count_elements, find_cycle, list_strides
from sslice._engine.padding cimport Cell, assemble, fill_margins
from sslice._engine.transfer cimport run_job, transfer
from sslice._indexing.boxes cimport CONSTANT
from sslice._indexing.index cimport MAX_RANK
from sslice._indexing.select cimport Range
from sslice._kernels.dispatch cimport kernels
from sslice._kernels.job cimport NEAR_BYTES, SPARE_BYTES, STAGE_BYTES, Job, Pair, Scratch, Usage
from sslice._kernels.loop cimport Axis, Loop, count_items, footprint, magnitude
from sslice._kernels.scratch cimport ScratchSpace, close_scratch, open_scratch, spare_room
from sslice._kernels.tables cimport MAX_GROUP_BYTES
from sslice._kernels.vector cimport LINE


cdef enum:
    DIRECT_ITEM = 32  # bytes: from here up, a plain copy's pieces go straight to the target
    LISTED_BYTES = 512  # in a box that is a column, at most
    LISTED_PIECES = 16
    MIXED_BYTES = 64  # the same where some boxes are then copied again
    MIXED_COLUMNS = 16  # and the boxes that pay for a second job
    PREFETCHED_BYTES = 4 << 10  # about as much as a core can wait for at once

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


cdef inline bint find_box(const Crop* crop, Py_ssize_t box, Py_ssize_t* offset) noexcept nogil:
    """Whether a box is inside the input. `offset` is where it starts there, or would."""
    cdef const BoxList* boxes = crop.boxes
    cdef const int64_t* begins = boxes.begins + box * boxes.named
    cdef Py_ssize_t start = 0
    cdef bint inside = True
    for i in range(boxes.named):
        axis = boxes.axes[i]
        inside &= (begins[i] >= 0) & (begins[i] <= crop.source.lengths[axis] - boxes.box.lengths[axis])
        start += begins[i] * crop.source_strides[axis]
    offset[0] = start
    return inside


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
        stride, first, last = crop.source_strides[axis], cell.starts[axis], cell.starts[axis] + cell.lengths[axis] - 1
        if stride < 0:
            first, last = crop.source.lengths[axis] - 1 - last, crop.source.lengths[axis] - 1 - first
        lowest, highest = lowest + first * magnitude(stride), highest + last * magnitude(stride)
    return lowest >= 0 and highest < crop.dense_bytes


cdef inline void copy_cell(
    const Crop* crop, const Kind* kind, const Cell* cell, int shape, Place place, Py_ssize_t ahead, Scratch* scratch
) noexcept nogil:
    cdef int ndim = crop.source.ndim
    cdef bint inside = True, touches = True
    cdef Pair pair = Pair(crop.source.data, place.target, place.coefficient, ahead)
    for axis in range(ndim):
        inside &= 0 <= cell.starts[axis] <= crop.source.lengths[axis] - cell.lengths[axis]
        touches &= max(cell.starts[axis], 0) < min(cell.starts[axis] + cell.lengths[axis], crop.source.lengths[axis])
    cdef const Job* job = kind.cells + 2 * shape
    cdef View target = View(place.target, ndim, &cell.lengths[0], &crop.box_strides.target[0], crop.target_size)
    cdef View other = View(NULL, ndim, &cell.lengths[0], &crop.cell_strides[0], crop.source.itemsize)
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


cdef void copy_boxes(const void* work, Py_ssize_t first, Py_ssize_t last) noexcept nogil:
    cdef const Crop* crop = <const Crop*>work
    cdef Py_ssize_t offset, later, end, parts = crop.parts, box = first // parts
    cdef const Job* job
    cdef Place place
    cdef Pair pair
    cdef ScratchSpace space
    scratch = open_scratch(&space, crop.finish != NULL)
    first, last = first - box * parts, last - box * parts
    while last > 0:
        end = min(last, parts)
        inside = find_box(crop, box, &offset)
        later = offset
        if box + crop.boxes_ahead < crop.boxes.count:
            find_box(crop, box + crop.boxes_ahead, &later)
        if not inside:
            copy_cells(crop, box, first, end, later - offset, scratch)
        elif not crop.plain_are_done or flips_of(crop.boxes, box):
            job, place = crop.kinds[flips_of(crop.boxes, box)].whole, place_of(crop, box)
            pair = Pair(crop.source.data + offset, place.target, place.coefficient, later - offset)
            kernels.walk(job, &pair, share_of(job.tiles, first, parts), share_of(job.tiles, end, parts), scratch)
        box, first, last = box + 1, 0, last - parts
    close_scratch(scratch, True)


cdef void set_strides(Crop* crop, const View* target, Fill fill) noexcept:
    cdef Py_ssize_t strides[MAX_RANK]
    cdef int along = crop.finish.axis if crop.finish else -1, batch_axes = crop.boxes.batch.ndim
    cdef Strides* into
    list_strides(strides, target)
    crop.coefficient_axis = -1
    for i in range(batch_axes + crop.source.ndim):
        into, axis = (&crop.batch_strides, i) if i < batch_axes else (&crop.box_strides, i - batch_axes)
        result_axis = i if i < batch_axes else crop.boxes.result_axes[axis]
        into.target[axis] = strides[result_axis] if result_axis >= 0 else 0
        into.coefficient[axis] = result_axis == along >= 0
        into.fill[axis] = target.itemsize if result_axis == fill.axis >= 0 else 0
        if result_axis == along >= batch_axes:
            crop.coefficient_axis = axis


cdef void shape_cells(Crop* crop) noexcept:
    """Halve the box until it fits, along whichever axis spans the most elements on its nearer side."""
    cdef int ndim = crop.source.ndim, widest
    cdef Py_ssize_t* lengths = crop.cell_lengths
    cdef double distances[MAX_RANK]
    cdef View cell = View(NULL, ndim, lengths, NULL, crop.source.itemsize)
    cdef Py_ssize_t room = max(min(<Py_ssize_t>SPARE_BYTES, jobs.lone_usage.largest_tile) // cell.itemsize, 1)
    for axis in range(ndim):
        lengths[axis] = crop.boxes.box.lengths[axis]
        distances[axis] = min(
            <double>max(magnitude(crop.source_strides[axis]), 1) / cell.itemsize,
            <double>magnitude(crop.box_strides.target[axis]) / crop.target_size,
        )
    while count_elements(&cell) > room:
        widest = -1
        for axis in range(ndim):
            if lengths[axis] > 1:
                if widest < 0 or lengths[axis] * distances[axis] > lengths[widest] * distances[widest]:
                    widest = axis
        lengths[widest] = max((lengths[widest] + 1) // 2, room // (count_elements(&cell) // lengths[widest]))

    crop.cell_shapes, crop.parts = 1, 1
    for axis in range(ndim):
        crop.parts *= (crop.boxes.box.lengths[axis] - 1) // lengths[axis] + 1
        crop.short_bit[axis] = crop.cell_shapes if crop.boxes.box.lengths[axis] % lengths[axis] else 0
        crop.cell_shapes += crop.short_bit[axis]
    pack_like(crop.cell_strides, &crop.source, crop.source.lengths)
    crop.dense_bytes = count_elements(&crop.source) * cell.itemsize
    for axis in range(ndim):
        if crop.source.lengths[axis] > 1 and crop.cell_strides[axis] != crop.source_strides[axis]:
            crop.dense_bytes = 0
    crop.cell_offset = pack_like(crop.cell_strides, &crop.source, lengths)


cdef Py_ssize_t pack_like(Py_ssize_t* strides, const View* source, const Py_ssize_t* lengths) noexcept:
    """Strides without gaps, in the order and direction of the source's. Return the offset of index 0."""
    cdef Py_ssize_t offset = 0, own, stride
    for axis in range(source.ndim):
        own, stride = magnitude(source.strides[axis]), source.itemsize
        for other in range(source.ndim):
            if magnitude(source.strides[other]) < own + (other > axis):
                stride *= lengths[other]
        strides[axis] = -stride if source.strides[axis] < 0 else stride
        offset += (lengths[axis] - 1) * stride if source.strides[axis] < 0 else 0
    return offset


cdef void list_ranges(Range* ranges, const BoxList* boxes, const Py_ssize_t* lengths, uint32_t flips) noexcept:
    cdef bint flipped[MAX_RANK]
    mark_flips(flipped, boxes, flips)
    for axis in range(boxes.box.ndim):
        length = lengths[axis]
        ranges[axis] = Range(length - 1, length, -1) if flipped[axis] else Range(0, length, 1)


cdef void build_box_loop(
    Loop* loop, const Crop* crop, const Py_ssize_t* strides, const Py_ssize_t* lengths, uint32_t flips
) noexcept:
    cdef Range ranges[MAX_RANK]
    cdef int ndim = crop.source.ndim
    cdef View source = View(NULL, ndim, lengths, strides, crop.source.itemsize)
    cdef View target = View(NULL, ndim, lengths, &crop.box_strides.target[0], crop.target_size)
    list_ranges(ranges, crop.boxes, lengths, flips)
    build_loop(loop, &source, ranges, &target)
    loop.cycle = find_cycle(&target, crop.coefficient_axis)


cdef int plan_cells(Crop* crop, uint32_t flips, Usage usage) except -1:
    cdef Kind* kind = &crop.kinds[flips]
    cdef Py_ssize_t lengths[MAX_RANK]
    cdef Job* job
    usage.runs, usage.divided_cost = usage.runs * crop.parts, PY_SSIZE_T_MAX
    usage.streaming_traffic, usage.stage_bytes = PY_SSIZE_T_MAX, STAGE_BYTES - SPARE_BYTES
    kind.cells = jobs.new_jobs(2 * crop.cell_shapes)
    for shape in range(crop.cell_shapes):
        for axis in range(crop.source.ndim):
            lengths[axis] = crop.cell_lengths[axis]
            if shape & crop.short_bit[axis]:
                lengths[axis] = crop.boxes.box.lengths[axis] % lengths[axis]
        job = kind.cells + 2 * shape
        build_box_loop(&job.loop, crop, crop.source_strides, lengths, flips)
        if shape == 0:
            kind.direct = not crop.finish and (job.loop.item >= DIRECT_ITEM or job.loop.ndim == 0)
        jobs.prepare(job, crop.finish, &usage)
        if not kind.direct:
            build_box_loop(&job[1].loop, crop, crop.cell_strides, lengths, flips)
            jobs.prepare(job + 1, crop.finish, &usage)
    return 0


cdef int plan_kinds(Crop* crop, Usage usage) except -1:
    cdef const BoxList* boxes = crop.boxes
    cdef Py_ssize_t offset
    cdef Kind* kind
    for box in range(boxes.count if boxes.flips or boxes.any_outside else 1):
        kind = &crop.kinds[flips_of(boxes, box)]
        if kind.whole and (kind.cells or not boxes.any_outside):
            continue
        if not find_box(crop, box, &offset):
            if not kind.cells:
                plan_cells(crop, flips_of(boxes, box), usage)
        elif not kind.whole:
            kind.whole = jobs.new_jobs(1)
            build_box_loop(&kind.whole.loop, crop, crop.source_strides, boxes.box.lengths, flips_of(boxes, box))
            jobs.prepare(kind.whole, crop.finish, &usage)
            if not boxes.any_outside:
                crop.parts = max(crop.parts, kind.whole.tiles)
    return 0


cdef bint list_starts(const Crop* crop, Py_ssize_t* starts) noexcept:
    """A box over the edge gets the start of one inside, so that nothing else is read. False if none is."""
    cdef const int64_t* begins = crop.boxes.begins
    cdef Py_ssize_t stride, start, box = 0, count = crop.boxes.count
    cdef int named = crop.boxes.named
    if crop.boxes.any_outside or not named:
        while not find_box(crop, box, &start):
            box += 1
            if box == count:
                return False
        for box in range(count):
            if not find_box(crop, box, starts + box):
                starts[box] = start
        return True
    for i in range(named):
        stride = crop.source_strides[crop.boxes.axes[i]]
        for box in range(count):
            starts[box] = begins[box * named + i] * stride + (starts[box] if i else 0)
    return True


cdef bint copy_as_columns(
    const Crop* crop, const Loop* one_box, const View* target, Usage usage, bint faults
) except -1:
    cdef Py_ssize_t count = crop.boxes.count
    cdef Job* job = <Job*>PyMem_Malloc(sizeof(Job) + count * sizeof(Py_ssize_t))
    if not job:
        raise MemoryError()
    cdef Py_ssize_t* starts = <Py_ssize_t*>(job + 1)
    try:
        job.loop = one_box[0]
        if not list_starts(crop, starts):
            return False
        job.loop.axes[job.loop.ndim] = Axis(count, 0, count_items(&job.loop) * job.loop.target_item)
        job.loop.ndim += 1
        job.loop.cycle = find_cycle(target, crop.finish.axis if crop.finish else -1)
        usage.runs, usage.starts = 1, starts
        jobs.prepare(job, crop.finish, &usage)
        run_job(job, crop.source.data, target.data, faults)
    finally:
        PyMem_Free(job)
    return True


cdef int copy_lone_box(const View* source, const BoxList* boxes, const View* target, const Finish* finish) except -1:
    cdef Range ranges[MAX_RANK]
    list_ranges(ranges, boxes, boxes.box.lengths, flips_of(boxes, 0))
    for i in range(boxes.named):
        ranges[boxes.axes[i]].start += boxes.begins[i]
    return transfer(source, ranges, target, finish, True)


cdef int copy_kinds(Crop* crop, Usage usage, Py_ssize_t cost, bint faults) except -1:
    cdef size_t kinds = <size_t>1 << crop.boxes.flipped
    crop.kinds = <Kind*>PyMem_Calloc(kinds, sizeof(Kind))
    if not crop.kinds:
        raise MemoryError()
    try:
        crop.parts = 1
        if crop.boxes.any_outside:
            shape_cells(crop)
        plan_kinds(crop, usage)
        jobs.run(copy_boxes, crop, crop.boxes.count * crop.parts, cost, faults)
    finally:
        for flips in range(kinds):
            PyMem_Free(crop.kinds[flips].whole)
            PyMem_Free(crop.kinds[flips].cells)
        PyMem_Free(crop.kinds)
    return 0


cdef int crop(const View* source, const BoxList* boxes, const View* target, const Finish* finish, Fill fill) except -1:
    """The target overlaps nothing."""
    if not target.itemsize or not count_elements(target):
        return 0
    if boxes.count == 1 and not boxes.any_outside:
        return copy_lone_box(source, boxes, target, finish)
    cdef Crop work
    cdef Loop one_box
    cdef Loop* loop = &one_box
    work.boxes, work.finish, work.source, work.target_size = boxes, finish, source[0], target.itemsize
    work.origin = Place(target.data, 0, fill.values)
    list_strides(work.source_strides, source)
    work.source.strides = work.source_strides
    set_strides(&work, target, fill)

    build_box_loop(loop, &work, work.source_strides, boxes.box.lengths, 0)
    cdef Py_ssize_t pieces = count_items(loop), held = count_elements(source) * source.itemsize
    cdef Py_ssize_t cost = boxes.count * (pieces * loop.target_item + footprint(loop, False, LINE))
    cdef bint faults = jobs.may_fault(loop) or (
        held > FAULTING_BYTES and boxes.count * footprint(loop, False, FAULT_UNIT) > FAULTING_BYTES
    )
    cdef Usage usage = jobs.lone_usage
    usage.runs, usage.cold = boxes.count, boxes.count > 1 and held > NEAR_BYTES
    cdef bint all_plain = not (boxes.flips or boxes.any_outside)
    work.plain_are_done = (
        boxes.count > (1 if all_plain else MIXED_COLUMNS)
        and not target.strides
        and pieces <= LISTED_PIECES
        and pieces * loop.item <= (LISTED_BYTES if all_plain else MIXED_BYTES)
        and pieces * loop.target_item <= MAX_GROUP_BYTES
        and copy_as_columns(&work, loop, target, usage, faults)
    )
    if work.plain_are_done and all_plain:
        return 0
    cdef Py_ssize_t read = footprint(loop, False, LINE)
    # A larger box is prefetched by its job, a little further on within itself.
    work.boxes_ahead = PREFETCHED_BYTES // read + 1 if usage.cold and read <= 4 * PREFETCHED_BYTES else boxes.count
    return copy_kinds(&work, usage, cost, faults)
