"""Read `dtype`, `scale` and `offset`, and check them against a result.

Reading may run Python code, so it comes before the operands are located. Checking and rounding run none.
"""

cimport cython

from sslice._engine.dtypes cimport holds_objects, is_native, plan_finish, refuse_dtype
from sslice._engine.overlap cimport views_overlap
from sslice._indexing.select cimport shape_tuple
from sslice._interop cimport pytorch
from sslice._kernels.arithmetic cimport FLOAT64, Coefficients
from sslice._storage cimport TORCH

import numpy as np

from sslice._interop.arrays import as_numbers
from sslice._interop.dtypes import refuse_opaque

cnp.import_array()

cdef extern from "numpy/arrayobject.h":
    cnp.ndarray new_view "PyArray_View"(cnp.ndarray, void* dtype, void* subclass)

cdef object NumpyFloat = np.floating
cdef tuple SCALARS = (int, float, bytes, np.generic)
cdef int OWN_COPY = cnp.NPY_ARRAY_CARRAY | cnp.NPY_ARRAY_ENSURECOPY


@cython.final
@cython.no_gc
@cython.freelist(4)
cdef class Arithmetic:
    """What a call does to each element, whatever its input is."""

    cdef cnp.dtype result_dtype(self, cnp.dtype source, ArrayKind kind, target):
        """`target` is the operand of `out`, or None for a new result of this kind."""
        if self.dtype is not None:
            if cnp.PyDataType_HASFIELDS(self.dtype) and kind != TORCH and target is None:
                refuse_opaque(self.dtype)
            return self.dtype
        if self.squared and not is_native(source):
            return cnp.PyArray_DescrNewByteorder(source, b"=")
        return source

    cdef const Finish* write_recipe(
        self, Recipe* recipe, cnp.dtype source, cnp.dtype wanted, const View* result
    ) except? NULL:
        """Return NULL for a plain copy. The result's view has data only if it is `out`."""
        cdef Conversion* conversion = &recipe.conversion
        cdef bint scaled = self.scale is not None or self.offset is not None
        if scaled and self.dtype is None and source.kind in b"biu":
            raise TypeError(
                f"scale and offset on {source} need dtype=, since the result would be rounded to {source}: "
                "pass dtype=np.float32, say"
            )
        plan_finish(&recipe.finish, conversion, source, wanted, scaled, self.squared)
        conversion.scale = conversion.offset = Coefficients(NULL, False)
        if not scaled:
            return &recipe.finish if recipe.finish.count else NULL
        recipe.finish.axis = shared_axis(self.scale, self.offset, result)
        doubles = conversion.work == FLOAT64
        for i in range(2):
            values = self.offset if i else self.scale
            place = &conversion.offset if i else &conversion.scale
            if type(values) is float:
                place.values = <char*>&recipe.numbers[i]
                store_real(&recipe.numbers[i], 0, values, doubles)
            elif values is not None:
                place.values = self.round_array(values, doubles, result)
                place.vary = cnp.PyArray_SIZE(values) > 1
        return &recipe.finish

    cdef const char* round_array(self, cnp.ndarray array, bint doubles, const View* result) except NULL:
        """The values in the work type, where no write reaches them. NumPy's cast may call a hook."""
        cdef bint given_doubles = cnp.PyArray_TYPE(array) == cnp.NPY_DOUBLE
        if given_doubles == doubles and not (result.data and overlaps(array, result)):
            return array.data
        cdef cnp.npy_intp size = cnp.PyArray_SIZE(array)
        cdef int work = cnp.NPY_DOUBLE if doubles else cnp.NPY_FLOAT
        cdef cnp.ndarray rounded = cnp.PyArray_EMPTY(1, &size, work, False)
        for i in range(size):
            value = (<double*>array.data)[i] if given_doubles else (<float*>array.data)[i]
            store_real(rounded.data, i, value, doubles)
        self.rounded = (rounded, self.rounded)
        return rounded.data


cdef Arithmetic unscaled(cnp.dtype dtype, bint squared):
    cdef Arithmetic arithmetic = Arithmetic.__new__(Arithmetic)
    arithmetic.dtype, arithmetic.squared = dtype, squared
    return arithmetic


# Without coefficients an Arithmetic never changes, so small calls share the usual ones.
no_arithmetic = unscaled(None, False)
cdef Arithmetic plain_square = unscaled(None, True)
cdef dict CASTS = {np.dtype(code).type: unscaled(np.dtype(code), False) for code in "bBhHiIlLefd"}


