"""Each operator's own rules."""

import dataclasses
import inspect
import pickle

import numpy as np
import pytest
from arrays import arange
from dialect_cases import INT32_MAX, INT32_MIN, INT64_MAX, INT64_MIN, assert_same
from numpy import s_

from sslice import Tensor, dialects
from sslice.dialects import (
    Reshape,
    Reverse,
    Squeeze,
    Unsqueeze,
    Untranslatable,
    directml,
    mps,
    nnapi,
    onednn,
    onnx,
    tensorflow,
    tfjs,
    tflite,
    tflite_micro,
    webnn,
)

LAST_TOKEN = tensorflow.StridedSlice([0, -1], [0, 0], begin_mask=1, end_mask=1, shrink_axis_mask=2)


@pytest.mark.parametrize(
    ("operator", "shape", "index"),
    [
        (tensorflow.Slice([1, 4], [-1, 0]), (3, 4), s_[1:, :0]),
        (tensorflow.Slice([], []), (), ()),
        (tensorflow.StridedSlice([0, 0], [50, 50], shrink_axis_mask=3), (3, 4), s_[0, 0]),
        (tensorflow.StridedSlice([2], [-1], [-1]), (6,), s_[:0]),
        (tensorflow.StridedSlice([2], [3], begin_mask=1, shrink_axis_mask=1), (5,), 2),
        (tensorflow.StridedSlice([0, 0, 1], [0, 0, 3], [0, 0, 1], 0, 0, 2, 1), (2, 4), s_[None, ..., 1:3]),
        (tfjs.Slice(1), (3, 4), s_[1:]),
        (tfjs.Slice([1], 1), (3, 4), s_[1:2]),
        (tfjs.Slice(np.array(1), np.int8(1)), (3, 4), s_[1:2]),
        (tfjs.StridedSlice([1, 0], [2, 4], [1, 2], shrink_axis_mask=1), (3, 4), s_[1, ::2]),
        (tfjs.StridedSlice([3], [1]), (5,), s_[:0]),
        (tfjs.StridedSlice([1], [2]), (2,) * 9, s_[1:]),
        (tflite.Slice([1] * 9, [-1] * 9), (2,) * 9, (slice(1, 2),) * 9),
        (tflite.StridedSlice([2], [3], begin_mask=1, shrink_axis_mask=1), (5,), 0),
        (tflite.StridedSlice([0, 1], [0, 3], ellipsis_mask=1), (5,), s_[1:3]),
        (tflite.StridedSlice([1], [3], new_axis_mask=2), (5,), s_[1:3]),
        (tflite.StridedSlice([-4], [3], offset=True), (10,), s_[6:9]),
        (tflite.StridedSlice([4], [-3], [-1], offset=True), (10,), s_[4:1:-1]),
        (tflite.StridedSlice([2], [-3], [-1], end_mask=1, offset=True), (10,), s_[2::-1]),
        (tflite.StridedSlice([2], [3], end_mask=1, offset=True), (10,), s_[2:5]),
        (tflite.StridedSlice([-99], [2], offset=True), (10,), s_[:2]),
        (tflite_micro.Slice([1] * 5, [1] * 5), (2,) * 5, (slice(1, 2),) * 5),
        (tflite_micro.StridedSlice([1, 1], [2, 3], ellipsis_mask=3, new_axis_mask=2), (3, 4), s_[1:2, 1:3]),
        (tflite_micro.StridedSlice([2], [3], begin_mask=1, shrink_axis_mask=1), (5,), 0),
        (nnapi.Slice([1, 2], [-1, 0]), (3, 4), s_[1:, :0]),
        (nnapi.StridedSlice([9, -9], [-9, 9], [-1, 2]), (3, 4), s_[::-1, ::2]),
        (nnapi.StridedSlice([-1], [0], end_mask=1, shrink_axis_mask=1), (5,), s_[-1:]),
        (nnapi.StridedSlice([3, 1], [1, 4], [1, 3], begin_mask=1, shrink_axis_mask=3), (4, 5), s_[0, 1:2]),
        (nnapi.StridedSlice([-9], [1], shrink_axis_mask=1), (5,), s_[:1]),
        (onnx.Slice([1], [3]), (4, 4), s_[1:3]),
        (onnx.Slice([1, 0], [INT64_MAX, -1], [-1, 0], [2, 1]), (3, 4), s_[:-1, 1::2]),
        (onnx.Slice([-9], [INT64_MIN], steps=[-1]), (4,), s_[:1]),
        (onnx.Slice([-1], [INT64_MAX], steps=[-1]), (4,), s_[:0]),
        (onnx.Slice([-1], [INT32_MAX], steps=[-1]), (4,), s_[:0]),
        (onnx.Slice([-1], [INT64_MIN], steps=[-1]), (0,), s_[:0]),
        (onnx.Gather(-1, axis=1), (3, 4), s_[:, -1]),
        (onnx.Gather(2), (3,), 2),
        (directml.Slice([1, 0], [2, 2], [2, 3]), (4, 4), s_[1::2, ::3]),
        (directml.Slice1([1], [4], [2]), (8,), s_[1:5:2]),
        (directml.Slice1([0], [4], [-2]), (8,), s_[3::-2]),
        (directml.Slice1([1], [6], [-2], [2]), (8,), s_[6:3:-2]),
        (onednn.Submemory(dims=[2, 0], offsets=[1, 4]), (3, 4), s_[1:, :0]),
        (
            mps.StridedSlice([9, -1], [0, 0], [-2, 1], start_mask=1, end_mask=1, squeeze_mask=2),
            (5, 3),
            s_[::-2, -1],
        ),
        (mps.StridedSlice([1], [99]), (3, 4), s_[1:]),
        (webnn.Slice([1], [5], [2]), (8,), s_[1:6:2]),
        (webnn.Slice([], []), (), ()),
        (Squeeze([0, -1]), (1, 3, 1), s_[0, :, 0]),
        (Unsqueeze([0, -1]), (3,), s_[None, :, None]),
        (Reverse([-1]), (2, 3), s_[:, ::-1]),
    ],
    ids=str,
)
def test_meaning(operator, shape, index):
    x = arange(*shape)
    assert_same(operator(x), x[index])
    assert_same(operator.plan(shape)(x), x[index])
    assert_same(x[operator.index(shape)], x[index])
    assert operator.output_shape(shape) == x[index].shape


