"""Reading the slices of TFLite models that the real converter made."""

import numpy as np
import pytest
from arrays import arange
from dialect_cases import assert_same, random_cases, share_of
from dialect_runtimes import lite_model

from sslice import dialects
from sslice.dialects import Value, tflite, translate

pytestmark = pytest.mark.frameworks


@pytest.fixture
def tf():
    for package in ("ai_edge_litert", "onnx", "onnxruntime"):
        pytest.importorskip(package)
    return pytest.importorskip("tensorflow")


def converted(tf, function, *specs):
    module = tf.Module()
    module.call = tf.function(function, specs, autograph=False)
    return tf.lite.TFLiteConverter.from_concrete_functions(
        [module.call.get_concrete_function()], module
    ).convert()


def record(content, inputs):
    """Every tensor by name after a run in LiteRT, and the number of slices that the main graph has."""
    from ai_edge_litert.interpreter import Interpreter

    interpreter = Interpreter(model_content=content, experimental_preserve_all_tensors=True)
    numbers = {details["name"]: details["index"] for details in interpreter.get_input_details()}
    numbers = {
        name: number for name in inputs for full_name, number in numbers.items() if f"_{name}:" in full_name
    }
    for name, array in inputs.items():
        interpreter.resize_tensor_input(numbers[name], array.shape)
    interpreter.allocate_tensors()
    for name, array in inputs.items():
        interpreter.set_tensor(numbers[name], array)
    interpreter.invoke()
    tensors = {
        # The interpreter holds no buffer for an empty tensor.
        details["name"]: np.empty(details["shape"], details["dtype"])
        if 0 in details["shape"]
        else interpreter.get_tensor(details["index"])
        for details in interpreter.get_tensor_details()
        if details["name"]
    }
    return tensors, sum(
        node["op_name"] in ("SLICE", "STRIDED_SLICE") for node in interpreter._get_ops_details()
    )


def run_in_onnxruntime(node, tensors):
    import onnxruntime
    from onnx import helper

    nodes = dialects.onnx.write(translate(node.operator, node.shape, "onnx"), node.input, node.output)
    made = {name for written in nodes for name in written.output}
    fed = {name: tensors[name] for written in nodes for name in written.input if name not in made}
    inputs = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(array.dtype), array.shape)
        for name, array in fed.items()
    ]
    graph = helper.make_graph(nodes, "slice", inputs, [helper.make_empty_tensor_value_info(node.output)])
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])
    return onnxruntime.InferenceSession(model.SerializeToString()).run(None, fed)[0]


def check_every_slice(content, **inputs):
    nodes = tflite.read(content)
    tensors, count = record(content, inputs)
    assert len(nodes) == count > 0
    for node in nodes:
        assert_same(run_in_onnxruntime(node, tensors), tensors[node.output], node)
    return nodes


def test_random_indices(tf):
    shape = (5, 4, 3, 4)
    x = arange(*shape).astype(np.float32)
    rng_cases = random_cases("converter", share_of(300), ranks=[4])
    indices = [index for index, _, _ in rng_cases if fits_the_converter(index, x)]
    content = converted(tf, lambda x: [x[index] for index in indices], tf.TensorSpec(shape, name="x"))
    assert len(check_every_slice(content, x=x)) > share_of(30)


def fits_the_converter(index, x):
    """Whether the index is valid, has small numbers, and stays within the converter's rank."""
    slices = [entry for entry in index if isinstance(entry, slice)]
    numbers = [number or 0 for entry in slices for number in (entry.start, entry.stop, entry.step)]
    try:
        return x[index].size > 0 and index.count(None) <= 1 and all(abs(number) < 99 for number in numbers)
    except IndexError:
        return False


