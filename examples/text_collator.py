"""Sentences of different lengths as one padded batch with its attention mask, from lists and from Arrow."""

from timeit import repeat

import numpy as np
import pyarrow as pa

import sslice

BATCH, MAX_LENGTH, PAD = 256, 128, 0

rng = np.random.default_rng(0)
corpus = [rng.integers(0, 30_000, length).tolist() for length in rng.integers(4, 160, 2000)]
rows = rng.permutation(len(corpus))[:BATCH]
sentences = [corpus[row] for row in rows]

# A list column is one array of values and one of offsets, and neither is copied here.
column = pa.array(corpus, pa.list_(pa.int32()))
values, offsets = column.values.to_numpy(), column.offsets.to_numpy()


def attention_mask(lengths):
    """It comes from the lengths, because a real token may equal the pad."""
    return np.arange(min(lengths.max(), MAX_LENGTH)) < lengths[:, None]


def from_lists():
    mask = attention_mask(np.fromiter(map(len, sentences), np.int64))
    return sslice.stack(sentences, shape=[mask.shape[1]], pad=PAD), mask


def from_arrow():
    """This is the faster one, since it makes no Python object for a row or a token."""
    starts, stops = offsets[rows], offsets[rows + 1]
    mask = attention_mask(stops - starts)
    return sslice.crop(values, starts, mask.shape[1], bounds=(starts, stops), pad=PAD, dtype=np.int64), mask


def with_numpy():
    width = min(max(map(len, sentences)), MAX_LENGTH)
    ids, mask = np.full((BATCH, width), PAD, np.int64), np.zeros((BATCH, width), bool)
    for position, sentence in enumerate(sentences):
        ids[position, : len(sentence)] = sentence[:width]
        mask[position, : len(sentence)] = True
    return ids, mask


for way in (from_lists, from_arrow, with_numpy):
    assert all(map(np.array_equal, way(), with_numpy(), strict=True))
    print(f"{way.__name__}: {min(repeat(way, number=1)) * 1e3:.3f} ms")