SHRINK = {"shrink_axis_mask": 1}
OFFSET = {"offset": True}

# The operator, its lists, its other parameters, the input's shape, and a part of the message.
REFUSED = [
    (tensorflow.Slice, [[-1], [1]], {}, (5,), "begin[0] = -1 must be at least 0"),
    (tensorflow.Slice, [[0], [-2]], {}, (5,), "size[0] = -2 must be at least -1"),
    (tensorflow.Slice, [[3], [3]], {}, (5,), "past the end of axis 0 (length 5)"),
    (tensorflow.Slice, [[6], [-1]], {}, (5,), "begin[0] = 6"),
    (tensorflow.Slice, [[0], [1]], {}, (5, 5), "begin has length 1"),
    (tensorflow.Slice, [[0] * 9, [1] * 9], {}, (2,) * 9, "rank 0 to 8"),
    (tensorflow.StridedSlice, [[0], [1]], {}, (2,) * 9, "rank 0 to 8"),
    (tensorflow.StridedSlice, [[3], [4]], SHRINK, (3,), "begin[0] = 3 is out of range"),
    (tensorflow.StridedSlice, [[0], [1], [-1]], SHRINK, (3,), "strides[0] = -1"),
    (tensorflow.StridedSlice, [[0], [1]], {"ellipsis_mask": 6}, (3,), "ellipsis_mask"),
    (tensorflow.StridedSlice, [[0.0], [1]], {}, (3,), "begin[0] must be an integer"),
    (tensorflow.StridedSlice, [[0], [2**63]], {}, (3,), "end[0]"),
    (tensorflow.StridedSlice, [[0], [1]], {"end_mask": False}, (3,), "end_mask must be an integer"),
    (tensorflow.StridedSlice, [None, [1]], {}, (3,), "begin must be"),
    (tfjs.Slice, [[], []], {}, (), "rank 1 to 32"),
    (tfjs.Slice, [-2, 1], {}, (5,), "begin[0] = -2"),
    (tfjs.Slice, [6], {}, (5,), "begin[0] = 6"),
    (tfjs.Slice, [3, 3], {}, (5,), "past the end"),
    (tfjs.Slice, [0, [1, 1]], {}, (5,), "size has length 2"),
    (tfjs.StridedSlice, [[0, 0], [1, 1], [1]], {}, (5, 5), "strides has length 1"),
    (tfjs.StridedSlice, [[0] * 32, [1] * 32], {}, (1,) * 32, "the limit is 31"),
    (tfjs.StridedSlice, [0, 1], {}, (5,), "begin must be"),
    (tflite.StridedSlice, [[5], [6]], SHRINK, (5,), "begin[0] = 5"),
    (tflite.StridedSlice, [[-6], [0]], SHRINK, (5,), "begin[0] = -6"),
    (tflite.StridedSlice, [[0], [1]], {"begin_mask": 1, **SHRINK}, (0,), "out of range"),
    (tflite.StridedSlice, [[2], [1], [-1]], SHRINK, (5,), "strides[0] = -1"),
    (tflite.StridedSlice, [[0, 0], [1, 1]], {}, (5,), "entries for 2 axes"),
    (tflite.StridedSlice, [[0, 0], [1, 1]], {"ellipsis_mask": 3}, (5,), "ellipsis_mask"),
    (tflite.StridedSlice, [[0], [2**31]], {}, (5,), "end[0] = 2147483648"),
    (tflite.StridedSlice, [[0], [1], [INT32_MIN]], {}, (5,), "strides[0]"),
    (tflite.StridedSlice, [[3], [3]], OFFSET, (5,), "end[0] = 3"),
    (tflite.StridedSlice, [[2], [-3], [-1]], OFFSET, (5,), "back through index 0"),
    (tflite.StridedSlice, [[0, 0], [2, 2]], {"end_mask": 2, **OFFSET}, (2, 5), "end[1] = 2"),
    (tflite.StridedSlice, [[0], [1]], OFFSET, (5, 5), "one entry for each"),
    (tflite.StridedSlice, [[0], [1]], {"new_axis_mask": 1, **OFFSET}, (5,), "new_axis_mask"),
    (tflite.StridedSlice, [[0], [1]], {"offset": "no"}, (5,), "offset must be True or False"),
    (tflite_micro.Slice, [[0] * 6, [1] * 6], {}, (2,) * 6, "rank 0 to 5"),
    (tflite_micro.StridedSlice, [[0] * 5, [1] * 5], {}, (2,) * 5, "rank 1 to 4"),
    (tflite_micro.StridedSlice, [[0], [1]], {}, (5, 5), "begin has length 1"),
    (tflite_micro.StridedSlice, [[0], [1], [0]], {"new_axis_mask": 1}, (5,), "strides[0]"),
    (tflite_micro.StridedSlice, [[1], [5], [INT32_MAX]], {}, (5,), "strides[0]"),
    (tflite_micro.StridedSlice, [[5], [6]], SHRINK, (5,), "begin[0] = 5"),
    (nnapi.Slice, [[], []], {}, (), "rank 1 to 32"),
    (nnapi.Slice, [[0], [2**31]], {}, (None,), "size[0]"),
    (nnapi.StridedSlice, [[-1], [0]], SHRINK, (5,), "exactly one element on axis 0"),
    (nnapi.StridedSlice, [[-1], [0]], SHRINK, (None,), "exactly one element on axis 0"),
    (nnapi.StridedSlice, [[2], [3]], {"begin_mask": 1, **SHRINK}, (5,), "select 3"),
    (nnapi.StridedSlice, [[2], [1], [-1]], SHRINK, (5,), "strides[0] = -1 must be positive"),
    (nnapi.StridedSlice, [[0], [1], [0]], {}, (5,), "strides[0] must not be 0"),
    (nnapi.StridedSlice, [[0], [1]], {}, (5, 5), "begin has length 1"),
    (nnapi.StridedSlice, [[0] * 5, [1] * 5], {}, (2,) * 5, "rank 1 to 4"),
    (onnx.Slice, [[0], [1], [0], [0]], {}, (5,), "steps[0] must not be 0"),
    (onnx.Slice, [[0], [1], []], {}, (5,), "axes has length 0"),
    (onnx.Slice, [[0], [1], [1]], {}, (5,), "axes[0] = 1 is out of range"),
    (onnx.Slice, [[0, 0], [1, 1], [1, -1]], {}, (5, 5), "repeats axis 1"),
    (onnx.Slice, [[0, 0], [1, 1]], {}, (5,), "starts has length 2"),
    (onnx.Gather, [5], {}, (5,), "5 is out of range for axis 0"),
    (onnx.Gather, [0, 1], {}, (5,), "1 is out of range for rank 1"),
    (onnx.Gather, [[0]], {}, (5,), "position must be an integer"),
    (directml.Slice, [[1], [3], [2]], {}, (5,), "needs 6 elements"),
    (directml.Slice, [[0], [0], [1]], {}, (5,), "sizes[0] = 0"),
    (directml.Slice, [[0], [2], [0]], {}, (5,), "strides[0] = 0"),
    (directml.Slice, [[4], [2], [-1]], {}, (5,), "strides[0] = -1"),
    (directml.Slice, [[], [], []], {}, (), "rank 1 to 8"),
    (directml.Slice1, [[2], [4], [9], [1]], {}, (5,), "past the end of axis 0"),
    (
        directml.Slice1,
        [[0], [4], [-2], [3]],
        {},
        (5,),
        "output_sizes[0] = 3 must be from 1 to the window's 2",
    ),
    (directml.Slice1, [[0], [4], [1], [0]], {}, (5,), "output_sizes[0] = 0"),
    (directml.Slice1, [[0], [4], [0], [1]], {}, (5,), "strides[0] must not be 0"),
    (directml.Slice1, [[-1], [1], [1], [1]], {}, (5,), "offsets[0] = -1"),
    (onednn.Submemory, [[-1], [0]], {}, (5,), "dims[0] = -1"),
    (onednn.Submemory, [[0], [6]], {}, (5,), "offsets[0] = 6"),
    (onednn.Submemory, [[1] * 13, [0] * 13], {}, (1,) * 13, "rank 1 to 12"),
    (mps.StridedSlice, [[0], [1], [0]], {}, (5,), "strides[0] must not be 0"),
    (mps.StridedSlice, [[0], [1, 1]], {}, (5,), "ends has length 2"),
    (mps.StridedSlice, [[5], [6]], {"squeeze_mask": 1}, (5,), "starts[0] = 5 is out of range"),
    (mps.StridedSlice, [[1], [0], [-1]], {"squeeze_mask": 1}, (5,), "squeeze_mask"),
    (mps.StridedSlice, [[0], [1]], {"start_mask": -1}, (5,), "start_mask = -1"),
    (webnn.Slice, [[0], [0]], {}, (5,), "sizes[0] = 0 must be at least 1"),
    (webnn.Slice, [[4], [1], [-1]], {}, (5,), "strides[0] = -1"),
    (webnn.Slice, [[0], [6], [9]], {}, (5,), "past the end"),
    (webnn.Slice, [[2**32], [1]], {}, (None,), "starts[0] = 4294967296"),
    (Squeeze, [[0]], {}, (2,), "length is 2 and not 1"),
    (Unsqueeze, [[2]], {}, (2,), "axes[0] = 2 is out of range"),
    (Reverse, [[0, 0]], {}, (2,), "repeats axis 0"),
    (Reshape, [[-1, -1]], {}, (4,), "ambiguous"),
    (Reshape, [[-1, 0]], {}, (0,), "ambiguous"),
    (Reshape, [[-1, 3]], {}, (4,), "4 elements"),
    (Reshape, [[5]], {}, (4,), "4 elements"),
]


