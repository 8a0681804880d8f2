"""The errors for a library that is missing, and for a model that is not sound."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module


def require(module: str, extra: str) -> None:
    try:
        import_module(module)
    except ImportError as error:
        message = f'reading and writing {extra} models needs {module}: pip install "sslice[{extra}]"'
        raise ImportError(message, name=module) from error


@contextmanager
def naming_the_model(name: str) -> Iterator[None]:
    """Report whatever is wrong with a model as a ValueError that starts with this name."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None
    except (AttributeError, LookupError, TypeError) as error:
        # Neither library checks that a field is present, of the right kind, or refers to something.
        raise ValueError(f"{name}: it is damaged: {error}") from error
