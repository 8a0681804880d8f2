"""How many threads a job earns, from the time that it takes.

A lone job must pay for a wake. A shorter one stays on the caller's core, where its input was probably just
written and its result is about to be read. Jobs that come back to back pay for the wake together, and then
each needs only to pay for a hand-off. Whatever the forecast, sharing stops for a while once it loses time.
"""

from sslice._runtime.scheduler cimport MAX_THREADS, now_ns
from sslice._runtime.team cimport LINGER_NS, awake_threads


cdef enum:
    PAUSE_NS = 8000  # the Python between two calls of a hot loop
    SAMPLE_PARTS = 32  # a job's pace is taken from one part in this many
    FIRST_CREDIT_NS = 250_000  # what sharing may lose before it has gained: a wake, and data changing cores
    MOST_CREDIT_NS = 20_000_000  # old gains excuse no more than this: a few of the scheduler's time slices
    DEBT_FACTOR = 16  # a loss is followed by this many times as much work alone, so it costs 6% at most
    FIRST_DEBT_NS = 1_000_000  # a few calls
    MOST_DEBT_NS = 100_000_000  # so that a core which has come free is soon found
    RECORD_BITS = 6

cdef Record records[1 << RECORD_BITS]
cdef Record* previous = records
cdef long long previous_end_ns = 0
cdef long long longest_pause_ns = 0  # that leaves the next job back to back with the previous one
cdef long long streak_ns = 0  # the work since the last longer pause
cdef long long credit_ns = FIRST_CREDIT_NS
cdef long long debt_ns = 0
cdef long long debt_limit_ns = FIRST_DEBT_NS
cdef long long lost_ns = 0  # and not yet made up


cdef Record* recall(const Work* work, Py_ssize_t cost) noexcept nogil:
    cdef size_t mixer = 0x9E3779B97F4A7C15ULL
    cdef size_t key = ((<size_t>work.task + cost) * mixer + work.last) * mixer
    cdef Record* record = &records[key >> (64 - RECORD_BITS)]
    if record.key != key:
        record[0] = Record(key=key, serial_ns=0, alone_ns=0, pause_ns=LINGER_NS, shared=False)
    return record


cdef void book(long long gain_ns) noexcept nogil:
    """One loss may be a stall of the whole process. Only losses that are not made up lead to a long debt."""
    global credit_ns, debt_ns, lost_ns, debt_limit_ns
    credit_ns = min(credit_ns + gain_ns, <long long>MOST_CREDIT_NS)
    if credit_ns < 0:
        lost_ns = min(lost_ns + FIRST_CREDIT_NS - credit_ns, <long long>MOST_CREDIT_NS)
        debt_ns = min(DEBT_FACTOR * (FIRST_CREDIT_NS - credit_ns), debt_limit_ns)
        debt_limit_ns = min(DEBT_FACTOR * debt_limit_ns, <long long>MOST_DEBT_NS)
        credit_ns = FIRST_CREDIT_NS
    elif credit_ns >= lost_ns:
        lost_ns, debt_limit_ns = 0, FIRST_DEBT_NS


cdef void note_pause(long long pause_ns) noexcept nogil:
    global streak_ns
    cdef bint was_hot = streak_ns > previous.serial_ns
    if pause_ns > longest_pause_ns:
        streak_ns, pause_ns = 0, longest_pause_ns
    if not previous.shared:
        previous.pause_ns = pause_ns
    elif was_hot and pause_ns > previous.pause_ns:  # the caller had to fetch the result from other cores
        book(previous.pause_ns - pause_ns)


cdef int threads_worth_waking(long long work_ns, int most) noexcept nogil:
    """Threads start one after another, so the best number grows as the square root of the work."""
    cdef long long threads = 1
    while threads < most and threads * threads * WAKE_NS <= work_ns:
        threads += 1
    return threads


cdef int threads_earned(long long serial_ns, bint was_shared) noexcept nogil:
    if not streak_ns:
        return threads_worth_waking(serial_ns, MAX_THREADS)
    # A shared job looks shorter, since each share fits a cache better. It must not flip back for that.
    cdef int most = min(max(serial_ns // HANDOFF_NS + was_shared, 1), <long long>MAX_THREADS)
    cdef int threads = threads_worth_waking(streak_ns + serial_ns, most)
    return most if threads == most else min(max(threads, awake_threads()), most)


cdef long long run_sample(Work* work) noexcept nogil:
    """Run two parts of a job, and return what the rest will take. The first only warms the code and data."""
    cdef Py_ssize_t part = max(work.last // SAMPLE_PARTS, 1)
    work.task(work.job, 0, part)
    cdef long long start_ns = now_ns()
    work.first = 2 * part
    work.task(work.job, part, work.first)
    return (now_ns() - start_ns) * (work.last - work.first) // part


cdef Forecast begin_job(Work* work, Py_ssize_t cost) noexcept nogil:
    """Judge a job by its cost, or by the last like it, or else by running its first tiles."""
    cdef Forecast forecast
    forecast.start_ns = now_ns()
    note_pause(forecast.start_ns - previous_end_ns)
    cdef Record* record = recall(work, cost)
    forecast.record, forecast.after_pause = record, not streak_ns
    forecast.least_ns = cost // BYTES_PER_NS
    forecast.serial_ns = max(record.serial_ns, forecast.least_ns)
    forecast.threads = threads_earned(forecast.serial_ns, record.shared)
    if forecast.threads == 1 and work.last >= 4 and (forecast.after_pause or not record.serial_ns):
        forecast.serial_ns = run_sample(work)
        forecast.threads = threads_earned(forecast.serial_ns, False)
    return forecast


cdef bint may_share(const Forecast* forecast) noexcept nogil:
    """Pay the debt off with a job that earned threads, and return whether that settles it."""
    global debt_ns
    debt_ns = max(debt_ns - forecast.serial_ns, 0)
    return not debt_ns


cdef void end_job(const Forecast* forecast, long long shared_serial_ns) noexcept nogil:
    """`shared_serial_ns` is what one thread would have taken over a job that was shared, and otherwise 0."""
    global previous, previous_end_ns, longest_pause_ns, streak_ns
    previous, previous_end_ns = forecast.record, now_ns()
    cdef long long elapsed_ns = previous_end_ns - forecast.start_ns
    previous.shared = shared_serial_ns != 0
    previous.serial_ns = max(shared_serial_ns or elapsed_ns, forecast.least_ns)
    cdef long long alone_ns = (0 if forecast.after_pause else previous.alone_ns) or previous.serial_ns
    if previous.shared:
        book(min(alone_ns, previous.serial_ns) - elapsed_ns)
    elif not forecast.after_pause:
        previous.alone_ns = elapsed_ns
    streak_ns += previous.serial_ns
    # Nobody reads the result in less than half of the least time that it takes to write.
    longest_pause_ns = min(PAUSE_NS + forecast.least_ns // 2, <long long>LINGER_NS)


cdef void forget_losses() noexcept nogil:
    global credit_ns, debt_ns, lost_ns, debt_limit_ns
    credit_ns, debt_ns, lost_ns, debt_limit_ns = FIRST_CREDIT_NS, 0, 0, FIRST_DEBT_NS


def debts_after(gains_ns):
    """For tests: the work alone that follows each of these gains from sharing, starting afresh."""
    global debt_ns
    debts = []
    forget_losses()
    for gain_ns in gains_ns:
        book(gain_ns)
        debts.append(debt_ns)
        debt_ns = 0
    forget_losses()
    return debts
