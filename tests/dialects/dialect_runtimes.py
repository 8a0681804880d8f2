"""Run lists of operators on the real onnxruntime, TensorFlow and LiteRT, each with its default settings.

A runner takes the operators, the input's shape and its dtype. It returns a function of the input and of the
values by name, which are inputs of the graph.
"""

import numpy as np

from sslice.dialects import Reshape, Squeeze, Unsqueeze, Value


def lists_of(operator):
    return [items for items in vars(operator).values() if isinstance(items, tuple)]


def has_values(items):
    return any(isinstance(item, Value) for item in items)


def numbers(items, values, dtype):
    return np.array([values[item.name] if isinstance(item, Value) else item for item in items], dtype)


def onnx_model(operators, shape, dtype):
    """The model, and a function that makes its inputs."""
    from onnx import TensorProto, helper, numpy_helper

    kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    nodes, lists = [helper.make_node("Identity", ["x"], ["0"])], {}
    for i, operator in enumerate(operators):
        named = {f"{name}{i}": items for name, items in vars(operator).items()}
        nodes.append(helper.make_node(type(operator).__name__, [str(i), *named], [str(i + 1)]))
        lists |= named
    fed = {name: items for name, items in lists.items() if has_values(items)}
    graph = helper.make_graph(
        nodes,
        "test",
        [helper.make_tensor_value_info("x", kind, shape)]
        + [helper.make_tensor_value_info(name, TensorProto.INT64, [len(fed[name])]) for name in fed],
        [helper.make_tensor_value_info(str(len(operators)), kind, None)],
        [numpy_helper.from_array(np.array(lists[name], np.int64), name) for name in lists if name not in fed],
    )
    model = helper.make_model(graph, ir_version=7, opset_imports=[helper.make_opsetid("", 13)])
    return model, lambda x, values: {"x": x} | {name: numbers(fed[name], values, np.int64) for name in fed}


def onnxruntime_runner(operators, shape, dtype):
    import onnxruntime

    model, inputs = onnx_model(operators, shape, dtype)
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return lambda x, values: session.run(None, inputs(x, values))[0]


def onnx_reference_runner(operators, shape, dtype):
    from onnx.reference import ReferenceEvaluator

    model, inputs = onnx_model(operators, shape, dtype)
    return lambda x, values: ReferenceEvaluator(model).run(None, inputs(x, values))[0]


def tensorflow_runner(operators, shape, dtype):
    """A traced graph, so that TensorFlow's shape inference and graph optimisations take part."""
    import tensorflow as tf

    fed = [items for operator in operators for items in lists_of(operator) if has_values(items)]

    def graph(x, *inputs):
        def tensor(items):
            return inputs[fed.index(items)] if has_values(items) else tf.constant(items, tf.int64)

        for operator in operators:
            parameters = {k: tensor(v) if isinstance(v, tuple) else v for k, v in vars(operator).items()}
            if isinstance(operator, Reshape):
                x = tf.reshape(x, parameters["shape"])
            elif isinstance(operator, Squeeze):
                x = tf.squeeze(x, operator.axes)
            elif isinstance(operator, Unsqueeze):
                for axis in sorted(operator.axes, key=abs):
                    x = tf.expand_dims(x, axis)
            else:
                x = getattr(tf.raw_ops, type(operator).__name__)(input=x, **parameters)
        return x

    signature = [tf.TensorSpec(shape, dtype), *(tf.TensorSpec([len(items)], tf.int64) for items in fed)]
    run = tf.function(graph, signature, autograph=False).get_concrete_function()
    return lambda x, values: run(x, *(numbers(items, values, np.int64) for items in fed)).numpy()


def lite_model(operators, shape, dtype):
    """A flatbuffer with the operators as given, which the converter would rewrite; and its fed lists."""
    import flatbuffers
    from ai_edge_litert import schema_py_generated as schema

    model, graph, fed = schema.ModelT(), schema.SubGraphT(), []
    model.version, model.subgraphs, model.operatorCodes = 3, [graph], []
    model.buffers, graph.tensors, graph.operators = [schema.BufferT()], [], []

    def tensor(shape, dtype):
        made = schema.TensorT()
        made.type = getattr(schema.TensorType, np.dtype(dtype).name.upper())
        made.shape = [1 if size is None else size for size in shape]
        made.shapeSignature = [-1 if size is None else size for size in shape]
        if dtype == np.int8:  # without this, the delegate leaves int8 alone
            made.quantization = schema.QuantizationParametersT()
            made.quantization.scale, made.quantization.zeroPoint = [1.0], [0]
        graph.tensors.append(made)
        return len(graph.tensors) - 1

    def list_tensor(items):
        index = tensor([len(items)], np.int32)
        if has_values(items):
            graph.inputs.append(index)
            fed.append(items)
        else:
            graph.tensors[index].buffer = len(model.buffers)
            model.buffers.append(schema.BufferT())
            model.buffers[-1].data = np.array(items, "<i4").view(np.uint8)
        return index

    def add(kind, lists, shape, options=None):
        node, code = schema.OperatorT(), schema.OperatorCodeT()
        code.builtinCode = code.deprecatedBuiltinCode = getattr(schema.BuiltinOperator, kind)
        node.opcodeIndex, node.builtinOptions = len(model.operatorCodes), options
        if options:
            node.builtinOptionsType = getattr(schema.BuiltinOptions, type(options).__name__[:-1])
        node.inputs = [*graph.outputs, *map(list_tensor, lists)]
        node.outputs = graph.outputs = [tensor(shape, dtype)]
        model.operatorCodes.append(code)
        graph.operators.append(node)

    graph.inputs, graph.outputs = [tensor(shape, dtype)], [0]
    for operator in operators:
        result = operator.output_shape(shape)
        if isinstance(operator, Reshape):
            add("RESHAPE", [operator.shape], result)
        elif isinstance(operator, Squeeze):
            add("SQUEEZE", [], result, schema.SqueezeOptionsT(list(operator.axes)))
        elif isinstance(operator, Unsqueeze):
            for axis in sorted(operator.axes, key=abs):
                add("EXPAND_DIMS", [[axis]], shape := Unsqueeze([axis]).output_shape(shape))
        elif type(operator).__name__ == "Slice":
            add("SLICE", lists_of(operator), result)
        else:
            options = schema.StridedSliceOptionsT(*list(vars(operator).values())[3:])
            add("STRIDED_SLICE", lists_of(operator), result, options)
        shape = result
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output()), fed


def litert_runner(operators, shape, dtype):
    """A LiteRT model always has a rank, so it is built for each input, with the sizes that `shape` tells."""
    from ai_edge_litert.interpreter import Interpreter

    def run(x, values):
        content, fed = lite_model(operators, x.shape if shape is None else shape, dtype)
        interpreter = Interpreter(model_content=content)
        interpreter.resize_tensor_input(0, x.shape)
        interpreter.allocate_tensors()
        inputs = [x, *(numbers(items, values, np.int32) for items in fed)]
        for details, array in zip(interpreter.get_input_details(), inputs, strict=True):
            interpreter.set_tensor(details["index"], array)
        interpreter.invoke()
        (output,) = interpreter.get_output_details()
        # The interpreter holds no buffer for an empty tensor.
        return (
            np.empty(output["shape"], dtype)
            if 0 in output["shape"]
            else interpreter.get_tensor(output["index"])
        )

    return run


RUNNERS = {"onnx": onnxruntime_runner, "tensorflow": tensorflow_runner, "tflite": litert_runner}
