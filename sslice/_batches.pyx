"""The path of `crop`, `stack` and `concatenate`: read the operands, check everything, then write."""

cimport cython
cimport numpy as cnp
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from libc.stdint cimport int64_t

from sslice._apply cimport apply_to_all, write_all
from sslice._conversion cimport Recipe, pad_values, read_pad, varying_axis
from sslice._engine.crop cimport Fill, crop
from sslice._engine.join cimport Part, join
from sslice._engine.loop cimport View, count_elements, list_strides
from sslice._engine.overlap cimport refuse_self_overlap, views_overlap
from sslice._engine.padding cimport next_piece
from sslice._indexing.boxes cimport CONSTANT, BoxList
from sslice._indexing.index cimport MAX_RANK, read_one_integer
from sslice._indexing.select cimport Range, Shape, checked_size, shape_tuple
from sslice._operand cimport (
    Located, array_of, as_input, as_target, as_tensor_input, check_target, is_lazy, locate, mark_written,
    read_box,
)
from sslice._storage cimport NDARRAY, ArrayKind, new_result

import itertools

import numpy as np

cnp.import_array()

cdef extern from *:
    bint add_overflows "__builtin_add_overflow"(Py_ssize_t, Py_ssize_t, Py_ssize_t* total)

cdef Arithmetic NO_ARITHMETIC = Arithmetic.__new__(Arithmetic)


cdef int describe_result(Located* filled, target, cnp.dtype dtype, const Shape* shape) except -1:
    """Check and locate `out`, whose operand is `target`. Without one, the view has a shape and no data."""
    if target is None:
        filled.view = View(NULL, shape.ndim, &shape.lengths[0], NULL, dtype.itemsize)
        return 0
    check_target(filled, locate(filled, target), dtype, shape.ndim, shape.lengths)
    return refuse_self_overlap(&filled.view)


cdef object open_result(View* view, ArrayKind kind, cnp.dtype dtype, target, bint overlapped):
    """Return a new array to fill through `view`, or None if `out` can be written as it is."""
    if target is not None and not overlapped and not cnp.PyDataType_HASFIELDS(dtype):  # which may have holes
        return None
    return new_result(view, kind if target is None else NDARRAY, dtype, view.ndim, view.lengths)


cdef object close_result(result, target, out):
    if target is None:
        return result
    if result is not None:
        return write_all(result, None, target, out)
    mark_written(target)
    return out


cdef object apply_crop(x, Boxes boxes, pad, Arithmetic arithmetic, out):
    cdef Located source, filled
    cdef Recipe recipe
    cdef Fill fill = Fill(NULL, -1)
    arithmetic, pad = arithmetic or NO_ARITHMETIC, read_pad(pad)
    operand = as_input(x)
    target = None if out is None else as_target(out, operand)
    dtype = locate(&source, operand)
    wanted = arithmetic.result_dtype(dtype, source.kind)
    if pad is not None:
        pad = pad_values(pad, wanted)
        if locate(&source, operand) is not dtype:  # which ran Python code
            raise RuntimeError("crop: x changed its dtype during the call")
    boxes.resolve(source.view.ndim, source.view.lengths, wanted.itemsize)
    describe_result(&filled, target, wanted, &boxes.shape)
    if pad is not None:
        fill = Fill((<cnp.ndarray>pad).data, varying_axis(pad, "pad", &filled.view))
    finish = arithmetic.write_recipe(&recipe, dtype, wanted, &filled.view)

    if source.is_lazy:
        return close_result(crop_lazily(operand, &source.view, dtype, boxes, pad, arithmetic), target, out)
    overlapped = target is not None and views_overlap(&source.view, &filled.view)
    result = open_result(&filled.view, source.kind, wanted, target, overlapped)
    crop(&source.view, &boxes.list, &filled.view, finish, fill)
    return close_result(result, target, out)


