"""For tests: run a call with no memory behind its arrays, and check each job and each access instead.

So the planner can be tried at sizes that nobody could allocate, and for a CPU other than this one.
"""

cimport cython
cimport numpy as cnp
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from posix.mman cimport MS_ASYNC, msync

from sslice._engine cimport running
from sslice._engine.running cimport Allocator, Runner, Task, machine
from sslice._engine.view cimport View, lowest_byte, span_of
from sslice._kernels.loop cimport Loop
from sslice._kernels.plan.job cimport SPARE_BYTES, STAGE_BYTES, Job, KernelPlan, Machine
from sslice._kernels.plan.rules cimport Reach, find_fault, reach_of_item, reach_of_taps
from sslice._kernels.scratch cimport ScratchSpace, spare_room
from sslice._kernels.steps cimport GATHER_LISTED, JOINED, SCATTER_LISTED, SUM_LISTED, TRANSPOSE_LISTED
from sslice._kernels.tile cimport Addresses, PaddedBox, PaddedShape, Series, move_to_box
from sslice._runtime.memory cimport allocate

import mmap

cnp.import_array()

cdef enum:
    SAMPLED_UNITS = 6  # Of a call's units, this many are run, from the first to the last.
    SAMPLED_PIECES = 40  # And of each unit, this many pieces.

# For each instruction set: the vector, the window, whether it permutes, and whether it streams.
cdef dict VECTOR_UNITS = {
    "baseline": (16, 16, False, True),
    "neon": (16, 16, True, False),
    "avx2": (32, 16, True, True),
    "avx512": (64, 64, True, True),
}
cdef size_t PAGE = mmap.PAGESIZE

# The state of the one dry run that can be going on.
cdef Reach* spans = NULL  # Of the inputs, and last of the target.
cdef Py_ssize_t span_count = 0
cdef Reach temporary  # The latest that the engine allocated.
cdef const char* fault = NULL
cdef Py_ssize_t plan_count = 0
cdef const KernelPlan* seen_plans[SAMPLED_PIECES]
cdef int seen_count = 0
cdef bint is_in_task = False  # Outside one, the addresses have no scratch space.


@cython.final
cdef class dry_run:
    """Within this, calls touch no memory and raise AssertionError at a fault. `arrays` ends with `out`."""

    cdef Machine real_machine
    cdef Runner real_runner
    cdef tuple vector_unit
    cdef list arrays
    cdef readonly Py_ssize_t plans  # That were checked.

    def __cinit__(self, str isa, arrays):
        self.vector_unit = VECTOR_UNITS[isa]
        self.arrays = list(arrays)

    def __enter__(self):
        global spans, span_count, temporary, fault, plan_count
        cdef cnp.ndarray array
        cdef View view
        spans = <Reach*>PyMem_Malloc(len(self.arrays) * sizeof(Reach))
        if not spans:
            raise MemoryError()
        span_count = 0
        for array in self.arrays:
            view = View(
                array.data, array.ndim, <Py_ssize_t*>array.shape, <Py_ssize_t*>array.strides, array.itemsize
            )
            first = <Py_ssize_t>lowest_byte(&view)
            spans[span_count] = Reach(first, first + (span_of(&view) if cnp.PyArray_SIZE(array) else 0))
            span_count += 1
        temporary = Reach(0, 0)
        fault = NULL
        plan_count = 0
        self.real_machine = machine
        self.real_runner = running.runner
        machine.vector, machine.window, machine.permutes, machine.streams = self.vector_unit
        running.runner = Runner(
            check_walk,
            check_series,
            check_padding,
            check_move,
            check_move_block,
            run_some_units,
            <Allocator>allocate_temporary,
            SAMPLED_PIECES,
        )
        return self

    def __exit__(self, *exception):
        running.machine = self.real_machine
        running.runner = self.real_runner
        PyMem_Free(spans)
        self.plans = plan_count
        if fault:
            raise AssertionError(fault.decode())


cdef int run_some_units(
    Task task, const void* work, Py_ssize_t units, Py_ssize_t _cost, bint _may_wait
) except -1:
    global seen_count, is_in_task
    cdef ScratchSpace space
    seen_count = 0
    is_in_task = True
    samples = min(units, <Py_ssize_t>SAMPLED_UNITS)
    for sample in range(samples):
        unit = units - 1 if sample == samples - 1 else units // samples * sample
        task(work, unit, unit + 1, &space)
    is_in_task = False
    return 0


cdef char* allocate_temporary(Py_ssize_t nbytes) except NULL:
    global temporary
    cdef char* data = allocate(nbytes)
    temporary = moved(Reach(0, nbytes), data)
    return data


cdef void note(const char* broken) noexcept nogil:
    global fault
    fault = fault if fault else broken


cdef inline bint is_within(Reach reach, Reach span) noexcept nogil:
    return span.first <= reach.first and reach.end <= span.end


cdef inline bint may_write(Reach reach) noexcept nogil:
    return is_within(reach, spans[span_count - 1]) or is_within(reach, temporary)


cdef inline Reach stretched(Reach reach, Py_ssize_t distance) noexcept nogil:
    return Reach(reach.first + min(distance, 0), reach.end + max(distance, 0))


cdef inline Reach moved(Reach reach, const char* address) noexcept nogil:
    return Reach(reach.first + <Py_ssize_t>address, reach.end + <Py_ssize_t>address)


