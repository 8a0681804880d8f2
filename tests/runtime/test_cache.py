"""The cache follows use. Each test has a process of its own, since earlier use counts."""

import pytest

PRELUDE = """
        import resource, numpy as np, sslice
        from process import *
        MIB, rng = 1 << 20, np.random.default_rng(0)
        sslice.set_cache_limit(512 * MIB)
        ones = lambda nbytes: sslice.copy(np.broadcast_to(np.uint8(1), (int(nbytes),)))
        cached = lambda: sslice.memory().cached_bytes

        def take(nbytes):
            # Also whether it came from the cache.
            before = cached(), resource.getrusage(resource.RUSAGE_SELF).ru_minflt
            result = ones(nbytes)
            faults = resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before[1]
            return result, before[0] - cached() >= nbytes and not faults
"""


@pytest.mark.footprint
@pytest.mark.parametrize(("alive", "mib"), [(1, 46), (8, 4)])
def test_it_holds_twice_the_most_that_was_alive(python, alive, mib):
    script = f"""
        before = status_bytes("VmRSS")
        for sizes in rng.uniform(0, {mib} * MIB, (60, {alive})):
            [ones(size) for size in sizes]
            assert cached() <= 2 * sslice.memory().peak_bytes + 65536
        print((status_bytes("VmRSS") - before) / sslice.memory().peak_bytes)
    """
    assert float(python(PRELUDE + script)) < 2.3


@pytest.mark.footprint
@pytest.mark.parametrize(
    "batches",
    [
        "[[3 * MIB]]",
        "[[size * MIB] for size in (8, 7, 6, 5, 3, 2, 1)]",
        "[[size * 1000] for size in (814, 858, 658, 708, 279)]",
        "[[size * 1000] for size in (902, 864, 229, 606, 809, 938)]",
        "[[5 * MIB], *[[100]] * 300]",
        "[[150_000] * 128]",
        "[[2 * MIB, 100_000], [3 * MIB], [MIB, MIB]]",
    ],
)
@pytest.mark.parametrize("overlap", [False, True])
def test_loops_hit_it(python, batches, overlap):
    script = f"""
        sslice.set_num_threads(1)
        hits = []
        for batch in {batches} * 60:
            taken = list(map(take, batch))
            hits += [hit for _, hit in taken]
            alive, taken = taken if {overlap} else None, None
        print(np.reshape(hits, (60, -1))[10:].mean(axis=0).min())
    """
    assert float(python(PRELUDE + script)) > 0.9


def test_a_larger_buffer_goes_back_whole(python):
    script = """
        for size in [8, 7, 6, 5, 4] * 3:
            assert np.asarray(ones(size * MIB)).all()
        print(cached() // MIB, sslice.memory().bytes)
    """
    assert python(PRELUDE + script) == "8 0"


@pytest.mark.footprint
def test_results_that_stay_do_not_hoard_larger_buffers(python):
    script = """
        before, kept = status_bytes("VmRSS"), []
        for _ in range(30):
            ones(4 * MIB)
            kept.append(ones(2 * MIB))
        print((status_bytes("VmRSS") - before) / sslice.memory().bytes)
    """
    assert float(python(PRELUDE + script)) < 1.5


@pytest.mark.parametrize("keep", [False, True])
def test_it_forgets_an_old_peak_and_results_that_stay(python, keep):
    script = f"""
        results = [ones(MIB) for _ in range(16)]
        results = results if {keep} else None
        for size in rng.uniform(0, MIB, 3000):
            ones(size)
        print(cached() / MIB)
    """
    assert float(python(PRELUDE + script)) < 2.1


def test_a_forked_child_reuses_none_of_its_parents_buffers(python):
    script = """
        inherited = [ones(4 * MIB), ones(1000)]
        ones(16 * MIB), ones(1000)
        before = cached()

        def starts_empty():
            at_first = cached()
            inherited.clear()
            after_inherited = cached()
            ones(MIB)
            return (at_first, after_inherited, cached()) == (0, 0, MIB)

        run_in_fork(starts_empty)
        print(cached() == before > 16 * MIB)
    """
    assert python(PRELUDE + script) == "True"


@pytest.mark.footprint
@pytest.mark.parametrize("limit_mib", [0, 512])
def test_a_result_that_fits_is_not_refused_for_its_rounding(python, limit_mib):
    script = f"""
        sslice.set_num_threads(1)
        sslice.set_cache_limit({limit_mib} * MIB)
        limit_address_space(129 * MIB + MIB // 2)
        print(np.asarray(ones(128 * MIB + 1))[-1])
    """
    assert python(PRELUDE + script) == "1"
