"""The examples in the manual and in the docstrings are true."""

import doctest
import inspect
from pathlib import Path

import pytest

from sslice import dialects

MANUAL = Path(__file__).parents[2] / "docs" / "dialects.md"


def test_the_manual():
    result = doctest.testfile(str(MANUAL), module_relative=False, encoding="utf-8")
    assert result.attempted and not result.failed


@pytest.mark.parametrize("module", [dialects, inspect.getmodule(dialects.translate)])
def test_docstrings(module):
    result = doctest.testmod(module)
    assert result.attempted and not result.failed
