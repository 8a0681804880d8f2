import array
import copy
import weakref

import ml_dtypes
import numpy as np
import pytest
from arrays import assert_same, noise

import sslice
from sslice import Tensor

PADDED = np.dtype({"names": ["a"], "formats": ["u2"], "offsets": [2], "itemsize": 8})
DTYPES = ["?", "i1", ">i4", "f2", "g", "c16", "M8[ns]", "S5", "U3", "V7", "u1,f8", PADDED]
DTYPES += [ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn]


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_slicing_moves_the_bits_of_any_dtype(dtype):
    x = noise(np.random.default_rng(0), (5, 7), dtype, offset=1)
    result = Tensor(x)[::-2, 1:]
    assert result.dtype == x.dtype == np.asarray(result).dtype
    bits = f"V{x.itemsize}"
    expected = x.view(bits)[::-2, 1:].copy()
    if dtype is PADDED:  # The bytes between the fields are zeroed.
        expected = np.zeros(result.shape, dtype)
        expected["a"] = x["a"][::-2, 1:]
    assert_same(result.numpy().view(bits), expected.view(bits))


def test_items_of_no_bytes():
    assert Tensor(np.zeros((3, 4), []))[1:, ::2].shape == (2, 2)


def test_attributes():
    t = Tensor([[1, 2, 3]], np.int16)
    assert (t.shape, t.dtype, t.ndim, t.size, t.nbytes) == ((1, 3), np.int16, 2, 3, 6)
    assert weakref.ref(t)() is t


def test_contiguous_data_is_shared_and_the_rest_is_copied():
    x = np.arange(6.0).reshape(2, 3)
    for shared in (Tensor(x), Tensor(x, x.dtype, copy=False), Tensor(Tensor(x)), Tensor(memoryview(x))):
        assert np.shares_memory(shared.numpy(), x)
    for copied, values in ((Tensor(x, copy=True), x), (Tensor(x.T), x.T), (Tensor(x, "f4"), x.astype("f4"))):
        assert not np.shares_memory(copied.numpy(), x)
        assert copied.numpy().ctypes.data % 64 == 0
        assert_same(copied, values)


def test_buffers_and_scalars():
    assert Tensor(b"ab").tolist() == [97, 98]
    assert_same(Tensor(array.array("h", [1, 2])), np.array([1, 2], "h"))
    assert_same(Tensor(np.float32(2)), np.float32(2))
    assert Tensor(2.5).shape == ()


def test_read_only_stays_read_only_but_results_are_writable():
    t = Tensor(np.frombuffer(bytes(range(8)), np.uint8))
    assert not t.numpy().flags.writeable and not t.reshape(2, 4).numpy().flags.writeable
    assert memoryview(t).readonly
    with pytest.raises(ValueError, match="WRITEABLE"):
        t.numpy().flags.writeable = True
    assert t[:].numpy().flags.writeable and not np.shares_memory(t[:].numpy(), t.numpy())


def test_results_are_aligned_with_plain_strides():
    assert Tensor(np.ones((9, 5), "f4"))[1:].numpy().ctypes.data % 64 == 0
    assert Tensor(np.ones((1, 2, 3), "i4")[::-1]).numpy().strides == (24, 12, 4)


def test_views_share_the_buffer_and_keep_it_alive():
    t = Tensor([1, 2, 3, 4, 5, 6])
    reshaped, viewed, buffer = t.reshape((2, -1)), np.asarray(t), memoryview(t)
    t.numpy()[0] = 9
    del t
    Tensor([0] * 6)
    assert reshaped.tolist() == [[9, 2, 3], [4, 5, 6]]
    assert viewed.tolist() == buffer.tolist() == [9, 2, 3, 4, 5, 6]


def test_python_protocols():
    t = Tensor([[1, 2], [3, 4]], np.int32)
    assert len(t) == 2 and [row.tolist() for row in t] == t.tolist()
    assert (t == [[1, 0], [0, 4]]).tolist() == [[True, False], [False, True]]
    assert (t != t).sum() == 0 and 3 in t
    assert (int(t[1, 0]), float(t[1, :1]), t[0, 1].item(), "abc"[t[0, 0]]) == (3, 3.0, 2, "b")
    assert t[0, 0] and not Tensor(0)
    assert f"{Tensor(0.25):.1%}" == "25.0%"
    assert repr(t) == "Tensor([[1, 2],\n        [3, 4]], shape=(2, 2), dtype=int32)"
    for call, error in [(bool, ValueError), (hash, TypeError), (int, TypeError)]:
        with pytest.raises(error):
            call(t)
    with pytest.raises(TypeError):
        iter(t[0, 0])


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, np.array])
def test_copies_are_independent(duplicate):
    t = Tensor([1, 2])
    np.asarray(duplicate(t))[0] = 7
    assert t.tolist() == duplicate(t).tolist() == [1, 2]


def test_square_of_awkward_arrays():
    assert_same(sslice.square(np.array([1, 2, 3], ">f4")), np.array([1, 4, 9], "f4"))
    assert sslice.square(np.array([(0, 1), (0, 2), (0, 3)], "u1,f8")["f1"]).tolist() == [1, 4, 9]
    assert sslice.square(np.int8(12)).item() == -112
    assert sslice.square(np.zeros((0, 3))).shape == (0, 3)


@pytest.mark.long
@pytest.mark.process
def test_past_2_to_the_31_elements():
    x = np.zeros((3, 2**30), np.uint8)
    x[-1, -1] = 7
    t = Tensor(x)
    assert (t.size, t[2, -2:].tolist(), t[::-1, -1].tolist()) == (3 * 2**30, [0, 7], [7, 0, 0])
    backwards = t.reshape(-1)[: 2**30 - 65 : -1].numpy()
    assert (backwards.size, backwards[0], np.count_nonzero(backwards)) == (2**31 + 64, 7, 1)
