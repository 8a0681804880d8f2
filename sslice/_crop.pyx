"""The path of `crop`: read the operands, check every box, then write."""

cimport numpy as cnp

from sslice._apply cimport close_result, describe_result, open_result
from sslice._conversion cimport Recipe, no_arithmetic, own_array, varying_axis
from sslice._engine.crop cimport Fill, crop
from sslice._engine.loop cimport View
from sslice._engine.overlap cimport views_overlap
from sslice._engine.padding cimport next_piece
from sslice._engine.transfer cimport transfer
from sslice._indexing.boxes cimport CONSTANT, BoxList
from sslice._indexing.index cimport MAX_RANK
from sslice._indexing.select cimport Range, shape_tuple
from sslice._kernels.job cimport Finish
from sslice._operand cimport Located, array_of, as_input, as_target, locate, read_box
from sslice._storage cimport NDARRAY, TENSOR, new_result

import itertools

import numpy as np

from sslice._interop.constants import cast_pad, cast_small_pad

cnp.import_array()

cdef enum:
    SMALL_PAD = 256  # bytes


cdef cnp.ndarray as_dtype(cnp.ndarray pad, cnp.dtype dtype):
    cdef Py_ssize_t nbytes = cnp.PyArray_NBYTES(pad)
    if nbytes > SMALL_PAD or not cnp.PyArray_ISNUMBER(pad):
        return cast_pad(pad, dtype)
    return cast_small_pad(pad.data[:nbytes], pad.descr, shape_tuple(pad.ndim, <Py_ssize_t*>pad.shape), dtype)


cdef object apply_crop(x, Boxes boxes, pad, Arithmetic arithmetic, out):
    cdef Located source, filled
    cdef Recipe recipe
    cdef Fill fill = Fill(NULL, -1)
    arithmetic = arithmetic or no_arithmetic
    cdef cnp.ndarray constant = own_array(pad) if boxes.list.padding == CONSTANT else None
    operand = as_input(x)
    target = None if out is None else as_target(out, operand)
    dtype = locate(&source, operand)
    wanted = arithmetic.result_dtype(dtype, source.kind, target)
    if constant is not None and not cnp.PyArray_EquivTypes(constant.descr, wanted):
        constant = as_dtype(constant, wanted)
        if locate(&source, operand) is not dtype:  # again, since the cast ran Python code
            raise RuntimeError("crop: x changed its dtype during the call")
    boxes.resolve(source.view.ndim, source.view.lengths, wanted.itemsize)
    describe_result(&filled, target, wanted, &boxes.shape)
    if constant is not None:
        fill = Fill(constant.data, varying_axis(constant, "pad", &filled.view))
    finish = arithmetic.write_recipe(&recipe, dtype, wanted, &filled.view)

    if source.is_lazy:
        result = new_result(&filled.view, TENSOR, wanted, boxes.shape.ndim, boxes.shape.lengths)
        crop_lazily(operand, &source.view, dtype, &boxes.list, result.numpy(), finish, constant)
    else:
        overlapped = target is not None and views_overlap(&source.view, &filled.view)
        result = open_result(&filled.view, source.kind, wanted, target, overlapped)
        crop(&source.view, &boxes.list, &filled.view, finish, fill)
    return close_result(result, target, out)


cdef int crop_lazily(
    lazy, const View* source, cnp.dtype dtype, const BoxList* boxes, result, const Finish* finish, constant
) except -1:
    """Fill a new ndarray from an array that is not in memory: read the boxes, convert them, then pad them."""
    if not result.size:
        return 0
    cdef Located filled
    cdef View unconverted
    locate(&filled, result)
    values = result
    if finish:
        values = new_result(&unconverted, NDARRAY, dtype, filled.view.ndim, filled.view.lengths)
    batch = shape_tuple(boxes.batch.ndim, boxes.batch.lengths)
    shape = batch + shape_tuple(boxes.box.ndim, boxes.box.lengths)  # with the dropped axes
    places, margins = values.reshape(shape), []
    for box, position in enumerate(np.ndindex(batch)):
        for margin in read_pieces(lazy, source, boxes, box, places[(*position, ...)]):
            margins.append(position + margin)
    if finish:
        transfer(&unconverted, NULL, &filled.view, finish, True)
    if margins:
        places, constants = result.reshape(shape), np.broadcast_to(constant, result.shape).reshape(shape)
        for margin in margins:
            places[margin] = constants[margin]
    return 0


cdef list read_pieces(lazy, const View* source, const BoxList* boxes, Py_ssize_t box, target):
    """Read one box into `target`. Return the index of each part that is left for a constant."""
    cdef Range ranges[MAX_RANK]
    cdef Range unused[MAX_RANK]
    cdef object taken
    margins, known = [], {}  # a box that wraps or reflects holds the same piece many times
    axes = [list_pieces(boxes, box, axis, source.lengths[axis]) for axis in range(source.ndim)]
    for pieces in itertools.product(*axes):
        taken, place = tuple([piece[0] for piece in pieces]), tuple([piece[1] for piece in pieces])
        if None in taken:
            margins.append(place)
            continue
        if taken not in known:
            for axis in range(source.ndim):
                ranges[axis].start, ranges[axis].count, ranges[axis].step = taken[axis]
            order = [slice(None, None, ranges[axis].step) for axis in range(source.ndim)]
            known[taken] = array_of(read_box(lazy, ranges, unused))[(*order, ...)]
        target[(*place, ...)] = known[taken]
    return margins


cdef list list_pieces(const BoxList* boxes, Py_ssize_t box, int axis, Py_ssize_t length):
    """Along one axis of a box, each (start, count, step) to read, or None, with the slice that it fills."""
    cdef Py_ssize_t begin = 0, done = 0, size = boxes.box.lengths[axis]
    cdef bint flipped = False
    cdef object taken
    for i in range(boxes.named):
        if boxes.axes[i] == axis:
            begin = boxes.begins[box * boxes.named + i]
    for i in range(boxes.flipped):
        if boxes.flipped_axes[i] == axis:
            flipped = boxes.flips[box] >> i & 1
    pieces = []
    while done < size:
        piece = next_piece(boxes.padding, begin + done, size - done, length)
        end = done + piece.count
        if piece.step:
            taken = piece.start, piece.count, piece.step
        else:
            taken = None if boxes.padding == CONSTANT else (piece.start, 1, 1)
        pieces.append((taken, slice(-1 - done, -1 - end, -1) if flipped else slice(done, end)))
        done = end
    return pieces
