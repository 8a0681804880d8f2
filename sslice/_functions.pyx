"""The operations as functions of any array. A strided input is read in place."""

from sslice._apply cimport apply_index, apply_to_all
from sslice._indexing.index cimport Index, read_box, read_masked


def slice(x, begin, size=None, *, out=None):
    """Copy a box, as TensorFlow.js's `slice` does. Nothing wraps or clamps.

    Parameters
    ----------
    x : anything that `Tensor` takes
    begin, size : int or list of int
        A number is for axis 0. Short lists are padded with 0 and -1, and size -1 is the rest of the axis.
    out : writable array of the result's shape and dtype, optional

    Returns
    -------
    `out`, or a new array: an ndarray for an ndarray, a torch tensor for one, and otherwise a Tensor.

    Examples
    --------
    >>> slice([[1, 2, 3], [4, 5, 6]], [0, 1], [1, -1]).tolist()
    [[2, 3]]
    """
    cdef Index index
    read_box(&index, begin, size)
    return apply_index(x, &index, out)


def strided_slice(
    x, begin, end, strides=None, begin_mask=0, end_mask=0, ellipsis_mask=0, new_axis_mask=0,
    shrink_axis_mask=0, *, out=None,
):
    """Copy what TensorFlow's StridedSlice selects.

    Parameters
    ----------
    x : anything that `Tensor` takes
    begin, end, strides : lists of int, of one length
        Entry i means `begin[i]:end[i]:strides[i]`, unless bit i of a mask says otherwise.
    begin_mask, end_mask : int
        Leave that bound of the entry open.
    ellipsis_mask, new_axis_mask, shrink_axis_mask : int
        Make the entry `...`, `None` or the integer `begin[i]`, in this order of precedence.
    out : writable array of the result's shape and dtype, optional

    Returns
    -------
    `out`, or a new array: an ndarray for an ndarray, a torch tensor for one, and otherwise a Tensor.

    Examples
    --------
    >>> strided_slice([[1, 2, 3], [4, 5, 6]], [-1, 0], [0, 0], [1, -1], 2, 2, shrink_axis_mask=1).tolist()
    [6, 5, 4]
    """
    cdef Index index
    read_masked(
        &index, begin, end, strides, begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask
    )
    return apply_index(x, &index, out)


def square(x, *, out=None):
    """Square each element into a new array of `x`'s kind, or into `out`. Integers wrap.

    Examples
    --------
    >>> square([1.5, -3.0]).tolist()
    [2.25, 9.0]
    """
    return apply_to_all(x, True, out)


def copy(x, *, out=None):
    """Copy any strided view, in one pass, into a new contiguous array of `x`'s kind, or into `out`.

    Examples
    --------
    >>> import numpy as np
    >>> copy(np.arange(6).reshape(2, 3)[::-1].T).tolist()
    [[3, 0], [4, 1], [5, 2]]
    """
    return apply_to_all(x, False, out)
