"""Every framework's slice, and translation between them.

>>> from sslice import dialects
>>> last = dialects.tensorflow.StridedSlice([0, -1], [0, 0], begin_mask=1, end_mask=1, shrink_axis_mask=2)
>>> last.output_shape((None, 128, 768))
(None, 768)
>>> dialects.translate(last, (None, 128, 768), to="onnx")
[onnx.Slice(starts=(127,), ends=(128,), axes=(1,), steps=(1,)), Squeeze(axes=(1,))]

NumPy's basic index is the common language. Each public module reads its operators into one, and
registers a `Target` that writes one back.

    _values        Value, a bound that is known only at run time
    _part          AxisPart: what is taken from one axis
    _selection     an index and a shape -> one part per axis
    _unknown_rank  shapes that stand in for an unknown rank
    _parameters    checked parameters, and `bind`
    _operator      indices, shapes and plans
    _calling       running an operator on an array
    _masks         operators with TensorFlow's bit masks
    _windows       operators with a start and a size, which never wrap or clamp
    _layout        Reshape, Squeeze, Unsqueeze, Reverse
    _target        what a dialect declares in order to be written
    _compose       two selections as one
    _chains        a translation's sources -> selections
    _run_time      values in the terms that a target has
    _merging       fewer axes, for targets with a rank limit
    _translate     selections -> stages -> operators
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from . import directml, mps, nnapi, onednn, onnx, tensorflow, tfjs, tflite, tflite_micro, webnn
    from ._layout import Reshape, Reverse, Squeeze, Unsqueeze
    from ._operator import Operator
    from ._selection import Untranslatable
    from ._translate import translate
    from ._values import Value

_HOMES = {
    **dict.fromkeys(["Reshape", "Reverse", "Squeeze", "Unsqueeze"], "_layout"),
    "Operator": "_operator",
    "Untranslatable": "_selection",
    "translate": "_translate",
    "Value": "_values",
}

__all__ = [
    "Operator",
    "Reshape",
    "Reverse",
    "Squeeze",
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
