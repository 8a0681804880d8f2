"""Whether threads pay outside a hot loop: the default against one thread. A ratio above 1 is a loss."""

import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from numpy import s_
from onnx import TensorProto
from onnx.helper import make_node

import sslice

from . import machine
from .cases import Case
from .data import KIB, Array, check, random_array
from .libraries.onnxruntime import make_session
from .libraries.sslice import call
from .options import command
from .tables import byte_size, microseconds, print_facts, print_table
from .timing import Call, alternate

DEFAULT_THREADS = sslice.get_num_threads()
# A frame's gap, and several times what OpenMP's workers spin for before they sleep.
PAUSE_SECONDS = 0.03
FRAME_LOOP_SECONDS = 0.15
FRAME = (1080, 1920, 3)

# A label, and a function that takes one measurement.
Measurements = Iterator[tuple[str, Callable[[], float]]]


def checked_calls(sizes: list[int]) -> Iterator[tuple[str, Array, Call]]:
    """A square, a copy of rows and a gather, with results of each size. Gives the label, input and call."""
    for name, dtype, width, index in [
        ("square", "float32", 256, ()),
        ("crop", "float32", 320, s_[:, 32:-32]),
        ("every other", "uint8", 2048, s_[:, ::2]),
    ]:
        for nbytes in sizes:
            # Each row of the result is 1 KiB.
            case = Case(name, dtype, (nbytes // KIB, width), index, square=name == "square")
            x = case.input()
            ours = call(case, x)
            check(ours.result(), case.expected(x))
            yield f"{name}, {byte_size(nbytes)}", x, ours


def after_a_pause() -> Measurements:
    for label, _, ours in checked_calls([128 * KIB << doubling for doubling in range(8)]):
        yield label, ours.once


def between_a_write_and_a_read() -> Measurements:
    """All three are timed, because the caller pays for cache lines that another core has taken."""
    for label, x, ours in checked_calls([32 * KIB << doubling for doubling in range(9)]):
        yield (
            label,
            Call("np.copyto(x, new), result().max()", np=np, x=x, new=x.copy(), result=ours.result).median,
        )


def in_a_frame_loop() -> Measurements:
    """A BGR frame becomes the RGB planes of a model's input, and then the model runs on its own threads."""
    frame = random_array(FRAME, "uint8")
    for label, index, stride in [
        ("640 x 640 crop", s_[220:860, 640:1280, ::-1], 2),
        ("half size", s_[::2, ::2, ::-1], 2),
        ("full size", s_[..., ::-1], 4),
    ]:
        view = frame[index].transpose(2, 0, 1)[None]
        check(sslice.copy(view), view)
        nodes = [
            make_node("Cast", ["x"], ["pixels"], to=TensorProto.FLOAT),
            make_node("Conv", ["pixels", "first"], ["edges"], strides=[stride, stride]),
            make_node("Relu", ["edges"], ["active"]),
            make_node("Conv", ["active", "second"], ["features"], strides=[2, 2]),
            make_node("GlobalAveragePool", ["features"], ["scores"]),
        ]
        weights = {
            "first": random_array((32, 3, 3, 3), "float32"),
            "second": random_array((32, 32, 3, 3), "float32"),
        }
        session = make_session(nodes, weights, view, DEFAULT_THREADS)
        step = Call("session.run(None, {'x': sslice.copy(view)})", session=session, sslice=sslice, view=view)
        yield label, partial(step.median, FRAME_LOOP_SECONDS)


SCENES = {
    "pause": ("One call after a pause", after_a_pause),
    "fresh": ("Write, call and read", between_a_write_and_a_read),
    "frames": ("Preprocess 1080p and infer", in_a_frame_loop),
}


def on_threads(threads: int, measure: Callable[[], float]) -> float:
    sslice.set_num_threads(threads)
    # Also keeps one setting's spinning workers out of the other's time.
    time.sleep(PAUSE_SECONDS)
    return measure()


def compare(measure: Callable[[], float], rounds: int) -> list[str]:
    rivals = {
        "default": partial(on_threads, DEFAULT_THREADS, measure),
        "one": partial(on_threads, 1, measure),
    }
    default, one = alternate(rivals, rounds, keep=statistics.median).values()
    return [microseconds(default), microseconds(one), f"{default / one:.2f}"]


def main() -> None:
    parser = command(__doc__, rounds=11)
    parser.add_argument("--scenes", nargs="+", choices=SCENES, default=SCENES, help="(default: all)")
    options = parser.parse_args()
    print_facts(machine.describe())
    for title, measurements in map(SCENES.__getitem__, options.scenes):
        print_table(
            [title, "Default (µs)", "One thread (µs)", "Ratio"],
            ([label, *compare(measure, options.rounds)] for label, measure in measurements()),
        )


if __name__ == "__main__":
    main()
