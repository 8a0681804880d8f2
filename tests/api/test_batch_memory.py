"""A batch takes a few words for each input or box, makes no large temporary, and touches no other page."""

import ctypes
import mmap

import numpy as np
import pytest

import sslice

COUNT = 200_000
WORD = 8


def extra_bytes(python, setup, call):
    """How far a call raises the resident memory of a fresh process, whichever allocator it uses.

    `setup` makes an `out` that is already resident, and should leave no large temporary behind.
    """
    script = f"""
        import numpy as np, sslice
        from process import status_bytes

        count = {COUNT}
        {"; ".join(setup)}
        before = status_bytes("VmRSS")
        sslice.{call}
        print(status_bytes("VmHWM") - before)
    """
    return int(python(script, OMP_NUM_THREADS="1"))


@pytest.mark.long
@pytest.mark.footprint
@pytest.mark.parametrize("row", ["np.ones(length, int)", "[1] * length"], ids=["arrays", "lists"])
def test_an_input_of_a_stack_takes_a_few_words(python, row):
    setup = [f"rows = [{row} for length in range(8)] * (count // 8)", "out = np.ones((count, 7), int)"]
    assert extra_bytes(python, setup, "stack(rows, pad=0, out=out)") < 16 * WORD * COUNT


@pytest.mark.long
@pytest.mark.footprint
@pytest.mark.parametrize(
    "call",
    [
        "crop(x, begin, 40, bounds=(begin, count), pad=0, out=boxes)",
        "paste(boxes, begin, 40, out=x, trim=True)",
        "paste(boxes, one_spot, 40, out=x, add=True, scale=x[:40].copy())",
    ],
)
def test_a_box_takes_a_few_words(python, call):
    setup = [
        "x = np.ones(count, 'f4')",
        "boxes = np.ones((count, 40), 'f4')",
        "begin = np.arange(count)",
        "one_spot = np.ones(count, int)",
    ]
    assert extra_bytes(python, setup, call) < 10 * WORD * COUNT


@pytest.mark.footprint
def test_each_combination_of_flips_takes_no_plan_of_its_own(python):
    setup = [
        "flip = np.arange(4096)[:, None] >> np.arange(12) & 1 == 1",
        "begin = np.zeros(flip.shape, int)",
        "x = np.ones((2,) * 12, 'u1')",
        "out = np.ones((4096, *x.shape), 'u1')",
    ]
    # The fixed part is for the engine's own code and scratch space, which the first call makes resident.
    limit = (2 << 20) + 32 * WORD * 4096
    assert extra_bytes(python, setup, "crop(x, begin, x.shape, flip=flip, out=out)") < limit


@pytest.mark.long
@pytest.mark.footprint
@pytest.mark.parametrize(
    "call",
    [
        "copy(x, 'f4', scale=by_sample, offset=np.broadcast_to(image, x.shape), out=out)",
        "crop(x, -9, 256, 2, pad=np.broadcast_to(image, x.shape), dtype='f4', out=out)",
        "paste(x, 0, 128, out=out, add=True, dtype='f4', scale=image, offset=by_sample)",
    ],
)
def test_no_operand_is_expanded_and_adding_takes_no_temporary(python, call):
    setup = [
        "x = np.ones((128, 256, 256), 'u1')",
        "out = np.ones(x.shape, 'f4')",
        "by_sample = np.ones((128, 1, 256))",
        "image = np.ones((256, 256))",
    ]
    result_bytes = 128 * 256 * 256 * 4
    assert extra_bytes(python, setup, call) < result_bytes // 6


@pytest.mark.parametrize("add", [False, True])
def test_paste_touches_only_the_pages_of_its_boxes_in_a_memory_map(mode, tmp_path, add):
    path, page = tmp_path / "x", mmap.PAGESIZE
    out = np.memmap(path, np.uint8, "w+", shape=(64, page))
    begin = np.array([[40, page - 50], [3, 0], [41, page - 100], [63, 7]])
    expected = np.zeros(out.shape, np.uint8)
    for top, left in begin:
        place = expected[top : top + 2, left : left + 100]
        place[...] = place + 1 if add else 1
    for row in np.flatnonzero(~expected.any(axis=1)):  # Touching any other row is now a crash.
        assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(out[row].ctypes.data), page, 0) == 0

    assert sslice.paste(np.ones((4, 2, 100), np.uint8), begin, [2, 100], out=out, trim=True, add=add) is out
    out.flush()
    assert np.array_equal(np.fromfile(path, np.uint8).reshape(expected.shape), expected)
