# Which copy of the conversion's loop runs.
#
# Asking for each block which dtypes it has can take as long as converting it. So there is a copy for each
# load into the work type itself, and one for each store. The other end of a store's copy still asks.

from sslice._kernels.convert.stretch cimport Runs, Stretch
from sslice._kernels.loop cimport OFFSET, SCALE
from sslice._kernels.steps cimport (
    BFLOAT16,
    BOOL,
    FLOAT16,
    FLOAT32,
    FLOAT64,
    INT8,
    INT16,
    INT32,
    INT64,
    INT128,
    NOT_A_NUMBER,
    UINT8,
    UINT16,
    UINT32,
    UINT64,
    Conversion,
    Number,
    is_integer,
)

include "blocks.pxi"
include "exact.pxi"

cdef struct Arguments:
    const Conversion* conversion
    const Stretch* stretch
    const Runs* runs


cdef inline void convert_as(Form form, Arguments given) noexcept nogil:
    convert_blocks(form, given.conversion, given.stretch, given.runs)


cdef inline bint has_copy(Number work, Number number, bint loading) noexcept nogil:
    """Leaves out what the work type never meets, and in float64 what is slow for other reasons."""
    if not loading and number in (BOOL, work):  # nothing stores bools, and a load's copy stores the work type
        return False
    if work == FLOAT32:
        return number <= INT32 or FLOAT16 <= number <= FLOAT32
    if work == FLOAT64:
        return number in (INT32, FLOAT32) or (loading and number in (INT16, INT64, FLOAT64))
    if work == INT16:
        return number <= (UINT16 if loading else UINT8)
    if work == INT32:
        return number <= UINT32 or (is_integer(number) and not loading)
    return UINT32 <= number <= UINT64 if loading else number <= UINT32


cdef inline bint try_dtype(Number work, bint loading, Number number, Arguments given) noexcept nogil:
    cdef const Conversion* conversion = given.conversion
    if not has_copy(work, number, loading) or number != (conversion.source if loading else conversion.target):
        return False
    if loading:
        convert_as(Form(work, IN_ORDER, number, work, False, UNIFORM), given)
    else:
        convert_as(Form(work, IN_ORDER, NOT_A_NUMBER, number, False, UNIFORM), given)
    return True


cdef inline bint try_each_dtype(Number work, bint loading, Arguments given) noexcept nogil:
    return (
        try_dtype(work, loading, BOOL, given)
        or try_dtype(work, loading, INT8, given)
        or try_dtype(work, loading, UINT8, given)
        or try_dtype(work, loading, INT16, given)
        or try_dtype(work, loading, UINT16, given)
        or try_dtype(work, loading, INT32, given)
        or try_dtype(work, loading, UINT32, given)
        or try_dtype(work, loading, INT64, given)
        or try_dtype(work, loading, UINT64, given)
        or try_dtype(work, loading, FLOAT16, given)
        or try_dtype(work, loading, BFLOAT16, given)
        or try_dtype(work, loading, FLOAT32, given)
        or try_dtype(work, loading, FLOAT64, given)
    )


cdef inline bint only_weighs(Arguments given) noexcept nogil:
    return given.stretch.varies[SCALE] and not given.stretch.values[OFFSET] and not given.conversion.clips


cdef inline void convert_in(Number work, Arguments given) noexcept nogil:
    cdef Number target = given.conversion.target
    cdef bint stores_lanes = target == work or (is_integer(work) and target == work + 1)  # signed or not
    if not is_integer(work) and given.conversion.adds:
        if given.conversion.source == work and only_weighs(given):
            convert_as(Form(work, IN_ORDER, work, work, True, WEIGHTS), given)
        elif given.conversion.source == work:
            convert_as(Form(work, IN_ORDER, work, work, True, ANY_COEFFICIENTS), given)
        else:
            convert_as(Form(work, IN_ORDER, NOT_A_NUMBER, work, True, ANY_COEFFICIENTS), given)
        return
    if not (given.stretch.varies[SCALE] or given.stretch.varies[OFFSET]):
        if try_each_dtype(work, True, given) if stores_lanes else try_each_dtype(work, False, given):
            return
    if work == FLOAT32 and given.conversion.source == UINT8 and target == FLOAT32:  # Pixels keep their order.
        convert_as(Form(work, IN_ORDER, UINT8, FLOAT32, False, ANY_COEFFICIENTS), given)
    elif not is_integer(work):  # Integers have no varying coefficients, and a copy for every dtype.
        convert_as(Form(work, IN_ORDER, NOT_A_NUMBER, NOT_A_NUMBER, False, ANY_COEFFICIENTS), given)


cdef void convert_runs(const Conversion* conversion, const Stretch* stretch, const Runs* runs) noexcept nogil:
    cdef Number work = conversion.work
    cdef Arguments given = Arguments(conversion, stretch, runs)
    if work == FLOAT32:
        convert_in(FLOAT32, given)
    elif work == FLOAT64:
        convert_in(FLOAT64, given)
    elif work == INT16:
        convert_in(INT16, given)
    elif work == INT32:
        convert_in(INT32, given)
    elif work == INT128:
        convert_exactly(conversion, stretch, runs)
    else:
        convert_in(INT64, given)


cdef inline void convert_picked_as(Loading loading, Arguments given) noexcept nogil:
    cdef Number stored = given.conversion.target
    if stored == FLOAT32:
        convert_as(Form(FLOAT32, loading, NOT_A_NUMBER, FLOAT32, False, UNIFORM), given)
    elif stored == FLOAT16:
        convert_as(Form(FLOAT32, loading, NOT_A_NUMBER, FLOAT16, False, UNIFORM), given)
    else:
        convert_as(Form(FLOAT32, loading, NOT_A_NUMBER, NOT_A_NUMBER, False, UNIFORM), given)


cdef void convert_picked_runs(
    const Conversion* conversion, const Stretch* stretch, const Runs* runs
) noexcept nogil:
    if conversion.source in (INT8, INT16):
        convert_picked_as(PICKED_SIGNED, Arguments(conversion, stretch, runs))
    else:
        convert_picked_as(PICKED_UNSIGNED, Arguments(conversion, stretch, runs))
