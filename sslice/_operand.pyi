from typing import Any, final


@final
class ForeignArray:
    @property
    def shape(self) -> tuple[int, ...]: ...
    def reshape(self, shape: tuple[int, ...]) -> ForeignArray: ...

def as_operand(x: object) -> Any: ...
