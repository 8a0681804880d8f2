"""Make sslice plan and run as it would on another machine."""

import contextlib

from sslice._engine import hooks
from sslice._runtime import threads as thread_hooks


@contextlib.contextmanager
def machine(cache=None, tile=None, threads=None):
    """Force the bytes of the last-level cache, the bytes of a tile, and the threads that share each job.

    None leaves that setting as it is. Forced tiles or threads make every call large enough to share.
    """
    settings = {"cache": cache, "largest_tile": tile, "shared_cost": 0 if tile or threads else None}
    previous = hooks.set_machine(**{name: value for name, value in settings.items() if value is not None})
    previous_threads = None if threads is None else thread_hooks.force_threads(threads)
    try:
        yield
    finally:
        hooks.set_machine(**previous)
        if threads is not None:
            thread_hooks.force_threads(previous_threads)
