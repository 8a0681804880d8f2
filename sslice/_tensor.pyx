"""Tensor, and the path that every operation takes: view the operands, allocate, transfer."""

cimport cython
from cpython.buffer cimport PyBUF_FORMAT, PyObject_GetBuffer
from cpython.object cimport PyObject_RichCompare, PyTypeObject
from cpython.ref cimport Py_DECREF, Py_INCREF
from libc.stdint cimport int64_t

from sslice._runtime cimport memory
from sslice._engine.dtypes cimport holds_objects, refuse_dtype, set_squaring
from sslice._engine.transfer cimport transfer
from sslice._indexing.index cimport MAX_ENTRIES, MAX_RANK, read_basic, read_box, read_lengths, read_masked
from sslice._indexing.select cimport Range, checked_size, same_shape, select, shape_tuple
from sslice._kernels.job cimport COPY, Action

import operator

import numpy as np

from sslice import _stored
from sslice._interop import arrays, dlpack

cnp.import_array()

cdef extern from "numpy/arrayobject.h":
    PyTypeObject PyArray_Type
    object PyArray_NewFromDescr(PyTypeObject*, cnp.dtype, int, const void*, void*, void*, int, void*)

cdef cnp.dtype BLANK_DTYPE = np.dtype(np.uint8)
cdef char* BLANK = b""


@cython.final
@cython.no_gc
@cython.freelist(16)
cdef class Tensor:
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

    def __cinit__(self):
        # Empty but valid, should __init__ never run.
        self.data, self.dtype, self._shape.ndim = BLANK, BLANK_DTYPE, 1
        memory.count_tensors(1)

    def __init__(self, data, dtype=None, *, copy=None):
        cdef View source, target
        if dtype is None and copy is None and is_operand(data):
            operand = data
        else:
            operand, copy = arrays.convert(data, dtype, copy)
        cdef cnp.dtype given = read_view(&source, operand)
        if source.strides and copy is False:
            raise ValueError("Tensor: data is not C-contiguous, so it cannot be wrapped with copy=False")
        with cython.critical_section(self):
            if self.data != BLANK or self.owner is not None:  # arrays may be pointing into our buffer
                raise TypeError("a Tensor cannot be initialised twice")
            if not copy and not source.strides:
                self.borrow(operand, source.ndim, source.lengths)
                return
            self.allocate(source.ndim, source.lengths, given)
        self.show(&target)
        transfer(&source, NULL, &target, Action(COPY, 0, 0), True)

    def __dealloc__(self):
        memory.count_tensors(-1)
        if self.owner is None and self.data != BLANK:
            memory.release(self.data, self.nbytes)

    cdef int allocate(self, int ndim, const Py_ssize_t* lengths, cnp.dtype dtype) except -1:
        cdef Py_ssize_t nbytes = dtype.itemsize
        for axis in range(ndim):
            nbytes *= lengths[axis]
        self.data, self.writable = memory.allocate(nbytes), True
        self.describe(ndim, lengths, dtype)
        return 0

    cdef int borrow(self, operand, int ndim, const Py_ssize_t* lengths) except -1:
        cdef View view
        self.describe(ndim, lengths, read_view(&view, operand))
        self.data, self.writable = view.data, is_writable(operand)
        # Python frees tuples without recursing, so a long chain of wrappers cannot overflow the stack.
        borrowed = type(operand) is Tensor and (<Tensor>operand).owner is not None
        self.owner = (<Tensor>operand).owner if borrowed else (operand,)
        return 0

    cdef void describe(self, int ndim, const Py_ssize_t* lengths, cnp.dtype dtype) noexcept:
        cdef Py_ssize_t size = 1
        for axis in range(ndim):
            self._shape.lengths[axis] = lengths[axis]
            size *= lengths[axis]
        self._shape.ndim, self.dtype, self.size, self.nbytes = ndim, dtype, size, size * dtype.itemsize

    cdef void show(self, View* view) noexcept:
        view.data, view.itemsize = self.data, self.dtype.itemsize
        view.ndim, view.lengths, view.strides = self._shape.ndim, &self._shape.lengths[0], NULL

    @property
    def shape(self):
        return shape_tuple(self._shape.ndim, self._shape.lengths)

    @property
    def ndim(self):
        return self._shape.ndim

    def slice(self, begin, size=None, *, out=None):
        """Copy a box. See `sslice.slice`."""
        cdef Index index
        read_box(&index, begin, size)
        return take(self, &index, out)

    def strided_slice(
        self, begin, end, strides=None, begin_mask=0, end_mask=0, ellipsis_mask=0, new_axis_mask=0,
        shrink_axis_mask=0, *, out=None,
    ):
        """Copy what TensorFlow's StridedSlice selects. See `sslice.strided_slice`."""
        cdef Index index
        read_masked(
            &index, begin, end, strides, begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask
        )
        return take(self, &index, out)

    def square(self, *, out=None):
        """Square each element into a new Tensor, or into `out`. See `sslice.square`."""
        return take_all(self, True, out)

    def __getitem__(self, key):
        cdef Index index
        read_basic(&index, key)
        return take(self, &index, None)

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
        cdef Py_ssize_t size = checked_size(ndim, lengths, self.dtype.itemsize, "reshape")
        if free >= 0 and size and self.size % size == 0:
            lengths[free] = self.size // size
        elif free >= 0 or size != self.size:
            raise ValueError(f"reshape: shape {asked} cannot hold the {self.size} elements of {self.shape}")
        cdef Tensor result = Tensor.__new__(Tensor)
        result.borrow(self, ndim, <Py_ssize_t*>lengths)
        return result

    cpdef cnp.ndarray numpy(self):
        """Return an ndarray that shares this buffer."""
        cdef int flags = cnp.NPY_ARRAY_WRITEABLE if self.writable else 0
        Py_INCREF(self.dtype)  # both calls steal a reference
        array = PyArray_NewFromDescr(
            &PyArray_Type, self.dtype, self._shape.ndim, self._shape.lengths, NULL, self.data, flags, NULL
        )
        Py_INCREF(self)
        cnp.PyArray_SetBaseObject(<cnp.ndarray>array, self)
        return <cnp.ndarray>array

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
        return map(self.__getitem__, range(len(self)))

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
        array = self.numpy()
        if flags & PyBUF_FORMAT and self.dtype.kind == b"V":
            arrays.check_buffer_format(array)
        PyObject_GetBuffer(array, buffer, flags)
        Py_DECREF(None)  # Cython's placeholder in buffer.obj, now overwritten

    def __array__(self, dtype=None, copy=None):
        return np.asarray(self.numpy(), dtype=dtype, copy=copy)

    def __dlpack__(self, *, stream=None, max_version=None, dl_device=None, copy=None):
        return dlpack.export(self, stream, max_version, dl_device, copy)

    def __dlpack_device__(self):
        return dlpack.CPU

    def __copy__(self):
        return take_all(self, False, None)

    def __deepcopy__(self, memo):
        return take_all(self, False, None)

    def __reduce__(self):
        return _stored.reduce_tensor(self)


