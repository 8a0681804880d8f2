"""What `translate` gives in the cases that converters get wrong."""

import subprocess
import sys
import time
import typing

import numpy as np
import pytest
from arrays import arange
from dialect_cases import INT32_MAX, INT64_MAX, INT64_MIN, TARGETS, apply, assert_same
from numpy import s_

from sslice import dialects
from sslice.dialects import (
    Reshape,
    Reverse,
    Squeeze,
    Unsqueeze,
    Untranslatable,
    Value,
    directml,
    nnapi,
    onednn,
    onnx,
    tensorflow,
    tfjs,
    tflite,
    translate,
    webnn,
)

BACKWARDS = onnx.Slice([-1], [INT64_MIN], [0], [-1])


@pytest.mark.parametrize(
    ("source", "shape", "target", "expected"),
    [
        (s_[:, -1], (None, 128, 768), "onnx", [onnx.Slice([127], [128], [1], [1]), Squeeze([1])]),
        (s_[0], (3, 1, 5), "onnx", [onnx.Slice([0], [1], [0], [1]), Squeeze([0])]),
        (s_[:, 2::-1], (2, 5), "onnx", [onnx.Slice([2], [INT64_MIN], [1], [-1])]),
        (s_[::-1], (None,), "onnx", [BACKWARDS]),
        (s_[-2:0:-1], (None,), "onnx", [onnx.Slice([-2], [0], [0], [-1])]),
        (s_[-5::-1], (None,), "onnx", [onnx.Slice([0], [-4], [0], [1]), BACKWARDS]),
        (s_[:INT32_MAX:-1], (None,), "onnx", [onnx.Slice([2**31], [INT64_MAX], [0], [1]), BACKWARDS]),
        (s_[:INT32_MAX], (2**32,), "onnx", [onnx.Slice([0], [INT32_MAX - 2**32], [0], [1])]),
        (s_[2, None], (4, 5), "onnx", [onnx.Slice([2], [3], [0], [1])]),
        (s_[2, :, None], (4, None), "onnx", [onnx.Slice([2], [3], [0], [1]), Reshape([-1, 1])]),
        (s_[0, ..., None], (1, None, None), "onnx", [Squeeze([0]), Unsqueeze([2])]),
        (s_[:, None], (None, 1), "webnn", [Unsqueeze([1])]),
        (s_[::-3], (8,), "webnn", [webnn.Slice([1], [7], [3]), Reverse([0])]),
        (s_[::-1, ::-1], (None, 3), "webnn", [Reverse([0, 1])]),
        (s_[-1], (None,), "webnn", [Reverse([0]), webnn.Slice([0], [1], [1]), Squeeze([0])]),
        (s_[1::3], (8,), "directml", [directml.Slice([1], [3], [3])]),
        (s_[::-3], (8,), "directml", [directml.Slice1([1], [7], [-3], [3])]),
        (s_[1::3], (12,), "onednn", [Reshape([4, 3]), onednn.Submemory([4, 1], [0, 1]), Squeeze([1])]),
        (tensorflow.Slice([1], [2]), (None,), "onednn", [onednn.Submemory([2], [1])]),
        (s_[:, -1], (2, None), "nnapi", [nnapi.StridedSlice([0, -1], [2, 0], [1, 1], 1, 2, 2)]),
        (nnapi.StridedSlice([1], [2], shrink_axis_mask=1), (3,), "onnx", [onnx.Slice([1], [2], [0], [1])]),
        (s_[3:1], (5,), "tflite", [tflite.Slice([0], [0])]),
        (s_[3:1, 2], (5, 4), "tflite", [tflite.StridedSlice([1, 2], [1, 3], [1, 1], shrink_axis_mask=2)]),
        (s_[5:9], (2**25,), "nnapi", [nnapi.Slice([5], [4])]),
        (s_[5:9:2], (2**25,), "nnapi", [nnapi.StridedSlice([5], [8], [2])]),
        (s_[1:], (2**24 + 2,), "nnapi", [nnapi.Slice([1], [2**24 + 1])]),
        (s_[:, ::-2, 1], (0, 5, 3), "nnapi", [nnapi.Slice([0, 0, 0], [0, 3, 1]), Squeeze([2])]),
        (
            s_[0],
            (1,) * 9,
            "tflite",
            [tflite.StridedSlice([0] * 9, [1] * 9, [1] * 9, 510, shrink_axis_mask=1)],
        ),
        (s_[1, ::2], (3, 4), "tfjs", [tfjs.StridedSlice([1, 0], [2, 3], [1, 2], 2), Squeeze([0])]),
        (onnx.Slice([1], [INT64_MAX]), (None,), "tflite", [tflite.StridedSlice([1], [0], [1], end_mask=1)]),
    ],
)
def test_exact_translations(source, shape, target, expected):
    assert translate(source, shape, to=target) == expected


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(
    ("index", "shape"),
    [
        ((), ()),
        (s_[...], (None,) * 10),
        (s_[0:9, -9:], (4, 5)),
        (s_[0:INT64_MAX], (None,)),
        (s_[::-1, ::7], (1, 1)),
        (s_[0, None], (1, None)),
        (s_[:, ::-1], (0, 3)),
    ],
)
def test_an_identity_is_no_operator(index, shape, target):
    assert translate(index, shape, target) == []


