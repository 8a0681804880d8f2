"""sslice, through each of its interfaces. The result's allocation is included."""

from collections.abc import Callable, Iterator
from itertools import cycle
from typing import Any

import numpy as np

import sslice

from ..batches import Packed, Ragged, Uneven
from ..cases import Case, Crop, Join
from ..data import Array
from ..pastes import Paste
from ..timing import Call
from . import is_regular_gather


def routes(case: Case, inputs: list[Array]) -> Iterator[Call]:
    """A function, ndarray in and ndarray out. In a checkout of version 0.1, that takes one more call."""
    if not is_regular_gather(case) and not hasattr(sslice, "paste"):
        return  # This is a checkout from before version 0.3.
    if case.through != "function":
        yield call(case, inputs, case.through)
        return
    route = call(case, inputs)
    gives_tensors = isinstance(sslice.copy(np.ones(1)), sslice.Tensor)
    yield Call(f"{route.expression}.numpy()", **route.names) if gives_tensors else route


class Arguments:
    """The text of a call's arguments after the first, and the names in it."""

    def __init__(self) -> None:
        self.texts: list[str] = []
        self.names: dict[str, Any] = {}

    def add(self, name: str, value: Any, by_keyword: bool = True) -> None:
        """A value that is an iterator gives each call its next item."""
        self.names[f"{name}_"] = value
        text = f"next({name}_)" if isinstance(value, Iterator) else f"{name}_"
        self.texts.append(f"{name}={text}" if by_keyword else text)

    def by_position(self, **values: Any) -> None:
        for name, value in values.items():
            self.add(name, value, by_keyword=False)

    def by_keyword(self, **values: Any) -> None:
        """Those that are None are left out."""
        for name, value in values.items():
            if value is not None:
                self.add(name, value)


def call(case: Case, inputs: list[Array], interface: str = "function", out: Array | None = None) -> Call:
    """A call through one interface.

    That is a function on ndarrays ("function"), on Tensors ("Tensor") or on torch's ("torch"), a "method", or
    for a slice "t[index]", "plan" or "dialect".
    """
    names, source = case.view_names(inputs), case.view_text
    wrap = _wrapper(interface)
    arguments = Arguments()
    if case.is_slice:
        function, source = "strided_slice", "x"
        arguments.by_position(**_strided_slice_arguments(case.index))
    elif isinstance(case, Crop):
        function = "crop"
        _add_boxes(arguments, case, names["view"].shape)
    elif isinstance(case, Packed):
        function = "crop"
        _add_spans(arguments, case)
    elif isinstance(case, Join):
        function, source = case.join, "views"
        arguments.by_position(axis=case.axis)
    elif isinstance(case, Uneven):
        function, source = "stack", "next(batches)"
        names["batches"] = cycle([list(map(wrap, batch.views)) for batch in case.all_batches(inputs)])
        _add_placement(arguments, case, inputs)
    elif isinstance(case, Paste):
        function = "paste"
        out = case.blank() if out is None else out
        _add_corners(arguments, case)
    else:
        function = "square" if case.square else "copy"
    for name, value in case.coefficients.items():
        arguments.add(name, value if value.ndim else value.item())
    arguments.by_keyword(dtype=np.dtype(case.to).type if case.to else None, clip=case.clip)
    if out is not None:
        arguments.add("out", wrap(out) if interface == "torch" else out)
    names |= arguments.names

    if interface in ("plan", "dialect"):
        if interface == "plan":
            names["op"] = sslice.Plan(case.shape, case.index)
        else:
            names["op"] = sslice.dialects.tensorflow.StridedSlice(
                *_strided_slice_arguments(case.index).values()
            )
        return Call("op(x)" if out is None else "op(x, out=out_)", **names)
    if interface in ("method", "t[index]"):
        method = f"t.{function}({', '.join(arguments.texts)})"
        return Call(method if interface == "method" else interface, t=sslice.Tensor(names[source]), **names)
    if source in names:
        names[source] = list(map(wrap, names[source])) if source == "views" else wrap(names[source])
    return Call(f"sslice.{function}({', '.join([source, *arguments.texts])})", sslice=sslice, **names)


def _wrapper(interface: str) -> Callable[[Array], Any]:
    """What makes an ndarray the kind of array that an interface takes."""
    if interface == "torch":
        import torch

        return lambda array: torch.from_numpy(array)
    return sslice.Tensor if interface == "Tensor" else lambda array: array


def _add_boxes(arguments: Arguments, case: Crop, shape: tuple[int, ...]) -> None:
    begins, flips = (sets[:, 0] if case.begin else sets for sets in case.boxes(shape))
    arguments.by_position(begin=cycle(begins), size=list(case.size), axes=list(case.over))
    arguments.by_keyword(flip=None if case.flip is None else cycle(flips), pad=_crop_pad(case))


def _add_spans(arguments: Arguments, case: Packed) -> None:
    all_spans = case.all_spans()
    arguments.by_position(begin=cycle([spans.begins for spans in all_spans]), size=case.box[0])
    bounds = cycle([(spans.starts, spans.stops) for spans in all_spans])
    arguments.by_keyword(bounds=bounds, pad=_ragged_pad(case))


def _add_placement(arguments: Arguments, case: Uneven, inputs: list[Array]) -> None:
    batches = case.all_batches(inputs)
    arguments.by_keyword(shape=list(case.box) or None, pad=_ragged_pad(case))
    if case.align == "random":
        arguments.add("begin", cycle([batch.begins for batch in batches]))
    elif case.align != "start":
        arguments.add("align", case.align)
    if case.flip is not None:
        arguments.add("flip", cycle([batch.flips for batch in batches]))


def _add_corners(arguments: Arguments, case: Paste) -> None:
    begins, flips = case.corners()
    arguments.by_position(begin=begins, size=list(case.size), axes=list(case.over))
    arguments.by_keyword(flip=None if case.flip is None else flips)
    arguments.by_keyword(trim=True if case.margin else None, add=True if case.add else None)


def _crop_pad(case: Crop) -> Any:
    if not isinstance(case.pad, int):
        return case.pad
    value = case.converted(np.array(case.pad, case.dtype))
    return value if value.ndim else value.item()


def _ragged_pad(case: Ragged) -> Any:
    """Beside a scale, an int for a float result would be refused as the input's value."""
    return float(case.pad) if case.has_constant_pad and "float" in case.result_dtype else case.pad


def _strided_slice_arguments(index: Any) -> dict[str, Any]:
    entries = np.index_exp[index]
    slices = [slice(e, e + 1) if isinstance(e, int) else slice(0, 0) if e is ... else e for e in entries]
    masks = {
        "begin_mask": [entry.start is None for entry in slices],
        "end_mask": [entry.stop is None for entry in slices],
        "ellipsis_mask": [entry is ... for entry in entries],
        "new_axis_mask": [],
        "shrink_axis_mask": [isinstance(entry, int) for entry in entries],
    }
    return {
        "begin": [entry.start or 0 for entry in slices],
        "end": [entry.stop or 0 for entry in slices],
        "strides": [entry.step or 1 for entry in slices],
        **{name: sum(bit << position for position, bit in enumerate(bits)) for name, bits in masks.items()},
    }
