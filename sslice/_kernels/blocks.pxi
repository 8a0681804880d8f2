# The conversion's inner loop: load a block, multiply, add, and store it.

from sslice._kernels.arithmetic cimport (
    FLOAT32,
    FLOAT64,
    INT16,
    INT64,
    NOT_A_NUMBER,
    Coefficients,
    Conversion,
    Number,
)
from sslice._kernels.job cimport Step
from sslice._kernels.loop cimport Axis
from sslice._kernels.tables cimport Pattern
from sslice._kernels.vector cimport (
    VECTOR,
    F32s,
    F64s,
    I32s,
    Vector,
    i32_to_f32,
    load,
    load_windows,
    pick_alike,
    prefetch_bytes,
    zeros,
)

# Runs of items that have the same stretch of coefficients. Each is a block long or more.
cdef struct Runs:
    const char* source
    char* target
    Axis items  # an item is one element, unless the pattern says otherwise
    Axis runs
    Py_ssize_t ahead
    const Pattern* pattern  # with the lines, only where each block is picked from the source
    Lines lines

cdef enum Loading:
    IN_ORDER
    PICKED_UNSIGNED  # the pattern puts an element at the bottom of its lane
    PICKED_SIGNED  # or at the top, from where a shift extends its sign

# The constants that each copy of the loop is compiled for. NOT_A_NUMBER stands for any dtype.
cdef struct Form:
    Number work
    Loading loading
    Number loaded
    Number stored
    bint uniform  # if there is a scale or an offset, there is one of each, which may change nothing


cdef inline Vector combine(bint doubles, bint adding, Vector a, Vector b) noexcept nogil:
    if doubles:
        return <Vector>(<F64s>a + <F64s>b) if adding else <Vector>(<F64s>a * <F64s>b)
    return <Vector>(<F32s>a + <F32s>b) if adding else <Vector>(<F32s>a * <F32s>b)


cdef inline void apply_coefficients(
    Form form, bint adding, Vector* block, Coefficients coefficients, Vector first, Py_ssize_t phase
) noexcept nogil:
    cdef bint doubles = form.work == FLOAT64
    cdef int i, vectors = WIDE if doubles else NARROW
    if coefficients.vary and not form.uniform:
        values = coefficients.values + phase * (8 if doubles else 4)
        for i in range(vectors):
            block[i] = combine(doubles, adding, block[i], load(values + i * VECTOR))
    elif coefficients.values or form.uniform:
        for i in range(vectors):
            block[i] = combine(doubles, adding, block[i], first)


cdef inline void convert_blocks(
    Form form, const Step* step, const Stretch* given, const Runs* work
) noexcept nogil:
    """The last block of a run steps back to end with it."""
    cdef const Conversion* conversion = <const Conversion*>step.parameters
    cdef bint floats = form.work in (FLOAT32, FLOAT64), wide = form.work in (INT64, FLOAT64)
    cdef Number loaded = conversion.source if form.loaded == NOT_A_NUMBER else form.loaded
    cdef Number stored = conversion.target if form.stored == NOT_A_NUMBER else form.stored
    cdef bint rounds_once = conversion.rounds_once
    cdef Stretch stretch = given[0]
    cdef bint scaled = stretch.scale.values != NULL or stretch.offset.values != NULL
    cdef Limits limits = limits_of(form.work, conversion)
    cdef Vector one = <Vector>(<F64s>zeros() + 1.0) if wide else <Vector>(<F32s>zeros() + <float>1)
    cdef Vector minus_zero = <Vector>-<F64s>zeros() if wide else <Vector>-<F32s>zeros()
    cdef Vector scale = splat(wide, stretch.scale.values) if stretch.scale.values else one
    cdef Vector offset = splat(wide, stretch.offset.values) if stretch.offset.values else minus_zero

    cdef Vector block[WIDE]
    cdef Vector tables[NARROW]
    cdef Py_ssize_t offsets[NARROW][2]
    cdef Py_ssize_t per_block = work.pattern.items if form.loading else BLOCK
    cdef int shift = 32 - 8 * step.source_size
    for i in range(NARROW if form.loading else 0):
        tables[i] = load(work.pattern.taps[i][0].table)
        offsets[i][0], offsets[i][1] = work.pattern.taps[i][0].offsets[0], work.pattern.taps[i][0].offsets[1]

    cdef Py_ssize_t source_bytes = per_block * work.items.source, target_bytes = per_block * work.items.target
    cdef Py_ssize_t left, phase, ahead = work.ahead
    cdef Lines lines = work.lines
    cdef const char* source
    cdef char* target
    for run in range(work.runs.count):
        source, target = work.source + run * work.runs.source, work.target + run * work.runs.target
        left, phase = work.items.count, stretch.phase
        while True:
            if form.loading:
                prefetch_lines(lines, source)
            elif ahead:
                prefetch_bytes(source + ahead, source_bytes)
            if form.loading:
                for i in range(NARROW):
                    block[i] = pick_alike(load_windows(source, offsets[i]), tables[i], tables[0])
                    if form.loading == PICKED_SIGNED:
                        block[i] = <Vector>(<I32s>block[i] >> shift)
                    block[i] = i32_to_f32(block[i])
            elif form.work == INT16:
                load_slim(loaded, source, block)
            elif wide:
                load_wide(floats, rounds_once, loaded, source, block)
            else:
                load_narrow(floats, loaded, source, block)
            if floats and (scaled or form.loading):
                apply_coefficients(form, False, block, stretch.scale, scale, phase)
                apply_coefficients(form, True, block, stretch.offset, offset, phase)
            if form.work == INT16:
                store_slim(stored, &limits, target, block)
            elif wide:
                store_wide(floats, stored, &limits, target, block)
            else:
                store_narrow(floats, stored, &limits, target, block)

            left -= per_block
            source, target, phase = source + source_bytes, target + target_bytes, phase + BLOCK
            if left < per_block:
                if not left:
                    break
                back = per_block - left
                source, target = source - back * work.items.source, target - back * work.items.target
                left, phase = per_block, phase - back
            if phase >= stretch.span:
                phase -= stretch.span
