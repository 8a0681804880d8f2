"""A large image through a model in overlapping tiles, and back: without their halos, or blended."""

from timeit import repeat

import numpy as np

import sslice

HEIGHT, WIDTH = 1000, 1400
STEP, HALO, SCALE = 224, 16, np.float32(1 / 255)
TILE = STEP + 2 * HALO

image = np.random.default_rng(0).integers(0, 256, (HEIGHT, WIDTH, 3), np.uint8)
planes = image.transpose(2, 0, 1)
# Where each tile's centre begins. The last ones reach past the image.
corners = np.array([(y, x) for y in range(0, HEIGHT, STEP) for x in range(0, WIDTH, STEP)])


def cut():
    """Float32 tiles of shape (count, 3, TILE, TILE), reflected at the image's edges, with no padded copy."""
    size, axes = [TILE, TILE], [1, 2]
    return sslice.crop(planes, corners - HALO, size, axes, pad="reflect", dtype=np.float32, scale=SCALE)


def model(tiles):
    """It makes a negative, which is easy to check."""
    return np.subtract(1, tiles, out=tiles)


def stitch(tiles):
    """Drop the halos, where a real model lacks context, and put the centres side by side as bytes."""
    centres = tiles[..., HALO:-HALO, HALO:-HALO].transpose(0, 2, 3, 1)
    result = np.empty_like(image)
    return sslice.paste(centres, corners, [STEP, STEP], out=result, trim=True, dtype=np.uint8, scale=255)


# A tile fades in across its overlap as its neighbour fades out.
rise = (np.arange(TILE, dtype=np.float32) + 0.5) / (2 * HALO)
fade = np.minimum(rise, rise[::-1]).clip(max=1)
weight = np.outer(fade, fade)
# The sum of the weights depends only on the grid, so it is worked out once. One box goes to every place.
coverage = np.zeros((HEIGHT, WIDTH), np.float32)
sslice.paste(weight, corners - HALO, [TILE, TILE], out=coverage, trim=True, add=True)
to_bytes = 255 / coverage[..., None]


def blend(tiles):
    """Add whole tiles under their weights, which hides the seams. The last copy does the division."""
    total = np.zeros((3, HEIGHT, WIDTH), np.float32)
    sslice.paste(tiles, corners - HALO, [TILE, TILE], [1, 2], out=total, trim=True, add=True, scale=weight)
    return sslice.copy(total.transpose(1, 2, 0), np.uint8, scale=to_bytes)


def cut_with_numpy():
    padded = np.pad(planes, [(0, 0), (HALO, TILE), (HALO, TILE)], "reflect")
    return np.array([padded[:, y : y + TILE, x : x + TILE] for y, x in corners]) * SCALE


def stitch_with_numpy(tiles):
    result = np.empty_like(image)
    for centre, (y, x) in zip(tiles[..., HALO:-HALO, HALO:-HALO], corners, strict=True):
        kept = centre[:, : HEIGHT - y, : WIDTH - x]
        result[y : y + STEP, x : x + STEP] = np.rint(kept * 255).clip(0, 255).transpose(1, 2, 0)
    return result


assert np.array_equal(cut(), cut_with_numpy())
ways = {
    "stitched": lambda: stitch(model(cut())),
    "blended": lambda: blend(model(cut())),
    "stitched with NumPy": lambda: stitch_with_numpy(model(cut_with_numpy())),
}
for name, way in ways.items():
    assert np.array_equal(way(), 255 - image)
    print(f"{name}: {min(repeat(way, number=1)) * 1e3:.3f} ms")
