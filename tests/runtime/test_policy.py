"""The thread policy, on simulated computers and a simulated clock."""

import itertools

import numpy as np
import pytest
from arrays import SEED, cases
from simulation import (
    KIB,
    MIB,
    MS,
    PAUSES,
    US,
    Computer,
    Load,
    Program,
    is_kept_in_cache,
    ratios,
    settings,
)


def lasting(serial_ns, bytes_per_ns=10, task=1):
    """A load that takes this long on one thread."""
    return Load(int(serial_ns * bytes_per_ns / 2), bytes_per_ns, task)


def run(loads, pause_ns, **computer):
    program = Program(Computer(**computer))
    for load in loads:
        program.pause(pause_ns)
        program.call(load)
    return program


@pytest.mark.parametrize("scene", PAUSES)
@pytest.mark.parametrize("cores", [2, 8, 64])
def test_it_is_near_the_best_fixed_count_and_never_much_slower_than_one_thread(cores, scene):
    every = settings(cores)
    for index in np.random.default_rng(SEED).permutation(len(every))[: len(cases(200))]:
        computer, load = every[index]
        of_best, of_one = ratios(computer, load, scene)
        assert of_best <= (1.65 if is_kept_in_cache(load, scene) else 1.3), (computer, load)
        assert of_one <= 1.1, (computer, load)


@pytest.mark.parametrize(("serial_us", "threads"), [(90, 1), (110, 2), (300, 3), (1000, 5), (5000, 11)])
def test_the_threads_of_a_lone_job(serial_us, threads):
    program = run([lasting(serial_us * US)] * 5, PAUSES["lone"], cores=64)
    assert program.counts[1:] == [threads] * 4


@pytest.mark.parametrize("pause_ns", PAUSES.values())
@pytest.mark.parametrize("saturating", [2, 12])
def test_a_job_that_is_bound_by_memory_does_not_get_every_core(pause_ns, saturating):
    program = run([Load(1024 * MIB)] * 20, pause_ns, cores=64, saturating=saturating)
    assert set(program.counts) == {12}


def test_a_job_that_is_bound_by_arithmetic_gets_every_core():
    program = run([Load(256 * MIB, bytes_per_ns=1)] * 5, PAUSES["lone"], cores=64, saturating=64)
    assert set(program.counts) == {64}


def test_no_job_gets_more_threads_than_it_has_tiles_left():
    program = run([Load(40 * KIB, bytes_per_ns=0.001)] * 2, PAUSES["lone"], cores=64)
    assert program.counts == [3, 5]


def test_a_lone_job_that_has_become_slow_is_shared_at_once():
    in_cache = Load(MIB, bytes_per_ns=100)
    from_memory = Load(MIB, bytes_per_ns=10)
    program = run([in_cache, in_cache, from_memory], PAUSES["lone"])
    assert program.counts == [1, 1, 2]


@pytest.mark.parametrize("serial_us", [5, 10, 30])
@pytest.mark.parametrize("pause_us", [1, 7])
def test_a_hot_loop_is_shared_once_it_has_paid_for_the_wake(serial_us, pause_us):
    program = run([lasting(serial_us * US, 110)] * 1000, pause_us * US)
    unshared = program.counts.index(2)
    assert 100 - serial_us <= (unshared + 1) * serial_us <= 100 + 2 * serial_us
    assert set(program.counts[unshared:]) == {2}


def test_short_jobs_with_pauses_between_them_stay_alone():
    program = run([lasting(30 * US)] * 100, 50 * US)
    assert set(program.counts) == {1}


@pytest.mark.parametrize("cores", [2, 8])
def test_a_hot_loop_of_jobs_that_differ_a_little_is_shared_without_samples(cores):
    sizes = np.random.default_rng(SEED).integers(400 * KIB, 600 * KIB, 500)
    program = run([Load(int(size), 20) for size in sizes], PAUSES["hot"], cores=cores)
    assert set(program.counts[100:]) == {cores}
    assert program.samples == 1


def test_a_quick_and_a_slow_job_of_one_size_are_both_shared():
    pair = [Load(MIB, 150, task=1), Load(MIB, 20, task=2)]
    program = run(pair * 500, PAUSES["hot"])
    assert set(program.counts[10:]) == {2}


def rests_after(losses_ms):
    """Return the milliseconds of work alone after each loss. A negative loss is a gain."""
    load = lasting(200 * US)
    program = Program(Computer())

    def call(stall_ns=0):
        program.pause(PAUSES["lone"])
        return program.call(load, stall_ns)

    call()
    gain_ns = load.serial_ns - call()
    rests = []
    for loss_ms in losses_ms:
        if loss_ms < 0:
            for _ in range(round(-loss_ms * MS / gain_ns)):
                call()
        else:
            call(stall_ns=loss_ms * MS + gain_ns)
        first = len(program.counts)
        call(stall_ns=gain_ns)  # each of these comes out even
        while program.counts[-1] == 1:
            call(stall_ns=gain_ns)
        rests.append((len(program.counts) - first) * load.serial_ns / MS)
    return rests


@pytest.mark.parametrize(
    ("losses", "rests"),
    [
        pytest.param([-4.5, 4], [0, 0], id="earlier gains excuse a loss"),
        pytest.param([30, -25, 60], [1, 0, 1], id="a stall now and then costs a few calls"),
        pytest.param([2, 2, 2, 9], [1, 16, 32, 100], id="lasting losses cost 16 times their length"),
        pytest.param([10, -1, 10, -1, 10], [1, 0, 16, 0, 100], id="small gains between them change nothing"),
    ],
)
def test_milliseconds_of_work_alone_after_sharing_has_lost(losses, rests):
    assert rests_after(losses) == pytest.approx(rests, abs=0.3)


@pytest.mark.parametrize("scene", PAUSES)
@pytest.mark.parametrize(("stall_us", "every"), [(300, 1), (4000, 1), (4000, 10)])
def test_workers_that_keep_losing_their_cores_cost_under_a_tenth(scene, stall_us, every):
    load = lasting(200 * US)
    program = Program(Computer())
    stalls = itertools.cycle([stall_us * US] + [0] * (every - 1))
    calls = 5000
    total_ns = 0
    for _ in range(calls):
        program.pause(PAUSES[scene])
        total_ns += program.call(load, next(stalls))
    assert total_ns < 1.1 * calls * load.serial_ns


def test_sharing_stops_if_the_caller_pays_more_to_read_the_result_than_it_gained():
    load = lasting(6 * US, 100)
    program = Program(Computer())
    for _ in range(10_000):
        program.call(load)
        program.pause(9 * US if program.counts[-1] > 1 else 2 * US)
    assert 0 < program.counts.count(2) < 1500
