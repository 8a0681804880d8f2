"""What the calls accept, and what they refuse."""

from collections.abc import Sequence
from typing import assert_type

import numpy as np
from numpy.typing import NDArray
from stand_ins import Bytes, Decoded, Floats, TorchTensor

import sslice


def accepted(x: Bytes, corners: NDArray[np.int64], rows: Sequence[Sequence[int]], out: TorchTensor) -> None:
    norm = sslice.normalization([0.5, 0.4], 0.25, axis=-3, max_value=255)
    assert_type(sslice.stack([x], shape=[3, 8], begin=corners, flip=True, dtype=np.float32, **norm), Floats)
    assert_type(sslice.stack((x, x), 1, shape=[512], align="end", pad=0), Bytes)
    assert_type(sslice.crop(x, corners, 4, bounds=(corners, corners + 1), pad="symmetric"), Bytes)
    assert_type(sslice.crop(x, rows, [None, 2], [0, 2], pad=[[[[1.5]]]], flip=[True, False]), Bytes)
    assert_type(sslice.copy(x, np.float32, scale=np.float32(2), offset=out, clip=(None, 1.5)), Floats)
    assert_type(sslice.paste(x, corners, [8, 8], out=out, trim=True, add=True, clip=(0, 255)), TorchTensor)
    assert_type(sslice.paste(out, 0, 4, out=x, dtype=np.uint8, **norm), Bytes)


def none_is_no_array(x: Bytes, unread: Decoded | None) -> None:
    sslice.slice(None, 0)  # type: ignore
    sslice.strided_slice(None, [0], [1])  # type: ignore
    sslice.square(None)  # type: ignore
    sslice.copy(None)  # type: ignore
    sslice.copy(unread)  # type: ignore
    sslice.crop(None, 0, 1)  # type: ignore
    sslice.paste(None, 0, 1, out=x)  # type: ignore
    sslice.paste(x, 0, 1, out=None)  # type: ignore
    sslice.stack(None)  # type: ignore
    sslice.stack([x, unread])  # type: ignore
    sslice.concatenate([None])  # type: ignore
    sslice.Tensor(None)  # type: ignore
    sslice.Plan((4,), 0)(None)  # type: ignore


def mistakes(x: Bytes, tensor: sslice.Tensor) -> None:
    sslice.crop(x, 0, 1, pad="reflekt")  # type: ignore
    tensor.crop(0, 1, pad="reflekt")  # type: ignore
    sslice.stack([x], pad="reflekt")  # type: ignore
    sslice.stack([x], align="centre")  # type: ignore
    sslice.copy(x, scale="2")  # type: ignore
    sslice.copy(x, clip=255)  # type: ignore
    sslice.copy(x, sclae=2)  # type: ignore
    sslice.concatenate([x], pad=0)  # type: ignore
    sslice.copy(x, out=[0])  # type: ignore
    sslice.paste(x, 0, 1)  # type: ignore
