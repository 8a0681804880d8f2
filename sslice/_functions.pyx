"""The operations as functions of any array. A strided input is read in place."""

from sslice._calls.arithmetic cimport read_arithmetic, read_squaring, read_summing
from sslice._calls.copies cimport apply_index, apply_to_all
from sslice._calls.cropping cimport apply_crop, apply_paste
from sslice._calls.joins cimport apply_concatenate, apply_stack
from sslice._indexing.index cimport Index, read_begin_and_size, read_masked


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
    `out`, or a new array: a Tensor for a Tensor, a torch tensor for one, and otherwise an ndarray.

    Examples
    --------
    >>> slice([[1, 2, 3], [4, 5, 6]], [0, 1], [1, -1]).tolist()
    [[2, 3]]
    """
    cdef Index index
    read_begin_and_size(&index, begin, size)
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
    `out`, or a new array: a Tensor for a Tensor, a torch tensor for one, and otherwise an ndarray.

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
    return apply_to_all(x, read_squaring(dtype), out)


def copy(x, dtype=None, *, scale=None, offset=None, clip=None, out=None):
    """Write `x * scale + offset` as `dtype`, in one pass over any strided view.

    Parameters
    ----------
    x : anything that `Tensor` takes
    dtype : dtype, optional
        The result's. To an integer, values round half to even and saturate, and NaN gives 0.
    scale, offset : number or array, optional
        An array broadcasts against the result.
    clip : (low, high), optional
        Two numbers, or None for an open end. It applies after the offset.
    out : writable array of the result's shape and dtype, optional

    Returns
    -------
    `out`, or a new array: a Tensor for a Tensor, a torch tensor for one, and otherwise an ndarray.

    Examples
    --------
    >>> import numpy as np
    >>> copy(np.arange(6).reshape(2, 3)[::-1].T).tolist()
    [[3, 0], [4, 1], [5, 2]]
    >>> copy(np.uint8([[0, 4], [8, 12]]), np.float32, scale=[0.5, 0.25], offset=-1).tolist()
    [[-1.0, 0.0], [3.0, 2.0]]
    """
    return apply_to_all(x, read_arithmetic(dtype, scale, offset, clip), out)


def crop(
    x, begin, size, axes=None, *, flip=None, pad=None, bounds=None, dtype=None, scale=None, offset=None,
    clip=None, out=None,
):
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
    pad : number, array, "edge", "reflect", "symmetric" or "wrap", optional
        Lets a box leave `x`. A number or an array is what the result holds there, after any conversion.
    bounds : (low, high), each of integers that broadcast to `begin`'s shape, optional
        Each box is taken as though `x` were only `x[low:high]`. `begin` still counts from the start of `x`.
    dtype, scale, offset, clip, out
        As in `copy`.

    Returns
    -------
    `out`, or a new array of `x`'s kind. Its shape is `begin`'s leading shape, then the box's.

    Examples
    --------
    >>> crop([10, 11, 12, 13], [0, 3], 2, pad=-1).tolist()
    [[10, 11], [13, -1]]
    >>> crop([10, 11, 12, 13], [0, 1], 3, bounds=([0, 1], [1, 4]), pad=0).tolist()
    [[10, 0, 0], [11, 12, 13]]
    """
    return apply_crop(
        x, begin, size, axes, flip, pad, bounds, read_arithmetic(dtype, scale, offset, clip), out
    )


def paste(
    boxes, begin, size, axes=None, *, out, flip=None, trim=False, add=False, dtype=None, scale=None,
    offset=None, clip=None,
):
    """Put boxes into `out`, or add them to it. This is `crop` backwards.

    The result is that of a loop over the boxes in order. Elements under no box are not touched.

    Parameters
    ----------
    boxes : anything that `Tensor` takes
        It has the shape of `crop(out, begin, size, axes)`, or broadcasts to that.
    begin, size, axes, flip
        As in `crop`.
    out : writable array
    trim : bool
        Drop the part of a box that is outside `out`. Otherwise such a box is an IndexError.
    add : bool
        Add each box to what is there, in `out`'s dtype. Otherwise the last box wins.
    dtype, scale, offset, clip
        As in `copy`. `dtype` must be `out`'s, and coefficients broadcast against the boxes.

    Returns
    -------
    `out`

    Examples
    --------
    >>> import numpy as np
    >>> paste([[1, 2], [10, 20]], [0, 1], 2, out=np.zeros(4, int), add=True).tolist()
    [1, 12, 20, 0]
    """
    if add:
        arithmetic = read_summing(dtype, scale, offset, clip)
    else:
        arithmetic = read_arithmetic(dtype, scale, offset, clip)
    return apply_paste(boxes, begin, size, axes, flip, trim, arithmetic, out)


def stack(
    arrays, axis=0, *, shape=None, align="start", begin=None, flip=None, pad=None, dtype=None, scale=None,
    offset=None, clip=None, out=None,
):
    """Copy arrays side by side along a new axis, each cut or padded to one shape. The result is in C order.

    Input i gives `crop(arrays[i], begin[i], shape, flip=flip[i], pad=pad)`.

    Parameters
    ----------
    arrays : sequence of anything that `Tensor` takes, all of one rank
    axis : int
        The result's new axis.
    shape : list of int, optional
        An entry for each axis of an input. -1, or no `shape`, is the longest input's length.
    align : "start", "end" or "center"
        Where each input lies in its box, if there is no `begin`.
    begin, flip : integers and bools that broadcast to (len(arrays), rank), optional
    pad : as in `crop`
        An input that does not fill its box needs it.
    dtype, scale, offset, clip, out
        As in `copy`. Inputs of different dtypes need `dtype`.

    Returns
    -------
    `out`, or a new array of the first input's kind.

    Examples
    --------
    >>> stack([[1, 2], [3, 4]], axis=1).tolist()
    [[1, 3], [2, 4]]
    >>> stack([[1, 2, 3], [4]], shape=[2], align="end", pad=0).tolist()
    [[2, 3], [0, 4]]
    """
    arithmetic = read_arithmetic(dtype, scale, offset, clip)
    return apply_stack(arrays, axis, shape, align, begin, flip, pad, arithmetic, out)


def concatenate(arrays, axis=0, *, dtype=None, scale=None, offset=None, clip=None, out=None):
    """Copy arrays end to end along an axis, as `numpy.concatenate` does, but always in C order.

    The result is of the first input's kind. `dtype`, `scale`, `offset`, `clip` and `out` are as in `copy`,
    and inputs of different dtypes need `dtype`.

    Examples
    --------
    >>> concatenate([[1, 2], [3.5]], dtype="float32").tolist()
    [1.0, 2.0, 3.5]
    """
    return apply_concatenate(arrays, axis, read_arithmetic(dtype, scale, offset, clip), out)
