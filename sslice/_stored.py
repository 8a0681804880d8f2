"""The pickles of Tensor and Plan.

Stored pickles name this module and its loaders, so neither may move or change.
A new format gets a new loader.
"""

import copyreg
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sslice._plan import Plan
from sslice._tensor import Tensor


def reduce_tensor(tensor: Tensor) -> tuple[Any, ...]:
    # As plain bytes, every dtype keeps its byte order and can travel out of band under protocol 5.
    raw = tensor.numpy().reshape(-1).view(np.uint8) if tensor.nbytes else np.empty(0, np.uint8)
    return load_tensor_v1, (raw, tensor.dtype, tensor.shape)


def load_tensor_v1(raw: NDArray[np.uint8], dtype: np.dtype[Any], shape: tuple[int, ...]) -> Tensor:
    if dtype.hasobject or raw.nbytes != math.prod(shape) * dtype.itemsize:
        raise ValueError(
            f"damaged pickle: {raw.nbytes} bytes are no Tensor of shape {shape} and dtype {dtype}"
        )
    return Tensor(np.ndarray(shape, dtype, raw))


def reduce_plan(plan: Plan) -> tuple[Any, ...]:
    return load_plan_v1, (plan.input_shape, plan.index)


def load_plan_v1(shape: tuple[int, ...], index: Any) -> Plan:
    return Plan(shape, index)


copyreg.pickle(Tensor, reduce_tensor)
copyreg.pickle(Plan, reduce_plan)
