"""The paths of `crop` and `paste`: read the operands, check every box, and list the boxes for the engine."""

cimport numpy as cnp

from sslice._calls.arithmetic cimport no_arithmetic
from sslice._calls.buffers cimport NDARRAY, new_array
from sslice._calls.fetching cimport fetch_boxes
from sslice._calls.operands cimport Located, as_input, as_loaded, as_target, lazy_of, locate
from sslice._calls.pads cimport Pad, read_pad
from sslice._calls.results cimport check_out, close_result, divert_result, open_result, runs_between_holes
from sslice._engine.batch cimport Batch, BoxAxis, run_batch, zeros
from sslice._engine.finishing cimport CoefficientStrides, Recipe, is_byte_swapped, write_copying_recipe
from sslice._engine.overlap cimport views_overlap
from sslice._engine.transfer cimport transfer
from sslice._engine.view cimport View, count_elements, list_strides
from sslice._indexing.boxes cimport Boxes, flips_in, numbers_in, read_boxes
from sslice._indexing.index cimport MAX_RANK
from sslice._indexing.pad_modes cimport NO_PADDING, TRIM
from sslice._indexing.per_box cimport PerBox, for_all
from sslice._indexing.select cimport Shape, broadcasts_to, shape_tuple

import numpy as np

from sslice._calls.constants import cast_constant

cnp.import_array()

cdef Py_ssize_t ONE = 1

# A batch of boxes of one array, with all that its table points at.
cdef struct Listing:
    Batch batch
    Py_ssize_t address  # Of the array.
    Py_ssize_t strides[MAX_RANK]
    Recipe recipe
    CoefficientStrides coefficient_strides


cdef void list_boxes(Listing* listing, Boxes boxes, const View* array) noexcept:
    """Fill in where the boxes lie in the array."""
    cdef Batch* batch = &listing.batch
    cdef BoxAxis* axis
    cdef bint is_dropped
    cdef int packed_axis = boxes.begin_shape.ndim - boxes.has_entries
    list_strides(listing.strides, array)
    listing.address = <Py_ssize_t>array.data
    batch.count = boxes.count
    batch.ndim = array.ndim
    batch.data = for_all(&listing.address)
    batch.array = array
    batch.first_numbering_axis = 0
    batch.numbering_axes = packed_axis
    batch.borders = NULL
    batch.recipe = zeros()
    batch.recipes = &listing.recipe
    batch.recipe_count = 1
    for i in range(array.ndim):
        axis = &batch.axes[i]
        entry = boxes.entries[i]
        is_dropped = entry >= 0 and boxes.sizes[entry] < 0
        axis.packed_axis = -1 if is_dropped else packed_axis
        axis.length = for_all(&ONE if is_dropped else &boxes.shape.lengths[packed_axis])
        packed_axis += not is_dropped
        axis.stride = for_all(&listing.strides[i])
        axis.begin = zeros() if entry < 0 else PerBox(<Py_ssize_t*>boxes.begins + entry, boxes.named)
        axis.low = zeros()
        axis.high = for_all(&array.lengths[i])
        axis.flips = flips_in(None if entry < 0 else boxes.flips, entry, boxes.named)
        if entry >= 0 and boxes.lows is not None:
            axis.low = numbers_in(boxes.lows, entry, boxes.named)
            axis.high = numbers_in(boxes.highs, entry, boxes.named)


cdef object apply_crop(x, begin, size, axes, flip, pad, bounds, Arithmetic arithmetic, out):
    cdef Located source, result
    cdef Listing listing
    cdef Batch* batch = &listing.batch
    cdef Pad padded = read_pad(pad, "crop: ")
    cdef Boxes boxes = read_boxes("crop: ", begin, size, axes, flip, bounds, padded.padding)
    arithmetic = no_arithmetic if arithmetic is None else arithmetic
    operand = as_input(x)
    target = None if out is None else as_target(out, operand)
    dtype = locate(&source, operand)
    wanted = arithmetic.result_dtype(dtype, source.kind, target)
    padded.refuse_input_units(dtype, wanted, arithmetic)
    cdef bint ran_python = padded.cast_to(wanted)
    if ran_python and not cnp.PyArray_EquivTypes(locate(&source, operand), dtype):
        raise RuntimeError("crop: x changed its dtype during the call")
    boxes.resolve(source.view.ndim, source.view.lengths, wanted.itemsize)

    filled = open_result(&result, source.kind, wanted, boxes.shape.ndim, boxes.shape.lengths, target)
    # Reading a lazy array runs Python code, which may change `out`. So that too fills a buffer first.
    if filled is target and (source.is_lazy or views_overlap(&source.view, &result.view)):
        filled = divert_result(&result, wanted)
    list_boxes(&listing, boxes, &source.view)
    batch.backward = False
    batch.packed = result.view
    padded.describe(batch)
    arithmetic.write_recipe(&listing.recipe, dtype, wanted, &result.view if filled is target else NULL)
    batch.coefficient_strides = arithmetic.find_strides(&listing.coefficient_strides, &result.view)
    if source.is_lazy:
        crop_lazily(&listing, lazy_of(operand))
    else:
        run_batch(batch)
    return close_result(&result, filled, wanted, target, out)


