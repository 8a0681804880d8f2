import gc
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from arrays import assert_same, noise
from scripts import PRELUDE, needs_two_threads
from threadpoolctl import threadpool_limits

import sslice
from sslice._runtime.threads import force_threads


@needs_two_threads
def test_only_large_jobs_use_the_team(python):
    script = """
        for _ in range(1000):
            sslice.slice(x, 5, 1000)
        for _ in range(5):
            time.sleep(0.01)
            sslice.square(x[:100_000])
        assert not started()
        assert works() and started()
        elsewhere = time.process_time() - time.thread_time()
        for _ in range(300):
            sslice.square(x)
        print(time.process_time() - time.thread_time() > elsewhere + 0.001)
    """
    assert python(PRELUDE + script) == "True"


def test_limits(python):
    script = "        assert works()\n        print(sslice.get_num_threads(), started())"
    assert python(PRELUDE + script, OMP_NUM_THREADS="1") == "1 0"
    assert python(PRELUDE + "        sslice.set_num_threads(1)\n" + script) == "1 0"
    pin = f"        os.sched_setaffinity(0, {{{min(os.sched_getaffinity(0))}}})\n"
    assert python(PRELUDE + pin + script) == "1 0"


@needs_two_threads
def test_threadpoolctl_limits_us():
    with threadpool_limits(1, "openmp"):
        assert sslice.get_num_threads() == 1
    assert sslice.get_num_threads() > 1


@needs_two_threads
def test_the_team_grows_with_the_limit(python):
    script = """
        for count in (2, 3, 7, 10**9):
            sslice.set_num_threads(count)
            assert all(works() for _ in range(10))
            print(sslice.get_num_threads(), end=" ")
    """
    assert python(PRELUDE + script, OMP_NUM_THREADS="8") == "2 3 7 8"


def test_many_python_threads_get_their_own_results():
    def run(seed):
        x = noise(np.random.default_rng(seed), (1 << (8 + seed),), "u4")
        for _ in range(10):
            assert_same(sslice.square(x[::-1]), x[::-1] ** 2)

    gc.collect()
    before = sslice.memory()[:2]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(run, [*range(14)] * 2))
    assert sslice.memory()[:2] == before


@needs_two_threads
def test_python_threads_share_one_team_and_a_fork_among_them_is_safe(python):
    script = """
        import threading
        assert works()
        team, stop = started(), threading.Event()

        def keep_busy():
            while not stop.is_set():
                sslice.square(x)
            time.sleep(300)

        for _ in range(4):
            threading.Thread(target=keep_busy, daemon=True).start()
        for _ in range(15):
            run_in_fork(lambda: works() and thread_count() > 1)
        stop.set()
        assert eventually(lambda: works() and started() - team == 4)  # each fork ended the team
        print(started() - team)
    """
    assert python(PRELUDE + script, OMP_NUM_THREADS="2") == "4"


@needs_two_threads
@pytest.mark.footprint
@pytest.mark.parametrize("spare_mib", [1, 10, 20, 30, 45])
def test_threads_that_cannot_start_are_done_without(python, spare_mib):
    script = f"""
        out, expected = np.empty_like(x), x * x
        sslice.set_num_threads(8)
        limit_address_space({spare_mib} << 20)
        sslice.square(x, out=out)
        print(memoryview(out) == memoryview(expected))
    """
    assert python(PRELUDE + script, OMP_NUM_THREADS="8") == "True"


@needs_two_threads
@pytest.mark.parametrize("setting", [{"OMP_THREAD_LIMIT": "1"}, {"OMP_MAX_ACTIVE_LEVELS": "0"}])
def test_threads_that_openmp_forbids_are_not_reported(python, setting):
    script = "        assert works()\n        print(sslice.get_num_threads(), started())"
    assert python(PRELUDE + script, **setting) == "1 0"


@needs_two_threads
def test_a_job_starts_only_the_threads_that_it_earns(python):
    script = """
        sslice.set_num_threads(64)
        out = x[:1_500_000].copy()  # few enough that a sanitizer's slowness does not earn them all
        calls = lambda: [(sslice.square(x[: out.size], out=out), time.sleep(0.005)) for _ in range(10)]
        print(len(threads_during(calls)))
    """
    assert 1 <= int(python(PRELUDE + script, OMP_NUM_THREADS="64")) < 32


