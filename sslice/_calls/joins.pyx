"""The paths of `stack` and `concatenate`: check every input, and list a box of each for the engine."""

cimport cython
cimport numpy as cnp
from libc.stdint cimport int64_t
from libc.string cimport memmove

from sslice._calls.arithmetic cimport no_arithmetic
from sslice._calls.buffers cimport NDARRAY, ArrayKind, new_array
from sslice._calls.fetching cimport fetch_boxes
from sslice._calls.operands cimport Located, array_of, as_target, lazy_of, locate
from sslice._calls.pads cimport Pad, read_pad
from sslice._calls.results cimport close_result, divert_result, open_result
from sslice._engine.batch cimport Batch, run_batch
from sslice._engine.finishing cimport CoefficientStrides
from sslice._engine.transfer cimport transfer
from sslice._engine.view cimport View, count_elements
from sslice._indexing.boxes cimport flips_in, own_broadcast, read_flips, read_integer_array
from sslice._indexing.index cimport MAX_ENTRIES, MAX_RANK, read_lengths, read_one_integer
from sslice._indexing.pad_modes cimport CONSTANT, NO_PADDING, Padding, near_begin, repeats_values
from sslice._indexing.per_box cimport PerBox, for_all, value_of
from sslice._indexing.select cimport Shape, checked_size, shape_tuple
from sslice._interop.ndarray cimport ndarray_over
from sslice._kernels.checks cimport add_overflows

import numpy as np
from numpy.exceptions import AxisError

include "inputs.pxi"

cdef enum Alignment:
    AT_START
    AT_END
    AT_CENTER

cdef dict ALIGNMENTS = {"start": AT_START, "end": AT_END, "center": AT_CENTER}


cdef int place_axis(Shape* shape, int64_t axis, int ndim, const char* operation) except -1:
    """Give the result its rank, and return the joined axis, counted from the start."""
    if ndim > MAX_RANK:
        raise ValueError(f"{operation.decode()}the result's rank is past the limit of {MAX_RANK}")
    if not -ndim <= axis < ndim:
        raise AxisError(f"{operation.decode()}axis {axis} is out of range for a result of rank {ndim}")
    shape.ndim = ndim
    return axis + ndim if axis < 0 else axis


cdef object write_join(
    Batch* batch, Inputs inputs, ArrayKind kind, const Shape* shape, Pad pad, Arithmetic arithmetic,
    target, out,
):
    """Open the result, finish the table, and run it."""
    cdef Located result
    cdef CoefficientStrides strides
    wanted = arithmetic.result_dtype(<cnp.dtype>inputs.dtypes[0], kind, target)
    checked_size(shape.ndim, <int64_t*>shape.lengths, wanted.itemsize, inputs.operation)
    filled = open_result(&result, kind, wanted, shape.ndim, shape.lengths, target)
    if filled is target and inputs.any_overlaps(&result.view):
        filled = divert_result(&result, wanted)
    batch.packed = result.view
    batch.numbering_axes = 1
    pad.describe(batch)
    inputs.list_recipes(batch, arithmetic, wanted, &result.view if filled is target else NULL)
    batch.coefficient_strides = arithmetic.find_strides(&strides, &result.view)
    run_batch(batch)
    return close_result(&result, filled, wanted, target, out)


cdef object apply_concatenate(arrays, axis, Arithmetic arithmetic, out):
    cdef Batch batch
    cdef Shape shape
    cdef Located first
    cdef int64_t given_axis = 0 if axis is None else read_one_integer(axis, "concatenate: ", "axis")
    inputs = read_inputs(arrays, "concatenate: ", True)
    arithmetic = no_arithmetic if arithmetic is None else arithmetic
    target = None if out is None else as_target(out, inputs.operands[0])
    if axis is None:
        inputs.locate_one(&first, 0)
        if inputs.integers is None:
            inputs.operands = [flattened(operand) for operand in inputs.operands]
    inputs.locate_all(arithmetic.dtype is not None)
    cdef int join_axis = place_axis(&shape, given_axis, inputs.ndim, "concatenate: ")
    for i in range(inputs.ndim):
        shape.lengths[i] = inputs.longest[i]
        if i != join_axis and inputs.shortest[i] < inputs.longest[i]:
            refuse_unequal(inputs, i, join_axis)

    shape.lengths[join_axis] = list_borders(inputs, join_axis)
    inputs.list_arrays(&batch)
    batch.first_numbering_axis = join_axis
    batch.borders = inputs.borders
    kind = first.kind if axis is None else inputs.kind
    return write_join(&batch, inputs, kind, &shape, read_pad(None, ""), arithmetic, target, out)


cdef int refuse_unequal(Inputs inputs, int axis, int join_axis) except -1:
    cdef PerBox lengths = inputs.lengths_along(axis)
    for number in range(inputs.count):
        if value_of(lengths, number) != value_of(lengths, 0):
            inputs.refuse_shape(number, f"they may differ only along axis {join_axis}")
    return 0


