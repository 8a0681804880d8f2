"""Any input or `out` as memory that the engine can read or write.

An operand is a plain ndarray, a Tensor or a ForeignArray, and keeps its memory alive. Making one may run
Python code, which may resize an array that was read before. So a call first makes every operand, with
`as_operand` and `as_target`, and only then has `locate` find their memory, which runs no such code.
"""

cimport cython
from libc.stdint cimport int64_t

from sslice._calls.buffers cimport NDARRAY, TENSOR, TORCH, TensorBase, find_owner
from sslice._engine.finishing cimport holds_objects, refuse_dtype
from sslice._indexing.index cimport read_plain_integers
from sslice._interop cimport lists, pytorch

import numpy as np

from sslice._calls.lazy import as_lazy
from sslice._interop import arrays

cnp.import_array()


@cython.final
@cython.no_gc
@cython.freelist(8)
cdef class ForeignArray:
    """A torch tensor or a lazy array."""

    cdef object source  # The plain torch tensor, or the Lazy.
    cdef cnp.ndarray array  # Its memory. For a lazy array, this is a blank with its shape and dtype.
    cdef ArrayKind kind
    cdef bint is_out

    @property
    def shape(self):
        return (<object>self.memory()).shape

    cdef cnp.ndarray memory(self):
        if self.kind == TORCH:  # It may have been resized since the last look.
            self.array = pytorch.view_memory(self.source, self.is_out)
        return self.array


cdef ForeignArray foreign_array(ArrayKind kind, cnp.ndarray array, source):
    cdef ForeignArray foreign = ForeignArray.__new__(ForeignArray)
    foreign.kind = kind
    foreign.array = array
    foreign.source = source
    return foreign


cdef object as_operand(x):
    """Take anything that `numpy.asarray` takes. Nothing is read yet of a lazy array."""
    if cnp.PyArray_CheckExact(x) or isinstance(x, TensorBase):
        return x
    if pytorch.is_tensor(x):
        return foreign_array(TORCH, None, pytorch.as_plain(x))
    if type(x) is list or type(x) is tuple:
        return read_list(x)
    lazy = as_lazy(x)
    if lazy is None:
        return arrays.as_array(x)
    return foreign_array(NDARRAY, np.broadcast_to(np.empty((), lazy.dtype), lazy.shape), lazy)


cdef cnp.ndarray read_list(values):
    """A flat list of ints, as a sentence's tokens are, is read in a tenth of NumPy's time."""
    cdef cnp.npy_intp count = len(values)
    cdef cnp.ndarray integers
    if count and type(values[0]) is int:
        integers = cnp.PyArray_EMPTY(1, &count, cnp.NPY_INT64, False)
        if read_plain_integers(<int64_t*>integers.data, count, values) == count:
            return integers
    try:
        array = lists.read_if_plain(values)
        return arrays.as_array(values) if array is None else array
    except ValueError as error:
        if "inhomogeneous" not in str(error):
            raise
    raise ValueError(
        "a list whose items differ in shape is no array: to pad arrays of unequal shapes into one batch, "
        "use sslice.stack(arrays, pad=...)"
    )


cdef object lazy_of(operand):
    """The Lazy that an operand stands for, or None if it is in memory."""
    is_lazy = type(operand) is ForeignArray and (<ForeignArray>operand).kind != TORCH
    return (<ForeignArray>operand).source if is_lazy else None


cdef object as_loaded(operand):
    """The operand, with all of it read if it is lazy."""
    lazy = lazy_of(operand)
    return operand if lazy is None else lazy.read((slice(None),) * len(lazy.shape))


cdef object as_target(out, source):
    """Take an `out` that a write would reach. `source` is the operand of the call's only input, or None."""
    if cnp.PyArray_CheckExact(out):
        return out
    if isinstance(out, TensorBase):
        # `out=t[0]` reads as a write to `t`. Only work in place on that copy is surely meant.
        buffer = (<TensorBase>out).buffer
        if buffer is not None and buffer.from_indexing and find_owner(array_of(source)) is not buffer:
            raise ValueError(
                "out is the copy that t[index] made, so the write would not reach t: use "
                "out=t.numpy()[index]. To write to the copy itself, pass its .numpy()"
            )
        return out
    if not pytorch.is_tensor(out):
        return arrays.as_shared_array(out)
    target = foreign_array(TORCH, None, pytorch.as_plain(out))
    target.is_out = True
    return target


cdef object array_of(operand):
    """The ndarray or the Tensor that holds a located operand's elements."""
    return (<ForeignArray>operand).array if type(operand) is ForeignArray else operand


cdef cnp.dtype locate(Located* located, operand):
    """Find an operand's memory, take a copy of its shape, and return its dtype."""
    located.is_lazy = False
    if cnp.PyArray_CheckExact(operand):
        located.kind = NDARRAY
        return locate_ndarray(located, <cnp.ndarray>operand)
    if type(operand) is ForeignArray:
        located.kind = (<ForeignArray>operand).kind
        located.is_lazy = located.kind != TORCH
        return locate_ndarray(located, (<ForeignArray>operand).memory())
    tensor = <TensorBase>operand
    located.kind = TENSOR
    located.writable = tensor.is_writable()
    set_view(located, tensor.data, tensor.dtype.itemsize, tensor._shape.ndim, tensor._shape.lengths, NULL)
    return tensor.dtype


cdef inline cnp.dtype locate_ndarray(Located* located, cnp.ndarray array):
    cdef cnp.dtype dtype = array.descr
    if holds_objects(dtype):
        refuse_dtype(dtype)
    if array.ndim > MAX_RANK:
        raise ValueError(f"the array has rank {array.ndim}, past the limit of {MAX_RANK}")
    located.writable = cnp.PyArray_ISWRITEABLE(array)
    strides = NULL if cnp.PyArray_IS_C_CONTIGUOUS(array) else <Py_ssize_t*>array.strides
    set_view(located, array.data, dtype.itemsize, array.ndim, <Py_ssize_t*>array.shape, strides)
    return dtype


cdef inline void set_view(
    Located* located, char* data, Py_ssize_t itemsize, int ndim, const Py_ssize_t* lengths,
    const Py_ssize_t* strides,
) noexcept:
    cdef Py_ssize_t* axes = located.axes
    for axis in range(ndim):
        axes[axis] = lengths[axis]
        if strides:
            axes[ndim + axis] = strides[axis]
    located.view = View(data, ndim, axes, NULL, itemsize)
    if strides:
        located.view.strides = axes + ndim


cdef int mark_written(target) except -1:
    """Tell torch of a write to a tensor's memory, under whatever ndarrays and Tensors wrap it."""
    if type(target) is ForeignArray:
        return pytorch.mark_changed((<ForeignArray>target).source)
    owner = find_owner(target)
    base = cnp.get_array_base(owner) if cnp.PyArray_Check(owner) else None
    return pytorch.mark_changed(base) if base is not None and pytorch.is_tensor(base) else 0
