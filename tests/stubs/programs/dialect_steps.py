"""The dialects' names are Literals, and a step's result follows its argument."""

from typing import Any, assert_type

import numpy as np
from numpy.typing import NDArray
from stand_ins import Bytes, TorchTensor

from sslice import Tensor, dialects


def steps(array: NDArray[Any], tensor: Tensor, torch_tensor: TorchTensor, out: NDArray[Any] | None) -> None:
    for step in dialects.translate(np.s_[1:], (4,), to="onnx", perm=[0], without=["steps"]):
        assert_type(step, dialects.Operator | dialects.Reshape)
        assert_type(step(array), NDArray[Any])
        assert_type(step([1, 2]), NDArray[Any])
        assert_type(step.bind(n=1)(tensor), Tensor)
        assert_type(step(torch_tensor), TorchTensor)
        assert_type(step(array, out=tensor), Tensor)
        assert_type(step(array, out=out), NDArray[Any])
    assert_type(dialects.tflite.read(b"")[0].operator, dialects.Operator | None)


def operators(operator: dialects.Operator, image: Bytes, either: Bytes | TorchTensor) -> None:
    assert_type(operator(image), Bytes)
    assert_type(operator(either), Bytes | TorchTensor)
    operator(None)  # type: ignore


def misspellings() -> None:
    dialects.translate(np.s_[1:], (4,), to="onxx")  # type: ignore
    dialects.translate(np.s_[1:], (4,), to="onnx", without=["step"])  # type: ignore
    dialects.translate(np.s_[1:], (4,), to="onnx", without="steps")  # type: ignore
