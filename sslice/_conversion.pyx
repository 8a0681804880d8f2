"""Read `dtype`, `scale`, `offset` and `pad`, and check them against a result.

Reading may run Python code, so it comes before the operands are located.
"""

cimport cython

from sslice._engine.dtypes cimport holds_objects, is_native, plan_finish, refuse_dtype
from sslice._engine.overlap cimport views_overlap
from sslice._indexing.select cimport shape_tuple
from sslice._interop cimport pytorch
from sslice._kernels.arithmetic cimport FLOAT64
from sslice._storage cimport TORCH

import numpy as np

from sslice._interop.arrays import as_array
from sslice._interop.dtypes import hold_exactly, refuse_opaque

cnp.import_array()

cdef object NumpyFloat = np.floating
cdef int PLAIN_ARRAY = cnp.NPY_ARRAY_CARRAY_RO | cnp.NPY_ARRAY_FORCECAST


@cython.final
@cython.no_gc
@cython.freelist(4)
cdef class Arithmetic:
    """What a call does to each element, whatever its input is."""

    cdef cnp.dtype result_dtype(self, cnp.dtype source, ArrayKind kind):
        if self.dtype is not None:
            if kind != TORCH and cnp.PyDataType_HASFIELDS(self.dtype):
                refuse_opaque(self.dtype)
            return self.dtype
        return cnp.PyArray_DescrNewByteorder(source, b"=") if self.squared and not is_native(source) else source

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
        if scaled:
            axis, other = varying_axis(self.scale, "scale", result), varying_axis(self.offset, "offset", result)
            if axis != other and min(axis, other) >= 0:
                raise ValueError(
                    f"scale of shape {self.scale.shape} and offset of shape {self.offset.shape} vary along axes "
                    f"{axis} and {other} of the result {shape_tuple(result.ndim, result.lengths)}: "
                    "they must follow the same axis"
                )
            recipe.finish.axis = max(axis, other)
            doubles = conversion.work == FLOAT64
            self.point_at(&conversion.scale, self.scale, &recipe.numbers[0], doubles, result)
            self.point_at(&conversion.offset, self.offset, &recipe.numbers[1], doubles, result)
        return &recipe.finish if recipe.finish.count else NULL

    cdef int point_at(self, Coefficients* place, values, double* number, bint doubles, const View* result) except -1:
        """Round a scale or an offset to the work type."""
        if type(values) is float:
            if doubles:
                number[0] = values
            else:
                (<float*>number)[0] = <float><double>values
            place.values = <char*>number
        elif values is not None:
            array = <cnp.ndarray>cnp.PyArray_FROM_OTF(values, cnp.NPY_DOUBLE if doubles else cnp.NPY_FLOAT, PLAIN_ARRAY)
            if result.data and overlaps(array, result):
                array = <cnp.ndarray>cnp.PyArray_Copy(array)
            self.rounded.append(array)
            place.values, place.vary = array.data, cnp.PyArray_SIZE(array) > 1
        return 0


cdef bint overlaps(cnp.ndarray contiguous, const View* target) except -1:
    cdef View view = View(contiguous.data, 0, NULL, NULL, cnp.PyArray_NBYTES(contiguous))
    return views_overlap(&view, target)


cdef inline object read_reals(values, str name):
    """None, a float or an ndarray."""
    if values is None or type(values) is float:
        return values
    if type(values) is int or isinstance(values, NumpyFloat):
        return float(values)
    cdef cnp.ndarray array = values if cnp.PyArray_CheckExact(values) else as_array(values)
    if array.descr.kind not in b"biuf" and not (array.descr.kind == b"V" and np.can_cast(array.descr, float)):
        raise TypeError(f"{name} must be a real number or an array of them, not {values!r:.80}")
    return array


cdef Arithmetic read_arithmetic(dtype, scale, offset, bint squared):
    """None if nothing is asked for."""
    if dtype is None and scale is None and offset is None and not squared:
        return None
    cdef Arithmetic arithmetic = Arithmetic.__new__(Arithmetic)
    arithmetic.scale, arithmetic.offset = read_reals(scale, "scale"), read_reals(offset, "offset")
    if cnp.PyArray_CheckExact(arithmetic.scale) or cnp.PyArray_CheckExact(arithmetic.offset):
        arithmetic.rounded = []
    arithmetic.squared = squared
    if dtype is not None:
        arithmetic.dtype = pytorch.read_dtype(dtype)
        if holds_objects(arithmetic.dtype):
            refuse_dtype(arithmetic.dtype)
    return arithmetic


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
    if len(lengths) == 1 and lengths[0] in result and len(shape) <= len(result):
        axis = result.index(lengths[0])
        fitting = (lengths[0],) + (1,) * (len(result) - 1 - axis)
        index = ", ".join([":"] + ["None"] * (len(fitting) - 1))
        flat = name if len(shape) == 1 else f"np.ravel({name})"
        raise ValueError(f"{problem}: to follow axis {axis}, give it shape {fitting}, as {flat}[{index}] does")
    raise ValueError(
        f"{problem}: it needs one axis's length, then a 1 for each later axis, as {name}[:, None, None] adds two"
    )


cdef object read_pad(pad):
    """A constant as an ndarray, or else None."""
    if pad is None or isinstance(pad, str):
        return None
    return pad if cnp.PyArray_CheckExact(pad) else as_array(pad)


cdef cnp.ndarray pad_values(pad, cnp.dtype dtype):
    """Our own contiguous copy, in the result's dtype."""
    if cnp.PyArray_EquivTypes((<cnp.ndarray>pad).descr, dtype):
        return cnp.PyArray_Copy(pad)
    return hold_exactly(pad, dtype)
