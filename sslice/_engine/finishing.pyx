"""Which dtypes can be moved, and the finishing steps that lead from one dtype to another."""

from cpython.object cimport PyTypeObject
from libc.stdint cimport INT64_MAX, int64_t
from libc.string cimport strcmp, strrchr

from sslice._kernels cimport steps
from sslice._kernels.steps cimport Conversion, Kernel, Number, Operation, Step, is_integer

cnp.import_array()

cdef str REALS = "integers, float16, bfloat16, float32 and float64"


cdef int refuse_dtype(cnp.dtype dtype) except -1:
    raise TypeError(f"dtype {dtype} is not supported: it holds references, and sslice moves plain bits")


cdef bint is_byte_swapped(cnp.dtype dtype, cnp.dtype other) except -1:
    """Whether one dtype is the other in the opposite byte order."""
    return cnp.PyArray_EquivTypes(cnp.PyArray_DescrNewByteorder(dtype, b"s"), other)


cdef inline int doublings(Py_ssize_t size) noexcept:
    return (size > 1) + (size > 2) + (size > 4)


cdef inline bint is_bfloat16(PyTypeObject* scalar) noexcept:
    """Of ml_dtypes, or our stand-in for torch's."""
    cdef const char* dot = strrchr(scalar.tp_name, b".")
    return strcmp(dot + 1 if dot else scalar.tp_name, "bfloat16") == 0


cdef inline Number number_of(cnp.dtype dtype) except? steps.NOT_A_NUMBER:
    cdef int code = dtype.type_num
    if cnp.PyTypeNum_ISINTEGER(code):
        return <Number>(steps.INT8 + 2 * doublings(dtype.itemsize) + cnp.PyTypeNum_ISUNSIGNED(code))
    if code == cnp.NPY_FLOAT:
        return steps.FLOAT32
    if code == cnp.NPY_DOUBLE:
        return steps.FLOAT64
    if code == cnp.NPY_FLOAT16:
        return steps.FLOAT16
    if code == cnp.NPY_BOOL:
        return steps.BOOL
    if code == cnp.NPY_CFLOAT:
        return steps.COMPLEX64
    if code == cnp.NPY_CDOUBLE:
        return steps.COMPLEX128
    if dtype.itemsize == 2 and is_bfloat16(<PyTypeObject*>dtype.typeobj):
        return steps.BFLOAT16
    return steps.NOT_A_NUMBER


cdef inline bint exceeds_float32(Number number) noexcept:
    return steps.INT32 <= number <= steps.UINT64 or number == steps.FLOAT64


cdef inline Number float_work_type(Number source, Number target) noexcept:
    return steps.FLOAT64 if exceeds_float32(source) or exceeds_float32(target) else steps.FLOAT32


cdef inline Number narrowest_work_type(Number source, Number target) noexcept:
    """With no arithmetic, any type will do that gives the result of a single step."""
    if is_integer(source) and is_integer(target):
        if max(source, target) <= steps.UINT16 and min(source, target) < steps.UINT16:
            return steps.INT16
        if source > steps.UINT32 or (source == steps.UINT32 and target > steps.INT32):
            return steps.INT64
        return steps.INT32
    if source == steps.INT32 and target == steps.FLOAT32:
        return steps.FLOAT32
    if target == steps.INT32 and not exceeds_float32(source):
        return steps.FLOAT32
    return float_work_type(source, target)