cdef Py_ssize_t list_borders(Inputs inputs, int join_axis) except -1:
    """Say where each input starts along the joined axis, and return its length. Empty inputs are dropped."""
    cdef Py_ssize_t total = 0, kept = 0
    cdef PerBox lengths = inputs.lengths_along(join_axis)
    for number in range(inputs.count):
        length = value_of(lengths, number)
        if length:
            if kept < number:
                memmove(inputs.row(kept), inputs.row(number), inputs.row_words * sizeof(Py_ssize_t))
            inputs.borders[kept] = total
            kept += 1
        if add_overflows(total, length, &total):
            raise ValueError(f"concatenate: the length of axis {join_axis} overflows int64")
    inputs.borders[kept] = total
    inputs.count = kept
    return total


cdef cnp.ndarray flattened(operand):
    """A view of rank 1, or a copy if the operand is strided."""
    cdef Located source
    cdef View dense
    if operand is EMPTY_LIST:
        return EMPTY_LIST
    dtype = locate(&source, operand)
    cdef Py_ssize_t size = count_elements(&source.view)
    if not source.view.strides:
        return ndarray_over(array_of(operand), source.view.data, dtype, 1, &size, NULL, False)
    owner = new_array(&dense, NDARRAY, dtype, source.view.ndim, source.view.lengths)
    transfer(&source.view, NULL, &dense, NULL, NULL, True)
    return ndarray_over(owner, dense.data, dtype, 1, &size, NULL, False)


@cython.final
@cython.internal
@cython.no_gc
@cython.freelist(2)
cdef class Stack:
    """The box that `stack` takes of each input."""

    cdef Inputs inputs
    cdef Pad pad
    cdef Alignment alignment
    cdef int sized  # `shape` has this many entries, or -1 if it is not given.
    cdef int64_t sizes[MAX_ENTRIES]
    cdef cnp.ndarray begins  # Of shape (inputs, rank), or None if all are 0.
    cdef bint is_unsigned
    cdef cnp.ndarray flips

    cdef int read_places(self, shape, align, begin, flip) except -1:
        """This may run Python code."""
        cdef Located first
        cdef Shape each
        alignment = ALIGNMENTS.get(align) if isinstance(align, str) else None
        if alignment is None:
            raise ValueError(f"stack: align = {align!r:.80} is not one of {list(ALIGNMENTS)}")
        self.alignment = alignment
        if begin is not None and self.alignment != AT_START:
            raise ValueError(f"stack: begin says where each box lies, so align = {align!r} cannot go with it")
        self.sized = -1 if shape is None else read_lengths(self.sizes, shape, "stack: ")
        if begin is None and flip is None:
            return 0
        self.inputs.locate_one(&first, 0)
        each.ndim = 2
        each.lengths[0] = self.inputs.count
        each.lengths[1] = first.view.ndim
        if flip is not None:
            self.flips = read_flips(flip, "stack: ", &each)
        if begin is not None:
            given = read_integer_array(begin, "stack: ", "begin")
            self.is_unsigned = cnp.PyArray_ISUNSIGNED(given)
            self.begins = own_broadcast(given, cnp.NPY_INT64, &each, "stack: ", "begin")
            if cnp.PyArray_SIZE(self.begins) == 1:  # Each box may bring its own nearer.
                self.begins = np.full((self.inputs.count, first.view.ndim), self.begins)
        return 0

    cdef int size_boxes(self) except -1:
        cdef Inputs inputs = self.inputs
        if self.sized >= 0 and self.sized != inputs.ndim:
            raise ValueError(f"stack: shape has {self.sized} entries, but each input has {inputs.ndim} axes")
        for axis in range(inputs.ndim):
            if self.sized < 0 or self.sizes[axis] == -1:
                self.sizes[axis] = inputs.longest[axis]
            elif self.sizes[axis] < 0:
                raise ValueError(
                    f"stack: shape[{axis}] = {self.sizes[axis]} must be 0 or more, or -1 for the longest"
                )
        self.sized = inputs.ndim
        for array in (self.begins, self.flips):
            if array is not None and cnp.PyArray_SIZE(array) not in (1, inputs.count * inputs.ndim):
                raise RuntimeError("stack: arrays[0] changed its rank during the call")
        return 0

    cdef int align_boxes(self) except -1:
        cdef Inputs inputs = self.inputs
        cdef cnp.npy_intp[2] shape = [inputs.count, inputs.ndim]
        self.begins = cnp.PyArray_EMPTY(2, shape, cnp.NPY_INT64, False)
        for axis in range(inputs.ndim):
            lengths = inputs.lengths_along(axis)
            for number in range(inputs.count):
                spare = value_of(lengths, number) - self.sizes[axis]
                # The C division rounds toward zero.
                (<int64_t*>self.begins.data)[number * inputs.ndim + axis] = (
                    spare if self.alignment == AT_END else spare // 2
                )
        self.alignment = AT_START
        return 0

    cdef int check_axis(self, int axis) except -1:
        """Check every box along one axis, and bring those that are far outside near."""
        cdef Inputs inputs = self.inputs
        cdef Padding padding = self.pad.padding
        cdef PerBox lengths = inputs.lengths_along(axis)
        cdef int64_t begin = 0, size = self.sizes[axis]
        cdef int64_t* begins = NULL if self.begins is None else <int64_t*>self.begins.data + axis
        if not begins and (padding == CONSTANT or inputs.shortest[axis] >= size):
            return 0
        for number in range(inputs.count):
            length = value_of(lengths, number)
            begin = begins[number * inputs.ndim] if begins else 0
            if padding == NO_PADDING and not 0 <= begin <= length - size:
                self.refuse_short(number)
            if length == 0 and size and repeats_values(padding):
                raise ValueError(
                    f"stack: arrays[{number}] is empty along axis {axis}, so only a constant can pad it"
                )
            if begins:
                begins[number * inputs.ndim] = near_begin(padding, begin, self.is_unsigned, size, 0, length)
        return 0

    cdef int refuse_short(self, Py_ssize_t number) except -1:
        box = shape_tuple(self.inputs.ndim, <Py_ssize_t*>self.sizes)
        start = "" if self.begins is None else f" and begins at {tuple(self.begins[number].tolist())}"
        raise ValueError(
            f"stack: arrays[{number}] has shape {self.inputs.shape_of(number)}, but its box has shape "
            f"{box}{start}: all must fill one shape, unless pad= says what goes in the rest"
        )

    cdef int list_boxes(self, Batch* batch, int join_axis) except -1:
        """Check the boxes of the located inputs, and fill in where they lie."""
        cdef int ndim = self.inputs.ndim
        self.size_boxes()
        if self.alignment != AT_START:
            self.align_boxes()
        self.inputs.list_arrays(batch)
        batch.first_numbering_axis = join_axis
        batch.borders = NULL
        batch.padding = self.pad.padding
        for i in range(ndim):
            self.check_axis(i)
            axis = &batch.axes[i]
            axis.length = for_all(<Py_ssize_t*>&self.sizes[i])
            axis.packed_axis = i + (i >= join_axis)
            if self.begins is not None:
                axis.begin = PerBox(<Py_ssize_t*>self.begins.data + i, ndim)
            axis.flips = flips_in(self.flips, i, ndim)
        return 0

    cdef bint fetch_lazy_inputs(self, const Batch* batch) except -1:
        """Replace each lazy input by the part that its box needs. Return whether there was one."""
        cdef bint fetched = False
        for number in range(self.inputs.count):
            operand = self.inputs.operands[number]
            lazy = None if cnp.PyArray_CheckExact(operand) else lazy_of(operand)
            if lazy is None:
                continue
            held, _, begins = fetch_boxes(lazy, batch, number, 1)
            if self.begins is None:
                self.begins = np.zeros((self.inputs.count, self.inputs.ndim), np.int64)
            self.inputs.operands[number] = held[0, ...]
            self.begins[number] = begins[0]
            fetched = True
        return fetched


