import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import sslice
from sslice._engine import jobs
from sslice._runtime import threads


@pytest.fixture(params=["one thread", "threads", "streaming", "tiny tiles"])
def mode(request):
    """Each way that a job runs. Streaming is forced, since the cache may be of any size.

    With tiny tiles on three threads, a small input crosses the borders that a large one does.
    """
    tiny = request.param == "tiny tiles"
    count = sslice.get_num_threads()
    sslice.set_num_threads(1 if request.param == "one thread" else 4)
    traffic = jobs.set_streaming_traffic(0 if request.param == "streaming" else sys.maxsize)
    tile, forced = jobs.force_tiles(200 if tiny else 0), threads.force_threads(3 if tiny else 0)
    yield request.param
    jobs.force_tiles(tile)
    threads.force_threads(forced)
    jobs.set_streaming_traffic(traffic)
    sslice.set_num_threads(count)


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


def pytest_collection_modifyitems(items):
    for item in items:
        if "python" in item.fixturenames:
            item.add_marker(pytest.mark.process)