cdef object crop_lazily(lazy, const View* source, cnp.dtype dtype, Boxes given, pad, Arithmetic arithmetic):
    """Read each piece of each box from an array that is not in memory. Then convert, and pad."""
    cdef const BoxList* boxes = &given.list
    cdef Range ranges[MAX_RANK]
    cdef Range within[MAX_RANK]
    shape = shape_tuple(given.shape.ndim, given.shape.lengths)
    values = np.zeros((boxes.count, *shape_tuple(boxes.box.ndim, boxes.box.lengths)), dtype)
    outside = np.ones(values.shape, bool) if pad is not None and boxes.any_outside else None
    for box in range(boxes.count if values.size else 0):
        for pieces in itertools.product(*[list_pieces(boxes, box, source, axis) for axis in range(source.ndim)]):
            for axis in range(source.ndim):
                ranges[axis] = pieces[axis][0]
            place = (box, *[piece[1] for piece in pieces], ...)
            order = tuple([slice(None, None, piece[0]["step"]) for piece in pieces])
            values[place] = array_of(read_box(lazy, ranges, within))[order]
            if outside is not None:
                outside[place] = False
    result = apply_to_all(as_tensor_input(values.reshape(shape)), arithmetic, None)
    if outside is not None:
        np.copyto(result.numpy(), pad, where=outside.reshape(shape))
    return result


cdef list list_pieces(const BoxList* boxes, Py_ssize_t box, const View* source, int axis):
    """For one axis of a box, each range to read with the slice of the box that it fills."""
    cdef Py_ssize_t begin = 0, done = 0, size = boxes.box.lengths[axis]
    cdef bint flipped = False
    for i in range(boxes.named):
        begin = boxes.begins[box * boxes.named + i] if boxes.axes[i] == axis else begin
    for i in range(boxes.flipped):
        flipped |= boxes.flipped_axes[i] == axis and boxes.flips[box] >> i & 1
    pieces = []
    while done < size:
        piece = next_piece(boxes.padding, begin + done, size - done, source.lengths[axis])
        end = done + piece.count
        place = slice(-1 - done, -1 - end, -1) if flipped else slice(done, end)
        if piece.step or boxes.padding != CONSTANT:
            pieces.append((piece if piece.step else Range(piece.start, 1, 1), place))
        done = end
    return pieces


@cython.final
@cython.no_gc
@cython.freelist(4)
cdef class InputDtype:
    """One of the dtypes in a join, and how it becomes the result's."""

    cdef cnp.dtype dtype
    cdef Recipe recipe


cdef list read_inputs(arrays, bint flatten):
    cdef Range unused[MAX_RANK]
    cdef Located located
    cdef list operands = list(arrays)
    for i in range(len(operands)):
        if not cnp.PyArray_CheckExact(operands[i]):
            operands[i] = operand = as_input(operands[i])
            if is_lazy(operand):
                operands[i] = read_box(operand, NULL, unused)
        if flatten:
            locate(&located, operands[i])
            if located.view.strides:
                operands[i] = as_input(apply_to_all(operands[i], None, None))
    return operands


cdef inline void reshape_part(View* view, Py_ssize_t* lengths, Py_ssize_t* strides, int new_axis, bint flatten) noexcept:
    """Fill in the strides, of the view made flat or given a new axis if either is asked for."""
    if flatten:
        lengths[0] = count_elements(view)
        view.ndim, view.lengths = 1, lengths
    list_strides(strides, view)
    if new_axis >= 0:
        for axis in range(view.ndim, new_axis, -1):
            lengths[axis], strides[axis] = view.lengths[axis - 1], strides[axis - 1]
        for axis in range(new_axis):
            lengths[axis] = view.lengths[axis]
        lengths[new_axis], strides[new_axis] = 1, 0
        view.ndim, view.lengths = view.ndim + 1, lengths
    view.strides = strides


cdef int refuse_shapes(str name, list operands, Py_ssize_t number, int axis, bint stacked) except -1:
    rule = "all must have one shape" if stacked else f"they may differ only along axis {axis}"
    raise ValueError(
        f"{name}: arrays[{number}] has shape {operands[number].shape}, but arrays[0] has shape "
        f"{operands[0].shape}: {rule}"
    )


