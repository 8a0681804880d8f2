"""Read and make torch tensors without importing torch, through DLPack's C exchange API if it has that."""

cimport cython
from cpython.object cimport Py_TYPE, PyObject, PyObject_TypeCheck, PyTypeObject
from cpython.pycapsule cimport PyCapsule_GetPointer, PyCapsule_IsValid
from cpython.ref cimport Py_DECREF, Py_INCREF
from libc.stdint cimport int64_t
from libc.stdlib cimport free, malloc

from sslice._interop.capsule cimport (
    CPU, MAJOR_VERSION, DLDataType, DLManagedTensorVersioned, DLPackExchangeAPI, DLTensor, tensor_in
)
from sslice._interop.ndarray cimport ndarray_over

import sys

import numpy as np

from sslice._interop import dtypes

cnp.import_array()

cdef extern from "Python.h":
    bint Py_IsInitialized() nogil

cdef extern from "numpy/arrayobject.h":
    ctypedef void* DescrPointer "PyArray_Descr*"
    int PyArray_DescrConverter(object, DescrPointer* new_reference) except 0

cdef enum:
    NUMPY_MAX_RANK = 64

cdef dict modules = sys.modules
cdef dict KIND_CODES = {"i": 0, "u": 1, "f": 2, "c": 5, "b": 6}  # DLPack's, by NumPy's letter
cdef dict NUMPY_DTYPES = {np.dtype(letter).name: np.dtype(letter) for letter in "?bhilBHILefdFD"}
cdef char* NO_ELEMENTS = b""

# Set by find_torch, once the program has imported torch.
cdef object torch = None
cdef object TorchTensor = None
cdef object REQUIRES_GRAD, DTYPE, is_neg, untyped_storage  # its members, to spare each call the look-ups
cdef const DLPackExchangeAPI* exchange = NULL


cdef bint find_torch() except -1:
    global torch, TorchTensor, exchange, REQUIRES_GRAD, DTYPE, is_neg, untyped_storage
    module = modules.get("torch")
    if not hasattr(module, "autograd"):  # absent, or still being imported
        return False
    capsule = getattr(module.Tensor, "__dlpack_c_exchange_api__", None)
    if PyCapsule_IsValid(capsule, "dlpack_exchange_api"):
        api = <const DLPackExchangeAPI*>PyCapsule_GetPointer(capsule, "dlpack_exchange_api")
        if api.major == MAJOR_VERSION and api.describe:
            exchange = api
    REQUIRES_GRAD, DTYPE = module.Tensor.requires_grad, module.Tensor.dtype
    is_neg, untyped_storage = module.Tensor.is_neg, module.Tensor.untyped_storage
    torch = module
    TorchTensor = module.Tensor
    return True


cdef inline object get(tensor, descriptor):
    return Py_TYPE(descriptor).tp_descr_get(descriptor, tensor, TorchTensor)


cpdef bint is_tensor(x) except -1:
    return (TorchTensor is not None or find_torch()) and PyObject_TypeCheck(x, <PyTypeObject*>TorchTensor)


@cython.final
@cython.internal
cdef class Element:
    """One dtype in the terms of torch, NumPy and DLPack."""

    cdef object torch_dtype
    cdef cnp.dtype dtype
    cdef bint is_complex
    cdef object integers  # torch's of the same size; None for NumPy's own dtypes
    cdef bint in_dlpack  # if not, it crosses as those integers
    cdef DLDataType crossing

    def __cinit__(self, torch_dtype):
        name = str(torch_dtype).removeprefix("torch.")
        if name.startswith(("qint", "quint")):
            raise TypeError(f"a {name} tensor would lose its scale: call .dequantize() or .int_repr() first")
        cdef int code, itemsize = torch_dtype.itemsize
        self.torch_dtype, self.is_complex = torch_dtype, torch_dtype.is_complex
        if name in NUMPY_DTYPES:
            self.dtype, self.in_dlpack = NUMPY_DTYPES[name], True
            code = KIND_CODES[chr(self.dtype.kind)]
        else:
            self.dtype = dtypes.named_dtype(name, itemsize)
            self.in_dlpack = exchange != NULL and name in dtypes.ML_CODES
            self.integers = getattr(torch, f"int{8 * itemsize}")
            code = dtypes.ML_CODES[name] if self.in_dlpack else KIND_CODES["i"]
        self.crossing.code, self.crossing.bits, self.crossing.lanes = code, 8 * itemsize, 1


cdef dict by_torch_dtype = {}, by_numpy_dtype = {}


cdef Element element_of_torch(torch_dtype):
    element = <Element>by_torch_dtype.get(torch_dtype)
    if element is None:
        element = Element(torch_dtype)
        by_numpy_dtype[element.dtype] = element
        by_torch_dtype[torch_dtype] = element
    return element


cdef Element element_of_numpy(cnp.dtype dtype):
    cdef Element element = <Element>by_numpy_dtype.get(dtype)
    if element is None:
        namesake = getattr(torch, (<object>dtype).name, None)
        element = element_of_torch(namesake) if isinstance(namesake, torch.dtype) else None
        if element is None or element.dtype != dtype:
            raise TypeError(f"the result is a torch tensor, and torch has no dtype {dtype}")
    return element


cdef cnp.dtype read_dtype(dtype):
    """A torch dtype, or anything that `numpy.dtype` takes."""
    cdef DescrPointer read
    if cnp.PyArray_DescrCheck(dtype):
        return <cnp.dtype>dtype
    if type(dtype) is not type and (TorchTensor is not None or find_torch()):
        if isinstance(dtype, torch.dtype):
            return element_of_torch(dtype).dtype
    PyArray_DescrConverter(dtype, &read)
    result = <cnp.dtype>read
    Py_DECREF(result)
    return result


