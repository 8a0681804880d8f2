"""BGR images of different sizes as one normalised, padded batch for a detector, with their boxes."""

from timeit import repeat

import numpy as np

import sslice

STRIDE = 32  # The backbone needs a height and a width that are multiples of this.
MEAN, STD = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
norm = sslice.normalization(MEAN, STD, axis=-3, max_value=255)

rng = np.random.default_rng(0)
images = [
    rng.integers(0, 256, (*size, 3), np.uint8) for size in [(480, 640), (600, 450), (427, 640), (500, 375)]
]
boxes = [rng.random((count, 4), np.float32) for count in (3, 0, 7, 1)]

planes = [image[..., ::-1].transpose(2, 0, 1) for image in images]
largest = np.max([image.shape[:2] for image in images], axis=0)
height, width = (largest + STRIDE - 1) // STRIDE * STRIDE


def with_sslice():
    # `pad` is what the result holds, so 0 is the mean colour.
    return sslice.stack(planes, shape=[3, height, width], pad=0, dtype=np.float32, **norm)


def with_numpy():
    mean, std = np.float32([MEAN, STD])[..., None, None]
    batch = np.zeros((len(planes), 3, height, width), np.float32)
    for target, image in zip(batch, planes, strict=True):
        target[:, : image.shape[1], : image.shape[2]] = (image.astype(np.float32, "C") / 255 - mean) / std
    return batch


assert np.allclose(with_sslice(), with_numpy(), atol=1e-5)
for way in (with_sslice, with_numpy):
    print(f"{way.__name__}: {min(repeat(way, number=1)) * 1e3:.3f} ms")

# The boxes are unequal too, and one image has none.
targets = sslice.stack(boxes, pad=-1)
assert (targets[..., 0] >= 0).sum(axis=1).tolist() == [3, 0, 7, 1]
print("images", with_sslice().shape, "boxes", targets.shape)
