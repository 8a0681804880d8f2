"""Tensor: its methods, and the Python protocols that it follows."""

cimport cython
cimport numpy as cnp
from cpython.buffer cimport PyBUF_FORMAT, PyBUF_ND, PyObject_GetBuffer
from cpython.object cimport PyObject_RichCompare
from cpython.ref cimport Py_DECREF
from libc.stdint cimport int64_t

from sslice._calls.arithmetic cimport read_arithmetic, read_squaring
from sslice._calls.buffers cimport TensorBase, buffer_of, set_tensor_factory
from sslice._calls.copies cimport apply_index, apply_to_all
from sslice._calls.cropping cimport apply_crop
from sslice._calls.operands cimport Located, locate
from sslice._indexing.index cimport (
    MAX_ENTRIES,
    Index,
    read_basic,
    read_begin_and_size,
    read_lengths,
    read_masked,
)
from sslice._indexing.select cimport Shape, checked_size, shape_tuple
from sslice._interop.ndarray cimport ndarray_over

import operator

import numpy as np

from sslice._interop import arrays, dlpack

cnp.import_array()


@cython.final
@cython.no_gc
cdef class Tensor(TensorBase):
    """A shape, a dtype and one C-contiguous buffer.

    Parameters
    ----------
    data : ndarray, buffer, DLPack exporter on the CPU, nested lists or scalar
    dtype : dtype, optional
        Convert to this dtype, as `numpy.asarray` does.
    copy : bool, optional
        By default contiguous data is shared and anything else is copied. True always copies, and
        False raises ValueError where a copy is needed.

    Examples
    --------
    >>> Tensor([[1, 2, 3], [4, 5, 6]])[:, ::-2].tolist()
    [[3, 1], [6, 4]]
    """

    def __init__(self, data, dtype=None, *, copy=None):
        cdef Located source
        if dtype is not None or copy is not None or not is_ndarray_or_tensor(data):
            data, copy = arrays.convert(data.numpy() if type(data) is Tensor else data, dtype, copy)
        given = locate(&source, data)
        if source.view.strides and copy is False:
            raise ValueError("Tensor: data is not C-contiguous, so it cannot be wrapped with copy=False")
        if copy or source.view.strides != NULL:
            data = aligned_copy(data)
            given = locate(&source, data)
        buffer = buffer_of(data, source.writable)
        with cython.critical_section(self):
            if self.buffer is not None:  # a call on another thread may be reading it
                raise TypeError("a Tensor cannot be initialised twice")
            self.assign(buffer, source.view.data, given, source.view.ndim, source.view.lengths)

    @property
    def shape(self):
        return shape_tuple(self._shape.ndim, self._shape.lengths)

    @property
    def ndim(self):
        return self._shape.ndim

    def slice(self, begin, size=None, *, out=None):
        """Copy a box. See `sslice.slice`."""
        cdef Index index
        read_begin_and_size(&index, begin, size)
        return apply_index(self, &index, out)

    def strided_slice(
        self, begin, end, strides=None, begin_mask=0, end_mask=0, ellipsis_mask=0, new_axis_mask=0,
        shrink_axis_mask=0, *, out=None,
    ):
        """Copy what TensorFlow's StridedSlice selects. See `sslice.strided_slice`."""
        cdef Index index
        read_masked(
            &index, begin, end, strides, begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask
        )
        return apply_index(self, &index, out)

    def square(self, dtype=None, *, out=None):
        """Square each element into a new Tensor, or into `out`. See `sslice.square`."""
        return apply_to_all(self, read_squaring(dtype), out)

    def copy(self, dtype=None, *, scale=None, offset=None, clip=None, out=None):
        """Copy into a new Tensor or into `out`, and convert on the way. See `sslice.copy`."""
        return apply_to_all(self, read_arithmetic(dtype, scale, offset, clip), out)

    def crop(
        self, begin, size, axes=None, *, flip=None, pad=None, bounds=None, dtype=None, scale=None,
        offset=None, clip=None, out=None,
    ):
        """Copy boxes of one size from any number of places. See `sslice.crop`."""
        arithmetic = read_arithmetic(dtype, scale, offset, clip)
        return apply_crop(self, begin, size, axes, flip, pad, bounds, arithmetic, out)

    def __getitem__(self, key):
        cdef Index index
        read_basic(&index, key)
        result = <Tensor>apply_index(self, &index, None)
        result.buffer.from_indexing = True
        return result

    def __setitem__(self, key, value):
        raise TypeError(
            "a Tensor has no item assignment, since t[0][1] = value would write to a copy: "
            "use t.numpy()[...] = value"
        )

    def reshape(self, shape, *more):
        """Return a Tensor of another shape that shares this buffer. One length may be -1."""
        cdef int64_t lengths[MAX_ENTRIES]
        cdef int ndim = read_lengths(lengths, (shape, *more) if more else shape, "reshape: ")
        asked = shape_tuple(ndim, <Py_ssize_t*>lengths)
        cdef int free = asked.index(-1) if -1 in asked else -1
        if free >= 0:
            lengths[free] = 1
        cdef Py_ssize_t size = checked_size(ndim, lengths, self.dtype.itemsize, "reshape: ")
        if free >= 0 and size and self.size % size == 0:
            lengths[free] = self.size // size
        elif free >= 0 or size != self.size:
            raise ValueError(f"reshape: shape {asked} cannot hold the {self.size} elements of {self.shape}")
        return self.share(0, ndim, <Py_ssize_t*>lengths)

    cdef Tensor share(self, Py_ssize_t offset_bytes, int ndim, const Py_ssize_t* lengths):
        cdef Tensor part = Tensor.__new__(Tensor)
        part.assign(self.buffer, self.data + offset_bytes, self.dtype, ndim, lengths)
        return part

    cpdef cnp.ndarray numpy(self):
        """Return an ndarray that shares this buffer."""
        cdef Shape* shape = &self._shape
        writable = self.is_writable()
        return ndarray_over(self.buffer, self.data, self.dtype, shape.ndim, shape.lengths, NULL, writable)

    def tolist(self):
        """Return the elements as nested lists of Python scalars."""
        return self.numpy().tolist()

    def item(self):
        """Return the only element as a Python scalar."""
        return self.numpy().item()

    def __len__(self):
        if self._shape.ndim == 0:
            raise TypeError("a Tensor of rank 0 has no length")
        return self._shape.lengths[0]

    def __iter__(self):
        return self.rows(range(len(self)))

    def __reversed__(self):
        return self.rows(reversed(range(len(self))))

    cdef object rows(self, positions):
        """These share the buffer, so that a row can be `out`."""
        cdef Py_ssize_t row_bytes = self.nbytes // max(len(self), 1)
        return (self.share(i * row_bytes, self._shape.ndim - 1, &self._shape.lengths[1]) for i in positions)

    def __contains__(self, value):
        return value in self.numpy()

    def __bool__(self):
        return bool(self.numpy())

    cdef object scalar(self):
        if self.size != 1:
            raise TypeError(f"only a Tensor of one element converts to a number, not shape {self.shape}")
        return self.numpy().reshape(())

    def __int__(self):
        return int(self.scalar())

    def __float__(self):
        return float(self.scalar())

    def __complex__(self):
        return complex(self.scalar())

    def __index__(self):
        return operator.index(self.numpy())

    def __richcmp__(self, other, int comparison):
        return PyObject_RichCompare(self.numpy(), other, comparison)

    def __repr__(self):
        values = np.array2string(self.numpy(), separator=", ", prefix="Tensor(")
        return f"Tensor({values}, shape={self.shape}, dtype={self.dtype})"

    def __format__(self, str spec):
        return format(self.numpy(), spec) if spec else repr(self)

    def __getbuffer__(self, Py_buffer* buffer, int flags):
        if not flags & (PyBUF_ND | PyBUF_FORMAT):  # torch.asarray asks so, and reads any bytes as float32
            raise BufferError("a Tensor gives no buffer without its shape and dtype: pass t.numpy()")
        array = self.numpy()
        if flags & PyBUF_FORMAT and self.dtype.kind == b"V":
            arrays.check_buffer_format(array)
        PyObject_GetBuffer(array, buffer, flags)
        Py_DECREF(None)  # Cython's placeholder in buffer.obj, now overwritten

    def __array__(self, dtype=None, copy=None):
        return np.asarray(self.numpy(), dtype=dtype, copy=copy)

    def __dlpack__(self, *, stream=None, max_version=None, dl_device=None, copy=None):
        return dlpack.export(self.numpy(), aligned_copy, stream, max_version, dl_device, copy)

    def __dlpack_device__(self):
        return dlpack.CPU

    def __copy__(self):
        return apply_to_all(self, None, None)

    def __deepcopy__(self, memo):
        return apply_to_all(self, None, None)

    def __sizeof__(self):
        """Shared bytes count too: this Tensor keeps them alive, and Dask decides by it what to spill."""
        return object.__sizeof__(self) + self.nbytes


cdef inline bint is_ndarray_or_tensor(data) noexcept:
    return type(data) is Tensor or cnp.PyArray_CheckExact(data)


cdef object aligned_copy(array):
    return apply_to_all(array, None, None)


cdef TensorBase blank_tensor():
    return Tensor.__new__(Tensor)


set_tensor_factory(blank_tensor)
