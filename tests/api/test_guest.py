"""Conversion, crop and the joins leave the process its memory, its other threads and its stack."""

import contextlib
import gc
import sys
import threading
import tracemalloc
from functools import partial

import numpy as np
import pytest
from arrays import arange, guarded

import sslice

STARTS = np.arange(200) << 16


@contextlib.contextmanager
def repeating(action, switch_interval):
    """Another thread calls `action` whenever it gets the GIL, and gives that up after each call."""
    done, interval = threading.Event(), sys.getswitchinterval()

    def repeat():
        while not done.wait(1e-5):
            action()

    sys.setswitchinterval(switch_interval)
    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
        sys.setswitchinterval(interval)


@pytest.mark.parametrize("pad", [None, 1, "reflect"])
def test_a_begin_that_another_thread_changes_never_leads_outside(pad):
    x, begin, changes = guarded((4096,), np.uint8, True), np.zeros(50_000, np.int64), []
    x[:] = 1

    def change():
        changes.append(None)
        begin[-100:] = 4096 * (len(changes) % 2)

    accepted = 0
    with repeating(change, 1e-5):
        while accepted < 20 or len(changes) < 100:
            with contextlib.suppress(IndexError):
                assert sslice.crop(x, begin, 16, pad=pad).all()
                accepted += 1


@pytest.mark.parametrize(
    "prepare",
    [
        lambda mapped: partial(sslice.copy, mapped[:, 5]),
        lambda mapped: partial(sslice.copy, mapped[:, 5], np.float32),
        lambda mapped: partial(sslice.crop, mapped, 5, None, axes=1),
        lambda mapped: partial(sslice.crop, mapped, [0, 99], 8, axes=1),
        lambda mapped: partial(sslice.crop, mapped.reshape(-1), STARTS, 8),
        lambda mapped: partial(sslice.crop, mapped.reshape(-1), STARTS - 1, 8, pad=0, flip=True),
        lambda mapped: partial(sslice.stack, [mapped[:, 5], mapped[:, 9]]),
        lambda mapped: partial(sslice.concatenate, list(mapped[:, :8])),
    ],
    ids=["column", "converted", "one box", "two boxes", "windows", "padded", "columns", "rows"],
)
def test_other_threads_run_during_a_few_far_reads_of_a_memory_map(tmp_path, prepare):
    """The views are made beforehand, since NumPy gives up the GIL to make a view of a memory map."""
    call, turns = prepare(np.memmap(tmp_path / "x", np.uint8, "w+", shape=(200, 1 << 16))), []
    call()
    with repeating(lambda: turns.append(None), 1000):  # so it gets the GIL only if a call gives that up
        before = len(turns)
        assert any(call() is not None and len(turns) > before for _ in range(50_000))


@pytest.mark.footprint
def test_no_temporary_is_of_the_results_size_and_a_box_takes_a_few_words(python):
    script = """
        import tracemalloc, numpy as np, sslice

        def extra_bytes(call):
            tracemalloc.start()
            held.append(call())  # so that our peak is what is held, unless a call took more
            traced = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            return traced + sslice.memory().peak_bytes - sslice.memory().bytes

        held, x, scale = [], np.ones((3, 600, 600), ">u2"), np.ones((600, 1), "f4")
        out, flat = np.empty((3, 600, 1200), "f4"), np.ones(1 << 20, "f4")
        begin = np.arange(100_000, dtype="i4") % 100
        print([extra_bytes(call) < 100_000 for call in [
            lambda: sslice.copy(x[::-1].swapaxes(1, 2), "f4", scale=scale, out=out[..., ::2]),
            lambda: sslice.concatenate([x, x], 2, dtype="f4", out=out),
            lambda: sslice.crop(x, -300, 1200, 2, pad="reflect", dtype="f4", out=out),
            lambda: sslice.crop(x, [-9, -9], [700, 700], [1, 2], pad=0, flip=True, dtype="f4", offset=1),
            lambda: sslice.stack([x, x], -1, dtype="f2"),
            lambda: sslice.square(x, "i8"),
            lambda: sslice.copy(flat, scale=flat),
        ]] + [extra_bytes(call) < 3 * 8 * len(begin) for call in [
            lambda: sslice.crop(flat, begin, 4),
            lambda: sslice.crop(flat, begin, 40, pad="wrap", flip=True),
        ]])
    """
    assert python(script) == str([True] * 9)


