"""Pipelines take turns through a DataLoader, and each keeps its best rate."""

import math
import time
from argparse import Namespace
from collections.abc import Iterator

import numpy as np
import torch

from ..data import Array
from ..tables import print_table
from ..timing import alternate
from .pipeline import Pipeline, Pipelines

PEERS = ("torchvision v2", "albumentations", "NumPy")
FEWEST_BATCHES = 4
# The augmentations are random, so the mean of a channel differs a little from batch to batch.
MEAN_TOLERANCE = 0.1


class Loader:
    """A pipeline in a DataLoader. It is that loader's data set and its sampler too."""

    def __init__(self, pipeline: Pipeline, samples: int, batch_size: int, workers: int) -> None:
        self._pipeline, self._samples, self._batch_size = pipeline, samples, batch_size
        self._batches = FEWEST_BATCHES
        self._loader = torch.utils.data.DataLoader(
            self,
            batch_sampler=self,
            collate_fn=lambda batch: batch,
            num_workers=workers,
            persistent_workers=workers > 0,
            multiprocessing_context="fork" if workers else None,
        )

    def __iter__(self) -> Iterator[list[int]]:
        rng = np.random.default_rng()
        for _ in range(self._batches):
            yield rng.integers(0, self._samples, self._batch_size).tolist()

    def __getitems__(self, indices: list[int]) -> tuple[torch.Tensor, torch.Tensor]:
        """The indices stand in for labels, which a real loader has to send as well."""
        return self._pipeline.load(indices), torch.tensor(indices)

    def epoch(self) -> Iterator[torch.Tensor]:
        return (self._pipeline.finish(images) for images, _ in self._loader)

    def seconds_per_sample(self) -> float:
        """A whole epoch is timed, so no batch is fetched ahead before it or left to be made after it."""
        start = time.perf_counter()
        count = sum(len(batch) for batch in self.epoch())
        return (time.perf_counter() - start) / count

    def fit_epoch_to(self, seconds: float) -> None:
        self._batches = max(FEWEST_BATCHES, math.ceil(seconds / self.seconds_per_sample() / self._batch_size))


def _checked_means(name: str, loader: Loader, shape: tuple[int, ...]) -> Array:
    """The mean of each channel over one epoch, which also starts the workers."""
    means = []
    for batch in loader.epoch():
        if batch.shape != shape or batch.dtype != torch.float32:
            raise AssertionError(f"{name} gave {batch.dtype}{tuple(batch.shape)}")
        means.append(batch.numpy().mean(axis=(0, 2, 3), dtype=np.float64))
    return np.asarray(np.mean(means, axis=0))


def _rates(pipelines: Pipelines, workers: int, options: Namespace) -> dict[str, float]:
    by_name, samples, shape = pipelines
    loaders = {name: Loader(pipeline, samples, shape[0], workers) for name, pipeline in by_name.items()}
    means = {name: _checked_means(name, loader, shape) for name, loader in loaders.items()}
    for name, loader in loaders.items():
        if not np.allclose(means[name], means[PEERS[0]], rtol=0, atol=MEAN_TOLERANCE):
            raise AssertionError(f"the channels of {name} average {means[name]}, not {means[PEERS[0]]}")
        loader.fit_epoch_to(options.seconds)
    seconds = alternate({name: loader.seconds_per_sample for name, loader in loaders.items()}, options.rounds)
    return {name: 1 / each for name, each in seconds.items()}


def compare(title: str, pipelines: Pipelines, options: Namespace) -> None:
    """Print each pipeline's rate, and beside each peer's the lead of sslice's best."""
    header = [f"{title}, samples a second"]
    rows = {name: [name] for name in pipelines.by_name}
    for workers in options.workers:
        rates = _rates(pipelines, workers, options)
        ours = max(rate for name, rate in rates.items() if not name.startswith(PEERS))
        header += [f"{workers} workers", "Lead"]
        for name, rate in rates.items():
            rows[name] += [f"{rate:,.0f}", f"{ours / rate:.2f}" if name.startswith(PEERS) else ""]
    print_table(header, rows.values())