cdef object apply_stack(arrays, axis, shape, align, begin, flip, pad, Arithmetic arithmetic, out):
    cdef Batch batch
    cdef Shape result
    cdef int64_t given_axis = read_one_integer(axis, "stack: ", "axis")
    cdef bint may_cut = shape is not None or begin is not None
    cdef Stack stack = Stack.__new__(Stack)
    stack.pad = read_pad(pad, "stack: ")
    stack.inputs = inputs = read_inputs(arrays, "stack: ", not may_cut)
    stack.read_places(shape, align, begin, flip)
    arithmetic = no_arithmetic if arithmetic is None else arithmetic
    target = None if out is None else as_target(out, inputs.operands[0])

    inputs.locate_all(arithmetic.dtype is not None)
    cdef int join_axis = place_axis(&result, given_axis, inputs.ndim + 1, "stack: ")
    wanted = arithmetic.result_dtype(<cnp.dtype>inputs.dtypes[0], inputs.kind, target)
    for dtype in inputs.dtypes:
        stack.pad.refuse_input_units(<cnp.dtype>dtype, wanted, arithmetic)
    stack.list_boxes(&batch, join_axis)
    cdef bint ran_python = stack.pad.cast_to(wanted)
    if (may_cut and stack.fetch_lazy_inputs(&batch)) or ran_python:
        stack.is_unsigned = False  # The begins have been brought near.
        inputs.locate_all(arithmetic.dtype is not None)
        wanted_now = arithmetic.result_dtype(<cnp.dtype>inputs.dtypes[0], inputs.kind, target)
        if not cnp.PyArray_EquivTypes(wanted_now, wanted):
            raise RuntimeError("stack: arrays[0] changed its dtype during the call")
        stack.list_boxes(&batch, join_axis)

    result.lengths[join_axis] = inputs.count
    for i in range(inputs.ndim):
        result.lengths[i + (i >= join_axis)] = stack.sizes[i]
    return write_join(&batch, inputs, inputs.kind, &result, stack.pad, arithmetic, target, out)
