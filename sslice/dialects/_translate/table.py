"""The targets by name."""

from typing import Literal

from .. import directml, mps, nnapi, onednn, onnx, tensorflow, tfjs, tflite, tflite_micro, webnn
from .target import Target

# A `type` statement would hide the names from `typing.get_args`.
TargetName = Literal[
    "directml", "mps", "nnapi", "onednn", "onnx", "tensorflow", "tfjs", "tflite", "tflite_micro", "webnn"
]

TARGETS: dict[TargetName, Target] = {
    "directml": directml.TARGET,
    "mps": mps.TARGET,
    "nnapi": nnapi.TARGET,
    "onednn": onednn.TARGET,
    "onnx": onnx.TARGET,
    "tensorflow": tensorflow.TARGET,
    "tfjs": tfjs.TARGET,
    "tflite": tflite.TARGET,
    "tflite_micro": tflite_micro.TARGET,
    "webnn": webnn.TARGET,
}
