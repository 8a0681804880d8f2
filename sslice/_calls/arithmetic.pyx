"""Read `dtype`, `scale`, `offset` and `clip`, and turn them into a recipe for the engine.

Reading may run Python code, so it comes before the operands are located. Writing a recipe runs none.
"""

cimport cython
from libc.math cimport INFINITY, nextafter, nextafterf
from libc.stdint cimport int16_t, int64_t, uint64_t

from sslice._calls.buffers cimport TORCH
from sslice._calls.operands cimport Located, locate
from sslice._engine.finishing cimport (
    Interval,
    holds_objects,
    is_native,
    list_finishing_steps,
    refuse_dtype,
    write_copying_recipe,
)
from sslice._engine.overlap cimport views_overlap
from sslice._indexing.select cimport broadcasts_to, shape_tuple
from sslice._interop cimport pytorch
from sslice._kernels.checks cimport int128
from sslice._kernels.loop cimport OFFSET, SCALE
from sslice._kernels.steps cimport FLOAT32, FLOAT64, INT16, INT128, UINT16, Clip, Real, WideInteger

import numpy as np

from sslice._interop import arrays
from sslice._interop.dtypes import refuse_opaque

cnp.import_array()

cdef extern from "numpy/arrayobject.h":
    cnp.ndarray new_view "PyArray_View"(cnp.ndarray, void* dtype, void* subclass)

cdef object NumpyFloat = np.floating
cdef object NumpyInteger = np.integer
cdef tuple SCALARS = (int, float, bytes, np.generic)
cdef object LARGEST_SHIFT = 2**15 - 2**8
cdef object WORD = 2**64
cdef object EXACT_LIMIT = 2**126  # Exact arithmetic takes coefficients under this, in 128 bits.

ctypedef fused Given:
    float
    double
    int64_t
    uint64_t


