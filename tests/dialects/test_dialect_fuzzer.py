"""Random chains with run-time values, unknown sizes and reversals equal their steps run one by one.

They are also translated for a transposed input, and for a target that lacks some features.

SSLICE_TEST_SEED gives other chains, and SSLICE_TEST_SHARE more of them.
"""

import contextlib
import random

import numpy as np
import pytest
from arrays import SEED, arange
from dialect_cases import (
    TARGETS,
    VALUE_TARGETS,
    assert_same,
    check_features,
    check_limits,
    random_index,
    random_operator,
    share_of,
)

from sslice.dialects import Operator, Reshape, Reverse, Untranslatable, Value, tensorflow, translate


def random_value(rng):
    return Value(rng.choice("ab"))


def random_reversal(rng, shape):
    axes = [axis for axis in range(len(shape)) if rng.random() < 0.6]
    if rng.random() < 0.3:
        return Reverse(axes)
    return tuple(slice(None, None, -1 if axis in axes else 1) for axis in range(len(shape)))


def random_box(rng, shape):
    begin = [rng.choice([0, rng.randint(0, size // 2), rng.randint(0, size)]) for size in shape]
    sizes = [
        rng.choice([-1, -1, rng.randint(0, size - start)]) for size, start in zip(shape, begin, strict=True)
    ]
    if shape and rng.random() < 0.7:
        rng.choice([begin, sizes])[rng.randrange(len(shape))] = random_value(rng)
    return tensorflow.Slice(begin, sizes)


def random_index_with_value(rng, shape):
    value, step = random_value(rng), rng.choice([1, 1, 2, -1])
    entry = rng.choice([value, slice(value, None, step), slice(None, value, step), slice(1, value, step)])
    return (*[slice(None)] * rng.randrange(len(shape)), entry)


def random_source(rng, shape, with_values):
    makers = [random_reversal, random_reversal, random_index, random_index]
    if with_values and shape:
        makers += [random_box, random_box, random_box, random_index_with_value]
        makers.append(lambda rng, shape: random_operator(rng, rng.choice(VALUE_TARGETS), shape))
    if rng.random() < 0.03:
        return Reshape(rng.choice([[-1], [1, -1], shape[::-1]]))
    return rng.choice(makers)(rng, shape)


def bound_entry(entry, values):
    if isinstance(entry, slice):
        return slice(bound_entry(entry.start, values), bound_entry(entry.stop, values), entry.step)
    return values[entry.name] if isinstance(entry, Value) else entry


def run(chain, x, values):
    for source in chain:
        if isinstance(source, Operator | Reshape):
            x = source.bind(**values)(x)
        else:
            x = np.asarray(x[tuple(bound_entry(entry, values) for entry in source)])
    return x


def random_chain(rng, x, values, with_values):
    """A chain that is valid on this input and these values."""
    chain, length = [], rng.randint(1, 4)
    while len(chain) < length:
        source = random_source(rng, x.shape, with_values)
        with contextlib.suppress(IndexError, ValueError):
            x = run([source], x, values)
            chain.append(source)
    return chain


def random_case(rng, target):
    """(chain, shape as far as it is known, [(input, values, result)] on which the chain is valid)."""
    rank = rng.choice([1, 2, 2, 2, 3, 3, 5])
    sizes = [rng.randint(1, 8 if rank < 5 else 4) for _ in range(rank)]
    values = {"a": rng.randint(-1, 3), "b": rng.randint(-2, 2)}
    chain = random_chain(rng, arange(*sizes), values, with_values=target in VALUE_TARGETS)
    unknown = rng.choice([0, 0.5, 1] if target in VALUE_TARGETS else [0, 0, 0.4])
    shape = tuple(None if rng.random() < unknown else size for size in sizes)
    runs = [(arange(*sizes), values, run(chain, arange(*sizes), values))]
    for _ in range(5):
        x = arange(*(rng.randint(0, 6) if size is None else size for size in shape))
        values = {name: rng.choice([rng.randint(0, 2), rng.randint(-7, 7)]) for name in "ab"}
        with contextlib.suppress(IndexError, ValueError):
            runs.append((x, values, run(chain, x, values)))
    return chain, None if rng.random() < 0.1 else shape, runs


def surviving_axes(chain, x, values):
    """The input's axes that the result still has, or None if the chain adds an axis or reshapes."""
    axes = list(range(x.ndim))
    for source in chain:
        if isinstance(source, Reshape):
            return None
        index = list(source.bind(**values).index(x.shape) if isinstance(source, Operator) else source)
        if None in index:
            return None
        if ... not in index:
            index.append(...)
        middle = index.index(...)
        index[middle : middle + 1] = [slice(None)] * (len(axes) - len(index) + 1)
        axes = [axis for axis, entry in zip(axes, index, strict=True) if isinstance(entry, slice)]
        x = run([source], x, values)
    return axes


def check_run(steps, x, values, target, is_checked):
    """The result, and with `is_checked` that each step is within the target's limits."""
    for step in steps:
        step = step.bind(**values)
        if is_checked:
            check_limits(target, step, x.shape, was_bound=True)
        x = step(x)
    return x


def check_enough(translated, count, one_in):
    """Refusing everything must not pass. Of a few chains, some seed would miss any fixed proportion."""
    assert translated > (count // one_in if count >= 300 else 0)


@pytest.mark.parametrize("target", TARGETS)
def test_chains(target):
    rng, translated = random.Random(f"{SEED} {target}"), 0
    count = share_of(1000 if target in VALUE_TARGETS else 300)
    for _ in range(count):
        chain, shape, runs = random_case(rng, target)
        try:
            steps = translate(chain, shape, target)
        except Untranslatable:
            continue
        translated += 1
        for x, values, expected in runs:
            assert_same(run(steps, x, values), expected, (chain, shape, x.shape, values, steps))
    check_enough(translated, count, one_in=4)


@pytest.mark.parametrize("target", TARGETS)
def test_chains_without_some_features(target):
    rng, translated = random.Random(f"{SEED} without {target}"), 0
    count = share_of(300)
    for _ in range(count):
        chain, shape, runs = random_case(rng, target)
        without = rng.sample(["steps", "shrink", "new_axes"], rng.randint(1, 3))
        try:
            steps = translate(chain, shape, target, without=without)
        except Untranslatable:
            if "steps" not in without:  # Helpers can stand in for both masks.
                with pytest.raises(Untranslatable):
                    translate(chain, shape, target)
            continue
        translated += 1
        check_features(steps, without)
        # A chain that passes through is as the caller wrote it, and so is a Reshape to an empty shape.
        is_checked = shape is not None and steps != chain and not any(isinstance(s, Reshape) for s in chain)
        for x, values, expected in runs:
            result = check_run(steps, x, values, target, is_checked)
            assert_same(result, expected, (chain, shape, without, x.shape, values, steps))
    check_enough(translated, count, one_in=8)


@pytest.mark.parametrize("target", TARGETS)
def test_chains_on_a_transposed_input(target):
    rng, translated = random.Random(f"{SEED} perm {target}"), 0
    count = share_of(300)
    for _ in range(count):
        chain, shape, runs = random_case(rng, target)
        x, values, _ = runs[0]
        perm = rng.sample(range(x.ndim), x.ndim)
        without = rng.sample(["steps", "shrink", "new_axes"], rng.choice([0, 0, 1]))
        axes = surviving_axes(chain, x, values)
        try:
            steps = translate(chain, shape, target, perm=perm, without=without)
        except Untranslatable:
            continue
        translated += 1
        assert axes is not None, chain
        check_features(steps, without)
        result_perm = [axes.index(axis) for axis in perm if axis in axes]
        for x, values, expected in runs:
            result = run(steps, x.transpose(perm), values)
            assert_same(result, expected.transpose(result_perm), (chain, shape, perm, x.shape, values, steps))
    check_enough(translated, count, one_in=8)