def test_an_unknown_batch_and_run_time_bounds(tf):
    def model(x, n):
        batch = tf.shape(x)[0]
        return [
            x[:, -1],
            x[..., ::-2],
            x[: batch - 1, 1:4],
            x[:, n],
            x[:, n : n + 2],
            x[:, None, 1:n],
            tf.slice(x, [0, 1, 0], [batch, 3, 5]),
            tf.slice(x, [0, n, 1], [-1, 2, -1]),
            tf.slice(x, np.array([0, 1, 2], np.int64), np.array([-1, 2, 3], np.int64)),
        ]

    content = converted(
        tf, model, tf.TensorSpec([None, 6, 8], name="x"), tf.TensorSpec([], tf.int32, name="n")
    )
    for batch, n in [(2, 2), (5, 4)]:
        nodes = check_every_slice(content, x=arange(batch, 6, 8).astype(np.float32), n=np.array(n, np.int32))
    assert {node.shape for node in nodes} >= {(None, 6, 8), (3,)}
    # Of a list that is packed at run time, only the run-time entry is a value.
    boxes = [node.operator for node in nodes if isinstance(node.operator, tflite.Slice)]
    assert [0, Value, 1] in [
        [Value if isinstance(start, Value) else start for start in box.begin] for box in boxes
    ]


def test_a_known_size_is_folded_beside_an_unknown_one(tf):
    def model(x):
        half = tf.shape(x) // 2
        return x[:, : half[1]]

    content = converted(tf, model, tf.TensorSpec([None, 6], name="x"))
    node = check_every_slice(content, x=arange(3, 6).astype(np.float32))[-1]
    assert translate(node.operator, node.shape, "tflite_micro") == [
        dialects.tflite_micro.Slice([0, 0], [-1, 3])
    ]


def test_the_size_of_another_axis_stays_a_value(tf):
    spec = tf.TensorSpec([None, None], name="x")
    content = converted(tf, lambda x: tf.slice(x, [0, 0], [tf.shape(x)[0]] * 2), spec)
    rows, columns = tflite.read(content)[-1].operator.size
    assert rows == -1 and isinstance(columns, Value)


def test_a_quantised_model(tf):
    module = tf.Module()
    module.call = tf.function(lambda x: tf.nn.relu(x)[:, 1:, ::2], [tf.TensorSpec([1, 4, 6], name="x")])
    converter = tf.lite.TFLiteConverter.from_concrete_functions([module.call.get_concrete_function()], module)
    x = arange(1, 4, 6).astype(np.float32)
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = lambda: [[x]]
    check_every_slice(converter.convert(), x=x)


def test_run_time_strides_and_the_body_of_a_loop(tf):
    def model(x, n):
        _, total = tf.while_loop(lambda i, _: i < n, lambda i, total: (i + 1, total + x[i]), (0, tf.zeros(3)))
        return total, x[::n]

    content = converted(tf, model, tf.TensorSpec([4, 3], name="x"), tf.TensorSpec([], tf.int32, name="n"))
    stepped, in_loop = tflite.read(content)
    assert stepped.operator is None
    assert in_loop.shape == (4, 3) and in_loop.operator.output_shape(in_loop.shape) == (3,)


def test_a_file_that_is_cut_short_or_of_another_format(tf, tmp_path):
    content = converted(tf, lambda x: x[1:, ::2], tf.TensorSpec([4, 6], name="x"))
    path = tmp_path / "model.tflite"
    path.write_bytes(content)
    assert tflite.read(path) == tflite.read(str(path)) == tflite.read(content) != []
    for bad in [content[:length] for length in range(len(content))] + [b"\x08\x08\x12\x07pytorch" * 9]:
        path.write_bytes(bad)
        with pytest.raises(ValueError, match=r"model\.tflite: it is (not a TFLite model|cut short)"):
            tflite.read(path)
    with pytest.raises(TypeError, match="a path or bytes, not int"):
        tflite.read(3)


def test_tensors_without_names_keep_their_values_apart():
    pytest.importorskip("ai_edge_litert")
    source = tflite.StridedSlice([Value("a")], [Value("b")], [1], offset=True)
    content, _ = lite_model([source], (None,), np.float32)
    (node,) = tflite.read(content)
    assert node.operator == tflite.StridedSlice([Value("@1#0")], [Value("@2#0")], [1], offset=True)
    assert (node.input, node.shape) == ("@0", (None,))


def test_a_damaged_byte_gives_a_value_error_or_goes_unnoticed():
    pytest.importorskip("ai_edge_litert")
    content, _ = lite_model([tflite.StridedSlice([1], [Value("n")], [1])], (9,), np.int32)
    refused = 0
    for position in range(len(content)):
        try:
            tflite.read(content[:position] + b"\x63" + content[position + 1 :])
        except ValueError as error:
            assert str(error).startswith("tflite.read: the model: ")
            refused += 1
    assert refused > 100
