"""Other threads may change a batch's positions during a call, and may run while it waits for a disk."""

import contextlib
from functools import partial

import numpy as np
import pytest
from arrays import guarded
from test_guest import repeating

import sslice

LENGTH = 4096


def repeat_while_changing(call, positions, valid, invalid, error):
    """Make `call` again and again, while another thread switches the last of `positions` to and fro."""
    changes = []

    def change():
        changes.append(None)
        positions[-100:] = invalid if len(changes) % 2 else valid

    accepted = 0
    with repeating(change, 1e-5):
        while accepted < 10 or len(changes) < 50:
            with contextlib.suppress(error):
                call()
                accepted += 1


@pytest.fixture
def ones():
    """Reading or writing past the end of these is a crash."""
    x = guarded((LENGTH,), np.uint8, at_end=True)
    x[:] = 1
    return x


def test_changing_bounds_never_lead_outside(ones):
    begin, high = np.full(2000, LENGTH - 8), np.full(2000, LENGTH)

    def call():
        assert sslice.crop(ones, begin, 256, bounds=(0, high), pad="edge").all()

    repeat_while_changing(call, high, LENGTH, 2 * LENGTH, IndexError)


def test_a_changing_begin_never_leads_a_stack_outside(ones):
    begin = np.zeros((200, 1), int)

    def call():
        assert sslice.stack([ones] * len(begin), shape=[LENGTH // 2], begin=begin).all()

    repeat_while_changing(call, begin, 0, LENGTH, ValueError)


@pytest.mark.parametrize("add", [False, True])
def test_a_changing_begin_never_leads_a_paste_outside(ones, add):
    begin, boxes = np.zeros(2000, int), np.zeros((2000, 256), np.uint8)
    call = partial(sslice.paste, boxes, begin, 256, out=ones, add=add)
    repeat_while_changing(call, begin, 0, LENGTH, IndexError)
    assert ones[256:].all()


@pytest.mark.parametrize(
    "prepare",
    [
        lambda small, mapped: partial(sslice.concatenate, [small, mapped[:, 5]]),
        lambda small, mapped: partial(sslice.stack, [np.resize(small, len(mapped)), mapped[:, 5]]),
        lambda small, mapped: partial(sslice.stack, [small, mapped[:, 5]], pad=0),
        lambda small, mapped: partial(sslice.paste, small, np.arange(len(mapped)), None, out=mapped[:, :4]),
    ],
    ids=["concatenate", "stack", "unequal stack", "paste"],
)
def test_other_threads_run_when_the_first_input_is_small_but_another_array_is_far(tmp_path, prepare):
    mapped = np.memmap(tmp_path / "x", np.uint8, "w+", shape=(200, 1 << 16))
    call, turns = prepare(np.ones(4, np.uint8), mapped), []
    call()
    # With so long an interval, the other thread gets the GIL only if a call gives that up.
    with repeating(lambda: turns.append(None), 1000):
        before = len(turns)
        assert any(call() is not None and len(turns) > before for _ in range(50_000))