cdef inline bint is_operand(x) noexcept:
    return type(x) is Tensor or cnp.PyArray_CheckExact(x)


cdef inline bint is_writable(operand) noexcept:
    if type(operand) is Tensor:
        return (<Tensor>operand).writable
    return cnp.PyArray_ISWRITEABLE(<cnp.ndarray>operand)


cdef object as_operand(x):
    """A Tensor or a plain ndarray. This may run any Python code, so it comes before every read_view."""
    return x if is_operand(x) else arrays.as_array(x)


cdef object as_target(out):
    return out if out is None or is_operand(out) else arrays.as_target(out)


cdef cnp.dtype read_view(View* view, operand):
    if type(operand) is Tensor:
        (<Tensor>operand).show(view)
        return (<Tensor>operand).dtype
    cdef cnp.ndarray array = <cnp.ndarray>operand
    cdef cnp.dtype dtype = array.descr
    if holds_objects(dtype):
        refuse_dtype(dtype)
    if array.ndim > MAX_RANK:
        raise ValueError(f"the array has rank {array.ndim}, past the limit of {MAX_RANK}")
    view.data, view.itemsize = array.data, dtype.itemsize
    view.ndim, view.lengths = array.ndim, <Py_ssize_t*>array.shape
    view.strides = NULL if cnp.PyArray_IS_C_CONTIGUOUS(array) else <Py_ssize_t*>array.strides
    return dtype


cdef object produce(
    const View* source, cnp.dtype dtype, const Selection* selection, bint squared, target, out
):
    """Fill `target`, which is `as_target(out)`, or else a new Tensor. No selection means everything."""
    cdef int ndim = source.ndim
    cdef const Py_ssize_t* lengths = source.lengths
    cdef const Range* ranges = NULL
    if selection:
        ndim = selection.shape.ndim
        lengths = &selection.shape.lengths[0]
        ranges = &selection.ranges[0]
    cdef Action action = Action(COPY, 0, 0)
    if squared:
        set_squaring(&action, dtype)
    cdef cnp.dtype wanted = cnp.PyArray_DescrNewByteorder(dtype, b"=") if action.swap_in else dtype
    cdef View view
    cdef Tensor result
    if out is None:
        result = Tensor.__new__(Tensor)
        result.allocate(ndim, lengths, wanted)
        result.show(&view)
        transfer(source, ranges, &view, action, True)
        return result

    cdef cnp.dtype given = read_view(&view, target)
    if not same_shape(view.ndim, view.lengths, ndim, lengths):
        shape = shape_tuple(ndim, lengths)
        raise ValueError(f"out has shape {target.shape}, but the result has shape {shape}")
    if given is not wanted and not cnp.PyArray_EquivTypes(given, wanted):
        if not cnp.PyArray_EquivTypes(given, dtype):
            raise TypeError(f"out has dtype {given}, but the result has dtype {wanted}")
        action.swap_out = action.swap_in
    if not is_writable(target):
        raise ValueError("out is read-only")
    transfer(source, ranges, &view, action, False)
    return out


cdef object take(x, const Index* index, out):
    cdef View source
    cdef Selection selection
    operand, target = as_operand(x), as_target(out)
    dtype = read_view(&source, operand)
    select(&selection, index, source.ndim, source.lengths)
    return produce(&source, dtype, &selection, False, target, out)


cdef object take_all(x, bint squared, out):
    cdef View source
    operand, target = as_operand(x), as_target(out)
    return produce(&source, read_view(&source, operand), NULL, squared, target, out)
