"""A large image as overlapping float32 tiles, reflected at its edges, with no padded copy."""

from timeit import repeat

import numpy as np

import sslice

STEP, HALO, SCALE = 224, 16, np.float32(1 / 255)
TILE = STEP + 2 * HALO

image = np.random.default_rng(0).integers(0, 256, (1500, 2000, 3), np.uint8)
planes = image.transpose(2, 0, 1)
begin = np.moveaxis(np.mgrid[: image.shape[0] : STEP, : image.shape[1] : STEP], 0, -1) - HALO


def with_sslice():
    """Of shape (rows, columns, 3, TILE, TILE)."""
    return sslice.crop(planes, begin, [TILE, TILE], [1, 2], pad="reflect", dtype=np.float32, scale=SCALE)


def with_numpy():
    padded = np.pad(planes, [(0, 0), (HALO, TILE), (HALO, TILE)], "reflect")
    return np.array([[padded[:, y : y + TILE, x : x + TILE] for y, x in row] for row in begin + HALO]) * SCALE


assert np.array_equal(with_sslice(), with_numpy())
for way in (with_sslice, with_numpy):
    print(f"{way.__name__}: {min(repeat(way, number=1)) * 1e3:.3f} ms")
