"""The kernel, tiles, threads and streaming that a call gets. A slow choice gives the right bits too."""

import numpy as np
import pytest

import sslice
from sslice._engine import jobs

MIB = 1 << 20
PERMUTES = sslice.config().vectors not in ("SSE2", "portable")
STREAMS = sslice.config().vectors not in ("NEON", "portable")


@pytest.fixture
def planned():
    """Run a call, and return the jobs that it prepared. The cache is taken to be of 4 MiB."""

    def run(function, *arguments, **keywords):
        records = []
        jobs.record_jobs(records)
        function(*arguments, **keywords)
        return records

    traffic = jobs.set_streaming_traffic(6 * MIB)
    yield run
    jobs.record_jobs(None)
    jobs.set_streaming_traffic(traffic)


def blank(shape, dtype="u1"):
    return np.zeros(shape, dtype)


PIXELS = blank((120, 160, 3))
PLANES = blank((3, 120, 160), "f4")


# The steps with a byte permute, then without one.
@pytest.mark.parametrize(
    ("view", "keywords", "steps", "basic_steps"),
    [
        (PIXELS[10:100, 20:140], {}, "runs", "runs"),
        (PIXELS[..., ::-1], {}, "shuffle", "items"),
        (PIXELS[:, ::-1], {}, "shuffle", "items"),
        (PIXELS[..., 1], {}, "shuffle", "items"),
        (PIXELS.transpose(2, 0, 1), {}, "shuffle", "items"),
        (PLANES.transpose(1, 2, 0), {}, "shuffle", "items"),
        (blank((4000, 6), "i2").T, {}, "shuffle", "items"),
        (blank((900, 85), "f4")[:, 4], {}, "items", "items"),
        (blank((100, 100), "f4").T, {}, "transpose", "transpose"),
        (blank((256, 100), "f4").T, {}, "transpose items", "transpose items"),
        (np.rot90(PIXELS), {}, "transpose", "items"),
        (np.rot90(blank((60, 80, 3), "u2")), {}, "transpose", "items"),
        (blank((3,) * 8, "c16").T, {}, "groups", "groups"),
        (PIXELS, {"dtype": "f4"}, "convert", "convert"),
        (PIXELS[10:100, 20:140], {"dtype": "f4", "scale": [1, 2, 3]}, "convert", "convert"),
        (PIXELS[..., ::-1], {"dtype": "f4", "scale": [1, 2, 3]}, "shuffle convert", "items convert"),
        (PIXELS.transpose(2, 0, 1), {"dtype": "f2", "scale": 2}, "picked", "items convert"),
        (blank((4000, 2), "i2")[:, 0], {"dtype": "f4"}, "picked", "items convert"),
        (PLANES.transpose(1, 2, 0), {"dtype": "u1", "scale": 255}, "planes", "items convert"),
        (blank((100, 100), "i1").T, {"dtype": "f4"}, "transpose convert", "transpose convert"),
        (blank(4000, ">i2"), {"dtype": ">f4"}, "swap convert swap", "swap convert swap"),
    ],
)
def test_the_kernels_of_a_copy(planned, view, keywords, steps, basic_steps):
    (job,) = planned(sslice.copy, view, **keywords)
    assert job["steps"] == (steps if PERMUTES else basic_steps)


@pytest.mark.parametrize(
    ("nbytes", "tiles", "threads", "prefetching", "streaming"),
    [
        (4096, 1, False, False, False),
        (MIB // 2, 32, True, False, False),
        (2 * MIB, 128, True, True, False),
        (4 * MIB, 256, True, True, STREAMS),
    ],
)
def test_what_follows_from_the_size(planned, nbytes, tiles, threads, prefetching, streaming):
    (job,) = planned(sslice.square, blank(nbytes))
    assert job == dict(
        steps="square", tiles=tiles, threads=threads, prefetching=prefetching, streaming=streaming
    )


def test_a_result_in_place_never_streams(planned):
    x = blank(8 * MIB)
    assert [job["streaming"] for job in planned(sslice.square, x, out=x)] == [False]


def test_a_shifted_overlap_is_one_job_and_a_tangled_one_two(planned):
    x = blank(MIB)
    assert len(planned(sslice.square, x[1:], out=x[:-1])) == 1
    assert len(planned(sslice.square, x[::-1], out=x)) == 2


@pytest.mark.parametrize("count", [4, 400])
def test_a_crop_plans_once_for_each_kind_of_box(planned, count):
    inside, alternate = np.full((count, 2), 5), np.arange(count)[:, None] % 2 == 1
    some_outside = np.where(np.arange(count)[:, None] % 4 < 2, inside, -5)

    def count_jobs(begin, **keywords):
        return len(planned(sslice.crop, PIXELS, begin, [32, 32], dtype="f4", **keywords))

    assert count_jobs(inside) == 1
    assert count_jobs(inside, flip=alternate) == 2
    assert count_jobs(some_outside, pad="edge") == 3  # a cell has two
    assert count_jobs(some_outside, pad="edge", flip=alternate) == 6


@pytest.mark.parametrize(
    ("size", "keywords", "steps"),
    [
        (None, {}, "listed"),
        (None, {"out": blank((100, 20), "f4")[:, :16]}, "listed"),
        (None, {"dtype": "f2"}, "listed convert"),
        (100, {}, "runs"),
    ],
)
def test_tiny_boxes_are_columns(planned, size, keywords, steps):
    (job,) = planned(sslice.crop, blank((500, 16), "f4"), np.arange(100), size, **keywords)
    assert job["steps"] == steps


@pytest.mark.skipif(not PERMUTES, reason="needs a byte permute")
@pytest.mark.parametrize(
    ("function", "arrays"),
    [
        (sslice.stack, list(blank((3, 120, 160)))),
        (sslice.stack, list(PLANES)),
        (sslice.concatenate, [(bgra := blank((120, 160, 4)))[..., 2::-1], bgra[..., 3:]]),
    ],
)
def test_a_join_along_a_short_last_axis_is_one_shuffle(planned, function, arrays):
    assert [job["steps"] for job in planned(function, arrays, -1)] == ["joined"]
