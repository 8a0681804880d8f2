"""Read and make torch tensors without importing torch.

    as_plain      a tensor without its subclass
    view_memory   an input or an `out` as an ndarray, for the length of one call
    lock_memory   the same for a Tensor, which keeps the view
    tensor_over   a result as a tensor
    mark_changed  tells autograd of a write

Tensors cross through DLPack's C exchange API where torch has that, and else through capsules and NumPy.
"""

cimport cython
from cpython.object cimport Py_TYPE, PyObject, PyObject_TypeCheck, PyTypeObject
from cpython.pycapsule cimport PyCapsule_GetPointer, PyCapsule_IsValid
from cpython.ref cimport Py_DECREF, Py_INCREF
from libc.stdint cimport int64_t, uintptr_t
from libc.stdlib cimport free, malloc

from sslice._interop.capsule cimport (
    CPU, MAJOR_VERSION, DLDataType, DLManagedTensorVersioned, DLPackExchangeAPI, DLTensor, tensor_in
)
from sslice._interop.ndarray cimport ndarray_over

import sys

import numpy as np

from sslice._interop import dtypes, torch_modes

cnp.import_array()

cdef extern from "Python.h":
    bint Py_IsInitialized() nogil

cdef extern from "numpy/arrayobject.h":
    enum: NPY_MAXDIMS
    ctypedef void* DescrPointer "PyArray_Descr*"
    int PyArray_DescrConverter(object, DescrPointer* new_reference) except 0

cdef dict modules = sys.modules
# DLPack's type code for each of NumPy's kinds.
cdef dict KIND_CODES = {"i": 0, "u": 1, "f": 2, "c": 5, "b": 6}
# The dtypes that torch and NumPy both have, by the name that they share.
cdef dict NUMPY_DTYPES = {np.dtype(letter).name: np.dtype(letter) for letter in "?bhilBHILefdFD"}
# An empty tensor may have a null pointer, for which NumPy would allocate.
cdef char* NO_ELEMENTS = b""
cdef str NO_MEMORY = "this one has no memory for some of its elements"


# Finding torch.

# `find_torch` sets all of these, once the program has imported torch.
cdef object torch = None
cdef object TorchTensor = None
cdef const DLPackExchangeAPI* exchange = NULL
# Every call needs these members of torch, and looking them up would take as long as using them.
cdef object requires_grad_property, dtype_property, is_neg, untyped_storage, storage_address, storage_nbytes
cdef object is_jit_tracing, count_dispatch_modes, has_function_mode
cdef dict forward_ad_globals


cdef bint find_torch() except -1:
    global torch, TorchTensor, exchange
    global requires_grad_property, dtype_property, is_neg, untyped_storage, storage_address, storage_nbytes
    global is_jit_tracing, count_dispatch_modes, has_function_mode, forward_ad_globals
    module = modules.get("torch")
    if not hasattr(module, "autograd"):  # It is absent, or still being imported.
        return False
    capsule = getattr(module.Tensor, "__dlpack_c_exchange_api__", None)
    if PyCapsule_IsValid(capsule, "dlpack_exchange_api"):
        api = <const DLPackExchangeAPI*>PyCapsule_GetPointer(capsule, "dlpack_exchange_api")
        if api.major == MAJOR_VERSION and api.describe:
            exchange = api
    requires_grad_property = module.Tensor.requires_grad
    dtype_property = module.Tensor.dtype
    is_neg = module.Tensor.is_neg
    untyped_storage = module.Tensor.untyped_storage
    storage_address = module.UntypedStorage.data_ptr
    storage_nbytes = module.UntypedStorage.nbytes
    is_jit_tracing = quick_test(module, "_is_tracing")
    count_dispatch_modes = quick_test(module, "_len_torch_dispatch_stack")
    has_function_mode = quick_test(module, "_is_torch_function_mode_enabled")
    forward_ad_globals = vars(module.autograd.forward_ad)
    torch = module
    TorchTensor = module.Tensor  # This comes last, since it tells other threads that the rest is set.
    return True


