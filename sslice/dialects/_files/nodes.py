"""A slice in a model, and the tensors that its values come from."""

from collections.abc import Iterable
from dataclasses import dataclass

from .._translate.operators import Operator
from .._translate.shapes import NamedShape
from .._translate.values import Bound, Value


@dataclass(frozen=True)
class SliceNode:
    """One slice of a model.

    Attributes
    ----------
    name : str
        The node's name. TFLite's nodes have none, so there it is the output's.
    input, output : str
        The names of the tensor that is sliced and of the result.
    shape : tuple of int, str or None, or None
        The input's shape, as `translate` takes it.
    operator : Operator or None
        None if the steps, the axes or the number of entries is known only at run time.
    """

    name: str
    input: str
    output: str
    shape: NamedShape | None
    operator: Operator | None


def bounds_in(tensor: str, entries: Iterable[int | None]) -> list[Bound]:
    """The entries of a list of bounds. If entry `i` of tensor `t` is unknown, it is `Value("t#i")`."""
    return [
        Value(f"{tensor}#{position}") if entry is None else entry for position, entry in enumerate(entries)
    ]


def origin_of(value: Value) -> tuple[str, int | None]:
    """The tensor that holds a value, and its position there. Without one, the tensor is a single integer."""
    tensor, separator, position = value.name.rpartition("#")
    return (tensor, int(position)) if separator and position.isdecimal() else (value.name, None)