cdef inline void store_real(void* values, Py_ssize_t i, double value, bint doubles) noexcept:
    if doubles:
        (<double*>values)[i] = value
    else:
        (<float*>values)[i] = <float>value


cdef bint overlaps(cnp.ndarray contiguous, const View* target) except -1:
    cdef View view = View(contiguous.data, 0, NULL, NULL, cnp.PyArray_NBYTES(contiguous))
    return views_overlap(&view, target)


cdef cnp.ndarray own_array(values):
    """A contiguous copy, which no later code can resize or free."""
    is_plain = cnp.PyArray_CheckExact(values) or isinstance(values, SCALARS)
    return cnp.PyArray_FROM_OF(values if is_plain else as_numbers(values), OWN_COPY)


cdef inline object read_reals(values, str name):
    if values is None or type(values) is float:
        return values
    if type(values) is int or isinstance(values, NumpyFloat):
        return float(values)
    cdef bint is_ndarray = cnp.PyArray_CheckExact(values)
    cdef cnp.ndarray array = new_view(values, NULL, NULL) if is_ndarray else own_array(values)
    if cnp.PyArray_TYPE(array) in (cnp.NPY_FLOAT, cnp.NPY_DOUBLE) and cnp.PyArray_ISCARRAY_RO(array):
        return array
    if array.descr.kind not in b"biuf" and not (array.descr.kind == b"V" and np.can_cast(array.descr, float)):
        raise TypeError(f"{name} must be a real number or an array of them, not {values!r:.80}")
    return (<object>array).astype(float, order="C")


cdef Arithmetic read_arithmetic(dtype, scale, offset, bint squared):
    """None if nothing is asked for."""
    cdef Arithmetic cast = <Arithmetic>CASTS.get(dtype) if type(dtype) is type else None
    if scale is None and offset is None:
        if dtype is None:
            return plain_square if squared else None
        if cast is not None and not squared:
            return cast
    arithmetic = unscaled(None if cast is None else cast.dtype, squared)
    arithmetic.scale, arithmetic.offset = read_reals(scale, "scale"), read_reals(offset, "offset")
    if dtype is not None and cast is None:
        arithmetic.dtype = pytorch.read_dtype(dtype)
        if holds_objects(arithmetic.dtype):
            refuse_dtype(arithmetic.dtype)
    return arithmetic


cdef inline int shared_axis(scale, offset, const View* result) except -2:
    axis, other = varying_axis(scale, "scale", result), varying_axis(offset, "offset", result)
    if axis != other and min(axis, other) >= 0:
        raise ValueError(
            f"scale of shape {scale.shape} and offset of shape {offset.shape} vary along axes {axis} and "
            f"{other} of the result {shape_tuple(result.ndim, result.lengths)}: both must follow one axis"
        )
    return max(axis, other)


cdef int varying_axis(values, str name, const View* result) except -2:
    """The axis of the result along which an array varies once it is broadcast, or -1."""
    if not cnp.PyArray_CheckExact(values):
        return -1
    cdef cnp.ndarray array = <cnp.ndarray>values
    cdef int found = -1, spare = result.ndim - array.ndim
    if spare < 0:
        refuse_shape(values.shape, name, shape_tuple(result.ndim, result.lengths))
    for axis in range(array.ndim):
        if array.shape[axis] != 1:
            if found >= 0 or array.shape[axis] != result.lengths[spare + axis]:
                refuse_shape(values.shape, name, shape_tuple(result.ndim, result.lengths))
            found = spare + axis
    return found


cdef int refuse_shape(shape, name, result) except -1:
    lengths = [length for length in shape if length != 1]
    problem = f"{name} has shape {shape}, which does not fit a result of shape {result}"
    if len(lengths) > 1:
        raise ValueError(f"{problem}: it may vary along one axis only")
    if len(shape) > len(result):
        raise ValueError(f"{problem}: it has more axes")
    if lengths[0] in result:
        axis = result.index(lengths[0])
        fitting = (lengths[0],) + (1,) * (len(result) - 1 - axis)
        index = ", ".join([":"] + ["None"] * (len(fitting) - 1))
        flat = name if len(shape) == 1 else f"np.ravel({name})"
        raise ValueError(f"{problem}: for axis {axis}, give it shape {fitting}, as {flat}[{index}] does")
    raise ValueError(
        f"{problem}: it needs one axis's length, then a 1 for each later axis, which {name}[:, None] adds"
    )
