"""The workers do no harm to the process around them."""

import contextlib
import os
import resource
import signal
import time
import warnings
from importlib.util import find_spec

import pytest
from arrays import cases
from fresh import in_fresh_process
from process import eventually, run_in_fork, run_in_thread, thread_status, threads_during
from workers import LONE_TICK_NS, Observer, needs_two_threads, uses_libgomp

import sslice
from sslice._runtime.threads import force_threads

pytestmark = needs_two_threads
needs_libgomp = pytest.mark.skipif(not uses_libgomp(), reason="LLVM's runtime keeps its workers")

# There is one worker on any machine, unless more are forced.
with_one_worker = in_fresh_process(OMP_NUM_THREADS="2")


@needs_libgomp
@with_one_worker
def test_no_openmp_worker_outlives_a_burst():
    observer = Observer()
    force_threads(5)
    assert eventually(lambda: len(threads_during(observer.large_call_is_right)) >= 4)
    assert eventually(lambda: not observer.workers())


@pytest.mark.frameworks
@pytest.mark.skipif(not find_spec("torch"), reason="needs torch")
@pytest.mark.parametrize("first_import", ["sslice", "torch"])
@with_one_worker
def test_the_pool_of_torch_still_spins_after_our_calls(first_import):
    import torch

    a = torch.ones(100_000)
    operations = 30 + len(cases(170))

    def sleeps():
        before = resource.getrusage(resource.RUSAGE_SELF).ru_nvcsw
        for _ in range(operations):
            torch.add(a, a)
        return resource.getrusage(resource.RUSAGE_SELF).ru_nvcsw - before

    sleeps_before = min(sleeps(), sleeps())
    observer = Observer()
    assert observer.large_call_is_right()
    force_threads(min(os.cpu_count() + 1, 64))
    assert observer.large_call_is_right()
    assert eventually(lambda: not observer.workers() or not uses_libgomp())
    assert eventually(lambda: sleeps() < sleeps_before + operations // 10)
    run_in_fork(observer.large_call_is_right)


@needs_libgomp
@pytest.mark.parametrize("forced", [0, 5])
@with_one_worker
def test_no_worker_is_alive_at_a_fork(forced):
    observer = Observer()
    force_threads(forced)
    alive_at_forks = set()
    os.register_at_fork(after_in_parent=lambda: alive_at_forks.update(observer.workers()))
    with warnings.catch_warnings(record=True, action="always") as warned:
        for pause in [0, 0.002] * (1 + len(cases(9))):
            sslice.square(observer.x)
            assert forced or observer.workers()  # forced workers always start, and may be gone by now
            if pause:
                time.sleep(pause)
            run_in_fork(lambda: True)
    assert not alive_at_forks
    assert not warned or len(observer.at_first) > 1  # Python also warns of a sanitizer's own thread.


def blocks(thread, signal_number):
    mask = int(thread_status(thread, "SigBlk"), 16)
    if thread_status(thread, "Threads") == "0":  # the kernel has already dropped its mask
        raise ProcessLookupError(thread)
    return bool(mask >> (signal_number - 1) & 1)


@with_one_worker
def test_workers_block_signals_but_not_their_own_faults():
    observer = Observer()
    assert observer.large_call_is_right()
    (leader,) = observer.workers()
    assert eventually(lambda: not blocks(leader, signal.SIGBUS))  # a thread that is starting blocks all

    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
    os.kill(os.getpid(), signal.SIGTERM)  # which would end the process if the leader could take it
    assert signal.sigwait([signal.SIGTERM]) == signal.SIGTERM

    force_threads(4)
    seen = {}

    def describe(worker):
        return worker, blocks(worker, signal.SIGINT)

    def has_seen_openmp_workers():
        seen.update(threads_during(observer.large_call_is_right, describe))
        return len(seen) >= 2

    assert eventually(has_seen_openmp_workers)
    assert all(seen.values())


def priority(thread):
    return os.sched_getscheduler(thread), os.getpriority(os.PRIO_PROCESS, thread)


CAN_BE_NICER = pytest.mark.skipif(os.nice(0) == 19, reason="the nice value is already at its highest")


@pytest.mark.parametrize("lowered", [pytest.param("nice value", marks=CAN_BE_NICER), "policy"])
@with_one_worker
def test_workers_do_not_take_the_first_callers_priority(lowered):
    observer = Observer()

    def call_in_the_background():
        if lowered == "nice value":
            os.nice(5)
        else:
            os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))
        assert observer.large_call_is_right()
        assert sslice.get_num_threads() == 1

    run_in_thread(call_in_the_background)
    assert not observer.workers()
    assert observer.large_call_is_right()
    (worker,) = observer.workers()
    assert priority(worker) == priority(0)


@with_one_worker
def test_workers_follow_the_priority_of_the_process():
    observer = Observer(LONE_TICK_NS)  # a caller is met anew only after a pause
    assert observer.large_call_is_right()
    os.nice(3)

    def the_worker_has_followed():
        assert observer.large_call_is_right()
        with contextlib.suppress(OSError):  # the old worker has just ended
            return [priority(worker) for worker in observer.workers()] == [priority(0)]

    assert eventually(the_worker_has_followed)


@pytest.mark.parametrize("caller", ["another thread", "the main thread"])
@with_one_worker
def test_workers_do_not_take_the_first_callers_affinity(caller):
    observer = Observer()
    cpus = os.sched_getaffinity(0)
    sslice.set_num_threads(2)

    def call_while_pinned():
        os.sched_setaffinity(0, [min(cpus)])
        assert observer.large_call_is_right()
        assert os.sched_getaffinity(0) == {min(cpus)}

    if caller == "another thread":
        run_in_thread(call_while_pinned)
    else:
        call_while_pinned()
    os.sched_setaffinity(0, cpus)
    (worker,) = observer.workers()
    assert eventually(lambda: observer.large_call_is_right() and os.sched_getaffinity(worker) == cpus)


@in_fresh_process(OMP_NUM_THREADS="2", OMP_PROC_BIND="true", OMP_PLACES="threads")
def test_workers_are_not_bound_to_the_main_threads_place():
    observer = Observer()
    force_threads(2)  # so that the worker has opened its region, where OpenMP binds it
    assert observer.large_call_is_right()
    assert len(os.sched_getaffinity(0)) == 1
    (worker,) = observer.workers()
    assert eventually(lambda: len(os.sched_getaffinity(worker)) > 1)
    assert sslice.get_num_threads() == 2
