"""What constants and known sizes fix in an ONNX graph: shapes, and the entries of small tensors.

An exporter spells `x.chunk(2, 1)` as Shape, Gather, Add, Div and Mul in front of each Slice. ONNX's shape
inference stops at the Div, so it loses the bounds and every shape after them. Here each node in turn is given
to ONNX's inference and then to its reference evaluator, so that each can use what the other found.

A tensor may be known in part. The Shape of ("batch", 64) has an unknown entry and a 64, and half of that 64
is still a number.
"""

from collections import ChainMap
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator

from .._translate.shapes import NamedShape, element_count, known_sizes
from .onnx_loading import MAX_FOLDED_ELEMENTS, subgraphs_of

# An entry of the result is known if the same entry of each input is.
_ELEMENTWISE = {
    "Abs", "Add", "And", "Cast", "Ceil", "Clip", "Div", "Equal", "Floor", "Greater", "GreaterOrEqual", "Less",
    "LessOrEqual", "Max", "Min", "Mod", "Mul", "Neg", "Not", "Or", "Pow", "Reciprocal", "Round", "Sign",
    "Sqrt", "Sub", "Sum", "Where",
}  # fmt: skip
# These only move entries: those of the first input, or for Concat those of all.
_MOVING = {
    "Concat", "Expand", "Flatten", "Gather", "Identity", "Reshape", "Slice", "Split", "Squeeze", "Tile",
    "Transpose", "Unsqueeze",
}  # fmt: skip
# The result is known only if all of every input is.
_ALL_OR_NOTHING = {
    "CastLike", "Constant", "ConstantOfShape", "Pad", "Range", "ReduceMax", "ReduceMin", "ReduceProd",
    "ReduceSum",
}  # fmt: skip
# The position of the input that is the result's shape.
_SHAPE_INPUTS = {"ConstantOfShape": 0, "Reshape": 1}
# Shape inference invents names with this prefix for the sizes that it does not know.
_INVENTED_NAME = "unk__"


class Contents(NamedTuple):
    """A small tensor. Where `known` is false, `numbers` holds a stand-in."""

    numbers: NDArray[Any]
    known: NDArray[np.bool_]

    @classmethod
    def constant(cls, numbers: NDArray[Any]) -> Contents:
        return cls(numbers, np.ones(numbers.shape, bool))

    def entries(self) -> list[Any]:
        """The numbers as a flat list, with None for those that are unknown."""
        pairs = zip(self.numbers.flat, self.known.flat, strict=True)
        return [number.item() if is_known else None for number, is_known in pairs]


class Facts(NamedTuple):
    """What is known of one tensor."""

    element_type: int = onnx.TensorProto.UNDEFINED
    shape: NamedShape | None = None
    contents: Contents | None = None

    @property
    def is_small(self) -> bool:
        """Whether it is worth following entry by entry."""
        if self.shape is None or not _is_static(self.shape) or not self.element_type:
            return False
        is_number = helper.tensor_dtype_to_np_dtype(self.element_type).kind in "biuf"
        return is_number and (element_count(self.shape) or 0) <= MAX_FOLDED_ELEMENTS

    @property
    def constant(self) -> NDArray[Any] | None:
        """The tensor, if all of it is known."""
        return self.contents.numbers if self.contents is not None and self.contents.known.all() else None

    def contents_so_far(self) -> Contents | None:
        """As `contents`, but a small tensor that is computed at run time has entries that are all unknown."""
        if self.contents is not None or not self.is_small:
            return self.contents
        sizes: Any = self.shape
        # Ones are safe to divide by.
        return Contents(
            np.ones(sizes, helper.tensor_dtype_to_np_dtype(self.element_type)), np.zeros(sizes, bool)
        )


class Scope:
    """The facts of the tensors that one graph can see."""

    def __init__(self, opset: int, facts: ChainMap[str, Facts] | None = None) -> None:
        self.opset = opset
        self._facts = ChainMap() if facts is None else facts

    def __getitem__(self, tensor: str) -> Facts:
        return self._facts.get(tensor, Facts())

    def inside(self, graph: Any) -> Scope:
        """The scope of a graph within this one, before its first node."""
        # The graph's own tensors hide any of the same name around it.
        own_names = [value.name for value in graph.input] + [
            name for node in graph.node for name in node.output
        ]
        declared = dict.fromkeys(own_names, Facts())
        for value in (*graph.input, *graph.output, *graph.value_info):
            # A branch may also declare a tensor of the graph around it, whose facts still hold.
            is_own = value.name in declared or value.name not in self._facts
            if is_own and declared.get(value.name, Facts()).shape is None:
                declared[value.name] = _declared(value.type)
        for tensor in graph.initializer:
            facts = Facts(tensor.data_type, tuple(tensor.dims))
            contents = Contents.constant(numpy_helper.to_array(tensor)) if facts.is_small else None
            declared[tensor.name] = facts._replace(contents=contents)
        return Scope(self.opset, self._facts.new_child(declared))

    def learn_from(self, node: Any) -> None:
        """Add what follows for a standard node's outputs from its inputs."""
        if not any(subgraphs_of(node)):
            self._infer_shapes(node)
        if all(self[name].is_small for name in node.output):
            for name, contents in zip(node.output, self._fold(node), strict=False):
                self._facts[name] = self[name]._replace(contents=contents)

    def learn_shape(self, tensor: str, shape: NamedShape | None) -> None:
        self._facts[tensor] = self[tensor]._replace(shape=_best_of(self[tensor].shape, shape))

    def _infer_shapes(self, node: Any) -> None:
        if all(_is_static(self[name].shape) for name in node.output):
            return
        for name, value_type in self._inferred_types(node).items():
            inferred = _declared(value_type)
            self._facts[name] = self[name]._replace(
                element_type=self[name].element_type or inferred.element_type
            )
            self.learn_shape(name, inferred.shape)
        # ONNX's inference takes a shape input only if all of it is known.
        position = _SHAPE_INPUTS.get(node.op_type)
        if position is not None and position < len(node.input):
            wanted = self[node.input[position]].contents_so_far()
            if wanted is not None:
                # To Reshape, 0 and -1 are not sizes.
                self.learn_shape(
                    node.output[0], tuple(size if size and size > 0 else None for size in wanted.entries())
                )

    def _inferred_types(self, node: Any) -> dict[str, Any]:
        inputs = {name: self[name] for name in node.input if name}
        if not all(facts.element_type for facts in inputs.values()):
            return {}
        types = {
            name: helper.make_tensor_type_proto(facts.element_type, facts.shape)
            for name, facts in inputs.items()
        }
        constants = {
            name: numpy_helper.from_array(facts.constant)
            for name, facts in inputs.items()
            if facts.constant is not None
        }
        try:
            schema = onnx.defs.get_schema(node.op_type, self.opset)
            return dict(onnx.shape_inference.infer_node_outputs(schema, node, types, constants))
        except onnx.defs.SchemaError, onnx.checker.ValidationError, onnx.shape_inference.InferenceError:
            # A runtime may have operators that the standard lacks, and a branch may never be taken.
            return {}

    def _fold(self, node: Any) -> list[Contents]:
        """The node's outputs, or no items if nothing of them is known."""
        if node.op_type in ("Shape", "Size"):
            return _measured(node, self[node.input[0]].shape)
        if node.op_type not in _ELEMENTWISE | _MOVING | _ALL_OR_NOTHING:
            return []
        inputs = {}
        for name in filter(None, node.input):
            contents = self[name].contents_so_far()
            if contents is None:
                return []
            inputs[name] = contents
        try:
            return _computed(node, inputs, self.opset)
        except ArithmeticError, LookupError, RuntimeError, TypeError, ValueError:
            # The node would fail at run time too, but may lie in a branch that is never taken.
            return []


