"""Random indices, and the small tools that the dialect tests share."""

import contextlib
import functools
import itertools
import random

import numpy as np
from arrays import arange, cases

from sslice import dialects
from sslice.dialects import Reshape, Reverse, Squeeze, Unsqueeze, Value

TARGETS = [
    "directml", "mps", "nnapi", "onednn", "onnx", "tensorflow", "tfjs", "tflite", "tflite_micro", "webnn",
]  # fmt: skip
VALUE_TARGETS = ["nnapi", "onnx", "tensorflow", "tfjs", "tflite"]
MAX_RANK = {
    "tensorflow": 8, "tflite_micro": 4, "nnapi": 4, "directml": 8, "onednn": 12, "mps": 16,
    "tfjs": 6, "webnn": 5,
}  # fmt: skip
INT32_MIN, INT32_MAX, INT64_MIN, INT64_MAX = -(2**31), 2**31 - 1, -(2**63), 2**63 - 1
EXTREMES = [INT32_MIN, INT32_MAX, INT64_MIN, INT64_MAX, 2**40, -(2**40)]


def share_of(count):
    """How many of `count` random cases to run. Under a tenth, too few would translate to tell anything."""
    return max(len(cases(count)), count // 10)


def sample_of(items):
    """The same share of a list of cases, seeded. All of them in the long form."""
    items = list(items)
    return random.Random(0).sample(items, share_of(len(items)))


def apply(operators, x):
    for operator in operators:
        x = operator(x)
    return np.asarray(x)


def assert_same(result, expected, context=None):
    result, expected = np.asarray(result), np.asarray(expected)
    assert result.shape == expected.shape and np.array_equal(result, expected), context


def check_limits(target, operator, shape, was_bound=False):
    """The forms that some implementation of the target gets wrong, stated apart from the package."""
    if isinstance(operator, Reshape | Reverse | Squeeze | Unsqueeze):
        assert not isinstance(operator, Reverse) or (target == "webnn" and len(shape) <= MAX_RANK[target])
        assert not (target == "onnx" and isinstance(operator, Reshape) and 0 in operator.shape)
        assert target != "nnapi" or operator.output_shape(shape)
        return
    assert type(operator).__module__ == f"sslice.dialects.{target}"
    assert 1 <= len(shape) <= MAX_RANK.get(target, 32)
    if target not in ("tensorflow", "onnx", "onednn", "mps"):
        lists = [values for values in vars(operator).values() if isinstance(values, tuple)]
        assert all(INT32_MIN <= value <= INT32_MAX for values in lists for value in values)
    if target == "onnx":
        for start, end, axis, step in zip(*vars(operator).values(), strict=True):
            assert step > 0 or end not in (INT32_MAX, INT64_MAX)
            assert step > 0 or start >= -shape[axis] or not shape[axis] or end >= -shape[axis]
    if hasattr(operator, "shrink_axis_mask"):
        check_masks(target, operator, shape)
        # An end of 0 misleads LiteRT's delegate, which takes no operator whose end is an input of the graph.
        for bit, (end, step) in enumerate(zip(operator.end, operator.strides, strict=True)):
            is_ignored = (operator.end_mask | getattr(operator, "new_axis_mask", 0)) >> bit & 1
            assert end or step < 0 or is_ignored or was_bound


def check_masks(target, operator, shape):
    shrunk = operator.shrink_axis_mask
    assert not shrunk & operator.begin_mask
    assert not getattr(operator, "ellipsis_mask", 0) and not getattr(operator, "offset", False)
    assert INT32_MIN not in operator.strides or target == "tensorflow"
    if target == "nnapi":
        assert shrunk.bit_count() < len(shape)
    if target == "tflite_micro":
        assert not operator.new_axis_mask and max(operator.strides) <= 2**30
    if target in ("nnapi", "tflite_micro"):
        for entry, size in zip(operator.index(shape), shape, strict=True):
            if isinstance(entry, slice):
                start, stop, step = entry.indices(size)
                assert max(np.ceil(np.float32(stop - start) / np.float32(step)).item(), 0) == len(
                    range(size)[entry]
                )
    if target == "tfjs":
        assert len(operator.output_shape(shape)) <= MAX_RANK[target]
        assert not shrunk or set(operator.strides) == {1}
        entries = [entry for entry in operator.index(shape) if entry is not None]
        for entry, size in zip(entries, shape, strict=True):
            if isinstance(entry, slice):
                start, stop, step = entry.indices(size)
                assert step != 1 or start <= stop


def check_features(steps, without):
    """No step uses what `without` names."""
    for parameters in map(vars, steps):
        if "steps" in without:
            assert set(parameters.get("strides") or parameters.get("steps") or ()) <= {1}, steps
        if "shrink" in without:
            assert not parameters.get("shrink_axis_mask") and not parameters.get("squeeze_mask"), steps
        if "new_axes" in without:
            assert not parameters.get("new_axis_mask"), steps


def random_slice(rng, size):
    def bound():
        return rng.choices([None, rng.randint(-size - 2, size + 2), rng.choice(EXTREMES)], [8, 10, 1])[0]

    step = rng.choices([None, -1, rng.choice([2, 3, -2, -3]), rng.choice(EXTREMES)], [10, 4, 6, 1])[0]
    return slice(bound(), bound(), step)


def random_entry(rng, size, allow_empty):
    if size and rng.random() < 0.2:
        return rng.randrange(-size, size)
    if rng.random() < 0.25:
        return slice(None)
    while True:
        entry = random_slice(rng, size)
        if allow_empty or range(size)[entry]:
            return entry


def random_index(rng, shape):
    # Left alone, nearly every index of high rank would give an empty result.
    allow_empty = 0 in shape or rng.random() < 0.15
    entries = [random_entry(rng, size, allow_empty) for size in shape]
    first = rng.randint(0, len(shape))
    if rng.random() < 0.25:
        entries[first : rng.randint(first, len(shape))] = [...]
    elif rng.random() < 0.15:
        del entries[first:]
    while rng.random() < 0.25:
        entries.insert(rng.randint(0, len(entries)), None)
    return tuple(entries)


def random_cases(seed, count, unknown=0.0, ranks=range(9)):
    """(index, shape with that share of its sizes unknown, concrete shapes on which the index is valid)."""
    rng = random.Random(seed)
    for _ in range(count):
        rank = rng.choice(ranks)
        longest = 9 if rank < 4 else 5 if rank < 7 else 3
        shape = tuple(0 if rng.random() < 0.02 else rng.randint(1, longest) for _ in range(rank))
        index = random_index(rng, shape)
        partial = tuple(None if rng.random() < unknown else size for size in shape)
        others = {tuple(rng.randint(0, longest + 2) if n is None else n for n in partial) for _ in range(5)}
        yield index, partial, [shape, *(other for other in sorted(others - {shape}) if valid(index, other))]


def valid(index, shape):
    try:
        np.broadcast_to(0, shape)[index]
    except IndexError:
        return False
    return True


def random_operator(rng, dialect, shape):
    """An operator for this shape, whose bounds hold `Value("a")`, `Value("b")` or both."""
    module, rank = getattr(dialects, dialect), len(shape)

    def bounds(pick, sizes=shape):
        return [Value(rng.choice("ab")) if rng.random() < 0.7 / rank else pick(size) for size in sizes]

    def anywhere(size):
        return rng.choice([0, INT32_MAX, INT32_MIN] + [rng.randint(-size - 1, size + 1) for _ in range(7)])

    def mask(share):
        return sum((rng.random() < share) << bit for bit in range(rank))

    while True:
        steps = [rng.choice([1, 1, 1, 1, 2, -1, -2]) for _ in shape]
        if dialect == "onnx":
            axes = rng.sample(range(rank), rng.randint(1, rank))
            sizes = [shape[axis] for axis in axes]
            axes = [axis - rank * rng.getrandbits(1) for axis in axes]
            operator = module.Slice(
                bounds(anywhere, sizes), bounds(anywhere, sizes), axes, steps[: len(axes)]
            )
        elif rng.random() < 0.3:
            operator = module.Slice(
                bounds(lambda n: rng.randint(0, n // 2)), bounds(lambda n: rng.randint(-1, n // 2))
            )
        else:
            shrunk = mask(0.25)
            steps = [abs(step) if shrunk >> bit & 1 else step for bit, step in enumerate(steps)]
            others = {"begin_mask": mask(0.3), "end_mask": mask(0.4), "shrink_axis_mask": shrunk}
            if dialect == "tflite" and rng.random() < 0.3:
                others["offset"] = True
            elif dialect != "nnapi":
                others |= {
                    "new_axis_mask": mask(0.1),
                    "ellipsis_mask": (rng.random() < 0.2) << rng.randrange(rank),
                }
            operator = module.StridedSlice(bounds(anywhere), bounds(anywhere), steps, **others)
        if operator.bind(a=0, b=0) != operator:
            return operator


def cases_with_values(seed, count, ranks=(1, 1, 2, 2, 3, 4)):
    """(operator, shape as far as it is known, input, [(values, result)] for the values that are valid)."""
    rng = random.Random(seed)
    while count:
        shape = tuple(rng.randint(1, 4) for _ in range(rng.choice(ranks)))
        operator = random_operator(rng, rng.choice(VALUE_TARGETS), shape)
        names = [name for name in "ab" if operator.bind(**{name: 0}) != operator]
        numbers = [INT32_MIN, -99, *range(-5, 6), 99, INT32_MAX]
        runs = []
        for chosen in itertools.product(numbers, repeat=len(names)):
            values = dict(zip(names, chosen, strict=True))
            with contextlib.suppress(IndexError, ValueError):
                runs.append((values, operator.bind(**values)(arange(*shape))))
        if runs:
            count -= 1
            partial = tuple(None if rng.random() < 0.3 else size for size in shape)
            yield operator, None if rng.random() < 0.15 else partial, arange(*shape), runs


def unknown_rank_cases(seed, count):
    """(a chain of indices, [(input, result)] at each of several ranks on which it is valid)."""
    rng = random.Random(seed)
    while count:
        chain = [random_index(rng, (4,) * rng.randint(0, 3)) for _ in range(rng.choice([1, 1, 2, 3]))]
        chain = [(..., *index) if ... not in index and rng.random() < 0.4 else index for index in chain]
        runs = []
        for x in (arange(*[4] * rank) for rank in range(5)):
            with contextlib.suppress(IndexError):
                runs.append((x, functools.reduce(lambda y, index: np.asarray(y[index]), chain, x)))
        if runs:
            count -= 1
            yield chain, runs
