"""Slice, convert, normalise, pad and batch in one pass on the CPU, exact in every framework's terms.

Imports point down this list:

    dialects/                    each framework's operators, which load on first use
    _tensor, _functions, _plan   the public calls
    _calls/                      their paths: read the operands, open the result, then call the engine
    _engine/                     turns a call into pieces, has them planned, and hands them to the threads
    _kernels/                    plans a loop's tiles and moves them, built once for each instruction set
    _runtime/                    the cache of buffers, the threads, and what the system allows
    _indexing/                   Python arguments -> Index; Index + shape -> Selection; crop's boxes
    _interop/                    NumPy, torch and DLPack
"""

from importlib import import_module
from importlib.machinery import PathFinder

__version__ = "0.3.0"

if PathFinder.find_spec("sslice._tensor", __path__) is None:
    raise ImportError(f"sslice in {__path__[0]} is not built: run `pip install -e .` in the folder above it")

from sslice import dialects as dialects
from sslice._functions import concatenate, copy, crop, paste, slice, square, stack, strided_slice
from sslice._kernels import dispatch as _dispatch
from sslice._normalization import Normalization, normalization
from sslice._plan import Plan
from sslice._runtime import memory as _memory
from sslice._runtime import openmp as _openmp
from sslice._runtime import reports as _reports
from sslice._runtime import system as _system
from sslice._runtime.memory import empty_cache, memory, set_cache_limit
from sslice._runtime.threads import get_num_threads, set_num_threads
from sslice._tensor import Tensor

import_module("sslice._stored")  # teaches pickle about Tensor and Plan

__all__ = [
    "Normalization",
    "Plan",
    "Tensor",
    "concatenate",
    "config",
    "copy",
    "crop",
    "empty_cache",
    "get_num_threads",
    "memory",
    "normalization",
    "paste",
    "set_cache_limit",
    "set_num_threads",
    "slice",
    "square",
    "stack",
    "strided_slice",
]


def config() -> _reports.Config:
    """Return what this build and this machine give: instruction sets, OpenMP, threads and caches."""
    return _reports.Config(
        version=__version__,
        isa=_dispatch.ISA,
        available_isas=_dispatch.AVAILABLE_ISAS,
        vectors=_dispatch.VECTORS,
        openmp=_openmp.OPENMP,
        num_threads=get_num_threads(),
        cache_limit=_memory.get_cache_limit(),
        last_level_cache=_system.LAST_LEVEL_CACHE,
    )
