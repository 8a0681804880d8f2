"""How each library does a case.

Each module or package has ``routes(case, inputs)``, which yields every call that might be the library's
fastest way to the result. All are timed and the best one counts. Whatever can be done beforehand is: inputs
are in the library's own type, a data set is padded, arguments are built and functions are compiled.
"""

import os
from collections.abc import Callable
from typing import NamedTuple

from ..batches import Ragged
from ..cases import Case
from ..pastes import Paste

THREADS = len(os.sched_getaffinity(0))


class Library(NamedTuple):
    package: str
    does: Callable[[Case], bool] = lambda case: True


def is_regular_gather(case: Case) -> bool:
    """Whether a case makes a new array from inputs of fixed shapes."""
    return not isinstance(case, Ragged | Paste)


PEERS = {
    "numpy": Library("numpy"),
    "torch": Library("torch"),
    "torch_compile": Library("torch", lambda case: case.is_job and is_regular_gather(case)),
    "jax": Library("jax"),
    "opencv": Library("cv2", is_regular_gather),
    "litert": Library("ai_edge_litert", lambda case: not case.is_job),
    "onnxruntime": Library("onnxruntime", lambda case: not case.is_job),
    "tensorflow": Library("tensorflow", lambda case: not case.is_job),
}
LIBRARIES = {
    "sslice": Library("sslice"),
    "limit": Library("numba", lambda case: not isinstance(case, Ragged)),
    **PEERS,
}