@pytest.mark.parametrize("target", TARGETS)
def test_a_crop_is_one_operator(target):
    assert len(translate(s_[:, 2:6, 1:-1], (2, 8, 8, 3), target)) == 1


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(
    ("source", "shape", "values"),
    [
        (tensorflow.StridedSlice([-2, -1], [-1, 0], shrink_axis_mask=3), (3, 4), 7),
        (
            tensorflow.StridedSlice([0, 0, 1], [0, 2, 0], None, 2, 4, ellipsis_mask=1),
            (2, 3, 3),
            [[[1, 2], [4, 5]], [[10, 11], [13, 14]]],
        ),
        (tensorflow.StridedSlice([-4], [-7], [-1]), (6,), [2, 1, 0]),
        (onnx.Slice([0, 1], [INT64_MAX] * 2), (1, 5), [[1, 2, 3, 4]]),
        (onnx.Slice([-9], [INT64_MIN], steps=[-1]), (4,), [0]),
        (onnx.Slice([1, 0], [INT64_MAX] * 2, [1, 2], [2, 2]), (1, 4, 4), [[[4, 6], [12, 14]]]),
        (tflite.StridedSlice([2], [3], begin_mask=1, shrink_axis_mask=1), (5,), 0),
        (s_[::-3], (9,), [8, 5, 2]),
    ],
)
def test_translating_twice_changes_nothing(source, shape, values, target):
    result = arange(*shape)
    is_backward = np.ndim(values) == 1 and values[0] > values[-1]
    if (target == "nnapi" and np.ndim(values) == 0) or (target == "onednn" and is_backward):
        with pytest.raises(Untranslatable):
            translate(source, shape, target)
        return
    for operator in translate(source, shape, target):
        again = [operator] if isinstance(operator, Reshape) else translate(operator, result.shape, target)
        result = apply(again, result)
    assert result.tolist() == values


@pytest.mark.parametrize("target", ["nnapi", "tflite_micro"])
@pytest.mark.parametrize(
    ("index", "shape", "size", "count"),
    [
        (s_[:, 1:, :, :1, 1:], (2,) * 6, (2,) * 6, 3),
        (s_[1:, 1:, 1:, 1:, 1:, 1:], (3,) * 6, (3,) * 6, 5),
        (s_[:, :, :, ::2, 1:], (None, None, 1, 4, 4), (2, 3, 1, 4, 4), 3),
    ],
)
def test_rank_4_is_reached_by_merging_or_in_several_steps(index, shape, size, count, target):
    operators = translate(index, shape, target)
    assert len(operators) == count
    assert_same(apply(operators, arange(*size)), arange(*size)[index])


