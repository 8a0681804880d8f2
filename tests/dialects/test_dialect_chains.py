"""Chains of slices, and unknown ranks."""

import itertools
import random

import numpy as np
import pytest
from arrays import arange
from dialect_cases import (
    INT64_MAX,
    TARGETS,
    VALUE_TARGETS,
    apply,
    assert_same,
    cases_with_values,
    random_index,
    share_of,
    unknown_rank_cases,
    valid,
)
from numpy import s_

from sslice.dialects import (
    Reshape,
    Reverse,
    Squeeze,
    Unsqueeze,
    Untranslatable,
    Value,
    nnapi,
    onnx,
    tensorflow,
    tfjs,
    tflite,
    translate,
)

N = Value("n")


def indexed(x, chain):
    for index in chain:
        x = np.asarray(x[index])
    return x


@pytest.mark.parametrize("unknown", [0, 0.4])
@pytest.mark.parametrize("target", TARGETS)
def test_random_chains(target, unknown):
    rng, translated = random.Random(target), 0
    for _ in range(share_of(150)):
        x, chain = arange(*(rng.randint(1, 9) for _ in range(rng.randint(1, 5)))), []
        for _ in range(rng.randint(2, 4)):
            chain.append(random_index(rng, indexed(x, chain).shape))
        shape = tuple(None if rng.random() < unknown else size for size in x.shape)
        try:
            operators = translate(chain, shape, target)
        except Untranslatable:
            assert target not in ("onnx", "tensorflow", "tflite", "mps")
            continue
        translated += 1
        assert_same(apply(operators, x), indexed(x, chain), (chain, shape, operators))
        if target == "tflite" and not unknown and indexed(x, chain).size:
            assert len(operators) <= 1
    assert translated > share_of(15)


@pytest.mark.parametrize("target", VALUE_TARGETS)
def test_random_chains_with_values(target):
    rng, compared = random.Random(target), 0
    for source, shape, x, runs in cases_with_values(target, share_of(120)):
        chain = [source, random_index(rng, runs[-1][1].shape)]
        try:
            operators = translate(chain, shape, target)
        except Untranslatable as error:
            assert "Value(" in str(error)
            continue
        for values, y in runs:
            if valid(chain[1], y.shape):
                bound = [operator.bind(**values) for operator in operators]
                assert_same(apply(bound, x), y[chain[1]], (chain, shape, values, operators))
                compared += 1
    assert compared > share_of(750)


def test_pairs_of_small_slices_of_an_unknown_axis():
    bounds, rng, fused = [None, -4, -2, -1, 1, 2, 5], random.Random(0), 0
    entries = [*itertools.starmap(slice, itertools.product(bounds, bounds, [1, 1, 2, -1, -2])), *range(-3, 3)]
    for _ in range(share_of(2500)):
        chain = [rng.choice(entries[:-6]), rng.choice(entries + entries[-6:] * 5)]
        try:
            operators = translate(chain, (None,), "tensorflow")
        except IndexError:
            assert all(not -len(y := range(size)[chain[0]]) <= chain[1] < len(y) for size in range(12))
            continue
        fused += len(operators) <= 1
        for size in range(12):
            y = arange(size)[chain[0]]
            if isinstance(chain[1], slice) or -len(y) <= chain[1] < len(y):
                assert_same(apply(operators, arange(size)), y[chain[1]], (chain, size, operators))
    assert fused > share_of(1000)


@pytest.mark.parametrize(
    ("chain", "shape", "single"),
    [
        ([], (3,), s_[:]),
        ([s_[1:], s_[:-1]], (None,), s_[1:-1]),
        ([s_[2:], s_[:3]], (None,), s_[2:5]),
        ([s_[::2], s_[1::3]], (None,), s_[2::6]),
        ([s_[1:], 0], (None,), 1),
        ([s_[:-1], -1], (None,), -2),
        ([s_[::-1], s_[1:], s_[::-1]], (None,), s_[:-1]),
        ([s_[:N], s_[:, 1:]], (4, 5), s_[:N, 1:]),
        ([Unsqueeze([0]), onnx.Slice([1], [3], [1]), Squeeze([0])], (5,), s_[1:3]),
        ([Reshape([2, 3]), Reshape([-1]), s_[1:]], (6,), s_[1:]),
        ([s_[..., 1:], s_[..., 1:, :-1]], None, s_[..., 1:, 1:-1]),
        ([s_[1:], s_[:, 2]], None, s_[1:, 2]),
    ],
)
def test_chains_that_fuse(chain, shape, single):
    assert translate(chain, shape, "onnx") == translate(single, shape, "onnx")


