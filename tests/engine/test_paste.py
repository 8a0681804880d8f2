"""paste against a loop over the boxes in NumPy."""

import numpy as np
import pytest
from arrays import SEED, assert_same, cases, guarded, noise, random_target
from conversions import TARGETS, assert_same_numbers, numbers
from fuzzing import references

import sslice


@pytest.mark.parametrize("add", [False, True])
@pytest.mark.parametrize("trim", [False, True])
def test_overlapping_boxes_give_the_bits_of_a_loop(mode, trim, add):
    rng = np.random.default_rng(SEED)
    for _ in cases(60):
        height, width = rng.integers(1, 30, 2).tolist()
        shape = (height + int(rng.integers(30)), width + int(rng.integers(30)), int(rng.integers(1, 4)))
        reach = 12 if trim else 0
        last = np.subtract(shape[:2], (height, width))
        begin = rng.integers(-reach, last + reach, (rng.integers(1, 30), 2), endpoint=True)
        flip = rng.random(begin.shape) < 0.3
        boxes = rng.normal(size=(len(begin), height, width, shape[2])).astype("f4")
        canvas, window = random_target(rng, shape, "f4")
        window(canvas)[...] = rng.normal(size=shape)

        # The loop writes to a padded copy, so that it has nothing to trim.
        padded = np.pad(window(canvas), [(12, 12), (12, 12), (0, 0)])
        for box, (top, left), flips in zip(boxes, begin + 12, flip, strict=True):
            place = padded[top : top + height, left : left + width]
            turned = np.flip(box, np.flatnonzero(flips))
            place[...] = place + turned if add else turned
        expected = canvas.copy()
        window(expected)[...] = padded[12:-12, 12:-12]

        out = window(canvas)
        assert sslice.paste(boxes, begin, [height, width], out=out, flip=flip, trim=trim, add=add) is out
        assert_same(canvas, expected, f"{boxes.shape} into {shape} {out.strides}")


def test_pasting_a_crop_back_changes_nothing(mode):
    rng = np.random.default_rng(SEED)
    for _ in cases(100):
        x = noise(rng, tuple(rng.integers(1, 20, 3)), rng.choice(["u1", "f4", "V6"]))
        axes = rng.permutation(3)[:2].tolist()
        size = [rng.choice([None, 1, 4]), int(rng.integers(1, 25))]
        begin = rng.integers([0, -9], [x.shape[axes[0]], 20], (2, 3, 2))
        flip = rng.random(begin.shape) < 0.5
        boxes = sslice.crop(x, begin, size, axes, flip=flip, pad=0)
        assert_same(sslice.paste(boxes, begin, size, axes, out=x.copy(), flip=flip, trim=True), x)


def test_tiles_are_put_together_again(mode):
    image = noise(np.random.default_rng(SEED), (70, 100, 3), "u1")
    corners = np.mgrid[0:70:32, 0:100:32].reshape(2, -1).T
    tiles = sslice.crop(image, corners - 4, [40, 40], pad="reflect", dtype="f4", scale=1 / 255)
    out = np.zeros_like(image)
    sslice.paste(tiles[:, 4:-4, 4:-4], corners, [32, 32], out=out, trim=True, dtype="u1", scale=255)
    assert_same(out, image)


def test_overlap_add_weighs_each_frame(mode):
    frames = np.random.default_rng(SEED).normal(size=(50, 400)).astype("f4")
    window, starts = np.hanning(400).astype("f4"), np.arange(50) * 160
    expected = np.zeros(starts[-1] + 400, "f4")
    for start, frame in zip(starts, frames, strict=True):
        expected[start : start + 400] += frame * window
    audio = sslice.paste(frames, starts, 400, out=np.zeros_like(expected), add=True, scale=window)
    assert_same(audio, expected)


@pytest.mark.parametrize(("source", "target"), [("f4", "f4"), ("i2", "f4"), ("f8", "f8"), ("f4", "f8")])
def test_frames_with_any_coefficients_are_added_in_order(mode, source, target):
    """A series of frames shares one set-up, so each must start its coefficients again."""
    rng = np.random.default_rng(SEED)
    for case in cases(400):
        count, length, channels = rng.integers([2, 20, 1], [30, 700, 4]).tolist()
        frames = guarded((count, length, channels), source, at_end=True)
        frames[:] = rng.normal(scale=100, size=frames.shape)
        starts = rng.integers(0, 3 * length, count)
        starts = np.sort(starts) if case % 2 else starts
        shapes = [(), (channels,), (length, 1), (length, channels)]
        scale, offset = (rng.normal(size=shapes[which]) for which in rng.integers(4, size=2))
        options = {"add": True, "dtype": target, "scale": scale, "offset": offset}
        out = guarded((int(starts.max()) + length, channels), target, at_end=True)
        out[:] = rng.normal(size=out.shape)
        expected = references.paste(frames, starts[:, None], [length], out=out.copy(), **options)
        assert_same(sslice.paste(frames, starts[:, None], [length], out=out, **options), expected, case)


