"""torch tensors as inputs, results and `out`."""

import threading

import numpy as np
import pytest
from arrays import CALLS, arange, assert_same

import sslice
from sslice import Plan, Tensor, dialects

torch = pytest.importorskip("torch")
pytestmark = [
    pytest.mark.frameworks,
    pytest.mark.filterwarnings("ignore:.*(experimental|prototype|deprecated)"),
]
DTYPES = sorted(
    {
        value
        for value in vars(torch).values()
        if isinstance(value, torch.dtype) and "torch.q" not in str(value)
    },
    key=str,
)


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize("hold", [torch.clone, lambda x: torch.nn.Parameter(x.T.contiguous().T, False)])
@pytest.mark.usefixtures("no_collection")
def test_torch_in_torch_out(name, hold):
    call, reference = CALLS[name]
    x = hold(torch.tensor(arange(3, 4)))
    before = sslice.memory().bytes
    result = call(x)
    assert type(result) is torch.Tensor and result.is_contiguous() and result.data_ptr() % 64 == 0
    assert sslice.memory().bytes == before + result.nbytes
    assert_same(result, reference(arange(3, 4)))
    del result
    assert sslice.memory().bytes == before


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_dtype_slices(dtype):
    bits = torch.randint(2 if dtype == torch.bool else 256, (3, 4, dtype.itemsize), dtype=torch.uint8)
    x, plan = bits.reshape(3, -1).view(dtype), Plan((3, 4), np.s_[::-1, 1:])
    out = torch.zeros(3, 3 * dtype.itemsize, dtype=torch.uint8).view(dtype)
    for result in (plan(x), plan(x, out=out)):
        assert result.dtype == dtype
        assert torch.equal(result.view(torch.uint8), bits.flip(0)[:, 1:].reshape(3, -1))


@pytest.mark.skipif(not hasattr(torch, "int4"), reason="needs a torch with int4")
def test_dtypes_of_one_size_are_told_apart():
    zeros = torch.zeros(2, dtype=torch.uint8)
    for other in (torch.uint8, torch.int4, torch.float8_e5m2):
        with pytest.raises(TypeError, match="out has dtype"):
            sslice.copy(zeros.view(torch.uint4), out=zeros.view(other))
    with pytest.raises(TypeError, match="only a torch tensor can hold it"):
        Tensor(zeros.view(torch.uint4))


def test_rank_0_empty_and_expanded_tensors():
    for x in (torch.tensor(3.0), torch.empty(0, 3), torch.empty(2, 0), torch.arange(3).expand(2, 3)):
        assert torch.equal(sslice.square(x), x * x) and sslice.copy(x).stride() == x.contiguous().stride()
    assert torch.equal(
        dialects.Reshape([-1])(torch.eye(2, dtype=torch.bfloat16)), torch.eye(2).bfloat16().ravel()
    )


def test_lazy_signs_are_resolved_in_the_result():
    z = torch.tensor([1 + 2j, 3 - 4j])
    assert sslice.copy(z.conj()).tolist() == [1 - 2j, 3 + 4j]
    assert sslice.copy(z.conj().imag).tolist() == [-2, 4]


def freed():
    x = torch.ones(4)
    x.untyped_storage().resize_(0)
    return x


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: torch.ones(2, requires_grad=True), r"\.detach\(\)"),
        (lambda: torch.nn.Parameter(torch.ones(2)), r"\.detach\(\)"),
        (lambda: torch.ones(2, device="meta"), r"\.cpu\(\)"),
        (lambda: torch.ones(2).to_sparse(), "dense"),
        (lambda: torch.nested.nested_tensor([torch.ones(1), torch.ones(2)]), "dense"),
        (lambda: torch.masked.masked_tensor(torch.ones(1), torch.tensor([False])), "dense"),
        (lambda: torch.quantize_per_tensor(torch.ones(2), 0.5, 0, torch.qint8), "dequantize"),
        (freed, "no memory"),
    ],
)
def test_tensors_without_plain_values_are_refused(make, message):
    with pytest.raises(TypeError, match=message):
        sslice.copy(make())
    with pytest.raises(TypeError, match=message):
        sslice.copy(torch.ones(2), out=make())


