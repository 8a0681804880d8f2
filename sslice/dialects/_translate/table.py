"""The targets by name."""

from .. import directml, mps, nnapi, onednn, onnx, tensorflow, tfjs, tflite, tflite_micro, webnn
from .target import Target

TARGETS: dict[str, Target] = {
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
