"""The `scale` and the `offset` of the usual normalisation."""

from typing import TypedDict

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sslice._indexing.index import MAX_RANK, integer
from sslice._interop.arrays import as_numbers
from sslice._interop.untraced import untraced


class Normalization(TypedDict):
    """Keyword arguments for any function that takes `scale` and `offset`."""

    scale: NDArray[np.float64]
    offset: NDArray[np.float64]


@untraced
def normalization(mean: ArrayLike, std: ArrayLike, *, axis: int, max_value: float) -> Normalization:
    """Return the `scale` and the `offset` of `(x / max_value - mean) / std`, to pass with `**`.

    Parameters
    ----------
    mean, std : number, or flat list with a number for each channel
    axis : negative int
        The result's axis of channels, counted from the end: -3 for CHW and NCHW, and -1 for HWC.
    max_value : number
        The input's value for full intensity: 255 for uint8 images, or 1 if `mean` is in the input's units.

    Examples
    --------
    >>> import numpy as np
    >>> norm = normalization([0.5, 0.25], 0.25, axis=-1, max_value=4)
    >>> copy(np.uint8([[0, 0], [4, 4]]), np.float32, **norm).tolist()
    [[-2.0, -1.0], [2.0, 3.0]]
    """
    axis = integer(axis, "normalization: axis")
    if not -MAX_RANK <= axis < 0:
        raise ValueError(f"normalization: axis = {axis} must be negative: -3 for CHW and NCHW, or -1 for HWC")
    means = _read_channels(mean, "mean")
    stds = _read_channels(std, "std")
    if means.size != stds.size and 1 not in (means.size, stds.size):
        raise ValueError(f"normalization: mean has {means.size} channels, but std has {stds.size}")
    if not stds.all():
        raise ValueError(f"normalization: std = {std!r:.80} must not be 0")
    if not 0 < max_value < np.inf:
        raise ValueError(f"normalization: max_value = {max_value!r} must be a positive number")

    means, stds = np.broadcast_arrays(means, stds)
    shape = (-1,) + (1,) * (-axis - 1) if means.ndim else ()
    return Normalization(
        scale=np.asarray(1 / (max_value * stds)).reshape(shape),
        offset=np.asarray(-means / stds).reshape(shape),
    )


def _read_channels(values: ArrayLike, name: str) -> NDArray[np.float64]:
    array = as_numbers(values)
    if not np.can_cast(array.dtype, np.float64, "same_kind"):
        raise TypeError(f"normalization: {name} must hold real numbers, not {values!r:.80}")
    if array.ndim > 1 or array.size == 0:
        raise ValueError(f"normalization: {name} must be a number or a flat list, not of shape {array.shape}")
    array = array.astype(np.float64)
    if not np.isfinite(array).all():
        raise ValueError(f"normalization: {name} = {values!r:.80} must be finite")
    return array
