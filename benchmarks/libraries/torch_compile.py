"""torch.compile of the eager routes. Its first run takes minutes, and fills a cache on the disk."""

from collections.abc import Iterator
from functools import partial

import torch
import torch._inductor.config

from ..cases import Case
from ..data import Array
from ..timing import Call
from .torch.gathers import job_routes

# A pool of compiling processes would not stop when this one does.
torch._inductor.config.compile_threads = 1


def routes(case: Case, inputs: list[Array]) -> Iterator[Call]:
    torch.compiler.reset()
    return job_routes(case, inputs, partial(torch.compile, fullgraph=True, dynamic=False))
