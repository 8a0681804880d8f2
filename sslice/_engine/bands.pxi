# Cut the target into bands, each of which one thread finishes while it is in the cache.
#
# A join does so where its boxes share cache lines, which each would otherwise fetch again. A paste does so
# because its boxes may overlap: within a band they keep their order, and no two threads write one element.

from cpython.mem cimport PyMem_Calloc, PyMem_Realloc
from libc.math cimport ceil

from sslice._engine.batch cimport Batch, BoxAxis
from sslice._engine.frame cimport Box, Frame, locate_box, widest_axis
from sslice._engine.running cimport machine
from sslice._engine.schedule cimport Bands, Schedule
from sslice._engine.view cimport span_of
from sslice._indexing.per_box cimport PerBox, value_of
from sslice._indexing.select cimport Range
from sslice._kernels.checks cimport own_frame
from sslice._kernels.loop cimport LINE, magnitude
from sslice._kernels.plan.tables cimport MAX_TAPS

cdef enum:
    L1_BAND = 32 << 10  # Where a join's boxes share lines of the target, a band this large stays in L1.
    L2_BAND = 256 << 10  # Any other band stays in the L2 cache beside its sources, and has longer runs.
    LEAST_PASS = 2 << 10  # Each box needs this much of a join's band to hide the cost of starting on it.
    SHARED_ROW = 16 * LINE  # Boxes share lines of the target if their rows there are shorter than this.

    FEW_BANDS = 16  # Threads need this many bands to come out even.
    MOST_BANDS = 1 << 14
    LEAST_CUT = 8 << 10  # A band's edge should leave a box in parts of this many bytes,
    RARE_CUTS = 8  # or cut only one box in this many.
    SORTED_BYTES = 256  # A smaller box takes longer to sort into bands than a second thread would save.
    ENTRIES_PER_BOX = 4  # The lists of a paste's bands take no more than about this many words for each box,
    FREE_ENTRIES = 1 << 16  # beyond this many.

# The positions along an axis of the array that any box covers.
cdef struct Hull:
    Py_ssize_t first
    Py_ssize_t length
    bint is_sorted  # The boxes begin in order along the axis.


cdef inline int choose_bands(Schedule* schedule) except -1:
    if schedule.frame.batch.backward:
        return choose_pasted_bands(schedule)
    if not schedule.frame.batch.array:
        choose_joined_bands(schedule)
    return 0


cdef own_frame choose_joined_bands(Schedule* schedule) noexcept:
    cdef const Frame* frame = &schedule.frame
    cdef const Batch* batch = frame.batch
    cdef double nbytes = schedule.usage.traffic.written
    cdef Py_ssize_t row = frame.numbering[0].count * magnitude(frame.numbering[0].per_index.packed)
    cdef double apart = magnitude(value_of(batch.data, 1) - value_of(batch.data, 0))
    cdef bint share_target = row < nbytes and row < batch.count * SHARED_ROW
    cdef bint share_source = (
        batch.count <= MAX_TAPS and apart * MAX_TAPS < schedule.usage.traffic.read / batch.count
    )
    cdef Py_ssize_t band = max(<Py_ssize_t>L1_BAND, batch.count * LEAST_PASS) if share_target else L2_BAND
    band = min(band, machine.largest_tile)
    if nbytes <= band or not (share_target or share_source):
        return

    # The bands must cross every box, so they follow an axis outside the one that the boxes are joined along.
    cdef Box box
    cdef int first = 0
    for i in range(frame.kept):
        if frame.axes[i].given.length.step or (share_target and 0 < magnitude(frame.axes[i].target) < row):
            first = i + 1
    locate_box(&box, frame, 0)
    cdef int axis = widest_axis(&box, first, box.ndim)
    if axis < 0:
        return
    while nbytes > 2.0 * band * box.sides[axis].length and widest_axis(&box, first, axis) >= 0:
        axis = widest_axis(&box, first, axis)  # One index of the outer axis is already too much for a band.

    # Axes that are outside that one on both sides go an index at a time, so that memory is walked in order.
    cdef Py_ssize_t layers = 1, length = box.sides[axis].length
    cdef int layered = box.ndim
    while layered - 1 > axis and nbytes >= <double>band * layers * box.sides[layered - 1].length:
        side = box.sides[layered - 1]
        if side.length > 1 and magnitude(side.stride) < magnitude(box.sides[axis].stride):
            break
        layered -= 1
        layers *= side.length
    cdef Py_ssize_t height = max(<Py_ssize_t>(length * (band / nbytes) * layers), 1)
    if height > LINE:  # Whole lines and whole vectors then fit a band, if this is its innermost axis.
        height -= height % LINE
    set_bands(&schedule.bands, axis, Hull(0, length, False), height, layered)
    schedule.bands.count *= layers


cdef inline void set_bands(Bands* bands, int axis, Hull hull, Py_ssize_t height, int layered) noexcept:
    bands.axis = axis
    bands.first = hull.first
    bands.height = height
    bands.layered = layered
    bands.count = bands.per_layer = (hull.length - 1) // height + 1
    bands.are_sorted = hull.is_sorted
    bands.boxes = NULL


cdef Hull find_hull(const BoxAxis* axis, Py_ssize_t count) noexcept:
    cdef PerBox begin = axis.begin
    cdef Py_ssize_t lowest = begin.values[0], highest = lowest
    cdef bint is_sorted = True
    for box in range(count if begin.step else 0):
        position = value_of(begin, box)
        is_sorted &= position >= highest
        lowest = min(lowest, position)
        highest = max(highest, position)
    lowest = max(lowest, 0)
    return Hull(lowest, min(highest + axis.length.values[0], axis.high.values[0]) - lowest, is_sorted)


