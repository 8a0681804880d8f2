"""sslice's functions in plain NumPy, with the same arguments. They take only valid calls, on ndarrays."""

import builtins
import math

import numpy as np
from arrays import squared
from conversions import converted

BLOCK_ELEMENTS = 1 << 16


def blocks(shape):
    """Indices that cut a large shape into blocks, whose temporaries then stay in the cache."""
    axis = 0
    while math.prod(shape[axis + 1 :]) > BLOCK_ELEMENTS:
        axis += 1
    step = BLOCK_ELEMENTS // math.prod(shape[axis + 1 :])
    for outer in np.ndindex(shape[:axis]):
        for start in range(0, shape[axis], step):
            yield (*outer, np.s_[start : start + step])


def part_of(operand, shape, index):
    """The part of a scale, an offset or a pad that belongs to `result[index]`."""
    if operand is None or np.ndim(operand) == 0:
        return operand
    return np.broadcast_to(operand, shape)[index]


def copy(x, dtype=None, *, scale=None, offset=None, clip=None):
    dtype = x.dtype if dtype is None else np.dtype(dtype)
    if dtype == x.dtype and scale is None and offset is None and clip is None:
        return x.copy()
    if x.size <= BLOCK_ELEMENTS:
        return converted(x, dtype, scale, offset, clip)
    result = np.empty(x.shape, dtype)
    for block in blocks(x.shape):
        coefficients = part_of(scale, x.shape, block), part_of(offset, x.shape, block)
        result[block] = converted(x[block], dtype, *coefficients, clip)
    return result


def square(x, dtype=None):
    return squared(copy(x, dtype))


def slice(x, begin, size):
    ends = [None if count == -1 else start + count for start, count in zip(begin, size, strict=True)]
    return x[(*map(builtins.slice, begin, ends, strict=True), ...)].copy()


def strided_slice(
    x, begin, end, strides, begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask
):
    index = []
    for position, (start, stop, step) in enumerate(zip(begin, end, strides, strict=True)):
        bit = 1 << position
        if ellipsis_mask & bit:
            index.append(...)
        elif new_axis_mask & bit:
            index.append(None)
        elif shrink_axis_mask & bit:
            index.append(start)
        else:
            index.append(np.s_[None if begin_mask & bit else start : None if end_mask & bit else stop : step])
    if not ellipsis_mask:
        index.append(...)  # Without it a single element would be a scalar, which loses its byte order.
    return x[tuple(index)].copy()


class BoxList:
    """The boxes of a crop or a paste, with a row for each box and a column for each of `axes`."""

    def __init__(self, array_shape, begin, size, axes, flip):
        self.begin_shape = np.shape(begin)
        self.batch = self.begin_shape[:-1] if np.iterable(size) else self.begin_shape
        sizes = list(size) if np.iterable(size) else [size]
        axes = range(len(sizes)) if axes is None else np.ravel(axes).tolist()
        self.axes = [axis % len(array_shape) for axis in axes]
        self.lengths = [1 if size is None else size for size in sizes]
        self.starts = self.as_rows(begin)
        self.flips = self.as_rows(False if flip is None else flip)
        box = dict(enumerate(array_shape)) | dict(zip(self.axes, sizes, strict=True))
        self.kept_axes = [axis for axis, length in box.items() if length is not None]
        self.result_shape = (*self.batch, *[box[axis] for axis in self.kept_axes])
        self.box_shape = tuple(1 if length is None else length for length in box.values())

    def as_rows(self, values):
        values = np.asarray(values)
        rows = np.empty(self.begin_shape, values.dtype)
        rows[...] = values
        return rows.reshape(-1, len(self.axes))


def padded_positions(starts, size, lengths, mode):
    """Where each element of each box comes from, along an axis whose length may differ from box to box.

    `starts` and `lengths` are columns. `starts` holds Python's integers, which cannot overflow.
    """
    steps = np.arange(size)
    if mode == "edge":
        near_starts = np.minimum(np.maximum(starts, -size), lengths).astype(np.int64)
        positions = near_starts + steps
        return np.minimum(np.maximum(positions, 0), lengths - 1), (positions < 0) | (positions >= lengths)
    periods = {"wrap": lengths, "reflect": np.maximum(2 * lengths - 2, 1), "symmetric": 2 * lengths}[mode]
    phases = ((starts % periods).astype(np.int64) + steps) % periods
    mirrored = periods - phases if mode == "reflect" else periods - 1 - phases
    return np.where(phases < lengths, phases, mirrored), None