@pytest.mark.parametrize("target", TARGETS)
def test_rank_32(target):
    x = arange(*(2, 1, 1, 1) * 8)
    for index in (s_[1:, ..., 1:, :, :, :], (0,) * 8 + (None, slice(1, 2)), (*s_[0, :, :, :], None) * 8):
        assert_same(apply(translate(index, x.shape, target), x), x[index])


@pytest.mark.parametrize(
    ("source", "shape", "target", "message"),
    [
        (s_[:, 1:-1], (2, None), "webnn", "translate to webnn: axis 1 has an unknown size"),
        (s_[:, 1:], (None, 4), "onednn", "axis 0 has an unknown size"),
        (s_[:, 2:2], (3, 4), "directml", "axis 1 of the result is empty"),
        (s_[:, ::2], (3, 5), "onednn", "axis 1 has a step of 2"),
        (s_[1:, 1:, 1:, 1:, 1:], (None, 3, None, 3, 3), "nnapi", "axis 0 and axis 2"),
        (s_[:, 2**40], (3, None), "tflite", "axis 1 is longer than"),
        (s_[1:], (10**6,) * 8, "nnapi", "axis 0 must merge"),
        (s_[..., 1:], (2, 0, 3, 4, None), "nnapi", "axis 4 has an unknown size"),
        (s_[1], (3,), "nnapi", "every axis is dropped"),
        (Squeeze([0]), (1,), "nnapi", "every axis is dropped"),
        (s_[:0:-1], (2**24 + 2,), "nnapi", "axis 0 has a range of 16777217 elements"),
        (s_[::2], (2**24 + 1,), "tflite_micro", "axis 0 has a range of 16777217 elements"),
        (s_[:, :, :, 1::2], (2, None, 2, 7, 3), "nnapi", "axis 0 must merge"),
        (s_[:, ::-1], (2, 3), "onednn", "axis 1 has a step of -1, and the target cannot reverse"),
        (s_[-1], (None,), "onednn", "axis 0 has an unknown size"),
        (s_[-1], (None,), "directml", "axis 0 has an unknown size"),
        (s_[..., 1:], None, "nnapi", "the rank is unknown, and the target needs it to address axis -1"),
        (s_[1:], (2**40,), "tfjs", "axis 0 is longer than"),
        (onnx.Slice([-5], [INT64_MIN], [1], [-1]), (2, None), "tensorflow", "axis 1 needs a known size"),
    ],
)
def test_refusals_name_the_axis(source, shape, target, message):
    with pytest.raises(Untranslatable, match=message):
        translate(source, shape, target)


@pytest.mark.parametrize(
    ("source", "shape", "target", "error", "message"),
    [
        (s_[1:], (3,), "caffe", ValueError, "to must be one of directml, mps"),
        (s_[3], (3,), "onnx", IndexError, r"index\[0\] = 3 is out of range for axis 0"),
        (s_[0, 0], (3,), "onnx", IndexError, "2 axes, but the input has rank 1"),
        (s_[::0], (3,), "onnx", ValueError, "step of 0"),
        ([0, 1], (3,), "onnx", TypeError, "index"),
        (s_[1:], (-1,), "onnx", ValueError, "an unknown size is written None"),
        (s_[1:], (2.0,), "onnx", TypeError, r"shape\[0\]"),
        (s_[1:], 3, "onnx", TypeError, "shape must be a sequence"),
        (s_[1:], (1,) * 33, "onnx", ValueError, "more than 32 axes"),
        (Reshape([-1]), (2**40, 2**40), "onnx", ValueError, "overflows int64"),
        ((None,) * 32, (3,), "onnx", ValueError, "rank 33"),
    ],
)
def test_bad_arguments_are_not_mistaken_for_refusals(source, shape, target, error, message):
    with pytest.raises(error, match=message) as caught:
        translate(source, shape, target)
    assert not isinstance(caught.value, Untranslatable)


