"""A language model's batch: random windows of a token file, of which nothing else is read."""

import tempfile
from timeit import repeat

import numpy as np

import sslice

BATCH, CONTEXT = 64, 1024

rng = np.random.default_rng(0)
with tempfile.TemporaryFile() as file:
    rng.integers(0, 50_257, 4_000_000, np.uint16).tofile(file)
    tokens = np.memmap(file, np.uint16, "r")
starts = rng.integers(0, len(tokens) - CONTEXT, BATCH)


def with_sslice():
    return sslice.crop(tokens, starts, CONTEXT + 1, dtype=np.int64)  # inputs are [:, :-1], targets [:, 1:]


def with_numpy():
    return np.lib.stride_tricks.sliding_window_view(tokens, CONTEXT + 1)[starts].astype(np.int64)


assert np.array_equal(with_sslice(), with_numpy())
for way in (with_sslice, with_numpy):
    print(f"{way.__name__}: {min(repeat(way, number=1)) * 1e3:.3f} ms")
