"""The slices of an ONNX model."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import onnx

from .._translate.errors import blaming
from .._translate.operators import Operator
from ..onnx import Gather, Slice
from .errors import naming_the_model
from .nodes import SliceNode, bounds_in
from .onnx_folding import Scope
from .onnx_loading import outline_of, subgraphs_of

_STANDARD_DOMAINS = ("", "ai.onnx")


def read_slices(model: Any) -> list[SliceNode]:
    is_path = isinstance(model, str | os.PathLike)
    if not is_path and not isinstance(model, onnx.ModelProto):
        raise TypeError(f"onnx.read: model must be a ModelProto or a path, not {type(model).__name__}")
    with naming_the_model(f"onnx.read: {os.fspath(model) if is_path else 'the model'}"):
        outline = outline_of(model)
        scope = Scope(_standard_opset(outline)).inside(outline.graph)
        slices = list(_slices_among(outline.graph.node, scope))
        for function in outline.functions:
            # Each call may give a function other shapes, so none is known.
            slices += _slices_among(function.node, Scope(_standard_opset(function)))
        return slices


def _standard_opset(owner: Any) -> int:
    return max(
        (opset.version for opset in owner.opset_import if opset.domain in _STANDARD_DOMAINS), default=1
    )


def _slices_among(nodes: Iterable[Any], scope: Scope) -> Iterator[SliceNode]:
    for node in nodes:
        for subgraph in subgraphs_of(node):
            yield from _slices_among(subgraph.node, scope.inside(subgraph))
        if node.domain not in _STANDARD_DOMAINS:
            continue
        # In a function, an attribute may be the caller's.
        is_fixed = not any(attribute.ref_attr_name for attribute in node.attribute)
        if node.op_type == "Slice" or _gathers_one_index(node, scope):
            yield _slice_node(node, scope, is_fixed)
        if is_fixed:
            scope.learn_from(node)


def _gathers_one_index(node: Any, scope: Scope) -> bool:
    if node.op_type != "Gather" or len(node.input) != 2:
        return False
    index = scope[node.input[1]].constant
    return index is not None and index.ndim == 0


def _slice_node(node: Any, scope: Scope, is_fixed: bool) -> SliceNode:
    with blaming(f"{node.op_type} node {node.name or list(node.output)!r}"):
        if not node.input or len(node.output) != 1:
            raise ValueError("it must have an input and one output")
        operator = _operator(node, scope) if is_fixed else None
    shape = scope[node.input[0]].shape
    if operator is not None:
        # ONNX's inference forgets every size after a run-time bound, even those of the axes taken whole.
        # A slice that does not fit its input may lie in a branch that is never taken.
        with suppress(IndexError, ValueError):
            scope.learn_shape(node.output[0], operator.output_shape(shape))
    return SliceNode(node.name, node.input[0], node.output[0], shape, operator)


def _operator(node: Any, scope: Scope) -> Operator | None:
    attributes = {attribute.name: onnx.helper.get_attribute_value(attribute) for attribute in node.attribute}
    if node.op_type == "Gather":
        index: Any = scope[node.input[1]].constant
        return Gather(index.item(), attributes.get("axis", 0))
    if len(node.input) == 1:
        # Before opset 10, the lists are attributes.
        return Slice(attributes.get("starts"), attributes.get("ends"), attributes.get("axes"))  # type: ignore[arg-type]
    return _slice_from_inputs(node, scope)


def _slice_from_inputs(node: Any, scope: Scope) -> Slice | None:
    # An optional input that is left out has no name, or is missing from the end.
    tensors = {
        role: name
        for role, name in zip(("starts", "ends", "axes", "steps"), node.input[1:], strict=False)
        if name
    }
    if any(scope[tensors[role]].constant is None for role in ("axes", "steps") if role in tensors):
        return None
    contents = {role: scope[name].contents_so_far() for role, name in tensors.items()}
    entries = {role: found.entries() for role, found in contents.items() if found is not None}
    if not entries:
        return None
    # The lists have one length, so any of them tells that of the others.
    unknown = [None] * max(map(len, entries.values()))
    lists: dict[str, Any] = {
        role: bounds_in(name, entries.get(role, unknown)) for role, name in tensors.items()
    }
    return Slice(**lists)
