"""Patches of a CT scan through a soft-tissue window, as floats from 0 to 1, and a slice to look at."""

from timeit import repeat

import numpy as np

import sslice

LOW, HIGH = -160, 240  # The window's ends, in Hounsfield units.
SIDE, MARGIN = 64, 16
SCALE = 1 / (HIGH - LOW)

rng = np.random.default_rng(0)
scan = rng.integers(-1024, 1500, (96, 256, 256), np.int16)
corners = rng.integers(-MARGIN, np.subtract(scan.shape, SIDE) + MARGIN, (8, 3))


def with_sslice():
    # `clip` and `pad` are in the result's units. Air is below the window, so it is 0.
    window = {"scale": SCALE, "offset": -LOW * SCALE, "clip": (0, 1)}
    return sslice.crop(scan, corners, [SIDE] * 3, pad=0, dtype=np.float32, **window)


def with_numpy():
    padded = np.pad(scan, MARGIN, constant_values=-1024)
    patches = np.stack([padded[z : z + SIDE, y : y + SIDE, x : x + SIDE] for z, y, x in corners + MARGIN])
    return (patches.clip(LOW, HIGH).astype(np.float32) - LOW) * SCALE


assert np.allclose(with_sslice(), with_numpy(), atol=1e-6)
for way in (with_sslice, with_numpy):
    print(f"{way.__name__}: {min(repeat(way, number=1)) * 1e3:.3f} ms")

# Bytes saturate by themselves, so the same window on a screen needs no `clip`.
picture = sslice.copy(scan[48], np.uint8, scale=255 * SCALE, offset=-LOW * 255 * SCALE)
assert np.allclose(picture, (scan[48].clip(LOW, HIGH) - LOW) * SCALE * 255, atol=0.51)
