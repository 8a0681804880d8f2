# Tiny boxes, pasted as the columns of a single job. None may be flipped or over an edge.
#
# A tile's boxes are converted together, and then go to their places in order. So one thread does them all.

from sslice._engine.batch cimport Batch
from sslice._engine.copying cimport rehearse
from sslice._engine.finishing cimport coefficient_at
from sslice._engine.frame cimport Place
from sslice._engine.running cimport run_job_in_order
from sslice._engine.schedule cimport Geometry, Schedule, SharedPlan
from sslice._engine.view cimport count_elements
from sslice._kernels.loop cimport OFFSET, SCALE, Axis, Loop, end_broadcast, extend_broadcast
from sslice._kernels.plan.job cimport OUTER_TARGETS
from sslice._kernels.plan.tables cimport MAX_GROUP
from sslice._kernels.tile cimport Addresses

include "columns.pxi"

cdef enum:
    PASTED_BYTES = 512  # Keeping to one thread pays only up to this size.


cdef int paste_as_columns(Schedule* schedule, bint may_wait) except -1:
    cdef const Batch* batch = schedule.frame.batch
    cdef const Geometry* box = plain_geometry(schedule)
    cdef const Place* first = &schedule.plain.place
    cdef const Place* step = &schedule.frame.numbering[0].per_index
    cdef Addresses addresses
    addresses.source = batch.packed.data + first.packed
    addresses.target = schedule.plain.array
    addresses.ahead = 0
    addresses.starts = schedule.starts
    for which in range(2):
        addresses.coefficients[which] = coefficient_at(batch.recipes, which, first.coefficients[which])

    cdef SharedPlan* columns = new_columns(schedule)
    cdef Loop* loop = &columns.job.loop
    add_box_axis(loop, OUTER_TARGETS, Axis(batch.count, step.packed, 0))
    for i in range(box.ndim):
        axis = box.axes[i]
        extend_broadcast(&loop.broadcast, axis.count, axis.coefficients[SCALE], axis.coefficients[OFFSET])
    extend_broadcast(&loop.broadcast, batch.count, step.coefficients[SCALE], step.coefficients[OFFSET])
    end_broadcast(&loop.broadcast)
    plan_columns(columns, schedule, OUTER_TARGETS)
    return run_job_in_order(&columns.job, &addresses, may_wait)


cdef inline bint try_pasting_columns(Schedule* schedule, bint may_wait) except -1:
    """Adding single points to a histogram or a heat map gains 3 times, and more with a conversion."""
    cdef const Batch* batch = schedule.frame.batch
    cdef Py_ssize_t size = max(batch.recipes.source_size, batch.recipes.target_size)
    if not batch.backward or schedule.marks or schedule.frame.numbering_count > 1:
        return False
    elements = count_elements(&batch.packed) // batch.count
    if elements > MAX_GROUP or elements * size > PASTED_BYTES:
        return False
    rehearse(schedule)
    paste_as_columns(schedule, may_wait)
    return True