@pytest.mark.parametrize(("kind", "lists", "others", "shape", "message"), REFUSED)
def test_errors_name_the_dialect_the_parameter_and_the_rule(kind, lists, others, shape, message):
    with pytest.raises((IndexError, TypeError, ValueError)) as caught:
        operator = kind(*lists, **others)
        operator.output_shape(shape) if None in shape else operator(arange(*shape))
    dialect = kind.__module__.rpartition(".")[2]
    name = kind.__name__ if dialect == "helpers" else f"{dialect}.{kind.__name__}"
    assert str(caught.value).startswith(f"{name}: ") and message in str(caught.value)


@pytest.mark.parametrize(
    ("operator", "shape", "expected"),
    [
        (LAST_TOKEN, (None, 128, 768), (None, 768)),
        (LAST_TOKEN, (2, None, None), (2, None)),
        (tensorflow.StridedSlice([0], [2]), (None,), (None,)),
        (tensorflow.Slice([1, 1], [2, -1]), (None, None), (2, None)),
        (tflite.StridedSlice([-4], [3], offset=True), (None,), (3,)),
        (nnapi.StridedSlice([-3], [9], shrink_axis_mask=1), (None,), (1,)),
        (onnx.Slice([-5], [INT64_MIN], steps=[-1]), (None, 3), (None, 3)),
        (webnn.Slice([1], [5], [2]), (None,), (3,)),
        (Squeeze([0]), (None, None), (None,)),
        (Reshape([-1, 6]), (None, 2, 3), (None, 6)),
        (Reshape([-1, 6]), (4, 3), (2, 6)),
    ],
    ids=str,
)
def test_unknown_sizes(operator, shape, expected):
    assert operator.output_shape(shape) == expected


