"""Very many boxes of a few elements, which are pasted as one job or cropped from a padded copy."""

from functools import partial

import numpy as np
import pytest
from arrays import SEED, assert_same, cases, random_target
from conversions import check_result_and_out
from fuzzing import references

import sslice


def small_numbers(rng, shape, dtype):
    return rng.integers(-9, 10, shape).astype(dtype)


@pytest.mark.parametrize("pad", [7.0, "edge", "reflect", "symmetric", "wrap"])
@pytest.mark.parametrize("dtype", [None, "f8"])
def test_boxes_that_crowd_the_edges_of_a_small_array(mode, pad, dtype):
    rng = np.random.default_rng(SEED)
    for case in cases(60):
        x = small_numbers(rng, rng.integers(1, 7, 3), "f4").transpose(rng.permutation(3))[::-1]
        size = [None if case % 3 == 0 else 2, int(rng.integers(1, 6))]
        count = rng.integers(40, 400)
        begin = np.column_stack([rng.integers(0, len(x), count), rng.integers(-9, 9, count)])
        keywords = {"pad": pad, "flip": rng.random(begin.shape) < case % 2 / 2}
        if case % 5 == 0:
            keywords["bounds"] = ([0, x.shape[1] // 2], x.shape[:2])
        if dtype:
            keywords |= {"dtype": dtype, "scale": rng.random(x.shape[2]) if case % 4 == 0 else 0.5}
        expected = references.crop(x, begin, size, **keywords)
        check_result_and_out(rng, partial(sslice.crop, x, begin, size, **keywords), expected, case)


def test_the_padded_copy_is_smaller_than_the_result_and_is_freed(python):
    script = """
        import numpy as np, sslice
        begin = np.random.default_rng(0).integers(-3, 13, (1000, 2))
        boxes = sslice.crop(np.ones((16, 16), "f4"), begin, [7, 7], pad="edge")
        print(sslice.memory().bytes - boxes.nbytes, sslice.memory().peak_bytes - boxes.nbytes)
    """
    assert python(script) == f"0 {22 * 22 * 4}"


@pytest.mark.parametrize("add", [False, True])
@pytest.mark.parametrize("dtype", ["i1", ">i2", "i4", "f2", "f4", "f8"])
def test_pasted_boxes_keep_their_order(mode, add, dtype):
    rng = np.random.default_rng(SEED)
    for case in cases(40):
        size = [[None, None], [None, 3], [2, 1], [4, 5]][case % 4]
        count = rng.integers(5, 600)
        begin = rng.integers(0, 4, (count, 2))
        shape = (count, *(length for length in size if length))
        boxes = small_numbers(rng, shape, "f4" if case % 3 else dtype)[:: rng.choice([1, -1])]
        keywords = {"add": add}
        if case % 3:
            keywords |= {"dtype": dtype, "scale": rng.integers(1, 4, shape[case % 2 :])}
        canvas, view = random_target(rng, (8, 9), np.dtype(dtype))
        view(canvas)[...] = 1
        expected = canvas.copy()
        references.paste(boxes, begin, size, out=view(expected), **keywords)
        sslice.paste(boxes, begin, size, out=view(canvas), **keywords)
        assert_same(canvas, expected, case)