@pytest.mark.parametrize(
    ("chain", "shape"),
    [([s_[-3:], s_[1:]], (None,)), ([s_[:N], s_[-2:]], (9,)), ([s_[1:], s_[..., 1:]], None)],
)
def test_chains_that_do_not(chain, shape):
    assert len(translate(chain, shape, "onnx")) == 2


@pytest.mark.parametrize("first", TARGETS)
def test_a_translation_is_a_chain(first):
    x, index = arange(2, 3, 4, 2, 3, 4, 2), s_[1, 1:, ::2, None, :, 1:, 1::2, :1]
    assert_same(apply(translate(translate(index, x.shape, first), x.shape, "onnx"), x), x[index])


@pytest.mark.parametrize("target", TARGETS)
def test_random_chains_at_an_unknown_rank(target):
    translated = 0
    for chain, runs in unknown_rank_cases(target, share_of(200)):
        try:
            operators = translate(chain, None, target)
        except Untranslatable as error:
            assert target not in ("onnx", "tensorflow", "tflite") and "rank" in str(error)
            continue
        translated += 1
        for x, expected in runs:
            assert_same(apply(operators, x), expected, (chain, x.shape, operators))
    assert translated


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        (s_[..., 1:], "onnx", [onnx.Slice([1], [INT64_MAX], [-1], [1])]),
        (s_[0, ..., None], "onnx", [onnx.Slice([0], [1], [0], [1]), Squeeze([0]), Unsqueeze([-1])]),
        (onnx.Slice([1, 2], [3, 4], [0, -1]), "onnx", [onnx.Slice([1, 2], [3, 4], [0, -1], [1, 1])]),
        (s_[..., 1:], "tensorflow", [tensorflow.StridedSlice([0, 1], [0, 0], [1, 1], 0, 2, ellipsis_mask=1)]),
        (s_[1:], "tflite", [tflite.StridedSlice([1], [0], [1], end_mask=1)]),
        (
            s_[..., 1:],
            "tflite",
            [
                Unsqueeze([0]),
                tflite.StridedSlice([0, 1], [0, 0], [1, 1], 0, 2, ellipsis_mask=1),
                Squeeze([0]),
            ],
        ),
        (tensorflow.Slice([1], [2]), "nnapi", [nnapi.Slice([1], [2])]),
        (s_[...], "webnn", []),
        ([Reshape([-1]), s_[:2]], "onnx", [Reshape([-1]), onnx.Slice([0], [2], [0], [1])]),
    ],
)
def test_exact_translations_at_an_unknown_rank(source, target, expected):
    assert translate(source, None, target) == expected


@pytest.mark.parametrize("target", ["onnx", "tensorflow", "tfjs", "tflite"])
def test_axes_whose_order_depends_on_the_rank(target):
    source = onnx.Slice([1, 2], [9, 9], [1, -2])
    for x in (arange(3, 4), arange(2, 3, 4, 5)):
        assert_same(apply(translate(source, None, target), x), source(x))
    with pytest.raises(Untranslatable, match="order depends on the unknown rank"):
        translate(Reverse([1, -2]), None, target)


def test_indices_and_shapes_at_an_unknown_rank():
    assert onnx.Slice([1, 2], [3, 4], [0, -1]).index(None) == s_[1:3:1, ..., 2:4:1]
    assert Unsqueeze([1, -1]).index(None) == s_[:, None, ..., None]
    for operator in (
        onnx.Slice([1], [3]),
        tfjs.Slice(1),
        Squeeze([1, -2]),
        tensorflow.StridedSlice([0], [1]),
    ):
        assert operator.output_shape(None) is None
    assert tensorflow.Slice([1, 1], [2, -1]).output_shape(None) == (2, None)
    assert Reshape([-1, 2]).output_shape(None) == (None, 2)
    with pytest.raises(IndexError, match="every rank"):
        translate(onnx.Slice([0], [1], [2**40]), None, "onnx")


@pytest.mark.parametrize("target", ["nnapi", "tensorflow", "tfjs", "tflite"])
@pytest.mark.parametrize(("before", "after"), [(True, True), (True, False), (False, True)])
def test_a_run_time_box_keeps_its_other_bounds_beside_a_reversal(target, before, after):
    x, flip = arange(2, 5), s_[:, ::-1]
    chain = [flip] * before + [tensorflow.Slice([0, 2], [N, -1])] + [flip] * after
    steps = [step.bind(n=1) for step in translate(chain, (None, None), target)]
    assert_same(apply(steps, x), indexed(x, [flip] * before + [s_[:1, 2:]] + [flip] * after))
