"""Go through a batch's boxes: in turn, band by band, or beforehand in a rehearsal that only makes plans."""

from libc.string cimport memset

from sslice._engine.frame cimport Box, Frame, Place, advance, locate_box, narrow, place_of
from sslice._engine.running cimport check_job, runner
from sslice._engine.schedule cimport MARKS, Bands, PlainBoxes, SharedPlan, mark_of
from sslice._indexing.per_box cimport PerBox
from sslice._kernels.loop cimport OFFSET, SCALE
from sslice._kernels.plan.job cimport Job
from sslice._kernels.scratch cimport ScratchSpace, close_scratch, open_scratch
from sslice._kernels.tile cimport Series

include "padding.pxi"

cdef enum:
    REHEARSED_PIECES = 12  # Of one box. Its first corner has a piece of each kind.
    PATIENCE = 4  # Once this many boxes with one mark have needed no new plan, the rest are not rehearsed.
    REHEARSED_BYTES = 16 << 10  # A box this large is always rehearsed, if it is unlike the one before.


cdef inline void address_plain(Copier* copier, Py_ssize_t number) noexcept nogil:
    cdef const Schedule* schedule = copier.schedule
    cdef const Batch* batch = schedule.frame.batch
    cdef Place place = place_of(&schedule.frame, number)
    advance(&place, &schedule.plain.place, 1)
    address(copier, batch.recipes, schedule.plain.array + schedule.starts[number], batch.packed.data, &place)


cdef inline bint is_plain(const Schedule* schedule, Py_ssize_t number) noexcept nogil:
    return schedule.plain.job != NULL and not mark_of(schedule, number)


cdef inline void aim_prefetches(Copier* copier, Py_ssize_t number) noexcept nogil:
    cdef const Schedule* schedule = copier.schedule
    cdef Py_ssize_t later = number + schedule.boxes_ahead
    copier.addresses.ahead = 0
    if number < later < schedule.frame.batch.count:
        copier.addresses.ahead = <size_t>schedule.starts[later] - <size_t>schedule.starts[number]


cdef inline Py_ssize_t box_at(const Batch* batch, Py_ssize_t position) noexcept nogil:
    cdef Py_ssize_t middle, low = 0, high = batch.count
    if not batch.borders:
        return position
    while high - low > 1:
        middle = (low + high) // 2
        if batch.borders[middle] <= position:
            low = middle
        else:
            high = middle
    return low


