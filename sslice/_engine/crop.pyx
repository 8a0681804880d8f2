"""Copy many boxes of one size, as one range of work to the threads.

A box inside the input runs the one job of its kind, that is, of its flips. Tiny boxes are instead the
columns of a single job, after which those that are flipped or over the edge are copied again.

A box over the edge is cut into cells. A cell inside the input has a job too. Any other is assembled from
its pieces in the L1 cache, still in the input's dtype and order, and a job takes it on from there.

This file plans the jobs, boxes.pxi runs them, and columns.pxi has the tiny boxes.
"""

from cpython.mem cimport PyMem_Calloc, PyMem_Free
from cpython.pyport cimport PY_SSIZE_T_MAX
from libc.stdint cimport uint32_t

from sslice._engine cimport jobs
from sslice._engine.jobs cimport FAULT_UNIT, FAULTING_BYTES
from sslice._engine.loop cimport build_loop, count_elements, find_cycle, list_strides
from sslice._engine.transfer cimport transfer
from sslice._indexing.index cimport MAX_RANK
from sslice._indexing.select cimport Range
from sslice._kernels.job cimport NEAR_BYTES, SPARE_BYTES, STAGE_BYTES, Job, Usage
from sslice._kernels.loop cimport Loop, count_items, footprint, magnitude
from sslice._kernels.vector cimport LINE


cdef enum:
    DIRECT_ITEM = 32  # bytes: from here up, a plain copy's pieces go straight to the target
    PREFETCHED_BYTES = 4 << 10  # about as much as a core can wait for at once
    PREFETCHED_BOX = 16 << 10  # a larger one is prefetched by its job, a little further on within itself

include "boxes.pxi"
include "columns.pxi"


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


cdef void shape_cells(Crop* crop, bint cold) noexcept:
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

    crop.cell_shapes, crop.parts, crop.next_cell_axis = 1, 1, -1
    for axis in range(ndim):
        if cold and lengths[axis] < crop.boxes.box.lengths[axis]:
            crop.next_cell_axis = axis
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


cdef void list_ranges(
    Range* ranges, const BoxList* boxes, const Py_ssize_t* lengths, uint32_t flips
) noexcept:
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
    cdef Py_ssize_t unplanned = <Py_ssize_t>(2 if boxes.outside else 1) << boxes.flipped
    cdef Kind* kind
    for box in range(boxes.count):
        flips = flips_of(boxes, box)
        kind = &crop.kinds[flips]
        if is_outside(boxes, box):
            if kind.cells:
                continue
            plan_cells(crop, flips, usage)
        elif kind.whole:
            continue
        else:
            kind.whole = jobs.new_jobs(1)
            build_box_loop(&kind.whole.loop, crop, crop.source_strides, boxes.box.lengths, flips)
            jobs.prepare(kind.whole, crop.finish, &usage)
            if not boxes.outside:
                crop.parts = max(crop.parts, kind.whole.tiles)
        unplanned -= 1
        if not unplanned:
            break
    return 0


cdef int copy_lone_box(
    const View* source, const BoxList* boxes, const View* target, const Finish* finish
) except -1:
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
        if crop.boxes.outside:
            shape_cells(crop, usage.cold)
        plan_kinds(crop, usage)
        jobs.run(copy_boxes, crop, crop.boxes.count * crop.parts, cost, faults)
    finally:
        for flips in range(kinds):
            PyMem_Free(crop.kinds[flips].whole)
            PyMem_Free(crop.kinds[flips].cells)
        PyMem_Free(crop.kinds)
    return 0


cdef int crop(
    const View* source, const BoxList* boxes, const View* target, const Finish* finish, Fill fill
) except -1:
    """The target overlaps nothing."""
    if not target.itemsize or not count_elements(target):
        return 0
    if boxes.count == 1 and not boxes.outside:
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
    cdef Py_ssize_t read = footprint(loop, False, LINE)
    cdef Py_ssize_t cost = boxes.count * (pieces * loop.target_item + read)
    cdef bint faults = jobs.may_fault(loop) or (
        held > FAULTING_BYTES and boxes.count * footprint(loop, False, FAULT_UNIT) > FAULTING_BYTES
    )
    cdef Usage usage = jobs.lone_usage
    usage.runs, usage.cold = boxes.count, boxes.count > 1 and held > NEAR_BYTES
    work.plain_are_done = suits_columns(&work, loop)
    if work.plain_are_done:
        copy_as_columns(&work, loop, target, usage, faults)
        if all_plain(boxes):
            return 0
    work.boxes_ahead = PREFETCHED_BYTES // read + 1 if usage.cold and read <= PREFETCHED_BOX else boxes.count
    return copy_kinds(&work, usage, cost, faults)
