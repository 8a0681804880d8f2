"""The record of a drawn call, and the choice of its `out`."""

from dataclasses import dataclass, replace

import numpy as np

from fuzzing.layouts import Layout, draw_layout


@dataclass(slots=True)
class Call:
    function: str
    inputs: list
    arguments: dict  # All but the inputs and `out`, by keyword.
    out: Layout
    passes_out: bool  # If not, `out` gives only the result's shape and dtype.

    def layouts(self):
        return [*self.inputs, self.out] if self.passes_out else self.inputs

    def buffer_extents(self):
        """For each buffer, the offsets of its lowest byte and of the one after its highest."""
        extents = {}
        for layout in self.layouts():
            low, high = layout.extent()
            known_low, known_high = extents.get(layout.buffer, (low, high))
            extents[layout.buffer] = min(low, known_low), max(high, known_high)
        return extents

    def first_argument(self, inputs):
        return inputs if self.function in ("stack", "concatenate") else inputs[0]

    def __str__(self):
        lines = [f"sslice.{self.function}"]
        lines += [f"input {i}: {layout}" for i, layout in enumerate(self.inputs[:12])]
        if len(self.inputs) > 12:
            lines.append(f"and {len(self.inputs) - 12} more inputs")
        lines += [f"{name} = {summary(value)}" for name, value in self.arguments.items()]
        lines.append(f"out: {self.out}" if self.passes_out else f"result: {self.out.dtype} {self.out.shape}")
        return "\n    ".join(lines)


def summary(value):
    if isinstance(value, tuple):
        return f"({', '.join(map(summary, value))})"
    if isinstance(value, np.ndarray):
        values = f", {value.tolist()!r:.200}" if value.size <= 24 else ""
        return f"<{value.dtype}, shape {value.shape}, strides {value.strides}{values}>"
    return f"{value!r:.200}"


def complete_call(dice, function, inputs, arguments, out_shape, out_dtype):
    """Give a call its `out`, which may lie over one of the inputs."""
    out = draw_layout(dice, out_shape, out_dtype, is_written=True)
    out.buffer = len(inputs)
    passes_out = dice.chance(0.65) or function == "paste" or not dice.options.has_memory
    if passes_out and dice.options.has_memory and dice.chance(0.15):
        overlap(dice, inputs, out)
    return Call(function, inputs, arguments, out, passes_out)


def overlap(dice, inputs, out):
    """Move `out` into the buffer of an input."""
    chosen = dice.between(0, len(inputs) - 1)
    source = inputs[chosen]
    out.buffer = source.buffer
    may_be_alike = source.shape == out.shape and source.dtype.itemsize <= out.dtype.itemsize
    if may_be_alike and dice.chance(0.7):
        # Work in place, and a shift along an axis, have paths of their own that need no temporary.
        inputs[chosen] = replace(source, strides=out.strides)
        strides = [stride for length, stride in zip(out.shape, out.strides, strict=True) if length > 1]
        shift = dice.pick([0, 0, 1, out.dtype.itemsize, *strides])
        out.offset = source.offset + shift * dice.pick([1, -1])
        return
    source_low, source_high = source.extent()
    out_low, out_high = out.extent()
    distance = dice.between(source_low - out_high, source_high - out_low)
    out.offset = dice.pick([source_low - out_low, distance, distance - distance % out.dtype.itemsize])
