"""sslice, through each of its interfaces. The result's allocation is included."""

from collections.abc import Iterator
from itertools import cycle
from typing import Any

import numpy as np

import sslice

from ..cases import Case, Crop, Join
from ..data import Array
from ..timing import Call


def routes(case: Case, inputs: list[Array]) -> Iterator[Call]:
    """A function, ndarray in and ndarray out. In a checkout of version 0.1, that takes one more call."""
    route = call(case, inputs)
    gives_tensors = isinstance(sslice.copy(np.ones(1)), sslice.Tensor)
    yield Call(f"{route.expression}.numpy()", **route.names) if gives_tensors else route


def call(case: Case, inputs: list[Array], interface: str = "function", out: Array | None = None) -> Call:
    """The interface is "function", "method" or "torch", or for a slice "t[index]", "plan" or "dialect"."""
    names, source = case.view_names(inputs), case.view_text
    arguments: dict[str, Any] = {}
    if case.is_slice:
        function, source, arguments = "strided_slice", "x", _strided_slice_arguments(case.index)
    elif isinstance(case, Crop):
        function, arguments = "crop", {"begin": None, "size": list(case.size), "axes": list(case.over)}
    elif isinstance(case, Join):
        function, source, arguments = case.join, "views", {"axis": case.axis}
    else:
        function = "square" if case.square else "copy"
    keywords = {name: value if value.ndim else value.item() for name, value in case.coefficients.items()}
    keywords |= {"dtype": np.dtype(case.to).type} if case.to else {}
    keywords |= {} if out is None else {"out": out}
    texts = {name: f"{name}_" for name in arguments} | {name: f"{name}={name}_" for name in keywords}
    if isinstance(case, Crop):
        begins, flips = (sets[:, 0] if case.begin else sets for sets in case.boxes(names["view"].shape))
        names |= {"begins": cycle(begins), "flips": cycle(flips), "pad": _pad(case)}
        texts["begin"] = "next(begins)"
        texts |= {} if case.flip is None else {"flip": "flip=next(flips)"}
        texts |= {} if case.pad is None else {"pad": "pad=pad"}
    names |= {f"{name}_": value for name, value in (arguments | keywords).items()}

    if interface in ("plan", "dialect"):
        plan = interface == "plan"
        names["op"] = (
            sslice.Plan(case.shape, case.index)
            if plan
            else sslice.dialects.tensorflow.StridedSlice(*arguments.values())
        )
        return Call("op(x)" if out is None else "op(x, out=out_)", **names)
    if interface in ("method", "t[index]"):
        method = f"t.{function}({', '.join(texts.values())})"
        return Call(method if interface == "method" else interface, t=sslice.Tensor(names[source]), **names)
    if interface == "torch":
        from torch import from_numpy

        for name in {source, "out_"} & names.keys():
            names[name] = list(map(from_numpy, names[name])) if name == "views" else from_numpy(names[name])
    return Call(f"sslice.{function}({', '.join([source, *texts.values()])})", sslice=sslice, **names)


def _pad(case: Crop) -> Any:
    if not isinstance(case.pad, int):
        return case.pad
    value = case.converted(np.array(case.pad, case.dtype))
    return value if value.ndim else value.item()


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
