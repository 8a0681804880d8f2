"""Read and rewrite the dtype inside a DLPack capsule. NumPy does the rest of the exchange."""

from cpython.pycapsule cimport PyCapsule_GetPointer, PyCapsule_IsValid
from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t


# The leading fields of DLPack's structs.
cdef struct Header:
    void* data
    int32_t device_type
    int32_t device_id
    int32_t ndim
    uint8_t code

cdef struct VersionedHeader:
    uint32_t major
    uint32_t minor
    void* manager
    void* deleter
    uint64_t flags
    Header header

cdef enum:
    IS_COPIED = 2


cdef VersionedHeader* versioned(capsule) except? NULL:
    if not PyCapsule_IsValid(capsule, "dltensor_versioned"):
        return NULL
    cdef VersionedHeader* managed = <VersionedHeader*>PyCapsule_GetPointer(capsule, "dltensor_versioned")
    if managed.major != 1:
        raise BufferError(f"DLPack {managed.major}.{managed.minor} is not supported")
    return managed


cdef Header* header(capsule) except NULL:
    cdef VersionedHeader* managed = versioned(capsule)
    return &managed.header if managed else <Header*>PyCapsule_GetPointer(capsule, "dltensor")


def get_code(capsule):
    return header(capsule).code


def set_code(capsule, uint8_t code):
    header(capsule).code = code


def mark_copied(capsule):
    cdef VersionedHeader* managed = versioned(capsule)
    if managed:
        managed.flags |= IS_COPIED
