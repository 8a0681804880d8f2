"""How many threads a job earns. This module reads no clock and asks the system nothing: it is told the times.

The model. A job that takes `serial` on one thread takes this long on n of them, for n from 2 up:

    second + (n - 2) * further + serial / min(n, saturating)

`second` is the cost of bringing in the first worker, and `further` that of each one after it. Both are large
for a lone job, which must wake and start its workers, and small for workers that are awake. `saturating` is
the number of threads that use up the memory's bandwidth. A job earns the n for which that time is least.

Jobs that come back to back are a streak, and pay for the wake and the starts together.

The back-off. The model knows nothing of other programs, so sharing is always on trial. A trial adds up what
sharing gains, until it is clearly won or lost. After a lost trial the workers rest, and jobs run alone.
"""

cimport cython
from libc.string cimport memset

from sslice._runtime.openmp cimport MAX_THREADS
from sslice._runtime.team cimport LINGER_NS


# The model.
cdef enum:
    # Waking the first worker for a lone job costs this much: the system call, the worker's late start, and
    # the data that leaves the caller's cache. So a lone job is shared if it takes twice as long.
    WAKE_NS = 50_000
    # Each further worker of a lone job is a new thread, and they start one after another at this interval.
    START_NS = 40_000
    # Passing work to a worker that is awake on a distant core, and hearing back, takes this long.
    HANDOFF_NS = 1500
    # Each further worker that is awake costs the caller this much, for the cache line that they pass.
    OFFER_NS = 250
    # The memory of a large machine is saturated by this many cores, if each moves `STREAM_BYTES_PER_NS`.
    SATURATING_THREADS = 12
    # A core moves about this much from memory. A slower job is bound by something else, and scales further.
    STREAM_BYTES_PER_NS = 10
    # No core moves more than this even within its cache, so a job's cost gives its least time.
    PEAK_BYTES_PER_NS = 160

# Measuring a job.
cdef enum:
    # Jobs are back to back if the pause between them is no longer than this, the Python of a hot loop.
    HOT_PAUSE_NS = 8000
    # A sample is one part in this many of a job, so that little of the job is lost to the workers.
    SAMPLE_PARTS = 32
    # A sample need not cost more than this to show the pace, however large the job is.
    MOST_SAMPLE_COST = 512 << 10
    # A thread claims its share in up to this many chunks, which bounds the wait for a slow thread.
    MOST_CHUNKS = 32

# The back-off.
cdef enum:
    # A trial is lost once sharing has lost this much, which is more than a wake and data changing cores.
    LOST_TRIAL_NS = 250_000
    # A trial is won once sharing has gained this much, which outweighs a time slice lost to another thread.
    WON_TRIAL_NS = 5_000_000
    # A rest is this many times the loss before it, so that trials which keep losing cost about 6%.
    REST_FACTOR = 16
    # The first rest after a won trial is at most a few calls, since one loss may be a stall of the process.
    FIRST_REST_NS = 1_000_000
    # No rest is longer than this, so that a core which has come free is soon found.
    LONGEST_REST_NS = 100_000_000


cdef void clear_history(History* history) noexcept nogil:
    memset(history, 0, sizeof(History))
    history.previous = history.timings
    history.longest_rest_ns = FIRST_REST_NS


# The model.

cdef inline long long least_ns(Py_ssize_t cost) noexcept nogil:
    return cost // PEAK_BYTES_PER_NS


cdef int fastest_count(
    long long serial_ns, long long second_ns, long long further_ns, int most
) noexcept nogil:
    """Add threads while each saves more than it costs. After n, the next saves `serial / (n * (n + 1))`."""
    if most < 2 or serial_ns < 2 * second_ns:
        return 1
    cdef int threads = 2
    while threads < most and serial_ns >= threads * (threads + 1) * further_ns:
        threads += 1
    return threads


cdef int useful_threads(const Forecast* forecast) noexcept nogil:
    """Return the most threads that the job's tiles and the memory's bandwidth can keep busy."""
    cdef double streaming_ns = 1 + <double>forecast.cost / STREAM_BYTES_PER_NS
    cdef double slowness = max(forecast.serial_ns / streaming_ns, 1.0)
    cdef double saturating = min(SATURATING_THREADS * slowness, <double>MAX_THREADS)
    return min(<Py_ssize_t>saturating, forecast.tiles_left)


