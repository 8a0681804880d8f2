# Tiny boxes as the columns of a single job, which finds each in a list of starts.

from cpython.mem cimport PyMem_Free, PyMem_Malloc
from libc.stdint cimport int64_t
from libc.string cimport memset

from sslice._engine cimport jobs
from sslice._engine.loop cimport find_cycle
from sslice._engine.transfer cimport run_job
from sslice._kernels.job cimport Job, Usage
from sslice._kernels.loop cimport Axis, Loop, count_items
from sslice._kernels.tables cimport MAX_GROUP_BYTES

cdef enum:
    LISTED_PIECES = 16  # in a box that is a column, at most
    LISTED_BYTES = 2 << 10  # and its bytes
    STAGED_BYTES = 512  # or if they are converted afterwards
    MIXED_BYTES = 64  # or if many boxes are then copied again
    FEW_OUTSIDE = 8  # fewer than one box in this many
    MIXED_COLUMNS = 16  # boxes that pay for a second job


cdef inline bint all_plain(const BoxList* boxes) noexcept:
    return not (boxes.flips or boxes.outside)


cdef Py_ssize_t column_stride(const Crop* crop, const Loop* one_box) noexcept:
    """From box to box in the target, if each is contiguous there and they follow evenly; otherwise 0."""
    cdef Py_ssize_t span = one_box.target_item, stride = 0, count = 1
    for i in range(one_box.ndim):
        if one_box.axes[i].target != span:
            return 0
        span *= one_box.axes[i].count
    for axis in range(crop.boxes.batch.ndim - 1, -1, -1):
        if crop.boxes.batch.lengths[axis] > 1:
            stride = stride if count > 1 else crop.batch_strides.target[axis]
            if stride < span or crop.batch_strides.target[axis] != count * stride:
                return 0
            count *= crop.boxes.batch.lengths[axis]
    return stride


cdef inline bint suits_columns(const Crop* crop, const Loop* one_box) noexcept:
    cdef const BoxList* boxes = crop.boxes
    cdef Py_ssize_t pieces = count_items(one_box), most_bytes = STAGED_BYTES if crop.finish else LISTED_BYTES
    if boxes.flips or boxes.outside_count * FEW_OUTSIDE > boxes.count:
        most_bytes = MIXED_BYTES
    return (
        boxes.count - boxes.outside_count > (1 if all_plain(boxes) else MIXED_COLUMNS)
        and pieces <= LISTED_PIECES
        and pieces * one_box.item <= most_bytes
        and pieces * one_box.target_item <= MAX_GROUP_BYTES
        and column_stride(crop, one_box) != 0
    )


cdef void list_starts(const Crop* crop, Py_ssize_t* starts) noexcept:
    """A box over the edge gets the start of one inside, so that nothing else is read."""
    cdef const int64_t* begins = crop.boxes.begins
    cdef const char* outside = crop.boxes.outside
    cdef Py_ssize_t stride, inside = 0, count = crop.boxes.count
    cdef int named = crop.boxes.named
    memset(starts, 0, count * sizeof(Py_ssize_t))
    for i in range(named):
        stride = crop.source_strides[crop.boxes.axes[i]]
        for box in range(count):
            starts[box] += begins[box * named + i] * stride
    if outside:
        while outside[inside]:
            inside += 1
        for box in range(count):
            starts[box] = starts[inside if outside[box] else box]


cdef int copy_as_columns(
    const Crop* crop, const Loop* one_box, const View* target, Usage usage, bint faults
) except -1:
    cdef Py_ssize_t count = crop.boxes.count
    cdef Job* job = <Job*>PyMem_Malloc(sizeof(Job) + count * sizeof(Py_ssize_t))
    if not job:
        raise MemoryError()
    cdef Py_ssize_t* starts = <Py_ssize_t*>(job + 1)
    try:
        job.loop = one_box[0]
        list_starts(crop, starts)
        job.loop.axes[job.loop.ndim] = Axis(count, 0, column_stride(crop, one_box))
        job.loop.ndim += 1
        job.loop.cycle = find_cycle(target, crop.finish.axis if crop.finish else -1)
        usage.runs, usage.starts = 1, starts
        jobs.prepare(job, crop.finish, &usage)
        run_job(job, crop.source.data, target.data, faults)
    finally:
        PyMem_Free(job)
    return 0
