"""The slices of a TFLite model.

The converter folds every list that is constant as a whole. One with a run-time entry is packed from scalars,
some of which are constants or known sizes, so short lists of integers are followed here entry by entry.
"""

import operator
import os
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from sslice._indexing.index import MAX_RANK

from .._translate.errors import blaming
from .._translate.operators import Operator
from .._translate.shapes import element_count
from .._translate.values import values_among
from ..tflite import Slice, StridedSlice
from .errors import naming_the_model
from .nodes import SliceNode, bounds_in
from .tflite_loading import unpacked


@dataclass(frozen=True)
class _SizeOf:
    """An entry that is the unknown size of one axis of a tensor."""

    tensor: int
    axis: int


# A scalar or a list of integers, with None for those of which nothing is known before run time.
type Entries = list[int | _SizeOf | None]

_Code = schema.BuiltinOperator
_INTEGER_DTYPES = {
    schema.TensorType.INT16: "<i2",
    schema.TensorType.INT32: "<i4",
    schema.TensorType.INT64: "<i8",
}
_SLICES = (_Code.SLICE, _Code.STRIDED_SLICE)
_JOINS = (_Code.PACK, _Code.CONCATENATION)
# Between scalars and lists of integers, these leave the entries as they are.
_RELABELLINGS = (_Code.CAST, _Code.EXPAND_DIMS, _Code.RESHAPE, _Code.SQUEEZE)
_ARITHMETIC: dict[int, Callable[[int, int], int]] = {
    _Code.ADD: operator.add,
    _Code.FLOOR_DIV: operator.floordiv,
    _Code.FLOOR_MOD: operator.mod,
    _Code.MAXIMUM: max,
    _Code.MINIMUM: min,
    _Code.MUL: operator.mul,
    _Code.SUB: operator.sub,
}


def read_slices(model: Any) -> list[SliceNode]:
    if isinstance(model, str | os.PathLike):
        name, content = os.fspath(model), Path(model).read_bytes()
    elif isinstance(model, bytes | bytearray | memoryview):
        name, content = "the model", bytes(model)
    else:
        raise TypeError(f"tflite.read: model must be a path or bytes, not {type(model).__name__}")
    with naming_the_model(f"tflite.read: {name}"):
        whole = unpacked(content)
        return [node for subgraph in whole.subgraphs for node in _Subgraph(whole, subgraph).slices()]


