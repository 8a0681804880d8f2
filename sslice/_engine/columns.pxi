# Tiny boxes as the columns of a single job, which finds each in a list of starts.

from cpython.mem cimport PyMem_Free, PyMem_Malloc
from libc.stdint cimport int64_t

from sslice._engine cimport jobs
from sslice._engine.loop cimport find_cycle
from sslice._engine.transfer cimport run_job
from sslice._kernels.job cimport Job, Usage
from sslice._kernels.loop cimport Axis, Loop, count_items
from sslice._kernels.tables cimport MAX_GROUP_BYTES

cdef enum:
    LISTED_BYTES = 512  # in a box that is a column, at most
    LISTED_PIECES = 16
    MIXED_BYTES = 64  # the same where some boxes are then copied again
    MIXED_COLUMNS = 16  # and the boxes that pay for a second job


cdef inline bint all_plain(const BoxList* boxes) noexcept:
    return not (boxes.flips or boxes.any_outside)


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
    cdef Py_ssize_t pieces = count_items(one_box)
    cdef bint plain = all_plain(crop.boxes)
    return (
        crop.boxes.count > (1 if plain else MIXED_COLUMNS)
        and pieces <= LISTED_PIECES
        and pieces * one_box.item <= (LISTED_BYTES if plain else MIXED_BYTES)
        and pieces * one_box.target_item <= MAX_GROUP_BYTES
        and column_stride(crop, one_box) != 0
    )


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
        job.loop.axes[job.loop.ndim] = Axis(count, 0, column_stride(crop, one_box))
        job.loop.ndim += 1
        job.loop.cycle = find_cycle(target, crop.finish.axis if crop.finish else -1)
        usage.runs, usage.starts = 1, starts
        jobs.prepare(job, crop.finish, &usage)
        run_job(job, crop.source.data, target.data, faults)
    finally:
        PyMem_Free(job)
    return True
