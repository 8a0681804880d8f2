"""What the inputs of a batch may be, and which kind of array the result then is."""

import array

import numpy as np
import pytest
from arrays import CALLS, arange, assert_same

import sslice
from sslice import Tensor

EVERY_CALL = {name: call for name, (call, _) in CALLS.items()} | {
    "crop": lambda x: sslice.crop(x, -1, 3, pad=0),
    "stack": lambda x: sslice.stack([x, x]),
    "unequal stack": lambda x: sslice.stack([x, x], shape=[5, 2], pad=0),
    "concatenate": lambda x: sslice.concatenate([x, x]),
}
SENTENCES = [[5, 6, 7], [8], [9, 2**40]]
PADDED = np.array([[5, 6, 7], [8, 0, 0], [9, 2**40, 0]])


def assert_every_call_gives(kind, x):
    for name, call in EVERY_CALL.items():
        result = call(x)
        assert type(result) is kind, name
        assert_same(result, call(np.asarray(x)), name)


def test_a_tensor_gives_a_tensor():
    assert_every_call_gives(Tensor, Tensor(arange(3, 4)))


@pytest.mark.parametrize("hold", [np.ndarray.tolist, tuple, memoryview])
def test_plain_python_gives_an_ndarray(hold):
    assert_every_call_gives(np.ndarray, hold(arange(3, 4)))


@pytest.mark.frameworks
def test_a_pillow_image_gives_an_ndarray():
    image = pytest.importorskip("PIL.Image").fromarray(arange(3, 4).astype("u1"))
    assert_every_call_gives(np.ndarray, image)


@pytest.mark.frameworks
def test_an_h5py_dataset_gives_an_ndarray(tmp_path):
    with pytest.importorskip("h5py").File(tmp_path / "x.h5", "w") as file:
        assert_every_call_gives(np.ndarray, file.create_dataset("x", data=arange(3, 4), chunks=(2, 2)))


@pytest.mark.frameworks
def test_a_jax_array_gives_an_ndarray():
    assert_every_call_gives(np.ndarray, pytest.importorskip("jax.numpy").asarray(arange(3, 4)))


@pytest.mark.frameworks
def test_torch_collates_the_results_of_lists():
    collate = pytest.importorskip("torch.utils.data").default_collate
    assert_same(collate([sslice.crop(sentence, 0, 3, pad=0) for sentence in SENTENCES]), PADDED)


@pytest.mark.parametrize(
    ("hold", "kind"),
    [
        (list, np.ndarray),
        (tuple, np.ndarray),
        (lambda row: array.array("l", row), np.ndarray),
        (Tensor, Tensor),
    ],
)
def test_unequal_rows(hold, kind):
    result = sslice.stack([hold(sentence) for sentence in SENTENCES], pad=0)
    assert type(result) is kind
    assert_same(result, PADDED)


@pytest.mark.frameworks
def test_a_batch_of_mixed_kinds_follows_its_first_input():
    torch = pytest.importorskip("torch")
    for holders, kind in [
        ((torch.tensor, torch.tensor, torch.tensor), torch.Tensor),
        ((torch.tensor, list, Tensor), torch.Tensor),
        ((Tensor, torch.tensor, list), Tensor),
        ((list, Tensor, torch.tensor), np.ndarray),
    ]:
        result = sslice.stack([hold(row) for hold, row in zip(holders, SENTENCES, strict=True)], pad=0)
        assert type(result) is kind
        assert_same(result, PADDED)


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([[], [1, 2]], np.array([[0, 0], [1, 2]])),
        ([np.uint8([1]), []], np.uint8([[1], [0]])),
        ([[], np.float32([1])], np.float32([[0], [1]])),
    ],
)
def test_an_empty_list_takes_the_dtype_of_the_other_inputs(rows, expected):
    assert_same(sslice.stack(rows, pad=0), expected)


def test_lists_are_cut_flipped_and_converted_like_arrays():
    options = {"shape": [2], "align": "end", "flip": [[True], [False], [False]], "pad": -1}
    assert_same(sslice.stack(SENTENCES, dtype="i2", **options), np.int16([[7, 6], [-1, 8], [9, 32767]]))


def test_lists_may_be_nested_or_hold_floats():
    assert_same(sslice.stack([[[1, 2]], [[3], [4]]], pad=0), np.array([[[1, 2], [0, 0]], [[3, 0], [4, 0]]]))
    assert_same(sslice.stack([[1, 2.5], [0.5]], pad=0), np.array([[1, 2.5], [0.5, 0]]))


@pytest.mark.parametrize("hold_boxes", [list, Tensor])
@pytest.mark.parametrize("hold_out", [np.asarray, Tensor])
def test_paste_returns_out_whatever_the_boxes_are(hold_boxes, hold_out):
    out = hold_out(np.zeros(5, int))
    assert sslice.paste(hold_boxes([[1, 2], [3, 4]]), hold_boxes([0, 3]), 2, out=out) is out
    assert out.tolist() == [1, 2, 0, 3, 4]
