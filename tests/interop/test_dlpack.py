"""The protocol itself, with NumPy as the other side. test_frameworks.py has the real consumers."""

import ml_dtypes
import numpy as np
import pytest
from arrays import assert_same, noise

import sslice
from sslice import Tensor


class Foreign:
    def __init__(self, array, device=(1, 0)):
        self.array, self.where = array, device

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.where


class Legacy(Foreign):
    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()


@pytest.mark.parametrize("exporter", [Foreign, Legacy])
@pytest.mark.parametrize("dtype", ["?", "f2", "c8", ml_dtypes.bfloat16, ml_dtypes.float8_e5m2], ids=str)
def test_round_trip_shares_memory(exporter, dtype):
    t = Tensor(np.ones((2, 3), dtype), copy=True)
    back = Tensor(exporter(t))
    assert_same(back, t.numpy())
    assert np.shares_memory(back.numpy(), t.numpy())


def test_foreign_views_as_input_and_out():
    x, canvas = np.arange(6).reshape(2, 3), np.zeros((3, 4), int)
    out = Foreign(canvas[:, ::2])
    assert sslice.copy(Foreign(x[::-1].T), out=out) is out
    assert_same(canvas[:, ::2], x[::-1].T)


def test_read_only_data():
    t = Tensor(bytes(64))
    assert not np.from_dlpack(t).flags.writeable
    with pytest.raises(BufferError, match="read-only"):
        t.__dlpack__()
    assert '"dltensor"' in repr(t.__dlpack__(copy=True))


def test_copies_are_made_only_when_asked_or_needed():
    t = Tensor(np.arange(9.0), copy=True)
    assert np.shares_memory(np.from_dlpack(t, copy=False), t.numpy())
    assert not np.shares_memory(np.from_dlpack(t, copy=True), t.numpy())
    off_line = Tensor(t.numpy()[1:])
    assert np.from_dlpack(Legacy(off_line)).ctypes.data % 64 == 0
    assert np.from_dlpack(Tensor(np.array([1, 2], ">f4"))).tolist() == [1, 2]
    for unfit in (off_line, Tensor(noise(np.random.default_rng(0), (4,), "f4", offset=1))):
        with pytest.raises(BufferError, match="copy=False"):
            unfit.__dlpack__(copy=False)


def test_refusals():
    with pytest.raises(TypeError, match=r"\.cpu\(\)"):
        Tensor(Foreign(np.ones(1), device=(2, 0)))
    with pytest.raises(BufferError, match="dl_device"):
        Tensor([1]).__dlpack__(dl_device=(2, 0))
    with pytest.raises(ValueError, match="stream"):
        Tensor([1]).__dlpack__(stream=1)
    with pytest.raises(BufferError):
        Tensor(["a"]).__dlpack__()


class Copying(Foreign):
    """Hands over a copy whenever the standard lets it."""

    def __dlpack__(self, copy=None, **options):
        return self.array.__dlpack__(copy=copy is not False, **options)


class OnlyCopying(Foreign):
    def __dlpack__(self, copy=None, **options):
        if copy is False:
            raise BufferError("only copies")
        return self.array.__dlpack__(copy=True, **options)


class DeafCopying(Foreign):
    def __dlpack__(self, max_version=None):
        return self.array.__dlpack__(copy=True, max_version=max_version)


def test_an_exporter_is_asked_not_to_copy():
    x = np.zeros(2)
    sslice.copy(np.ones(2), out=Copying(x))
    assert x.tolist() == [1, 1]
    assert np.shares_memory(Tensor(Copying(x)).numpy(), x)


@pytest.mark.parametrize("exporter", [OnlyCopying, DeafCopying])
def test_an_exported_copy_is_read_but_never_written(exporter):
    copying = exporter(np.ones(2))
    assert sslice.copy(copying).tolist() == [1, 1]
    with pytest.raises(ValueError, match="does not share its memory"):
        sslice.copy(np.zeros(2), out=copying)
    with pytest.raises(ValueError, match="does not share its memory"):
        Tensor(copying, copy=False)


def test_what_dlpack_cannot_carry_is_read_as_numpy_reads_it():
    class Both(Foreign):
        def __array__(self, dtype=None, copy=None):
            return self.array

    dates = np.arange(3).astype("M8[s]")
    assert_same(sslice.slice(Both(dates), 1), dates[1:])
    with pytest.raises(BufferError):
        sslice.copy(Foreign(dates))
