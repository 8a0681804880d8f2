"""onnxruntime: `run` on a session with one node for each step of the case."""

from collections.abc import Iterator, Sequence

import numpy as np
import onnxruntime
from onnx import NodeProto, helper, numpy_helper

from ..cases import Case, sliced_axes
from ..data import Array
from ..timing import Call
from . import THREADS
from .operators import chains


def routes(case: Case, inputs: list[Array]) -> Iterator[Call]:
    (x,) = inputs
    nodes, constants, source = [], {}, "x"
    for name, arguments in next(chains(case)):
        if name == "StridedSlice":
            constants = {key: np.take(value, sliced_axes(case)) for key, value in arguments.items()}
            constants["axes"] = np.array(sliced_axes(case))
            nodes.append(helper.make_node("Slice", [source, "begin", "end", "axes", "strides"], [name]))
        elif name == "Transpose":
            nodes.append(helper.make_node("Transpose", [source], [name], perm=arguments["perm"]))
        else:
            nodes.append(helper.make_node("Mul", [source, source], [name]))
        source = name
    session = make_session(nodes, constants, x)
    yield Call(
        "run(outputs, feeds)", lambda results: results[0], run=session.run, outputs=[source], feeds={"x": x}
    )


def make_session(
    nodes: Sequence[NodeProto], constants: dict[str, Array], x: Array
) -> onnxruntime.InferenceSession:
    """A session from an input "x", shaped like `x`, to the output of the last node."""
    graph = helper.make_graph(
        nodes,
        "benchmark",
        [helper.make_tensor_value_info("x", helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)],
        [helper.make_empty_tensor_value_info(nodes[-1].output[0])],
        [numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 18)])
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = THREADS
    return onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
