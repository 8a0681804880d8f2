# Which copy of the conversion's loop runs.
#
# Asking for each block which dtypes it has can take as long as converting it. So there is a copy for each
# load into the work type itself, and one for each store. The other end of a store's copy still asks.

from sslice._kernels.arithmetic cimport (
    BFLOAT16,
    BOOL,
    FLOAT16,
    FLOAT32,
    FLOAT64,
    INT8,
    INT16,
    INT32,
    INT64,
    NOT_A_NUMBER,
    UINT8,
    UINT16,
    UINT32,
    UINT64,
    Conversion,
    Number,
    is_integer,
)
from sslice._kernels.job cimport Step

cdef struct Call:
    const Step* step
    const Stretch* stretch
    const Runs* runs


cdef inline void convert_as(Form form, Call call) noexcept nogil:
    convert_blocks(form, call.step, call.stretch, call.runs)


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


cdef inline bint try_dtype(Number work, bint loading, Number number, Call call) noexcept nogil:
    cdef const Conversion* conversion = <const Conversion*>call.step.parameters
    if not has_copy(work, number, loading) or number != (conversion.source if loading else conversion.target):
        return False
    if loading:
        convert_as(Form(work, IN_ORDER, number, work, True), call)
    else:
        convert_as(Form(work, IN_ORDER, NOT_A_NUMBER, number, True), call)
    return True


cdef inline bint try_each_dtype(Number work, bint loading, Call call) noexcept nogil:
    return (
        try_dtype(work, loading, BOOL, call)
        or try_dtype(work, loading, INT8, call)
        or try_dtype(work, loading, UINT8, call)
        or try_dtype(work, loading, INT16, call)
        or try_dtype(work, loading, UINT16, call)
        or try_dtype(work, loading, INT32, call)
        or try_dtype(work, loading, UINT32, call)
        or try_dtype(work, loading, INT64, call)
        or try_dtype(work, loading, UINT64, call)
        or try_dtype(work, loading, FLOAT16, call)
        or try_dtype(work, loading, BFLOAT16, call)
        or try_dtype(work, loading, FLOAT32, call)
        or try_dtype(work, loading, FLOAT64, call)
    )


cdef inline void convert_in(Number work, Call call) noexcept nogil:
    cdef Number target = (<const Conversion*>call.step.parameters).target
    cdef bint stores_lanes = target == work or (is_integer(work) and target == work + 1)  # signed or not
    if not (call.stretch.scale.vary or call.stretch.offset.vary):
        if try_each_dtype(work, True, call) if stores_lanes else try_each_dtype(work, False, call):
            return
    if not is_integer(work):  # integers have no coefficients, and a copy for every dtype
        convert_as(Form(work, IN_ORDER, NOT_A_NUMBER, NOT_A_NUMBER, False), call)


cdef void convert_runs(const Step* step, const Stretch* stretch, const Runs* runs) noexcept nogil:
    cdef Number work = (<const Conversion*>step.parameters).work
    cdef Call call = Call(step, stretch, runs)
    if work == FLOAT32:
        convert_in(FLOAT32, call)
    elif work == FLOAT64:
        convert_in(FLOAT64, call)
    elif work == INT16:
        convert_in(INT16, call)
    elif work == INT32:
        convert_in(INT32, call)
    else:
        convert_in(INT64, call)


cdef inline bint has_sign(const Step* step) noexcept nogil:
    return (<const Conversion*>step.parameters).source in (INT8, INT16)


cdef inline void convert_picked_as(Loading loading, Call call) noexcept nogil:
    cdef Number stored = (<const Conversion*>call.step.parameters).target
    if stored == FLOAT32:
        convert_as(Form(FLOAT32, loading, NOT_A_NUMBER, FLOAT32, True), call)
    elif stored == FLOAT16:
        convert_as(Form(FLOAT32, loading, NOT_A_NUMBER, FLOAT16, True), call)
    else:
        convert_as(Form(FLOAT32, loading, NOT_A_NUMBER, NOT_A_NUMBER, True), call)


cdef void convert_picked_runs(const Step* step, const Stretch* stretch, const Runs* runs) noexcept nogil:
    if has_sign(step):
        convert_picked_as(PICKED_SIGNED, Call(step, stretch, runs))
    else:
        convert_picked_as(PICKED_UNSIGNED, Call(step, stretch, runs))
