"""A torch tensor that is traced, wrapped, faked or short of memory is refused, wherever it is passed."""

import io
import threading

import numpy as np
import pytest

import sslice
from sslice import Tensor, dialects

torch = pytest.importorskip("torch")
forward_ad = torch.autograd.forward_ad
make_fx = pytest.importorskip("torch.fx.experimental.proxy_tensor").make_fx
pytestmark = [
    pytest.mark.frameworks,
    pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning"),
]

ONES = np.ones(3, np.float32)
# Each place where a call takes a tensor of three floats.
USES = {
    "input": sslice.square,
    "out": lambda x: sslice.copy(ONES, out=x),
    "joined": lambda x: sslice.stack([ONES, x]),
    "in a list": lambda x: sslice.copy([[x], [x]]),
    "scale": lambda x: sslice.copy(ONES, np.float32, scale=x),
    "pad": lambda x: sslice.crop(ONES, -1, 3, pad=x),
    "Tensor": Tensor,
    "dialect": dialects.onnx.Slice([0], [2]),
}
every_use = pytest.mark.parametrize("use", USES.values(), ids=USES)


class Subclass(torch.Tensor):
    pass


class Model(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


def with_tangent(function, x):
    with forward_ad.dual_level():
        return function(forward_ad.make_dual(x, x.clone()))


def with_fake_tensors(function, x):
    with torch._subclasses.FakeTensorMode() as mode:
        return function(mode.from_tensor(x))


def export_to_onnx(function, x):
    torch.onnx.export(Model(function), (x,), io.BytesIO(), dynamo=False)


def jit_trace(function, x):
    """torch 2.16 has no `jit.trace`, but keeps the tracer behind it."""
    return getattr(torch.jit, "trace", torch.jit._get_trace_graph)(function, x)


# Each way to run a function of one tensor in a mode, and what the refusal must name.
MODES = {
    "jit.trace": (jit_trace, r"jit\.trace"),
    "onnx": (export_to_onnx, "ONNX"),
    "make_fx": (lambda f, x: make_fx(f)(x), "make_fx"),
    "make_fx before dispatch": (lambda f, x: make_fx(f, pre_dispatch=True)(x), "make_fx"),
    "make_fx symbolic": (lambda f, x: make_fx(f, tracing_mode="symbolic")(x), "make_fx"),
    "export": (lambda f, x: torch.export.export(Model(f), (x,), strict=False), "export"),
    "fake": (with_fake_tensors, "fake"),
    "dual": (with_tangent, "forward-mode"),
    "jvp": (lambda f, x: torch.func.jvp(f, (x,), (x,)), "forward-mode"),
    "grad": (lambda f, x: torch.func.grad(f)(x), "gradients"),
    "vmap": (lambda f, x: torch.vmap(f)(x.repeat(2, 1)), r"torch\.func"),
    "functionalize": (lambda f, x: torch.func.functionalize(f)(x), r"torch\.func"),
}


@pytest.mark.parametrize("mode", MODES)
def test_every_use_is_refused_in_every_mode(mode):
    run, cause = MODES[mode]
    refused = []

    def function(x):
        for name, use in USES.items():
            with pytest.raises(TypeError, match=cause):
                use(x[1:])  # The offset hides a null pointer.
            refused.append(name)
        raise InterruptedError

    with pytest.raises(InterruptedError):
        run(function, torch.ones(4))
    assert set(refused) == USES.keys()


@pytest.mark.parametrize("trace", [jit_trace, lambda f, x: make_fx(f)(x)], ids=["jit.trace", "make_fx"])
@pytest.mark.parametrize(
    "use",
    [
        lambda index: sslice.slice(ONES, index),
        lambda index: sslice.slice(ONES, [index[0]]),
        lambda index: sslice.crop(ONES, index, 1),
        lambda index: sslice.crop(ONES, [0], 2, flip=index > 0),
    ],
)
def test_a_traced_index_is_refused(trace, use):
    with pytest.raises(TypeError, match="constant"):
        trace(lambda index: torch.from_numpy(use(index)), torch.tensor([1]))


@pytest.mark.parametrize("mode", ["jit.trace", "dual"])
def test_a_subclass_is_refused_too(mode):
    run, cause = MODES[mode]
    with pytest.raises(TypeError, match=cause):
        run(lambda x: sslice.copy(x.as_subclass(Subclass)), torch.ones(2))


def test_a_symbolic_trace_is_refused():
    with pytest.raises(TypeError, match=r"torch\.fx\.wrap"):
        torch.fx.symbolic_trace(lambda x: sslice.square(x))


def test_modes_that_lose_nothing_are_let_through():
    from torch.utils.flop_counter import FlopCounterMode

    x = torch.full((2,), 3.0)
    for mode in (FlopCounterMode(display=False), torch.device("meta"), forward_ad.dual_level()):
        with mode:
            result = sslice.square(x)
        assert result.tolist() == [9, 9]
    assert with_tangent(lambda dual: sslice.square(dual.detach()), x).tolist() == [9, 9]
    assert torch.vmap(lambda row: row + sslice.square(x))(torch.ones(1, 2)).tolist() == [[10, 10]]


@pytest.mark.parametrize("mode", ["jit.trace", "make_fx", "make_fx before dispatch"])
def test_a_trace_leaves_ndarrays_and_other_threads_alone(mode):
    loaded, batch = [], torch.full((2,), 3.0)

    def function(x):
        loader = threading.Thread(target=lambda: loaded.append(sslice.square(batch)))
        loader.start()
        loader.join()
        return x + sslice.square(ONES).size

    MODES[mode][0](function, torch.ones(2))
    assert loaded[0].tolist() == [9, 9]


def test_a_call_inside_a_custom_operator_is_traced_as_that_operator():
    @torch.library.custom_op("sslice_tests::square", mutates_args=())
    def square(x: torch.Tensor) -> torch.Tensor:
        return sslice.square(x)

    for options in ({}, {"pre_dispatch": True}):
        assert make_fx(lambda x: square(x) + x, **options)(torch.ones(1))(torch.tensor([3.0])).item() == 12
    graph, result = torch.jit._get_trace_graph(lambda x: square(x) + x, torch.tensor([3.0]))
    assert "sslice_tests::square" in str(graph) and result.item() == 12
    if hasattr(torch.jit, "trace"):  # Only this can run the graph on another input.
        assert torch.jit.trace(lambda x: square(x) + x, torch.ones(1))(torch.tensor([3.0])).item() == 12


@every_use
@pytest.mark.parametrize("kept_bytes", [0, 16, 28])
@pytest.mark.parametrize("index", [np.s_[5:], np.s_[1::3]], ids=["offset", "strided"])
def test_a_freed_or_shrunk_storage_is_refused(use, kept_bytes, index):
    x = torch.ones(8)[index]
    x.untyped_storage().resize_(kept_bytes)
    with pytest.raises(TypeError, match="no memory"):
        use(x)


def test_a_storage_that_still_holds_the_view_is_read():
    whole = torch.arange(8.0)
    x, empty = whole[1:6:2], whole[8:]
    whole.untyped_storage().resize_(24)
    assert sslice.copy(x).tolist() == [1, 3, 5] and sslice.copy(empty).shape == (0,)


@pytest.mark.parametrize(
    "view", [lambda z: z.conj(), lambda z: z.conj().imag, lambda z: z.view(torch.bfloat16)]
)
def test_a_freed_storage_is_refused_before_torch_converts_it(view):
    x = view(torch.ones(8, dtype=torch.complex64)[5:])
    x.untyped_storage().resize_(0)
    with pytest.raises(TypeError, match="no memory"):
        sslice.copy(x)


@every_use
def test_zero_and_meta_tensors_are_refused(use):
    with pytest.raises(TypeError, match="hold their own values"):
        use(torch._efficientzerotensor(5)[2:])
    with pytest.raises(TypeError, match=r"\.cpu\(\)"):
        use(torch.ones(5, device="meta")[2:])


def test_a_write_to_a_lazy_clone_does_not_reach_the_original():
    original = torch.zeros(3)
    clone = torch._lazy_clone(original)
    sslice.copy(ONES, out=clone)
    assert (original.tolist(), clone.tolist()) == ([0, 0, 0], [1, 1, 1])


@pytest.mark.parametrize("as_out", [lambda x: x, Tensor], ids=["tensor", "Tensor"])
def test_an_inference_tensor_as_out(as_out):
    with torch.inference_mode():
        x = torch.zeros(3)
        sslice.copy(ONES, out=as_out(x))
    sslice.copy(x, np.float32, offset=1, out=as_out(x))
    assert x.tolist() == [2, 2, 2]


def test_torch_shares_data_that_is_not_aligned_for_tensorflow():
    array = sslice.copy(np.zeros(4, np.float32))[1:]
    torch.from_dlpack(Tensor(array)).fill_(7)
    assert array.tolist() == [7, 7, 7]