cdef int threads_earned(const History* history, const Forecast* forecast) noexcept nogil:
    cdef int most = useful_threads(forecast)
    if forecast.is_lone:
        return fastest_count(forecast.serial_ns, WAKE_NS, START_NS, most)
    cdef int if_all_were_awake = fastest_count(forecast.serial_ns, HANDOFF_NS, OFFER_NS, most)
    if if_all_were_awake <= forecast.awake_threads:
        return if_all_were_awake
    cdef int paid_for = fastest_count(
        history.streak_ns + forecast.serial_ns, WAKE_NS, START_NS, if_all_were_awake
    )
    return max(paid_for, forecast.awake_threads)


# The back-off.

cdef void add_to_trial(History* history, long long gain_ns) noexcept nogil:
    history.trial_gain_ns += gain_ns
    if history.trial_gain_ns >= WON_TRIAL_NS:
        history.longest_rest_ns = FIRST_REST_NS
        history.trial_gain_ns = 0
    elif history.trial_gain_ns < -LOST_TRIAL_NS:
        history.rest_ns = min(REST_FACTOR * -history.trial_gain_ns, history.longest_rest_ns)
        history.longest_rest_ns = min(REST_FACTOR * history.longest_rest_ns, <long long>LONGEST_REST_NS)
        history.trial_gain_ns = 0


cdef int threads_after_rest(History* history, const Forecast* forecast, int threads) noexcept nogil:
    """Count a job that could have `threads` towards the rest, and return them if that completes it."""
    history.rest_ns = max(history.rest_ns - forecast.serial_ns, 0)
    return 1 if history.rest_ns else threads


# Measuring a job.

