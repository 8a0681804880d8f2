"""The formats' own libraries, which sslice does not depend on."""

from importlib import import_module


def require(module: str, extra: str) -> None:
    try:
        import_module(module)
    except ImportError as error:
        message = f'reading and writing {extra} models needs {module}: pip install "sslice[{extra}]"'
        raise ImportError(message, name=module) from error
