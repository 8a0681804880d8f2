"""Reading the slices of ONNX models, and writing steps as nodes."""

import random

import numpy as np
import pytest
from arrays import arange
from dialect_cases import INT64_MAX, apply, assert_same, cases_with_values, random_cases, share_of
from numpy import s_

from sslice import dialects
from sslice.dialects import Reshape, Reverse, SliceNode, Squeeze, Unsqueeze, Untranslatable, Value, translate
from sslice.dialects.onnx import Gather, Slice, read, write

pytestmark = pytest.mark.frameworks

# The way that PyTorch exports x.chunk(2, 1), twice over. The second half of the first is halved again.
HALVING = """
halving (float[BATCH, 14, 4] x) => (float[?, ?, ?] y)
<int64[1] zero = {0}, int64[1] one = {1}, int64[1] two = {2}>
{
    shape = Shape(x)
    channels = Gather(shape, one)
    rounded_up = Add(channels, one)
    half = Div(rounded_up, two)
    all = Mul(half, two)
    second = Slice(x, half, all, one)
    activated = Relu(second)
    next_shape = Shape(activated)
    next_channels = Gather(next_shape, one)
    quarter = Div(next_channels, two)
    y = Slice(activated, zero, quarter, one)
}
"""


@pytest.fixture
def onnx():
    pytest.importorskip("onnxruntime")
    pytest.importorskip("onnx.parser")
    return pytest.importorskip("onnx")


@pytest.fixture
def parse(onnx):
    def parsed(graph, opset=13, ir_version=8):
        return onnx.parser.parse_model(f'<ir_version: {ir_version}, opset_import: ["": {opset}]> {graph}')

    return parsed


def run(model, **inputs):
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, inputs)[0]


def model_of(onnx, steps, shape, rank, opset, **others):
    """A checked model from `x` to a `y` of this rank. `others` are samples of its other inputs."""
    declare = onnx.helper.make_tensor_value_info
    inputs = [declare("x", onnx.TensorProto.FLOAT, shape)]
    for name, sample in others.items():
        inputs.append(declare(name, onnx.helper.np_dtype_to_tensor_dtype(sample.dtype), sample.shape))
    outputs = [declare("y", onnx.TensorProto.FLOAT, [None] * rank)]
    graph = onnx.helper.make_graph(write(steps, "x", "y", opset=opset), "steps", inputs, outputs)
    model = onnx.helper.make_model(graph, ir_version=8, opset_imports=[onnx.helper.make_opsetid("", opset)])
    onnx.checker.check_model(model, full_check=True)
    return model


def operators_in(model):
    return {node.output: node.operator for node in read(model)}


@pytest.mark.parametrize(("opset", "ir_version"), [(1, 3), (9, 4)])
def test_lists_that_are_attributes(parse, opset, ir_version):
    graph = (
        "g (float[N, 5] x) => (float[N, 2] y) { [cut] y = Slice<starts = [1], ends = [3], axes = [1]>(x) }"
    )
    assert read(parse(graph, opset, ir_version)) == [
        SliceNode("cut", "x", "y", ("N", 5), Slice([1], [3], [1]))
    ]


@pytest.mark.parametrize("opset", [10, 11, 13, 21])
@pytest.mark.parametrize("integers", ["int32", "int64"])
def test_lists_from_initializers_and_constant_nodes(parse, opset, integers):
    graph = f"""g (float[6] x) => (float[?] y) <{integers}[1] start = {{1}}> {{
        end = Constant<value = {integers}[1] {{5}}>()
        plain = Slice(x, start, end)
        y = Slice(plain, start, end, "", end)
    }}"""
    assert [(node.shape, node.operator) for node in read(parse(graph, opset))] == [
        ((6,), Slice([1], [5])),
        ((4,), Slice([1], [5], steps=[5])),
    ]


