"""What operators and helpers share: checked parameters, and the binding of values."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, Self, SupportsIndex

import numpy as np

from sslice._indexing.index import integer, integers

from .errors import blaming
from .values import Value, hidden, restored, values_among


@dataclass(frozen=True, repr=False)
class Parameters:
    """A frozen record of integer lists, masks and flags, checked when it is made. Lists become tuples."""

    _run_time_lists: ClassVar[Sequence[str]] = ()  # those that may hold a Value

    def __post_init__(self) -> None:
        with blaming(self._name):
            for field in fields(self):
                value = self._converted(field.name, getattr(self, field.name), field.default)
                object.__setattr__(self, field.name, value)
            self._check()

    def __repr__(self) -> str:
        given = (field.name for field in fields(self) if getattr(self, field.name) != field.default)
        return f"{self._name}({', '.join(f'{name}={getattr(self, name)}' for name in given)})"

    def bind(self, /, **values: SupportsIndex) -> Self:
        """The same operator with a number for each `Value` that is named. Other names are ignored."""
        lists: dict[str, Any] = {
            name: [values.get(item.name, item) if isinstance(item, Value) else item for item in items]
            for name in self._run_time_lists
            if (items := getattr(self, name))
        }
        return replace(self, **lists)

    @property
    def _name(self) -> str:
        """As the user would write it: `onnx.Slice`, or `Squeeze` for a helper."""
        package, _, dialect = type(self).__module__.rpartition(".")
        return type(self).__name__ if package == __package__ else f"{dialect}.{type(self).__name__}"

    @property
    def _values(self) -> list[Value]:
        return values_among(item for name in self._run_time_lists for item in getattr(self, name) or ())

    def _converted(self, name: str, value: Any, default: object) -> object:
        """A parameter's default tells its kind: False for a flag, 0 for a mask, else a list."""
        if value is default:
            return value
        if default is False:
            if not isinstance(value, bool | np.bool_):
                raise TypeError(f"{name} must be True or False, not {value!r}")
            return bool(value)
        if name in self._run_time_lists and isinstance(value, list | tuple):
            numbers = integers([hidden(item) for item in value], name)
            return tuple(map(restored, numbers, value, strict=True))
        return integer(value, name) if default == 0 else integers(value, name)

    def _check(self) -> None:
        """Apply the rules that need no shape."""

    def _require_same_length(self, first: str, *others: str) -> None:
        wanted = len(getattr(self, first))
        for name in others:
            values = getattr(self, name)
            if values is not None and len(values) != wanted:
                raise ValueError(f"{name} has length {len(values)}, but {first} has length {wanted}")

    def _require_between(self, low: int, high: int, *names: str) -> None:
        for name in names:
            for position, value in enumerate(getattr(self, name) or ()):
                if not isinstance(value, Value) and not low <= value <= high:
                    rule = f"at least {low}" if value < low else f"at most {high}"
                    raise ValueError(f"{name}[{position}] = {value} must be {rule}")

    def _require_nonzero(self, name: str) -> None:
        values = getattr(self, name) or ()
        if 0 in values:
            raise ValueError(f"{name}[{values.index(0)}] must not be 0")