def test_an_index_that_would_depend_on_an_unknown_size_is_refused():
    with pytest.raises(Untranslatable, match=r"onnx\.Slice: axis 0 needs a known size"):
        onnx.Slice([-5], [INT64_MIN], steps=[-1]).index((None,))
    with pytest.raises(ValueError, match=r"shape\[0\] is None"):
        LAST_TOKEN.plan((None, 3))


@pytest.mark.parametrize("operator", [LAST_TOKEN, Reshape([-1])], ids=str)
def test_results_are_fresh_tensors_or_out(operator):
    x = arange(3, 4)
    result = operator(x)
    assert type(result) is np.ndarray and not np.shares_memory(result, x)
    assert type(operator(Tensor(x))) is Tensor
    assert type(operator(x.tolist())) is np.ndarray
    out = np.zeros(result.shape, x.dtype)
    assert operator(x, out=out) is out
    assert_same(out, result)


@pytest.mark.frameworks
@pytest.mark.parametrize("operator", [LAST_TOKEN, Reshape([-1])], ids=str)
def test_a_torch_tensor_gives_a_torch_tensor(operator):
    torch = pytest.importorskip("torch")
    result = operator(torch.arange(12, dtype=torch.bfloat16).reshape(4, 3).T)
    assert type(result) is torch.Tensor and result.dtype == torch.bfloat16
    assert_same(result.float(), operator(arange(4, 3).T))


