"""How each library does a case.

Each module has ``routes(case, inputs)``, which yields every call that might be the library's fastest way to
a new contiguous result. All are timed and the best one counts. Whatever can be done beforehand is: inputs are
in the library's own type, a data set is padded, arguments are built and functions are compiled.
"""

import os
from collections.abc import Callable
from typing import NamedTuple

from ..cases import Case

THREADS = len(os.sched_getaffinity(0))


class Library(NamedTuple):
    package: str
    does: Callable[[Case], bool] = lambda case: True


PEERS = {
    "numpy": Library("numpy"),
    "torch": Library("torch"),
    "torch_compile": Library("torch", lambda case: case.is_job),
    "jax": Library("jax"),
    "opencv": Library("cv2"),
    "litert": Library("ai_edge_litert", lambda case: not case.is_job),
    "onnxruntime": Library("onnxruntime", lambda case: not case.is_job),
    "tensorflow": Library("tensorflow", lambda case: not case.is_job),
}
LIBRARIES = {
    "sslice": Library("sslice"),
    "limit": Library("numba"),
    **PEERS,
}
