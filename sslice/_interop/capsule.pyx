"""Read and rewrite the dtype and the flags inside a DLPack capsule. NumPy does the rest of the exchange."""

from cpython.pycapsule cimport PyCapsule_GetPointer, PyCapsule_IsValid


cdef DLManagedTensorVersioned* versioned(capsule) except? NULL:
    """The struct in a capsule of DLPack 1, or NULL for a legacy capsule."""
    if not PyCapsule_IsValid(capsule, "dltensor_versioned"):
        return NULL
    managed = <DLManagedTensorVersioned*>PyCapsule_GetPointer(capsule, "dltensor_versioned")
    if managed.major != MAJOR_VERSION:
        raise BufferError(f"DLPack {managed.major}.{managed.minor} is not supported")
    return managed


cdef DLTensor* tensor_in(capsule) except NULL:
    """The tensor in either kind of capsule. A legacy capsule's struct starts with it."""
    managed = versioned(capsule)
    return &managed.tensor if managed else <DLTensor*>PyCapsule_GetPointer(capsule, "dltensor")


def get_code(capsule):
    """DLPack's code for the kind of the elements, such as 2 for floats."""
    return tensor_in(capsule).dtype.code


def set_code(capsule, uint8_t code):
    tensor_in(capsule).dtype.code = code


def is_copied(capsule):
    """Whether the exporter says that it made a copy. A legacy capsule has no flags to say so."""
    managed = versioned(capsule)
    return managed != NULL and managed.flags & IS_COPIED != 0


def mark_copied(capsule):
    managed = versioned(capsule)
    if managed:
        managed.flags |= IS_COPIED
