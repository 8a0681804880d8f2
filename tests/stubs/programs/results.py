"""The kind and the dtype of each call's result follow its arguments."""

from typing import Any, assert_type

import numpy as np
from numpy.typing import NDArray
from stand_ins import Bytes, Dataset, Decoded, Floats, PillowImage, TorchDtype, TorchTensor

import sslice
from sslice import Tensor

PLAN = sslice.Plan((4,), np.s_[1:])


def a_tensor_gives_a_tensor(x: Tensor) -> None:
    assert_type(sslice.slice(x, 0), Tensor)
    assert_type(sslice.strided_slice(x, [0], [1]), Tensor)
    assert_type(sslice.square(x), Tensor)
    assert_type(sslice.copy(x), Tensor)
    assert_type(sslice.crop(x, [0], [1]), Tensor)
    assert_type(sslice.stack([x]), Tensor)
    assert_type(sslice.concatenate([x]), Tensor)
    assert_type(PLAN(x), Tensor)


def torch_gives_torch(x: TorchTensor) -> None:
    assert_type(sslice.slice(x, 0), TorchTensor)
    assert_type(sslice.strided_slice(x, [0], [1]), TorchTensor)
    assert_type(sslice.square(x), TorchTensor)
    assert_type(sslice.copy(x), TorchTensor)
    assert_type(sslice.crop(x, [0], [1]), TorchTensor)
    assert_type(sslice.stack([x]), TorchTensor)
    assert_type(sslice.concatenate([x]), TorchTensor)
    assert_type(PLAN(x), TorchTensor)
    assert_type(sslice.square(x, dtype=np.float32), TorchTensor)
    assert_type(sslice.copy(x, dtype=np.float32), TorchTensor)
    assert_type(sslice.crop(x, [0], [1], dtype=np.float32), TorchTensor)
    assert_type(sslice.stack([x], dtype=np.float32), TorchTensor)
    assert_type(sslice.concatenate([x], dtype=np.float32), TorchTensor)


def an_ndarray_keeps_its_dtype_or_takes_the_given_one(x: Bytes) -> None:
    assert_type(sslice.slice(x, 0), Bytes)
    assert_type(sslice.strided_slice(x, [0], [1]), Bytes)
    assert_type(sslice.square(x), Bytes)
    assert_type(sslice.copy(x), Bytes)
    assert_type(sslice.crop(x, [0], [1]), Bytes)
    assert_type(sslice.stack([x]), Bytes)
    assert_type(sslice.concatenate([x]), Bytes)
    assert_type(PLAN(x), Bytes)
    assert_type(sslice.square(x, dtype=np.float32), Floats)
    assert_type(sslice.copy(x, dtype=np.float32), Floats)
    assert_type(sslice.crop(x, [0], [1], dtype=np.float32), Floats)
    assert_type(sslice.stack([x], dtype=np.float32), Floats)
    assert_type(sslice.concatenate([x], dtype=np.float32), Floats)


def anything_else_gives_an_ndarray(x: PillowImage) -> None:
    assert_type(sslice.slice(x, 0), NDArray[Any])
    assert_type(sslice.strided_slice(x, [0], [1]), NDArray[Any])
    assert_type(sslice.square(x), NDArray[Any])
    assert_type(sslice.copy(x), NDArray[Any])
    assert_type(sslice.crop(x, [0], [1]), NDArray[Any])
    assert_type(sslice.stack([x]), NDArray[Any])
    assert_type(sslice.concatenate([x]), NDArray[Any])
    assert_type(PLAN(x), NDArray[Any])
    assert_type(sslice.square(x, dtype=np.float32), Floats)
    assert_type(sslice.copy(x, dtype=np.float32), Floats)
    assert_type(sslice.crop(x, [0], [1], dtype=np.float32), Floats)
    assert_type(sslice.stack([x], dtype=np.float32), Floats)
    assert_type(sslice.concatenate([x], dtype=np.float32), Floats)