def test_only_a_gather_of_one_constant_scalar_is_a_slice(parse):
    graph = """g (float[N, 5] x, int64 n) => (float[?] y) {
        last = Constant<value_int = -1>()
        listed = Constant<value_ints = [1]>()
        by_list = Gather(x, listed)
        by_input = Gather(x, n)
        y = Gather<axis = -1>(x, last)
    }"""
    assert operators_in(parse(graph)) == {"y": Gather(-1, axis=-1)}


def test_run_time_entries_are_values_and_the_others_stay_numbers(parse):
    graph = """g (float[N, 6, 8] x, int64[1] n, int64[?] some, int64[?] more) => (float[?, ?, ?] y)
    <int64[1] one = {1}, int64[2] zeros = {0, 0}, int64[3] origin = {0, 0, 0}> {
        ends = Concat<axis = 0>(n, one)
        mixed = Slice(x, zeros, ends)
        shape = Shape(x)
        less = Sub(shape, one)
        trimmed = Slice(x, origin, less)
        counted = Slice(x, zeros, some)
        uncounted = Slice(x, some, more)
        any_axis = Slice(x, one, one, n)
        y = Slice(x, one, one, one, n)
    }"""
    assert operators_in(parse(graph)) == {
        "mixed": Slice([0, 0], [Value("ends#0"), 1]),
        "trimmed": Slice([0, 0, 0], [Value("less#0"), 5, 7]),
        "counted": Slice([0, 0], [Value("some#0"), Value("some#1")]),
        "uncounted": None,
        "any_axis": None,
        "y": None,
    }


def test_an_initializer_that_an_input_may_replace_is_no_constant(parse):
    graph = (
        "g (float[6] x, int64[1] end = {3}) => (float[?] y) <int64[1] zero = {0}> { y = Slice(x, zero, end) }"
    )
    assert operators_in(parse(graph)) == {"y": Slice([0], [Value("end#0")])}


@pytest.mark.parametrize("target", ["webnn", "tflite_micro"])
def test_channels_that_are_halved_by_arithmetic_on_a_static_shape(parse, target):
    model, x = parse(HALVING.replace("BATCH", "1")), arange(1, 14, 4).astype(np.float32)
    steps = [step for node in read(model) for step in translate(node.operator, node.shape, target)]
    assert len(steps) == 2
    assert_same(apply(steps, x), run(model, x=x))


def test_a_known_size_is_folded_beside_an_unknown_one(parse):
    assert [(node.shape, node.operator) for node in read(parse(HALVING.replace("BATCH", "N")))] == [
        (("N", 14, 4), Slice([7], [14], [1])),
        (("N", 7, 4), Slice([0], [3], [1])),
    ]


def test_folding_divides_as_the_runtime_does_and_sees_through_a_reshape(parse):
    graph = """g (float[N, 14] x) => (float[?, ?, ?] y)
    <int64[1] two = {2}, int64[1] back = {-2}, int64[2] by = {1, 2},
     int64[1] one = {1}, int64[1] all = {99}> {
        shape = Shape(x)
        halved = Div(shape, by)
        wanted = Concat<axis = 0>(halved, two)
        pairs = Reshape(x, wanted)
        seven = Gather(halved, one)
        start = Div(seven, back)
        y = Slice(pairs, start, all, one)
    }"""
    model, x = parse(graph), arange(3, 14).astype(np.float32)
    (node,) = read(model)
    assert node.shape == (None, 7, 2) and node.operator == Slice([-3], [99], [1])
    assert_same(node.operator(x.reshape(3, 7, 2)), run(model, x=x))


def test_subgraphs_see_the_constants_and_shapes_around_them(parse):
    graph = """g (float[8] x, bool flag, int64 trips) => (float[?] y)
    <int64[1] zero = {0}, int64[1] one = {1}, int64[1] two = {2}> {
        size = Shape(x)
        chosen = If(flag) <
            then_branch = yes () => (float[?] a) { end = Div(size, two)  a = Slice(x, zero, end) },
            else_branch = no () => (float[?] b) { end = Sub(size, two)  b = Slice(x, zero, end) }
        >
        y = Loop(trips, "", x) <
            body = body (int64 i, bool going, float[?] carried) => (bool still, float[?] shorter) {
                still = Identity(going)
                length = Shape(carried)
                shorter = Slice(carried, one, length)
            }
        >
    }"""
    assert [(node.output, node.shape, node.operator) for node in read(parse(graph))] == [
        ("a", (8,), Slice([0], [4])),
        ("b", (8,), Slice([0], [6])),
        ("shorter", (None,), Slice([1], [Value("length#0")])),
    ]


