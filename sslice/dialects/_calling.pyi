from typing import Any

from typing_extensions import disjoint_base

def with_shape(x: Any) -> Any: ...

@disjoint_base
class PlanCaller:
    def __call__(self, x: Any, *, out: Any = None) -> Any: ...
