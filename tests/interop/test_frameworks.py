"""Exchange with the real torch, JAX and TensorFlow."""

import numpy as np
import pytest
from arrays import assert_same
from ml_dtypes import bfloat16

import sslice
from sslice import Plan, Tensor

pytestmark = pytest.mark.frameworks
DTYPES = ["float32", "float16", "bfloat16", "int8", "bool", "complex64"]
X = np.arange(12).reshape(3, 4)


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


def address(tensor):
    return tensor.numpy().ctypes.data


@pytest.mark.parametrize("dtype", [*DTYPES, "float8_e4m3fn"])
def test_torch_shares_memory_both_ways(torch, dtype):
    original = torch.tensor(X).to(getattr(torch, dtype))
    assert address(Tensor(original)) == original.data_ptr()
    result = Tensor(original.T).strided_slice([0], [0], [-3], 1, 1)
    assert_same(result, X.astype(dtype).T[::-3])
    if dtype.startswith("float8") and torch.__version__ < "2.10":
        pytest.skip("this torch has no float8 in its DLPack")
    back = torch.from_dlpack(result)
    assert (back.data_ptr(), back.dtype) == (address(result), original.dtype)


@pytest.mark.parametrize("dtype", DTYPES)
def test_jax_shares_memory_both_ways(dtype):
    jnp = pytest.importorskip("jax.numpy")
    original = jnp.asarray(X, dtype)
    assert address(Tensor(original)) == original.unsafe_buffer_pointer()
    result = Tensor(original)[::-1]
    back = jnp.from_dlpack(result)
    assert back.unsafe_buffer_pointer() == address(result)
    assert_same(np.asarray(back), X.astype(dtype)[::-1])
    with pytest.raises(ValueError, match="read-only"):
        sslice.copy(result, out=original)


@pytest.mark.parametrize("dtype", DTYPES)
def test_tensorflow_shares_memory_both_ways(dtype):
    tf = pytest.importorskip("tensorflow")
    result = Tensor(tf.constant(X.astype(dtype)))[::-1]
    back = tf.experimental.dlpack.from_dlpack(result.__dlpack__())
    assert_same(back.numpy(), X.astype(dtype)[::-1])
    assert address(Tensor(back)) == address(result)


def test_tensorflow_survives_misaligned_data_and_gives_variables_and_strings():
    tf = pytest.importorskip("tensorflow")
    off_line = Tensor(sslice.copy(np.arange(65, dtype="f4"))[1:])
    assert float(tf.reduce_sum(tf.experimental.dlpack.from_dlpack(off_line.__dlpack__()))) == 2080
    assert sslice.square(tf.Variable([2.0])).tolist() == [4]
    with pytest.raises(TypeError):
        Tensor(tf.constant(["a"]))


def test_torch_as_out_and_as_indices(torch):
    batch = torch.zeros(2, 4, 3, dtype=torch.bfloat16)
    out = batch[1].T
    assert sslice.square(X.astype(bfloat16), out=out) is out
    assert batch[1].tolist() == (X * X).T.tolist() and not batch[0].any()
    assert Tensor(X).slice(torch.tensor([1, 2]), [torch.tensor(1), 1]).tolist() == [[6]]
    with pytest.raises(TypeError, match="integer"):
        Tensor(X)[torch.tensor(True)]
    assert torch.from_numpy(sslice.copy(X[None][::-1])).tolist() == [X.tolist()]
    assert Tensor(torch.empty(0, 3))[::-1].shape == (0, 3)


def test_lazy_signs_are_resolved(torch):
    z = torch.tensor([1 + 2j, 3 - 4j])
    assert Tensor(z.conj().imag).tolist() == [-2, 4]
    assert Tensor(z.conj()).tolist() == [1 - 2j, 3 + 4j]
    with pytest.raises(ValueError, match="other sign"):
        sslice.copy(np.zeros(2, "f4"), out=z.conj().imag)
    with pytest.raises(ValueError, match="copy=False"):
        Tensor(z.conj(), copy=False)


def test_torch_tensors_that_we_cannot_take(torch):
    with pytest.raises(TypeError, match=r"\.detach\(\)"):
        Tensor(torch.ones(2, requires_grad=True))
    with pytest.raises(TypeError, match=r"\.cpu\(\)"):
        Tensor(torch.ones(2, device="meta"))
    with pytest.raises(TypeError):
        Tensor(torch.ones(2).to_sparse())


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_a_wrapped_torch_tensor_cannot_be_resized(torch, dtype):
    original = torch.ones(2, dtype=getattr(torch, dtype))
    wrapped = Tensor(original)
    with pytest.raises(RuntimeError, match="resiz"):
        original.resize_(100_000)
    assert wrapped.tolist() == [1, 1]


@pytest.mark.usefixtures("no_collection")
def test_an_export_outlives_its_source(torch):
    before = sslice.memory().bytes
    exported = torch.from_dlpack(Tensor(X)[::-1])
    Tensor(X)[:]
    assert exported.tolist() == X[::-1].tolist()
    del exported
    assert sslice.memory().bytes == before


def test_subnormals_are_kept_when_torch_flushes_them(torch):
    x = np.full(4_000_000, 1e-20, np.float32)
    expected = x * x
    torch.set_flush_denormal(True)
    try:
        result = sslice.square(x)
    finally:
        torch.set_flush_denormal(False)
    assert_same(result, expected)


@pytest.mark.process
@pytest.mark.filterwarnings("ignore:.*fork")
def test_data_loader_workers(torch):
    x = np.arange(4_000_000, dtype=np.int32).reshape(2000, 2000)
    plan = Plan(x.shape, np.s_[::-1])
    expected = plan(x)
    loader = torch.utils.data.DataLoader([x] * 2, batch_size=None, collate_fn=plan, num_workers=2, timeout=60)
    assert [np.array_equal(result, expected) for result in loader] == [True, True]


@pytest.mark.parametrize("imports", ["sslice, torch", "torch, sslice", "torch"])
def test_threads_beside_torch_and_after_a_fork(torch, python, imports):
    script = f"""
        import {imports}
        import numpy as np
        from process import run_in_fork
        x = np.arange(4_000_000, dtype=np.int32)

        def works():
            import sslice
            return np.array_equal(sslice.square(x), x * x)

        for _ in range(2):
            assert np.array_equal(torch.from_numpy(x).square(), x * x)
            assert {imports == "torch"} or works()
        run_in_fork(works)
        print("done")
    """
    assert python(script) == "done"