def test_slices_in_functions(onnx):
    model = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["": 13, "local": 1]>
        g (float[8] x) => (float[?] y) { y = local.head<count = [2]>(x) }
        <domain: "local", opset_import: ["": 13]>
        head <count> (data) => (result) {
            zero = Constant<value_ints = [0]>()
            end = Constant<value_ints: ints = @count>()
            result = Slice(data, zero, end)
        }""")
    assert read(model) == [SliceNode("", "data", "result", None, Slice([0], [Value("end#0")]))]


def test_external_data_is_read_only_for_small_tensors(onnx, parse, tmp_path):
    model = parse("g () => (float[?, ?] y) { y = Slice(weights, start, end) }")
    arrays = {"weights": np.ones((64, 64), np.float32), "start": np.array([1]), "end": np.array([5])}
    model.graph.initializer.extend(
        onnx.numpy_helper.from_array(array, name) for name, array in arrays.items()
    )
    path = tmp_path / "model.onnx"
    onnx.save(model, path, save_as_external_data=True, all_tensors_to_one_file=False, size_threshold=0)
    (tmp_path / "weights").unlink()
    assert read(path) == read(str(path)) == [SliceNode("", "weights", "y", (64, 64), Slice([1], [5]))]
    unloaded = onnx.load(path, load_external_data=False)
    assert operators_in(unloaded) == {"y": Slice([Value("start#0")], [Value("end#0")])}
    (tmp_path / "start").write_bytes(b"123")
    with pytest.raises(ValueError, match=r"model\.onnx"):
        read(path)
    (tmp_path / "start").unlink()
    with pytest.raises(ValueError, match=r"model\.onnx.*start"):
        read(path)


def test_reading_leaves_the_model_as_it_was(onnx, parse):
    model = parse(HALVING.replace("BATCH", "1"))
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.ones(5000), "weights"))
    before = model.SerializeToString()
    assert read(model) and model.SerializeToString() == before


def test_a_file_that_is_cut_short_or_of_another_format(parse, tmp_path):
    content, path = parse(HALVING.replace("BATCH", "1")).SerializeToString(), tmp_path / "bad.onnx"
    others = [b"\x1c\0\0\0TFL3" + bytes(40), b"PK\3\4", b'{"graph": {}}', random.Random(0).randbytes(999)]
    for bad in [content[:length] for length in range(len(content))] + others:
        path.write_bytes(bad)
        with pytest.raises(ValueError, match=r"bad\.onnx: it is not an ONNX model"):
            read(path)


def test_an_element_type_that_does_not_exist(parse):
    model = parse(HALVING.replace("BATCH", "1"))
    model.graph.initializer[0].data_type = 99
    with pytest.raises(ValueError, match=r"onnx\.read: the model: it is damaged"):
        read(model)


def test_other_bad_models(parse, tmp_path):
    with pytest.raises(FileNotFoundError):
        read(tmp_path / "missing.onnx")
    with pytest.raises(TypeError, match="a ModelProto or a path, not int"):
        read(3)
    graph = (
        "g (float[4] x) => (float[?] y) <int64[1] zero = {0}> { [cut] y = Slice(x, zero, zero, zero, zero) }"
    )
    with pytest.raises(ValueError, match=r"Slice node 'cut': onnx.Slice: steps\[0\] must not be 0"):
        read(parse(graph))


@pytest.mark.parametrize("opset", [1, 5, 7, 9, 10, 11, 13, 14, 21])
def test_written_nodes_are_valid_in_their_opset_and_run(onnx, opset):
    written, without = 0, ["steps"] if opset < 10 else []
    for index, shape, sizes in random_cases(opset, share_of(300), unknown=0.2, ranks=range(5)):
        try:
            steps = translate(index, shape, "onnx", without=without)
        except Untranslatable:
            assert without
            continue
        model = model_of(onnx, steps, shape, arange(*sizes[0])[index].ndim, opset)
        written += 1
        # onnxruntime starts at opset 7.
        for x in (arange(*size).astype(np.float32) for size in sizes if opset >= 7):
            assert_same(run(model, x=x), x[index], (index, shape, steps))
    assert written > share_of(100)


@pytest.mark.parametrize(
    "step",
    [
        Slice([0], [2], [0]),
        Slice([0], [2]),
        Slice([0], [3], steps=[2]),
        Slice([], []),
        Gather(-1, axis=1),
        Reverse([0, -1]),
        Squeeze([]),
        Unsqueeze([-1]),
        Reshape([2, -1]),
    ],
    ids=str,
)
def test_writing_operators_that_leave_out_axes_or_steps_and_every_helper(onnx, step):
    x = arange(4, 1, 3).astype(np.float32)
    assert_same(run(model_of(onnx, [step], x.shape, step(x).ndim, 13), x=x), step(x))


def test_a_reshape_to_a_length_of_zero(onnx):
    model = model_of(onnx, [Reshape([3, 0])], (0, 2), 2, 14)
    assert run(model, x=np.zeros((0, 2), np.float32)).shape == (3, 0)


def test_values_are_wired_to_entries_and_to_scalars(onnx):
    steps = [Slice([Value("list#1"), 1], [Value("n"), Value("list#0")])]
    x, others = arange(5, 6).astype(np.float32), {"list": np.array([4, 2], np.int32), "n": np.array(-1)}
    assert_same(run(model_of(onnx, steps, x.shape, 2, 10, **others), x=x, **others), x[2:-1, 1:4])


def test_random_operators_with_values_are_written(onnx):
    written = 0
    for source, shape, x, runs in cases_with_values("write", share_of(200)):
        try:
            steps = translate(source, shape, "onnx")
        except Untranslatable:
            continue
        if steps == [source] and min(source.steps) < 0:
            continue  # It passed through, with whatever onnxruntime makes of the source.
        values, expected = runs[len(runs) // 2]
        others = {name: np.array(number, np.int32) for name, number in values.items()}
        model = model_of(onnx, steps, x.shape, expected.ndim, 13, **others)
        assert_same(run(model, x=x.astype(np.float32), **others), expected, (source, values, steps))
        written += 1
    assert written > share_of(60)


def test_no_steps_input_is_written_for_steps_of_1(onnx):
    *_, node = write(translate(s_[1:], (4,), "onnx"), "x", "y")
    assert node.op_type == "Slice" and len(node.input) == 4


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        (([Slice([0], [4], [0], [2])], "x", "y", 9), Untranslatable, "step other than 1.*needs opset 10"),
        (([Slice([0], [Value("n")])], "x", "y", 9), Untranslatable, r"Value\('n'\) needs opset 10"),
        (([Slice([1], [INT64_MAX], [-1])], "x", "y", 10), Untranslatable, "from the end needs opset 11"),
        (([Reshape([0, 2])], "x", "y", 13), Untranslatable, "length of 0 needs opset 14"),
        (([dialects.tflite.Slice([0], [1])], "x", "y"), TypeError, 'to="onnx"'),
        ((Slice([0], [1]), "x", "y"), TypeError, "steps must be a list"),
        (([], None, "y"), TypeError, "input must be the name of a tensor"),
        (([], "x", "x"), ValueError, "both 'x'"),
        (([], "x", "y", 0), ValueError, "opset = 0"),
    ],
)
def test_what_cannot_be_written(onnx, arguments, error, message):
    with pytest.raises(error, match=f"onnx.write: .*{message}"):
        write(*arguments)
