import gc

import pytest


@pytest.fixture
def no_collection():
    """Keep earlier tests' garbage in `sslice.memory()`. Collecting it is slow once frameworks are loaded."""
    gc.disable()
    yield
    gc.enable()
