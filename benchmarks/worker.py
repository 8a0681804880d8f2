"""A process that is stopped unless it has a request: idle thread pools spin and steal a core."""

import multiprocessing
import os
import signal
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any, cast

from .timing import steady_malloc


class WorkerError(Exception):
    """An error as text, because the parent must not import a framework to unpickle its exception."""


class Worker:
    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, far_end = context.Pipe()
        self._process = context.Process(target=_serve, args=(far_end,))
        self._process.start()
        self.pid = cast(int, self._process.pid)

    def run[Result](self, function: Callable[..., Result], *arguments: Any) -> Result:
        """Call a module's function in the process."""
        os.kill(self.pid, signal.SIGCONT)
        self._pipe.send((function, arguments))
        reply = self._pipe.recv()
        os.kill(self.pid, signal.SIGSTOP)
        os.waitpid(self.pid, os.WUNTRACED)
        if isinstance(reply, WorkerError):
            raise reply
        return cast(Result, reply)

    def __enter__(self) -> Worker:
        return self

    def __exit__(self, *exception: object) -> None:
        self._process.kill()
        self._process.join()


def _serve(pipe: Connection) -> None:
    # Otherwise the locks that a framework makes are named, and are reported as leaks when we are killed.
    multiprocessing.set_start_method("fork", force=True)
    steady_malloc()
    while True:
        function, arguments = pipe.recv()
        try:
            pipe.send(function(*arguments))
        except Exception as error:
            pipe.send(WorkerError("".join(traceback.format_exception_only(error)).strip()))
