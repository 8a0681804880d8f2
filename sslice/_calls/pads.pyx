"""Read `pad`: a mode, or a constant that must be cast to the result's dtype."""

cimport cython
from cpython.long cimport PyLong_AsLongLongAndOverflow
from libc.float cimport FLT_MAX
from libc.math cimport fabs
from libc.stdint cimport int64_t

from sslice._calls.arithmetic cimport as_numbers, list_broadcast_strides, without_repeats
from sslice._engine.finishing cimport is_native
from sslice._indexing.pad_modes cimport CONSTANT, EDGE, NO_PADDING, REFLECT, SYMMETRIC, WRAP
from sslice._indexing.select cimport shape_tuple

import numpy as np

from sslice._calls.constants import cast_constant, cast_small_constant

cnp.import_array()

cdef enum:
    SMALL_CONSTANT = 256  # Up to this many bytes, a cast is remembered from call to call.

cdef dict MODES = {"edge": EDGE, "reflect": REFLECT, "symmetric": SYMMETRIC, "wrap": WRAP}
cdef Pad no_pad = Pad.__new__(Pad)
no_pad.padding = NO_PADDING


cdef Pad read_pad(pad, const char* operation):
    """This may run Python code."""
    if pad is None:
        return no_pad
    cdef Pad read = Pad.__new__(Pad)
    cdef cnp.ndarray array, distinct
    read.operation = operation
    read.padding = CONSTANT
    if type(pad) is int or type(pad) is float:
        read.given = pad
    elif isinstance(pad, str):
        if pad not in MODES:
            raise ValueError(
                f"{operation.decode()}pad = {pad!r:.80} is not a number, an array or one of {list(MODES)}"
            )
        read.padding = MODES[pad]
    else:
        array = as_numbers(pad)
        distinct = without_repeats(array)
        read.given = cnp.PyArray_NewCopy(distinct, cnp.NPY_CORDER)
        read.shape = None if distinct is array else (<object>array).shape
    return read


cdef bint store_number(void* place, number, cnp.dtype dtype) except -1:
    """Store a Python number that a usual dtype plainly holds. Return False to leave it to `cast_constant`."""
    cdef int overflow = False, bits = 8 * dtype.itemsize
    cdef int64_t whole = PyLong_AsLongLongAndOverflow(number, &overflow) if type(number) is int else 0
    if overflow or not is_native(dtype):
        return False
    if dtype.type_num == cnp.NPY_DOUBLE:
        (<double*>place)[0] = number
        return True
    if dtype.type_num == cnp.NPY_FLOAT:
        (<float*>place)[0] = <float>whole if type(number) is int else <float><double>number
        return fabs(number) <= FLT_MAX
    if type(number) is not int or not cnp.PyTypeNum_ISINTEGER(dtype.type_num):
        return False
    (<int64_t*>place)[0] = whole  # Every supported CPU has the low bytes first.
    if cnp.PyTypeNum_ISUNSIGNED(dtype.type_num):
        return whole >> min(bits, 63) == 0
    return whole >> (bits - 1) in (0, -1)


@cython.final
@cython.no_gc
@cython.freelist(2)
cdef class Pad:
    cdef bint cast_to(self, cnp.dtype wanted) except -1:
        """Cast a constant, or refuse it. Return whether that ran Python code, which may change any array."""
        if self.padding != CONSTANT:
            return False
        if not cnp.PyArray_CheckExact(self.given) and store_number(&self.number, self.given, wanted):
            return False
        cdef cnp.ndarray given = as_numbers(self.given)
        cdef Py_ssize_t nbytes = cnp.PyArray_NBYTES(given)
        if cnp.PyArray_EquivTypes(given.descr, wanted) and self.shape is None:
            self.cast = given
            return False
        if cnp.PyArray_EquivTypes(given.descr, wanted):
            self.cast = given
        elif nbytes <= SMALL_CONSTANT and cnp.PyArray_ISNUMBER(given):
            shape = shape_tuple(given.ndim, <Py_ssize_t*>given.shape)
            self.cast = cast_small_constant(given.data[:nbytes], given.descr, shape, wanted)
        else:
            self.cast = cast_constant(given, wanted)
        if self.cast is None:
            shown = (<object>given).tolist()
            raise ValueError(
                f"{self.operation.decode()}the result's dtype {wanted} cannot hold pad = {shown!r:.80}"
            )
        if self.shape is not None:
            self.cast = np.broadcast_to(self.cast, self.shape)
        return True

    cdef int refuse_input_units(self, cnp.dtype source, cnp.dtype wanted, Arithmetic arithmetic) except -1:
        """A letterbox's 114 nearly always means the input's grey, but a pad is what the result holds."""
        if not arithmetic.request.scales or type(self.given) is not int or self.given == 0:
            return 0
        if cnp.PyTypeNum_ISINTEGER(source.type_num) and not cnp.PyTypeNum_ISINTEGER(wanted.type_num):
            raise ValueError(
                f"{self.operation.decode()}pad is what the result holds, after scale and offset. For the "
                f"input's value {self.given}, write pad={self.given} * scale + offset. For {self.given} in "
                f"the result, write pad={self.given}.0"
            )
        return 0

    cdef int describe(self, Batch* batch) except -1:
        """Fill in a batch's padding, and check the constant's shape against its packed array's."""
        batch.padding = self.padding
        batch.pad = <char*>&self.number if self.cast is None else self.cast.data
        batch.pad_strides = NULL
        if self.cast is not None and list_broadcast_strides(self.strides, self.cast, 1, "pad", &batch.packed):
            batch.pad_strides = self.strides
        return 0
