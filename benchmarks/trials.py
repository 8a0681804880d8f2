"""A case through one of sslice's interfaces, against one peer in the same process."""

from functools import partial
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

from .cases import Case
from .data import Shape, check, random_array
from .libraries import numpy, sslice
from .pastes import Paste
from .timing import Call, alternate, hot


class Trial(NamedTuple):
    case: Case
    interface: str = "function"
    out: tuple[Shape, Any] | None = None  # The shape of an array, and the index of `out=` in it.
    peer: str = "numpy"

    def checked_calls(self) -> list[Call]:
        """Ours, then each of the peer's routes, all on the same memory."""
        case, inputs = self.case, self.case.inputs()
        expected, canvas, out = case.expected(inputs), None, None
        selection = self.out or ((case.canvas, ...) if isinstance(case, Paste) else None)
        if selection:
            # The whole canvas is checked, so that a write between the selected items shows.
            shape, index = selection
            blank = random_array(shape, case.result_dtype, seed=1)
            if isinstance(case, Paste):
                blank[index] = case.blank()
            canvas, whole = blank.copy(), blank.copy()
            out, whole[index] = canvas[index], expected
            expected = whole

        def checked(call: Call, exact: bool = not case.square) -> Call:
            """NumPy may fuse a complex square."""
            if canvas is not None:
                canvas[...] = blank
            value = call.value()
            check(np.asarray(value) if canvas is None else canvas, expected, exact)
            return call

        ours = checked(sslice.call(case, inputs, self.interface, out), exact=True)
        if self.peer == "torch":
            return [ours, *map(checked, import_module(".libraries.torch", __package__).routes(case, inputs))]
        theirs = map(checked, numpy.routes(case, inputs, out, prepad=False))
        if self.interface == "torch":
            theirs = map(partial(_on_tensors, count=len(inputs), into_out=out is not None), theirs)
        return [ours, *theirs]

    def seconds(self, rounds: int, duration: float) -> tuple[float, float]:
        """Our time in a hot loop, and the peer's."""
        rivals = {call: partial(hot, call, duration) for call in self.checked_calls()}
        ours, *theirs = alternate(rivals, rounds).values()
        return ours, min(theirs)


def _on_tensors(call: Call, count: int, into_out: bool) -> Call:
    """NumPy's call, and what it costs to get there from `count` torch tensors and back."""
    import torch

    # The bracket closes on a new line, since the expression may end in a comment.
    text = call.expression if into_out else f"from_numpy({call.expression}\n)"
    names = {"tensors": [torch.ones(1)] * (count + into_out), "from_numpy": torch.from_numpy}
    return Call(f"for tensor in tensors: tensor.numpy()\n{text}", **call.names | names)
