"""Which dtypes can be moved, and the finishing steps that lead from one dtype to another."""

from cpython.object cimport PyTypeObject
from libc.stdint cimport INT64_MAX
from libc.string cimport strcmp, strrchr

from sslice._kernels cimport arithmetic as a
from sslice._kernels.arithmetic cimport Number, Operation, is_integer
from sslice._kernels.dispatch cimport kernels
from sslice._kernels.job cimport Step

cnp.import_array()

cdef str REALS = "integers, float16, bfloat16, float32 and float64"


cdef int refuse_dtype(cnp.dtype dtype) except -1:
    raise TypeError(f"dtype {dtype} is not supported: it holds references, and sslice moves plain bits")


cdef inline int doublings(Py_ssize_t size) noexcept:
    return (size > 1) + (size > 2) + (size > 4)


cdef inline bint is_bfloat16(PyTypeObject* scalar) noexcept:
    """Of ml_dtypes, or our stand-in for torch's."""
    cdef const char* dot = strrchr(scalar.tp_name, b".")
    return strcmp(dot + 1 if dot else scalar.tp_name, "bfloat16") == 0


cdef inline Number number_of(cnp.dtype dtype) except? a.NOT_A_NUMBER:
    cdef int code = dtype.type_num
    if cnp.PyTypeNum_ISINTEGER(code):
        return <Number>(a.INT8 + 2 * doublings(dtype.itemsize) + cnp.PyTypeNum_ISUNSIGNED(code))
    if code == cnp.NPY_FLOAT:
        return a.FLOAT32
    if code == cnp.NPY_DOUBLE:
        return a.FLOAT64
    if code == cnp.NPY_FLOAT16:
        return a.FLOAT16
    if code == cnp.NPY_BOOL:
        return a.BOOL
    if code == cnp.NPY_CFLOAT:
        return a.COMPLEX64
    if code == cnp.NPY_CDOUBLE:
        return a.COMPLEX128
    return a.BFLOAT16 if dtype.itemsize == 2 and is_bfloat16(<PyTypeObject*>dtype.typeobj) else a.NOT_A_NUMBER


cdef inline bint exceeds_float32(Number number) noexcept:
    return a.INT32 <= number <= a.UINT64 or number == a.FLOAT64


cdef inline Number work_type(Number source, Number target, bint scaled) noexcept:
    """With coefficients, as documented. Without, the narrowest that gives the result of a single step."""
    if scaled:
        return a.FLOAT64 if exceeds_float32(source) or exceeds_float32(target) else a.FLOAT32
    if is_integer(source) and is_integer(target):
        if max(source, target) <= a.UINT16:
            return a.INT16
        return a.INT64 if source > a.UINT32 or (source == a.UINT32 and target > a.INT32) else a.INT32
    if (source == a.INT32 and target == a.FLOAT32) or (target == a.INT32 and not exceeds_float32(source)):
        return a.FLOAT32
    return a.FLOAT64 if exceeds_float32(source) or exceeds_float32(target) else a.FLOAT32


cdef inline void find_range(Number integer, long long* lowest, long long* highest) noexcept:
    """Within int64."""
    cdef bint is_signed = integer % 2
    cdef int bits = 1 if integer == a.BOOL else 8 << (<int>integer - 1) // 2
    highest[0] = INT64_MAX >> max(63 - bits + is_signed, 0)
    lowest[0] = -highest[0] - 1 if is_signed else 0


cdef inline void describe_conversion(
    Conversion* conversion, Number source, Number target, bint scaled
) noexcept:
    cdef long long lowest = 0, highest = 0, least, most
    conversion.source, conversion.target = source, target
    conversion.work = work_type(source, target, scaled)
    conversion.rounds_once = not scaled and target != a.FLOAT64
    conversion.saturates = is_integer(target)
    if is_integer(target):
        find_range(target, &lowest, &highest)
        if is_integer(source):
            find_range(source, &least, &most)
            conversion.saturates = least < lowest or most > highest
    conversion.lowest, conversion.highest = lowest, highest


cdef inline Step* add_step(Finish* finish, const Step* step, const void* parameters, int size) noexcept:
    cdef Step* added = &finish.steps[finish.count]
    finish.count += 1
    added[0] = step[0]
    added.parameters, added.source_size, added.target_size = parameters, size, size
    return added


cdef inline void add_elementwise(Finish* finish, const char* name, int operation, int size) noexcept:
    cdef Step* step = add_step(finish, &kernels.elementwise, <void*><size_t>operation, size)
    step.name = name
    step.shortest_run >>= doublings(size) + (size > 8)


cdef inline void add_swap(Finish* finish, cnp.dtype dtype, Number number) noexcept:
    cdef int size = dtype.itemsize
    if not is_native(dtype):
        word = size // 2 if number >= a.COMPLEX64 else size
        add_elementwise(finish, "swap", a.COPY + doublings(word), size)


cdef inline Operation square_of(Number number, Py_ssize_t size) noexcept:
    if is_integer(number):
        return <Operation>(a.SQUARE_INT8 + doublings(size))
    return <Operation>(a.SQUARE_FLOAT16 + <int>number - a.FLOAT16)


cdef int plan_finish(
    Finish* finish, Conversion* conversion, cnp.dtype source, cnp.dtype target, bint scaled, bint squared
) except -1:
    """List the steps, if there are any. The caller fills in the coefficients and their axis."""
    finish.count, finish.axis = 0, -1
    cdef Number given = number_of(source), wanted = given if target is source else number_of(target)
    if squared and (wanted == a.BOOL or wanted == a.NOT_A_NUMBER):
        raise TypeError(
            f"square: dtype {target} is not supported; it takes integers, float16, bfloat16, float32, "
            "float64, complex64 and complex128"
        )
    if given == wanted and not scaled and not squared:
        if source is target or cnp.PyArray_EquivTypes(source, target):
            return 0
    cdef bint converts = scaled or given != wanted or given == a.NOT_A_NUMBER
    if converts and (given > a.FLOAT64 or wanted > a.FLOAT64 or wanted == a.BOOL):
        raise TypeError(
            f"cannot {'scale' if scaled else 'convert'} dtype {source} to {target}: "
            f"sslice converts between {REALS}, and from bool"
        )
    add_swap(finish, source, given)
    if converts:
        describe_conversion(conversion, given, wanted, scaled)
        add_step(finish, &kernels.convert, conversion, source.itemsize).target_size = target.itemsize
    if squared:
        add_elementwise(finish, "square", square_of(wanted, target.itemsize), target.itemsize)
    add_swap(finish, target, wanted)
    return 0
