# Cut a box into pieces. Padding is more of the same copies, from the array or from the constant.
#
# A row of `a b c`, padded by two on each side, is three pieces in every mode: the two margins and the inside.
# Under "edge" the margins have a step of 0, and under "reflect" one of -1.

from sslice._engine.batch cimport Batch
from sslice._engine.finishing cimport Recipe, write_copying_recipe
from sslice._engine.frame cimport (
    Box,
    Place,
    Side,
    advance,
    count_box_elements,
    narrow,
    no_place,
    reverse_array,
    scaled,
    widest_axis,
)
from sslice._engine.running cimport machine, runner, share_of
from sslice._engine.schedule cimport Schedule
from sslice._indexing.index cimport MAX_RANK
from sslice._indexing.pad_modes cimport CONSTANT, Padding, has_margins, next_range, period_of
from sslice._indexing.select cimport Range
from sslice._kernels.checks cimport expect, own_frame
from sslice._kernels.loop cimport Loop, extend_loop, magnitude, start_loop
from sslice._kernels.plan.job cimport SPARE_BYTES, TILE_MOVES
from sslice._kernels.scratch cimport spare_room

include "pieces.pxi"

cdef enum:
    # A padded box is written this much at a time, so that its margins find their lines in the L2 cache.
    PADDED_BYTES = 256 << 10
    # The kernels that gather or convert lose most of their speed on rows of fewer elements than this, once
    # an edge has given those rows an odd length.
    LONG_ROW = 128
    FEW_INDICES = 16  # Threads cannot share fewer indices of an axis evenly.

# How the part of a padded box that comes from the array gets to the target.
cdef enum Route:
    DIRECTLY  # Each piece goes straight there.
    # The box is read whole, with whatever lies past the edge. The constant then replaces that.
    READ_PAST_EDGE
    # The pieces are put together in the spare room, in the array's dtype and order, and go on as one.
    ASSEMBLED


cdef inline Py_ssize_t margin_before(const Side* side) noexcept nogil:
    return min(max(-side.start, 0), side.length)


cdef inline Py_ssize_t length_inside(const Side* side) noexcept nogil:
    return max(min(side.start + side.length, side.extent) - max(side.start, 0), 0)


cdef inline bint is_inside(const Box* box) noexcept nogil:
    for axis in range(box.ndim):
        if (
            box.sides[axis].start < 0
            or box.sides[axis].start + box.sides[axis].length > box.sides[axis].extent
        ):
            return False
    return True


cdef inline bint touches_array(const Box* box) noexcept nogil:
    for axis in range(box.ndim):
        if not length_inside(&box.sides[axis]):
            return False
    return True


cdef inline void describe_inside(Copier* copier, const Box* box) noexcept nogil:
    """Make the piece the part of the box that is inside its array. There must be some."""
    cdef const Side* side
    cdef char* array = box.array
    cdef Place place = box.place
    copier.piece.recipe = box.recipe
    copier.piece.ndim = 0
    for axis in range(box.ndim):
        side = &box.sides[axis]
        if side.start < 0:
            advance(&place, &side.per_index, -side.start)
        else:
            array += side.start * side.stride
        add_piece_axis(copier, length_inside(side), side.stride, &side.per_index)
    address(copier, box.recipe, array, box.packed, &place)


cdef inline void describe_whole(
    Copier* copier, const Box* box, char* array, const Py_ssize_t* strides
) noexcept nogil:
    """Make the piece the whole box, read from `array` with these strides."""
    copier.piece.recipe = box.recipe
    copier.piece.ndim = 0
    for axis in range(box.ndim):
        add_piece_axis(copier, box.sides[axis].length, strides[axis], &box.sides[axis].per_index)
    address(copier, box.recipe, array, box.packed, &box.place)


cdef inline void take_piece(Copier* copier, bint assembles) noexcept nogil:
    if assembles:  # The pieces are small and lie in the cache, so they get no plan.
        runner.move(build_piece_loop(&copier.job.loop, copier), &copier.addresses, False)
    else:
        run_piece(copier, whole())


cdef void copy_ranges(
    Copier* copier, const Box* box, bint assembles, int axis, char* array, Place place
) noexcept nogil:
    """Copy a piece for each combination of ranges along `axis` and those outside it.

    The piece already has the axes inside `axis`. Where a box holds several periods of the padding, each range
    of the first period gets one more axis that repeats it, so that the number of pieces stays small.
    """
    if axis == box.ndim:
        address(copier, box.recipe, array, box.packed, &place)
        take_piece(copier, assembles)
        return
    cdef Padding padding = copier.schedule.frame.batch.padding
    cdef const Side* side = &box.sides[axis]
    cdef int inner_axes = copier.piece.ndim
    cdef Py_ssize_t period = period_of(padding, side.extent), done = 0, turns = 1
    cdef Range taken
    cdef Place at, turn
    if period and side.length >= 2 * period and inner_axes + box.ndim - axis < MAX_RANK:
        turns = side.length // period
    while done < side.length and copier.pieces_left > 0:
        taken = next_range(
            padding, side.start + done, (period if turns > 1 else side.length) - done, side.extent
        )
        copier.piece.ndim = inner_axes
        add_piece_axis(copier, taken.count, taken.step * side.stride, &side.per_index)
        if turns > 1:
            turn = scaled(&side.per_index, period)
            add_piece_axis(copier, turns, 0, &turn)
        at = place
        advance(&at, &side.per_index, done)
        copy_ranges(copier, box, assembles, axis + 1, array + taken.start * side.stride, at)
        done += taken.count
        if turns > 1 and done == period:
            done *= turns
            turns = 1


