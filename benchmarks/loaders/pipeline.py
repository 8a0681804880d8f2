"""What the loaders share: the form of a pipeline, and each library's way to normalise a batch of bytes."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch

import sslice

from ..data import Array

MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
NORM = sslice.normalization(MEAN, STD, axis=-3, max_value=255)
SCALE, OFFSET = (np.asarray(value, np.float32) for value in (NORM["scale"], NORM["offset"]))
# Each channel of the synthetic images has its own level, so that a swap of channels shows in the check.
LEVELS = np.array([160, 100, 40], np.uint8)


class Pipeline(NamedTuple):
    """`load` makes a batch from indices, in a worker if there are any. `finish` runs in the main process."""

    load: Callable[[list[int]], torch.Tensor]
    finish: Callable[[torch.Tensor], torch.Tensor] = lambda batch: batch


class Pipelines(NamedTuple):
    by_name: dict[str, Pipeline]
    samples: int
    batch_shape: tuple[int, ...]


def sample_by_sample(sample: Callable[[int], torch.Tensor]) -> Callable[[list[int]], Any]:
    """What a DataLoader does by default. In a worker, it stacks straight into shared memory."""
    return lambda indices: torch.utils.data.default_collate([sample(index) for index in indices])


def random_generator() -> np.random.Generator:
    """torch seeds each worker apart, and NumPy's generators would be copies of one another."""
    return np.random.default_rng(int(torch.randint(2**62, ())))


def normalise_with_sslice(planes: torch.Tensor) -> torch.Tensor:
    return sslice.copy(planes, torch.float32, **NORM)


def normalise_with_torch(planes: torch.Tensor) -> torch.Tensor:
    return planes.float().mul_(torch.from_numpy(SCALE)).add_(torch.from_numpy(OFFSET))


def normalise_with_numpy(planes: Array | torch.Tensor) -> torch.Tensor:
    batch = np.asarray(planes).astype(np.float32, order="C")
    batch *= SCALE
    batch += OFFSET
    return torch.from_numpy(batch)
