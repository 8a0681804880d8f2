"""The kernel, tiles, threads and streaming that a call gets. A slow choice gives the right bits too."""

import numpy as np
import pytest
from machine import machine

import sslice
from sslice._engine import hooks

MIB = 1 << 20
PERMUTES = sslice.config().vectors not in ("SSE2", "portable")
STREAMS = sslice.config().vectors not in ("NEON", "portable")


@pytest.fixture
def planned():
    """Run a call, and return a record of each plan that ran. The cache is taken to be of 4 MiB."""

    def run(function, *arguments, **keywords):
        records = []
        hooks.record_runs(records)
        function(*arguments, **keywords)
        return records

    with machine(cache=4 * MIB):
        yield run
    hooks.record_runs(None)


def blank(shape, dtype="u1"):
    return np.zeros(shape, dtype)


PIXELS = blank((120, 160, 3))
PLANES = blank((3, 120, 160), "f4")


# The steps with a byte permute, then without one.
@pytest.mark.parametrize(
    ("view", "keywords", "steps", "basic_steps"),
    [
        (blank((480, 640, 3))[10:400, 20:540], {}, "runs", "runs"),
        (PIXELS[..., ::-1], {}, "shuffle", "items"),
        (PIXELS[:, ::-1], {}, "shuffle", "items"),
        (PIXELS[..., 1], {}, "shuffle", "items"),
        (PIXELS.transpose(2, 0, 1), {}, "split", "items"),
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
        (PIXELS.transpose(2, 0, 1), {"dtype": "f2", "scale": 2}, "split", "items convert"),
        (PIXELS.transpose(2, 0, 1), {"dtype": "i1", "scale": 2}, "picked", "items convert"),
        (blank((4000, 2), "i2")[:, 0], {"dtype": "f4"}, "picked", "items convert"),
        (PLANES.transpose(1, 2, 0), {"dtype": "i2", "scale": 255}, "planes", "items convert"),
        (PLANES.transpose(1, 2, 0), {"dtype": "u1", "scale": 255}, "merge", "items convert"),
        (PLANES.transpose(1, 2, 0), {"dtype": "u1", "clip": (0, 255)}, "merge", "items convert"),
        (PIXELS.astype("f4").transpose(2, 0, 1), {"scale": 2}, "split", "items convert"),
        (np.rot90(PIXELS).transpose(2, 0, 1), {"dtype": "f4"}, "turn-and-split", "items convert"),
        (blank((100, 100), "i1").T, {"dtype": "f4"}, "transpose convert", "transpose convert"),
        (blank(4000, ">i2"), {"dtype": ">f4"}, "swap convert swap", "swap convert swap"),
    ],
)
def test_the_kernels_of_a_copy(planned, view, keywords, steps, basic_steps):
    (job,) = planned(sslice.copy, view, **keywords)
    assert job["steps"] == (steps if PERMUTES else basic_steps)


@pytest.mark.parametrize(
    ("nbytes", "tiles", "offered", "prefetching", "streaming"),
    [
        (4096, 1, False, False, False),
        (MIB // 2, 32, True, False, False),
        (2 * MIB, 128, True, True, False),
        (4 * MIB, 256, True, True, STREAMS),
    ],
)
def test_what_follows_from_the_size(planned, nbytes, tiles, offered, prefetching, streaming):
    (job,) = planned(sslice.square, blank(nbytes))
    assert job.pop("threads")
    assert job == dict(
        steps="square", tiles=tiles, offered=offered, prefetching=prefetching, streaming=streaming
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
    assert count_jobs(some_outside, pad="edge") == 2  # The other is the plain moves that assemble a box.
    assert count_jobs(some_outside, pad="edge", flip=alternate) == 3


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


@pytest.mark.parametrize(
    ("keywords", "steps"),
    [({}, "listed"), ({"add": True}, "listed-sum"), ({"scale": 2, "add": True}, "convert listed-sum")],
)
def test_tiny_boxes_are_pasted_as_columns(planned, keywords, steps):
    boxes, out = blank((100, 3), "f4"), blank(500, "f4")
    (job,) = planned(sslice.paste, boxes, np.arange(100), 3, out=out, **keywords)
    assert job["steps"] == steps


def test_a_join_of_many_planes_is_one_transpose(planned):
    (job,) = planned(sslice.stack, list(blank((40, 1000), "f4")), -1)
    assert job["steps"] == "listed-transpose"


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


@pytest.mark.parametrize(
    ("index", "steps"), [(np.s_[4], "block"), (np.s_[5:9, 10:50], "move"), (np.s_[5, :4, ::-1], "move")]
)
def test_a_small_copy_needs_no_plan(planned, index, steps):
    aligned = sslice.copy(PIXELS)  # At some distances from its source, a block is moved in another way.
    assert [job["steps"] for job in planned(sslice.copy, aligned[index])] == [steps]


def test_a_plain_stack_shares_one_plan(planned):
    assert [job["steps"] for job in planned(sslice.stack, list(blank((50, 4000))))] == ["runs"]


def test_rows_that_differ_only_in_length_share_a_plan(planned):
    rows = [blank(length, "i4") for length in range(300, 500)]
    assert [job["steps"] for job in planned(sslice.stack, rows, pad=0)] == ["padded"]
    assert [job["steps"] for job in planned(sslice.stack, rows, pad=0, dtype="f4")] == ["padded", "convert"]


def test_a_contiguous_source_is_not_gathered_for_a_strided_target(planned):
    (record,) = planned(sslice.copy, blank((500, 12)), "f4", out=blank((500, 16), "f4")[:, :12])
    assert record["steps"] == "convert items"


@pytest.mark.parametrize(
    ("size", "dtype", "steps"), [(400, "f4", "convert"), (400, "f2", "convert sum"), (None, "f4", "sum")]
)
def test_a_weighted_paste_adds_as_it_converts(planned, size, dtype, steps):
    boxes, out = blank((50, 400), dtype), blank(10_000 if size else (50, 400), dtype)
    scale = np.ones(400) if size else None
    jobs = planned(sslice.paste, boxes, np.arange(50), size, out=out, add=True, scale=scale)
    assert [job["steps"] for job in jobs] == [steps]


@pytest.mark.skipif(not PERMUTES, reason="needs a byte permute")
def test_images_of_unequal_sizes_share_a_plan(planned):
    images = [blank((200 + i, 300 - i, 3)).transpose(2, 0, 1) for i in range(20)]
    with machine(cache=1 << 30):
        jobs = planned(sslice.stack, images, pad=0, dtype="f4")
    # The widest image fills its rows, which makes it another loop.
    assert sorted(job["steps"] for job in jobs) == ["move", "split", "split"]


def test_flips_along_many_axes_make_a_bounded_number_of_plans(planned):
    flip = np.random.default_rng(0).random((2000, 12)) < 0.5
    jobs = planned(sslice.crop, blank((2,) * 12), np.zeros(flip.shape, int), [2] * 12, flip=flip)
    assert len(jobs) <= 18  # Beside the 16 shared plans are the fallback and the plain moves.


@pytest.mark.skipif(not sslice.config().openmp, reason="needs OpenMP")
def test_forced_threads_each_run_tiles(planned):
    with machine(threads=3):
        (job,) = planned(sslice.square, blank(MIB))
    assert job["offered"] and len(job["threads"]) == 3
