# Find the scale and the offset of each element, for as long a stretch of elements as one loop can take.
#
# A coefficient that serves many elements in a row is held in a register. Otherwise there is one for each
# element in memory: the caller's own array if that is long, or else the thread's window.

from cpython.pyport cimport PY_SSIZE_T_MAX
from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memcpy

from sslice._kernels.arithmetic cimport FLOAT64, Coefficients, Conversion
from sslice._kernels.job cimport WINDOW_BYTES, Tile, Window
from sslice._kernels.loop cimport Cycle
from sslice._kernels.vector cimport VECTOR, U32s, U64s, Vector, store, zeros

cdef enum:
    LONG_REPEAT = 128  # elements: from here up, a loop for each coefficient beats writing them out

cdef struct Stretch:
    Py_ssize_t count
    Coefficients scale  # those that vary have a value for each element
    Coefficients offset
    Py_ssize_t phase  # the first element's place among them
    Py_ssize_t span  # after which they start again. A block's worth past the span can be read.


cdef inline Vector splat(bint doubles, const char* value) noexcept nogil:
    if doubles:
        return <Vector>(<U64s>zeros() + (<const uint64_t*>value)[0])
    return <Vector>(<U32s>zeros() + (<const uint32_t*>value)[0])


cdef inline Py_ssize_t coefficient_number(Cycle cycle, Py_ssize_t turn) noexcept nogil:
    return cycle.count - 1 - turn if cycle.backward else turn


cdef inline void write_out(
    char* window, const char* values, int size, Cycle cycle, Py_ssize_t position, Py_ssize_t count
) noexcept nogil:
    """A value for each of `count` elements from `position`. Writes up to a vector more."""
    cdef Py_ssize_t turn = position // cycle.repeat % cycle.count, at = 0, length = count * size
    cdef Py_ssize_t end = (cycle.repeat - position % cycle.repeat) * size
    cdef Py_ssize_t written = min(length, cycle.repeat * cycle.count * size)
    cdef Vector value
    while at < written:
        value = splat(size == 8, values + coefficient_number(cycle, turn) * size)
        while at < min(end, written):
            store(window + at, value)
            at += VECTOR
        at, end = end, end + cycle.repeat * size
        turn = turn + 1 if turn + 1 < cycle.count else 0
    while written < length:
        memcpy(window + written, window, min(written, length - written))
        written *= 2


cdef void fill_window(
    Window* window, const Stretch* stretch, int size, Cycle cycle, Py_ssize_t position, Py_ssize_t count
) noexcept nogil:
    if stretch.scale.vary:
        write_out(window.scales, stretch.scale.values, size, cycle, position, count)
    if stretch.offset.vary:
        write_out(window.offsets, stretch.offset.values, size, cycle, position, count)


cdef inline void skip(Stretch* stretch, Py_ssize_t nbytes) noexcept nogil:
    if stretch.scale.vary:
        stretch.scale.values += nbytes
    if stretch.offset.vary:
        stretch.offset.values += nbytes


cdef inline void find_stretch(
    Stretch* stretch, const Tile* tile, Py_ssize_t position, Py_ssize_t count
) noexcept nogil:
    """The coefficients of the first of `count` elements from `position`, and of as many more as can be."""
    cdef const Conversion* conversion = <const Conversion*>tile.step.parameters
    cdef Cycle cycle = tile.job.loop.cycle
    cdef Window* window = &tile.scratch.window
    cdef int size = 8 if conversion.work == FLOAT64 else 4
    cdef Py_ssize_t turns, period = cycle.repeat * cycle.count, room = (WINDOW_BYTES - VECTOR) // size - BLOCK
    stretch.count, stretch.phase, stretch.span = count, 0, PY_SSIZE_T_MAX
    stretch.scale = conversion.scale
    stretch.offset = conversion.offset
    skip(stretch, tile.first_coefficient * size)

    if cycle.count == 1 or cycle.repeat >= LONG_REPEAT:
        if cycle.count > 1:
            turns = position // cycle.repeat
            stretch.count = min(count, (turns + 1) * cycle.repeat - position)
            skip(stretch, coefficient_number(cycle, turns % cycle.count) * size)
        stretch.scale.vary = stretch.offset.vary = False
        return

    if period <= room:
        if not (
            window.conversion == conversion
            and window.first == tile.first_coefficient
            and window.cycle.repeat == cycle.repeat
            and window.cycle.count == cycle.count
            and window.cycle.backward == cycle.backward
        ):
            window.conversion, window.first, window.cycle = conversion, tile.first_coefficient, cycle
            # Whole vectors too, if there is room, so that loads which start aligned stay so.
            window.span = period * max(VECTOR // size // (period & -period), 1)
            window.span = window.span if window.span <= room else period
            window.span *= (BLOCK - 1) // window.span + 1
            fill_window(window, stretch, size, cycle, 0, window.span + BLOCK)
        stretch.phase, stretch.span = position % window.span, window.span
    elif cycle.repeat == 1 and not cycle.backward and min(count, period - position % period) >= BLOCK:
        stretch.phase = position % period
        stretch.count = min(count, period - stretch.phase)
        return
    else:
        stretch.count = count if count <= room + BLOCK else room - room % BLOCK
        if cycle.repeat == 1 and not cycle.backward:
            stretch.count = min(stretch.count, BLOCK)  # only to get past the end of the caller's array
        window.conversion = NULL
        fill_window(window, stretch, size, cycle, position, max(stretch.count, BLOCK))
    if stretch.scale.vary:
        stretch.scale.values = window.scales
    if stretch.offset.vary:
        stretch.offset.values = window.offsets
