"""Objects that misbehave get an error or NumPy's answer, never a crash."""

import pickle
import random
from functools import partial

import numpy as np
import pytest
from arrays import SEED, assert_same

import sslice
from sslice import Plan, Tensor


class Meddler:
    """An integer that does something first."""

    def __init__(self, action, value=0):
        self.action, self.value = action, value

    def __index__(self):
        self.action()
        return self.value


def test_an_index_that_raises():
    t, bad = Tensor([1, 2]), Meddler(lambda: 1 / 0)
    for call in (lambda: t[bad], lambda: t[bad:], lambda: t.slice([bad]), lambda: Plan([bad], ())):
        with pytest.raises(ZeroDivisionError):
            call()


@pytest.mark.parametrize("change", [list.clear, list.pop, lambda values: values.extend([0] * 1000)])
def test_an_index_that_resizes_its_list(change):
    begin = [0, 1, 1]
    begin[0] = Meddler(lambda: change(begin))
    assert Tensor(np.ones((2, 2, 2))).slice(begin).shape == (2, 1, 1)


def test_an_index_that_shrinks_the_input():
    x = np.arange(100_000)
    assert sslice.slice(x, Meddler(lambda: x.resize(2, refcheck=False))).tolist() == [0, 1]


class Late:
    """An array that does something first."""

    def __init__(self, action, array):
        self.action, self.array = action, array

    def __array__(self, dtype=None, copy=None):
        self.action()
        return self.array


def test_a_pad_that_shrinks_the_input():
    x = np.arange(100_000.0)
    pad = np.array([Meddler(lambda: x.resize(2, refcheck=False), 7)])
    assert sslice.crop(x, 1, 3, pad=pad).tolist() == [1, 7, 7]


def test_a_later_input_that_shrinks_an_earlier_one():
    x = np.arange(100_000)
    late = Late(lambda: x.resize(2, refcheck=False), np.array([7]))
    assert sslice.concatenate([x, late]).tolist() == [0, 1, 7]


def test_an_input_that_changes_the_other_arguments():
    begin, scale, pad = np.array([1]), np.ones(2), np.array([7.0, 8.0])

    def change():
        begin[0] = pad[1] = 99
        scale.resize((2, 1))

    result = sslice.crop(Late(change, np.array([1.0, 2.0])), begin, 2, scale=scale, pad=pad)
    assert result.tolist() == [[2, 8]]


def test_rounding_a_scale_calls_no_hook():
    with np.errstate(over="call", call=lambda *_: pytest.fail("ran once the input was located")):
        assert sslice.copy(np.float32([1, 1]), scale=np.array([2, 1e300])).tolist() == [2, np.inf]


def test_a_container_that_lies_about_slicing():
    class Endless(list):
        def __getitem__(self, key):
            return [0] * 1000

    with pytest.raises(ValueError, match="more than 65 entries"):
        Tensor([1, 2]).slice(Endless([1]))


def test_init_never_called_or_called_twice():
    blank = Tensor.__new__(Tensor)
    assert blank.tolist() == blank[::-1].square().tolist() == pickle.loads(pickle.dumps(blank)).tolist() == []
    t = Tensor([1, 2])
    with pytest.raises(TypeError, match="twice"):
        t.__init__([3])
    assert t.tolist() == [1, 2]
    with pytest.raises(TypeError):
        Plan.__new__(Plan)


def test_a_wrapped_buffer_cannot_be_resized():
    buffer, array = bytearray(b"ab"), np.arange(2)
    tensors = Tensor(buffer), Tensor(array)
    with pytest.raises(BufferError):
        buffer.clear()
    with pytest.raises(ValueError, match="resize"):
        array.resize(1000)
    assert [t.tolist() for t in tensors] == [[97, 98], [0, 1]]


def test_a_long_chain_of_wrappers_is_freed():
    t = Tensor([1, 2])
    for rewrap in (lambda t: Tensor(t.numpy()), lambda t: t.reshape(2), lambda t: Tensor(np.asarray(t)[:])):
        for _ in range(100_000):
            t = rewrap(t)
    assert t.tolist() == [1, 2]


JUNK = [
    None,
    ...,
    True,
    1.5,
    "1",
    b"1",
    2**63,
    -(2**64),
    [],
    [[1]],
    {},
    {1},
    np.nan,
    np.ones(2),
    np.ones((1, 1), int),
]


def is_junk(value):
    return any(value is junk for junk in JUNK)


def agrees(call, x, index, junk):
    """Whether the call was accepted. It must be, with NumPy's answer, unless NumPy refuses or it has junk."""
    try:
        expected = None if junk else x[index]
    except IndexError, ValueError:
        expected = None
    if expected is None:
        with pytest.raises((IndexError, TypeError, ValueError)):
            call()
    else:
        assert_same(call(), expected, index)
    return expected is not None


def test_junk_arguments_are_refused_or_agree_with_numpy():
    rng = random.Random(SEED)
    x = np.arange(24).reshape(2, 3, 4)
    t, accepted = Tensor(x), 0

    def value():
        if rng.random() < 0.1:
            return rng.choice(JUNK)
        return rng.choice([int, np.int8, np.array, Tensor, lambda n: Meddler(int, n)])(rng.randint(-3, 3))

    def is_junk_entry(entry):
        """A Python slice may also hold None and integers of any size, and an index None and an ellipsis."""
        if isinstance(entry, slice):
            parts = entry.start, entry.stop, entry.step
            return any(is_junk(part) and part is not None and type(part) is not int for part in parts)
        return is_junk(entry) and entry is not None and entry is not ...

    for _ in range(5000):
        count = rng.randint(0, 3)
        lists = [rng.choice([list, tuple])(value() for _ in range(count)) for _ in range(3)]
        junk = any(is_junk(part) for parts in lists for part in parts)
        accepted += agrees(partial(t.strided_slice, *lists), x, tuple(map(slice, *lists, strict=True)), junk)

        index = tuple(rng.choice([slice(*parts), parts[0]]) for parts in zip(*lists, strict=True))
        plain = tuple(entry if is_junk(entry) or isinstance(entry, slice) else int(entry) for entry in index)
        accepted += agrees(partial(t.__getitem__, index), x, plain, any(map(is_junk_entry, index)))
    assert 3000 < accepted < 8000