def test_dropped_axes_write_to_a_cache():
    keys, cache = np.arange(1, 25).reshape(2, 3, 4), np.zeros((2, 3, 5, 4), int)
    expected = cache.copy()
    expected[[1, 0], :, [4, 2]] = keys
    assert_same(sslice.paste(keys, [[1, 4], [0, 2]], [None, None], [0, 2], out=cache), expected)


@pytest.mark.parametrize("dtype", TARGETS, ids=str)
def test_sums_are_numpys_in_every_dtype(dtype):
    rng = np.random.default_rng(SEED)
    boxes, out = numbers(rng, (3, 200), dtype), numbers(rng, (202,), dtype)
    expected = references.paste(boxes, [0, 2, 1], 200, out=out.copy(), add=True)
    assert_same_numbers(sslice.paste(boxes, [0, 2, 1], 200, out=out, add=True), expected)


def test_conversion_saturates_and_then_the_sum_wraps():
    out = np.uint8([10, 10, 10])
    sslice.paste(np.float32([300, -5, 2.5]), 0, 3, out=out, add=True, dtype="u1")
    assert out.tolist() == [9, 10, 12]


def test_many_boxes_on_one_spot_are_taken_in_order(mode):
    boxes = np.random.default_rng(SEED).normal(size=(3000, 3)).astype("f4")
    begin = np.ones(len(boxes), int)
    assert_same(sslice.paste(boxes, begin, 3, out=np.zeros(4, "f4"))[1:], boxes[-1])
    running_sums = np.cumsum(boxes, axis=0)
    assert_same(sslice.paste(boxes, begin, 3, out=np.zeros(4, "f4"), add=True)[1:], running_sums[-1])


def test_one_value_broadcasts_to_count_the_boxes():
    counts = sslice.paste(np.int32(1), [0, 1, 1, 5], 2, out=np.zeros(6, "i4"), add=True, trim=True)
    assert counts.tolist() == [1, 3, 2, 0, 0, 1]


def test_coefficients_follow_the_box_and_not_the_target():
    out = np.zeros(4)
    sslice.paste(np.ones(3), -1, 3, out=out, flip=True, trim=True, scale=[1, 2, 3])
    assert out.tolist() == [2, 1, 0, 0]


@pytest.mark.parametrize(("begin", "size"), [(np.zeros(0, int), 3), ([0, 5], 0)], ids=["none", "empty"])
@pytest.mark.parametrize("add", [False, True])
def test_zero_boxes_and_empty_boxes_change_nothing(begin, size, add):
    out = np.arange(5.0)
    assert sslice.paste(np.ones((len(begin), size)), begin, size, out=out, add=add) is out
    assert out.tolist() == [0, 1, 2, 3, 4]


def test_a_trimmed_box_may_be_at_any_distance():
    begin = np.array([-(2**63), 2**63 - 1, -3, 5, 4])
    assert sslice.paste(np.ones(3), begin, 3, out=np.zeros(5), trim=True).tolist() == [0, 0, 0, 0, 1]


@pytest.mark.parametrize("add", [False, True])
def test_boxes_that_lie_in_out_are_read_first(mode, add):
    out = np.arange(6000.0)
    begin = np.random.default_rng(SEED).integers(0, 5900, 60)
    expected = references.paste(out.reshape(60, 100).copy(), begin, 100, out=out.copy(), add=add)
    assert_same(sslice.paste(out.reshape(60, 100), begin, 100, out=out, add=add), expected)


def test_begin_and_scale_may_lie_in_out():
    out = np.arange(500)[::-1].copy()
    assert sslice.paste(np.arange(500) * 2, out, None, out=out).tolist() == [*range(998, -1, -2)]
    out = np.array([2.0, 3, 0, 0])
    assert sslice.paste(np.full(2, 5.0), [0, 2], 2, out=out, scale=out[:2]).tolist() == [10, 15, 10, 15]


@pytest.mark.parametrize("at_end", [False, True])
@pytest.mark.parametrize("add", [False, True])
def test_nothing_outside_the_buffers_is_touched(mode, add, at_end):
    rng = np.random.default_rng(SEED)
    for side in (1, 5, 32):
        begin = np.array([[0, 0], [-3, -3], [43 - side, 53 - side], [40 - side, 50 - side]])
        boxes, out = guarded((4, side, side, 3), "u1", at_end), guarded((40, 50, 3), "f4", at_end)
        boxes[:] = noise(rng, boxes.shape, "u1")
        options = {"trim": True, "add": add, "dtype": "f4", "flip": rng.random(begin.shape) < 0.5}
        expected = references.paste(boxes, begin, [side, side], out=out.copy(), **options)
        assert_same(sslice.paste(boxes, begin, [side, side], out=out, **options), expected)