def test_calls_leak_no_reference_and_no_memory():
    x, scale, begin, flip = arange(3, 4), np.ones(4), np.array([-1, 2]), np.array([True, False])
    dtype, out, pad = np.dtype(">f4"), np.empty((2, 3, 4), ">f4"), np.arange(4)
    options = {"dtype": dtype, "scale": scale, "offset": [1, 2, 3, 4]}

    def work():
        for _ in range(300):
            sslice.copy(x.astype("u1"), **options)
            sslice.crop(x, begin, 3, flip=flip, pad=pad, out=out, **options)
            sslice.crop(out, 0, 2, out=out)
            sslice.stack([x, x.tolist()], out=out, **options)
            sslice.concatenate([x, x.T], None)
            with contextlib.suppress(IndexError):
                sslice.crop(x, begin, 3, flip=flip, **options)
            with contextlib.suppress(ValueError):
                sslice.stack([x] * 9 + [scale], **options)
            with contextlib.suppress(TypeError):
                sslice.stack([x, x * 1j], **options)
        gc.collect()
        sys._clear_internal_caches()  # which keep the names of attributes that were looked up
        references = [sys.getrefcount(value) for value in (x, scale, begin, flip, dtype, out, pad, x.dtype)]
        return tracemalloc.get_traced_memory()[0], sslice.memory().bytes, references

    tracemalloc.start()
    try:
        (traced, *counts), (traced_later, *counts_later) = work(), work()
    finally:
        tracemalloc.stop()
    assert counts_later == counts and traced_later - traced < 300 * 8


@pytest.mark.footprint
def test_a_thread_with_64_kib_of_stack(python):
    """Each call has a fork of its own, so that it is the first in its process."""
    calls = [
        "sslice.copy(x.T, 'f4', scale=np.ones(50))",
        "sslice.square(x.T, 'i4')",
        "sslice.copy(x[::-1], x.dtype, scale=2, out=x)",
        "sslice.crop(x, [1, 2], 2, dtype='f4')",
        "sslice.crop(x.T, [[-1, -9], [2, 9]], [5, 70], flip=True, pad='reflect', dtype='f4', scale=2)",
        "sslice.crop(x, -1, 50, pad=0, out=x)",
        "sslice.copy(x.reshape(3, -1).T.view('u2'), 'u1', scale=2)",
        "sslice.stack([x.reshape(3, -1).T.view('u2')] * 2, dtype='u1')",
        "sslice.crop(x.reshape(3, -1).T.view('u2'), -9, 999, pad='edge', dtype='u1')",
        "sslice.stack([x, x, x], -1, dtype='f4', scale=[1, 2, 3])",
        "sslice.concatenate([x.T, x.T], None, dtype='f4')",
        "sslice.crop(np.ones((1024, 1024), 'u1').T, [0, 0], [1024, 1024])",
        "sslice.crop(np.ones((1024, 1024), 'u1').T, [-1, 0], [1024, 1024], pad='edge')",
        "sslice.crop(np.ones((1,) * 32), [-1] * 32, [1] * 32, pad='edge', dtype='f4')",
        "sslice.paste(x.T, [0], [3], out=np.ones(x.T.shape, x.dtype), add=True)",
    ]
    script = f"""
        import os, threading, numpy as np, sslice
        from process import run_in_fork, run_in_thread

        def work():
            x = np.arange(50 * 60 * 3, dtype=">u2").reshape(50, 60, 3)
            return eval(code).tobytes()

        threading.stack_size(max(64 << 10, os.sysconf("SC_THREAD_STACK_MIN")))
        for call in {calls}:
            print(call, flush=True)
            code = compile(call, "call", "eval")
            run_in_fork(lambda: run_in_thread(work) == work())
    """
    assert python(script).splitlines() == calls