cdef InputDtype find_dtype(list known, cnp.dtype dtype, Py_ssize_t number, str name, bint converts):
    cdef InputDtype entry
    for entry in known:
        if cnp.PyArray_EquivTypes(entry.dtype, dtype):
            return entry
    if known and not converts:
        first = (<InputDtype>known[0]).dtype
        if not cnp.PyArray_EquivTypes(cnp.PyArray_DescrNewByteorder(dtype, b"S"), first):
            raise TypeError(
                f"{name}: arrays[{number}] has dtype {dtype}, but arrays[0] has dtype {first}. "
                "Nothing is promoted: pass dtype="
            )
    entry = InputDtype.__new__(InputDtype)
    entry.dtype = dtype
    known.append(entry)
    return entry


cdef object apply_join(arrays, given_axis, bint stacked, Arithmetic arithmetic, out):
    cdef str name = "stack" if stacked else "concatenate"
    cdef bint flatten = given_axis is None and not stacked
    cdef int64_t axis = 0 if flatten else read_one_integer(given_axis, b"stack: " if stacked else b"concatenate: ", "axis")
    cdef list operands = read_inputs(arrays, flatten)
    if not operands:
        raise ValueError(f"{name}: arrays is empty, so the result has no shape")
    target = None if out is None else as_target(out, operands[0])

    cdef Located first
    locate(&first, operands[0])
    cdef int ndim = 1 if flatten else first.view.ndim + stacked
    if ndim > MAX_RANK:
        raise ValueError(f"stack: the result's rank is past the limit of {MAX_RANK}")
    if not -ndim <= axis < ndim:
        raise np.exceptions.AxisError(f"{name}: axis {axis} is out of range for a result of rank {ndim}")
    cdef Part* parts = <Part*>PyMem_Malloc(len(operands) * (sizeof(Part) + ndim * sizeof(Py_ssize_t)))
    if not parts:
        raise MemoryError()
    try:
        return write_join(
            parts, operands, ndim, axis + ndim if axis < 0 else axis, stacked, flatten, first.kind,
            arithmetic or NO_ARITHMETIC, target, out,
        )
    finally:
        PyMem_Free(parts)


cdef object write_join(
    Part* parts, list operands, int ndim, int axis, bint stacked, bint flatten, ArrayKind kind,
    Arithmetic arithmetic, target, out,
):
    """`parts` has room for every operand, and after that for their strides."""
    cdef str name = "stack" if stacked else "concatenate"
    cdef Py_ssize_t* strides = <Py_ssize_t*>(parts + len(operands))
    cdef Py_ssize_t lengths[MAX_RANK]
    cdef Py_ssize_t count = 0, total = 0
    cdef Located source, filled
    cdef Shape shape
    cdef InputDtype entry = None
    cdef list dtypes = []
    cdef bint overlapped = False
    if target is not None:
        locate(&filled, target)
    for number in range(len(operands)):
        dtype = locate(&source, operands[number])
        if entry is None or dtype is not entry.dtype:
            entry = find_dtype(dtypes, dtype, number, name, arithmetic.dtype is not None)
        if not flatten and source.view.ndim + stacked != ndim:
            refuse_shapes(name, operands, number, axis, stacked)
        overlapped = overlapped or (target is not None and views_overlap(&source.view, &filled.view))
        reshape_part(&source.view, lengths, strides, axis if stacked else -1, flatten)
        for i in range(ndim):
            if number == 0:
                shape.lengths[i] = source.view.lengths[i]
            elif i != axis and shape.lengths[i] != source.view.lengths[i]:
                refuse_shapes(name, operands, number, axis, stacked)
        length = source.view.lengths[axis]
        parts[count] = Part(source.view.data, strides, dtype.itemsize, total, length, &entry.recipe.finish, NULL)
        if add_overflows(total, length, &total):
            raise ValueError(f"{name}: the length of axis {axis} overflows int64")
        count, strides = count + (length != 0), strides + ndim

    wanted = arithmetic.result_dtype((<InputDtype>dtypes[0]).dtype, kind)
    shape.ndim, shape.lengths[axis] = ndim, total
    checked_size(ndim, <int64_t*>shape.lengths, wanted.itemsize, name)
    describe_result(&filled, target, wanted, &shape)
    for entry in dtypes:
        arithmetic.write_recipe(&entry.recipe, entry.dtype, wanted, &filled.view)
    result = open_result(&filled.view, kind, wanted, target, overlapped)
    join(parts, count, axis, &filled.view)
    return close_result(result, target, out)
