import gc
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from arrays import SHARE
from machine import machine

import sslice

LONG_SHARE = 0.125  # from this share up, the tests that are marked `long` run too
MODES = {
    "one thread": {"threads": 1},
    "threads": {"threads": 4},
    "streaming": {"cache": 1},
    "tiny tiles": {"threads": 3, "tile": 200},
}


@pytest.fixture(params=MODES)
def mode(request):
    """Each way that a job runs. With tiny tiles, a small input crosses the borders that a large one does."""
    with machine(**{"cache": 1 << 50} | MODES[request.param]):
        yield request.param


@pytest.fixture
def python(tmp_path):
    """Run a script in a fresh interpreter, outside the checkout, and return what it printed."""

    def run(script, *, check=True, **environment):
        path = tmp_path / "script.py"
        path.write_text(textwrap.dedent(script))
        folders = [str(Path(sslice.__file__).parents[1]), str(Path(__file__).parent)]
        inherited = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}
        done = subprocess.run(
            [sys.executable, path],
            env=inherited
            | {"PYTHONPATH": os.pathsep.join(folders), "OPENBLAS_NUM_THREADS": "1"}
            | environment,
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert (done.returncode == 0) == check, done.stdout + done.stderr
        return done.stdout.strip() if check else done.stderr

    return run


def pytest_addoption(parser):
    parser.addoption("--long", action="store_true", help="run the tests marked `long` at any share")


def pytest_collection_finish():
    # Some tests collect garbage, and would spend most of their time on pytest's own objects.
    gc.collect()
    gc.freeze()


def pytest_collection_modifyitems(config, items):
    is_long_form = SHARE >= LONG_SHARE or config.getoption("--long")
    for item in items:
        if "python" in item.fixturenames:
            item.add_marker(pytest.mark.process)
        if item.get_closest_marker("long") and not is_long_form:
            item.add_marker(pytest.mark.skip(reason="left to the long form: set SSLICE_TEST_SHARE=1"))
