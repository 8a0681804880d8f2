"""An ONNX model without its weights, which is quick to work on and fits protobuf's limit of 2 GB."""

import os
from collections.abc import Iterator
from math import prod
from typing import Any

import onnx
from google.protobuf.message import DecodeError  # type: ignore[import-untyped, unused-ignore]
from onnx import external_data_helper, helper

# Bounds come from shapes and short lists. A tensor with more elements than this is never read.
MAX_FOLDED_ELEMENTS = 1024
# From this version of the format on, an initializer that is also an input is only that input's default.
_IR_WITH_DEFAULTS = 4
# Before this one, a model does not name its opset.
_IR_WITH_OPSETS = 3


def outline_of(model: Any) -> Any:
    """A copy of a ModelProto or a file with inferred shapes, in which only small constants have data."""
    if isinstance(model, onnx.ModelProto):
        outline = onnx.ModelProto()
        outline.CopyFrom(model)
        folder = None
    else:
        outline = _parsed(model)
        folder = os.path.dirname(os.path.abspath(model))
    if not outline.HasField("graph") or outline.ir_version < 1:
        raise ValueError("it is not an ONNX model, or is cut short: it has no graph or no version")
    if not outline.opset_import:
        if outline.ir_version >= _IR_WITH_OPSETS:
            raise ValueError("it is not an ONNX model, or is cut short: it names no opset")
        outline.opset_import.append(helper.make_opsetid("", 1))
    try:
        _drop_weights(outline.graph, outline.ir_version, folder)
        return onnx.shape_inference.infer_shapes(outline)
    except (onnx.shape_inference.InferenceError, onnx.checker.ValidationError) as error:
        raise ValueError(f"it is not a valid ONNX model: {error}") from None


def subgraphs_of(node: Any) -> Iterator[Any]:
    """The branches of an If, and the body of a Loop or a Scan."""
    for attribute in node.attribute:
        if attribute.HasField("g"):
            yield attribute.g
        yield from attribute.graphs


def _parsed(path: Any) -> Any:
    try:
        return onnx.load(os.fspath(path), format="protobuf", load_external_data=False)
    except DecodeError:
        raise ValueError("it is not an ONNX model, or is cut short") from None


def _drop_weights(graph: Any, ir_version: int, folder: str | None) -> None:
    """Leave only a declaration of each tensor whose data is large, out of reach or not constant."""
    defaults = {value.name for value in graph.input} if ir_version >= _IR_WITH_DEFAULTS else set()
    for position, tensor in reversed(list(enumerate(graph.initializer))):
        if tensor.name in defaults:
            del graph.initializer[position]
        elif not _load_if_small(tensor, folder):
            graph.value_info.append(helper.make_tensor_value_info(tensor.name, tensor.data_type, tensor.dims))
            del graph.initializer[position]
    for position, node in reversed(list(enumerate(graph.node))):
        for subgraph in subgraphs_of(node):
            _drop_weights(subgraph, ir_version, folder)
        if node.op_type == "Constant" and node.attribute and node.attribute[0].HasField("t"):
            tensor = node.attribute[0].t
            if not _load_if_small(tensor, folder):
                graph.value_info.append(
                    helper.make_tensor_value_info(node.output[0], tensor.data_type, tensor.dims)
                )
                del graph.node[position]


def _load_if_small(tensor: Any, folder: str | None) -> bool:
    """Whether the tensor is small, and now holds its data."""
    if prod(tensor.dims) > MAX_FOLDED_ELEMENTS:
        return False
    if external_data_helper.uses_external_data(tensor):
        if folder is None:
            return False
        external_data_helper.load_external_data_for_tensor(tensor, folder)
    return True
