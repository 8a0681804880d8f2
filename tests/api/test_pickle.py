import multiprocessing
import pickle
from pathlib import Path

import numpy as np
import pytest
from arrays import assert_same, noise
from ml_dtypes import bfloat16

from sslice import Plan, Tensor, _stored

STORED = Path(__file__).parents[1] / "stored"
PLAN = Plan((4, 5, 6), np.s_[-1, None, ..., 4:0:-2])


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
@pytest.mark.parametrize("dtype", ["f4", ">i2", "M8[s]", "u1,f8", bfloat16], ids=str)
@pytest.mark.parametrize("shape", [(), (0, 3), (30, 40)], ids=str)
def test_round_trip(protocol, dtype, shape):
    x = noise(np.random.default_rng(0), shape, dtype)
    loaded = pickle.loads(pickle.dumps(Tensor(x), protocol))
    assert_same(loaded, x)
    assert loaded.numpy().flags.writeable


@pytest.mark.parametrize("dtype", ["f4", bfloat16], ids=str)
def test_out_of_band_buffers_are_not_copied(dtype):
    t, buffers = Tensor(np.ones((100, 100), dtype)), []
    stream = pickle.dumps(t, 5, buffer_callback=buffers.append)
    assert len(stream) < 1000
    assert np.shares_memory(pickle.loads(stream, buffers=buffers).numpy(), t.numpy())


def test_version_1_still_loads():
    assert_same(
        pickle.loads((STORED / "tensor-v1.pickle").read_bytes()), np.arange(6, dtype="<i2").reshape(2, 3)
    )
    plan = pickle.loads((STORED / "plan-v1.pickle").read_bytes())
    assert (plan, plan.index) == (PLAN, PLAN.index)


def test_damaged_pickles_are_refused():
    for stream in (pickle.dumps(Tensor([1, 2]), 5), pickle.dumps(PLAN)):
        for length in range(len(stream)):
            with pytest.raises((pickle.UnpicklingError, EOFError)):
                pickle.loads(stream[:length])
    buffers = []
    stream = pickle.dumps(Tensor([1, 2]), 5, buffer_callback=buffers.append)
    with pytest.raises(ValueError):
        pickle.loads(stream, buffers=[buffers[0].raw()[:-1]])
    for dtype, shape in [("u2", (5,)), ("u2", (3,)), ("O", (1,)), ("u1", (-1,))]:
        with pytest.raises((TypeError, ValueError)):
            _stored.load_tensor_v1(np.ones(8, np.uint8), np.dtype(dtype), shape)


@pytest.mark.process
@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_multiprocessing(method):
    x = noise(np.random.default_rng(0), (2000, 2000), "u4")
    plan = Plan(x.shape, np.s_[::-1, 1:])
    expected = plan(x)
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert_same(pool.apply_async(plan, [Tensor(x)]).get(60), expected)
