"""Random indices, translated to every target, give NumPy's result within that target's limits."""

import contextlib
import itertools
import math
import random

import pytest
from arrays import arange
from dialect_cases import (
    MAX_RANK,
    TARGETS,
    assert_same,
    check_limits,
    random_cases,
    random_index,
    sample_of,
    share_of,
)

from sslice import Plan, dialects
from sslice.dialects import Reshape, Untranslatable, translate
from sslice.dialects._translate.selection import parts_of, result_shape, select

WINDOW_TARGETS = ["directml", "onednn", "webnn"]


def check_translation(source, index, shape, sizes, target):
    operators = translate(source, shape, target)
    for size in sizes:
        x = result = arange(*size)
        for operator in operators:
            check_limits(target, operator, result.shape)
            expected_shape = operator.output_shape(result.shape)
            result = operator(result)
            assert result.shape == expected_shape
        assert_same(result, x[index], (index, size, operators))
    return operators


def may_refuse(target, index, shape, error):
    """The reasons for which a target may refuse."""
    if target == "nnapi" and "every axis is dropped" in str(error):
        return sum(isinstance(entry, int) for entry in index) == len(shape) and None not in index
    if None in shape:
        return target in WINDOW_TARGETS or target == "tflite_micro" or len(shape) > MAX_RANK.get(target, 32)
    if target == "onednn":
        return "has a step" in str(error)
    return target in WINDOW_TARGETS and arange(*shape)[index].size == 0


def gives_a_true_reason(target, index, known, given, error):
    """Whether what a refusal says of the target and of the shape is so. `given` hides some of `known`."""
    merges, windows = len(known) > MAX_RANK.get(target, 32), target in WINDOW_TARGETS
    huge, unknown, result = max(known) > 2**24, None in given, result_shape(select(index, known, "index"))
    reasons = {
        "unknown size, and the target": windows and unknown,
        "result is empty": windows and 0 in result,
        "has a step": target == "onednn",
        "longer than the target's limit": huge and target != "onnx",
        "computes lengths exactly": huge and target == "nnapi",
        "must merge": merges and (unknown or math.prod(filter(None, known)) >= 2**24),
        "a flat empty result": merges and unknown and 0 in result,
        "cannot infer": merges and unknown,
    }
    return any(holds for words, holds in reasons.items() if words in str(error))


@pytest.mark.parametrize(("unknown", "count"), [(0, 1000), (0.3, 500)])
@pytest.mark.parametrize("target", TARGETS)
def test_random_indices(target, unknown, count):
    translated = 0
    for index, shape, sizes in random_cases(target, share_of(count), unknown):
        try:
            check_translation(index, index, shape, sizes, target)
            translated += 1
        except Untranslatable as error:
            assert "axis" in str(error) and may_refuse(target, index, shape, error), (index, shape)
    assert translated > share_of(count) // 4


@pytest.mark.parametrize("target", ["tensorflow", "directml", "onednn", "mps", "tfjs", "webnn"])
def test_ranks_past_the_limit(target):
    translated = 0
    for index, shape, sizes in random_cases(target, 12, ranks=[MAX_RANK[target] + 1]):
        try:
            check_translation(index, index, shape, sizes, target)
            translated += 1
        except Untranslatable as error:
            assert may_refuse(target, index, shape, error), (index, shape)
    assert translated >= 4


@pytest.mark.parametrize("target", ["onnx", "tfjs", "nnapi"])
def test_every_small_slice_of_an_unknown_axis(target):
    bounds = [None, -3, -2, -1, 0, 1, 2]
    for entry in itertools.starmap(slice, sample_of(itertools.product(bounds, bounds, [1, 2, -1, -2]))):
        assert len(check_translation(entry, entry, (None,), [(n,) for n in range(7)], target)) <= 2


@pytest.mark.parametrize("target", ["nnapi", "tflite_micro"])
def test_one_unknown_size_does_not_stop_a_rank_limit_being_met(target):
    for index, shape, sizes in random_cases(target, share_of(100), ranks=range(5, 9)):
        batched = (None, *shape[1:])
        if arange(*shape)[index].size:
            others = [(size, *shape[1:]) for size in (shape[0] + 1, shape[0] + 4)]
            check_translation(index, index, batched, sizes + others, target)


def test_micro_never_cuts_an_empty_result_above_rank_1():
    empty = 0
    for index, shape, _ in random_cases("empty", share_of(500)):
        for operator in translate(index, shape, "tflite_micro"):
            shape = operator.output_shape(shape)
            if (
                isinstance(operator, dialects.tflite_micro.Slice | dialects.tflite_micro.StridedSlice)
                and 0 in shape
            ):
                assert shape == (0,)
                empty += 1
    assert empty > share_of(20)


