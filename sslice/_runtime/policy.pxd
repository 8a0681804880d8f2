cdef enum:
    # The policy remembers two to this power of jobs, which is many more than a loop has.
    TIMING_BITS = 6

# What the last job of some task, tiles and cost showed.
cdef struct Timing:
    size_t task
    Py_ssize_t tiles
    Py_ssize_t cost
    long long serial_ns  # its time on one thread, measured or inferred; 0 if unknown
    long long hot_alone_ns  # its time when it last ran alone in a hot loop; 0 if it has not
    long long pause_ns  # the caller's pause after it last ran alone
    bint was_shared

# All that the policy remembers.
cdef struct History:
    Timing timings[1 << TIMING_BITS]
    Timing* previous  # the last job's
    long long previous_end_ns
    long long streak_ns  # the work of the jobs that have come back to back, up to now
    long long trial_gain_ns  # what sharing has gained in the present trial
    long long rest_ns  # the work that is still to be done alone
    long long longest_rest_ns  # that the next lost trial can bring

# One job on its way through the policy.
cdef struct Forecast:
    # The caller of `begin_job` fills in these.
    size_t task
    Py_ssize_t tiles
    Py_ssize_t cost
    int awake_threads  # that need no wake and no start, counting the caller
    int likely_limit  # on threads, as far as is known without a system call

    # The policy's answer.
    int threads  # that the tiles which are left earn
    Py_ssize_t sample_tiles  # if not 0, run this many twice over and call `note_sample`
    Py_ssize_t tiles_left
    bint is_lone  # it does not come back to back with the last job

    # The policy's notes.
    Timing* timing
    long long start_ns
    long long serial_ns  # for the tiles that are left
    long long own_ns  # the caller's time on its part of a shared job
    long long paced_ns  # the whole job at the caller's pace while it was shared; 0 if it was not

cdef void clear_history(History* history) noexcept nogil

# A job goes through these in order. The first and the last are for every job.
cdef void begin_job(History* history, Forecast* forecast, long long now_ns) noexcept nogil
cdef void note_sample(const History* history, Forecast* forecast, long long sample_ns) noexcept nogil
cdef int threads_after_rest(History* history, const Forecast* forecast, int threads) noexcept nogil
cdef Py_ssize_t chunk_tiles(const Forecast* forecast, int threads) noexcept nogil
cdef void note_share(Forecast* forecast, int threads, Py_ssize_t own_tiles, long long own_ns) noexcept nogil
cdef void end_job(History* history, const Forecast* forecast, long long now_ns) noexcept nogil
