"""LiteRT: `invoke` alone, with the input and output already in its arena, with and without XNNPACK."""

from collections.abc import Iterator
from contextlib import suppress

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from ..cases import Case, ranges
from ..data import Array
from ..timing import Call
from . import THREADS
from .operators import Operator, chains

RESOLVERS = {"xnnpack": OpResolverType.AUTO, "builtin": OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES}
OPCODES = {
    "StridedSlice": schema.BuiltinOperator.STRIDED_SLICE,
    "Slice": schema.BuiltinOperator.SLICE,
    "ReverseV2": schema.BuiltinOperator.REVERSE_V2,
    "Transpose": schema.BuiltinOperator.TRANSPOSE,
    "Square": schema.BuiltinOperator.SQUARE,
}


def routes(case: Case, inputs: list[Array]) -> Iterator[Call]:
    (x,) = inputs
    for chain in chains(case):
        model = _model(case, chain)
        for kernels, resolver in RESOLVERS.items():
            # Each operator refuses some dtypes and ranks, and another route may still do the case.
            with suppress(RuntimeError):
                interpreter = Interpreter(
                    model_content=model, num_threads=THREADS, experimental_op_resolver_type=resolver
                )
                yield _call(x, interpreter, f"{chain[0].name}, {kernels}")


def _call(x: Array, interpreter: Interpreter, label: str) -> Call:
    interpreter.allocate_tensors()
    interpreter.set_tensor(0, x)
    interpreter.invoke()
    output = interpreter.get_output_details()[0]["index"]
    return Call(f"invoke()  # {label}", lambda _: interpreter.get_tensor(output), invoke=interpreter.invoke)


def _model(case: Case, chain: list[Operator]) -> bytes:
    graph = schema.SubGraphT(tensors=[], operators=[], inputs=[0])
    model = schema.ModelT(version=3, subgraphs=[graph], operatorCodes=[], buffers=[schema.BufferT()])

    def add_tensor(shape: list[int], dtype: str, buffer: int = 0) -> int:
        tensor = schema.TensorT(shape=shape, type=getattr(schema.TensorType, dtype.upper()), buffer=buffer)
        if dtype in ("int8", "uint8"):  # XNNPACK takes bytes only when they are quantised.
            tensor.quantization = schema.QuantizationParametersT(scale=[1.0], zeroPoint=[0])
        graph.tensors.append(tensor)
        return len(graph.tensors) - 1

    def add_constant(values: list[int]) -> int:
        model.buffers.append(schema.BufferT(data=np.array(values, np.int32).view(np.uint8)))
        return add_tensor([len(values)], "int32", len(model.buffers) - 1)

    graph.outputs = [add_tensor(list(case.shape), case.dtype)]
    shape = [len(taken) for taken in ranges(case.shape, case.index)]
    for position, (name, arguments) in enumerate(chain):
        if name == "Transpose":
            shape = [shape[axis] for axis in case.axes]
        inputs = [*graph.outputs, *map(add_constant, arguments.values())]
        graph.outputs = [add_tensor(shape, case.dtype)]
        operator = schema.OperatorT(opcodeIndex=position, inputs=inputs, outputs=graph.outputs)
        if name == "StridedSlice":
            operator.builtinOptionsType = schema.BuiltinOptions.StridedSliceOptions
            operator.builtinOptions = schema.StridedSliceOptionsT()
        graph.operators.append(operator)
        model.operatorCodes.append(
            schema.OperatorCodeT(deprecatedBuiltinCode=OPCODES[name], builtinCode=OPCODES[name])
        )
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())
