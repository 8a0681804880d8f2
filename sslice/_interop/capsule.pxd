"""DLPack's structs, as dlpack.h of version 1.3 lays them out."""

from cpython.object cimport PyObject
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t

cdef enum:
    MAJOR_VERSION = 1
    CPU = 1  # A device type.
    IS_COPIED = 2  # A bit of the flags.

cdef struct DLDataType:
    uint8_t code
    uint8_t bits
    uint16_t lanes

cdef struct DLTensor:
    char* data
    int32_t device_type
    int32_t device_id
    int32_t ndim
    DLDataType dtype
    int64_t* shape
    int64_t* strides  # They count elements.
    uint64_t byte_offset

cdef struct DLManagedTensorVersioned:
    uint32_t major
    uint32_t minor
    void* manager
    void (*deleter)(DLManagedTensorVersioned*) noexcept nogil
    uint64_t flags
    DLTensor tensor

# A library's table of functions that exchange a tensor without a Python call.
cdef struct DLPackExchangeAPI:
    uint32_t major
    uint32_t minor
    void* previous
    void* allocate
    void* export_managed
    int (*import_managed)(DLManagedTensorVersioned*, PyObject**) except -1
    int (*describe)(object, DLTensor*) except -1

cdef DLTensor* tensor_in(capsule) except NULL
