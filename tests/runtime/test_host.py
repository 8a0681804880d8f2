"""The workers do no harm to the process around them."""

from functools import partial

import pytest
from scripts import PRELUDE, needs_two_threads
from threadpoolctl import threadpool_info

pytestmark = needs_two_threads
needs_libgomp = pytest.mark.skipif(
    any(pool["prefix"] == "libomp" for pool in threadpool_info()), reason="LLVM's runtime keeps its workers"
)


@pytest.fixture
def python(python):
    """One worker on any machine, unless more are forced."""
    return partial(python, OMP_NUM_THREADS="2")


@needs_libgomp
def test_no_openmp_worker_outlives_a_burst(python):
    script = """
        force_threads(5)
        most = len(threads_during(lambda: [sslice.square(x) for _ in range(50)]))
        print(most >= 4, eventually(lambda: started() == 1))
    """
    assert python(PRELUDE + script) == "True True"


@pytest.mark.frameworks
@pytest.mark.parametrize("imports", ["sslice, torch", "torch, sslice"])
def test_the_pool_of_torch_still_spins_after_our_calls(python, imports):
    pytest.importorskip("torch")
    script = """
        import resource
        a = torch.ones(100_000)

        def sleeps():
            before = resource.getrusage(resource.RUSAGE_SELF).ru_nvcsw
            for _ in range(200):
                torch.add(a, a)
            return resource.getrusage(resource.RUSAGE_SELF).ru_nvcsw - before

        fewest_sleeps = lambda: min(sleeps() for _ in range(3))
        before = fewest_sleeps()
        assert works()
        force_threads(os.cpu_count() + 1)
        assert works()
        print(eventually(lambda: fewest_sleeps() < before + 20))
    """
    assert python(f"        import {imports}" + PRELUDE + script) == "True"


@needs_libgomp
@pytest.mark.parametrize("forced", [0, 5])
def test_no_worker_is_alive_at_a_fork(python, forced):
    script = f"""
        import warnings
        force_threads({forced})
        left = []
        os.register_at_fork(after_in_parent=lambda: left.append(started()))
        with warnings.catch_warnings(record=True, action="always") as warned:  # from Python 3.12
            for pause in [0, 0.002] * 10:
                sslice.square(x)
                assert started()
                time.sleep(pause)
                run_in_fork(lambda: True)
        print(set(left), warned)
    """
    assert python(PRELUDE + script) == "{0} []"


def test_workers_block_signals_but_not_their_own_faults(python):
    script = """
        import signal
        assert works()
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(0.05)
        assert signal.sigwait([signal.SIGTERM]) == signal.SIGTERM
        (leader,) = workers()
        blocks = lambda thread, number: int(thread_status(thread, "SigBlk"), 16) >> number - 1 & 1
        force_threads(4)
        calls = lambda: [sslice.square(x) for _ in range(30)]
        print(set(threads_during(calls, lambda thread: blocks(thread, signal.SIGINT))))
        print(eventually(lambda: not blocks(leader, signal.SIGBUS)))
    """
    assert python(PRELUDE + script).split() == ["{1}", "True"]


@pytest.mark.parametrize(
    "lower", ["os.nice(5)", "os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))"]
)
def test_workers_do_not_take_the_first_callers_priority(python, lower):
    script = f"""
        priority = lambda thread: (os.sched_getscheduler(thread), os.getpriority(os.PRIO_PROCESS, thread))

        def in_the_background():
            {lower}
            return works(), sslice.get_num_threads()

        print(*run_in_thread(in_the_background), started())
        print(works(), [priority(worker) == priority(0) for worker in workers()])
    """
    assert python(PRELUDE + script).splitlines() == ["True 1 0", "True [True]"]


def test_workers_follow_the_priority_of_the_process(python):
    script = """
        assert works()
        nice = os.nice(3)

        def follow():
            with contextlib.suppress(OSError):  # the old worker has just ended
                return works() and [os.getpriority(os.PRIO_PROCESS, worker) for worker in workers()] == [nice]

        print(eventually(follow))
    """
    assert python(PRELUDE + script) == "True"


@pytest.mark.parametrize("caller", ["run_in_thread(pinned)", "pinned()"])
def test_workers_do_not_take_the_first_callers_affinity(python, caller):
    script = f"""
        cpus = os.sched_getaffinity(0)
        sslice.set_num_threads(2)

        def pinned():
            os.sched_setaffinity(0, [min(cpus)])
            return works() and os.sched_getaffinity(0) == {{min(cpus)}}

        assert {caller}
        os.sched_setaffinity(0, cpus)
        (worker,) = workers()
        print(eventually(lambda: works() and os.sched_getaffinity(worker) == cpus))
    """
    assert python(PRELUDE + script) == "True"


def test_workers_are_not_bound_to_the_main_threads_place(python):
    script = """
        assert works() and len(os.sched_getaffinity(0)) == 1
        (worker,) = workers()
        print(eventually(lambda: len(os.sched_getaffinity(worker)) > 1))
    """
    assert python(PRELUDE + script, OMP_PROC_BIND="true", OMP_PLACES="threads") == "True"
