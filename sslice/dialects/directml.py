"""DirectML: DML_SLICE_OPERATOR_DESC and DML_SLICE1_OPERATOR_DESC."""

from collections.abc import Sequence
from dataclasses import dataclass

from ._translate.operators import Operator
from ._translate.part import INT32_MAX, INT32_MIN, UINT32_MAX
from ._translate.selection import Entry, Selection, parts_of
from ._translate.shapes import Shape
from ._translate.target import Target
from ._translate.windows import checked_windows, span, windows

__all__ = ["Slice", "Slice1"]

_MAX_RANK = 8


@dataclass(frozen=True, repr=False)
class _Strided(Operator):
    offsets: Sequence[int]
    sizes: Sequence[int]
    strides: Sequence[int] | None = None

    _ranks = range(1, _MAX_RANK + 1)

    def _check(self) -> None:
        self._require_same_length("offsets", "sizes", "strides")
        self._require_between(0, UINT32_MAX, "offsets")
        self._require_between(1, UINT32_MAX, "sizes")

    @property
    def _steps(self) -> Sequence[int]:
        return self.strides or [1] * len(self.sizes)

    def _stepped(self, shape: Shape, window_sizes: Sequence[int]) -> list[range]:
        found = windows(shape, self.offsets, window_sizes, ("offsets", "sizes"))
        return [window[::step] for window, step in zip(found, self._steps, strict=True)]


class Slice(_Strided):
    """`sizes[i]` elements of output, `strides[i]` apart, from `offsets[i]`."""

    def _check(self) -> None:
        super()._check()
        self._require_between(1, UINT32_MAX, "strides")

    def _read(self, shape: Shape) -> Sequence[Entry]:
        spans = [(size - 1) * step + 1 for size, step in zip(self.sizes, self._steps, strict=True)]
        return self._stepped(shape, spans)


@dataclass(frozen=True, repr=False)
class Slice1(_Strided):
    """Every `strides[i]`-th element of the input window of `sizes[i]` elements at `offsets[i]`.

    A negative stride starts at the window's end. `output_sizes` may stop short; by default it does not.
    """

    output_sizes: Sequence[int] | None = None

    def _check(self) -> None:
        super()._check()
        self._require_same_length("offsets", "output_sizes")
        self._require_between(INT32_MIN, INT32_MAX, "strides")
        self._require_nonzero("strides")
        for axis, wanted in enumerate(self.output_sizes or ()):
            most = len(range(0, self.sizes[axis], abs(self._steps[axis])))
            if not 1 <= wanted <= most:
                raise ValueError(f"output_sizes[{axis}] = {wanted} must be from 1 to the window's {most}")

    def _read(self, shape: Shape) -> Sequence[Entry]:
        found = self._stepped(shape, self.sizes)
        return [window[:most] for window, most in zip(found, self.output_sizes or self.sizes, strict=True)]


def _write(selection: Selection) -> Slice | Slice1:
    parts = parts_of(selection)
    offsets, steps = [span(part).start for part in parts], [part.step for part in parts]
    lengths = [len(part.elements) for part in parts]
    if min(steps) > 0:
        return Slice(offsets, lengths, steps)
    return Slice1(offsets, [len(span(part)) for part in parts], steps, lengths)


TARGET = Target(
    write=_write,
    split=lambda parts: [checked_windows(parts)],
    max_rank=_MAX_RANK,
    longest_axis=INT32_MAX,
)
