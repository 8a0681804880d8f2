"""The cache follows use. Each test has a process of its own, since earlier use counts."""

import resource

import numpy as np
import pytest
from arrays import cases
from fresh import in_fresh_process
from process import limit_address_space, run_in_fork, status_bytes

import sslice

MIB = 1 << 20


def ones(nbytes):
    return sslice.copy(np.broadcast_to(np.uint8(1), (int(nbytes),)))


def cached():
    return sslice.memory().cached_bytes


def page_faults():
    return resource.getrusage(resource.RUSAGE_SELF).ru_minflt


def take(nbytes):
    """Return a result, and whether it came from the cache."""
    cached_before = cached()
    faults_before = page_faults()
    result = ones(nbytes)
    return result, page_faults() == faults_before and cached_before - cached() >= nbytes


def lift_limit():
    """The default depends on the machine's memory."""
    sslice.set_cache_limit(512 * MIB)


@pytest.mark.footprint
@pytest.mark.parametrize(("alive", "mib"), [(1, 46), (8, 4)])
@in_fresh_process()
def test_it_holds_twice_the_most_that_was_alive(alive, mib):
    lift_limit()
    before = status_bytes("VmRSS")
    for sizes in np.random.default_rng(0).uniform(0, mib * MIB, (20 + len(cases(40)), alive)):
        [ones(size) for size in sizes]
        assert cached() <= 2 * sslice.memory().peak_bytes + 65536
    grown = status_bytes("VmRSS") - before
    assert grown < 2.3 * sslice.memory().peak_bytes


@pytest.mark.long
@pytest.mark.footprint
@pytest.mark.parametrize(
    "batches",
    [
        [[3 * MIB]],
        [[size * MIB] for size in (8, 7, 6, 5, 3, 2, 1)],
        [[size * 1000] for size in (814, 858, 658, 708, 279)],
        [[size * 1000] for size in (902, 864, 229, 606, 809, 938)],
        [[5 * MIB], *[[100]] * 300],
        [[150_000] * 128],
        [[2 * MIB, 100_000], [3 * MIB], [MIB, MIB]],
    ],
)
@pytest.mark.parametrize("overlap", [False, True])
@in_fresh_process()
def test_loops_hit_it(batches, overlap):
    lift_limit()
    sslice.set_num_threads(1)
    rounds = 40 + len(cases(20))
    hits = []
    alive = []
    for batch in batches * rounds:
        taken = list(map(take, batch))
        hits += [hit for _, hit in taken]
        alive[:] = taken if overlap else []
        del taken
    worst_hit_rate = np.reshape(hits, (rounds, -1))[10:].mean(axis=0).min()
    assert worst_hit_rate > 0.9


@in_fresh_process()
def test_a_larger_buffer_goes_back_whole():
    lift_limit()
    for size in [8, 7, 6, 5, 4] * 3:
        assert ones(size * MIB).all()
    assert cached() // MIB == 8
    assert sslice.memory().bytes == 0


@pytest.mark.footprint
@in_fresh_process()
def test_results_that_stay_do_not_hoard_larger_buffers():
    lift_limit()
    before = status_bytes("VmRSS")
    kept = []
    for _ in range(30):
        ones(4 * MIB)
        kept.append(ones(2 * MIB))
    grown = status_bytes("VmRSS") - before
    assert grown < 1.5 * sslice.memory().bytes


@pytest.mark.parametrize("keep", [False, True])
@in_fresh_process()
def test_it_forgets_an_old_peak_and_results_that_stay(keep):
    lift_limit()
    results = [ones(MIB) for _ in range(16)]
    if not keep:
        results.clear()
    for size in np.random.default_rng(0).uniform(0, MIB, 3000):
        ones(size)
    assert cached() < 2.1 * MIB


@in_fresh_process()
def test_a_forked_child_reuses_none_of_its_parents_buffers():
    lift_limit()
    inherited = [ones(4 * MIB), ones(1000)]
    freed = [ones(16 * MIB), ones(1000)]
    del freed
    before = cached()

    def starts_empty():
        at_first = cached()
        inherited.clear()
        after_inherited = cached()
        ones(MIB)
        return (at_first, after_inherited, cached()) == (0, 0, MIB)

    run_in_fork(starts_empty)
    assert cached() == before > 16 * MIB


@pytest.mark.footprint
@pytest.mark.parametrize("limit_mib", [0, 512])
@in_fresh_process()
def test_a_result_that_fits_is_not_refused_for_its_rounding(limit_mib):
    sslice.set_num_threads(1)
    sslice.set_cache_limit(limit_mib * MIB)
    limit_address_space(129 * MIB + MIB // 2)
    assert ones(128 * MIB + 1)[-1] == 1
