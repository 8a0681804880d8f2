"""Read the slices of an ONNX file, translate them to TFLite and back, and check in onnxruntime.

Needs `pip install "sslice[onnx]" onnxruntime`.
"""

import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import onnxruntime

from sslice import dialects

# The first Slice has an end that is computed at run time. The second takes half of the channels, by
# arithmetic on a known size. The third runs backwards, and the last Gather picks one channel.
MODEL = """
<ir_version: 8, opset_import: ["" : 15]>
example (float[batch, 512, 8] table, int64[length] tokens) => (float[batch, ?] y)
<int64[1] zero = {0}, int64[1] one = {1}, int64[1] two = {2}, int64[1] last = {-1}, int64[1] far = {-99},
 int64 second = {1}>
{
    length = Shape(tokens)
    positions = Slice(table, zero, length, one)
    channels = Shape<start = 2>(positions)
    half = Div(channels, two)
    first_half = Slice(positions, zero, half, two)
    backwards = Slice(first_half, last, far, last, last)
    y = Gather<axis = 2>(backwards, second)
}
"""


def round_trip(node, opset):
    """The nodes that take the place of a slice that has been to TFLite and back."""
    lite = dialects.translate(node.operator, node.shape, to="tflite")
    back = dialects.translate(lite, node.shape, to="onnx")
    return dialects.onnx.write(back, node.input, node.output, opset=opset)


def replace_nodes(graph, replacements):
    """Put a list of nodes in the place of each node whose output is a key, in subgraphs too."""
    nodes = []
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.HasField("g"):
                replace_nodes(attribute.g, replacements)
        nodes += replacements.get(node.output[0], [node])
    del graph.node[:]
    graph.node.extend(nodes)


def main():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.onnx")
        onnx.save(onnx.parser.parse_model(MODEL), path)
        slices = dialects.onnx.read(path)
        original, rewritten = onnx.load(path), onnx.load(path)
    for node in slices:
        print(f"{node.output}: {node.operator} on {node.shape}")
    replace_nodes(rewritten.graph, {node.output: round_trip(node, opset=15) for node in slices})

    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3  # The old nodes' constants are now unused.
    before = onnxruntime.InferenceSession(original.SerializeToString(), options)
    after = onnxruntime.InferenceSession(rewritten.SerializeToString(), options)
    for batch, length in [(1, 0), (3, 37), (8, 600)]:
        table = np.random.default_rng(batch).standard_normal((batch, 512, 8), dtype=np.float32)
        inputs = {"table": table, "tokens": np.zeros(length, np.int64)}
        (result,) = after.run(None, inputs)
        np.testing.assert_array_equal(result, before.run(None, inputs)[0], strict=True)
        print(f"batch {batch}, length {length}: onnxruntime gives the same {result.shape} result")


if __name__ == "__main__":
    main()
