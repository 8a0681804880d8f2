"""Go through a batch's boxes: in turn, band by band, or beforehand in a rehearsal that only makes plans."""

from libc.string cimport memset

from sslice._engine.frame cimport Box, Place, advance, locate_box, narrow, place_of
from sslice._engine.running cimport check_job
from sslice._engine.schedule cimport MARKS, Bands, PlainBoxes, SharedPlan, mark_of
from sslice._kernels.scratch cimport ScratchSpace, close_scratch, open_scratch

include "padding.pxi"

cdef enum:
    REHEARSED_PIECES = 12  # Of one box. Its first corner has a piece of each kind.
    PATIENCE = 4  # Once this many boxes with one mark have needed no new plan, the rest are not rehearsed.
    REHEARSED_BYTES = 16 << 10  # A box this large is always rehearsed, if it is unlike the one before.


cdef inline void copy_plain(Copier* copier, Py_ssize_t number, Share share) noexcept nogil:
    cdef const Schedule* schedule = copier.schedule
    cdef const Batch* batch = schedule.frame.batch
    cdef Place place = place_of(&schedule.frame, number)
    advance(&place, &schedule.plain.place, 1)
    address(copier, batch.recipes, schedule.plain.array + schedule.starts[number], batch.packed.data, &place)
    walk_share(copier, schedule.plain.job, share)


cdef inline bint is_plain(const Schedule* schedule, Py_ssize_t number) noexcept nogil:
    return schedule.plain.job != NULL and not mark_of(schedule, number)


cdef inline void aim_prefetches(Copier* copier, Py_ssize_t number) noexcept nogil:
    cdef const Schedule* schedule = copier.schedule
    cdef Py_ssize_t later = number + schedule.boxes_ahead
    copier.addresses.ahead = 0
    if number < later < schedule.frame.batch.count:
        copier.addresses.ahead = <size_t>schedule.starts[later] - <size_t>schedule.starts[number]


cdef inline Py_ssize_t box_at(const Batch* batch, Py_ssize_t place) noexcept nogil:
    cdef Py_ssize_t middle, low = 0, high = batch.count
    if not batch.places:
        return place
    while high - low > 1:
        middle = (low + high) // 2
        if batch.places[middle] <= place:
            low = middle
        else:
            high = middle
    return low


cdef void copy_in_turn(const void* work, Py_ssize_t first, Py_ssize_t last) noexcept nogil:
    """Copy the units `first:last`. Each box has `parts` units for each of its places."""
    cdef const Schedule* schedule = <const Schedule*>work
    cdef const Batch* batch = schedule.frame.batch
    cdef Py_ssize_t start, end, parts = schedule.parts, number = box_at(batch, first // parts)
    cdef Copier copier
    cdef Box box
    cdef Share share
    cdef ScratchSpace space
    start_copier(&copier, schedule)
    copier.addresses.scratch = open_scratch(&space, schedule.computes)
    while first < last:
        start = (batch.places[number] if batch.places else number) * parts
        end = (batch.places[number + 1] if batch.places else number + 1) * parts
        share = Share(first - start, min(last, end) - start, end - start)
        aim_prefetches(&copier, number)
        if not is_plain(schedule, number):
            locate_box(&box, &schedule.frame, number)
            copy_box(&copier, &box, share)
        elif not schedule.plain.are_done:
            copy_plain(&copier, number, share)
        first = end
        number += 1
    close_scratch(copier.addresses.scratch, schedule.streams)


cdef inline bint narrow_to_band(Box* box, const Schedule* schedule, Py_ssize_t band) noexcept nogil:
    """Return whether any of the box is left."""
    cdef const Bands* bands = &schedule.bands
    cdef Py_ssize_t first = bands.first + band * bands.height, last = first + bands.height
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


cdef inline bint is_within_band(const Schedule* schedule, Py_ssize_t number, Py_ssize_t band) noexcept nogil:
    cdef const Bands* bands = &schedule.bands
    listed = schedule.frame.axes[bands.axis].listed
    begin = value_of(listed.begin, number) - bands.first - band * bands.height
    return schedule.frame.batch.backward and 0 <= begin <= bands.height - listed.length.values[0]


cdef void copy_bands(const void* work, Py_ssize_t first, Py_ssize_t last) noexcept nogil:
    """Finish the bands `first:last`, each with its boxes in order."""
    cdef const Schedule* schedule = <const Schedule*>work
    cdef const Bands* bands = &schedule.bands
    cdef Py_ssize_t number, start = 0, end = schedule.frame.batch.count
    cdef Copier copier
    cdef Box box
    cdef ScratchSpace space
    start_copier(&copier, schedule)
    copier.addresses.scratch = open_scratch(&space, schedule.computes)
    for band in range(first, last):
        if bands.ends:
            start = bands.ends[band - 1] if band else 0
            end = bands.ends[band]
        for entry in range(start, end):
            number = bands.boxes[entry] if bands.ends else entry
            if is_plain(schedule, number) and is_within_band(schedule, number, band):
                copy_plain(&copier, number, whole())
            else:
                locate_box(&box, &schedule.frame, number)
                if narrow_to_band(&box, schedule, band):
                    copy_box(&copier, &box, whole())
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
    copy_box(copier, &box, Share(0, 1, 2) if is_divided else whole())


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