@pytest.mark.parametrize(
    "use",
    [
        sslice.copy,
        lambda x: sslice.square(x, out=x),
        lambda x: sslice.slice(arange(3, 3), x[0]),
        lambda x: Tensor(x.T),
        lambda x: Tensor(x, copy=True),
        lambda x: Tensor(x, np.float32),
        dialects.onnx.Slice([0], [1]),
    ],
)
def test_a_call_that_keeps_no_reference_leaves_the_tensor_resizable(use):
    x = torch.ones(2, 2, dtype=torch.int64)
    use(x)
    assert x.resize_(100_000).shape == (100_000,)


def test_an_input_that_is_resized_while_out_is_read():
    x = torch.ones(4)

    class Meddler:
        def __dlpack_device__(self):
            x.resize_(1_000_000).fill_(2).resize_(4)
            return 1, 0

        __dlpack__ = (written := np.zeros(4, "f4")).__dlpack__

    assert sslice.copy(x, out=Meddler()).written.tolist() == [2] * 4


def test_an_input_outlives_another_threads_set():
    x, done = torch.ones(10_000_000), threading.Event()

    def replace():
        while not done.is_set():
            x.set_(torch.ones(10_000_000))

    thread = threading.Thread(target=replace)
    thread.start()
    try:
        assert all(sslice.copy(x).min() == 1 for _ in range(10))
    finally:
        done.set()
        thread.join()


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
@pytest.mark.parametrize(
    "as_out",
    [
        lambda b: b,
        lambda b: b.detach().view(2),
        Tensor,
        lambda b: next(iter(Tensor(Tensor(b)).reshape(1, 2))),
        lambda b: Tensor(b).numpy()[:],
    ],
)
def test_autograd_sees_a_write(dtype, as_out):
    w, b = torch.ones(2, dtype=dtype, requires_grad=True), torch.full((2,), 3, dtype=dtype)
    loss = (w * b).sum()
    sslice.square(b, out=as_out(b))
    assert b.tolist() == [9, 9]
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_autograd_sees_no_read_and_no_refused_write():
    w, b = torch.ones(2, requires_grad=True), torch.full((2,), 3.0)
    loss = (w * b).sum()
    sslice.square(b)
    with pytest.raises(ValueError, match="shape"):
        sslice.square(b[:1], out=b)
    loss.backward()
    assert w.grad.tolist() == [3, 3]


def test_asarray_never_reads_a_tensor_as_raw_floats():
    t = Tensor([[1, 2, 3, 4], [5, 6, 7, 8]], np.uint8)
    with pytest.raises((BufferError, RuntimeError)):
        torch.asarray(t)
    assert torch.asarray(t.numpy()).tolist() == t.tolist()


@pytest.mark.parametrize(
    "setup",
    ["torch.Tensor.__dlpack_c_exchange_api__ = None", "sys.modules['ml_dtypes'] = None"],
    ids=["older torch", "no ml_dtypes"],
)
def test_without_optional_parts(python, setup):
    script = f"""
        import sys, numpy as np, sslice, torch
        {setup}
        for dtype in (torch.float32, torch.bool, torch.bfloat16, torch.float8_e4m3fn):
            x = torch.tensor([[0.0, 1], [2, 3]]).to(dtype)
            result = sslice.Plan((2, 2), np.s_[::-1])(x.T)
            assert result.dtype == dtype and torch.equal(result.float(), x.float().T.flip(0))
            assert sslice.memory().bytes == result.nbytes and sslice.copy(x[:0]).shape == (0, 2)
            assert sslice.copy(result, out=x) is x and x._version == 1 and x.resize_(1000).numel() == 1000
        kept = sslice.square(torch.tensor([1.5, -3], dtype=torch.bfloat16))  # until the interpreter ends
        print(kept)
    """
    assert python(script) == "tensor([2.2500, 9.0000], dtype=torch.bfloat16)"
