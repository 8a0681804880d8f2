"""Read the Slice nodes of an ONNX file, translate them to TFLite and back, and check in onnxruntime.

Needs `pip install onnx onnxruntime`.
"""

import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import onnxruntime
from onnx import helper, numpy_helper

from sslice import dialects

# The first Slice has a computed end, the second has neither axes nor steps, and the third runs backwards.
MODEL = """
<ir_version: 8, opset_import: ["" : 14]>
example (float[batch, 512, 8] table, int64[length] tokens) => (float[?, ?, 8] y)
<int64[1] zero = {0}, int64[1] one = {1}, int64[1] two = {2}, int64[1] last = {-1}, int64[1] far = {-99}>
{
    length = Shape(tokens)
    positions = Slice(table, zero, length, one)
    first_two = Slice(positions, zero, two)
    y = Slice(first_two, last, far, last, last)
}
"""


def read_slices(model):
    """Yield each Slice node of opset 10 or later, its operator, and the shape of its input.

    Entry `i` of a computed input `t` becomes `Value("t#i")`. Computed axes or steps give no operator.
    """
    graph = onnx.shape_inference.infer_shapes(model).graph
    constants = {tensor.name: tensor for tensor in graph.initializer}
    for node in graph.node:
        if node.op_type == "Constant" and node.attribute[0].name == "value":
            constants[node.output[0]] = node.attribute[0].t
    shapes = {name: tuple(tensor.dims) for name, tensor in constants.items()}
    for info in (*graph.input, *graph.value_info, *graph.output):
        if info.type.tensor_type.HasField("shape"):
            sizes = info.type.tensor_type.shape.dim
            shapes[info.name] = tuple(
                n.dim_value if n.HasField("dim_value") else n.dim_param or None for n in sizes
            )

    def entries(name, count):
        if name in constants:
            return numpy_helper.to_array(constants[name])
        return [dialects.Value(f"{name}#{i}") for i in range(count)] if name else None

    for node in model.graph.node:
        if node.op_type == "Slice":
            data, *lists = node.input
            counts = [n for name in lists for n in shapes.get(name, ()) if isinstance(n, int)]
            is_readable = counts and all(name in constants for name in lists[2:] if name)
            operator = (
                dialects.onnx.Slice(*(entries(name, counts[0]) for name in lists)) if is_readable else None
            )
            yield node, operator, shapes.get(data)


def as_nodes(operators, source, result):
    """ONNX nodes of opset 14 or later that compute the tensor `result` from `source`."""
    nodes = []

    def add(kind, *inputs, **attributes):
        nodes.append(helper.make_node(kind, inputs, [f"{result}/{len(nodes)}"], **attributes))
        return nodes[-1].output[0]

    def constant(numbers):
        return add("Constant", value=numpy_helper.from_array(np.array(numbers, np.int64)))

    def entry(item):
        if not isinstance(item, dialects.Value):
            return constant([item])
        name, _, position = item.name.rpartition("#")
        return add("Cast", add("Gather", name, constant([int(position)])), to=onnx.TensorProto.INT64)

    def tensor(items):
        if items is None:
            return ""  # an optional input that is left out
        if any(isinstance(item, dialects.Value) for item in items):
            return add("Concat", *map(entry, items), axis=0)
        return constant(items)

    # Each class has its node's name, and its fields are the node's inputs, in order.
    for operator in operators:
        attributes = {"allowzero": 1} if isinstance(operator, dialects.Reshape) else {}
        source = add(type(operator).__name__, source, *map(tensor, vars(operator).values()), **attributes)
    return [*nodes, helper.make_node("Identity", [source], [result])]


def round_trip(model):
    """A copy of the model in which each Slice has been to TFLite and back."""
    replacements = {}
    for node, operator, shape in read_slices(model):
        if operator is not None:
            lite = dialects.translate(operator, shape, to="tflite")
            back = dialects.translate(lite, shape, to="onnx")
            print(f"{operator} on {shape}\n    to tflite: {lite}\n    and back:  {back}")
            replacements[node.output[0]] = as_nodes(back, node.input[0], node.output[0])
    rewritten = onnx.ModelProto()
    rewritten.CopyFrom(model)
    del rewritten.graph.node[:]
    for node in model.graph.node:
        rewritten.graph.node.extend(replacements.get(node.output[0], [node]))
    return rewritten


def main():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.onnx")
        onnx.save(onnx.parser.parse_model(MODEL), path)
        model = onnx.load(path)
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3  # the old nodes' constants are now unused
    before, after = (
        onnxruntime.InferenceSession(m.SerializeToString(), options) for m in (model, round_trip(model))
    )
    for batch, length in [(1, 0), (3, 37), (8, 600)]:
        table = np.random.default_rng(batch).standard_normal((batch, 512, 8), dtype=np.float32)
        inputs = {"table": table, "tokens": np.zeros(length, np.int64)}
        (result,) = after.run(None, inputs)
        np.testing.assert_array_equal(result, before.run(None, inputs)[0], strict=True)
        print(f"batch {batch}, length {length}: onnxruntime gives the same {result.shape} result")


if __name__ == "__main__":
    main()
