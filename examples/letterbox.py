"""A resized BGR frame, centred on a grey square as a detector's float32 RGB planes, in one pass."""

from timeit import repeat

import numpy as np

import sslice

SIDE, GREY, SCALE = 640, 114, np.float32(1 / 255)

frame = np.random.default_rng(0).integers(0, 256, (360, SIDE, 3), np.uint8)
planes = frame[..., ::-1].transpose(2, 0, 1)
top = (SIDE - len(frame)) // 2


def with_sslice():
    # The box starts above the frame. `pad` is what the result holds, so it is scaled here.
    return sslice.crop(planes, -top, SIDE, axes=1, pad=GREY * SCALE, dtype=np.float32, scale=SCALE)


def with_numpy():
    return np.pad(planes, [(0, 0), (top, top), (0, 0)], constant_values=GREY) * SCALE


assert np.array_equal(with_sslice(), with_numpy())
for way in (with_sslice, with_numpy):
    print(f"{way.__name__}: {min(repeat(way, number=1)) * 1e3:.3f} ms")
