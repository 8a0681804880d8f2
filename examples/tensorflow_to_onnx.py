"""Turn a TensorFlow StridedSlice with a dynamic batch into ONNX nodes, and run them in onnxruntime.

Needs `pip install onnx onnxruntime`, but not TensorFlow.
"""

import dataclasses

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

from sslice import dialects


def onnx_model(operators, input_shape, output_shape):
    """One node per operator: the class has the node's name, and the fields are its inputs, in order."""
    nodes, constants, value = [], [], "x"
    for number, operator in enumerate(operators):
        parameters = {f"{name}_{number}": values for name, values in dataclasses.asdict(operator).items()}
        constants += [numpy_helper.from_array(np.int64(values), name) for name, values in parameters.items()]
        nodes.append(helper.make_node(type(operator).__name__, [value, *parameters], [f"y_{number}"]))
        value = f"y_{number}"
    x = helper.make_tensor_value_info("x", TensorProto.FLOAT, input_shape)
    y = helper.make_tensor_value_info(value, TensorProto.FLOAT, output_shape)
    graph = helper.make_graph(nodes, "slice", [x], [y], constants)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=7)


def main():
    # What TensorFlow records for hidden[:, -1]: the last token of each sequence.
    last_token = dialects.tensorflow.StridedSlice(
        begin=[0, -1], end=[0, 0], begin_mask=1, end_mask=1, shrink_axis_mask=2
    )
    shape = (None, 128, 768)
    operators = dialects.translate(last_token, shape, to="onnx")
    print(last_token, "becomes", *operators, sep="\n")

    model = onnx_model(operators, shape, last_token.output_shape(shape))
    session = onnxruntime.InferenceSession(model.SerializeToString(), providers=["CPUExecutionProvider"])
    for batch in (1, 8):
        hidden = np.random.default_rng(batch).standard_normal((batch, 128, 768), dtype=np.float32)
        (result,) = session.run(None, {"x": hidden})
        np.testing.assert_array_equal(result, last_token(hidden))
        print(f"batch {batch}: onnxruntime gives the same {result.shape} result as sslice")


if __name__ == "__main__":
    main()
