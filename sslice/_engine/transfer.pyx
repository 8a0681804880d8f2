"""Move a selection from one view to another, on the kernels that suit this CPU."""

from cpython.pycapsule cimport PyCapsule_GetPointer
from libc.string cimport memmove

from sslice._engine.loop cimport build_loop, merge_axes
from sslice._runtime.memory cimport allocate, release
from sslice._engine.overlap cimport IN_PLACE, TANGLED, Overlap, find_overlap
from sslice._runtime.threads cimport SHARED_COST, run_tiles
from sslice._kernels.job cimport COPY, Job, Kernels

import os
from importlib import import_module

from sslice._runtime import system


cdef extern from "platform.h":
    bint cpu_has_avx2()
    bint cpu_has_avx512()

AVAILABLE_ISAS = ("baseline",) + ("avx2",) * bool(cpu_has_avx2()) + ("avx512",) * bool(cpu_has_avx512())
ISA = os.environ.get("SSLICE_ISA") or AVAILABLE_ISAS[len(AVAILABLE_ISAS) - 1]
if ISA not in AVAILABLE_ISAS:
    raise ImportError(f"SSLICE_ISA={ISA} is not available: this CPU has {', '.join(AVAILABLE_ISAS)}")

cdef object table = import_module(f"sslice._kernels._{ISA}").table
cdef Kernels kernels = (<Kernels*>PyCapsule_GetPointer(table, "sslice._kernels"))[0]
VECTORS = kernels.vectors.decode()

# Just past the cache, most accesses still hit.
cdef Py_ssize_t streaming_traffic = system.LAST_LEVEL_CACHE * 3 // 2


def set_streaming_traffic(Py_ssize_t traffic):
    """Return the traffic from which results bypass the cache, and replace it. For tests and tuning."""
    global streaming_traffic
    previous, streaming_traffic = streaming_traffic, traffic
    return previous


cdef inline void run(Job* job, Py_ssize_t nbytes) noexcept:
    kernels.prepare(job, nbytes, streaming_traffic)
    if job.cost < SHARED_COST:  # too short to be worth losing the GIL for
        kernels.walk(job, 0, job.tiles)
    else:
        with nogil:
            run_tiles(kernels.walk, job, job.tiles, job.cost)


cdef int transfer(
    const View* source, const Range* ranges, const View* target, Action action, bint fresh
) except -1:
    """`fresh` promises that the target is new memory, which overlaps nothing."""
    cdef Py_ssize_t nbytes = target.itemsize
    for axis in range(target.ndim):
        nbytes *= target.lengths[axis]
    if nbytes == 0:
        return 0
    cdef Job job
    job.action = action
    build_loop(&job.loop, source, ranges, target)
    if job.loop.ndim == 0 and action.operation == COPY and 2 * nbytes < SHARED_COST:
        memmove(job.loop.target, job.loop.source, nbytes)  # one short block, as most slices in models are
        return 0
    cdef Overlap overlap
    if not fresh:
        overlap = find_overlap(&job.loop)
        if overlap == IN_PLACE and action.operation == COPY:
            return 0
        if overlap == TANGLED:
            return run_through_temporary(&job, nbytes)
    run(&job, nbytes)
    return 0


cdef int run_through_temporary(Job* job, Py_ssize_t nbytes) except -1:
    cdef char* temporary = allocate(nbytes)
    cdef Job gather
    cdef Py_ssize_t dense = job.loop.item
    gather.loop, gather.action = job.loop, Action(COPY, 0, 0)
    gather.loop.target = temporary
    job.loop.source = temporary
    for i in range(job.loop.ndim):
        gather.loop.axes[i].target = job.loop.axes[i].source = dense
        dense *= job.loop.axes[i].count
    merge_axes(&gather.loop)
    merge_axes(&job.loop)
    run(&gather, nbytes)
    run(job, nbytes)
    release(temporary, nbytes)
    return 0
