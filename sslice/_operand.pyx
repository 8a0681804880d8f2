"""Any input or `out` as memory that the engine can read or write.

Reading an argument may run Python code, which may resize an array that was read before. So a call first
makes every Operand, with `as_operand` and `as_target`, and then has each `locate` its memory, which runs no
such code. An Operand has its own copy of the shape, and keeps the memory alive.
"""

cimport cython
from cpython.mem cimport PyMem_Free, PyMem_Realloc

from sslice._engine.dtypes cimport holds_objects, refuse_dtype
from sslice._indexing.index cimport MAX_RANK
from sslice._indexing.select cimport same_shape, shape_tuple
from sslice._interop cimport pytorch
from sslice._storage cimport NDARRAY, TENSOR, TORCH, Buffer, TensorBase, find_owner

import numpy as np

from sslice._interop import arrays

cnp.import_array()


@cython.final
@cython.no_gc
@cython.freelist(8)
cdef class Operand:
    """An array, with the kind of result that it gets. The public calls take one in place of its array."""

    def __dealloc__(self):
        if self.heap_axes:
            PyMem_Free(self.heap_axes)

    @property
    def shape(self):
        self.locate()
        return shape_tuple(self.view.ndim, self.view.lengths)

    def reshape(self, shape):
        """Return the same elements in another shape, to give a result of the same kind."""
        array = self.array.numpy() if isinstance(self.array, TensorBase) else arrays.as_array(self.array)
        return new_operand(self.given, array.reshape(shape), self.kind)

    cdef int locate(self) except -1:
        cdef cnp.ndarray array
        cdef TensorBase tensor
        if cnp.PyArray_CheckExact(self.array):
            array = <cnp.ndarray>self.array
        elif self.kind == TORCH:
            self.memory = array = pytorch.view_memory(self.array, self.is_out)
        elif self.is_lazy:
            return 0
        else:
            tensor = <TensorBase>self.array
            self.dtype, self.writable = tensor.dtype, tensor.is_writable()
            return self.set_view(tensor.data, tensor._shape.ndim, tensor._shape.lengths, NULL)
        self.dtype, self.writable = array.descr, cnp.PyArray_ISWRITEABLE(array)
        strides = NULL if cnp.PyArray_IS_C_CONTIGUOUS(array) else <Py_ssize_t*>array.strides
        return self.set_view(array.data, array.ndim, <Py_ssize_t*>array.shape, strides)

    cdef int set_view(self, char* data, int ndim, const Py_ssize_t* lengths, const Py_ssize_t* strides) except -1:
        cdef Py_ssize_t* axes = self.inline_axes
        if holds_objects(self.dtype):
            refuse_dtype(self.dtype)
        if ndim > INLINE_RANK:
            if ndim > MAX_RANK:
                raise ValueError(f"the array has rank {ndim}, past the limit of {MAX_RANK}")
            axes = <Py_ssize_t*>PyMem_Realloc(self.heap_axes, 2 * ndim * sizeof(Py_ssize_t))
            if not axes:
                raise MemoryError()
            self.heap_axes = axes
        for axis in range(ndim):
            axes[axis], axes[ndim + axis] = lengths[axis], strides[axis] if strides else 0
        self.view.data, self.view.itemsize, self.view.ndim = data, self.dtype.itemsize, ndim
        self.view.lengths, self.view.strides = axes, axes + ndim if strides else NULL
        return 0

    cdef Operand read_box(self, const Range* ranges, Range* within_box):
        """Read only the `ranges` of a lazy array, or all of it for NULL. This runs Python code.

        The box comes in ascending order, as h5py and zarr require. `within_box` gets the ranges that give
        its elements in the order asked for.
        """
        cdef Range chosen
        index, counts = [], []
        for axis in range(self.view.ndim):
            chosen = ranges[axis] if ranges else Range(0, self.view.lengths[axis], 1)
            step = chosen.step if chosen.count > 1 else 1
            last = chosen.start + (chosen.count - 1) * step
            index.append(slice(min(chosen.start, last), max(chosen.start, last) + 1, abs(step)))
            counts.append(chosen.count)
            within_box[axis] = Range(0, chosen.count, 1) if step > 0 else Range(chosen.count - 1, chosen.count, -1)
        array = np.empty(counts, self.dtype) if 0 in counts else arrays.as_array(self.array[tuple(index)])
        if list(array.shape) != counts:
            raise ValueError(f"asked for a box of shape {tuple(counts)}, the array gave shape {array.shape}")
        box = new_operand(self.given, array.astype(self.dtype, copy=False), self.kind)
        box.locate()
        return box

    cdef int check_fits(self, cnp.dtype dtype, int ndim, const Py_ssize_t* lengths) except -1:
        """Refuse an `out` that cannot take such a result. It must have been located."""
        if not same_shape(self.view.ndim, self.view.lengths, ndim, lengths):
            raise ValueError(f"out has shape {self.shape}, but the result has shape {shape_tuple(ndim, lengths)}")
        if self.dtype is not dtype and not cnp.PyArray_EquivTypes(self.dtype, dtype):
            raise TypeError(f"out has dtype {self.dtype}, but the result has dtype {dtype}")
        if not self.writable:
            raise ValueError("out is read-only")
        return 0

    cdef object mark_written(self):
        """Tell torch, if the memory is a tensor's under any wrappers. Return `out` as it was given."""
        if self.kind == TORCH:
            pytorch.mark_changed(self.array)
        else:
            owner = find_owner(self.array)
            base = cnp.get_array_base(owner) if cnp.PyArray_Check(owner) else None
            if base is not None and pytorch.is_tensor(base):
                pytorch.mark_changed(base)
        return self.given


