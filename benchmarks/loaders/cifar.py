"""Images in memory: pad by 4, crop at random, flip half of them and normalise."""

import albumentations
import numpy as np
import torch
from albumentations.pytorch import ToTensorV2
from numpy.lib.stride_tricks import sliding_window_view
from torchvision.transforms import v2

import sslice

from ..data import Array
from .pipeline import (
    LEVELS,
    MEAN,
    NORM,
    STD,
    Pipeline,
    Pipelines,
    normalise_with_numpy,
    normalise_with_sslice,
    random_generator,
    sample_by_sample,
)

SAMPLES, BATCH, SIDE, MARGIN = 50_000, 256, 32, 4


def pipelines() -> Pipelines:
    """Each library gets the images in the layout that suits it, and NumPy gets them padded."""
    images = np.random.default_rng(0).integers(0, 64, (SAMPLES, SIDE, SIDE, 3), np.uint8) + LEVELS
    planes = np.ascontiguousarray(images.transpose(0, 3, 1, 2))
    by_name = {"torchvision v2": _torchvision(planes), "albumentations": _albumentations(images)}
    return Pipelines(by_name | _numpy(planes) | _sslice(planes), SAMPLES, (BATCH, 3, SIDE, SIDE))


def _torchvision(planes: Array) -> Pipeline:
    tensors = torch.from_numpy(planes)
    steps = [
        v2.RandomCrop(SIDE, padding=MARGIN),
        v2.RandomHorizontalFlip(),
        v2.ToDtype(torch.float32, scale=True),
        v2.Normalize(MEAN, STD, inplace=True),
    ]
    transform = v2.Compose(steps)
    return Pipeline(sample_by_sample(lambda index: transform(tensors[index])))


def _albumentations(images: Array) -> Pipeline:
    steps = [
        albumentations.Pad(MARGIN),
        albumentations.RandomCrop(SIDE, SIDE),
        albumentations.HorizontalFlip(),
        albumentations.Normalize(MEAN, STD),
        ToTensorV2(),
    ]
    transform = albumentations.Compose(steps)
    return Pipeline(sample_by_sample(lambda index: transform(image=images[index])["image"]))


def _draw(count: int) -> tuple[Array, Array]:
    """Each box's top and left, and whether it is mirrored."""
    rng = random_generator()
    return rng.integers(-MARGIN, MARGIN, (count, 2), endpoint=True), rng.random(count) < 0.5


def _numpy(planes: Array) -> dict[str, Pipeline]:
    padded = np.pad(planes, [(0, 0), (0, 0), (MARGIN, MARGIN), (MARGIN, MARGIN)])
    windows = sliding_window_view(padded, (3, SIDE, SIDE), (1, 2, 3))[:, 0]

    def gather(indices: list[int]) -> Array:
        shifts, mirrored = _draw(len(indices))
        boxes: Array = windows[indices, shifts[:, 0] + MARGIN, shifts[:, 1] + MARGIN]
        boxes[mirrored] = boxes[mirrored, ..., ::-1]
        return boxes

    return {
        "NumPy": Pipeline(lambda indices: normalise_with_numpy(gather(indices))),
        "NumPy, sending bytes": Pipeline(
            lambda indices: torch.from_numpy(gather(indices)), normalise_with_numpy
        ),
    }


def _sslice(planes: Array) -> dict[str, Pipeline]:
    tensors = torch.from_numpy(planes)
    size, axes = [None, SIDE, SIDE], [0, 2, 3]

    def boxes(indices: list[int]) -> tuple[Array, Array]:
        shifts, mirrored = _draw(len(indices))
        return np.column_stack([indices, shifts]), np.outer(mirrored, [False, False, True])

    def floats(indices: list[int]) -> torch.Tensor:
        begin, flip = boxes(indices)
        return sslice.crop(
            tensors, begin, size, axes, flip=flip, pad=NORM["offset"], dtype=np.float32, **NORM
        )

    def as_bytes(indices: list[int]) -> torch.Tensor:
        begin, flip = boxes(indices)
        return sslice.crop(tensors, begin, size, axes, flip=flip, pad=0)

    return {"sslice": Pipeline(floats), "sslice, sending bytes": Pipeline(as_bytes, normalise_with_sslice)}
