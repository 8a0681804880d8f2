"""Who owns memory, and how new memory becomes a Tensor, an ndarray or a torch tensor."""

cimport cython
from cpython.buffer cimport PyBuffer_FillInfo
from cpython.memoryview cimport PyMemoryView_Check
from cpython.pyport cimport PY_SSIZE_T_MAX

from sslice._interop cimport pytorch
from sslice._interop.ndarray cimport ndarray_over
from sslice._kernels.checks cimport multiply_overflows
from sslice._runtime cimport memory

import numpy as np

cnp.import_array()

cdef cnp.dtype BLANK_DTYPE = np.dtype(np.uint8)
cdef char* NO_BYTES = b""
cdef TensorFactory blank_tensor


@cython.final
@cython.no_gc
@cython.freelist(16)
cdef class Buffer:
    """Keeps memory alive for the Tensors, ndarrays and torch tensors that lie in it."""

    def __dealloc__(self):
        if self.data:
            memory.release(self.data, self.nbytes)

    def __getbuffer__(self, Py_buffer* buffer, int flags):
        # NumPy asks an array's base for a writable buffer before it lets `flags.writeable` be set again.
        PyBuffer_FillInfo(buffer, self, NO_BYTES, 0, not self.writable, flags)


@cython.no_gc
@cython.freelist(16)
cdef class TensorBase:
    """A Tensor's fields, apart from its methods, so that the code below those can read and make one."""

    def __cinit__(self):
        # Empty but valid, should __init__ never run.
        self.data, self.dtype, self._shape.ndim = NO_BYTES, BLANK_DTYPE, 1
        memory.count_tensors(1)

    def __dealloc__(self):
        memory.count_tensors(-1)


cdef void set_tensor_factory(TensorFactory factory) noexcept:
    global blank_tensor
    blank_tensor = factory


cdef object find_owner(array):
    """Look through the views of an ndarray or a Tensor for the Buffer or the ndarray that they all need."""
    while True:
        if cnp.PyArray_Check(array):
            if cnp.PyArray_CHKFLAGS(array, cnp.NPY_ARRAY_OWNDATA):
                return array
            base = cnp.get_array_base(array)
            if PyMemoryView_Check(base):
                base = base.obj
            if type(base) is not Buffer and not cnp.PyArray_Check(base):
                return array
            array = base
        elif isinstance(array, TensorBase):
            array = (<TensorBase>array).buffer
        elif type(array) is Buffer and (<Buffer>array).lender is not None:
            return (<Buffer>array).lender[0]
        else:
            return array


cdef Buffer buffer_of(array, bint writable):
    """Hold the owner of an array's memory, and none of the wrappers on the way to it."""
    owner = find_owner(array)
    if type(owner) is Buffer and writable:
        return <Buffer>owner
    cdef Buffer buffer = Buffer.__new__(Buffer)
    # Python frees tuples without recursing, so a chain that we cannot see through cannot overflow the stack.
    buffer.lender, buffer.writable = (owner,), writable
    return buffer


cdef object new_array(View* view, ArrayKind kind, cnp.dtype dtype, int ndim, const Py_ssize_t* lengths):
    """Return an array to fill through `view`, which points at `lengths`. The rank is at most MAX_RANK."""
    cdef Py_ssize_t nbytes = dtype.itemsize
    for axis in range(ndim):
        if multiply_overflows(nbytes, lengths[axis], &nbytes):
            raise MemoryError(f"cannot allocate over {PY_SSIZE_T_MAX:,} bytes for the result")
    cdef Buffer buffer = Buffer.__new__(Buffer)
    buffer.nbytes = nbytes
    buffer.writable = True
    buffer.data = memory.allocate(nbytes)
    view[0] = View(buffer.data, ndim, lengths, NULL, dtype.itemsize)
    if kind == NDARRAY:
        return ndarray_over(buffer, buffer.data, dtype, ndim, lengths, NULL, True)
    if kind == TORCH:
        return pytorch.tensor_over(buffer, buffer.data, dtype, ndim, lengths)
    tensor = blank_tensor()
    tensor.assign(buffer, buffer.data, dtype, ndim, lengths)
    return tensor
