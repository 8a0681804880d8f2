# The path of `stack` and `concatenate`: read the operands, check every one, then write.

cimport cython
cimport numpy as cnp
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from cpython.sequence cimport PySequence_Check
from libc.stdint cimport int64_t

from sslice._apply cimport close_result, describe_result, open_result
from sslice._conversion cimport Arithmetic, Recipe, no_arithmetic
from sslice._engine.join cimport Part, join
from sslice._engine.loop cimport View, count_elements, list_strides
from sslice._engine.overlap cimport views_overlap
from sslice._engine.transfer cimport transfer
from sslice._indexing.index cimport MAX_RANK, read_one_integer
from sslice._indexing.select cimport Shape, checked_size
from sslice._interop.ndarray cimport ndarray_over
from sslice._operand cimport Located, array_of, as_loaded_input, as_target, locate
from sslice._storage cimport NDARRAY, ArrayKind, new_result

from numpy.exceptions import AxisError

cnp.import_array()

cdef extern from *:
    bint add_overflows "__builtin_add_overflow"(Py_ssize_t, Py_ssize_t, Py_ssize_t* total)


@cython.final
@cython.internal
@cython.no_gc
@cython.freelist(4)
cdef class InputDtype:
    """One of the dtypes in a join, and how it becomes the result's."""

    cdef cnp.dtype dtype
    cdef Recipe recipe


@cython.final
@cython.internal
@cython.no_gc
@cython.freelist(4)
cdef class Join:
    """The inputs of one call, as the parts that the engine takes."""

    cdef str name
    cdef bint stacked
    cdef bint converts  # so the inputs may differ in dtype
    cdef list operands
    cdef list dtypes
    cdef int axis
    cdef Shape* shape  # of the result
    cdef Part* parts  # of the inputs that are not empty along the axis, followed by room for their strides
    cdef Py_ssize_t count

    cdef inline int place_axis(self, int64_t axis, int ndim) except -1:
        if ndim > MAX_RANK:
            raise ValueError(f"{self.name}: the result's rank is past the limit of {MAX_RANK}")
        if not -ndim <= axis < ndim:
            raise AxisError(f"{self.name}: axis {axis} is out of range for a result of rank {ndim}")
        self.shape.ndim, self.axis = ndim, axis + ndim if axis < 0 else axis
        return 0

    cdef inline bint list_parts(self, const View* target) except -1:
        """Locate and check every input. Return whether one overlaps `target`, which may be NULL."""
        cdef Py_ssize_t inputs = len(self.operands), total = 0, length
        cdef int ndim = self.shape.ndim
        cdef Located source
        cdef InputDtype entry = None
        cdef bint overlapped = False
        self.parts = <Part*>PyMem_Malloc(inputs * (sizeof(Part) + ndim * sizeof(Py_ssize_t)))
        if not self.parts:
            raise MemoryError()
        cdef Py_ssize_t* strides = <Py_ssize_t*>(self.parts + inputs)
        for number in range(inputs):
            dtype = locate(&source, self.operands[number])
            if entry is None or dtype is not entry.dtype:
                entry = self.find_dtype(dtype, number)
            length = self.fit_shape(&source.view, number, strides)
            overlapped = overlapped or (target != NULL and views_overlap(&source.view, target))
            self.parts[self.count] = Part(
                source.view.data, strides, dtype.itemsize, total, length, &entry.recipe.finish, NULL
            )
            if add_overflows(total, length, &total):
                raise ValueError(f"{self.name}: the length of axis {self.axis} overflows int64")
            self.count += length != 0
            strides += ndim
        self.shape.lengths[self.axis] = total
        return overlapped

    cdef inline Py_ssize_t fit_shape(
        self, const View* view, Py_ssize_t number, Py_ssize_t* strides
    ) except -1:
        """Fill in an input's strides along the result's axes, and return its length along the joined one."""
        if view.ndim + self.stacked != self.shape.ndim:
            self.refuse_shape(number)
        list_strides(strides, view)
        for own in range(view.ndim - 1, -1, -1):
            axis = own + (self.stacked and own >= self.axis)
            strides[axis] = strides[own]
            if number == 0:
                self.shape.lengths[axis] = view.lengths[own]
            elif axis != self.axis and self.shape.lengths[axis] != view.lengths[own]:
                self.refuse_shape(number)
        if not self.stacked:
            return view.lengths[self.axis]
        strides[self.axis] = 0
        return 1

    cdef int refuse_shape(self, Py_ssize_t number) except -1:
        rule = "all must have one shape" if self.stacked else f"they may differ only along axis {self.axis}"
        raise ValueError(
            f"{self.name}: arrays[{number}] has shape {self.operands[number].shape}, but arrays[0] has shape "
            f"{self.operands[0].shape}: {rule}"
        )

    cdef InputDtype find_dtype(self, cnp.dtype dtype, Py_ssize_t number):
        cdef InputDtype entry
        for entry in self.dtypes:
            if cnp.PyArray_EquivTypes(entry.dtype, dtype):
                return entry
        if self.dtypes and not self.converts:
            first = (<InputDtype>self.dtypes[0]).dtype
            if not cnp.PyArray_EquivTypes(cnp.PyArray_DescrNewByteorder(dtype, b"S"), first):
                raise TypeError(
                    f"{self.name}: arrays[{number}] has dtype {dtype}, but arrays[0] has dtype {first}. "
                    "Nothing is promoted: pass dtype="
                )
        entry = InputDtype.__new__(InputDtype)
        entry.dtype = dtype
        self.dtypes.append(entry)
        return entry

    cdef inline object write(self, ArrayKind kind, Arithmetic arithmetic, target, out):
        cdef Located filled
        cdef InputDtype entry
        self.dtypes, self.converts = [], arithmetic.dtype is not None
        if target is not None:
            locate(&filled, target)
        overlapped = self.list_parts(NULL if target is None else &filled.view)
        wanted = arithmetic.result_dtype((<InputDtype>self.dtypes[0]).dtype, kind, target)
        checked_size(self.shape.ndim, <int64_t*>self.shape.lengths, wanted.itemsize, self.name)
        describe_result(&filled, target, wanted, self.shape)
        for entry in self.dtypes:
            arithmetic.write_recipe(&entry.recipe, entry.dtype, wanted, &filled.view)
        result = open_result(&filled.view, kind, wanted, target, overlapped)
        join(self.parts, self.count, self.axis, &filled.view)
        return close_result(result, target, out)