cdef inline Operand new_operand(given, array, ArrayKind kind):
    cdef Operand operand = Operand.__new__(Operand)
    operand.given, operand.array, operand.kind = given, array, kind
    return operand


cdef inline Operand as_native(x):
    """An Operand for the arrays that need no conversion, and otherwise None."""
    if cnp.PyArray_CheckExact(x):
        return new_operand(x, x, NDARRAY)
    if isinstance(x, TensorBase):
        return new_operand(x, x, TENSOR)
    return new_operand(x, pytorch.as_plain(x), TORCH) if pytorch.is_tensor(x) else None


cdef Operand as_lazy(x):
    operand = new_operand(x, x, TENSOR)
    operand.is_lazy, operand.dtype = True, x.dtype
    cdef cnp.ndarray shape = np.array(x.shape, np.intp)
    operand.set_view(NULL, len(shape), <Py_ssize_t*>shape.data, NULL)
    return operand


cpdef Operand as_operand(x):
    """Take anything that `numpy.asarray` takes. Nothing is read yet of a lazy array."""
    operand = as_native(x)
    if operand is not None:
        return operand
    if type(x) is Operand:
        return <Operand>x
    if cnp.PyArray_Check(x):
        return new_operand(x, arrays.as_array(x), NDARRAY)
    return as_lazy(x) if arrays.is_lazy(x) else new_operand(x, arrays.as_array(x), TENSOR)


cdef Operand as_target(out, Operand source):
    """Take an `out` that a write would reach. `source` is the call's only input, or None."""
    target = as_native(out)
    if target is None:
        target = new_operand(out, arrays.as_shared_array(out), TENSOR)
    elif target.kind == TENSOR:
        refuse_indexed_copy((<TensorBase>out).buffer, source)
    target.is_out = True
    return target


cdef int refuse_indexed_copy(Buffer buffer, Operand source) except -1:
    """`out=t[0]` reads as a write to `t`. Only work in place on the copy is surely meant."""
    if buffer is not None and buffer.from_indexing and (source is None or find_owner(source.array) is not buffer):
        raise ValueError(
            "out is the copy that t[index] made, so the write would not reach t: use out=t.numpy()[index]. "
            "To write to the copy itself, pass its .numpy()"
        )
    return 0
