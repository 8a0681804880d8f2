from sslice._kernels.plan.job cimport TURNED_BYTES, Job, KernelPlan, Machine
from sslice._kernels.steps cimport TURN_AND_SPLIT

# The lowest offset that something touches, and one past the highest.
cdef struct Reach:
    Py_ssize_t first
    Py_ssize_t end

cdef const char* find_fault(const Job* job, const Machine* machine) noexcept nogil
cdef Reach reach_of_item(const Job* job, bint in_target) noexcept nogil
cdef Reach reach_of_taps(const Job* job, const Machine* machine, int source) noexcept nogil


cdef inline bint fits_stage(const KernelPlan* plan, Py_ssize_t elements) noexcept nogil:
    """Whether each step's output for so many elements fits its part of the stage. Every build checks this."""
    cdef Py_ssize_t room = plan.stage_bytes if plan.step_count <= 2 else plan.stage_bytes // 2
    if plan.steps[0].kernel == TURN_AND_SPLIT:  # It is the only step, and takes the stage for itself.
        return elements * plan.requirements.planes.count * plan.steps[0].source_size <= TURNED_BYTES
    for i in range(plan.step_count - 1):
        if elements > room or elements * plan.steps[i].target_size > room:
            return False
    return True


cdef inline bint keeps_to_stage(const Job* job) noexcept nogil:
    """Whether the job's tiles are within its plan's bound, and any tile within that bound fits the stage."""
    cdef Py_ssize_t most = job.plan.most_elements
    return job.columns.size * job.rows.size * job.elements <= most and fits_stage(job.plan, most)