class _Subgraph:
    """One graph of a model, and what is known of its tensors. The format refers to those by number."""

    def __init__(self, model: Any, subgraph: Any) -> None:
        self._model = model
        self._nodes = subgraph.operators or []
        self._tensors = subgraph.tensors or []
        self._names = _distinct_names(self._tensors)
        self._folded: dict[int, Entries] = {}

    def slices(self) -> Iterator[SliceNode]:
        for node in self._nodes:
            code = self._code_of(node)
            if code in _SLICES:
                source, result = self._names[node.inputs[0]], self._names[node.outputs[0]]
                with blaming(f"the slice that gives {result!r}"):
                    yield SliceNode(
                        result, source, result, self._shape(node.inputs[0]), self._operator(code, node)
                    )
            if node.outputs is not None and len(node.outputs) == 1 and self._is_integer_list(node.outputs[0]):
                # A node that would fail at run time may lie in a branch that is never taken.
                with suppress(IndexError, ValueError, ZeroDivisionError):
                    if (entries := self._fold(code, node)) is not None:
                        self._folded[node.outputs[0]] = entries

    def _code_of(self, node: Any) -> int:
        """The node's kind, as a BuiltinOperator."""
        entry = self._model.operatorCodes[node.opcodeIndex]
        # Older files have only the first of these fields, and newer ones stop it at 127.
        return int(max(entry.deprecatedBuiltinCode, entry.builtinCode))

    def _shape(self, number: int) -> tuple[int | None, ...] | None:
        tensor = self._tensors[number]
        # `shape` has a 1 for each unknown size, and `shapeSignature` is written only if there is one.
        for sizes in (tensor.shapeSignature, tensor.shape):
            if sizes is not None and len(sizes) > 0:
                return tuple(None if size < 0 else int(size) for size in sizes)
        return () if tensor.hasRank else None

    def _is_integer_list(self, number: int) -> bool:
        return self._tensors[number].type in _INTEGER_DTYPES and len(self._shape(number) or ()) <= 1

    def _entries(self, number: int) -> Entries | None:
        """None unless the tensor is a scalar or a short list of integers, whose length is known."""
        if number in self._folded:
            return self._folded[number]
        if not self._is_integer_list(number):
            return None
        tensor = self._tensors[number]
        shape = self._shape(number)
        length = element_count(shape or ())
        if length is None or length > MAX_RANK:
            return None
        data = self._model.buffers[tensor.buffer].data
        if data is not None and len(data) > 0 and not tensor.isVariable and tensor.sparsity is None:
            return [int(entry) for entry in np.frombuffer(data, _INTEGER_DTYPES[tensor.type])]
        return None if shape is None else [None] * length

    def _operator(self, code: int, node: Any) -> Operator | None:
        lists = [self._entries(number) for number in node.inputs[1:]]
        if len(lists) != (2 if code == _Code.SLICE else 3):
            raise ValueError(f"it has {len(node.inputs)} inputs")
        lengths = [len(entries) for entries in lists if entries is not None]
        if not lengths:
            return None
        # The lists have one length, so any of them tells that of the others.
        unknown: Entries = [None] * lengths[0]
        filled = [unknown if entries is None else entries for entries in lists]
        if code == _Code.SLICE:
            # A box as long as its axis takes the rest of it, which more targets can spell than a value.
            filled[1] = [
                -1 if size == _SizeOf(node.inputs[0], axis) else size for axis, size in enumerate(filled[1])
            ]
        bounds: list[Any] = [
            bounds_in(self._names[number], _numbers(entries))
            for number, entries in zip(node.inputs[1:], filled, strict=True)
        ]
        if code == _Code.SLICE:
            return Slice(*bounds)
        begin, end, strides = bounds
        if values_among(strides):
            return None
        options = node.builtinOptions or schema.StridedSliceOptionsT()
        return StridedSlice(
            begin,
            end,
            strides,
            begin_mask=options.beginMask,
            end_mask=options.endMask,
            ellipsis_mask=options.ellipsisMask,
            new_axis_mask=options.newAxisMask,
            shrink_axis_mask=options.shrinkAxisMask,
            offset=options.offset,
        )

    def _fold(self, code: int, node: Any) -> Entries | None:
        """The entries of a node's result, which is a scalar or a list of integers."""
        if getattr(node.builtinOptions, "fusedActivationFunction", 0):
            return None
        if code == _Code.SHAPE:
            shape = self._shape(node.inputs[0])
            if shape is None:
                return None
            return [
                _SizeOf(node.inputs[0], axis) if size is None else size for axis, size in enumerate(shape)
            ]
        if code not in (*_SLICES, *_JOINS, *_RELABELLINGS, *_ARITHMETIC):
            return None
        used = node.inputs if code in (*_JOINS, *_ARITHMETIC) else node.inputs[:1]
        inputs = [entries for entries in map(self._entries, used) if entries is not None]
        if (
            len(inputs) < len(used)
            or self._shape(node.outputs[0]) is None
            or self._is_quantised(node.outputs[0])
        ):
            return None
        if code in _JOINS:
            return [entry for entries in inputs for entry in entries]
        if code in _SLICES:
            return _sliced(inputs[0], self._operator(code, node))
        entries = inputs[0] if code in _RELABELLINGS else _combined(_ARITHMETIC[code], *inputs)
        # What overflows is left to the runtime.
        limits = np.iinfo(_INTEGER_DTYPES[self._tensors[node.outputs[0]].type])
        return [
            None if isinstance(entry, int) and not limits.min <= entry <= limits.max else entry
            for entry in entries
        ]

    def _is_quantised(self, number: int) -> bool:
        quantization = self._tensors[number].quantization
        return quantization is not None and quantization.scale is not None and len(quantization.scale) > 0


def _numbers(entries: Entries) -> list[int | None]:
    return [entry if isinstance(entry, int) else None for entry in entries]


def _sliced(entries: Entries, slicer: Operator | None) -> Entries | None:
    if slicer is None or slicer._values:
        return None
    return [entries[position] for position in slicer(np.arange(len(entries))).flat]


def _combined(function: Callable[[int, int], int], left: Entries, right: Entries) -> Entries:
    pairs = np.broadcast(np.array(_numbers(left), object), np.array(_numbers(right), object))
    return [None if first is None or second is None else function(first, second) for first, second in pairs]


def _distinct_names(tensors: list[Any]) -> list[str]:
    """A name that is missing or shared gets the tensor's number, or two values could pass for one."""
    names = [(tensor.name or b"").decode(errors="replace") for tensor in tensors]
    counts = Counter(names)
    return [name if name and counts[name] == 1 else f"{name}@{number}" for number, name in enumerate(names)]