cdef int refuse_gradients(tensor) except -1:
    if get(tensor, REQUIRES_GRAD):
        raise TypeError("this tensor requires gradients, which sslice does not track: call .detach() first")
    return 0


cdef int refuse_unreadable(tensor, reason) except -1:
    if not tensor.is_cpu:
        raise TypeError(f"sslice runs on the CPU, not on {tensor.device}: call .cpu() first") from None
    raise TypeError(f"sslice reads only dense tensors that hold their own values: {reason}") from None


cpdef object as_plain(tensor):
    """The tensor without its subclass, so that viewing it runs none of the subclass's code."""
    if type(tensor) is TorchTensor:
        return tensor
    refuse_gradients(tensor)
    if type(tensor).__torch_dispatch__ is not TorchTensor.__torch_dispatch__:
        refuse_unreadable(tensor, f"{type(tensor).__name__} computes them")
    return tensor.as_subclass(TorchTensor)


cpdef cnp.ndarray view_memory(tensor, bint shared):
    """View a plain tensor, and leave it resizable: the view is good until the next `resize_`.

    `shared` refuses a tensor whose values can be had only as a copy.
    """
    refuse_gradients(tensor)
    element = element_of_torch(get(tensor, DTYPE))
    if is_neg(tensor) or (element.is_complex and tensor.is_conj()):
        if shared:
            raise ValueError(
                "a lazily negated or conjugated view cannot be out= or take copy=False: "
                "its memory has the other sign"
            )
        tensor = tensor.resolve_neg().resolve_conj()
    cdef DLTensor described
    try:
        if not element.in_dlpack:
            tensor = tensor.view(element.integers)
        storage = untyped_storage(tensor)  # outlives `set_` and `.data = ...`, as the tensor would not
        if exchange:
            exchange.describe(tensor, &described)
        else:
            capsule = torch.utils.dlpack.to_dlpack(tensor)
            described = tensor_in(capsule)[0]
    except (BufferError, RuntimeError) as refusal:
        refuse_unreadable(tensor, str(refusal).partition("\n")[0])
    if described.device_type != CPU and not tensor.is_cpu:  # pinned memory has a device type of its own
        refuse_unreadable(tensor, "")
    if not described.data and tensor.numel():
        refuse_unreadable(tensor, "this one has no memory")
    return as_ndarray(&described, element.dtype, storage)


cdef cnp.ndarray as_ndarray(const DLTensor* tensor, cnp.dtype dtype, owner):
    cdef Py_ssize_t strides[NUMPY_MAX_RANK]
    for axis in range(min(tensor.ndim, NUMPY_MAX_RANK)):  # NumPy refuses more before it reads any
        strides[axis] = tensor.strides[axis] * dtype.itemsize
    cdef char* data = tensor.data + tensor.byte_offset if tensor.data else NO_ELEMENTS
    return ndarray_over(owner, data, dtype, tensor.ndim, <Py_ssize_t*>tensor.shape, strides, True)


def lock_memory(tensor):
    """View a plain tensor for good. torch then refuses to resize it, and the view's base is the tensor."""
    element = element_of_torch(tensor.dtype)
    tensor = tensor.resolve_neg().resolve_conj()
    if element.integers is None:
        return tensor.numpy()
    return tensor.view(element.integers).numpy().view(element.dtype)


cdef void delete_managed(DLManagedTensorVersioned* managed) noexcept nogil:
    if Py_IsInitialized():  # torch may free a tensor on any thread, and at any time
        with gil:
            Py_DECREF(<object>managed.manager)
    free(managed)


cdef object tensor_over(owner, char* data, cnp.dtype dtype, int ndim, const Py_ssize_t* lengths):
    """A contiguous tensor over memory that `owner` keeps alive."""
    element = element_of_numpy(dtype)
    if exchange:
        tensor = import_managed(owner, data, element, ndim, lengths)
    else:
        crossing = dtype if element.in_dlpack else np.dtype(f"i{dtype.itemsize}")
        tensor = torch.from_numpy(ndarray_over(owner, data, crossing, ndim, lengths, NULL, True))
    return tensor if element.in_dlpack else tensor.view(element.torch_dtype)


cdef object import_managed(owner, char* data, Element element, int ndim, const Py_ssize_t* lengths):
    managed = <DLManagedTensorVersioned*>malloc(sizeof(DLManagedTensorVersioned) + 2 * ndim * sizeof(int64_t))
    if not managed:
        raise MemoryError()
    cdef int64_t* shape = <int64_t*>(managed + 1)
    cdef int64_t stride = 1
    for axis in range(ndim - 1, -1, -1):
        shape[axis], shape[ndim + axis] = lengths[axis], stride
        stride *= max(lengths[axis], 1)
    managed.major, managed.minor, managed.flags = MAJOR_VERSION, 0, 0
    managed.manager, managed.deleter = <void*>owner, delete_managed
    cdef DLTensor* described = &managed.tensor
    described.data, described.byte_offset, described.device_type, described.device_id = data, 0, CPU, 0
    described.ndim, described.shape, described.strides = ndim, shape, shape + ndim
    described.dtype = element.crossing
    Py_INCREF(owner)
    cdef PyObject* made
    exchange.import_managed(managed, &made)  # which takes over `managed`
    tensor = <object>made
    Py_DECREF(tensor)
    return tensor


cdef int mark_changed(tensor) except -1:
    """Tell autograd of a write, so that a backward pass which needs the old values raises."""
    torch.autograd.graph.increment_version(tensor)
    return 0
