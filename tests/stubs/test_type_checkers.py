"""What mypy and pyright make of the programs in programs/, which are never run.

A line that must be refused has `# type: ignore`, and each checker is told to report one that hides no error.
"""

import json
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

import sslice

pytestmark = [pytest.mark.long, pytest.mark.process]

PROGRAMS = ["arguments.py", "dialect_steps.py", "results.py"]
IMPORT_ROOT = str(Path(sslice.__file__).parents[1])


@pytest.fixture
def folder(tmp_path):
    """A copy of the programs, away from the project's own settings."""
    return shutil.copytree(Path(__file__).with_name("programs"), tmp_path / "programs")


def assert_passes(folder, checker, *arguments, **environment):
    if not find_spec(checker):
        pytest.skip(f"needs {checker}")
    done = subprocess.run(
        [sys.executable, "-m", checker, *arguments],
        cwd=folder,
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stdout + done.stderr


def assert_pyright_passes(folder, programs):
    settings = {"extraPaths": [IMPORT_ROOT], "reportUnnecessaryTypeIgnoreComment": "error"}
    (folder / "pyrightconfig.json").write_text(json.dumps(settings))
    # Otherwise the launcher asks the network for a newer release.
    offline = {"PYRIGHT_PYTHON_IGNORE_WARNINGS": "1"}
    assert_passes(folder, "pyright", "--pythonpath", sys.executable, *programs, **offline)


def test_mypy(folder):
    # The frameworks that the dialects import would take mypy far longer to read than sslice does.
    settings = "[mypy]\nstrict = True\n[mypy-onnx.*,ai_edge_litert.*,torch.*]\nfollow_imports = skip\n"
    (folder / "mypy.ini").write_text(settings)
    assert_passes(folder, "mypy", *PROGRAMS, PYTHONPATH=IMPORT_ROOT)


def test_pyright(folder):
    assert_pyright_passes(folder, PROGRAMS)


@pytest.mark.frameworks
def test_pyright_with_the_real_libraries(folder):
    if not all(map(find_spec, ["torch", "cv2", "PIL"])):
        pytest.skip("needs torch, OpenCV and Pillow")
    assert_pyright_passes(folder, ["real_libraries.py"])
