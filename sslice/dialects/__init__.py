"""Every framework's slice, and translation between them.

>>> from sslice import dialects
>>> last = dialects.tensorflow.StridedSlice([0, -1], [0, 0], begin_mask=1, end_mask=1, shrink_axis_mask=2)
>>> last.output_shape((None, 128, 768))
(None, 768)
>>> dialects.translate(last, (None, 128, 768), to="onnx")
[onnx.Slice(starts=(127,), ends=(128,), axes=(1,), steps=(1,)), Squeeze(axes=(1,))]

    a module for each framework   its operators, and the `TARGET` that writes them
    _calling                      running an operator on an array
    _files/                       reading and writing ONNX and TFLite models
    _translate/                   what the operators share, and the translation between them
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from . import directml, mps, nnapi, onednn, onnx, tensorflow, tfjs, tflite, tflite_micro, webnn
    from ._files.nodes import SliceNode
    from ._translate.errors import Untranslatable
    from ._translate.helpers import Reshape, Reverse, Squeeze, Step, Unsqueeze
    from ._translate.operators import Operator
    from ._translate.table import TargetName
    from ._translate.target import Feature
    from ._translate.translate import translate
    from ._translate.values import Value

# The module of each public name that is not itself a module.
_HOMES = {
    "Feature": "_translate.target",
    "Operator": "_translate.operators",
    "Reshape": "_translate.helpers",
    "Reverse": "_translate.helpers",
    "SliceNode": "_files.nodes",
    "Squeeze": "_translate.helpers",
    "Step": "_translate.helpers",
    "TargetName": "_translate.table",
    "Unsqueeze": "_translate.helpers",
    "Untranslatable": "_translate.errors",
    "Value": "_translate.values",
    "translate": "_translate.translate",
}

__all__ = [
    "Feature",
    "Operator",
    "Reshape",
    "Reverse",
    "SliceNode",
    "Squeeze",
    "Step",
    "TargetName",
    "Unsqueeze",
    "Untranslatable",
    "Value",
    "directml",
    "mps",
    "nnapi",
    "onednn",
    "onnx",
    "tensorflow",
    "tfjs",
    "tflite",
    "tflite_micro",
    "translate",
    "webnn",
]


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


if not TYPE_CHECKING:  # or a misspelt name would pass
    # Names load on first use. The same in sslice itself would slow every lookup of its functions.
    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        module = import_module(f".{_HOMES.get(name, name)}", __name__)
        return globals().setdefault(name, getattr(module, name) if name in _HOMES else module)