cdef object quick_test(module, str name):
    """One of torch's private tests for a mode. Should it be missing, every call gets the full check."""
    return getattr(module._C, name, lambda: True)


cdef inline object read_property(tensor, descriptor):
    return Py_TYPE(descriptor).tp_descr_get(descriptor, tensor, TorchTensor)


cpdef bint is_tensor(x) except -1:
    return (TorchTensor is not None or find_torch()) and PyObject_TypeCheck(x, <PyTypeObject*>TorchTensor)


# Dtypes.

@cython.final
@cython.internal
cdef class ElementType:
    """One dtype in the terms of torch, NumPy and DLPack."""

    cdef object torch_dtype
    cdef cnp.dtype dtype
    cdef bint is_complex
    cdef object same_size_integers  # A dtype of torch, or None if NumPy has this dtype itself.
    cdef bint crosses_as_integers  # Whether a tensor is viewed as those integers on its way in or out.
    cdef DLDataType dlpack_dtype  # What it crosses as.

    def __cinit__(self, torch_dtype):
        name = str(torch_dtype).removeprefix("torch.")
        if name.startswith(("qint", "quint")):
            raise TypeError(f"a {name} tensor would lose its scale: call .dequantize() or .int_repr() first")
        cdef int itemsize = torch_dtype.itemsize
        self.torch_dtype = torch_dtype
        self.is_complex = torch_dtype.is_complex
        if name in NUMPY_DTYPES:
            self.dtype = NUMPY_DTYPES[name]
            self.dlpack_dtype.code = KIND_CODES[chr(self.dtype.kind)]
        else:
            self.dtype = dtypes.named_dtype(name, itemsize)
            self.same_size_integers = getattr(torch, f"int{8 * itemsize}")
            self.crosses_as_integers = exchange == NULL or name not in dtypes.ML_CODES
            self.dlpack_dtype.code = KIND_CODES["i"] if self.crosses_as_integers else dtypes.ML_CODES[name]
        self.dlpack_dtype.bits = 8 * itemsize
        self.dlpack_dtype.lanes = 1


cdef dict by_torch_dtype = {}
cdef dict by_numpy_dtype = {}


cdef ElementType element_of_torch(torch_dtype):
    element = <ElementType>by_torch_dtype.get(torch_dtype)
    if element is None:
        element = ElementType(torch_dtype)
        by_numpy_dtype[element.dtype] = element
        by_torch_dtype[torch_dtype] = element
    return element


cdef ElementType element_of_numpy(cnp.dtype dtype):
    cdef ElementType element = <ElementType>by_numpy_dtype.get(dtype)
    if element is None:
        namesake = getattr(torch, (<object>dtype).name, None)
        element = element_of_torch(namesake) if isinstance(namesake, torch.dtype) else None
        if element is None or element.dtype != dtype:
            raise TypeError(f"the result is a torch tensor, and torch has no dtype {dtype}")
    return element


cdef cnp.dtype read_dtype(dtype):
    """A torch dtype, or anything that `numpy.dtype` takes."""
    cdef DescrPointer converted
    if cnp.PyArray_DescrCheck(dtype):
        return <cnp.dtype>dtype
    if type(dtype) is not type and (TorchTensor is not None or find_torch()):
        if isinstance(dtype, torch.dtype):
            return element_of_torch(dtype).dtype
    PyArray_DescrConverter(dtype, &converted)
    result = <cnp.dtype>converted
    Py_DECREF(result)  # The cast took a second reference.
    return result


# Reading a tensor.

cdef int refuse_tracked(tensor) except -1:
    """Refuse a tensor whose uses torch is recording, for gradients or for a trace."""
    if is_jit_tracing() or count_dispatch_modes() or has_function_mode():
        torch_modes.refuse_tracing()
    if read_property(tensor, requires_grad_property):
        raise TypeError("this tensor requires gradients, which sslice does not track: call .detach() first")
    # A tensor can have a tangent only inside `forward_ad.dual_level`, and outside it the level is -1.
    if forward_ad_globals.get("_current_level") != -1:
        torch_modes.refuse_tangent(tensor)
    return 0


