# The one estimate of what a call moves, which is the sum of that of its pieces.

from sslice._kernels.loop cimport LINE, Loop, count_items, magnitude
from sslice._kernels.plan.job cimport Traffic

cdef enum:
    FAULT_UNIT = 16 << 10  # A page fault may wait for a disk, and brings in at least this much.
    FAULTING_BYTES = 256 << 10  # Past this, in such units, a call gives up the GIL however little it moves.

cdef struct Estimate:
    Traffic traffic
    double source_pages  # The bytes that each side touches, in units of a page fault.
    double target_pages
    bint has_short_items  # Some piece comes in runs of less than a cache line.


cdef inline Py_ssize_t footprint(const Loop* loop, bint of_target, Py_ssize_t unit) noexcept nogil:
    """The bytes that one side touches, where memory comes in units such as cache lines."""
    cdef Py_ssize_t span = loop.target_item if of_target else loop.item, runs = 1, stride
    for i in range(loop.ndim):
        stride = loop.axes[i].target if of_target else magnitude(loop.axes[i].source)
        if stride <= span + unit:
            span += (loop.axes[i].count - 1) * stride
        else:
            runs *= loop.axes[i].count
    return runs * (span + unit)


cdef inline Estimate no_traffic() noexcept nogil:
    cdef Estimate estimate
    estimate.traffic.read = estimate.traffic.written = 0
    estimate.source_pages = estimate.target_pages = 0
    estimate.has_short_items = False
    return estimate


cdef inline void add_pieces(Estimate* estimate, const Loop* loop, double count) noexcept nogil:
    estimate.traffic.read += count * footprint(loop, False, LINE)
    estimate.traffic.written += count * (count_items(loop) * loop.target_item)
    estimate.source_pages += count * footprint(loop, False, FAULT_UNIT)
    estimate.target_pages += count * footprint(loop, True, FAULT_UNIT)


cdef inline bint may_wait_for_disk(const Estimate* estimate) noexcept nogil:
    return max(estimate.source_pages, estimate.target_pages) > FAULTING_BYTES
