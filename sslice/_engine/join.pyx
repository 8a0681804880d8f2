"""Copy many views into one, side by side along an axis, as one range of work to the threads.

Parts that follow each other in the target are copied in turn. Parts that share its cache lines, or those
of an input, are copied in bands: a little of each, while the lines are in the cache. If they interleave
within a vector, a single shuffle takes them all.
"""

from cpython.mem cimport PyMem_Free
from cpython.pyport cimport PY_SSIZE_T_MAX
from libc.string cimport memcmp

from sslice._engine cimport jobs
from sslice._engine.jobs cimport FAULTING_BYTES, share_of
from sslice._engine.loop cimport build_loop, count_elements, find_cycle, list_strides
from sslice._engine.transfer cimport run_job
from sslice._indexing.index cimport MAX_RANK
from sslice._kernels.dispatch cimport kernels
from sslice._kernels.job cimport PREFETCHED_SHARE, SPARE_BYTES, Pair, Scratch, Usage
from sslice._kernels.loop cimport Axis, Loop, footprint, magnitude
from sslice._kernels.scratch cimport ScratchSpace, close_scratch, open_scratch, spare_room
from sslice._kernels.tables cimport MAX_JOINED, MAX_TAPS, Layout, Source
from sslice._kernels.vector cimport LINE


cdef enum:
    SLICE_BYTES = 16 << 10  # of the target, for a thread to take at a time
    BAND_BYTES = 32 << 10  # stays in the L1 cache
    LEAST_PASS = 2 << 10  # bytes of one part in a band, to hide its call
    SHARED_ROW = 16 * LINE  # a part's rows in the target are this short if it shares their lines
    MOST_LAYOUTS = 64  # that get a job ahead
    SHUFFLED_ITEMS = 128  # pay for building a pattern

cdef struct Join:
    const Part* parts
    Py_ssize_t count
    int axis
    View target
    Py_ssize_t strides[MAX_RANK]  # of the target
    Py_ssize_t slices  # or bands
    Py_ssize_t slices_per_index  # along the joined axis; 0 if a slice has several indices
    Usage usage
    bint computes

assert sizeof(Job) <= SPARE_BYTES


cdef inline bint same_layout(const Part* first, const Part* second, int ndim) noexcept nogil:
    return (
        first.length == second.length
        and first.finish == second.finish
        and memcmp(first.strides, second.strides, ndim * sizeof(Py_ssize_t)) == 0
    )


cdef inline void build_part_loop(Loop* loop, const Join* join, const Part* part) noexcept nogil:
    cdef Py_ssize_t lengths[MAX_RANK]
    cdef int ndim = join.target.ndim
    for axis in range(ndim):
        lengths[axis] = part.length if axis == join.axis else join.target.lengths[axis]
    cdef View source = View(NULL, ndim, &lengths[0], part.strides, part.itemsize)
    cdef View target = View(NULL, ndim, &lengths[0], &join.strides[0], join.target.itemsize)
    build_loop(loop, &source, NULL, &target)
    if part.finish:
        loop.cycle = find_cycle(&target, part.finish.axis)


cdef inline void copy_share(
    const Join* join, const Part* part, const Job* job, Py_ssize_t first, Py_ssize_t last, Py_ssize_t shares,
    Scratch* scratch,
) noexcept nogil:
    cdef Pair pair = Pair(part.data, join.target.data + part.start * join.strides[join.axis], 0, 0)
    if part.finish and part.finish.axis == join.axis:
        pair.first_coefficient = part.start
    kernels.walk(job, &pair, share_of(job.tiles, first, shares), share_of(job.tiles, last, shares), scratch)


cdef void copy_bands(const void* work, Py_ssize_t first, Py_ssize_t last) noexcept nogil:
    cdef const Join* join = <const Join*>work
    cdef ScratchSpace space
    scratch = open_scratch(&space, join.computes)
    for band in range(first, last):
        for i in range(join.count):
            copy_share(join, join.parts + i, join.parts[i].job, band, band + 1, join.slices, scratch)
    close_scratch(scratch, True)


cdef inline const Part* part_at(const Join* join, Py_ssize_t index) noexcept nogil:
    cdef Py_ssize_t middle, low = 0, high = join.count
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if join.parts[middle].start <= index else (low, middle)
    return join.parts + low


