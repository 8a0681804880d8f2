cdef enum:
    # No job gets more threads than this, which is well past the point where memory is saturated.
    MAX_THREADS = 64

# What each member of a region runs. The thread that opened the region is member 0.
ctypedef void (*RegionBody)(int member, int members) noexcept nogil

cdef int usable_cpus() noexcept nogil
cdef int thread_ceiling() noexcept nogil
cdef int safe_width(int wanted) noexcept nogil
cdef bint frees_workers() noexcept nogil
cdef void run_region(int width, RegionBody body) noexcept nogil
