"""BGR camera frames to a normalised float32 NCHW batch, in one pass."""

from timeit import repeat

import numpy as np

import sslice

frames = list(np.random.default_rng(0).integers(0, 256, (4, 720, 1280, 3), np.uint8))
MEAN, STD = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
norm = sslice.normalization(MEAN, STD, axis=-3, max_value=255)
mean, std = np.float32([MEAN, STD])[..., None, None]

# NumPy only describes the crop, the channel swap and the transpose.
planes = [frame[40:680, 320:960, ::-1].transpose(2, 0, 1) for frame in frames]


def with_sslice():
    return sslice.stack(planes, dtype=np.float32, **norm)


def with_numpy():
    return (np.ascontiguousarray(np.stack(planes), np.float32) / 255 - mean) / std


assert np.allclose(with_sslice(), with_numpy(), atol=1e-5)
for way in (with_sslice, with_numpy):
    print(f"{way.__name__}: {min(repeat(way, number=1)) * 1e3:.3f} ms")