@needs_two_threads
@pytest.mark.parametrize("pause", ["pass", "time.sleep(0.001)"])
def test_a_job_is_judged_by_its_time_rather_than_its_bytes(python, pause):
    script = f"""
        import mmap
        for _ in range(40):
            fresh = mmap.mmap(-1, 1 << 20)  # every page will fault
            sslice.square(x[: 1 << 18], out=np.frombuffer(fresh, np.int32))
            {pause}
        print(started())
    """
    assert python(PRELUDE + script, OMP_NUM_THREADS="2") == "1"


@needs_two_threads
def test_a_hot_loop_with_python_between_its_calls_is_shared(python):
    script = """
        part = x[: 1 << 17]
        for _ in range(2000):
            sslice.square(part)
            sum(range(300))
        print(started())
    """
    assert python(PRELUDE + script, OMP_NUM_THREADS="2") == "1"


@needs_two_threads
@pytest.mark.footprint
def test_a_refusal_is_reported_and_passes(python):
    script = """
        out = x.copy()
        limit_address_space(512 << 10)
        sslice.square(x, out=out)
        refused = sslice.get_num_threads(), started()
        limit_address_space(None)
        print(*refused, sslice.get_num_threads(), works(), eventually(lambda: started() == 1))
    """
    assert python(PRELUDE + script, OMP_NUM_THREADS="2") == "1 0 2 True True"


@needs_two_threads
@pytest.mark.footprint
@pytest.mark.parametrize(("stack", "threads"), [("1G", 2), ("32K", 2), (" 256 k", 8), ("nonsense", 8)])
def test_any_openmp_stack_size_is_safe(python, stack, threads):
    script = """
        sslice.set_num_threads(8)
        limit_address_space(900 << 20)
        assert works()
        force_threads(8)
        square = x.reshape(2000, 2000)
        assert np.array_equal(sslice.square(square.T), square.T**2)
        print(sslice.get_num_threads())
    """
    environment = {"OMP_NUM_THREADS": "8", "OMP_STACKSIZE": stack, "MALLOC_ARENA_MAX": "2"}
    assert python(PRELUDE + script, **environment) == str(threads)


@pytest.mark.parametrize("threads", [2, 3, 7])
def test_forced_threads_do_every_tile_once(threads):
    x = np.full(300_000, 3, np.uint32)
    previous = force_threads(threads)
    try:
        for _ in range(20):  # in place, so that a tile done twice shows
            expected = x * x
            assert_same(sslice.square(x, out=x), expected)
    finally:
        assert force_threads(previous) == threads


@needs_two_threads
@pytest.mark.footprint
def test_forced_threads_each_work(python):
    script = """
        import mmap, resource
        force_threads(4)
        out = np.frombuffer(mmap.mmap(-1, 4 << 20), np.int32)
        faults = lambda: resource.getrusage(resource.RUSAGE_THREAD).ru_minflt
        assert works()
        before = faults()
        sslice.square(x[: out.size], out=out)
        print(round((faults() - before) / (out.nbytes // mmap.PAGESIZE) * 4))
    """
    assert python(PRELUDE + script) == "1"


@needs_two_threads
def test_bursts_of_every_width_among_callers_and_forks(python):
    script = """
        import random, threading
        sslice.set_num_threads(6)
        right = []

        def call_in_bursts(seed):
            pick = random.Random(seed).choice
            for _ in range(40):
                force_threads(pick([0, 0, 2, 3, 6]))
                part = x[: pick([70_000, 300_000, 2_000_000])]
                results = [sslice.square(part) for _ in range(pick([1, 5]))]
                right.append(np.array_equal(results[-1], part * part))
                time.sleep(pick([0, 0.0001, 0.003]))

        call_in_bursts(0)
        callers = [threading.Thread(target=call_in_bursts, args=[seed]) for seed in (1, 2)]
        for caller in callers:
            caller.start()
        for _ in range(10):
            run_in_fork(lambda: True)
        for caller in callers:
            caller.join()
        run_in_fork(works)
        print(sum(right))
    """
    assert python(PRELUDE + script, OMP_NUM_THREADS="6") == "120"
