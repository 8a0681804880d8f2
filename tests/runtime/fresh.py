"""Run a test in a process that has not yet imported sslice, and so has no workers, cache or OpenMP settings.

Starting Python and importing NumPy would take longer than most tests. So this file also runs as a server,
which does that once and forks a child for each test.
"""

import atexit
import faulthandler
import functools
import gc
import importlib
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path

import pytest

# A child that runs for this long has hung, and prints its stacks as it ends.
HANG_SECONDS = 300


def in_fresh_process(**variables):
    """Decorate a test to run in a fresh process with these environment variables, in an empty folder.

    The test takes parameters but no fixtures. Two parameters are also applied before its module is imported:
    `environment` has more variables, and `first_import` names a module to import.
    """

    def decorate(test):
        @functools.wraps(test)
        def run(**parameters):
            with tempfile.TemporaryDirectory() as folder:
                environment = variables | parameters.get("environment", {})
                server = _server()
                pickle.dump((test.__module__, test.__name__, parameters, environment, folder), server.stdin)
                server.stdin.flush()
                exit_code = pickle.load(server.stdout)
                if exit_code != 0:
                    output = Path(folder, "output").read_text(errors="replace")
                    pytest.fail(f"the process ended with {exit_code}:\n{output}", pytrace=False)

        return pytest.mark.process(run)

    return decorate


@functools.cache
def _server():
    package = Path(sys.modules["sslice"].__file__).parent
    folders = [package.parent, Path(__file__).parents[1]]
    environment = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}
    environment["PYTHONPATH"] = os.pathsep.join(map(str, folders))
    environment["OPENBLAS_NUM_THREADS"] = "1"
    server = subprocess.Popen(
        [sys.executable, __file__], env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )
    atexit.register(server.communicate)
    return server


def _run_test(module, name, parameters, environment, folder):
    os.chdir(folder)
    with open("output", "w") as output:
        os.dup2(output.fileno(), sys.stdout.fileno())
        os.dup2(output.fileno(), sys.stderr.fileno())
    faulthandler.register(signal.SIGALRM, chain=True)
    signal.alarm(HANG_SECONDS)
    os.environ.update(environment)
    try:
        importlib.import_module(parameters.get("first_import", "sslice"))
        getattr(importlib.import_module(module), name).__wrapped__(**parameters)
    except BaseException as error:
        # pytest does not explain the assertions here, so show the values that they name.
        traceback.TracebackException.from_exception(error, capture_locals=True).print()
        sys.exit(1)


def _serve():
    for module in ("numpy.random", "numpy.testing", "ml_dtypes", "threadpoolctl", "process"):
        importlib.import_module(module)
    gc.freeze()  # or each child would spend most of its time collecting these as it exits
    while sys.stdin.buffer.peek():
        request = pickle.load(sys.stdin.buffer)
        child = os.fork()
        if child == 0:
            _run_test(*request)
            return  # and exit as any program does, which must work with the workers still there
        _, status = os.waitpid(child, 0)
        pickle.dump(os.waitstatus_to_exitcode(status), sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve()