cdef void copy_in_turn(
    const void* work, Py_ssize_t first, Py_ssize_t last, ScratchSpace* space
) noexcept nogil:
    """Copy the units `first:last`. Each box has `parts` units for each position that it takes."""
    cdef const Schedule* schedule = <const Schedule*>work
    cdef const Batch* batch = schedule.frame.batch
    cdef Py_ssize_t start, end, parts = schedule.parts, number = box_at(batch, first // parts)
    cdef Copier copier
    cdef Box box
    cdef Share share
    start_copier(&copier, schedule)
    copier.addresses.scratch = open_scratch(space, schedule.computes)
    while first < last:
        start = (batch.borders[number] if batch.borders else number) * parts
        end = (batch.borders[number + 1] if batch.borders else number + 1) * parts
        share = Share(first - start, min(last, end) - start, end - start)
        aim_prefetches(&copier, number)
        if not is_plain(schedule, number):
            locate_box(&box, &schedule.frame, number)
            copy_box(&copier, &box, share)
        elif not schedule.plain.are_done:
            address_plain(&copier, number)
            walk_share(&copier, schedule.plain.job, share)
        first = end
        number += 1
    close_scratch(copier.addresses.scratch, schedule.streams)


cdef inline bint narrow_to_band(Box* box, const Schedule* schedule, Py_ssize_t band) noexcept nogil:
    """Return whether any of the box is left."""
    cdef const Bands* bands = &schedule.bands
    cdef Py_ssize_t index, layer = band // bands.per_layer
    cdef Py_ssize_t first = bands.first + band % bands.per_layer * bands.height, last = first + bands.height
    for axis in range(bands.layered, box.ndim):
        index = layer % box.sides[axis].length
        layer //= box.sides[axis].length
        narrow(box, axis, index, index + 1)
    if bands.axis >= box.ndim:  # The box takes one element of this axis, and was listed by that.
        return True
    side = &box.sides[bands.axis]
    if schedule.frame.batch.backward:
        if schedule.frame.axes[bands.axis].target < 0:  # The box has reversed its array.
            first, last = side.extent - last, side.extent - first
        first -= side.start
        last -= side.start
    first = max(first, 0)
    last = min(last, side.length)
    if first < last:
        narrow(box, bands.axis, first, last)
    return first < last


cdef inline Py_ssize_t first_box_from(PerBox begin, Py_ssize_t count, Py_ssize_t position) noexcept nogil:
    """Of boxes whose begins are sorted, the first that begins at `position` or later."""
    cdef Py_ssize_t middle, low = 0
    while low < count:
        middle = (low + count) // 2
        if value_of(begin, middle) < position:
            low = middle + 1
        else:
            count = middle
    return low


cdef inline Py_ssize_t count_series(
    const Schedule* schedule, Py_ssize_t entry, Py_ssize_t end, Py_ssize_t lowest, Py_ssize_t highest
) noexcept nogil:
    """The plain boxes of a band that follow each other from `entry` on, with begins in this range."""
    cdef const Py_ssize_t* listed = schedule.bands.boxes
    cdef const unsigned char* marks = schedule.marks
    cdef PerBox begin = schedule.frame.axes[schedule.bands.axis].given.begin
    cdef Py_ssize_t first = listed[entry] if listed else entry, count = 1
    while entry + count < end and lowest <= value_of(begin, first + count) <= highest:
        if (listed and listed[entry + count] != first + count) or (marks and marks[first + count]):
            break
        count += 1
    return count


cdef inline Py_ssize_t paste_series(
    Copier* copier, Box* box, Py_ssize_t band, Py_ssize_t number, Py_ssize_t entry, Py_ssize_t end
) noexcept nogil:
    """Paste a band's part of a plain box, and of those after it whose parts are alike. Return how many."""
    cdef const Schedule* schedule = copier.schedule
    cdef const Frame* frame = &schedule.frame
    cdef const BoxAxis* given = frame.axes[schedule.bands.axis].given
    cdef const Job* job = schedule.plain.job
    cdef Py_ssize_t begin = value_of(given.begin, number)
    cdef Py_ssize_t lowest = schedule.bands.first + band * schedule.bands.height
    cdef Py_ssize_t highest = lowest + schedule.bands.height - given.length.values[0]
    if lowest <= begin <= highest:
        address_plain(copier, number)
    else:  # The band cuts it, and in the same way any other with the same begin.
        lowest = highest = begin
        locate_box(box, frame, number)
        narrow_to_band(box, schedule, band)
        describe_inside(copier, box)
        job = job_of_equal_piece(copier)
        job = job if job else cut_own_job(copier)

    cdef Place step = frame.numbering[0].per_index
    if job.tiles > 1 or frame.numbering_count > 1 or step.coefficients[SCALE] or step.coefficients[OFFSET]:
        walk_share(copier, job, whole())
        return 1
    count = count_series(schedule, entry, end, lowest, highest)
    cdef Series series = Series(count=count, starts=schedule.starts + number, step=step.packed)
    runner.walk_series(job, &copier.addresses, &series)
    return count


cdef inline void copy_band(Copier* copier, Box* box, Py_ssize_t band) noexcept nogil:
    cdef const Schedule* schedule = copier.schedule
    cdef const Bands* bands = &schedule.bands
    cdef const BoxAxis* given = schedule.frame.axes[bands.axis].given
    cdef Py_ssize_t number, entry = 0, end = schedule.frame.batch.count
    cdef Py_ssize_t first = bands.first + band * bands.height
    if bands.are_sorted:
        entry = first_box_from(given.begin, end, first - given.length.values[0] + 1)
        end = first_box_from(given.begin, end, first + bands.height)
    elif bands.ends:
        entry = bands.ends[band - 1] if band else 0
        end = bands.ends[band]
    while entry < end:
        number = bands.boxes[entry] if bands.boxes else entry
        if is_plain(schedule, number):
            entry += paste_series(copier, box, band, number, entry, end)
            continue
        locate_box(box, &schedule.frame, number)
        if narrow_to_band(box, schedule, band):
            copy_box(copier, box, whole())
        entry += 1


cdef void copy_bands(const void* work, Py_ssize_t first, Py_ssize_t last, ScratchSpace* space) noexcept nogil:
    """Finish the bands `first:last`, each with its boxes in order."""
    cdef const Schedule* schedule = <const Schedule*>work
    cdef Copier copier
    cdef Box box
    start_copier(&copier, schedule)
    copier.addresses.scratch = open_scratch(space, schedule.computes)
    for band in range(first, last):
        copy_band(&copier, &box, band)
    close_scratch(copier.addresses.scratch, schedule.streams)


cdef void plan_plain_boxes(Copier* copier, Py_ssize_t number) noexcept nogil:
    """Make the job that all plain boxes share, from one of them."""
    cdef Schedule* schedule = copier.rehearsed
    cdef PlainBoxes* plain = &schedule.plain
    cdef Place place = place_of(&schedule.frame, number)
    cdef Box box
    locate_box(&box, &schedule.frame, number)
    describe_inside(copier, &box)
    plain.job = add_plan(copier)
    plain.array = copier.addresses.target if schedule.frame.batch.backward else <char*>copier.addresses.source
    plain.array -= schedule.starts[number]
    plain.place = box.place
    advance(&plain.place, &place, -1)


cdef void rehearse_box(Copier* copier, Py_ssize_t number) noexcept nogil:
    cdef const Schedule* schedule = copier.schedule
    cdef Box box
    locate_box(&box, &schedule.frame, number)
    if schedule.bands.count and not schedule.frame.batch.backward:
        narrow_to_band(&box, schedule, 0)
    copier.pieces_left = REHEARSED_PIECES
    cdef bint is_divided = schedule.usage.divided and is_inside(&box)
    # A piece that threads will share needs a plan however plain it is, so it is rehearsed as a half.
    copy_box(copier, &box, Share(first=0, last=1, parts=2) if is_divided else whole())


cdef int rehearse(Schedule* schedule) except -1:
    """Make the plans that the pieces will share. A piece that none of them suits has its fallback."""
    cdef const Batch* batch = schedule.frame.batch
    cdef unsigned char patience[MARKS]
    cdef Copier copier
    cdef bint are_large = schedule.usage.traffic.written >= <double>REHEARSED_BYTES * batch.count
    cdef bint is_new
    cdef bint are_all_plain = schedule.starts != NULL and not schedule.marks
    start_copier(&copier, schedule)
    copier.rehearsed = schedule
    memset(patience, PATIENCE, MARKS)
    for number in range(1 if are_all_plain else batch.count):
        mark = mark_of(schedule, number)
        is_new = not schedule.is_uniform and are_large and number and not are_alike(batch, number, number - 1)
        if not patience[mark] and not is_new:
            continue
        if mark == 0 and schedule.starts and (batch.backward or not schedule.bands.count):
            plan_plain_boxes(&copier, number)
            patience[mark] = 0
        else:
            plan_count = schedule.plan_count
            rehearse_box(&copier, number)
            patience[mark] = PATIENCE if schedule.plan_count > plan_count else max(patience[mark] - 1, 0)
    if copier.is_out_of_memory:
        raise MemoryError()

    cdef const SharedPlan* shared = schedule.plans
    while shared:
        check_job(&shared.job)
        schedule.cost = max(schedule.cost, shared.plan.cost)
        shared = shared.next
    return 0
