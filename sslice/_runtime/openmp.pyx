"""OpenMP's settings, and the region that the workers serve in.

Nothing here is newer than OpenMP 4.5, because the libgomp that we get may be an old one that torch loaded.

An OpenMP runtime ends the process when it cannot start a thread or allocate memory. So it is asked for
neither where a limit is near.
"""

from sslice._runtime cimport system
from sslice._runtime.atomic cimport load, publish

from sslice._runtime.system import openmp_stack_bytes


cdef extern from "platform.h" nogil:
    const bint HAS_OPENMP
    bint is_libgomp()
    void in_parallel(int width, void (*run)() noexcept nogil)
    int omp_get_num_threads()
    int omp_get_thread_num()
    int omp_get_max_threads()
    int omp_get_thread_limit()
    int omp_get_max_active_levels()
    int omp_get_num_procs()
    int bound_places()
    int omp_get_place_num_procs(int place)
    void omp_get_place_proc_ids(int place, int* cpus)
    void kmp_set_blocktime(int milliseconds)

cdef enum:
    # A worker needs this much stack, for a task and for the thread-local data that lives there too.
    LEAST_STACK_BYTES = 128 << 10
    # A limit on memory is near if less than this would be left under it. The margin is for what the
    # program's other threads map between our look at the limit and the runtime's request.
    MARGIN_BYTES = 512 << 20
    # A limit on threads is near if fewer than this many could start after ours.
    MARGIN_THREADS = 32

cdef long long stack_bytes = openmp_stack_bytes() or system.default_stack_bytes()
# The function that the open region runs. It is atomic because ThreadSanitizer cannot see libgomp's barriers.
cdef Py_ssize_t region_body = 0
OPENMP = bool(HAS_OPENMP)


cdef int adopt_places() except -1:
    """Under OMP_PROC_BIND the runtime has pinned the main thread, and only its places show our CPUs."""
    cdef int* cpus
    for place in range(bound_places()):
        room = bytearray(omp_get_place_num_procs(place) * sizeof(int))
        cpus = <int*><char*>room
        omp_get_place_proc_ids(place, cpus)
        for i in range(omp_get_place_num_procs(place)):
            system.add_process_cpu(cpus[i])
    return 0


adopt_places()
omp_get_max_threads()  # or LLVM's runtime would take the process's CPUs from whichever thread calls first


cdef int usable_cpus() noexcept nogil:
    if not is_libgomp():  # LLVM's runtime unpins a thread that it meets for the first time
        system.call_keeping_affinity(thread_ceiling)
    # If OpenMP were asked in two places, clang would merge the calls into one above the protection.
    cdef int own_cpus = 0 if bound_places() else system.own_cpu_count()
    return own_cpus or omp_get_num_procs()


cdef int thread_ceiling() noexcept nogil:
    """Return the most threads that OpenMP's settings allow to this caller."""
    if not omp_get_max_active_levels():
        return 1
    # The caller and the thread that opens the region have stacks that OpenMP did not choose.
    cdef int with_enough_stack = MAX_THREADS if stack_bytes >= LEAST_STACK_BYTES else 2
    return min(omp_get_max_threads(), omp_get_thread_limit(), with_enough_stack)


cdef int safe_width(int wanted) noexcept nogil:
    """Return how wide a region can be, up to `wanted`, without coming near a limit. Width 1 starts nobody."""
    if wanted == 1 or stack_bytes < LEAST_STACK_BYTES:
        return 1
    cdef long long by_memory = (system.spare_bytes() - MARGIN_BYTES) // stack_bytes
    cdef long long by_count = system.spare_threads() - MARGIN_THREADS
    cdef long long new_threads = min(wanted - 1, by_memory, by_count)
    return 1 + max(new_threads, 0)


cdef bint frees_workers() noexcept nogil:
    """Return whether a region's workers end with the thread that opened it. LLVM's only go to sleep."""
    return is_libgomp()


cdef void enter_region() noexcept nogil:
    cdef RegionBody body = <RegionBody>load(&region_body)
    body(omp_get_thread_num(), omp_get_num_threads())


cdef void run_region(int width, RegionBody body) noexcept nogil:
    """Run `body` on this thread and on up to `width - 1` others. The width comes from `safe_width`."""
    if width == 1 and system.spare_bytes() < MARGIN_BYTES:
        body(0, 1)  # even a region that starts nobody allocates
        return
    if not is_libgomp():
        kmp_set_blocktime(0)  # for this thread's regions only, whose workers would spin for 0.2 s afterwards
    publish(&region_body, <Py_ssize_t>body)
    in_parallel(width, enter_region)
