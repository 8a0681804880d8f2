"""Run a drawn call in sslice and in NumPy, and compare the results and every byte around them."""

import numpy as np
from conversions import is_float
from machine import machine

import sslice
from fuzzing import references
from fuzzing.dice import Dice
from fuzzing.drawing import draw_call, draw_machine, draw_operation
from fuzzing.fences import allocate

ARITHMETIC = {"dtype", "scale", "offset", "clip", "add"}


class ComparedCase:
    """One case of the differential fuzzer."""

    def __init__(self, seed, number, options):
        self.dice = Dice(seed, number, options)
        self.name = f"case {number} of seed {seed}"
        self.operation = draw_operation(self.dice)
        self.machine = draw_machine(self.dice)
        self.call = draw_call(self.dice, self.operation)

    def __str__(self):
        return f"{self.name}, on {self.machine}: {self.call}"

    def check(self):
        """Raise if sslice and NumPy disagree. Return the number of calls that were checked."""
        try:
            self.compare()
        except Exception as error:
            error.add_note(str(self))
            raise
        return 1

    def compare(self):
        call = self.call
        memories, origins = allocate(self.dice, call)
        # NumPy works on a twin of each buffer, and the two must end up equal.
        twins = {buffer: memory.copy() for buffer, memory in memories.items()}
        expected = run_reference(call, *arrays_in(call, twins, origins))
        inputs, out = arrays_in(call, memories, origins)
        with machine(**self.machine):
            result = getattr(sslice, call.function)(call.first_argument(inputs), **call.arguments, out=out)

        if call.passes_out:
            assert result is out, "the result is not `out`"
        else:
            assert type(result) is np.ndarray, f"the result is a {type(result)}"
            assert result.flags.c_contiguous, f"the result has strides {result.strides}"
            assert result.shape == expected.shape, f"the result has shape {result.shape}"
            assert result.dtype == expected.dtype, f"the result has dtype {result.dtype}"
        if not same_bytes(result, expected):
            assert_only_open_bits_differ(call, result, expected)
            expected[...] = result
        for buffer, memory in memories.items():
            if not same_bytes(memory, twins[buffer]):
                changed = np.flatnonzero(memory != twins[buffer]) - origins[buffer]
                raise AssertionError(f"{len(changed)} stray bytes in buffer {buffer}, at {changed[:8]}")


def arrays_in(call, memories, origins):
    """The inputs, and `out` or None."""
    arrays = [layout.view(memories[layout.buffer], origins[layout.buffer]) for layout in call.layouts()]
    return (arrays[:-1], arrays[-1]) if call.passes_out else (arrays, None)


def run_reference(call, inputs, out):
    reference = getattr(references, call.function)
    if call.function == "paste":
        return reference(inputs[0], **call.arguments, out=out)
    expected = reference(call.first_argument(inputs), **call.arguments)
    assert (expected.shape, expected.dtype) == (call.out.shape, call.out.dtype), "the call was drawn wrongly"
    if out is None:
        return expected
    out[...] = expected
    return out


def same_bytes(first, second):
    if first.nbytes < 1 << 16:
        return first.tobytes() == second.tobytes()
    return np.array_equal(as_words(first), as_words(second))


def as_words(array):
    """A view in which each element is a last axis of unsigned integers."""
    word_bytes = next(size for size in (8, 4, 2, 1) if array.itemsize % size == 0)
    return array[..., None].view(f"u{word_bytes}")


def assert_only_open_bits_differ(call, result, expected):
    """Arithmetic does not promise a NaN's payload, nor does np.clip the sign of a zero that ties an end."""
    wrong = (as_words(result) != as_words(expected)).any(axis=-1)
    computes = call.function == "square" or not ARITHMETIC.isdisjoint(call.arguments)
    actual, wanted = result[wrong], expected[wrong]
    excused = np.zeros(len(actual), bool)
    if computes and is_float(result.dtype):
        with np.errstate(invalid="ignore"):
            excused = np.isnan(actual) & np.isnan(wanted)
            if 0 in call.arguments.get("clip", ()):
                excused |= (actual == 0) & (wanted == 0)
    if not excused.all():
        first = np.argmin(excused)
        position = tuple(np.argwhere(wrong)[first].tolist())
        raise AssertionError(
            f"{np.count_nonzero(~excused)} of {result.size} values are wrong. "
            f"The first is at {position}: {actual[first]!r}, where NumPy has {wanted[first]!r}"
        )
