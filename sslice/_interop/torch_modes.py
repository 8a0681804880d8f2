"""The states of torch in which a call would give a wrong answer.

sslice reads and writes memory behind torch's back. A tracer would therefore record the result as a constant,
and forward-mode differentiation would take it for one. `pytorch.pyx` comes here only when a quick test shows
that some mode is on.
"""

import sys
from typing import Any

from sslice._interop.untraced import untraced


@untraced
def refuse_tracing() -> None:
    """Modes that only watch, such as `FlopCounterMode` and `torch.device`, are let through."""
    torch = sys.modules["torch"]
    if torch.jit.is_tracing():
        tracer = "torch.jit.trace or the ONNX exporter"
    elif _is_on(torch, "PROXY") or _is_tracing_before_dispatch(torch):
        tracer = "make_fx or torch.export"
    elif _is_on(torch, "FAKE") or _is_on(torch, "FUNCTIONAL"):
        tracer = "torch.export or another user of fake or functional tensors"
    else:
        return
    raise TypeError(
        f"{tracer} is tracing this call, and would take its result for a constant: "
        "call sslice outside the traced code, or inside an operator of torch.library"
    )


def _is_on(torch: Any, mode: str) -> bool:
    return torch._C._get_dispatch_mode(getattr(torch._C._TorchDispatchModeKey, mode)) is not None


def _is_tracing_before_dispatch(torch: Any) -> bool:
    """`make_fx(pre_dispatch=True)` keeps its mode for the whole process, and enables it in its own thread."""
    return bool(torch._C._dispatch_tls_is_dispatch_key_included(torch._C.DispatchKey.PreDispatch))


@untraced
def refuse_tangent(tensor: Any) -> None:
    if sys.modules["torch"].autograd.forward_ad.unpack_dual(tensor).tangent is not None:
        raise TypeError(
            "this tensor has a forward-mode gradient, which sslice does not track: call .detach() first"
        )
