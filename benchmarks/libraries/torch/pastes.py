"""torch's routes to a paste: a loop, with `addcmul_` for a window, `index_put_` or `index_add_`."""

from collections.abc import Callable, Iterator

import torch

from ...data import Array
from ...pastes import Paste
from ...timing import Call
from .gathers import finisher, forward_view


def routes(case: Paste, inputs: list[Array]) -> Iterator[Call]:
    """The boxes are not flipped or trimmed. The views of each box and of its place are made beforehand."""
    view, _ = forward_view(case, torch.from_numpy(inputs[0]), case.index)
    boxes = view.unbind()
    finish = finisher(case) if case.converts else lambda t: t
    write = torch.Tensor.add_ if case.add else torch.Tensor.copy_
    places = case.places()

    def loop(canvas: torch.Tensor) -> Callable[[], object]:
        pairs = [(canvas[target], box) for (target, _), box in zip(places, boxes, strict=True)]
        if case.add and case.window:
            window = torch.from_numpy(case.coefficients["scale"])
            return lambda: [target.addcmul_(box, window) for target, box in pairs]
        if case.converts:
            return lambda: [write(target, finish(box)) for target, box in pairs]
        return lambda: [write(target, box) for target, box in pairs]

    def loop_after_converting(canvas: torch.Tensor) -> Callable[[], object]:
        targets = [canvas[target] for target, _ in places]
        return lambda: list(map(write, targets, finish(view).unbind(), strict=True))

    def index_put(canvas: torch.Tensor) -> Callable[[], object]:
        windows = torch.from_numpy(case.windows_of(canvas.numpy()))
        starts = torch.from_numpy(case.corners()[0].T.copy()).unbind()
        return lambda: windows.index_put_(starts, finish(view), accumulate=case.add)

    def index_add(canvas: torch.Tensor) -> Callable[[], object]:
        flat, positions = canvas.view(-1), torch.from_numpy(case.flat_positions())
        return lambda: flat.index_add_(0, positions, finish(view).reshape(-1))

    ways = [loop, index_put]
    ways += [loop_after_converting] if case.converts else []
    ways += [index_add] if case.add else []
    for way in ways:
        canvas = case.blank()
        yield Call(f"paste()  # {way.__name__}", _reader(canvas), paste=way(torch.from_numpy(canvas)))


def _reader(canvas: Array) -> Callable[[object], Array]:
    return lambda _: canvas