def crop(x, begin, size, axes=None, *, flip=None, pad=None, bounds=None, **conversion):
    boxes = BoxList(x.shape, begin, size, axes, flip)
    count = len(boxes.starts)
    if bounds is None:
        lows = np.zeros(boxes.starts.shape, np.int64)
        highs = lows + [x.shape[axis] for axis in boxes.axes]
    else:
        lows, highs = (boxes.as_rows(edges).astype(np.int64) for edges in bounds)
    starts = boxes.starts.astype(object) - lows
    is_constant = pad is not None and not isinstance(pad, str)
    mode = pad if isinstance(pad, str) else "edge"  # A constant then replaces what was outside.

    index, margins = [], []
    for i, (axis, length) in enumerate(zip(boxes.axes, boxes.lengths, strict=True)):
        column = np.s_[:, i : i + 1]
        positions, outside = padded_positions(starts[column], length, highs[column] - lows[column], mode)
        positions = np.where(boxes.flips[column], positions[:, ::-1], positions) + lows[column]
        index.append(positions.reshape(count, *[length if other == axis else 1 for other in boxes.axes]))
        if is_constant:
            outside = np.where(boxes.flips[column], outside[:, ::-1], outside)
            margin_shape = [length if other == axis else 1 for other in boxes.kept_axes]
            margins.append(outside.reshape((*boxes.batch, *margin_shape)))

    if x.size:
        order = boxes.axes + [axis for axis in range(x.ndim) if axis not in boxes.axes]
        taken = x.transpose(order)[tuple(index)]
        taken = taken.transpose(0, *[1 + order.index(axis) for axis in range(x.ndim)])
    else:
        taken = np.zeros(boxes.result_shape, x.dtype)
    result = copy(taken.reshape(boxes.result_shape), **conversion)
    for outside in margins:
        np.copyto(result, np.asarray(pad).astype(result.dtype), where=outside)
    return result


def common_part(starts, box_shape, array_shape):
    """Where a box and an array meet, as an index into the box and an index into the array."""
    in_box, in_array = [], []
    for start, size, length in zip(starts, box_shape, array_shape, strict=True):
        low, high = max(start, 0), min(start + size, length)
        in_box.append(np.s_[low - start : high - start] if low < high else np.s_[:0])
        in_array.append(np.s_[low:high] if low < high else np.s_[:0])
    return tuple(in_box), tuple(in_array)


def flipped(box, flips):
    return box[tuple(np.s_[:: -1 if flip else 1] for flip in flips)]


def paste(boxes, begin, size, axes=None, *, out, flip=None, trim=False, add=False, **conversion):
    """`trim` makes no difference to a valid call."""
    places = BoxList(out.shape, begin, size, axes, flip)
    count = len(places.starts)
    values = copy(np.broadcast_to(boxes, places.result_shape), **conversion)
    starts = np.zeros((count, out.ndim), object)
    flips = np.zeros((count, out.ndim), bool)
    starts[:, places.axes] = places.starts
    flips[:, places.axes] = places.flips
    rows = zip(values.reshape(count, *places.box_shape), starts.tolist(), flips.tolist(), strict=True)
    with np.errstate(all="ignore"):
        for box, box_starts, box_flips in rows:
            in_box, in_out = common_part(box_starts, box.shape, out.shape)
            if add:
                out[in_out] += flipped(box, box_flips)[in_box]
            else:
                out[in_out] = flipped(box, box_flips)[in_box]
    return out


def concatenate(arrays, axis=0, *, dtype=None, scale=None, offset=None, clip=None):
    if axis is None:
        arrays, axis = [array.reshape(-1) for array in arrays], 0
    shape = list(arrays[0].shape)
    axis %= len(shape)
    shape[axis] = sum(array.shape[axis] for array in arrays)
    result = np.empty(shape, arrays[0].dtype if dtype is None else dtype)
    start = 0
    for array in arrays:
        place = (np.s_[:],) * axis + (np.s_[start : start + array.shape[axis]],)
        own_scale, own_offset = part_of(scale, shape, place), part_of(offset, shape, place)
        result[place] = copy(array, result.dtype, scale=own_scale, offset=own_offset, clip=clip)
        start += array.shape[axis]
    return result


def aligned_starts(lengths, box_shape, align):
    spare = lengths - np.array(box_shape, np.int64)
    return {"start": 0 * spare, "end": spare, "center": np.sign(spare) * (abs(spare) // 2)}[align]


def stack(arrays, axis=0, *, shape=None, align="start", begin=None, flip=None, pad=None, **conversion):
    lengths = np.array([array.shape for array in arrays], np.int64)
    longest = lengths.max(axis=0).tolist()
    box_shape = longest if shape is None else [longest[i] if n == -1 else n for i, n in enumerate(shape)]
    begin = aligned_starts(lengths, box_shape, align) if begin is None else begin
    starts = np.broadcast_to(begin, lengths.shape).tolist()
    flips = np.broadcast_to(False if flip is None else flip, lengths.shape).tolist()
    axis %= len(box_shape) + 1

    boxes, margins = [], []
    for array, box_starts, box_flips in zip(arrays, starts, flips, strict=True):
        if not box_shape:
            box = array
        elif isinstance(pad, str):
            box = crop(array, box_starts, box_shape, flip=box_flips, pad=pad)
        else:
            in_box, in_array = common_part(box_starts, box_shape, array.shape)
            box = np.zeros(box_shape, array.dtype)
            flipped(box, box_flips)[in_box] = array[in_array]
            if pad is not None:
                margins.append(np.ones(box_shape, bool))
                flipped(margins[-1], box_flips)[in_box] = False
        boxes.append(box[(np.s_[:],) * axis + (None, ...)])
    result = concatenate(boxes, axis, **conversion)
    if margins:
        np.copyto(result, np.asarray(pad).astype(result.dtype), where=np.stack(margins, axis))
    return result