@pytest.mark.parametrize("target", TARGETS)
def test_time_does_not_grow_with_the_sizes(target):
    size = 2**24 if target in ("nnapi", "tflite_micro") else 10**9
    shape, began = (size, size), time.process_time()
    for operator in translate(s_[5:-5:2, :: 1 if target == "onednn" else -1], shape, target):
        shape = operator.output_shape(shape)
    assert shape == (size // 2 - 5, size)
    assert time.process_time() - began < 1


@pytest.mark.parametrize("target", ["nnapi", "tflite_micro"])
@pytest.mark.parametrize("first", [6, None])
def test_merging_makes_no_length_that_float32_cannot_hold(target, first):
    shape = (6, 3, 15, 321, 321)
    for operator in translate(s_[1:], (first, *shape[1:]), target):
        assert max(shape) <= 2**24
        shape = operator.output_shape(shape)
    assert shape == (5, 3, 15, 321, 321)


@pytest.mark.parametrize("target", ["directml", "webnn"])
def test_an_unknown_size_that_is_picked_from_above_the_rank_limit(target):
    index, known = s_[:, :, ::-1, :, ::2, 0, ::2, :, ::-1, :, 0], (3, 2, 2, 3, 3, 2, 3, 2, 3, 3)
    operators = translate(index, (*known, None), target)
    for x in (arange(*known, 1), arange(*known, 3)):
        assert_same(apply(operators, x), x[index])


@pytest.mark.parametrize("dtype", [np.int64, np.float16, bool, "U2"])
def test_any_dtype_goes_through(dtype):
    x = arange(3, 4).astype(dtype)
    result = apply(translate(s_[1, None, ::2], x.shape, "onednn"), x)
    assert result.dtype == x.dtype
    assert_same(result, x[1, None, ::2])


@pytest.mark.parametrize("target", ["nnapi", "tensorflow", "tfjs", "tflite", "tflite_micro"])
def test_a_box_stays_a_slice(target):
    box = getattr(dialects, target).Slice
    for shape in [(5,), (None,)]:
        assert translate(box([1], [2]), shape, target) == [box([1], [2])]
    assert translate(box([0, 2], [-1, -1]), (None, None), target) == [box([0, 2], [-1, -1])]
    assert translate(s_[:, 1:-1], (None, 8), target) == [box([0, 1], [-1, 6])]
    # This start is clamped on a short axis, where a box would be an error.
    (clamping,) = translate(s_[2:], (None,), target)
    assert clamping(arange(1)).shape == (0,)
    # Merging these axes into one would take a step.
    steps = translate(s_[..., 1:2], (2,) * 9, target)
    assert [type(step) for step in steps if not isinstance(step, Reshape)] == [box]


@pytest.mark.parametrize(
    ("source", "shape", "perm", "expected"),
    [
        (s_[:, 1:3], (1, 3, 8, 8), (0, 2, 3, 1), [onnx.Slice([1], [3], [3], [1])]),
        (s_[:, 1:3], None, (0, -2, -1, 1), [onnx.Slice([1], [3], [3], [1])]),
        (s_[:, 2], ("batch", 3, 8, 8), (0, 2, 3, 1), [onnx.Slice([2], [3], [3], [1]), Squeeze([3])]),
        ([s_[0], s_[1:]], (2, 3, 4), (2, 0, 1), [onnx.Slice([0, 1], [1, 3], [1, 2], [1, 1]), Squeeze([1])]),
        (s_[...], (2, 3), np.array([1, 0]), []),
    ],
)
def test_perm(source, shape, perm, expected):
    assert translate(source, shape, "onnx", perm=perm) == expected


@pytest.mark.parametrize(
    ("source", "shape", "target", "without", "expected"),
    [
        (
            s_[:, 1::2],
            ("batch", 8),
            "onnx",
            ["steps"],
            [Reshape([-1, 4, 2]), onnx.Slice([1], [2], [2], [1]), Squeeze([2])],
        ),
        (s_[::-1], (None,), "webnn", ["steps"], [Reverse([0])]),
        (s_[:, 2], (3, 4), "tflite", ["shrink"], [tflite.Slice([0, 2], [3, 1]), Squeeze([1])]),
        (s_[None, 1:], (4,), "tflite", {"new_axes"}, [tflite.Slice([1], [3]), Unsqueeze([0])]),
        (s_[1:], (4,), "onnx", ("shrink", "new_axes"), [onnx.Slice([1], [4], [0], [1])]),
    ],
)
def test_without(source, shape, target, without, expected):
    assert translate(source, shape, target, without=without) == expected


@pytest.mark.parametrize(
    ("source", "shape", "options", "error", "message"),
    [
        (s_[None], (2, 3), {"perm": (1, 0)}, Untranslatable, "adds an axis"),
        (s_[0, None], (2, 3), {"perm": (0, 1)}, Untranslatable, "adds an axis"),
        (Reshape([3, 2]), (2, 3), {"perm": (1, 0)}, Untranslatable, "holds Reshape"),
        (onnx.Slice([0], [Value("n")], [0], [-1]), (2, 3), {"perm": (1, 0)}, Untranslatable, "backwards"),
        (s_[1:], (2, 3), {"perm": (0, 0)}, ValueError, "each of the input's 2 axes once"),
        (s_[1:], (2, 3), {"perm": (0, 2, 1)}, ValueError, "each of the input's 2 axes once"),
        (s_[1:], (2, 3), {"perm": (0.0, 1)}, TypeError, r"perm\[0\] must be an integer"),
        (s_[::-1], (4,), {"without": ["steps"]}, Untranslatable, "cannot reverse"),
        (s_[::2], (5,), {"without": ["steps"]}, Untranslatable, "at least 6 elements"),
        (s_[::2], (None,), {"without": ["steps"]}, Untranslatable, "takes a known size"),
        (onnx.Slice([Value("n")], [9], [0], [2]), (8,), {"without": ["steps"]}, Untranslatable, "constant"),
        (s_[1:], (4,), {"without": ["strides"]}, ValueError, "steps, shrink, new_axes, but not 'strides'"),
        (s_[1:], (4,), {"without": "steps"}, TypeError, "a list of names"),
    ],
)
def test_what_perm_and_without_refuse(source, shape, options, error, message):
    with pytest.raises(error, match=message) as caught:
        translate(source, shape, "onnx", **options)
    assert type(caught.value) is error


def test_the_type_of_to_names_every_target():
    assert list(typing.get_args(dialects.TargetName)) == TARGETS


@pytest.mark.parametrize(
    ("library", "extra", "call"),
    [
        ("onnx", "onnx", lambda: onnx.read("model.onnx")),
        ("onnx", "onnx", lambda: onnx.write([], "x", "y")),
        ("ai_edge_litert", "tflite", lambda: tflite.read("model.tflite")),
    ],
)
def test_a_missing_library_names_the_extra(monkeypatch, library, extra, call):
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(ImportError, match=rf"sslice\[{extra}\]"):
        call()


@pytest.mark.process
def test_importing_costs_only_those_who_ask_and_loads_no_framework():
    script = """
import sys, sslice
assert not [name for name in sys.modules if name.startswith("sslice.dialects.")]
assert sslice.dialects.tensorflow.Slice and sslice.dialects.onnx.Slice
assert sslice.dialects.translate(..., None, "tflite") == []
assert not {"tensorflow", "onnx", "onnxruntime", "torch", "ai_edge_litert", "flatbuffers"} & set(sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", script], check=False, timeout=60).returncode == 0
