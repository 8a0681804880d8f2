"""JPEG files: decode, resize a random box to 224 x 224, flip half of them and normalise."""

import math
from pathlib import Path

import albumentations
import cv2
import numpy as np
import torch
from albumentations.pytorch import ToTensorV2
from torchvision.io import decode_image
from torchvision.transforms import v2

import sslice

from ..data import Array
from .pipeline import (
    LEVELS,
    MEAN,
    STD,
    Pipeline,
    Pipelines,
    normalise_with_numpy,
    normalise_with_sslice,
    normalise_with_torch,
    random_generator,
    sample_by_sample,
)

FILES, BATCH, SIDE = 128, 32, 224
HEIGHT, WIDTH = 375, 500  # This is the most common size in ImageNet.
# A box's share of the image's area, and its width over its height. Every such box fits in the image.
AREAS, RATIOS = (0.08, 0.56), (3 / 4, 4 / 3)


def pipelines(folder: Path) -> Pipelines:
    cv2.setNumThreads(0)  # OpenCV's pool does not survive a fork, and would compete with the workers.
    paths = _write_files(folder)
    by_name = {"torchvision v2": _torchvision(paths)} | _albumentations(paths)
    by_name |= {"NumPy, sending bytes": _numpy(paths), "sslice, sending bytes": _sslice(paths)}
    return Pipelines(by_name, FILES, (BATCH, 3, SIDE, SIDE))


def _write_files(folder: Path) -> list[str]:
    """Smooth images with a little grain. Pure noise would take much longer to decode than a photograph."""
    rng = np.random.default_rng(0)
    paths = [str(folder / f"{number}.jpg") for number in range(FILES)]
    for path in paths:
        smooth = cv2.resize(rng.integers(0, 64, (HEIGHT // 8, WIDTH // 8, 3), np.uint8), (WIDTH, HEIGHT))
        image = smooth + rng.integers(0, 16, (HEIGHT, WIDTH, 1), np.uint8) + LEVELS[::-1]
        cv2.imwrite(path, image, [cv2.IMWRITE_JPEG_QUALITY, 90])
    return paths


def _torchvision(paths: list[str]) -> Pipeline:
    steps = [
        v2.RandomResizedCrop(SIDE, AREAS, RATIOS, antialias=False),  # OpenCV's resize has no such filter.
        v2.RandomHorizontalFlip(),
        v2.ToDtype(torch.float32, scale=True),
        v2.Normalize(MEAN, STD, inplace=True),
    ]
    transform = v2.Compose(steps)
    return Pipeline(sample_by_sample(lambda index: transform(decode_image(paths[index]))))


def _albumentations(paths: list[str]) -> dict[str, Pipeline]:
    geometry = [
        albumentations.RandomResizedCrop((SIDE, SIDE), AREAS, RATIOS),
        albumentations.HorizontalFlip(),
    ]
    floats = albumentations.Compose([*geometry, albumentations.Normalize(MEAN, STD), ToTensorV2()])
    as_bytes = albumentations.Compose([*geometry, ToTensorV2()])

    def read(index: int) -> Array:
        return np.asarray(cv2.imread(paths[index], cv2.IMREAD_COLOR_RGB))

    return {
        "albumentations": Pipeline(sample_by_sample(lambda index: floats(image=read(index))["image"])),
        "albumentations, sending bytes": Pipeline(
            sample_by_sample(lambda index: as_bytes(image=read(index))["image"]), normalise_with_torch
        ),
    }


def _resized_planes(paths: list[str], indices: list[int]) -> tuple[list[Array], Array]:
    """OpenCV's part: a view of each resized box as RGB planes, and whether it is to be mirrored."""
    rng = random_generator()
    views = []
    for index in indices:
        image = np.asarray(cv2.imread(paths[index]))
        area, ratio = HEIGHT * WIDTH * rng.uniform(*AREAS), rng.uniform(*RATIOS)
        height, width = int(math.sqrt(area / ratio)), int(math.sqrt(area * ratio))
        top, left = rng.integers(HEIGHT - height + 1), rng.integers(WIDTH - width + 1)
        resized = cv2.resize(image[top : top + height, left : left + width], (SIDE, SIDE))
        views.append(resized[..., ::-1].transpose(2, 0, 1))
    return views, rng.random(len(indices)) < 0.5


def _numpy(paths: list[str]) -> Pipeline:
    def load(indices: list[int]) -> torch.Tensor:
        batch = np.empty((len(indices), 3, SIDE, SIDE), np.uint8)
        for target, planes, is_mirrored in zip(batch, *_resized_planes(paths, indices), strict=True):
            target[...] = planes[..., ::-1] if is_mirrored else planes
        return torch.from_numpy(batch)

    return Pipeline(load, normalise_with_numpy)


def _sslice(paths: list[str]) -> Pipeline:
    def load(indices: list[int]) -> torch.Tensor:
        views, mirrored = _resized_planes(paths, indices)
        return torch.from_numpy(sslice.stack(views, flip=np.outer(mirrored, [False, False, True])))

    return Pipeline(load, normalise_with_sslice)
