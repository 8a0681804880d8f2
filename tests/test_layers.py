"""Imports point down only, and an included file names all that it uses."""

import re
from importlib import import_module
from pathlib import Path

import pytest

import sslice

PACKAGE = Path(__file__).parents[1] / "sslice"
PUBLIC = "the files loose in sslice/"
LAYERS = [
    "__init__.py",
    "dialects",
    PUBLIC,
    "_calls",
    "_engine",
    "_kernels",
    "_runtime",
    "_indexing",
    "_interop",
]
SOURCES = sorted(
    path for path in PACKAGE.rglob("*") if path.suffix in {".py", ".pyi", ".pyx", ".pxd", ".pxi"}
)
IMPORT = re.compile(
    r"^\s*(?:from\s+(?P<module>[\w.]+)\s+c?import\s+(?P<names>\([^)]*\)|.*)|c?import\s+(?P<modules>.*))", re.M
)
pytestmark = pytest.mark.skipif(not SOURCES, reason="needs the sources")


def imported(text, package):
    """The dotted path of everything that a source file in `package` imports or cimports."""
    for match in IMPORT.finditer(text):
        listed = re.sub(r"#.*|\s+as\s+\w+", "", match["names"] or match["modules"])
        module = match["module"] or ""
        dots = len(module) - len(module.lstrip("."))
        parent = package[: len(package) + 1 - dots] if dots else ()
        for name in re.findall(r"[\w.*]+", listed):
            yield (*parent, *filter(None, module.split(".")), *name.split("."))


def layer(parts):
    return LAYERS.index(parts[1] if parts[1] in LAYERS else PUBLIC)


def faults(text, parts):
    return [
        ".".join(target)
        for target in imported(text, parts[:-1])
        if target[0] == "sslice"
        and (len(target) == 1 or target[1] in vars(sslice)["__all__"] or layer(target) < layer(parts))
    ]


@pytest.mark.parametrize("name", LAYERS)
def test_imports_point_down_and_never_at_the_package_itself(name):
    files = {path.relative_to(PACKAGE.parent).parts: path.read_text() for path in SOURCES}
    found = {parts: faults(text, parts) for parts, text in files.items() if LAYERS[layer(parts)] == name}
    assert found and {parts: names for parts, names in found.items() if names} == {}


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        ("import os, sslice as s", "sslice"),
        ("from sslice import Tensor", "sslice.Tensor"),
        ("    from sslice._tensor cimport (\n    Tensor\n)", "sslice._tensor.Tensor"),
        ("cimport sslice._engine.loop", "sslice._engine.loop"),
        ("from .. import _engine", "sslice._engine"),
        ("from ..dialects.onnx import Slice", "sslice.dialects.onnx.Slice"),
    ],
)
def test_each_spelling_of_a_fault_is_seen(line, fault):
    allowed = "from sslice._interop import arrays\nfrom . import team\n"
    assert faults(allowed + line, ("sslice", "_runtime", "memory.pyx")) == [fault]


def test_every_folder_is_a_layer():
    assert {path.relative_to(PACKAGE).parts[0] for path in SOURCES if path.parent != PACKAGE} < set(LAYERS)


@pytest.fixture
def undeclared_names():
    pytest.importorskip("Cython")
    return import_module("cython_names").undeclared_names


@pytest.mark.parametrize(
    "path", [path for path in SOURCES if path.suffix == ".pxi"], ids=lambda path: path.name
)
def test_an_included_file_takes_no_name_from_its_includer(undeclared_names, path):
    assert undeclared_names(path) == set()


INCLUDED = """
from sslice.shapes cimport Shape, length as axis_length

cdef enum:
    WIDTH = 4

cdef struct Row:
    int field

cdef int helper(int parameter):
    cdef int local = parameter
    return local
"""
INCLUDER = """
include "included.pxi"

cdef int total(const Shape* shape, Row row, values) noexcept:
    cdef Py_ssize_t sums[WIDTH]
    first, rest = 0, NULL
    for axis in range(WIDTH):
        sums[axis] = helper(axis_length(shape, axis=axis)) + row.field + first  # stranger
    return <int>sums[0] + len([value for value in values])
"""


@pytest.mark.parametrize(
    ("line", "names"),
    [
        ("", set()),
        ("cdef int f():\n    return stranger(1)", {"stranger"}),
        ("cdef int f(Stranger* s):\n    return 0", {"Stranger"}),
        ("cdef Stranger f(int n):\n    return <Other>n", {"Stranger", "Other"}),
        ("cdef struct S:\n    int cells[MOST]", {"MOST"}),
        ("cdef enum:\n    TWICE = 2 * ONCE", {"ONCE"}),
        ("cdef cnp.ndarray array", {"cnp"}),
        (
            "cdef int f():\n    return length + field + local + parameter",
            {"length", "field", "local", "parameter"},
        ),
    ],
)
def test_each_use_of_an_undeclared_name_is_seen(undeclared_names, tmp_path, line, names):
    (tmp_path / "included.pxi").write_text(INCLUDED)
    (tmp_path / "includer.pxi").write_text(f"{INCLUDER}\n{line}\n")
    assert undeclared_names(tmp_path / "includer.pxi") == names