def a_union_gives_a_union(x: Bytes | TorchTensor) -> None:
    assert_type(sslice.slice(x, 0), Bytes | TorchTensor)
    assert_type(sslice.strided_slice(x, [0], [1]), Bytes | TorchTensor)
    assert_type(sslice.square(x), Bytes | TorchTensor)
    assert_type(sslice.copy(x), Bytes | TorchTensor)
    assert_type(sslice.crop(x, [0], [1]), Bytes | TorchTensor)
    assert_type(sslice.stack([x]), Bytes | TorchTensor)
    assert_type(sslice.concatenate([x]), Bytes | TorchTensor)
    assert_type(PLAN(x), Bytes | TorchTensor)
    assert_type(sslice.square(x, dtype=np.float32), Floats | TorchTensor)
    assert_type(sslice.copy(x, dtype=np.float32), Floats | TorchTensor)
    assert_type(sslice.crop(x, [0], [1], dtype=np.float32), Floats | TorchTensor)
    assert_type(sslice.stack([x], dtype=np.float32), Floats | TorchTensor)
    assert_type(sslice.concatenate([x], dtype=np.float32), Floats | TorchTensor)


def out_is_returned(x: TorchTensor, out: Floats) -> None:
    assert_type(sslice.slice(x, 0, out=out), Floats)
    assert_type(sslice.strided_slice(x, [0], [1], out=out), Floats)
    assert_type(sslice.square(x, out=out), Floats)
    assert_type(sslice.copy(x, out=out), Floats)
    assert_type(sslice.crop(x, [0], [1], out=out), Floats)
    assert_type(sslice.stack([x], out=out), Floats)
    assert_type(sslice.concatenate([x], out=out), Floats)
    assert_type(PLAN(x, out=out), Floats)


def an_optional_out_gives_no_optional_result(x: Bytes, out: Bytes | None) -> None:
    assert_type(sslice.slice(x, 0, out=out), Bytes)
    assert_type(sslice.strided_slice(x, [0], [1], out=out), Bytes)
    assert_type(sslice.square(x, out=out), Bytes)
    assert_type(sslice.copy(x, out=out), Bytes)
    assert_type(sslice.crop(x, [0], [1], out=out), Bytes)
    assert_type(sslice.stack([x], out=out), Bytes)
    assert_type(sslice.concatenate([x], out=out), Bytes)
    assert_type(PLAN(x, out=out), Bytes)


def other_inputs(decoded: Decoded, dataset: Dataset, either: Bytes | Tensor, rows: list[list[int]]) -> None:
    assert_type(sslice.copy(decoded), Decoded)
    assert_type(sslice.copy(dataset), NDArray[Any])
    assert_type(sslice.copy(either, np.float32), Floats | Tensor)
    assert_type(sslice.copy(rows), NDArray[Any])
    assert_type(sslice.copy(memoryview(b"")), NDArray[Any])
    assert_type(sslice.copy(1.5), NDArray[Any])
    assert_type(sslice.stack(rows, pad=0, dtype=np.uint8), Bytes)


def an_array_is_joined_by_its_rows(array: Bytes, tensor: Tensor, torch_tensor: TorchTensor) -> None:
    assert_type(sslice.stack(array), Bytes)
    assert_type(sslice.stack(tensor), Tensor)
    assert_type(sslice.concatenate(array, dtype=np.float32), Floats)
    assert_type(sslice.concatenate(torch_tensor, None), TorchTensor)


def spellings_of_a_dtype(x: Bytes, like: Floats, torch_dtype: TorchDtype) -> None:
    assert_type(sslice.copy(x, like.dtype), Floats)
    assert_type(sslice.copy(x, np.float64), NDArray[np.float64])
    assert_type(sslice.copy(x, np.int64), NDArray[np.int64])
    assert_type(sslice.copy(x, float), NDArray[Any])
    assert_type(sslice.copy(x, int), NDArray[Any])
    assert_type(sslice.copy(x, "float32"), NDArray[Any])
    assert_type(sslice.copy(x, torch_dtype), NDArray[Any])


def methods(x: Tensor, out: Floats, optional: Tensor | None) -> None:
    assert_type(x.slice(0).strided_slice([0], [1]).square().copy(clip=(0, 1)).crop(0, 1), Tensor)
    assert_type(x.copy(np.float32, out=out), Floats)
    assert_type(x.crop(0, 1, bounds=(0, 1), pad="edge", out=optional), Tensor)
