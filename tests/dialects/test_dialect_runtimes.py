"""Translations, and the dialects' own rules, against the real runtimes."""

import itertools
import random

import numpy as np
import pytest
from arrays import arange
from dialect_cases import assert_same, cases_with_values, random_cases, share_of, unknown_rank_cases
from dialect_runtimes import RUNNERS, litert_runner, onnx_reference_runner, onnxruntime_runner

from sslice.dialects import Untranslatable, onnx, tensorflow, tflite, translate

pytestmark = pytest.mark.frameworks

PACKAGES = {"onnx": ["onnx", "onnxruntime"], "tensorflow": ["tensorflow"], "tflite": ["ai_edge_litert"]}
DTYPES = [np.float32, np.int8, np.int32]


def runner_for(target):
    for package in PACKAGES[target]:
        pytest.importorskip(package)
    return RUNNERS[target]


@pytest.mark.parametrize(
    ("runtime", "target", "unknown", "ranks"),
    [
        ("onnx", "onnx", 0, range(9)),
        ("onnx", "onnx", 0.5, range(9)),
        ("tensorflow", "tensorflow", 0, range(11)),
        ("tensorflow", "tensorflow", 0.5, range(9)),
        ("tflite", "tflite", 0, range(9)),
        ("tflite", "tflite", 0.5, range(9)),
        # Micro's operators, as translated, mean the same in LiteRT.
        ("tflite", "tflite_micro", 0, range(9)),
    ],
)
def test_translations_run_on_the_real_runtimes(runtime, target, unknown, ranks):
    runners = [runner_for(runtime), *[onnx_reference_runner] * (runtime == "onnx")]
    cases = random_cases(target, share_of(300), unknown, ranks)
    for (index, shape, sizes), dtype in zip(cases, itertools.cycle(DTYPES)):
        operators = translate(index, shape, target)
        for run in (runner(operators, shape, dtype) for runner in runners):
            for x in (arange(*size).astype(dtype) for size in sizes):
                assert_same(run(x, {}), x[index], (index, shape, x.shape, dtype, operators))


@pytest.mark.parametrize("dtype", [np.float32, np.int8])
@pytest.mark.parametrize("target", ["tflite", "tflite_micro"])
def test_litert_s_delegate_gets_every_small_range_right_empty_ones_included(target, dtype):
    runner, bounds = runner_for("tflite"), [None, -4, -1, 0, 1, 3]
    for start, stop, size, known in itertools.product(bounds, bounds, [0, 1, 3], [True, False]):
        x, index = arange(size, 2).astype(dtype), slice(start, stop)
        shape = (size if known else None, 2)
        operators = translate(index, shape, target)
        assert_same(runner(operators, shape, dtype)(x, {}), x[index], (index, shape, operators))


@pytest.mark.parametrize("target", RUNNERS)
def test_values_as_inputs_of_the_graph(target):
    runner, compared = runner_for(target), 0
    for (source, shape, x, runs), dtype in zip(
        cases_with_values(target, share_of(100)), itertools.cycle(DTYPES)
    ):
        try:
            operators = translate(source, shape, target)
        except Untranslatable as error:
            reasons = ["with offset", "a backward start", "is clamped to the first element"]
            reasons += ["-1 would mean the rest", "runs backwards with"] * (target == "onnx")
            assert "Value(" in str(error) and any(reason in str(error) for reason in reasons), (source, shape)
            continue
        if operators == [source] and target == "onnx" and min(source.steps) < 0:
            continue  # passed through, with whatever onnxruntime makes of the source
        run, compared = runner(operators, shape, dtype), compared + 1
        for values, expected in runs:
            assert_same(
                run(x.astype(dtype), values), expected.astype(dtype), (source, shape, values, operators)
            )
    assert compared > share_of(50)


@pytest.mark.parametrize("target", RUNNERS)
def test_unknown_ranks(target):
    runner = runner_for(target)
    for chain, runs in unknown_rank_cases(target, share_of(100)):
        operators = translate(chain, None, target)
        run = runner(operators, None, np.float32)
        for x, expected in runs:
            assert_same(run(x.astype(np.float32), {}), expected, (chain, x.shape, operators))


def random_lists(rng, length):
    bounds = [[rng.randint(-7, 7) for _ in range(length)] for _ in range(2)]
    return *bounds, [rng.choice([1, 1, 2, -1, -3]) for _ in range(length)]


def test_tensorflow_accepts_and_refuses_the_same_masks():
    tf = pytest.importorskip("tensorflow")
    rng, x, refused = random.Random(1), arange(3, 4, 5), 0
    for _ in range(500):
        lists = random_lists(rng, rng.randint(0, 4))
        masks = [rng.getrandbits(5) & rng.getrandbits(5) for _ in range(5)]
        try:
            expected = tf.strided_slice(x, *(tf.constant(values, tf.int32) for values in lists), *masks)
        except tf.errors.InvalidArgumentError:
            refused += 1
            with pytest.raises((IndexError, ValueError)):
                tensorflow.StridedSlice(*lists, *masks)(x)
        else:
            assert_same(tensorflow.StridedSlice(*lists, *masks)(x), expected, (lists, masks))
    assert 100 < refused < 400


def test_onnxruntime_clamps_the_same_way():
    pytest.importorskip("onnx")
    pytest.importorskip("onnxruntime")
    rng, x = random.Random(2), arange(3, 4)
    for _ in range(200):
        starts, ends, steps = random_lists(rng, 1)
        operator = onnx.Slice(starts, ends, [rng.randint(-2, 1)], steps)
        assert_same(operator(x), onnxruntime_runner([operator], x.shape, x.dtype)(x, {}), operator)


def test_litert_agrees_on_offsets_and_on_begin_bits_of_shrunk_axes():
    pytest.importorskip("ai_edge_litert")
    rng, x, compared = random.Random(3), arange(6, 7), 0
    for _ in range(1000):
        lists = random_lists(rng, 2)
        try:
            operator = tflite.StridedSlice(
                *lists, begin_mask=rng.getrandbits(2), shrink_axis_mask=rng.getrandbits(2), offset=True
            )
            result = operator(x)
        except IndexError, ValueError:
            continue
        if result.size:  # LiteRT may copy into an empty output, and past it
            assert_same(result, litert_runner([operator], x.shape, x.dtype)(x, {}), operator)
            compared += 1
    assert compared > 100
