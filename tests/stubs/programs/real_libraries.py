"""The real types that stand_ins.py imitates."""

from typing import Any, assert_type

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from PIL.Image import Image
from stand_ins import Bytes, Floats

import sslice


def torch_gives_torch(x: torch.Tensor, weight: torch.nn.Parameter, either: Bytes | torch.Tensor) -> None:
    assert_type(sslice.copy(x, torch.float16, scale=x), torch.Tensor)
    assert_type(sslice.stack([x, x], pad=0), torch.Tensor)
    assert_type(sslice.copy(weight).detach(), torch.Tensor)
    assert_type(sslice.copy(either, np.float32), Floats | torch.Tensor)


def images_give_ndarrays(image: Image) -> None:
    assert_type(sslice.copy(image), NDArray[Any])
    decoded = cv2.imread("image.png")
    sslice.copy(decoded)  # type: ignore
    assert decoded is not None
    assert_type(sslice.copy(decoded, np.float32), Floats)
    cv2.imwrite("box.png", sslice.crop(decoded, [0, 0], [8, 8]))
