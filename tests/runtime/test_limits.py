"""Near a limit on memory or threads, calls go on with fewer threads, and OpenMP never ends the process."""

import contextlib
import mmap
import random
import resource
import threading

import numpy as np
import pytest
from arrays import SEED, cases
from fresh import in_fresh_process
from process import eventually, limit_address_space, run_in_fork, status_bytes, threads_during
from workers import LONE_TICK_NS, MIB, Observer, needs_two_threads

import sslice
from sslice._runtime.threads import force_threads

pytestmark = [needs_two_threads, pytest.mark.footprint]


@pytest.mark.parametrize("spare_mib", [1, 10, 20, 30, 45])
@in_fresh_process(OMP_NUM_THREADS="8")
def test_threads_that_cannot_start_are_done_without(spare_mib):
    x = Observer(LONE_TICK_NS).x
    out = np.empty_like(x)
    sslice.set_num_threads(8)
    limit_address_space(spare_mib * MIB)
    sslice.square(x, out=out)
    limit_address_space(None)
    assert np.array_equal(out, x * x)


def map_and_unmap(start, stop, rng):
    """Take all of the address space that is left, again and again."""
    start.wait()
    while not stop.is_set():
        with contextlib.suppress(OSError, MemoryError), contextlib.ExitStack() as blocks:
            while True:
                blocks.enter_context(mmap.mmap(-1, rng.choice([MIB // 16, MIB, 8 * MIB])))


@in_fresh_process(OMP_NUM_THREADS="8")
def test_no_exit_while_another_thread_takes_the_last_address_space():
    x = Observer(LONE_TICK_NS).x
    expected = x * x
    sslice.set_num_threads(8)

    def survives(rng):
        out = np.empty_like(x)
        start = threading.Event()
        stop = threading.Event()
        mapper = threading.Thread(target=map_and_unmap, args=[start, stop, rng])
        mapper.start()
        limit_address_space(rng.randrange(2, 400) * MIB)
        start.set()
        for threads in (0, 8, 0, 8):
            with contextlib.suppress(MemoryError):  # Python's own allocations may fail too
                force_threads(threads)
                sslice.square(x, out=out)
        stop.set()
        mapper.join()
        limit_address_space(None)
        return np.array_equal(out, expected)

    for case in cases(50):
        run_in_fork(lambda case=case: survives(random.Random(1000 * SEED + case)))


@pytest.mark.parametrize("limit", ["RLIMIT_AS", "RLIMIT_DATA", "RLIMIT_NPROC"])
@in_fresh_process(OMP_NUM_THREADS="8")
def test_a_limit_that_is_near_leaves_two_threads(limit):
    observer = Observer()
    sslice.set_num_threads(8)
    force_threads(2)
    assert observer.large_call_is_right()
    (leader,) = observer.workers()

    near = {
        "RLIMIT_AS": status_bytes("VmSize") + 300 * MIB,
        "RLIMIT_DATA": status_bytes("VmData") + 300 * MIB,
        "RLIMIT_NPROC": 20,
    }
    kind = getattr(resource, limit)
    soft, hard = resource.getrlimit(kind)
    force_threads(8)

    def call_near_the_limit():
        resource.setrlimit(kind, (near[limit], hard))
        assert observer.large_call_is_right()
        assert sslice.get_num_threads() == 2

    assert not threads_during(call_near_the_limit)
    assert observer.workers() == {leader}

    resource.setrlimit(kind, (soft, hard))
    assert sslice.get_num_threads() == 8
    assert eventually(lambda: threads_during(observer.large_call_is_right))


@in_fresh_process(OMP_NUM_THREADS="2")
def test_a_refusal_is_reported_and_passes():
    observer = Observer()
    out = observer.x.copy()
    limit_address_space(MIB // 2)
    sslice.square(observer.x, out=out)
    assert sslice.get_num_threads() == 1
    assert not observer.workers()

    limit_address_space(None)
    assert np.array_equal(out, observer.x**2)
    assert sslice.get_num_threads() == 2
    assert observer.large_call_is_right()
    assert len(observer.workers()) == 1


@pytest.mark.parametrize(
    ("environment", "threads"),
    [
        ({"OMP_STACKSIZE": "1G"}, 2),
        ({"OMP_STACKSIZE": "32K"}, 2),
        ({"OMP_STACKSIZE": " 256 k"}, 8),
        ({"OMP_STACKSIZE": "nonsense"}, 8),
    ],
    ids=str,
)
@in_fresh_process(OMP_NUM_THREADS="8")
def test_any_openmp_stack_size_is_safe(environment, threads):
    observer = Observer()
    sslice.set_num_threads(8)
    limit_address_space(1500 * MIB)
    assert sslice.get_num_threads() == threads
    assert observer.large_call_is_right()
    force_threads(8)
    matrix = observer.x.reshape(2000, 2000)
    assert np.array_equal(sslice.square(matrix.T), matrix.T**2)
