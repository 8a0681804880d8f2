"""Bounds that are known only at run time, and sizes with names."""

import pickle

import pytest
from arrays import SHARE, arange
from dialect_cases import (
    INT64_MAX,
    TARGETS,
    VALUE_TARGETS,
    apply,
    assert_same,
    cases_with_values,
    check_limits,
    share_of,
)
from numpy import s_

from sslice.dialects import (
    Reshape,
    Reverse,
    Squeeze,
    Unsqueeze,
    Untranslatable,
    Value,
    mps,
    nnapi,
    onnx,
    tensorflow,
    tfjs,
    tflite,
    tflite_micro,
    translate,
    webnn,
)

N, M = Value("n"), Value("m")
PREFIX = onnx.Slice(starts=[0], ends=[N], axes=[1])


@pytest.fixture(scope="module")
def cases():
    return list(cases_with_values("values", share_of(250))) + list(
        cases_with_values("high", share_of(15), ranks=[5, 7])
    )


@pytest.mark.parametrize("target", VALUE_TARGETS)
def test_translating_then_binding_equals_binding_then_running(cases, target):
    translated = 0
    for source, shape, x, runs in cases:
        try:
            operators = translate(source, shape, target)
        except Untranslatable as error:
            assert "Value(" in str(error)
            continue
        translated += 1
        for values, expected in runs:
            result = x
            for operator in (operator.bind(**values) for operator in operators):
                if operators != [source] and shape is not None:
                    check_limits(target, operator, result.shape, was_bound=True)
                result = operator(result)
            assert_same(result, expected, (source, shape, values, operators))
    # A small sample strays further from the true proportion.
    assert translated > (0.7 if SHARE >= 1 else 0.5) * len(cases)


def test_an_output_shape_holds_for_every_value(cases):
    for source, shape, _, runs in cases:
        told = source.output_shape(shape)
        for _, result in runs if told is not None else ():
            assert all(size in (None, real) for size, real in zip(told, result.shape, strict=True)), source


@pytest.mark.parametrize(
    ("source", "shape", "target", "expected"),
    [
        (PREFIX, ("batch", 512), "tflite", [tflite.StridedSlice([0, 0], [0, N], [1, 1], 3, 1)]),
        (s_[N], (5,), "tensorflow", [tensorflow.StridedSlice([N], [0], [1], end_mask=1, shrink_axis_mask=1)]),
        (
            s_[N],
            (5,),
            "onnx",
            [onnx.Slice([N], [INT64_MAX], [0], [1]), onnx.Slice([0], [1], [0], [1]), Squeeze([0])],
        ),
        (s_[N:M:2], (None,), "onnx", [onnx.Slice([N], [M], [0], [2])]),
        (s_[N:0], (5,), "onnx", [onnx.Slice([0], [0], [0], [1])]),
        (
            tensorflow.Slice([N, 1, 2], [M, 2, -1]),
            (9, 9, None),
            "tflite",
            [tflite.Slice([N, 1, 2], [M, 2, -1])],
        ),
        (tfjs.Slice(N, 2), (9, 4), "nnapi", [nnapi.Slice([N, 0], [2, 4])]),
        (onnx.Slice([N], [M], [0], [-1]), (5,), "onnx", [onnx.Slice([N], [M], [0], [-1])]),
        (tensorflow.StridedSlice([N], [2], begin_mask=1), (5,), "webnn", [webnn.Slice([0], [2], [1])]),
    ],
)
def test_exact_translations(source, shape, target, expected):
    assert translate(source, shape, target) == expected


@pytest.mark.parametrize(
    ("source", "target"),
    [
        *((s_[:N], target) for target in TARGETS if target not in VALUE_TARGETS),
        (s_[N::-1], "onnx"),
        (s_[3:N:-1], "onnx"),
        (tensorflow.Slice([0], [N]), "onnx"),
        (onnx.Slice([N], [-99], [0], [-1]), "tensorflow"),
        (tflite.StridedSlice([1], [N], offset=True), "tensorflow"),
        (s_[M:N], "tfjs"),
        (s_[N], "nnapi"),
    ],
)
def test_refusals_name_the_value(source, target):
    with pytest.raises(Untranslatable, match=r"Value\('n'\)"):
        translate(source, (5,), target)