cdef void copy_in_turn(const void* work, Py_ssize_t first, Py_ssize_t last) noexcept nogil:
    """Inputs may all differ in shape, so a job is prepared here, and kept for as long as they do not."""
    cdef const Join* join = <const Join*>work
    cdef Py_ssize_t fine = join.slices_per_index, length = join.target.lengths[join.axis]
    if not fine:
        first, last, fine = share_of(length, first, join.slices), share_of(length, last, join.slices), 1
    cdef const Part* part = part_at(join, first // fine)
    cdef const Part* planned = NULL
    cdef Py_ssize_t start, shares
    cdef ScratchSpace space
    scratch = open_scratch(&space, join.computes)
    cdef Job* job = <Job*>spare_room(scratch)
    while first < last:
        if not planned or not same_layout(part, planned, join.target.ndim):
            build_part_loop(&job.loop, join, part)
            kernels.prepare(job, part.finish, &join.usage)
            planned = part
        start, shares = part.start * fine, part.length * fine
        copy_share(join, part, job, first - start, min(last - start, shares), shares, scratch)
        first, part = start + shares, part + 1
    close_scratch(scratch, join.usage.streaming_traffic == 0)


cdef int find_source(Layout* layout, const Join* join, const Part* part) noexcept:
    """The number of the layout's source for a part, or -1. Channels of one array share a source."""
    cdef Source* source
    cdef int outer = join.axis
    cdef Py_ssize_t nearest = 0
    for axis in range(outer):
        nearest = part.strides[axis] if join.target.lengths[axis] > 1 else nearest
    for number in range(layout.count):
        source = &layout.sources[number]
        if magnitude(part.data - source.data) < magnitude(nearest):
            if memcmp(source.strides, part.strides, outer * sizeof(Py_ssize_t)) == 0:
                return number
    if layout.count == MAX_TAPS:
        return -1
    source = &layout.sources[layout.count]
    source.data = part.data
    for axis in range(outer):
        source.strides[axis] = part.strides[axis]
    layout.count += 1
    return layout.count - 1


cdef bint trace_item(Layout* layout, const Join* join, Py_ssize_t inner) noexcept:
    """Say where each byte of an item comes from. An item is all that lies from the joined axis inwards."""
    cdef const Part* part
    cdef Py_ssize_t offset, rest, byte = 0
    layout.count = 0
    for i in range(join.count):
        part = join.parts + i
        number = find_source(layout, join, part)
        if number < 0 or part.finish != join.parts[0].finish:
            return False
        for element in range(part.length * inner):
            offset, rest = part.data - layout.sources[number].data, element
            for axis in range(join.target.ndim - 1, join.axis, -1):
                offset += rest % join.target.lengths[axis] * part.strides[axis]
                rest //= join.target.lengths[axis]
            for within in range(part.itemsize):
                layout.source_of[byte] = number
                layout.offset_of[byte] = offset + rest * part.strides[join.axis] + within
                byte += 1
    return True


cdef void build_outer_loop(Loop* loop, Layout* layout, const Join* join) noexcept:
    """The axes outside the item, merged where every source allows. The sources' strides then follow them."""
    cdef Py_ssize_t strides[MAX_TAPS][MAX_RANK]
    cdef Py_ssize_t count
    cdef Axis* inner
    loop.source_offset, loop.target_offset, loop.ndim = 0, 0, 0
    for axis in range(join.axis - 1, -1, -1):
        count, inner = join.target.lengths[axis], &loop.axes[max(loop.ndim - 1, 0)]
        if count == 1:
            continue
        merges = loop.ndim > 0 and join.strides[axis] == inner.count * inner.target
        for i in range(layout.count):
            strides[i][loop.ndim] = layout.sources[i].strides[axis]
            merges = merges and strides[i][loop.ndim] == inner.count * strides[i][loop.ndim - 1]
        if merges:
            inner.count *= count
        else:
            loop.axes[loop.ndim] = Axis(count, 0, join.strides[axis])
            loop.ndim += 1
    for i in range(layout.count):
        for axis in range(loop.ndim + 1):
            layout.sources[i].strides[axis] = strides[i][axis] if axis < loop.ndim else 0


cdef bint try_one_shuffle(const Join* join, bint faults) except -1:
    cdef Py_ssize_t elements = 1, items = 1, span = join.target.itemsize
    cdef const Py_ssize_t* lengths = join.target.lengths
    for axis in range(join.target.ndim - 1, -1, -1):
        if lengths[axis] > 1 and (join.strides[axis] < span or (items == 1 and join.strides[axis] != span)):
            return False  # the target must be in C order, with no gap in an item or between neighbours
        span += (lengths[axis] - 1) * join.strides[axis]
        if axis < join.axis:
            items *= lengths[axis]
        else:
            elements *= lengths[axis]
    if items < SHUFFLED_ITEMS or elements * join.parts[0].itemsize > MAX_JOINED:
        return False

    cdef Layout layout
    if not trace_item(&layout, join, elements // lengths[join.axis]):
        return False
    cdef const Finish* finish = join.parts[0].finish
    cdef Usage usage = jobs.lone_usage
    cdef Job* job = jobs.new_jobs(1)
    try:
        build_outer_loop(&job.loop, &layout, join)
        job.loop.item = elements * join.parts[0].itemsize
        job.loop.target_item = elements * join.target.itemsize
        job.loop.cycle = find_cycle(&join.target, finish.axis if finish else -1)
        usage.layout = &layout
        if not jobs.prepare(job, finish, &usage):
            return False
        run_job(job, join.parts[0].data, join.target.data, faults)
    finally:
        PyMem_Free(job)
    return True


cdef bint wants_bands(const Join* join, Py_ssize_t nbytes, Py_ssize_t first_span) noexcept:
    cdef Py_ssize_t row = join.target.lengths[join.axis] * magnitude(join.strides[join.axis]), layouts = 1
    if join.count == 1 or nbytes <= min(<Py_ssize_t>BAND_BYTES, join.usage.largest_tile):
        return False
    cdef bint share_target = row < nbytes and row < join.count * SHARED_ROW
    cdef bint share_input = magnitude(join.parts[1].data - join.parts[0].data) * MAX_TAPS < first_span
    if not share_target and not (share_input and join.count <= MAX_TAPS):
        return False
    for i in range(1, join.count):
        layouts += not same_layout(join.parts + i, join.parts + i - 1, join.target.ndim)
    return layouts <= MOST_LAYOUTS


cdef int run_in_bands(Join* join, Part* parts, Py_ssize_t nbytes, Py_ssize_t cost, bint faults) except -1:
    cdef Py_ssize_t band = min(max(<Py_ssize_t>BAND_BYTES, join.count * LEAST_PASS), join.usage.largest_tile)
    cdef Usage usage = join.usage
    cdef Job* planned = jobs.new_jobs(min(join.count, <Py_ssize_t>MOST_LAYOUTS))
    cdef Job* job = planned - 1
    join.slices = (nbytes - 1) // band + 1
    try:
        for i in range(join.count):
            if i == 0 or not same_layout(parts + i, parts + i - 1, join.target.ndim):
                job += 1
                usage.largest_tile = share_of(band, parts[i].length, join.target.lengths[join.axis])
                build_part_loop(&job.loop, join, parts + i)
                jobs.prepare(job, parts[i].finish, &usage)
            parts[i].job = job
        jobs.run(copy_bands, join, join.slices, cost, faults)
    finally:
        PyMem_Free(planned)
    return 0


cdef int join(Part* parts, Py_ssize_t count, int axis, const View* target) except -1:
    """No part is empty along `axis`, and the target overlaps nothing."""
    cdef Py_ssize_t nbytes = count_elements(target) * target.itemsize, length = target.lengths[axis]
    if not nbytes:
        return 0
    cdef Join work
    cdef Loop loop
    work.parts, work.count, work.axis, work.target, work.computes = parts, count, axis, target[0], False
    list_strides(work.strides, target)
    for i in range(count):
        parts[i].finish = parts[i].finish if parts[i].finish.count else NULL
        work.computes |= parts[i].finish != NULL

    # The first part stands for all.
    build_part_loop(&loop, &work, parts)
    cdef Py_ssize_t read = footprint(&loop, False, LINE)
    cdef Py_ssize_t cost = nbytes + share_of(read, length, parts.length)
    cdef bint faults = nbytes > FAULTING_BYTES or count > MOST_LAYOUTS or jobs.may_fault(&loop)
    if count > 1 and try_one_shuffle(&work, faults):
        return 0

    work.usage = jobs.lone_usage
    work.usage.runs = max(length // parts.length, 1)
    if wants_bands(&work, nbytes, read):
        return run_in_bands(&work, parts, nbytes, cost, faults)
    # Parts may differ in size, so what depends on the whole call is settled here.
    work.usage.streaming_traffic = 0 if cost > work.usage.streaming_traffic else PY_SSIZE_T_MAX
    work.usage.stage_bytes -= SPARE_BYTES
    work.usage.cold = cost * PREFETCHED_SHARE > jobs.lone_usage.streaming_traffic
    work.usage.divided_cost = 0 if cost >= work.usage.divided_cost else PY_SSIZE_T_MAX
    work.slices = (nbytes - 1) // min(<Py_ssize_t>SLICE_BYTES, work.usage.largest_tile) + 1
    work.slices_per_index = work.slices // length
    if work.slices_per_index:
        work.slices = work.slices_per_index * length
    jobs.run(copy_in_turn, &work, work.slices, cost, faults)
    return 0
