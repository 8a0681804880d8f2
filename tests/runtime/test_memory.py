import gc

import numpy as np
import pytest

import sslice
from sslice import Tensor


@pytest.fixture
def empty_cache():
    limit = sslice.config().cache_limit
    gc.collect()
    sslice.empty_cache()
    yield
    sslice.set_cache_limit(limit)


def result_of(nbytes):
    return Tensor(np.broadcast_to(np.uint8(1), (nbytes,)), copy=True)


def test_counts_are_exact(empty_cache):
    tensors, nbytes, *_ = sslice.memory()
    wrapped = Tensor(np.ones(1000, np.uint8))
    assert sslice.memory()[:2] == (tensors + 1, nbytes)
    result = wrapped[1:]
    assert sslice.memory()[:2] == (tensors + 2, nbytes + 999)
    assert sslice.memory().peak_bytes >= nbytes + 999
    view = result.reshape(3, -1).numpy()
    del wrapped, result
    assert sslice.memory().bytes == nbytes + 999
    del view
    assert sslice.memory()[:2] == (tensors, nbytes)


@pytest.mark.parametrize("nbytes", [100, 3_000_000])
def test_a_freed_buffer_serves_a_result_of_nearly_the_same_size(empty_cache, nbytes):
    address = np.asarray(result_of(nbytes)).ctypes.data
    assert nbytes <= sslice.memory().cached_bytes <= nbytes * 1.125 + 64
    result = result_of(nbytes - 1)
    assert (np.asarray(result).ctypes.data, sslice.memory().cached_bytes) == (address, 0)


def test_the_cache_keeps_to_its_limit(empty_cache):
    assert sslice.config().cache_limit <= 512 << 20
    sslice.set_cache_limit(100_000)
    for nbytes in range(0, 200_000, 997):
        result_of(nbytes)
        assert sslice.memory().cached_bytes <= 100_000
    assert sslice.memory().cached_bytes > 0
    sslice.set_cache_limit(0)
    result_of(10)
    assert sslice.memory().cached_bytes == 0


def test_more_freed_buffers_than_the_cache_has_slots(empty_cache):
    for _ in range(2):
        results = [Tensor([i]) for i in range(1000)]
        assert [result.item() for result in results] == list(range(1000))
        del results


@pytest.mark.footprint
def test_resident_memory_returns(python):
    script = """
        import numpy as np, sslice
        from process import status_bytes
        t = sslice.Tensor(np.ones(64 << 20, np.uint8))
        before = status_bytes("VmRSS")
        for size in 2 ** np.random.default_rng(0).uniform(10, 26, 1000):
            t[: int(size)]
        assert status_bytes("VmRSS") - before < sslice.config().cache_limit + (32 << 20)
        sslice.empty_cache()
        print((status_bytes("VmRSS") - before) >> 20)
    """
    assert int(python(script)) < 32


@pytest.mark.footprint
def test_running_out_of_memory_empties_the_cache_then_raises(python):
    script = """
        import numpy as np, pytest, sslice
        from process import limit_address_space
        ones = lambda mib: sslice.copy(np.broadcast_to(np.uint8(1), (mib << 20,)))
        sslice.set_cache_limit(1 << 30)
        ones(128)
        limit_address_space(32 << 20)
        assert ones(96).all()  # fits only in the cached block's place
        with pytest.raises(MemoryError):
            ones(512)
        print(sslice.memory().bytes, sslice.memory().cached_bytes, ones(1)[-1].item())
    """
    assert python(script) == "0 0 1"


@pytest.mark.footprint
def test_a_slice_of_a_huge_memory_map_touches_only_its_pages(python):
    script = """
        import os, numpy as np, sslice
        from process import status_bytes
        rows = 2 * os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") >> 20
        np.memmap("sparse", np.uint8, "w+", shape=(rows, 1 << 20))[-1, -1] = 7
        before = status_bytes("VmRSS")
        t = sslice.Tensor(np.memmap("sparse", np.uint8, "r", shape=(rows, 1 << 20)))
        assert t[:: -rows // 2, -2:].tolist() == [[0, 7], [0, 0]]
        print((status_bytes("VmRSS") - before) >> 20)
        os.remove("sparse")
    """
    assert int(python(script)) < 16


@pytest.mark.footprint
def test_a_million_calls_leak_nothing(python):
    script = """
        import pickle, sys, numpy as np, sslice
        from process import status_bytes
        x, out, index, big = np.arange(12.0).reshape(3, 4), np.empty((3, 4)), (slice(1, None), 2), 2**70
        t, plan, swapped = sslice.Tensor(x), sslice.Plan(x.shape, index), x.astype(">f8")
        calls = [
            lambda: t[index].numpy(), lambda: t.slice([1], (1,)), lambda: t.square(out=out), lambda: plan(x),
            lambda: t.strided_slice([0], [2], [1]), lambda: sslice.copy(out[::-1], out=out),
            lambda: t.reshape(-1), lambda: t.slice([big]),
            lambda: sslice.square(swapped), lambda: sslice.Tensor(x.T), lambda: memoryview(t), t.__dlpack__,
            lambda: pickle.loads(pickle.dumps(t)), lambda: np.from_dlpack(t), lambda: t[9],
            lambda: t.square(out=x.T), lambda: plan(out.T), lambda: sslice.Tensor(x.T, copy=False),
            lambda: t[1.5], lambda: sslice.Plan(x.shape, big),
        ]

        def run(rounds):
            for call in calls:
                for _ in range(rounds):
                    try:
                        call()
                    except (IndexError, TypeError, ValueError):
                        pass
            watched = (x, out, index, big, t, plan, swapped.dtype, x.dtype, None)
            return [sys.getrefcount(item) for item in watched], sslice.memory()[:2], status_bytes("VmRSS")

        before, after = run(1000), run(50_000)
        assert np.abs(np.subtract(before[0], after[0])).max() < 100 and before[1] == after[1], (before, after)
        print((after[2] - before[2]) >> 10)
    """
    assert int(python(script)) < 512