def test_bind():
    assert PREFIX.bind(n=37, other=1, self=2) == onnx.Slice([0], [37], [1])
    assert onnx.Slice([M], [N]).bind(n=3) == onnx.Slice([M], [3])
    for constant in (Reshape([-1]), Squeeze([0]), Unsqueeze([0]), Reverse([0]), webnn.Slice([0], [1])):
        assert constant.bind(n=1) == constant
    assert {pickle.loads(pickle.dumps(PREFIX))} == {PREFIX}
    assert repr(PREFIX) == "onnx.Slice(starts=(0,), ends=(Value('n'),), axes=(1,))"
    steps = translate(PREFIX, ("batch", 512), to="tflite")
    assert_same(apply([step.bind(n=37) for step in steps], arange(2, 512)), arange(2, 512)[:, :37])


def test_an_index_holds_the_values():
    assert PREFIX.index((3, 4)) == s_[:, 0:N:1]
    assert tensorflow.StridedSlice([N], [0], shrink_axis_mask=1).index((3,)) == (N,)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: PREFIX(arange(2, 3)), ValueError, r"onnx.Slice: Value\('n'\) must be given a number"),
        (lambda: PREFIX.plan((2, 3)), ValueError, "bind"),
        (lambda: PREFIX.bind(n=1).plan(("batch", 3)), ValueError, r"shape\[0\] is 'batch'"),
        (lambda: PREFIX.bind(n=1).plan(None), ValueError, "shape is None"),
        (lambda: PREFIX.output_shape("ab"), TypeError, "shape must be a sequence"),
        (lambda: PREFIX.bind(n=1.5), TypeError, r"ends\[0\] must be an integer"),
        (lambda: tflite.StridedSlice([0], [N]).bind(n=2**31), ValueError, "must be at most"),
        (lambda: tensorflow.Slice([N], [1]).bind(n=-1), ValueError, "must be at least 0"),
        (lambda: tensorflow.Slice([N], [9]).output_shape((5,)), IndexError, "past the end"),
        (lambda: tensorflow.Slice([N], [2]).index((5,)), Untranslatable, r"arithmetic on Value\('n'\)"),
        (lambda: translate(s_[N], (0,), "onnx"), IndexError, "out of range"),
        (lambda: translate(s_[::N], (5,), "onnx"), TypeError, "must be an integer"),
        (lambda: onnx.Slice([0], [1], [N]), TypeError, r"axes\[0\] must be an integer, not Value"),
        (lambda: onnx.Slice([0], [1], [0], [N]), TypeError, "steps"),
        (lambda: tensorflow.StridedSlice([0], [1], end_mask=N), TypeError, "end_mask"),
        (lambda: tflite_micro.StridedSlice([0], [N]), TypeError, "end"),
        (lambda: tflite_micro.Slice([N], [1]), TypeError, "begin"),
        (lambda: mps.StridedSlice([N], [1]), TypeError, "starts"),
        (lambda: Value(3), TypeError, "name must be a string"),
    ],
)
def test_errors(call, error, message):
    with pytest.raises(error, match=message):
        call()


@pytest.mark.parametrize(
    ("operator", "shape", "expected"),
    [
        (PREFIX, ("batch", 512), ("batch", None)),
        (tensorflow.Slice([N, 0, 0], [2, -1, M]), ("a", "b", "c"), (2, "b", None)),
        (onnx.Slice([0, 1], [INT64_MAX] * 2), ("a", "b"), ("a", None)),
        (onnx.Slice([-1], [-INT64_MAX], [0], [-1]), ("a",), ("a",)),
        (onnx.Slice([-5], [-INT64_MAX], [0], [-1]), ("a",), (None,)),
        (onnx.Slice([0], [INT64_MAX], [0], [2]), ("a",), (None,)),
        (tensorflow.StridedSlice([0, 0], [0, 0], new_axis_mask=1, shrink_axis_mask=2), ("a", "b"), (1, "b")),
        (Reshape([-1, 6]), ("a", 2, 3), ("a", 6)),
        (Reshape([-1, 3]), ("a", 2, 3), (None, 3)),
    ],
    ids=str,
)
def test_a_name_stays_on_an_axis_that_is_taken_whole(operator, shape, expected):
    assert operator.output_shape(shape) == expected