cdef inline Interval range_of(Number integer) noexcept:
    if integer == steps.BOOL:
        return Interval(0, 1)
    cdef int128 count = <int128>1 << (8 << (<int>integer - steps.INT8) // 2)
    cdef bint is_signed = (<int>integer - steps.INT8) % 2 == 0
    return Interval(-(count >> 1), (count >> 1) - 1) if is_signed else Interval(0, count - 1)


cdef inline Interval clamped(Interval ends, Interval within) noexcept:
    return Interval(min(max(ends.low, within.low), within.high), min(max(ends.high, within.low), within.high))


cdef inline void describe_integer_conversion(Conversion* conversion, const Request* request) noexcept:
    """From an integer to an integer. Where no float is involved, the clip is part of the saturation."""
    cdef Number source = conversion.source, target = conversion.target
    cdef Interval given = range_of(source), held = range_of(target)
    cdef Interval kept = clamped(request.integral_clip, held) if request.clips else held
    if (
        not request.scales
        and kept.low <= given.high
        and given.low <= kept.high
        and min(source, target) < steps.UINT64
    ):
        conversion.work = narrowest_work_type(source, target)
        conversion.saturates = given.low < kept.low or given.high > kept.high
        conversion.highest = min(kept.high, <int128>INT64_MAX)
    elif request.shifts and source <= steps.UINT8 and target <= steps.INT16:
        conversion.work = steps.INT16  # A quantised model's input is twice as fast as through float32.
        conversion.highest = <int64_t>kept.high
    elif source >= steps.INT64:
        conversion.work = steps.INT128
        conversion.highest = <int64_t>kept.high
    else:
        return
    conversion.lowest = <int64_t>kept.low
    conversion.clips = False


cdef inline void describe_conversion(
    Conversion* conversion, Number source, Number target, const Request* request
) noexcept:
    cdef bint computes = request.scales or request.clips
    cdef Interval held = range_of(target) if is_integer(target) else Interval(0, 0)
    conversion.source = source
    conversion.target = target
    conversion.work = float_work_type(source, target) if computes else narrowest_work_type(source, target)
    conversion.rounds_once = not computes and target != steps.FLOAT64
    conversion.saturates = is_integer(target)
    conversion.lowest = <int64_t>held.low
    conversion.highest = min(held.high, <int128>INT64_MAX)
    conversion.clips = request.clips
    conversion.adds = False
    if is_integer(source) and is_integer(target) and request.is_integral:
        describe_integer_conversion(conversion, request)


cdef inline Step* add_finishing_step(Finish* finish, Kernel kernel, int operation, int size) noexcept:
    cdef Step* step = &finish.steps[finish.count]
    finish.count += 1
    step[0] = Step(kernel, <Operation>operation, swapped=False, source_size=size, target_size=size)
    return step


cdef inline void add_swap(Finish* finish, cnp.dtype dtype, Number number) noexcept:
    cdef int size = dtype.itemsize
    if not is_native(dtype):
        word = size // 2 if number >= steps.COMPLEX64 else size
        add_finishing_step(finish, steps.ELEMENTWISE, steps.COPY + doublings(word), size)


cdef inline int operation_for(Number number, Py_ssize_t size, Operation on_int8) noexcept:
    """The squares, and the sums, are listed by the size of an integer and then by the kind of float."""
    return on_int8 + (doublings(size) if is_integer(number) else 4 + <int>number - steps.FLOAT16)


cdef inline int check_arithmetic(cnp.dtype target, Number wanted, const Request* request) except -1:
    if request.squares and (wanted == steps.BOOL or wanted == steps.NOT_A_NUMBER):
        raise TypeError(
            f"square: dtype {target} is not supported; it takes integers, float16, bfloat16, float32, "
            "float64, complex64 and complex128"
        )
    if request.adds and (wanted == steps.BOOL or wanted > steps.FLOAT64):
        raise TypeError(f"paste: add=True cannot sum dtype {target}; it takes {REALS}")
    return 0


cdef int list_finishing_steps(
    Finish* finish, cnp.dtype source, cnp.dtype target, const Request* request
) except -1:
    """There may be none. The caller then fills in the values of a clip and the form of exact coefficients."""
    cdef Number given = number_of(source), wanted = given if target is source else number_of(target)
    cdef bint computes = request.scales or request.clips
    finish.count = 0
    check_arithmetic(target, wanted, request)
    if given == wanted and not (computes or request.squares or request.adds):
        if source is target or cnp.PyArray_EquivTypes(source, target):
            return 0
    cdef bint converts = computes or given != wanted or given == steps.NOT_A_NUMBER
    if converts and (given > steps.FLOAT64 or wanted > steps.FLOAT64 or wanted == steps.BOOL):
        verb = "scale" if request.scales else "clip" if request.clips else "convert"
        raise TypeError(
            f"cannot {verb} dtype {source} to {target}: sslice converts between {REALS}, and from bool"
        )

    cdef int size = target.itemsize
    add_swap(finish, source, given)
    if converts:
        describe_conversion(&finish.conversion, given, wanted, request)
        add_finishing_step(finish, steps.CONVERT, steps.COPY, source.itemsize).target_size = size
    if request.squares:
        add_finishing_step(finish, steps.ELEMENTWISE, operation_for(wanted, size, steps.SQUARE_INT8), size)
    if request.adds:
        add_finishing_step(finish, steps.SUM, operation_for(wanted, size, steps.SUM_INT8), size).swapped = (
            not is_native(target)
        )
    else:
        add_swap(finish, target, wanted)
    return 0
