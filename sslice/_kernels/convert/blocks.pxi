# The conversion's inner loop: load a block, multiply, add, clip, and store it.

from sslice._kernels.checks cimport expected
from sslice._kernels.convert.stretch cimport BLOCK, NARROW, SLIM, WIDE, Runs, Stretch, splat
from sslice._kernels.lines cimport Lines, prefetch_lines
from sslice._kernels.loop cimport LINE, OFFSET, SCALE
from sslice._kernels.steps cimport FLOAT32, FLOAT64, INT16, INT64, NOT_A_NUMBER, Clip, Conversion, Number
from sslice._kernels.vector cimport (
    VECTOR,
    F32s,
    F64s,
    I16s,
    I32s,
    Vector,
    i32_to_f32,
    load,
    load_windows,
    pick_alike,
    prefetch,
    prefetch_bytes,
    where,
    zeros,
)

include "numbers.pxi"

cdef enum:
    RUNS_AHEAD = 8  # A sum must wait for its target, so it prefetches that of the run this much later.

cdef enum Loading:
    IN_ORDER
    PICKED_UNSIGNED  # The pattern puts an element at the bottom of its lane.
    PICKED_SIGNED  # It puts it at the top, from where a shift extends its sign.

cdef enum Coefficients:
    ANY_COEFFICIENTS
    UNIFORM  # If there is a scale or an offset, there is one of each, which may change nothing.
    WEIGHTS  # Each element has its own scale, as under a window. There is no offset and no clip.

# The constants that each copy of the loop is compiled for. NOT_A_NUMBER stands for any dtype.
cdef struct Form:
    Number work
    Loading loading
    Number loaded
    Number stored
    bint adds  # The block is added to the target, whose dtype is the work type.
    Coefficients coefficients


cdef inline Vector filled(bint doubles, double value) noexcept nogil:
    """Subtracting zero keeps the sign of a zero, which adding it would not."""
    return <Vector>(value - <F64s>zeros()) if doubles else <Vector>(<float>value - <F32s>zeros())


cdef inline Vector combine(bint doubles, int which, Vector a, Vector b) noexcept nogil:
    if doubles:
        return <Vector>(<F64s>a * <F64s>b) if which == SCALE else <Vector>(<F64s>a + <F64s>b)
    return <Vector>(<F32s>a * <F32s>b) if which == SCALE else <Vector>(<F32s>a + <F32s>b)


cdef inline void apply_coefficient(
    Form form, int which, Vector* block, const Stretch* stretch, Vector first, Py_ssize_t phase
) noexcept nogil:
    cdef bint doubles = form.work == FLOAT64
    cdef int i, vectors = WIDE if doubles else NARROW
    if form.coefficients == WEIGHTS and which == OFFSET:
        return
    if form.coefficients == WEIGHTS or (stretch.varies[which] and form.coefficients != UNIFORM):
        values = stretch.values[which] + phase * (8 if doubles else 4)
        for i in range(vectors):
            block[i] = combine(doubles, which, block[i], load(values + i * VECTOR))
    elif stretch.values[which] or form.coefficients == UNIFORM:
        for i in range(vectors):
            block[i] = combine(doubles, which, block[i], first)


cdef inline Vector is_less(bint doubles, Vector a, Vector b) noexcept nogil:
    return <Vector>(<F64s>a < <F64s>b) if doubles else <Vector>(<F32s>a < <F32s>b)


cdef inline void apply_clip(bint doubles, const Clip* clip, Vector* block) noexcept nogil:
    cdef Vector below = splat(doubles, <const char*>&clip.below)
    cdef Vector low = splat(doubles, <const char*>&clip.low)
    cdef Vector above = splat(doubles, <const char*>&clip.above)
    cdef Vector high = splat(doubles, <const char*>&clip.high)
    for i in range(WIDE if doubles else NARROW):
        block[i] = where(is_less(doubles, block[i], below), low, block[i])
        block[i] = where(is_less(doubles, above, block[i]), high, block[i])


