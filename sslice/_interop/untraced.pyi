from collections.abc import Callable
from typing import Any

def untraced[Function: Callable[..., Any]](function: Function) -> Function: ...