@pytest.mark.parametrize("unknown", [0, 0.5])
@pytest.mark.parametrize("target", ["tensorflow", "tflite"])
def test_a_target_with_all_five_masks_needs_one_operator(target, unknown):
    for index, shape, _ in random_cases("one", share_of(300), unknown):
        assert len(translate(index, shape, target)) <= 1, (index, shape)


@pytest.mark.parametrize("source", TARGETS)
def test_every_dialect_translates_to_every_other(source):
    translated = 0
    for (index, shape, _), target in zip(
        random_cases(source, share_of(100), ranks=range(6)), itertools.cycle(TARGETS)
    ):
        try:
            for operator in translate(index, shape, source):
                if not isinstance(operator, Reshape):
                    check_translation(operator, operator.index(shape), shape, [shape], target)
                    translated += 1
                shape = operator.output_shape(shape)
        except Untranslatable as error:
            assert (
                source in WINDOW_TARGETS or target in WINDOW_TARGETS or "every axis is dropped" in str(error)
            )
    assert translated > share_of(50)


@pytest.mark.parametrize("target", TARGETS)
def test_only_untranslatable_escapes_at_high_ranks_and_with_unknown_sizes(target):
    rng, translated = random.Random(target), 0
    for _ in range(share_of(150)):
        sizes = rng.choice([[1, 2, 3], [1, 1, 1, 2], [0, 1, 2, 3, 3], [1, 2, 300, 2**24 + 1, 2**40]])
        known = [rng.choice(sizes) for _ in range(rng.randint(5, 28))]
        index, unknown = random_index(rng, known), rng.choice([0, 0.05, 0.1, 0.5])
        if sum(entry is None for entry in index) > 32 - len(known):
            continue
        given = [None if n < 2**24 and rng.random() < unknown else n for n in known]
        try:
            operators = translate(index, given, target)
        except Untranslatable as error:
            assert gives_a_true_reason(target, index, tuple(known), given, error), (index, given)
            continue
        if math.prod(known) >= 2**63:  # no such tensor exists to follow through the list
            continue
        shape, translated = tuple(known), translated + 1
        for operator in operators:
            if max(known) < 2**24:
                check_limits(target, operator, shape)
            shape = operator.output_shape(shape)
        assert shape == result_shape(select(index, tuple(known), "index"))
    assert translated


def test_the_resolver_for_unknown_sizes_agrees_with_the_core_on_known_ones():
    rng, refused = random.Random(0), 0
    for index, shape, _ in random_cases("core", share_of(2000)):
        if rng.random() < 0.4:  # an index that may not fit
            shape = tuple(rng.randint(0, 4) for _ in range(len(shape) + rng.randint(-1, 1)))
        index += (None,) * rng.choice([0, 0, 0, 28])
        try:
            plan = Plan(shape, index)
        except (IndexError, ValueError) as error:
            refused += 1
            with pytest.raises((IndexError, ValueError) if len(index) > 28 else type(error)):
                select(index, shape, "index")
            continue
        selection = select(index, shape, "index")
        assert result_shape(selection) == plan.output_shape
        ranges = zip(plan.starts, plan.counts, plan.steps, strict=True)
        assert [part.elements for part in parts_of(selection)] == [
            range(a, a + n * s, s) for a, n, s in ranges
        ]
    assert share_of(200) < refused < share_of(1000)


def small_operators():
    values = range(-4, 5)
    for begin, end, step in itertools.product(values, values, [1, 2, -1, -2]):
        yield dialects.onnx.Slice([begin], [end], steps=[step])
        yield dialects.nnapi.StridedSlice([begin], [end], [step], end_mask=int(end == 4), shrink_axis_mask=1)
        if begin >= 0 and end > 0:
            yield dialects.directml.Slice1([begin], [end], [step])
        for masks in range(4):
            yield dialects.tflite.StridedSlice([begin], [end], [step], masks & 1, masks >> 1, offset=True)


def test_what_is_said_of_an_unknown_size_holds_on_every_valid_size():
    rng, compared = random.Random(0), 0
    for operator in sample_of(small_operators()):
        results = {}
        for size in range(7):
            with contextlib.suppress(IndexError, ValueError):
                results[size,] = operator(arange(size))
        if not results:
            continue
        assert all(operator.output_shape((None,)) in (y.shape, (None,)) for y in results.values()), operator
        try:
            index = operator.index((None,))
        except Untranslatable as error:
            assert "needs a known size" in str(error), operator
            continue
        for shape, result in results.items():
            assert_same(arange(*shape)[index], result, (operator, shape))
        target = rng.choice(TARGETS)
        try:
            check_translation(operator, index, (None,), results, target)
            compared += 1
        except Untranslatable:
            assert target in WINDOW_TARGETS, (operator, target)
    assert compared > share_of(1000)
