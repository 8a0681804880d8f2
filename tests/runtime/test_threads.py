"""Which calls get workers, within which limits, and that shared calls are right."""

import gc
import mmap
import os
import random
import resource
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from arrays import assert_same, cases, noise
from fresh import in_fresh_process
from process import eventually, run_in_fork, thread_count, thread_status, threads_during
from threadpoolctl import threadpool_limits
from workers import LONE_TICK_NS, MIB, Observer, needs_two_threads

import sslice
from sslice._runtime.threads import force_threads


def page_faults(who):
    return resource.getrusage(who).ru_minflt


def untouched_array(nbytes):
    """Whichever thread first writes to one of its pages has a page fault."""
    return np.frombuffer(mmap.mmap(-1, nbytes), np.int32)


@needs_two_threads
@in_fresh_process()
def test_only_large_jobs_use_the_team():
    observer = Observer(LONE_TICK_NS)
    for _ in range(1000):
        sslice.slice(observer.x, 5, 1000)
    for _ in range(5):  # slow by this clock, but too few to start a thread for
        sslice.square(observer.x[:100_000])
    assert not observer.workers()
    assert observer.large_call_is_right()
    assert eventually(lambda: observer.large_call_is_right() and observer.workers())


@needs_two_threads
@in_fresh_process(OMP_NUM_THREADS="2")
def test_the_worker_takes_part_in_a_large_job():
    observer = Observer()

    def pages_written_by_others():
        before = page_faults(resource.RUSAGE_SELF) - page_faults(resource.RUSAGE_THREAD)
        sslice.square(observer.x, out=untouched_array(observer.x.nbytes))
        return page_faults(resource.RUSAGE_SELF) - page_faults(resource.RUSAGE_THREAD) - before

    pages = observer.x.nbytes // mmap.PAGESIZE
    assert eventually(lambda: pages_written_by_others() > pages // 10)


def assert_keeps_to_one_thread():
    observer = Observer()
    assert observer.large_call_is_right()
    assert sslice.get_num_threads() == 1
    assert not observer.workers()


@pytest.mark.parametrize(
    "environment",
    [{"OMP_NUM_THREADS": "1"}, {"OMP_THREAD_LIMIT": "1"}, {"OMP_MAX_ACTIVE_LEVELS": "0"}],
    ids=str,
)
@in_fresh_process()
def test_openmps_settings_limit_us(environment):
    assert_keeps_to_one_thread()


@in_fresh_process()
def test_set_num_threads_limits_us():
    sslice.set_num_threads(1)
    assert_keeps_to_one_thread()


@in_fresh_process()
def test_the_affinity_mask_limits_us():
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    assert_keeps_to_one_thread()


@needs_two_threads
@in_fresh_process()
def test_threadpoolctl_limits_us():
    with threadpool_limits(1, "openmp"):
        assert_keeps_to_one_thread()
    assert sslice.get_num_threads() > 1


@needs_two_threads
@in_fresh_process(OMP_NUM_THREADS="8")
def test_the_team_grows_with_the_limit():
    observer = Observer()

    def workers_in_a_loop():
        return len(threads_during(lambda: [sslice.square(observer.x) for _ in range(3)]))

    for requested, allowed in [(2, 2), (3, 3), (7, 7), (10**9, 8)]:
        sslice.set_num_threads(requested)
        assert sslice.get_num_threads() == allowed
        assert all(observer.large_call_is_right() for _ in range(1 + len(cases(9))))
    for _ in range(20):  # a streak that pays for every start
        sslice.square(observer.x)
    assert eventually(lambda: workers_in_a_loop() > 1)


@needs_two_threads
@in_fresh_process(OMP_NUM_THREADS="64")
def test_a_job_starts_only_the_threads_that_it_earns():
    observer = Observer()
    sslice.set_num_threads(64)
    workers = threads_during(lambda: sslice.square(observer.x))  # It costs the same on every instruction set.
    assert len(workers | observer.workers()) == 1


@needs_two_threads
@in_fresh_process(OMP_NUM_THREADS="2")
def test_lone_calls_on_two_threads_keep_one_worker():
    observer = Observer(LONE_TICK_NS)
    assert observer.large_call_is_right()
    (leader,) = observer.workers()

    def lone_calls():
        for _ in range(5):
            assert eventually(lambda: thread_status(leader, "State").startswith("S"))
            sslice.square(observer.x)

    assert not threads_during(lone_calls)
    assert observer.workers() == {leader}


@needs_two_threads
@in_fresh_process(OMP_NUM_THREADS="8")
def test_a_lone_call_on_eight_threads_starts_at_most_seven():
    observer = Observer(LONE_TICK_NS)
    sslice.set_num_threads(8)
    seen = np.frombuffer(mmap.mmap(-1, 1), np.uint8)  # shared with the children

    def first_call_of_a_process():
        out = untouched_array(observer.x.nbytes)  # which makes the call long enough to watch
        seen[0] = len(threads_during(lambda: sslice.square(observer.x, out=out)))
        return True

    def has_seen_every_worker():
        run_in_fork(first_call_of_a_process)
        return seen[0] >= 7

    assert eventually(has_seen_every_worker)
    assert seen[0] == 7


@needs_two_threads
@in_fresh_process(OMP_NUM_THREADS="2")
def test_a_job_is_judged_by_its_time_rather_than_its_bytes():
    observer = Observer(LONE_TICK_NS)
    for _ in range(40):
        sslice.square(observer.x[: MIB // 4])
    assert len(observer.workers()) == 1


@needs_two_threads
@in_fresh_process(OMP_NUM_THREADS="2")
def test_a_hot_loop_of_short_jobs_that_differ_is_shared():
    observer = Observer()
    for call in range(100):
        sslice.square(observer.x[: MIB // 8 + 100 * call])
    assert len(observer.workers()) == 1


def test_many_python_threads_get_their_own_results():
    def run(seed):
        x = noise(np.random.default_rng(seed), (1 << (8 + seed),), "u4")
        for _ in range(1 + len(cases(9))):
            assert_same(sslice.square(x[::-1]), x[::-1] ** 2)

    gc.collect()
    before = sslice.memory()[:2]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(run, [*range(14)] * 2))
    assert sslice.memory()[:2] == before


@needs_two_threads
@in_fresh_process(OMP_NUM_THREADS="2")
def test_python_threads_share_one_team_and_a_fork_among_them_is_safe():
    observer = Observer()
    stop = threading.Event()

    def keep_busy():
        while not stop.is_set():
            sslice.square(observer.x)
        threading.Event().wait()  # alive, as any workers of its own would then be

    callers = [threading.Thread(target=keep_busy, daemon=True) for _ in range(4)]
    for caller in callers:
        caller.start()
    for _ in range(1 + len(cases(14))):
        run_in_fork(lambda: observer.large_call_is_right() and thread_count() > 1)
    stop.set()
    callers_ids = {caller.native_id for caller in callers}
    assert eventually(lambda: observer.large_call_is_right() and len(observer.workers() - callers_ids) == 1)


@pytest.mark.parametrize("threads", [2, 3, 7])
def test_forced_threads_do_every_tile_once(threads):
    x = np.full(300_000, 3, np.uint32)
    previous = force_threads(threads)
    try:
        for _ in range(2 + len(cases(18))):  # in place, so that a tile done twice shows
            expected = x * x
            assert_same(sslice.square(x, out=x), expected)
    finally:
        assert force_threads(previous) == threads


@needs_two_threads
@pytest.mark.footprint
@in_fresh_process()
def test_forced_threads_each_work():
    observer = Observer()
    force_threads(4)
    out = untouched_array(4 * MIB)
    assert observer.large_call_is_right()
    before = page_faults(resource.RUSAGE_THREAD)
    sslice.square(observer.x[: out.size], out=out)
    callers_pages = page_faults(resource.RUSAGE_THREAD) - before
    callers_quarters = round(4 * callers_pages * mmap.PAGESIZE / out.nbytes)
    assert callers_quarters == 1


@needs_two_threads
@in_fresh_process(OMP_NUM_THREADS="6")
def test_bursts_of_every_width_among_callers_and_forks():
    """This keeps the real clock, since the results must be right whatever the policy decides."""
    observer = Observer(tick_ns=0)
    sslice.set_num_threads(6)

    def call_in_bursts(seed):
        pick = random.Random(seed).choice
        for _ in range(8 + len(cases(32))):
            force_threads(pick([0, 0, 2, 3, 6]))
            part = observer.x[: pick([70_000, 300_000, 2_000_000])]
            results = [sslice.square(part) for _ in range(pick([1, 5]))]
            assert np.array_equal(results[-1], part * part)
            time.sleep(pick([0, 0.0001, 0.003]))

    call_in_bursts(0)
    with ThreadPoolExecutor(2) as pool:
        callers = [pool.submit(call_in_bursts, seed) for seed in (1, 2)]
        for _ in range(2 + len(cases(8))):
            run_in_fork(lambda: True)
        for caller in callers:
            caller.result()
    run_in_fork(observer.large_call_is_right)


@needs_two_threads
@in_fresh_process(OMP_NUM_THREADS="6")
def test_a_wider_offer_straight_after_one_that_was_taken_back():
    """The leader may take the second offer for the first, and must still widen its region for the rest."""
    part = Observer().x[: MIB // 8]
    expected = part * part
    sslice.set_num_threads(3)
    for _ in cases(1000):
        force_threads(0)
        for _ in range(20):
            sslice.square(part)
        force_threads(6)
        assert np.array_equal(sslice.square(part), expected)
        time.sleep(0.0003)  # which ends the burst
