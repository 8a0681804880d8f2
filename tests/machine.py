"""Make sslice plan and run as it would on another machine."""

import contextlib

from sslice._engine import jobs
from sslice._runtime import threads as thread_hooks


@contextlib.contextmanager
def machine(cache=None, tile=None, threads=None):
    """Force the bytes of the last-level cache, the bytes of a tile, and the threads that share each job.

    None leaves that setting as it is.
    """
    if cache is not None:
        previous_traffic = jobs.set_streaming_traffic(cache * 3 // 2)
    if tile is not None:
        previous_tile = jobs.force_tiles(tile)
    if threads is not None:
        previous_threads = thread_hooks.force_threads(threads)
    try:
        yield
    finally:
        if cache is not None:
            jobs.set_streaming_traffic(previous_traffic)
        if tile is not None:
            jobs.force_tiles(previous_tile)
        if threads is not None:
            thread_hooks.force_threads(previous_threads)