cdef inline void convert_blocks(
    Form form, const Conversion* conversion, const Stretch* given, const Runs* work
) noexcept nogil:
    """The last block of a run steps back to end with it.

    In a sum, that block is added to what its place held before the run, so that nothing is added twice.
    """
    cdef bint floats = form.work in (FLOAT32, FLOAT64), wide = form.work in (INT64, FLOAT64)
    cdef Number loaded = conversion.source if form.loaded == NOT_A_NUMBER else form.loaded
    cdef Number stored = conversion.target if form.stored == NOT_A_NUMBER else form.stored
    cdef bint weighs = form.coefficients == WEIGHTS
    cdef bint rounds_once = conversion.rounds_once, clips = conversion.clips and not weighs
    cdef Stretch stretch = given[0]
    cdef bint scaled = weighs or stretch.values[SCALE] != NULL or stretch.values[OFFSET] != NULL
    cdef Limits limits = limits_of(form.work, conversion)
    cdef Vector scale = splat(wide, stretch.values[SCALE]) if stretch.values[SCALE] else filled(wide, 1.0)
    cdef Vector offset = splat(wide, stretch.values[OFFSET]) if stretch.values[OFFSET] else filled(wide, -0.0)

    cdef Vector block[WIDE]
    cdef Vector before[WIDE]
    cdef int vectors = WIDE if wide else NARROW
    cdef const char* held
    cdef bint has_stepped_back
    cdef Vector tables[NARROW]
    cdef Py_ssize_t offsets[NARROW][2]
    cdef Py_ssize_t per_block = work.pattern.items if form.loading else BLOCK
    cdef int shift = 32 - 8 * work.picked_size if form.loading else 0
    for i in range(NARROW if form.loading else 0):
        tables[i] = load(work.pattern.taps[i][0].table)
        offsets[i][0] = work.pattern.taps[i][0].offsets[0]
        offsets[i][1] = work.pattern.taps[i][0].offsets[1]

    cdef Py_ssize_t source_bytes = per_block * work.items.source, target_bytes = per_block * work.items.target
    if weighs:  # Its elements are of the work type on both sides, and constants spare it registers.
        source_bytes = target_bytes = vectors * VECTOR
    cdef Py_ssize_t left, phase = stretch.phase, ahead = work.ahead
    # To prefetch after a block's first line.
    cdef Py_ssize_t further_bytes = source_bytes - LINE if ahead else 0
    cdef Lines lines = work.lines
    cdef const char* source
    cdef char* target
    for run in range(work.runs.count):
        source = work.source + run * work.runs.source
        target = work.target + run * work.runs.target
        if form.adds and work.starts:
            target = work.target + (work.starts[run] - work.starts[0])
            phase = stretch.phase
        left = work.items.count
        has_stepped_back = False
        for i in range(vectors if form.adds and left % BLOCK else 0):
            before[i] = load(target + (left - BLOCK) * work.items.target + i * VECTOR)
        while True:
            if form.loading:
                prefetch_lines(lines, source)
                for i in range(NARROW):
                    block[i] = pick_alike(load_windows(source, offsets[i]), tables[i], tables[0])
                    if form.loading == PICKED_SIGNED:
                        block[i] = <Vector>(<I32s>block[i] >> shift)
                    block[i] = i32_to_f32(block[i])
            else:
                prefetch(source + ahead)
                if expected(further_bytes > 0, False):
                    prefetch_bytes(source + ahead + LINE, further_bytes)
                if form.work == INT16:
                    load_slim(loaded, source, block)
                elif wide:
                    load_wide(floats, rounds_once, loaded, source, block)
                else:
                    load_narrow(floats, loaded, source, block)
            if floats and expected(scaled or form.loading != IN_ORDER, True):
                apply_coefficient(form, SCALE, block, &stretch, scale, phase)
                apply_coefficient(form, OFFSET, block, &stretch, offset, phase)
            for i in range(SLIM if form.work == INT16 and scaled else 0):
                block[i] = <Vector>(<I16s>block[i] + <I16s>offset)
            if floats and expected(clips, False):
                apply_clip(wide, &conversion.clip, block)
            if form.adds:
                for i in range(vectors * VECTOR // LINE if ahead else 0):
                    prefetch(target + RUNS_AHEAD * work.runs.target + i * LINE)
                held = <const char*>before if has_stepped_back else target
                for i in range(vectors):
                    block[i] = combine(wide, OFFSET, load(held + i * VECTOR), block[i])
            if form.work == INT16:
                store_slim(stored, &limits, target, block)
            elif wide:
                store_wide(floats, stored, &limits, target, block)
            else:
                store_narrow(floats, stored, &limits, target, block)

            left -= per_block
            source += source_bytes
            target += target_bytes
            phase += BLOCK
            if expected(left < per_block, False):
                if not left:
                    break
                back = per_block - left
                source -= back * work.items.source
                target -= back * work.items.target
                phase -= back
                left = per_block
                has_stepped_back = True
            phase -= stretch.span if phase >= stretch.span and form.coefficients != UNIFORM else 0
        phase -= stretch.span if phase >= stretch.span else 0
