"""The examples, and the code in the README, the docs and the docstrings, all run."""

import doctest
import shutil
from importlib.util import find_spec
from pathlib import Path

import pytest

import sslice

ROOT = Path(__file__).parents[1]
NEEDS = {
    "data_loader": ["torch"],
    "jpeg_loader": ["torch", "cv2"],
    "text_collator": ["pyarrow"],
    "dask_blocks": ["distributed"],
    "onnx_slices": ["onnx", "onnxruntime"],
}


@pytest.mark.parametrize(
    "path",
    [
        pytest.param(path, id=path.stem, marks=[pytest.mark.frameworks] if path.stem in NEEDS else [])
        for path in sorted(ROOT.glob("examples/*.py"))
    ],
)
def test_example(python, path):
    if not all(map(find_spec, NEEDS.get(path.stem, []))):
        pytest.skip(f"needs {NEEDS[path.stem]}")
    assert python(path.read_text())


@pytest.mark.frameworks
def test_recipes():
    for package in ("cv2", "torch"):
        pytest.importorskip(package)
    test_page("docs/recipes.md")


@pytest.mark.parametrize(
    "page", ["README.md", "docs/api.md", "docs/interop.md", "docs/dialects.md", "docs/development.md"]
)
def test_page(page):
    assert_examples_pass((ROOT / page).read_text().replace("```", "\n"), {})


@pytest.mark.parametrize(
    "name",
    [
        "Tensor",
        "Plan",
        "slice",
        "strided_slice",
        "square",
        "copy",
        "crop",
        "stack",
        "concatenate",
        "paste",
        "normalization",
    ],
)
def test_docstring(name):
    assert_examples_pass(getattr(sslice, name).__doc__, dict(vars(sslice)))


def assert_examples_pass(text, names):
    test = doctest.DocTestParser().get_doctest(text, names, "example", None, 0)
    failed, attempted = doctest.DocTestRunner().run(test)
    assert attempted and not failed


def test_an_unbuilt_checkout_says_how_to_build(python, tmp_path):
    shutil.copytree(Path(sslice.__file__).parent, tmp_path / "sslice", ignore=shutil.ignore_patterns("*.so"))
    assert "pip install -e ." in python("import sslice", check=False)


def test_import_loads_no_dialect_or_framework(python):
    script = """
        import sys, sslice
        late = ("sslice.dialects.", "torch", "ml_dtypes", "numpy.ma.")
        print([name for name in sys.modules if name.startswith(late)])
    """
    assert python(script) == "[]"