cdef int crop_lazily(Listing* listing, lazy) except -1:
    """Read what each box needs, and give each box that part as an array of its own."""
    cdef Batch* batch = &listing.batch
    cdef cnp.ndarray held, lengths, begins
    if not count_elements(&batch.packed):
        return 0
    held, lengths, begins = fetch_boxes(lazy, batch, 0, batch.count)
    cdef cnp.ndarray addresses = <Py_ssize_t>held.data + np.arange(batch.count) * held.strides[0]
    batch.array = NULL
    batch.data = PerBox(<Py_ssize_t*>addresses.data, 1)
    for i in range(batch.ndim):
        listing.strides[i] = held.strides[i + 1] if held.shape[i + 1] > 1 else 0
        batch.axes[i].begin = PerBox(<Py_ssize_t*>begins.data + i, batch.ndim)
        batch.axes[i].low = zeros()
        batch.axes[i].high = PerBox(<Py_ssize_t*>lengths.data + i, batch.ndim)
    return run_batch(batch)


cdef object read_pasted(pasted, target, Arithmetic arithmetic):
    """A Python number, or an empty list, has no dtype of its own, so it takes `out`'s."""
    cdef Located out
    cdef bint has_no_dtype = type(pasted) in (int, float, bool) or (type(pasted) is list and not pasted)
    if not has_no_dtype or arithmetic.dtype is not None:
        return as_loaded(as_input(pasted))
    dtype = locate(&out, target)
    cast = cast_constant(np.asarray(pasted), dtype)
    if cast is None:
        raise ValueError(f"paste: out's dtype {dtype} cannot hold {pasted!r:.80}")
    return cast


cdef View broadcast_boxes(const View* given, const Shape* shape, Py_ssize_t* strides) except *:
    """The boxes with the shape that `crop` would give them. `strides` is room for the view's."""
    cdef int spare = shape.ndim - given.ndim
    if not broadcasts_to(given.ndim, given.lengths, shape.ndim, shape.lengths):
        raise ValueError(
            f"paste: boxes has shape {shape_tuple(given.ndim, given.lengths)}, which does not broadcast to "
            f"the shape {shape_tuple(shape.ndim, shape.lengths)} that crop would give for this begin and size"
        )
    for axis in range(spare):
        strides[axis] = 0
    list_strides(strides + spare, given)
    return View(given.data, shape.ndim, &shape.lengths[0], strides, given.itemsize)


cdef object apply_paste(pasted, begin, size, axes, flip, bint trim, Arithmetic arithmetic, out):
    cdef Located source, result
    cdef Listing listing
    cdef Batch* batch = &listing.batch
    cdef Py_ssize_t packed_strides[MAX_RANK]
    cdef View copied
    cdef Boxes boxes = read_boxes("paste: ", begin, size, axes, flip, None, TRIM if trim else NO_PADDING)
    arithmetic = no_arithmetic if arithmetic is None else arithmetic
    target = as_target(out, None)
    operand = read_pasted(pasted, target, arithmetic)
    dtype = locate(&source, operand)
    held = locate(&result, target)
    wanted = arithmetic.result_dtype(dtype, source.kind, target)
    if wanted is not held and is_byte_swapped(wanted, held):
        wanted = held
    check_out(&result, held, wanted)
    boxes.resolve(result.view.ndim, result.view.lengths, max(dtype.itemsize, wanted.itemsize))
    arithmetic.write_recipe(&listing.recipe, dtype, wanted, &result.view)
    if boxes.count == 0 and count_elements(&source.view) == 0:  # `[]` is no boxes, of any shape.
        return out

    batch.packed = broadcast_boxes(&source.view, &boxes.shape, packed_strides)
    batch.coefficient_strides = arithmetic.find_strides(&listing.coefficient_strides, &batch.packed)
    if count_elements(&batch.packed) == 0:
        return out
    if views_overlap(&source.view, &result.view):
        _copy = new_array(&copied, NDARRAY, dtype, source.view.ndim, source.view.lengths)
        transfer(&source.view, NULL, &copied, NULL, NULL, True)
        batch.packed = broadcast_boxes(&copied, &boxes.shape, packed_strides)
    list_boxes(&listing, boxes, &result.view)
    batch.backward = True
    batch.padding = boxes.padding
    batch.pad_strides = NULL
    runs = runs_between_holes(wanted)
    if runs is None:
        run_batch(batch)
    else:
        paste_fields(&listing, runs)
    return close_result(&result, target, wanted, target, out)


cdef int paste_fields(Listing* listing, tuple runs) except -1:
    """Paste records one run of bytes at a time, to leave the holes between the runs as they are."""
    cdef char* packed = listing.batch.packed.data
    cdef Py_ssize_t address = listing.address, offset, length
    for offset, length in runs:
        write_copying_recipe(&listing.recipe, length)
        listing.address = address + offset
        listing.batch.packed.data = packed + offset
        listing.batch.packed.itemsize = length
        run_batch(&listing.batch)
    return 0