def test_only_what_is_needed_is_read_from_an_array_on_disk():
    class OnDisk:
        shape, dtype, ndim, chunks, read = (100, 4), np.dtype(np.int32), 2, (10, 4), 0

        def __getitem__(self, index):
            part = arange(*self.shape)[index]
            self.read += part.size
            return part

        def __array__(self, dtype=None, copy=None):
            return self[...]

    x = OnDisk()
    result = onnx.Slice([5], [7])(x)
    assert x.read == 8
    assert type(result) is np.ndarray
    assert_same(result, arange(100, 4)[5:7])


def test_an_operator_keeps_the_plans_of_its_256_latest_shapes():
    planned = []

    class Counting(onnx.Slice):
        def plan(self, shape):
            planned.append(shape[0])
            return super().plan(shape)

    operator = Counting([1], [3])
    for size in [*range(257), *range(1, 257), 0]:
        assert_same(operator(arange(size)), arange(size)[1:3])
    assert planned == [*range(257), 0]


def test_one_operator_takes_many_inputs():
    for x in (arange(3, 4), arange(4, 3).T, arange(2, 5).tolist(), Tensor(arange(3, 4, 2))):
        assert_same(LAST_TOKEN(x), np.asarray(x)[:, -1])


def test_equal_parameters_in_two_dialects_keep_their_own_meanings():
    parameters = {"begin": [2], "end": [3], "begin_mask": 1, **SHRINK}
    results = [dialect.StridedSlice(**parameters)(arange(5)).item() for dialect in (tensorflow, tflite_micro)]
    assert results == [2, 0]


def test_operators_are_frozen_values():
    starts = [1]
    operator = onnx.Slice(starts, np.array([3]), range(1))
    starts[0] = 2
    assert {operator} == {onnx.Slice((1,), (3,), (0,))} == {pickle.loads(pickle.dumps(operator))}
    assert repr(operator) == "onnx.Slice(starts=(1,), ends=(3,), axes=(0,))"
    assert dataclasses.replace(operator, ends=[4]).ends == (4,)
    with pytest.raises(dataclasses.FrozenInstanceError):
        LAST_TOKEN.begin = (0,)


def test_every_public_function_has_a_signature_at_run_time():
    """Reading one evaluates its annotations, which may name a library that only type checkers import."""
    modules = [dialects, *filter(inspect.ismodule, (getattr(dialects, name) for name in dialects.__all__))]
    members = [getattr(module, name) for module in modules for name in module.__all__]
    signatures = {member: inspect.signature(member) for member in members if inspect.isfunction(member)}
    assert list(signatures[dialects.onnx.read].parameters) == ["model"]
