"""The operations as functions of any array. A strided input is read in place."""

from sslice._apply cimport apply_index, apply_to_all
from sslice._conversion cimport read_arithmetic
from sslice._crop cimport apply_crop
from sslice._indexing.boxes cimport Boxes
from sslice._indexing.index cimport Index, read_box, read_masked

include "_join.pxi"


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


def square(x, dtype=None, *, out=None):
    """Square each element into a new array of `x`'s kind, or into `out`. Integers wrap.

    With `dtype`, each element is first converted to that, as by `copy`.

    Examples
    --------
    >>> square([1.5, -3.0]).tolist()
    [2.25, 9.0]
    >>> import numpy as np
    >>> square(np.int16([300]), np.int32).tolist()
    [90000]
    """
    return apply_to_all(x, read_arithmetic(dtype, None, None, True), out)


def copy(x, dtype=None, *, scale=None, offset=None, out=None):
    """Write `x * scale + offset` as `dtype`, in one pass over any strided view.

    Parameters
    ----------
    x : anything that `Tensor` takes
    dtype : dtype, optional
        The result's. To an integer, values round half to even and saturate, and NaN gives 0.
    scale, offset : number or array, optional
        An array broadcasts against the result, and may vary along one axis.
    out : writable array of the result's shape and dtype, optional

    Returns
    -------
    `out`, or a new array: an ndarray for an ndarray, a torch tensor for one, and otherwise a Tensor.

    Examples
    --------
    >>> import numpy as np
    >>> copy(np.arange(6).reshape(2, 3)[::-1].T).tolist()
    [[3, 0], [4, 1], [5, 2]]
    >>> copy(np.uint8([[0, 4], [8, 12]]), np.float32, scale=[0.5, 0.25], offset=-1).tolist()
    [[-1.0, 0.0], [3.0, 2.0]]
    """
    return apply_to_all(x, read_arithmetic(dtype, scale, offset, False), out)


def crop(x, begin, size, axes=None, *, flip=None, pad=None, dtype=None, scale=None, offset=None, out=None):
    """Copy boxes of one size from any number of places. Nothing wraps or clamps.

    Parameters
    ----------
    x : anything that `Tensor` takes
    begin : integers of shape (..., len(size))
        Where each box starts. If `size` is a number, there is no such last axis.
    size : int or list of int
        An entry for each of `axes`. None takes one element and drops the axis.
    axes : int or list of int, optional
        By default the leading ones. Other axes are taken whole.
    flip : bools that broadcast to `begin`'s shape, optional
        Where true, that box is reversed along that axis.
    pad : number, array, "edge", "reflect" or "wrap", optional
        Lets a box leave `x`. A number or an array is what the result holds there, after any conversion.
    dtype, scale, offset, out
        As in `copy`.

    Returns
    -------
    `out`, or a new array of `x`'s kind. Its shape is `begin`'s leading shape, then the box's.

    Examples
    --------
    >>> crop([10, 11, 12, 13], [0, 3], 2, pad=-1).tolist()
    [[10, 11], [13, -1]]
    """
    boxes = Boxes.__new__(Boxes, begin, size, axes, flip, pad)
    return apply_crop(x, boxes, pad, read_arithmetic(dtype, scale, offset, False), out)


def stack(arrays, axis=0, *, dtype=None, scale=None, offset=None, out=None):
    """Copy arrays of one shape side by side along a new axis, as `numpy.stack` does, but always in C order.

    The result is of the first input's kind. `dtype`, `scale`, `offset` and `out` are as in `copy`, and
    inputs of different dtypes need `dtype`.

    Examples
    --------
    >>> stack([[1, 2], [3, 4]], axis=1).tolist()
    [[1, 3], [2, 4]]
    """
    return apply_join(arrays, axis, True, read_arithmetic(dtype, scale, offset, False), out)


def concatenate(arrays, axis=0, *, dtype=None, scale=None, offset=None, out=None):
    """Copy arrays end to end along an axis, as `numpy.concatenate` does. The rest is as in `stack`.

    Examples
    --------
    >>> concatenate([[1, 2], [3.5]], dtype="float32").tolist()
    [1.0, 2.0, 3.5]
    """
    return apply_join(arrays, axis, False, read_arithmetic(dtype, scale, offset, False), out)