cdef inline void copy_pieces(Copier* copier, const Box* box, bint assembles) noexcept nogil:
    """Copy all that comes from the array. What a constant pads is left as it is."""
    if copier.schedule.frame.batch.padding == CONSTANT:
        describe_inside(copier, box)
        take_piece(copier, assembles)
    else:
        copier.piece.recipe = box.recipe
        copier.piece.ndim = 0
        copy_ranges(copier, box, assembles, 0, box.array, box.place)


cdef inline void fill_slab(
    Copier* copier, const Box* box, const Py_ssize_t* lengths, const Place* place
) noexcept nogil:
    """A single number is filled in with no plan. A constant that varies is the source of a piece."""
    cdef const Schedule* schedule = copier.schedule
    cdef const Batch* batch = schedule.frame.batch
    cdef Loop* loop = &copier.job.loop
    cdef Py_ssize_t ahead = copier.addresses.ahead
    copier.addresses.source = batch.pad + place.pad
    copier.addresses.target = box.packed + place.packed
    copier.addresses.ahead = 0
    if batch.pad_strides:
        describe_slab(copier, box, lengths)
        run_piece(copier, whole())
    elif not copier.rehearsed:
        copier.latest.recipe = NULL
        start_loop(loop, batch.packed.itemsize, batch.packed.itemsize)
        for axis in range(box.ndim):
            extend_loop(loop, lengths[axis], 0, box.sides[axis].per_index.packed)
        runner.move(loop, &copier.addresses, schedule.streams)
    copier.addresses.ahead = ahead


cdef void describe_slab(Copier* copier, const Box* box, const Py_ssize_t* lengths) noexcept nogil:
    cdef Place step = no_place()
    copier.piece.recipe = &copier.schedule.pad_recipe
    copier.piece.ndim = 0
    for axis in range(box.ndim):
        step.packed = box.sides[axis].per_index.packed
        add_piece_axis(copier, lengths[axis], box.sides[axis].per_index.pad, &step)


cdef inline void fill_margins(Copier* copier, const Box* box) noexcept nogil:
    """Write the constant wherever the box is outside: a slab at each end of each axis, outermost first."""
    cdef const Side* side
    cdef Py_ssize_t lengths[MAX_RANK]
    cdef Place place = box.place, after_place
    for axis in range(box.ndim):
        lengths[axis] = box.sides[axis].length
    for axis in range(box.ndim - 1, -1, -1):
        side = &box.sides[axis]
        before = margin_before(side)
        inside = length_inside(side)
        if before:
            lengths[axis] = before
            fill_slab(copier, box, lengths, &place)
            advance(&place, &side.per_index, before)
        if before + inside < side.length:
            lengths[axis] = side.length - before - inside
            after_place = place
            advance(&after_place, &side.per_index, inside)
            fill_slab(copier, box, lengths, &after_place)
        lengths[axis] = inside
        if not inside:
            return


cdef own_frame assemble(Copier* copier, const Box* box, char** start, Py_ssize_t* strides) noexcept nogil:
    """Put the box together in the spare room. Give its first element there, and its strides.

    Its axes keep the order and the direction that they have in the array, so that its rows are plain copies.
    """
    cdef Recipe unchanged
    cdef Box raw
    cdef int order[MAX_RANK]
    cdef int place
    cdef Py_ssize_t dense = box.recipe.source_size, first = 0
    for axis in range(box.ndim):
        place = axis
        while place and magnitude(box.sides[order[place - 1]].stride) > magnitude(box.sides[axis].stride):
            order[place] = order[place - 1]
            place -= 1
        order[place] = axis

    write_copying_recipe(&unchanged, dense)
    raw.array = box.array
    raw.place = no_place()
    raw.recipe = &unchanged
    raw.ndim = box.ndim
    for i in range(box.ndim):
        side = &raw.sides[i]
        side[0] = box.sides[order[i]]
        side.per_index = no_place()
        side.per_index.packed = strides[order[i]] = dense
        if side.stride < 0:
            reverse_array(&raw, side)
            strides[order[i]] = -dense
            first += (side.length - 1) * dense
        dense *= side.length
    if copier.rehearsed:
        return
    expect(dense <= SPARE_BYTES and copier.schedule.usage.assembles, "a box overruns the spare room")
    raw.packed = spare_room(copier.addresses.scratch)
    copy_pieces(copier, &raw, True)
    start[0] = raw.packed + first