def _computed(node: Any, inputs: dict[str, Contents], opset: int) -> list[Contents]:
    numbers = [inputs[name].numbers if name else None for name in node.input]
    if all(contents.known.all() for contents in inputs.values()):
        return [Contents.constant(result) for result in _evaluated(node, numbers, opset)]
    if node.op_type in _ELEMENTWISE:
        known = np.asarray(reduce(np.logical_and, (contents.known for contents in inputs.values())))
        return [Contents(_evaluated(node, numbers, opset)[0], known)] if known.any() else []
    moved_count = len(node.input) if node.op_type == "Concat" else 1
    parameters = filter(None, node.input[moved_count:])
    if node.op_type in _MOVING and all(inputs[name].known.all() for name in parameters):
        # The same node, run on the masks, tells where the known entries go.
        masks = [inputs[name].known for name in node.input[:moved_count]]
        moved_masks = _evaluated(node, [*masks, *numbers[moved_count:]], opset)
        return list(map(Contents, _evaluated(node, numbers, opset), moved_masks, strict=True))
    return []


def _evaluated(node: Any, inputs: list[NDArray[Any] | None], opset: int) -> list[NDArray[Any]]:
    """Run one node. Inputs are by position, since one tensor may be both the data and a parameter."""
    names = ["" if array is None else f"input {position}" for position, array in enumerate(inputs)]
    alone = helper.make_node(node.op_type, names, node.output)
    alone.attribute.extend(node.attribute)
    feeds = {name: array for name, array in zip(names, inputs, strict=True) if name}
    # The evaluator ignores the opset of a bare node, so it is given a graph.
    graph = helper.make_graph(
        [alone],
        "one node",
        inputs=[helper.make_empty_tensor_value_info(name) for name in feeds],
        outputs=[helper.make_empty_tensor_value_info(name) for name in node.output],
    )
    with np.errstate(all="ignore"):
        return [
            np.asarray(result) for result in ReferenceEvaluator(graph, opsets={"": opset}).run(None, feeds)
        ]


def _measured(node: Any, shape: NamedShape | None) -> list[Contents]:
    """The result of a Shape or a Size node."""
    if shape is None:
        return []
    if node.op_type == "Size":
        count = element_count(shape)
        return [] if count is None else [Contents.constant(np.array(count, np.int64))]
    limits = {attribute.name: attribute.i for attribute in node.attribute}
    sizes = known_sizes(shape)[limits.get("start") : limits.get("end")]
    numbers = np.array([1 if size is None else size for size in sizes], np.int64)
    return [Contents(numbers, np.array([size is not None for size in sizes], bool))]


def _declared(value_type: Any) -> Facts:
    tensor_type = value_type.tensor_type
    shape = tuple(map(_size, tensor_type.shape.dim)) if tensor_type.HasField("shape") else None
    return Facts(tensor_type.elem_type, shape)


def _size(dimension: Any) -> int | str | None:
    name: str = dimension.dim_param
    if name:
        return None if name.startswith(_INVENTED_NAME) else name
    # Some exporters write an unknown size as -1.
    return int(dimension.dim_value) if dimension.HasField("dim_value") and dimension.dim_value >= 0 else None


def _is_static(shape: NamedShape | None) -> bool:
    return shape is not None and None not in known_sizes(shape)


def _best_of(old: NamedShape | None, new: NamedShape | None) -> NamedShape | None:
    """A number says more than a name, and a name more than None. Where they conflict, `old` stays."""
    if old is None:
        return new
    if new is None or len(new) != len(old):
        return old
    return tuple(
        new_size
        if old_size is None or (isinstance(old_size, str) and isinstance(new_size, int))
        else old_size
        for old_size, new_size in zip(old, new, strict=True)
    )
