"""Any input or `out` as memory that the engine can read or write.

An operand is a plain ndarray, a Tensor or a ForeignArray, and keeps its memory alive. Making one may run
Python code, which may resize an array that was read before. So a call first makes every operand, with
`as_operand` and `as_target`, and only then has `locate` find their memory, which runs no such code.
"""

cimport cython

from sslice._engine.dtypes cimport holds_objects, refuse_dtype
from sslice._indexing.select cimport same_shape, shape_tuple
from sslice._interop cimport pytorch
from sslice._storage cimport NDARRAY, TENSOR, TORCH, TensorBase, find_owner

import numpy as np

from sslice._interop import arrays

cnp.import_array()


@cython.final
@cython.no_gc
@cython.freelist(8)
cdef class ForeignArray:
    """Any other array, with the kind of result that it gets."""

    cdef object source  # a plain torch tensor to view, a lazy array to read, or None
    cdef cnp.ndarray array  # its memory; for a lazy array, a blank with its shape and dtype
    cdef ArrayKind kind
    cdef bint is_out

    @property
    def shape(self):
        return (<object>self.memory()).shape

    cdef inline bint is_lazy(self) noexcept:
        return self.source is not None and self.kind != TORCH

    cdef cnp.ndarray memory(self):
        if self.kind == TORCH:  # afresh, since it may have been resized
            self.array = pytorch.view_memory(self.source, self.is_out)
        return self.array


cdef ForeignArray foreign_array(ArrayKind kind, cnp.ndarray array, source=None):
    cdef ForeignArray foreign = ForeignArray.__new__(ForeignArray)
    foreign.kind, foreign.array, foreign.source = kind, array, source
    return foreign


cdef object as_operand(x):
    """Take anything that `numpy.asarray` takes. Nothing is read yet of a lazy array."""
    if cnp.PyArray_CheckExact(x) or isinstance(x, TensorBase):
        return x
    if pytorch.is_tensor(x):
        return foreign_array(TORCH, None, pytorch.as_plain(x))
    if cnp.PyArray_Check(x):
        return arrays.as_array(x)
    if arrays.is_lazy(x):
        return foreign_array(TENSOR, np.broadcast_to(np.empty((), x.dtype), x.shape), x)
    return foreign_array(TENSOR, arrays.as_array(x))


cdef object as_loaded_input(x):
    """`as_operand`, with all of a lazy array read."""
    cdef Range unused[MAX_RANK]
    operand = as_operand(x)
    if type(operand) is ForeignArray and (<ForeignArray>operand).is_lazy():
        return read_box(operand, NULL, unused)
    return operand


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
        located.kind, located.is_lazy = (<ForeignArray>operand).kind, (<ForeignArray>operand).is_lazy()
        return locate_ndarray(located, (<ForeignArray>operand).memory())
    tensor = <TensorBase>operand
    located.kind, located.writable = TENSOR, tensor.is_writable()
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
    located.view.data, located.view.itemsize, located.view.ndim = data, itemsize, ndim
    located.view.lengths, located.view.strides = axes, axes + ndim if strides else NULL


cdef object read_box(operand, const Range* ranges, Range* within_box):
    """Read only the `ranges` of a lazy operand, or all of it for NULL. Return the box as an operand.

    The box is read in ascending order, as h5py and zarr require. `within_box` gets the ranges that give its
    elements in the order asked for. This runs Python code.
    """
    lazy = <ForeignArray>operand
    cdef Range chosen
    index, counts = [], []
    for axis in range(lazy.array.ndim):
        chosen = ranges[axis] if ranges else Range(0, lazy.array.shape[axis], 1)
        first, count, step = chosen.start, chosen.count, chosen.step if chosen.count > 1 else 1
        last = first + (count - 1) * step
        index.append(slice(min(first, last), max(first, last) + 1, abs(step)))
        counts.append(count)
        within_box[axis] = Range(0, count, 1) if step > 0 else Range(count - 1, count, -1)
    dtype = lazy.array.descr
    box = np.empty(counts, dtype) if 0 in counts else arrays.as_array(lazy.source[tuple(index)])
    if list(box.shape) != counts:
        raise ValueError(f"asked for a box of shape {tuple(counts)}, the array gave shape {box.shape}")
    return foreign_array(lazy.kind, box.astype(dtype, copy=False))


cdef int check_target(
    const Located* target, cnp.dtype given, cnp.dtype dtype, int ndim, const Py_ssize_t* lengths
) except -1:
    """Refuse an `out`, whose dtype is `given`, that cannot take a result of this dtype and shape."""
    if not same_shape(target.view.ndim, target.view.lengths, ndim, lengths):
        shape = shape_tuple(target.view.ndim, target.view.lengths)
        raise ValueError(f"out has shape {shape}, but the result has shape {shape_tuple(ndim, lengths)}")
    if given is not dtype and not cnp.PyArray_EquivTypes(given, dtype):
        raise TypeError(
            f"out has dtype {given}, but the result has dtype {dtype}. Nothing converts unasked: "
            "pass dtype= to copy, square, crop, stack or concatenate"
        )
    if not target.writable:
        raise ValueError("out is read-only")
    return 0


cdef int mark_written(target) except -1:
    """Tell torch of a write to a tensor's memory, under whatever ndarrays and Tensors wrap it."""
    if type(target) is ForeignArray:
        return pytorch.mark_changed((<ForeignArray>target).source)
    owner = find_owner(target)
    base = cnp.get_array_base(owner) if cnp.PyArray_Check(owner) else None
    return pytorch.mark_changed(base) if base is not None and pytorch.is_tensor(base) else 0