@cython.final
@cython.no_gc
@cython.freelist(4)
cdef class Arithmetic:
    """What a call does to each element, whatever its input is."""

    cdef int read_clip(self, clip) except -1:
        if not isinstance(clip, (tuple, list)) and not (cnp.PyArray_Check(clip) and clip.ndim == 1):
            raise TypeError(f"clip must be a pair (low, high) of numbers or None, not {clip!r:.80}")
        if len(clip) != 2:
            raise ValueError(f"clip must be a pair (low, high), but has {len(clip)} entries")
        low, high = read_end(clip[0]), read_end(clip[1])
        if low != low or high != high:
            raise ValueError(f"clip = ({low}, {high}) has a NaN: an open end is None")
        if low is not None and high is not None and low > high:
            raise ValueError(f"clip = ({low}, {high}) has ends that cross")
        self.low = low
        self.high = high
        self.request.clips = low is not None or high is not None
        self.request.is_integral &= is_integral(low) and is_integral(high)
        if self.request.is_integral:
            self.request.integral_clip = Interval(
                as_wide(-WORD if low is None else min(max(low, -WORD), WORD)),
                as_wide(WORD if high is None else min(max(high, -WORD), WORD)),
            )
        return 0

    cdef cnp.dtype result_dtype(self, cnp.dtype source, ArrayKind kind, target):
        """`target` is the operand of `out`, or None for a new result of this kind."""
        cdef Located out
        if self.dtype is not None:
            if cnp.PyDataType_HASFIELDS(self.dtype) and kind != TORCH and target is None:
                refuse_opaque(self.dtype)
            return self.dtype
        if self.request.scales and source.kind in b"biu":
            advice = source.name if self.request.is_integral and source.kind != b"b" else "float32"
            raise TypeError(
                f"scale and offset on {source} need dtype=, since the result would be rounded to {source}, "
                f"and saturate: pass dtype=np.{advice}, say"
            )
        if not self.request.squares or is_native(source):
            return source
        if target is not None and cnp.PyArray_EquivTypes(locate(&out, target), source):
            return source  # A square may keep its input's byte order.
        return cnp.PyArray_DescrNewByteorder(source, b"=")

    cdef int write_recipe(
        self, Recipe* recipe, cnp.dtype source, cnp.dtype wanted, const View* out
    ) except -1:
        """`out` is memory that the call writes and that a coefficient may lie in, or NULL."""
        write_copying_recipe(recipe, source.itemsize)
        recipe.target_size = wanted.itemsize
        list_finishing_steps(&recipe.finish, source, wanted, &self.request)
        if self.scale is not None:
            self.write_coefficient(recipe, SCALE, self.scale, out)
        if self.offset is not None:
            self.write_coefficient(recipe, OFFSET, self.offset, out)
        if self.request.clips and recipe.finish.conversion.clips:
            self.write_clip(&recipe.finish.conversion)
        return 0

    cdef int write_coefficient(self, Recipe* recipe, int which, values, const View* out) except -1:
        cdef Number work = recipe.finish.conversion.work
        cdef void* number = &recipe.numbers[which]
        if cnp.PyArray_CheckExact(values):
            recipe.coefficients[which] = self.in_work_type(values, work, out)
            recipe.finish.conversion.exact[which] = WideInteger(not cnp.PyArray_ISUNSIGNED(values), 0)
            return 0
        recipe.coefficients[which] = <char*>number
        if work == FLOAT32:
            (<float*>number)[0] = <float><double>values
        elif work == FLOAT64:
            (<double*>number)[0] = values
        elif work == INT16:
            (<int16_t*>number)[0] = (<int16_t*>number)[1] = values  # It is loaded as a pair.
        elif abs(values) < EXACT_LIMIT:
            (<uint64_t*>number)[0] = values % WORD
            recipe.finish.conversion.exact[which] = WideInteger(False, values // WORD)
        else:
            raise ValueError(
                f"{'scale' if which == SCALE else 'offset'} is past the limit of 2**126 for an integer"
            )
        return 0

    cdef const char* in_work_type(self, cnp.ndarray array, Number work, const View* out) except NULL:
        """The array's distinct values, where no write reaches them. NumPy's own cast may call a hook."""
        cdef int given = cnp.PyArray_TYPE(array)
        cdef int wanted = given if work == INT128 else cnp.NPY_DOUBLE if work == FLOAT64 else cnp.NPY_FLOAT
        cdef cnp.npy_intp count = 1
        for axis in range(array.ndim):
            count *= array.shape[axis] if array.strides[axis] else min(array.shape[axis], 1)
        cdef View values = View(array.data, 0, NULL, NULL, count * cnp.PyArray_ITEMSIZE(array))
        if given == wanted and not (out and views_overlap(&values, out)):
            return array.data

        cdef cnp.ndarray copy = cnp.PyArray_EMPTY(1, &count, wanted, False)
        if given == cnp.NPY_FLOAT:
            round_values(copy.data, work, <float*>array.data, count)
        elif given == cnp.NPY_DOUBLE:
            round_values(copy.data, work, <double*>array.data, count)
        elif cnp.PyArray_ISUNSIGNED(array):
            round_values(copy.data, work, <uint64_t*>array.data, count)
        else:
            round_values(copy.data, work, <int64_t*>array.data, count)
        self.copies = (copy, self.copies)
        return copy.data

    cdef int write_clip(self, Conversion* conversion) except -1:
        cdef Clip* clip = &conversion.clip
        cdef bint doubles = conversion.work == FLOAT64
        cdef double low = -INFINITY if self.low is None else as_double(self.low)
        cdef double high = INFINITY if self.high is None else as_double(self.high)
        cdef double least = nextafter(0, 1) if doubles else nextafterf(0, 1)
        # Such a clip, as (0, 255) for uint8, changes nothing, and would rule out the quickest kernels.
        if conversion.target <= UINT16 and low <= conversion.lowest and conversion.highest <= high:
            conversion.clips = False
        clip.low = as_real(low, doubles)
        clip.high = as_real(high, doubles)
        # With one end, np.clip is a maximum or a minimum, which gives the end itself for either zero.
        clip.below = as_real(least if self.high is None and low == 0 else low, doubles)
        clip.above = as_real(-least if self.low is None and high == 0 else high, doubles)
        return 0

    cdef const CoefficientStrides* find_strides(
        self, CoefficientStrides* strides, const View* result
    ) except? NULL:
        """Check the coefficients' shapes against a result's. Return their strides, or NULL if none varies."""
        cdef bint varies = False
        if not cnp.PyArray_CheckExact(self.scale) and not cnp.PyArray_CheckExact(self.offset):
            return NULL
        for which in range(2):
            values = self.scale if which == SCALE else self.offset
            if cnp.PyArray_CheckExact(values):
                name = "scale" if which == SCALE else "offset"
                varies |= list_broadcast_strides(
                    strides.of[which], values, cnp.PyArray_ITEMSIZE(values), name, result
                )
            else:
                for axis in range(result.ndim):
                    strides.of[which][axis] = 0
        return strides if varies else NULL


cdef inline void round_values(char* target, Number work, const Given* values, Py_ssize_t count) noexcept:
    if work == FLOAT32:
        for i in range(count):
            (<float*>target)[i] = <float><double>values[i]
    elif work == FLOAT64:
        for i in range(count):
            (<double*>target)[i] = <double>values[i]
    else:
        for i in range(count):
            (<Given*>target)[i] = values[i]


cdef inline Real as_real(double value, bint doubles) noexcept:
    cdef Real real
    if doubles:
        real.wide = value
    else:
        real.narrow = <float>value
    return real


cdef inline int128 as_wide(number) except? -1:
    return <int128><int64_t>(number // WORD) * (<int128>1 << 64) + <uint64_t>(number % WORD)


cdef inline double as_double(number) except? -1:
    """An end of a clip that is too large for a float is as good as infinite."""
    if type(number) is int and number.bit_length() > 1023:
        return INFINITY if number > 0 else -INFINITY
    return number


cdef inline bint is_integral(values) noexcept:
    return values is None or type(values) is int or (
        cnp.PyArray_CheckExact(values) and cnp.PyArray_ISINTEGER(values)
    )


cdef cnp.ndarray as_numbers(values):
    """An ndarray that only we can reshape. It may share the caller's memory."""
    if cnp.PyArray_CheckExact(values):
        return new_view(values, NULL, NULL)
    if isinstance(values, SCALARS):
        return cnp.PyArray_FROM_O(values)
    return new_view(arrays.as_numbers(values), NULL, NULL)


cdef cnp.ndarray without_repeats(cnp.ndarray array):
    """A view with one element along each axis that the array broadcasts along."""
    for axis in range(array.ndim):
        if array.strides[axis] == 0 and array.shape[axis] > 1:
            array = array[(slice(None),) * axis + (slice(1),)]
    return array


cdef inline object read_reals(values, str name):
    if values is None or type(values) is float or type(values) is int:
        return values
    if isinstance(values, NumpyFloat):
        return float(values)
    if isinstance(values, NumpyInteger) and values.dtype.kind != "m":
        return int(values)
    cdef cnp.ndarray array = as_numbers(values)
    cdef bint is_real = cnp.PyArray_TYPE(array) in (cnp.NPY_FLOAT, cnp.NPY_DOUBLE)
    # A torch tensor is always copied, since a `resize_` that a later argument runs could move its memory.
    if (
        is_real
        and cnp.PyArray_ISCARRAY_RO(array)
        and (cnp.PyArray_CheckExact(values) or not pytorch.is_tensor(values))
    ):
        return array
    kind = chr(array.descr.kind)
    if kind not in "biuf" and not (kind == "V" and np.can_cast(array.descr, float)):
        raise TypeError(f"{name} must be a real number or an array of them, not {values!r:.80}")
    dtype = array.descr.newbyteorder("=") if is_real else {"b": np.int64, "i": np.int64, "u": np.uint64}.get(
        kind, float
    )
    cdef cnp.ndarray distinct = without_repeats(array)
    own = (<object>distinct).astype(dtype, order="C")
    return own if distinct is array else np.broadcast_to(own, (<object>array).shape)


cdef object read_end(end):
    values = read_reals(end, "each end of clip")
    if not cnp.PyArray_CheckExact(values):
        return values
    if values.ndim:
        raise TypeError(f"each end of clip must be a number or None, not {end!r:.80}")
    return values.item()


cdef Arithmetic new_arithmetic(dtype, scale, offset, clip):
    cdef Arithmetic arithmetic = Arithmetic.__new__(Arithmetic)
    arithmetic.scale = read_reals(scale, "scale")
    arithmetic.offset = read_reals(offset, "offset")
    arithmetic.request.scales = scale is not None or offset is not None
    arithmetic.request.is_integral = is_integral(arithmetic.scale) and is_integral(arithmetic.offset)
    arithmetic.request.shifts = (
        scale is None and type(arithmetic.offset) is int and abs(arithmetic.offset) <= LARGEST_SHIFT
    )
    if clip is not None:
        arithmetic.read_clip(clip)
    cdef Arithmetic cast = <Arithmetic>CASTS.get(dtype) if type(dtype) is type else None
    if cast is not None:
        arithmetic.dtype = cast.dtype
    elif dtype is not None:
        arithmetic.dtype = pytorch.read_dtype(dtype)
        if holds_objects(arithmetic.dtype):
            refuse_dtype(arithmetic.dtype)
    return arithmetic


cdef Arithmetic read_arithmetic(dtype, scale, offset, clip):
    """None if nothing is asked for."""
    if scale is None and offset is None and clip is None:
        if dtype is None:
            return None
        cast = CASTS.get(dtype) if type(dtype) is type else None
        if cast is not None:
            return <Arithmetic>cast
    return new_arithmetic(dtype, scale, offset, clip)


cdef Arithmetic read_summing(dtype, scale, offset, clip):
    arithmetic = new_arithmetic(dtype, scale, offset, clip)
    arithmetic.request.adds = True
    return arithmetic


cdef Arithmetic read_squaring(dtype):
    if dtype is None and plain_square is not None:
        return plain_square
    arithmetic = new_arithmetic(dtype, None, None, None)
    arithmetic.request.squares = True
    return arithmetic


# Without coefficients an Arithmetic never changes, so small calls share the usual ones.
cdef dict CASTS = {}
cdef Arithmetic plain_square = None
no_arithmetic = new_arithmetic(None, None, None, None)
plain_square = read_squaring(None)
CASTS.update(
    {np.dtype(code).type: new_arithmetic(np.dtype(code), None, None, None) for code in "bBhHiIlLefd"}
)


cdef bint list_broadcast_strides(
    Py_ssize_t* strides, cnp.ndarray array, Py_ssize_t unit, str name, const View* result
) except -1:
    """Give an array's strides along a result's axes, in units of `unit` bytes. Return whether it varies."""
    cdef int spare = result.ndim - array.ndim
    cdef bint varies = False
    if not broadcasts_to(array.ndim, <Py_ssize_t*>array.shape, result.ndim, result.lengths):
        refuse_shape((<object>array).shape, name, shape_tuple(result.ndim, result.lengths))
    for axis in range(result.ndim):
        strides[axis] = 0
        if axis >= spare and array.shape[axis - spare] != 1:
            strides[axis] = array.strides[axis - spare] // unit
            varies |= strides[axis] != 0
    return varies


cdef int refuse_shape(shape, name, result) except -1:
    lengths = [length for length in shape if length != 1]
    problem = f"{name} has shape {shape}, which does not broadcast to a result of shape {result}"
    if len(shape) > len(result):
        raise ValueError(f"{problem}: it has more axes")
    if len(lengths) > 1:
        raise ValueError(f"{problem}: counted from the end, each of its lengths must be 1 or the result's")
    if lengths[0] in result:
        axis = result.index(lengths[0])
        fitting = (lengths[0],) + (1,) * (len(result) - 1 - axis)
        index = ", ".join([":"] + ["None"] * (len(fitting) - 1))
        flat = name if len(shape) == 1 else f"np.ravel({name})"
        raise ValueError(f"{problem}: for axis {axis}, give it shape {fitting}, as {flat}[{index}] does")
    raise ValueError(
        f"{problem}: it needs one axis's length, then a 1 for each later axis, which {name}[:, None] adds"
    )