cdef inline Reach spare_span(const Addresses* addresses) noexcept nogil:
    return moved(Reach(0, SPARE_BYTES), spare_room(addresses.scratch)) if is_in_task else Reach(0, 0)


cdef void check_read(Reach reach) noexcept nogil:
    """Inputs whose spans overlap are parts of one array, so a read may run from one into the next.

    What is in no input must be real memory: the constant that pads, the spare room, or a temporary.
    """
    cdef Py_ssize_t covered = reach.first, before = reach.first - 1
    if reach.first < temporary.end and temporary.first < reach.end and not is_within(reach, temporary):
        note("a read leaves the temporary")
    while before < covered < reach.end:
        before = covered
        for i in range(span_count):
            if spans[i].first <= covered < spans[i].end:
                covered = spans[i].end
    if covered >= reach.end:
        return
    page = <size_t>reach.first // PAGE * PAGE
    if msync(<void*>page, reach.end - page, MS_ASYNC) != 0:
        note("a read leaves its array")


cdef Reach reach_of_loop(const Loop* loop, Reach item, bint in_target) noexcept nogil:
    for i in range(loop.ndim):
        item = stretched(
            item, (loop.axes[i].count - 1) * (loop.axes[i].target if in_target else loop.axes[i].source)
        )
    return item


cdef void check_joined_reads(const Job* job, const Addresses* addresses) noexcept nogil:
    cdef Reach reach
    for source in range(addresses.joined.count):
        reach = reach_of_taps(job, &machine, source)
        for i in range(job.loop.ndim):
            last = job.loop.axes[i].count - (job.plan.table.pattern.items if i == 0 else 1)
            reach = stretched(reach, last * addresses.joined.strides[source][i] if last else 0)
        check_read(moved(reach, addresses.sources[source]))


cdef void count_plan(const KernelPlan* plan) noexcept nogil:
    global plan_count, seen_count
    for i in range(seen_count):
        if seen_plans[i] == plan:
            return
    if seen_count < SAMPLED_PIECES:
        seen_plans[seen_count] = plan
        seen_count += 1
        plan_count += 1


cdef void check_walk(
    const Job* job, const Addresses* addresses, Py_ssize_t first, Py_ssize_t last
) noexcept nogil:
    cdef const char* broken = find_fault(job, &machine)
    count_plan(job.plan)
    if broken:
        note(broken)
        return
    if not 0 <= first <= last <= job.tiles:
        note("a share has tiles that the job does not")
    cdef Reach written = moved(reach_of_loop(&job.loop, reach_of_item(job, True), True), addresses.target)
    cdef bint is_listed = job.plan.steps[job.plan.step_count - 1].kernel in (SCATTER_LISTED, SUM_LISTED)
    for column in range(job.loop.axes[0].count if is_listed else 1):
        if not may_write(moved(written, <const char*>addresses.starts[column]) if is_listed else written):
            note("a write leaves the target")

    cdef Reach read = moved(reach_of_loop(&job.loop, reach_of_item(job, False), False), addresses.source)
    cdef Reach spare = spare_span(addresses)
    if job.plan.steps[0].kernel == JOINED:
        check_joined_reads(job, addresses)
    elif job.plan.steps[0].kernel in (GATHER_LISTED, TRANSPOSE_LISTED):
        for column in range(job.loop.axes[0].count):
            check_read(moved(read, <const char*>addresses.starts[column]))
    elif read.first < spare.end and spare.first < read.end:
        if not is_within(read, spare) or job.plan.stage_bytes > STAGE_BYTES - SPARE_BYTES:
            note("an assembled box leaves the spare room, or the stage takes that room too")
    else:
        check_read(read)


cdef void check_series(const Job* job, const Addresses* addresses, const Series* series) noexcept nogil:
    cdef Addresses each = addresses[0]
    if job.tiles != 1:
        note("a series has a job of several tiles")
    for number in range(series.count):
        move_to_box(&each.source, &each.target, addresses, series, number)
        check_walk(job, &each, 0, 1)


cdef void check_padding(const PaddedShape* shape, const PaddedBox* boxes, int count) noexcept nogil:
    cdef Reach written = stretched(Reach(0, shape.row_bytes), (shape.rows.count - 1) * shape.rows.target)
    for number in range(count):
        box = boxes[number]
        rows = box.end_row - box.first_row if shape.rows.count > 1 else 1
        if not (0 <= box.first <= box.end <= shape.row_bytes and 0 <= rows <= shape.rows.count):
            note("a box's data is not within it")
        if not may_write(moved(written, box.target)):
            note("a padded box leaves the target")
        if box.source and rows and box.first < box.end:
            check_read(
                moved(stretched(Reach(0, box.end - box.first), (rows - 1) * shape.rows.source), box.source)
            )


cdef void check_move(const Loop* loop, const Addresses* addresses, bint _streams) noexcept nogil:
    cdef Reach written = moved(reach_of_loop(loop, Reach(0, loop.target_item), True), addresses.target)
    check_read(moved(reach_of_loop(loop, Reach(0, loop.item), False), addresses.source))
    if not may_write(written) and not is_within(written, spare_span(addresses)):
        note("a move leaves the target and the spare room")


cdef void* check_move_block(void* target, const void* source, size_t nbytes) noexcept nogil:
    check_read(moved(Reach(0, nbytes), <const char*>source))
    if not may_write(moved(Reach(0, nbytes), <const char*>target)):
        note("a block leaves the target")
    return target
