import gc
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from arrays import assert_same, noise
from threadpoolctl import threadpool_limits

import sslice

needs_two_threads = pytest.mark.skipif(sslice.get_num_threads() < 2, reason="needs OpenMP and two CPUs")

# Defines `works()`, a job large enough to wake the team, and `started()`, the threads added since.
PRELUDE = """
        import os, time, numpy as np, sslice
        from process import run_in_fork, status_bytes, thread_count
        x = np.arange(4_000_000, dtype=np.int32)
        works = lambda: np.array_equal(sslice.Tensor(x[None])[:, ::-1].numpy()[0], x[::-1])
        at_first = thread_count()
        started = lambda: thread_count() - at_first
"""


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

        for _ in range(4):
            threading.Thread(target=keep_busy, daemon=True).start()
        for _ in range(15):
            run_in_fork(lambda: works() and thread_count() > 1)
        print(started() - team)
    """
    assert python(PRELUDE + script) == "4"


@needs_two_threads
@pytest.mark.footprint
@pytest.mark.parametrize("spare_mib", [1, 10, 20, 30, 45])
def test_threads_that_cannot_start_are_done_without(python, spare_mib):
    script = f"""
        import resource
        out, expected = np.empty_like(x), x * x
        sslice.set_num_threads(8)
        resource.setrlimit(resource.RLIMIT_AS, (status_bytes("VmSize") + ({spare_mib} << 20), -1))
        sslice.square(x, out=out)
        print(memoryview(out) == memoryview(expected))
    """
    assert python(PRELUDE + script, OMP_NUM_THREADS="8") == "True"