cdef inline bint is_readable(const Schedule* schedule, const Box* box) noexcept nogil:
    """Whether a box that is mostly inside reaches only its array's own elements, such as the next row's."""
    cdef const Side* side
    cdef Py_ssize_t lowest = 0, highest = 0, first, last
    for axis in range(box.ndim):
        side = &box.sides[axis]
        if 2 * length_inside(side) < side.length:
            return False
        first = side.start * side.stride
        last = first + (side.length - 1) * side.stride
        lowest += min(first, last)
        highest += max(first, last)
    return lowest >= schedule.dense_start - box.array and highest < schedule.dense_end - box.array


cdef inline bint has_short_rows(const Box* box) noexcept nogil:
    """Whether an edge cuts the box into many short rows, which need more than a plain copy each."""
    cdef const Side* side
    cdef Py_ssize_t row = 1, elements = count_box_elements(box)
    cdef bint is_contiguous = True
    for axis in range(box.ndim):
        side = &box.sides[axis]
        is_contiguous &= side.length == 1 or side.stride == row * box.recipe.source_size
        row *= side.length
        if length_inside(side) < side.length:
            break
    if row >= LONG_ROW or row == elements:
        return False
    return box.recipe.finish.count != 0 or (not is_contiguous and elements > TILE_MOVES)


cdef inline Route choose_route(const Schedule* schedule, const Box* box) noexcept nogil:
    if not has_short_rows(box):
        return DIRECTLY
    if schedule.frame.batch.padding == CONSTANT and is_readable(schedule, box):
        return READ_PAST_EDGE
    return ASSEMBLED


cdef inline void copy_by_route(Copier* copier, const Box* box, Route route) noexcept nogil:
    cdef Py_ssize_t strides[MAX_RANK]
    cdef char* array = box.array
    cdef Py_ssize_t ahead = copier.addresses.ahead
    if route == DIRECTLY:
        copy_pieces(copier, box, False)
        return
    if route == ASSEMBLED:
        assemble(copier, box, &array, strides)
        copier.addresses.ahead = 0
    else:
        for axis in range(box.ndim):
            strides[axis] = box.sides[axis].stride
            array += box.sides[axis].start * strides[axis]
    describe_whole(copier, box, array, strides)
    run_piece(copier, whole())
    copier.addresses.ahead = ahead


cdef inline void copy_part(
    Copier* copier, Box* box, int axis, Py_ssize_t first, Py_ssize_t last, Share share
) noexcept nogil:
    """Copy a share of the box's positions `first:last` along one axis, and leave the box as it was."""
    cdef Py_ssize_t length = box.sides[axis].length
    narrow(box, axis, first, last)
    copy_box(copier, box, share)
    narrow(box, axis, -first, length - first)


cdef void copy_halves(Copier* copier, Box* box) noexcept nogil:
    cdef int axis = widest_axis(box, 0, box.ndim)
    cdef Py_ssize_t length = box.sides[axis].length, half = (length + 1) // 2
    copy_part(copier, box, axis, 0, half, whole())
    copy_part(copier, box, axis, half, length, whole())


cdef void copy_padded(Copier* copier, Box* box) noexcept nogil:
    cdef bint is_constant = copier.schedule.frame.batch.padding == CONSTANT
    cdef Py_ssize_t elements = count_box_elements(box)
    cdef Route route
    if not is_constant or touches_array(box):
        route = choose_route(copier.schedule, box)
        if route == ASSEMBLED and elements * box.recipe.source_size > SPARE_BYTES:
            copy_halves(copier, box)
            return
        if (
            elements > 1
            and elements * box.recipe.target_size > min(<Py_ssize_t>PADDED_BYTES, machine.largest_tile)
        ):
            copy_halves(copier, box)
            return
        copy_by_route(copier, box, route)
    if is_constant:
        fill_margins(copier, box)


cdef void copy_padded_share(Copier* copier, Box* box, Share share) noexcept nogil:
    """Threads share a padded box by cutting it along its widest axis.

    If that has too few indices to come out even, as three planes do, they share each index in the same way.
    """
    cdef int axis = max(widest_axis(box, 0, box.ndim), 0)
    cdef Py_ssize_t length = box.sides[axis].length, first, last
    if not 1 < length < min(share.parts, <Py_ssize_t>FEW_INDICES):
        first = share_of(length, share.first, share.parts)
        last = share_of(length, share.last, share.parts)
        if first < last:
            copy_part(copier, box, axis, first, last, whole())
        return
    cdef Py_ssize_t parts = share.parts // length
    for index in range(length):
        start = index * parts
        end = share.parts if index == length - 1 else start + parts
        first = max(share.first, start)
        last = min(share.last, end)
        if first < last:
            copy_part(copier, box, axis, index, index + 1, Share(first - start, last - start, end - start))


cdef void copy_box(Copier* copier, Box* box, Share share) noexcept nogil:
    """Copy a thread's share of a box. That of a box of one piece is a range of its tiles."""
    if copier.pieces_left <= 0:
        return
    if not has_margins(copier.schedule.frame.batch.padding) or is_inside(box):
        if touches_array(box):
            describe_inside(copier, box)
            run_piece(copier, share)
    elif is_whole(share):
        copy_padded(copier, box)
    else:
        copy_padded_share(copier, box, share)
