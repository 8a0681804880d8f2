"""What a type checker makes of the dialects."""

import subprocess
import sys
from pathlib import Path

import pytest
from arrays import SHARE

# With --strict, an ignore that hides no error is itself an error.
PROGRAM = """
from typing import Any, Self, assert_type

import numpy as np
from numpy.typing import NDArray

from sslice import Tensor, dialects


class TorchLike:
    def resolve_neg(self) -> Self:
        return self


def use(array: NDArray[Any], tensor: Tensor, torch_tensor: TorchLike) -> None:
    for step in dialects.translate(np.s_[1:], (4,), to="onnx", perm=[0], without=["steps"]):
        assert_type(step, dialects.Operator | dialects.Reshape)
        assert_type(step(array), NDArray[Any])
        assert_type(step([1, 2]), NDArray[Any])
        assert_type(step.bind(n=1)(tensor), Tensor)
        assert_type(step(torch_tensor), TorchLike)
        assert_type(step(array, out=tensor), Tensor)
    assert_type(dialects.tflite.read(b"")[0].operator, dialects.Operator | None)
    dialects.translate(np.s_[1:], (4,), to="onxx")  # type: ignore[arg-type]
    dialects.translate(np.s_[1:], (4,), to="onnx", without=["step"])  # type: ignore[list-item]
    dialects.translate(np.s_[1:], (4,), to="onnx", without="steps")  # type: ignore[arg-type]
"""


@pytest.mark.process
@pytest.mark.skipif(SHARE < 1, reason="starts mypy, so it is left to the long form")
def test_names_are_literals_and_a_result_follows_its_argument(tmp_path):
    pytest.importorskip("mypy")
    (tmp_path / "program.py").write_text(PROGRAM)
    root = Path(__file__).parents[2]
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", tmp_path / "program.py"]
    done = subprocess.run(command, cwd=root, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout
