"""ONNX nodes for a list of steps, in the spelling of a given opset."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from sslice._indexing.index import integer

from .._translate.errors import Untranslatable, blaming
from .._translate.helpers import Reshape, Reverse, Squeeze, Step, Unsqueeze
from .._translate.part import INT64_MIN
from .._translate.values import Bound, Value, listed, values_among
from ..onnx import Gather, Slice
from .nodes import origin_of

# The first opset that has each of these.
_RESHAPE_WITH_INPUT = 5
_CAST_TO_A_NUMBER = 6
_INTEGER_CONSTANTS = 9
_SLICE_WITH_INPUTS = 10
_NEGATIVE_AXES = 11
_SQUEEZE_WITH_INPUT = 13
_RESHAPE_TO_ZERO = 14


def write_nodes(steps: Iterable[Step], input: str, output: str, opset: int) -> list[Any]:
    with blaming("onnx.write"):
        if not isinstance(steps, Iterable):
            raise TypeError(f"steps must be a list, as from translate, not {steps!r:.80}")
        for role, name in (("input", input), ("output", output)):
            if not isinstance(name, str) or not name:
                raise TypeError(f"{role} must be the name of a tensor, not {name!r:.80}")
        if input == output:
            raise ValueError(f"input and output are both {input!r}")
        opset = integer(opset, "opset")
        if opset < 1:
            raise ValueError(f"opset = {opset} must be at least 1")
        writer = _Writer(output, opset)
        tensor = input
        for step in steps:
            tensor = writer.add_step(step, tensor)
        if not writer.nodes:
            writer.add("Identity", [input])
        writer.nodes[-1].output[0] = output
        return writer.nodes


class _Writer:
    """Collects nodes. Each method that adds some returns the name of the last one's result."""

    def __init__(self, prefix: str, opset: int) -> None:
        self.nodes: list[Any] = []
        self._prefix = prefix
        self._opset = opset

    def add(self, op_type: str, inputs: Sequence[str], **attributes: Any) -> str:
        # The list's output is unique in its graph, so names that start with it are too.
        name = f"{self._prefix}/{op_type}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(op_type, inputs, [name], name=name, **attributes))
        return name

    def add_step(self, step: Step, tensor: str) -> str:
        if isinstance(step, Slice):
            return self._slice(step, tensor)
        if isinstance(step, Reverse):
            count = len(step.axes)
            return self._slice(Slice([-1] * count, [INT64_MIN] * count, step.axes, [-1] * count), tensor)
        if isinstance(step, Gather):
            if step.position < 0:
                self._require(_NEGATIVE_AXES, f"the negative position of {step}")
            return self.add("Gather", [tensor, self._constant(step.position)], axis=step.axis)
        if isinstance(step, Squeeze | Unsqueeze):
            return self._on_axes("Squeeze" if isinstance(step, Squeeze) else "Unsqueeze", step.axes, tensor)
        if isinstance(step, Reshape):
            return self._reshape(step.shape, tensor)
        raise TypeError(f'{step!r:.80} is no ONNX operator or helper: translate it with to="onnx" first')

    def _slice(self, step: Slice, tensor: str) -> str:
        if not step.starts:
            return tensor
        self._check_axes(step.axes or ())
        has_steps = any(stride != 1 for stride in step.steps or ())
        if has_steps:
            self._require(_SLICE_WITH_INPUTS, 'a step other than 1, which without=["steps"] avoids,')
        if step._values:
            self._require(_SLICE_WITH_INPUTS, listed(step._values))
        if self._opset < _SLICE_WITH_INPUTS:
            return self.add("Slice", [tensor], starts=step.starts, ends=step.ends, axes=step.axes)
        lists = [step.starts, step.ends, step._axes]
        if has_steps:
            lists.append(step._steps)
        return self.add("Slice", [tensor, *map(self._bounds, lists)])

    def _on_axes(self, op_type: str, axes: Sequence[int], tensor: str) -> str:
        if not axes:
            # To ONNX, a Squeeze with no axes drops every axis of length 1.
            return tensor
        self._check_axes(axes)
        if self._opset < _SQUEEZE_WITH_INPUT:
            return self.add(op_type, [tensor], axes=axes)
        return self.add(op_type, [tensor, self._constant(axes)])

    def _reshape(self, shape: Sequence[int], tensor: str) -> str:
        if 0 in shape:
            self._require(_RESHAPE_TO_ZERO, "a Reshape to a length of 0")
            return self.add("Reshape", [tensor, self._constant(shape)], allowzero=1)
        if self._opset >= _RESHAPE_WITH_INPUT:
            return self.add("Reshape", [tensor, self._constant(shape)])
        name = self.add("Reshape", [tensor])
        # The type is given because it cannot be told from the empty shape of a scalar.
        self.nodes[-1].attribute.append(
            helper.make_attribute("shape", shape, attr_type=onnx.AttributeProto.INTS)
        )
        return name

    def _bounds(self, bounds: Sequence[Bound]) -> str:
        if not values_among(bounds):
            return self._constant(bounds)
        entries = [
            self._value(bound) if isinstance(bound, Value) else self._constant([bound]) for bound in bounds
        ]
        return entries[0] if len(entries) == 1 else self.add("Concat", entries, axis=0)

    def _value(self, value: Value) -> str:
        """The value as an int64 list of one entry. The tensor that holds it may be int32."""
        tensor, position = origin_of(value)
        if position is None:
            entry = self._reshape([1], tensor)
        else:
            entry = self.add("Gather", [tensor, self._constant([position])])
        return self.add("Cast", [entry], to=onnx.TensorProto.INT64)

    def _constant(self, numbers: int | Sequence[Bound]) -> str:
        if self._opset >= _INTEGER_CONSTANTS:
            return self.add("Constant", [], value=numpy_helper.from_array(np.array(numbers, np.int64)))
        # Only sizes and positions come this way, and a double holds those exactly.
        doubles = self.add("Constant", [], value=numpy_helper.from_array(np.array(numbers, np.float64)))
        return self.add(
            "Cast", [doubles], to=onnx.TensorProto.INT64 if self._opset >= _CAST_TO_A_NUMBER else "INT64"
        )

    def _check_axes(self, axes: Sequence[int]) -> None:
        if any(axis < 0 for axis in axes):
            self._require(_NEGATIVE_AXES, f"counting axes {tuple(axes)} from the end")

    def _require(self, opset: int, feature: str) -> None:
        if self._opset < opset:
            raise Untranslatable(f"{feature} needs opset {opset}, but opset is {self._opset}")
