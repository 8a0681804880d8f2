import contextlib
import gc
import os
import pickle
import sys

import numpy as np
import pytest
from arrays import cases
from fresh import in_fresh_process
from process import limit_address_space, status_bytes

import sslice
from sslice import Tensor

MIB = 1 << 20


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
@in_fresh_process()
def test_resident_memory_returns():
    t = Tensor(np.ones(64 * MIB, np.uint8))
    before = status_bytes("VmRSS")
    for size in 2 ** np.random.default_rng(0).uniform(10, 26, len(cases(1000))):
        t[: int(size)]
    assert status_bytes("VmRSS") - before < sslice.config().cache_limit + 32 * MIB
    sslice.empty_cache()
    assert status_bytes("VmRSS") - before < 32 * MIB


@pytest.mark.footprint
@in_fresh_process()
def test_running_out_of_memory_empties_the_cache_then_raises():
    sslice.set_cache_limit(1 << 30)
    result_of(128 * MIB)
    limit_address_space(32 * MIB)
    assert result_of(96 * MIB).numpy().all()  # fits only in the cached block's place
    with pytest.raises(MemoryError):
        result_of(512 * MIB)
    assert sslice.memory().bytes == 0
    assert sslice.memory().cached_bytes == 0
    assert result_of(MIB)[-1].item() == 1


@pytest.mark.footprint
@in_fresh_process()
def test_a_slice_of_a_huge_memory_map_touches_only_its_pages():
    rows = 2 * os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // MIB
    np.memmap("sparse", np.uint8, "w+", shape=(rows, MIB))[-1, -1] = 7
    before = status_bytes("VmRSS")
    t = Tensor(np.memmap("sparse", np.uint8, "r", shape=(rows, MIB)))
    assert t[:: -rows // 2, -2:].tolist() == [[0, 7], [0, 0]]
    assert status_bytes("VmRSS") - before < 16 * MIB


@pytest.mark.footprint
@in_fresh_process()
def test_a_million_calls_leak_nothing():
    x = np.arange(12.0).reshape(3, 4)
    out = np.empty((3, 4))
    index = (slice(1, None), 2)
    big = 2**70
    t = Tensor(x)
    plan = sslice.Plan(x.shape, index)
    swapped = x.astype(">f8")
    calls = [
        lambda: t[index].numpy(),
        lambda: t.slice([1], (1,)),
        lambda: t.square(out=out),
        lambda: plan(x),
        lambda: t.strided_slice([0], [2], [1]),
        lambda: sslice.copy(out[::-1], out=out),
        lambda: t.reshape(-1),
        lambda: t.slice([big]),
        lambda: sslice.square(swapped),
        lambda: sslice.Tensor(x.T),
        lambda: memoryview(t),
        t.__dlpack__,
        lambda: pickle.loads(pickle.dumps(t)),
        lambda: np.from_dlpack(t),
        lambda: t[9],
        lambda: t.square(out=x.T),
        lambda: plan(out.T),
        lambda: sslice.Tensor(x.T, copy=False),
        lambda: t[1.5],
        lambda: sslice.Plan(x.shape, big),
    ]

    def run(rounds):
        for call in calls:
            for _ in rounds:
                with contextlib.suppress(IndexError, TypeError, ValueError):
                    call()
        watched = (x, out, index, big, t, plan, swapped.dtype, x.dtype, None)
        return [sys.getrefcount(item) for item in watched], sslice.memory()[:2], status_bytes("VmRSS")

    references_before, live_before, resident_before = run(range(1000))
    references, live, resident = run(cases(50_000))
    assert np.abs(np.subtract(references, references_before)).max() < 100
    assert live == live_before
    assert resident - resident_before < MIB // 2
