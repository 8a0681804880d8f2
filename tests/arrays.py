"""Random arrays, views and indices, and NumPy's answers to compare with."""

import ctypes
import math
import mmap
import os

import numpy as np
from ml_dtypes import bfloat16

import sslice

POISON = 0xA5
ITEM_DTYPES = ["u1", "u1", "u2", "u4", "u4", "u8", "V3", "V6", "V12", "V16", "V5", "V24", "V40", "V72"]
SQUARE_DTYPES = [np.dtype(code) for code in [*"bBhHiIqQefdFD", bfloat16]]
SEED = int(os.environ.get("SSLICE_TEST_SEED", "0"))  # another value makes the random tests a fuzzer
# Each way to call sslice on an input of shape (3, 4), and the same in NumPy.
CALLS = {
    "slice": (lambda x: sslice.slice(x, [1, 1]), lambda x: x[1:, 1:]),
    "strided_slice": (lambda x: sslice.strided_slice(x, [2], [0], [-1]), lambda x: x[2:0:-1]),
    "square": (sslice.square, np.square),
    "copy": (sslice.copy, np.copy),
    "plan": (sslice.Plan((3, 4), np.s_[1, ::-2]), lambda x: x[1, ::-2]),
}
SHARE = float(os.environ.get("SSLICE_TEST_SHARE", "0.025"))  # of the random cases that run


def cases(count):
    return range(math.ceil(count * SHARE))


def some(rng, choices):
    """All of them, unless only a share of the cases is asked for."""
    choices = list(choices)
    return [choices[i] for i in rng.permutation(len(choices))[: len(cases(len(choices)))]]


def arange(*shape):
    return np.arange(math.prod(shape), dtype=np.int32).reshape(shape)


def noise(rng, shape, dtype, offset=0):
    """Random bits, starting `offset` bytes into an allocation."""
    nbytes = math.prod(shape) * np.dtype(dtype).itemsize
    words = rng.bit_generator.random_raw((nbytes + offset) // 8 + 1)
    return np.ndarray(shape, dtype, words, offset)


def guarded(shape, dtype, at_end):
    """An array that touches a protected page with its first or its last byte."""
    nbytes = math.prod(shape) * np.dtype(dtype).itemsize
    page = mmap.PAGESIZE
    room = -(-nbytes // page) * page
    memory = np.frombuffer(mmap.mmap(-1, room + 2 * page), np.uint8)
    for guard in (0, page + room):
        assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(memory.ctypes.data + guard), page, 0) == 0
    return np.ndarray(shape, dtype, memory, page + (room - nbytes if at_end else 0))


def random_shape(rng, size, most_axes=5):
    """About `size` elements, with the short and power-of-two axes that real data has."""
    shape = [
        int(rng.choice([1, 2, 3, 3, 4, 5, 8, 16, 17, 31, 64, 100])) for _ in range(rng.integers(most_axes))
    ]
    while math.prod(shape) > size:
        shape.pop()
    shape.insert(rng.integers(len(shape) + 1), max(1, size // math.prod(shape)))
    return tuple(shape)


def random_slice(rng, length):
    if rng.random() < 0.4:
        return slice(None)
    step = int(rng.choice([1, 1, 1, -1, -1, 2, 2, -2, 3, 4, -3, 5, 7, 19]))
    if rng.random() < 0.5:
        return slice(None, None, step)
    low, high = int(rng.integers(length // 3 + 1)), length - int(rng.integers(length // 3 + 1))
    return slice(low, high, step) if step > 0 else slice(high - 1, low - 1 if low else None, step)


def random_view(rng, array):
    """A non-empty view: sliced, and sometimes transposed or broadcast."""
    view = array[tuple(random_slice(rng, length) for length in array.shape)]
    if rng.random() < 0.1:
        view = np.broadcast_to(view, (int(rng.choice([2, 3, 4, 20])), *view.shape))
        return np.moveaxis(view, 0, rng.integers(view.ndim))
    return view.transpose(rng.permutation(view.ndim)) if rng.random() < 0.4 else view


def random_target(rng, shape, dtype):
    """A poisoned canvas, and a function that takes a view of `shape` from it or from its copy."""
    plain = rng.random() < 0.4
    order = np.arange(len(shape)) if plain or rng.random() < 0.6 else rng.permutation(len(shape))
    steps = [1 if plain else int(rng.choice([1, 1, 1, 1, -1, 2])) for _ in shape]
    margins = [0 if plain else int(rng.choice([0, 0, 1])) for _ in shape]
    lengths = [
        shape[axis] * abs(step) + margin for axis, step, margin in zip(order, steps, margins, strict=True)
    ]
    itemsize = np.dtype(dtype).itemsize
    offset = int(rng.choice([64, 64 + itemsize, 65]))
    canvas = np.full(offset + math.prod(lengths) * itemsize + 64, POISON, np.uint8)

    def window(memory):
        whole = np.ndarray(lengths, dtype, memory, offset)
        for axis, (step, margin) in enumerate(zip(steps, margins, strict=True)):
            whole = whole[(slice(None),) * axis + (slice(margin, None),)]
            whole = whole[(slice(None),) * axis + (slice(None, None, step),)]
        return whole.transpose(np.argsort(order, stable=True))  # QEMU 7.2 crashes in the other sort

    return canvas, window


def boxes_of(x, begin, size, axes, flip, mode):
    """Each box of a padded copy."""
    lengths = [1 if length is None else length for length in size]
    flat, flips = begin.reshape(-1, len(size)), np.broadcast_to(flip, begin.shape).reshape(-1, len(size))
    widths = np.zeros((x.ndim, 2), int)
    for i, axis in enumerate(axes):
        widths[axis] = (
            -flat[:, i].min(initial=0),
            max(flat[:, i].max(initial=0) + lengths[i] - x.shape[axis], 0),
        )
    padded = np.pad(x, widths, mode)
    boxes = []
    for starts, reversals in zip(flat, flips, strict=True):
        box = padded
        for axis, start, length, reverse in zip(axes, starts, lengths, reversals, strict=True):
            box = box.take((widths[axis, 0] + start + np.arange(length))[:: -1 if reverse else 1], axis)
        boxes.append(
            box.squeeze(tuple(axis for axis, length in zip(axes, size, strict=True) if length is None))
        )
    return np.array(boxes).reshape(begin.shape[:-1] + boxes[0].shape)


def squared(x):
    """The square by definition. NumPy's own complex square may fuse its multiplications."""
    x = x.astype(x.dtype if x.dtype.isnative else x.dtype.newbyteorder())  # a copy, away from guard pages
    with np.errstate(all="ignore"):
        if x.dtype.kind != "c":
            return np.asarray(x * x)
        a, b = x.real, x.imag
        b = np.where(np.isnan(a), a, b)  # of two NaNs, the real part's is kept
        result = np.empty(x.shape, x.dtype)
        result.real, result.imag = a * a - b * b, a * b + b * a
        return result


def assert_same(actual, expected, note=""):
    """Shape, dtype and every bit."""
    actual = actual.numpy() if hasattr(actual, "numpy") else actual
    expected = np.asarray(expected)
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype), note
    same = actual.tobytes() == expected.tobytes()  # named, or pytest would diff megabytes
    assert same, f"values differ: {note}"
