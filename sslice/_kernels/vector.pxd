# Cython takes each vector type for a scalar and passes its operators and casts through to C,
# where they act on every element. A cast keeps the bits, and a comparison gives all ones or zeros.

from sslice._kernels.loop cimport LINE


cdef extern from "vector.h" nogil:
    ctypedef long long Vector
    ctypedef unsigned int U8s
    ctypedef unsigned int U16s
    ctypedef int I16s
    ctypedef unsigned int U32s
    ctypedef int I32s
    ctypedef unsigned long long U64s
    ctypedef long long I64s
    ctypedef float F32s
    ctypedef double F64s

    enum:
        VECTOR  # bytes
        WINDOW  # the bytes within which `pick` permutes
        BASIC  # true without `pick` and half conversion
        STREAMS
        MASKS  # true with `load_between` and `store_first`
        IEEE_MODE  # round to nearest and keep subnormals
    const char* VECTORS

    Vector zeros()
    Vector load(const void* source)
    Vector load_part(const void* source, int width)  # 1 to 32 bytes, a power of two, then zeros
    Vector load_windows(const char* source, const Py_ssize_t* offsets)
    Vector load_shared_window(const char* source)
    Vector load_lanes(const char* source, Py_ssize_t stride)
    void store(void* target, Vector value)
    void stream(void* aligned_target, Vector value)  # bypasses the cache
    Vector load_between(Vector into, const char* source, Py_ssize_t first, Py_ssize_t end)  # only those bytes
    void store_first(char* target, Vector value, Py_ssize_t count)  # only so many bytes
    void stream_fence()
    void prefetch "__builtin_prefetch"(const void* address)  # a hint, which never faults

    # Where `table` holds a place in the window, that byte of `windows`. Where it holds 128, `into`.
    Vector pick(Vector into, Vector windows, Vector table)
    Vector pick_alike(Vector windows, Vector table, Vector model)  # into zeros, where `model` has 128 too
    Vector pick_words(Vector into, Vector vector, Vector table)  # across lanes, in whole 4-byte words
    Vector permute_words(Vector vector, Vector table)  # the same, with anything where `table` holds 128
    Vector twice(Vector v, int size, int odd)  # of each pair of elements, one in the place of both
    Vector alternate(Vector evens, Vector odds, int size)
    Vector zip_low(Vector a, Vector b, int size)
    Vector zip_high(Vector a, Vector b, int size)

    Vector where(Vector mask, Vector chosen, Vector other)  # takes any vector types
    F32s clamp_f32(F32s v, F32s low, F32s high)  # a NaN gives `low`
    F64s clamp_f64(F64s v, F64s low, F64s high)
    I16s clamp_i16(I16s v, I16s low, I16s high)
    I32s clamp_i32(I32s v, I32s low, I32s high)
    I64s clamp_i64(I64s v, I64s low, I64s high)

    # To wider elements, from the half or the quarter of a vector that has this number.
    Vector load_i8(const char* source, int quarter)
    Vector load_u8(const char* source, int quarter)
    Vector i8_as_shorts(const char* source, int half)
    Vector u8_as_shorts(const char* source, int half)
    Vector load_i16(const char* source, int half)
    Vector load_u16(const char* source, int half)
    Vector load_u32(const char* source, int half)
    Vector extend_i32(Vector v, int half)
    Vector i32_to_f64(Vector v, int half)
    Vector f32_to_f64(Vector v, int half)
    F32s widen_halves(Vector v, int half)
    F32s load_halves(const char* source)  # half a vector

    # To narrower elements, from two vectors or four. Packing keeps the low half of each integer.
    Vector as_bytes(bint is_signed, Vector a, Vector b, Vector c, Vector d)  # of 32-bit integers that fit
    Vector as_shorts(bint is_signed, Vector low, Vector high)
    Vector shorts_as_bytes(bint is_signed, Vector low, Vector high)
    Vector pack_32(Vector low, Vector high)
    Vector pack_64(Vector low, Vector high)
    Vector f64_to_f32(Vector low, Vector high)
    Vector narrow_halves(F32s low, F32s high)
    void store_halves(char* target, F32s v)  # half a vector

    Vector i32_to_f32(Vector v)
    Vector round_f32(F32s v)  # only the low 16 bits of a lane are the rounded value
    Vector f32_to_i32(Vector v)  # rounds and saturates, and NaN gives 0
    Vector f64_to_i64(Vector v)  # of whole numbers within range
    Vector f64_to_u64(Vector v)

    unsigned int float_mode()
    void set_float_mode(unsigned int mode)


cdef inline void prefetch_bytes(const char* start, Py_ssize_t length) noexcept nogil:
    """The lines at each multiple of a line's length. The last byte may lie in one more."""
    cdef const char* end = start + length
    while start < end:
        prefetch(start)
        start += LINE


cdef inline Vector swap_bytes(Py_ssize_t word, Vector v) noexcept nogil:
    """Reverse the bytes of each word of 2, 4 or 8."""
    v = <Vector>(<U16s>v << 8 | <U16s>v >> 8)
    if word >= 4:
        v = <Vector>(<U32s>v << 16 | <U32s>v >> 16)
    return <Vector>(<U64s>v << 32 | <U64s>v >> 32) if word == 8 else v
