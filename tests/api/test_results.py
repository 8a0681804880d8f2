"""A result is of its input's kind, and whatever its kind it is fresh, aligned and counted."""

import array
import gc
import sys
import weakref

import numpy as np
import pytest
from arrays import CALLS, arange, assert_same

import sslice
from sslice import Tensor

JOBS = {
    "convert": (lambda x: sslice.copy(x, "f4", scale=2), lambda x: np.float32(2 * x)),
    "crop": (lambda x: sslice.crop(x, [2, 0], 2, pad="edge"), lambda x: x[[[2, 2], [0, 1]]]),
    "stack": (lambda x: sslice.stack([x, x], 1), lambda x: np.stack([x, x], 1)),
    "concatenate": (lambda x: sslice.concatenate([x, x]), lambda x: np.concatenate([x, x])),
}


def mapped(x, folder):
    np.save(folder / "x.npy", x)
    return np.load(folder / "x.npy", mmap_mode="r")


@pytest.mark.parametrize("name", CALLS | JOBS)
@pytest.mark.parametrize(
    ("hold", "kind"),
    [
        (lambda x, _: x, np.ndarray),
        (lambda x, _: np.asfortranarray(x), np.ndarray),
        (lambda x, _: x.view(np.recarray), np.ndarray),
        (mapped, np.ndarray),
        (lambda x, _: Tensor(x), Tensor),
        (lambda x, _: memoryview(x), np.ndarray),
        (lambda x, _: [list(row) for row in x], np.ndarray),
    ],
    ids=["ndarray", "strided", "subclass", "memmap", "Tensor", "buffer", "list"],
)
def test_the_result_is_of_the_inputs_kind(tmp_path, name, hold, kind):
    call, reference = (CALLS | JOBS)[name]
    x = arange(3, 4)
    given = hold(x, tmp_path)
    gc.collect()
    before = sslice.memory().bytes
    result = call(given)
    assert type(result) is kind
    assert_same(result, reference(x))
    view = np.asarray(result)
    assert view.flags.writeable and view.flags.c_contiguous and view.ctypes.data % 64 == 0
    assert not np.shares_memory(view, x)
    del result
    assert sslice.memory().bytes == before + view.nbytes
    del view
    assert sslice.memory().bytes == before


def test_rank_0_and_empty_results_are_arrays_too():
    for x in (arange(), arange(0, 3)):
        assert type(sslice.copy(x)) is np.ndarray
        assert_same(sslice.copy(x), x)
    for x in (np.float32(2), 2, b"ab", array.array("h", [1])):
        assert type(sslice.copy(x)) is np.ndarray


def test_an_array_can_be_frozen_and_thawed():
    for result in (sslice.copy(arange(3)), Tensor(arange(3)).numpy()):
        result.flags.writeable = False
        result.flags.writeable = True
        result[0] = 7
        assert result.tolist() == [7, 1, 2]


def test_getsizeof_sees_the_bytes():
    x = np.ones(1 << 20, np.uint8)
    for t in (Tensor(x), Tensor(x)[:]):
        assert x.nbytes < sys.getsizeof(t) < x.nbytes + 1000


@pytest.mark.parametrize(
    "rewrap",
    [
        lambda a: Tensor(a).numpy(),
        lambda a: Tensor(a[:]).reshape(-1).numpy()[:],
        lambda a: np.asarray(Tensor(a)),
        lambda a: next(iter(Tensor(a[None]))).numpy(),
    ],
)
@pytest.mark.parametrize("first", [np.array, sslice.copy])
def test_wrapping_again_keeps_no_earlier_round(first, rewrap):
    a = rewrap(first(arange(4)))
    earlier, tensors = weakref.ref(a), sslice.memory().tensors
    for _ in range(10):
        a = rewrap(a)
    assert earlier() is None and sslice.memory().tensors <= tensors
    assert a.tolist() == [0, 1, 2, 3]
