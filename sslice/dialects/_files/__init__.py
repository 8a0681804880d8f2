"""Model files. A module that imports a format's library is itself imported only on first use.

nodes           SliceNode, and the names of the values in it
errors          a library that is missing, and a model that is not sound
onnx_loading    a path or a ModelProto -> the model without its weights
onnx_folding    the shapes and small tensors that constants and known sizes fix
onnx_reading    a model -> its slices
onnx_writing    steps -> nodes
tflite_loading  a path or bytes -> the unpacked model
tflite_reading  a model -> its slices, and the lists that they take
"""