cdef inline list read_inputs(arrays, str name):
    if not PySequence_Check(arrays):
        raise TypeError(f"{name}: arrays must be a sequence, such as a list, not {type(arrays).__name__}")
    cdef list operands = list(arrays)
    if not operands:
        raise ValueError(f"{name}: arrays is empty, so the result has no shape")
    for i in range(len(operands)):
        if not cnp.PyArray_CheckExact(operands[i]):
            operands[i] = as_loaded_input(operands[i])
    return operands


cdef cnp.ndarray flattened(operand):
    """A view of rank 1, or a copy if the operand is strided."""
    cdef Located source
    cdef View dense
    dtype = locate(&source, operand)
    cdef Py_ssize_t size = count_elements(&source.view)
    if not source.view.strides:
        return ndarray_over(array_of(operand), source.view.data, dtype, 1, &size, NULL, False)
    owner = new_result(&dense, NDARRAY, dtype, source.view.ndim, source.view.lengths)
    transfer(&source.view, NULL, &dense, NULL, True)
    return ndarray_over(owner, dense.data, dtype, 1, &size, NULL, False)


cdef object apply_join(arrays, axis, bint stacked, Arithmetic arithmetic, out):
    cdef Join call = Join.__new__(Join)
    cdef Located first
    cdef Shape shape
    cdef bint flatten = axis is None and not stacked
    cdef const char* prefix = b"stack: " if stacked else b"concatenate: "
    cdef int64_t given_axis = 0 if flatten else read_one_integer(axis, prefix, "axis")
    call.name, call.stacked, call.shape = "stack" if stacked else "concatenate", stacked, &shape
    call.operands = read_inputs(arrays, call.name)
    target = None if out is None else as_target(out, call.operands[0])
    locate(&first, call.operands[0])
    if flatten:
        call.operands = [flattened(operand) for operand in call.operands]
    call.place_axis(given_axis, 1 if flatten else first.view.ndim + stacked)
    try:
        return call.write(first.kind, arithmetic or no_arithmetic, target, out)
    finally:
        PyMem_Free(call.parts)
