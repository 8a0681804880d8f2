import numpy as np
import pytest

from sslice._engine.axes import describe


@pytest.mark.parametrize(
    ("shape", "itemsize", "index", "item", "axes"),
    [
        ((5, 8, 3), 4, np.s_[...], 480, []),
        ((1, 128, 768), 4, np.s_[:, -1, :], 3072, []),
        ((5, 8, 3), 1, np.s_[:, 2:6], 12, [(5, 24, 12)]),
        ((5, 8, 3), 1, np.s_[:, 2:6, ::-1], 1, [(3, -1, 1), (4, 3, 3), (5, 24, 12)]),
        ((5, 8, 3), 1, np.s_[..., ::-1], 1, [(3, -1, 1), (40, 3, 3)]),
        ((5, 8, 3), 2, np.s_[::-1, ::-1, ::-1], 2, [(120, -2, 2)]),
        ((6, 4), 2, np.s_[:, None, ::2], 2, [(12, 4, 2)]),
        ((6, 4), 2, np.s_[:, 1 :: 2**62], 2, [(6, 8, 2)]),
    ],
)
def test_axes_merge(shape, itemsize, index, item, axes):
    assert describe(shape, itemsize, index) == (item, axes)