cdef int refuse_unreadable(tensor, reason) except -1:
    if not tensor.is_cpu:
        raise TypeError(f"sslice runs on the CPU, not on {tensor.device}: call .cpu() first") from None
    if torch._C._functorch.is_functorch_wrapped_tensor(tensor):
        reason = "this one stands for another, inside a transform of torch.func"
    raise TypeError(f"sslice reads only dense tensors that hold their own values: {reason}") from None


cpdef object as_plain(tensor):
    """The tensor without its subclass, so that viewing it runs none of the subclass's code."""
    if type(tensor) is TorchTensor:
        return tensor
    refuse_tracked(tensor)
    if type(tensor).__torch_dispatch__ is not TorchTensor.__torch_dispatch__:
        refuse_unreadable(tensor, f"{type(tensor).__name__} computes them")
    return tensor.as_subclass(TorchTensor)


cpdef cnp.ndarray view_memory(tensor, bint shared):
    """View a plain tensor, and leave it resizable: the view is good until the next `resize_`.

    `shared` refuses a tensor whose values can be had only as a copy.
    """
    element = element_of_torch(read_property(tensor, dtype_property))
    refuse_tracked(tensor)
    if is_neg(tensor) or (element.is_complex and tensor.is_conj()):
        tensor = resolve_sign(tensor, shared)
    return view_storage(tensor, element)


cdef object resolve_sign(tensor, bint shared):
    """Copy a lazily negated or conjugated view into a tensor whose memory holds its values."""
    if shared:
        raise ValueError(
            "a lazily negated or conjugated view cannot be out= or take copy=False: "
            "its memory has the other sign"
        )
    if outgrows_storage(tensor):  # torch itself would read past the end.
        refuse_unreadable(tensor, NO_MEMORY)
    return tensor.resolve_neg().resolve_conj()


cdef bint outgrows_storage(tensor) except -1:
    """A slower form of `lies_within`, for a tensor that we have no view of."""
    try:
        nbytes = storage_nbytes(untyped_storage(tensor))
        last = sum([(length - 1) * stride for length, stride in zip(tensor.shape, tensor.stride())])
    except RuntimeError:  # It is not a dense tensor at all.
        return False
    return tensor.numel() and (tensor.storage_offset() + last + 1) * tensor.element_size() > nbytes


cdef cnp.ndarray view_storage(tensor, ElementType element):
    cdef DLTensor described
    cdef uintptr_t address = 0
    try:
        # The view holds the storage, which outlives `set_` and `.data = ...`, as the tensor would not.
        storage = untyped_storage(tensor)
        # This comes first, since it moves a copy-on-write storage to memory of its own.
        address = storage_address(storage)
        crossing = tensor.view(element.same_size_integers) if element.crosses_as_integers else tensor
        if exchange:
            exchange.describe(crossing, &described)
        else:
            capsule = torch.utils.dlpack.to_dlpack(crossing)
            described = tensor_in(capsule)[0]
    except (BufferError, RuntimeError) as refusal:
        refuse_unreadable(tensor, NO_MEMORY if outgrows_storage(tensor) else str(refusal).partition("\n")[0])
    if described.device_type != CPU and not tensor.is_cpu:  # Pinned memory has a device type of its own.
        refuse_unreadable(tensor, "")
    array = as_ndarray(&described, element.dtype, storage)
    if cnp.PyArray_SIZE(array) and not lies_within(array, address, storage_nbytes(storage)):
        refuse_unreadable(tensor, NO_MEMORY)
    return array


