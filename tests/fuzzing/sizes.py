"""How many elements a call's result has, and how many boxes or inputs share them."""

import math

LARGE_BYTES = 100_000_000


def draw_elements(dice, dtype):
    if not dice.options.has_memory:
        return dice.magnitude(1, dice.pick([2**14, 2**26, 2**40]))
    if dice.is_large:
        return math.ceil(LARGE_BYTES / dtype.itemsize)
    # Most cases are small so that there can be many, but enough of them fill several real tiles.
    if dice.chance(0.65):
        return dice.magnitude(1, 2000)
    if dice.chance(0.95):
        return dice.magnitude(4000, 320_000 // max(dtype.itemsize, 8))
    return dice.magnitude(30_000, 2_400_000 // max(dtype.itemsize, 4))


def draw_count(dice, elements, most):
    """The number of boxes or inputs, which is usually small."""
    if dice.chance(0.85):
        return dice.pick([1, 2, 2, 2, 3, 3, 3, 4, 4, 5, 6, 8])
    return dice.magnitude(1, min(elements, most))


def most_bytes(dice):
    """The limit on a call's buffers, which steps and margins on several axes can make enormous."""
    if not dice.options.has_memory:
        return 2**52
    return 6 * LARGE_BYTES if dice.is_large else 8 << 20