cdef int find_pasted_axis(const Frame* frame, Hull* hull) noexcept:
    """The outermost axis of the target that gives enough bands, or else the one that gives the most."""
    cdef Py_ssize_t stride
    cdef int chosen = -1, outermost
    cdef unsigned long long tried = 0
    cdef Hull found
    while hull.length < FEW_BANDS:
        outermost = -1
        for i in range(frame.batch.ndim):
            stride = magnitude(frame.axes[i].target)
            if not tried >> i & 1 and (outermost < 0 or stride > magnitude(frame.axes[outermost].target)):
                outermost = i
        if outermost < 0:
            break
        tried |= 1ULL << outermost
        found = find_hull(frame.axes[outermost].given, frame.batch.count)
        if found.length > hull.length:
            hull[0] = found
            chosen = outermost
    return chosen


cdef Py_ssize_t choose_height(const Schedule* schedule, const BoxAxis* axis, Hull hull) noexcept:
    cdef const Batch* batch = schedule.frame.batch
    cdef double written = schedule.usage.traffic.written, length = min(axis.length.values[0], hull.length)
    cdef double covered = <double>span_of(batch.array) * hull.length / axis.high.values[0]
    cdef double band = min(<Py_ssize_t>L2_BAND, machine.largest_tile)
    cdef double count = min(max(min(written, covered) / band, <double>FEW_BANDS), <double>MOST_BANDS)
    cdef double least_cut = min(<Py_ssize_t>LEAST_CUT, machine.largest_tile)
    cdef double cuts = max(written / batch.count / least_cut, 1.0 / RARE_CUTS)
    cuts = min(cuts, ENTRIES_PER_BOX - 2 + <double>FREE_ENTRIES / batch.count)
    height = max(hull.length / count, length / cuts if length > 1 else 1.0)
    return <Py_ssize_t>min(ceil(height), <double>hull.length)


cdef inline Range bands_of(const Bands* bands, const BoxAxis* axis, Py_ssize_t box, double per_row) noexcept:
    """The bands that a box touches. A division for each box would take longer than pasting a small one."""
    cdef Py_ssize_t begin = value_of(axis.begin, box) - bands.first
    cdef Py_ssize_t first = max(begin, 0)
    cdef Py_ssize_t last = min(begin + axis.length.values[0], bands.count * bands.height) - 1
    if first > last:
        return Range(0, 0, 1)
    first = band_at(first, bands.height, per_row)
    return Range(first, band_at(last, bands.height, per_row) - first + 1, 1)


cdef inline Py_ssize_t band_at(Py_ssize_t position, Py_ssize_t height, double per_row) noexcept:
    """`position // height`. There are few bands, so the product is off by one at most."""
    cdef Py_ssize_t band = <Py_ssize_t>(position * per_row)
    return band + (position >= (band + 1) * height) - (position < band * height)


cdef int list_boxes_by_band(Bands* result, const BoxAxis* given, Py_ssize_t count) except -1:
    """A counting sort, which keeps the boxes of each band in order."""
    cdef Py_ssize_t entries = 0
    cdef BoxAxis axis = given[0]
    cdef double per_row = 1.0 / result.height
    cdef Range touched
    result.ends = <Py_ssize_t*>PyMem_Calloc(result.count, sizeof(Py_ssize_t))
    if not result.ends:
        raise MemoryError()
    cdef Bands bands = result[0]
    for box in range(count):
        touched = bands_of(&bands, &axis, box, per_row)
        for band in range(touched.start, touched.start + touched.count):
            bands.ends[band] += 1
    for band in range(bands.count):  # Each band's count becomes its start, and then moves on to its end.
        bands.ends[band], entries = entries, entries + bands.ends[band]

    bands.ends = <Py_ssize_t*>PyMem_Realloc(bands.ends, (bands.count + entries) * sizeof(Py_ssize_t))
    if not bands.ends:
        raise MemoryError()
    bands.boxes = bands.ends + bands.count
    result[0] = bands
    for box in range(count):
        touched = bands_of(&bands, &axis, box, per_row)
        for band in range(touched.start, touched.start + touched.count):
            bands.boxes[bands.ends[band]] = box
            bands.ends[band] += 1
    return 0


cdef int choose_pasted_bands(Schedule* schedule) except -1:
    """Boxes that may overlap must keep their order, so a paste has at least one band."""
    cdef Hull hull = Hull(0, 1, False)
    cdef Py_ssize_t count = schedule.frame.batch.count
    cdef int axis = find_pasted_axis(&schedule.frame, &hull) if schedule.cost >= machine.shared_cost else -1
    cdef const BoxAxis* given = schedule.frame.axes[max(axis, 0)].given
    cdef Py_ssize_t height = choose_height(schedule, given, hull) if axis >= 0 else 0
    cdef bint are_tiny = schedule.usage.traffic.written < count * min(
        <double>SORTED_BYTES, machine.largest_tile
    )
    if axis < 0 or height >= hull.length or (are_tiny and not hull.is_sorted):
        height = max(given.high.values[0], 1)
        set_bands(&schedule.bands, max(axis, 0), Hull(0, height, False), height, schedule.frame.kept)
        return 0
    set_bands(&schedule.bands, axis, hull, height, schedule.frame.kept)
    if hull.is_sorted:
        return 0
    return list_boxes_by_band(&schedule.bands, given, count)