cdef bint lies_within(cnp.ndarray array, uintptr_t address, size_t nbytes) noexcept:
    """Whether a storage holds every element of an array that is not empty, and has no negative stride.

    A tensor keeps its shape and offset when its storage is freed or shrunk, so its pointer proves nothing.
    """
    cdef uintptr_t first = <uintptr_t>array.data
    cdef size_t span = cnp.PyArray_ITEMSIZE(array)
    for axis in range(array.ndim):
        span += (array.shape[axis] - 1) * array.strides[axis]
    return address != 0 and address <= first and span <= nbytes and first - address <= nbytes - span


cdef cnp.ndarray as_ndarray(const DLTensor* tensor, cnp.dtype dtype, owner):
    cdef Py_ssize_t strides[NPY_MAXDIMS]
    # NumPy refuses a higher rank before it reads any stride.
    for axis in range(min(tensor.ndim, NPY_MAXDIMS)):
        strides[axis] = tensor.strides[axis] * dtype.itemsize
    cdef char* data = tensor.data + tensor.byte_offset if tensor.data else NO_ELEMENTS
    return ndarray_over(owner, data, dtype, tensor.ndim, <Py_ssize_t*>tensor.shape, strides, True)


def lock_memory(tensor):
    """View a plain tensor for good. torch then refuses to resize it, and the view's base is the tensor."""
    element = element_of_torch(tensor.dtype)
    tensor = tensor.resolve_neg().resolve_conj()
    if element.same_size_integers is None:
        return tensor.numpy()
    return tensor.view(element.same_size_integers).numpy().view(element.dtype)


# Making and writing a tensor.

cdef object tensor_over(owner, char* data, cnp.dtype dtype, int ndim, const Py_ssize_t* lengths):
    """A contiguous tensor over memory that `owner` keeps alive."""
    element = element_of_numpy(dtype)
    if exchange:
        tensor = import_managed(owner, data, element, ndim, lengths)
    else:
        crossing = np.dtype(f"i{dtype.itemsize}") if element.crosses_as_integers else dtype
        tensor = torch.from_numpy(ndarray_over(owner, data, crossing, ndim, lengths, NULL, True))
    return tensor.view(element.torch_dtype) if element.crosses_as_integers else tensor


cdef object import_managed(owner, char* data, ElementType element, int ndim, const Py_ssize_t* lengths):
    # One allocation holds the struct, then the shape, then the strides.
    managed = <DLManagedTensorVersioned*>malloc(sizeof(DLManagedTensorVersioned) + 2 * ndim * sizeof(int64_t))
    if not managed:
        raise MemoryError()
    cdef int64_t* shape = <int64_t*>(managed + 1)
    cdef int64_t* strides = shape + ndim
    cdef int64_t stride = 1
    for axis in range(ndim - 1, -1, -1):
        shape[axis] = lengths[axis]
        strides[axis] = stride
        stride *= max(lengths[axis], 1)
    managed.tensor.data = data
    managed.tensor.byte_offset = 0
    managed.tensor.device_type = CPU
    managed.tensor.device_id = 0
    managed.tensor.dtype = element.dlpack_dtype
    managed.tensor.ndim = ndim
    managed.tensor.shape = shape
    managed.tensor.strides = strides
    managed.major = MAJOR_VERSION
    managed.minor = 0
    managed.flags = 0
    managed.manager = <void*>owner
    managed.deleter = delete_managed
    Py_INCREF(owner)
    cdef PyObject* made
    exchange.import_managed(managed, &made)  # torch takes over `managed`.
    tensor = <object>made
    Py_DECREF(tensor)  # The cast took a second reference.
    return tensor


cdef void delete_managed(DLManagedTensorVersioned* managed) noexcept nogil:
    if Py_IsInitialized():  # torch may free a tensor on any thread, and at any time.
        with gil:
            Py_DECREF(<object>managed.manager)
    free(managed)


cdef int mark_changed(tensor) except -1:
    """Tell autograd of a write, so that a backward pass which needs the old values raises."""
    torch.autograd.graph.increment_version(tensor)
    return 0
