"""Inside torch.compile a call is a plain graph break: nothing that it runs is compiled."""

import numpy as np
import pytest
from arrays import assert_same

import sslice
from sslice import Plan, Tensor, dialects

torch = pytest.importorskip("torch", minversion="2.10")  # Before that, it has no compile for Python 3.14.
pytestmark = [pytest.mark.frameworks, pytest.mark.filterwarnings("ignore::UserWarning")]


class Stored:
    """A lazy array, whose Python code stands for that of h5py or zarr."""

    chunks, shape, dtype = (2, 2), (3, 4), np.dtype(np.int32)

    def __getitem__(self, index):
        return np.arange(12, dtype=self.dtype).reshape(self.shape)[index]


PLAN = Plan((3, 4), np.s_[1, ::-2])
STORED = Stored()
RECORDS = np.zeros(2, [("x", "i1"), ("y", "i2"), ("z", "i4")])[["x", "z"]]
CORNERS = torch.tensor([[0, 1], [1, 2]])
SLICE = dialects.onnx.Slice([1], [3])
RESHAPE = dialects.Reshape([2, 6])
# Each takes a float32 tensor of shape (3, 4).
CALLS = {
    "slice": lambda x: sslice.slice(x, CORNERS[1]),
    "strided_slice": lambda x: sslice.strided_slice(x, [2], [0], [-1]),
    "out": lambda x: sslice.square(x, out=x),
    "bfloat16": lambda x: sslice.copy(x, torch.bfloat16, scale=[1, 2, 3, 4], offset=x[0]).float(),
    "crop": lambda x: sslice.crop(x, CORNERS, [2, 2], flip=[True, False]),
    "stack": lambda x: sslice.stack([x, x.numpy()]),
    "concatenate": lambda x: sslice.concatenate([x, x], axis=None),
    "lists": lambda x: sslice.copy([[x[0], x[1]]]),
    "records": lambda x: sslice.copy(RECORDS)["z"].tolist(),
    "plan": lambda x: PLAN(x),
    "Tensor": lambda x: Tensor(x, np.float64)[::-1].square().reshape(-1).numpy(),
    "export": lambda x: torch.from_dlpack(Tensor(x).crop([0, 0], [2, 2])),
    "constant pad": lambda x: sslice.crop(x, [-1, 0], [2, 2], pad=-77),
    "array as pad": lambda x: sslice.crop(x, [-1, 0], [2, 99], pad=list(range(99))),
    "lazy slice": lambda x: sslice.slice(STORED, 1),
    "lazy crop": lambda x: sslice.crop(STORED, CORNERS, [3, 3], pad="wrap"),
    "operator": lambda x: SLICE(x),
    "reshape": lambda x: RESHAPE(x),
}


@pytest.fixture
def traced_functions(monkeypatch):
    """The file and the name of each function that torch.compile starts to trace."""
    from torch._dynamo import convert_frame

    functions, compile_frame = set(), convert_frame._compile

    def record(code, *arguments, **keywords):
        functions.add((code.co_filename, code.co_name))
        return compile_frame(code, *arguments, **keywords)

    monkeypatch.setattr(convert_frame, "_compile", record)
    yield functions
    torch.compiler.reset()


@pytest.mark.parametrize("name", CALLS)
def test_a_call_is_a_plain_graph_break(name, traced_functions):
    call = CALLS[name]
    compiled = torch.compile(lambda x: (call(x + 1), x * 2), backend="eager")
    for start in (0, 5):
        x = torch.arange(start, start + 12.0).reshape(3, 4)
        result, doubled = compiled(x)
        assert_same(np.asarray(result), np.asarray(call(x + 1)))
        assert torch.equal(doubled, x * 2)
    assert (__file__, "<lambda>") in traced_functions
    assert [
        (path, function)
        for path, function in traced_functions
        if path.startswith(sslice.__path__[0]) or function == "__getitem__"
    ] == []


@pytest.mark.usefixtures("traced_functions")
def test_an_operator_can_be_made_and_planned_inside():
    def function(x):
        operator = dialects.onnx.Slice([0], [2], [1])
        return operator(x + 1) + operator.plan((3, 4))(x)

    x = torch.arange(12.0).reshape(3, 4)
    assert torch.equal(torch.compile(function, backend="eager")(x), 2 * x[:, :2] + 1)