cdef void note_pause(History* history, long long now_ns) noexcept nogil:
    """End the streak after a long pause. Count a pause that sharing has made longer as a loss."""
    cdef Timing* previous = history.previous
    cdef bint was_hot = history.streak_ns > previous.serial_ns
    cdef long long pause_ns = now_ns - history.previous_end_ns
    # A longer pause still counts as none if it was too short for anybody to have read the last result.
    cdef long long longest_pause_ns = min(HOT_PAUSE_NS + least_ns(previous.cost) // 2, <long long>LINGER_NS)
    if pause_ns > longest_pause_ns:
        history.streak_ns = 0
        pause_ns = longest_pause_ns
    if not previous.was_shared:
        previous.pause_ns = pause_ns
    elif was_hot and pause_ns > previous.pause_ns:  # the caller had to fetch the result from other cores
        add_to_trial(history, previous.pause_ns - pause_ns)


cdef long long guess_from(const Timing* previous, const Forecast* forecast) noexcept nogil:
    """Return a new job's time at the pace of the last one, if the two are alike, and otherwise 0.

    Batches of unequal arrays differ a little from call to call, and would never be recognised.
    """
    if previous.task != forecast.task or not previous.cost // 2 < forecast.cost < previous.cost * 2:
        return 0
    return <long long>(<double>previous.serial_ns * forecast.cost / previous.cost)


cdef Timing* recall(History* history, const Forecast* forecast) noexcept nogil:
    cdef size_t mixer = 0x9E3779B97F4A7C15ULL  # 2**64 divided by the golden ratio
    cdef size_t mixed = ((forecast.task + forecast.cost) * mixer + forecast.tiles) * mixer
    cdef Timing* timing = &history.timings[mixed >> (64 - TIMING_BITS)]
    if timing.task == forecast.task and timing.tiles == forecast.tiles and timing.cost == forecast.cost:
        return timing
    cdef long long guess_ns = guess_from(history.previous, forecast)
    timing[0] = Timing(
        task=forecast.task,
        tiles=forecast.tiles,
        cost=forecast.cost,
        serial_ns=guess_ns,
        hot_alone_ns=0,
        pause_ns=LINGER_NS,
        was_shared=False,
    )
    return timing


cdef bint needs_sample(const Forecast* forecast) noexcept nogil:
    """Return whether the job may be so much slower than is known that it would get more threads."""
    if forecast.tiles < 4:
        return False
    if forecast.threads == 1 and forecast.is_lone:  # its data may have left the cache since last time
        return True
    return not forecast.timing.serial_ns and forecast.threads < max(forecast.likely_limit, 2)


cdef void begin_job(History* history, Forecast* forecast, long long now_ns) noexcept nogil:
    """Judge a job by its cost and by the last one like it, and ask for a sample if those say too little."""
    note_pause(history, now_ns)
    forecast.start_ns = now_ns
    forecast.is_lone = not history.streak_ns
    forecast.timing = recall(history, forecast)
    forecast.tiles_left = forecast.tiles
    forecast.serial_ns = max(forecast.timing.serial_ns, least_ns(forecast.cost))
    forecast.threads = threads_earned(history, forecast)
    forecast.paced_ns = 0
    forecast.sample_tiles = 0
    if needs_sample(forecast):
        parts = max(forecast.cost // MOST_SAMPLE_COST, <Py_ssize_t>SAMPLE_PARTS)
        forecast.sample_tiles = max(forecast.tiles // parts, 1)


cdef void note_sample(const History* history, Forecast* forecast, long long sample_ns) noexcept nogil:
    cdef int threads_before = forecast.threads
    forecast.tiles_left = forecast.tiles - 2 * forecast.sample_tiles
    forecast.serial_ns = <long long>(<double>sample_ns * forecast.tiles_left / forecast.sample_tiles)
    forecast.threads = max(threads_earned(history, forecast), min(threads_before, forecast.tiles_left))


cdef Py_ssize_t chunk_tiles(const Forecast* forecast, int threads) noexcept nogil:
    """Return how many tiles a thread claims at a time. A claim may cost a hand-off, so none is shorter."""
    cdef long long chunks_each = forecast.serial_ns // (threads * HANDOFF_NS)
    chunks_each = min(max(chunks_each, 1), <long long>MOST_CHUNKS)
    return (forecast.tiles_left - 1) // (threads * chunks_each) + 1


cdef void note_share(Forecast* forecast, int threads, Py_ssize_t own_tiles, long long own_ns) noexcept nogil:
    # A caller that did less than its share was held up, which does not make the job long.
    cdef double counted_tiles = max(<double>own_tiles, <double>forecast.tiles_left / threads)
    forecast.own_ns = own_ns
    forecast.paced_ns = 1 + <long long>(<double>own_ns * forecast.tiles / counted_tiles)


cdef long long infer_serial_ns(const Forecast* forecast) noexcept nogil:
    """Return what a job that was shared would have taken on one thread.

    Threads that saturate the memory slow each other, and that pace would earn yet more threads. Two do not,
    so the estimate rises only as far as twice the caller's own time.
    """
    cdef double whole = <double>forecast.tiles / forecast.tiles_left
    cdef double most_ns = whole * max(forecast.serial_ns, 2 * forecast.own_ns)
    return min(forecast.paced_ns, <long long>most_ns)


cdef void end_job(History* history, const Forecast* forecast, long long now_ns) noexcept nogil:
    cdef Timing* timing = forecast.timing
    cdef long long elapsed_ns = now_ns - forecast.start_ns
    cdef long long alone_ns
    timing.was_shared = forecast.paced_ns != 0
    if timing.was_shared:
        timing.serial_ns = max(infer_serial_ns(forecast), least_ns(forecast.cost))
        alone_ns = max(forecast.paced_ns, timing.serial_ns)
        if timing.hot_alone_ns and not forecast.is_lone:
            alone_ns = min(alone_ns, timing.hot_alone_ns)
        add_to_trial(history, alone_ns - elapsed_ns)
    else:
        timing.serial_ns = max(elapsed_ns, least_ns(forecast.cost))
        if not forecast.is_lone:
            timing.hot_alone_ns = elapsed_ns
    history.streak_ns += timing.serial_ns
    history.previous = timing
    history.previous_end_ns = now_ns


@cython.final
cdef class Policy:
    """For tests and simulations: the functions above, with a history of their own and any clock."""

    cdef History history
    cdef Forecast forecast

    def __cinit__(self):
        clear_history(&self.history)

    def begin_job(
        self, long long now_ns, size_t task, Py_ssize_t tiles, Py_ssize_t cost, int awake, int limit
    ):
        """Return the tiles in each of a sample's two parts, or 0 if no sample is needed."""
        self.forecast.task = task
        self.forecast.tiles = tiles
        self.forecast.cost = cost
        self.forecast.awake_threads = awake
        self.forecast.likely_limit = limit
        begin_job(&self.history, &self.forecast, now_ns)
        return self.forecast.sample_tiles

    def note_sample(self, long long sample_ns):
        note_sample(&self.history, &self.forecast, sample_ns)

    def choose_threads(self):
        cdef int threads = min(self.forecast.threads, self.forecast.likely_limit)
        return threads_after_rest(&self.history, &self.forecast, threads) if threads > 1 else 1

    def chunk_tiles(self, int threads):
        return chunk_tiles(&self.forecast, threads)

    def note_share(self, int threads, Py_ssize_t own_tiles, long long own_ns):
        note_share(&self.forecast, threads, own_tiles, own_ns)

    def end_job(self, long long now_ns):
        end_job(&self.history, &self.forecast, now_ns)
