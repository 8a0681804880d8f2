"""Harm to the host: a model's time, as a multiple of that in a process where sslice has one thread."""

from argparse import ArgumentParser, Namespace
from functools import partial
from importlib import import_module

import numpy as np

from .data import random_array
from .tables import microseconds, print_table
from .timing import Call, after, alternate, hot
from .worker import Worker

FRAMEWORKS = ("torch", "onnxruntime")
LAYERS, CHANNELS = 24, 32
TURN_SECONDS = 0.1

_calls: dict[str, Call] = {}  # In a worker. Nothing above imports sslice or a framework.


def model(framework: str) -> Call:
    """A CNN of many short layers, which suffers most if its threads are slow to start. Default settings."""
    x = random_array((1, CHANNELS, 56, 56), "float32")
    weights = np.full((CHANNELS, CHANNELS, 1, 1), 1 / CHANNELS, np.float32)
    if framework == "torch":
        import torch

        def run(t: torch.Tensor, kernel: torch.Tensor) -> None:
            for _ in range(LAYERS):
                t = torch.conv2d(t, kernel).relu()

        return Call("run(t, kernel)", run=run, t=torch.from_numpy(x), kernel=torch.from_numpy(weights))
    from onnx.helper import make_node

    from .libraries.onnxruntime import make_session

    nodes = []
    for layer in range(LAYERS):
        nodes.append(make_node("Conv", [f"x{layer or ''}", "weights"], [f"sum{layer}"]))
        nodes.append(make_node("Relu", [f"sum{layer}"], [f"x{layer + 1}"]))
    return Call("run(None, {'x': x})", run=make_session(nodes, {"weights": weights}, x).run, x=x)


def _load(framework: str, sslice_first: bool, one_thread: bool) -> None:
    import_module("sslice" if sslice_first else framework)
    import sslice

    if one_thread:
        sslice.set_num_threads(1)
    _calls["model"] = model(framework)
    _calls["large"] = Call("square(x)", square=sslice.square, x=random_array((2048, 2048), "float32"))


def _between() -> float:
    return after(_calls["large"].value, _calls["model"], TURN_SECONDS)


def _afterwards() -> float:
    hot(_calls["large"])
    return hot(_calls["model"], TURN_SECONDS)


def row(framework: str, sslice_first: bool, rounds: int) -> list[str]:
    cells = [f"{framework}, imported {'after' if sslice_first else 'before'} sslice"]
    with Worker() as default, Worker() as single:
        for worker in (default, single):
            worker.run(_load, framework, sslice_first, worker is single)
        for scene in (_between, _afterwards):
            ours, alone = alternate({w: partial(w.run, scene) for w in (default, single)}, rounds).values()
            cells += [microseconds(alone), f"{ours / alone:.2f}"]
    return cells


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("--frameworks", nargs="+", choices=FRAMEWORKS, default=FRAMEWORKS)


def main(options: Namespace) -> None:
    print_table(
        ["Model", "Between 16 MiB calls, µs", "With threads", "After them, µs", "With threads"],
        (
            row(framework, first, options.rounds)
            for framework in options.frameworks
            for first in (False, True)
        ),
    )
