"""The source of randomness for one case, and the options that limit what it draws."""

import random
from functools import cached_property
from typing import NamedTuple

import numpy as np


class Options(NamedTuple):
    operations: tuple = ()  # Empty means all of them.
    old_api: bool = False  # Keep to what version 0.2 accepts.
    large_share: float = 0.0  # The share of calls that have a result of 100 MB.
    has_memory: bool = True  # Without memory, an array may have up to 2**40 elements.


class Dice(random.Random):
    """Single numbers come from Python's generator, since NumPy's takes many times as long for each."""

    def __init__(self, seed, number, options):
        super().__init__(seed << 64 | number)
        self.options = options
        self.is_large = self.chance(options.large_share)

    @cached_property
    def arrays(self):
        """NumPy's generator, for whole arrays."""
        return np.random.default_rng(self.getrandbits(64))

    def chance(self, probability):
        return self.random() < probability

    def new_api_chance(self, probability):
        """As `chance`, but never for a case that keeps to version 0.2."""
        return self.random() < probability and not self.options.old_api

    def between(self, low, high):
        """An integer, with both ends included."""
        return low + int(self.random() * (high - low + 1))

    def magnitude(self, low, high):
        """An integer, with both ends included, and as likely to be in one octave as in another."""
        return min(int(low * ((high + 1) / low) ** self.random()), high)

    def pick(self, choices):
        return choices[int(self.random() * len(choices))]
