"""Refusals, and errors that say whose they are."""

from collections.abc import Iterator
from contextlib import contextmanager


class Untranslatable(ValueError):
    """The target cannot express this slice. The message names the axis or the value, and the reason."""


@contextmanager
def blaming(culprit: str) -> Iterator[None]:
    """Put a name in front of any error that bad input raises."""
    try:
        yield
    except (IndexError, TypeError, ValueError) as error:
        # The core decodes masks for the dialects, and names its own function in its errors.
        message = str(error).removeprefix("strided_slice: ")
        raise type(error)(f"{culprit}: {message}") from None
