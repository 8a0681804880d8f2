# Cython takes each vector type for a scalar and passes its operators and casts through to C,
# where they act on every element. A cast keeps the bits, and a comparison gives all ones or zeros.

cdef extern from "vector.h" nogil:
    ctypedef long long Vector
    ctypedef unsigned int U8s
    ctypedef unsigned int U16s
    ctypedef unsigned int U32s
    ctypedef int I32s
    ctypedef unsigned long long U64s
    ctypedef float F32s
    ctypedef double F64s

    enum:
        VECTOR  # bytes
        WINDOW  # the bytes within which `pick` permutes
        BASIC  # true without `pick` and half conversion
        STREAMS
        IEEE_MODE  # round to nearest and keep subnormals
    const char* VECTORS

    Vector zeros()
    Vector load(const void* source)
    Vector load_windows(const char* source, const Py_ssize_t* offsets)
    Vector load_lanes(const char* source, Py_ssize_t stride)
    void store(void* target, Vector value)
    void stream(void* aligned_target, Vector value)  # bypasses the cache
    void stream_fence()
    void prefetch "__builtin_prefetch"(const void* address)  # a hint, which never faults

    # Where `table` holds a place in the window, that byte of `windows`. Where it holds 128, `into`.
    Vector pick(Vector into, Vector windows, Vector table)
    Vector pick_words(Vector into, Vector vector, Vector table)  # across lanes, in whole 4-byte words
    Vector zip_low(Vector a, Vector b, int size)
    Vector zip_high(Vector a, Vector b, int size)

    F32s widen_low(Vector halves)
    F32s widen_high(Vector halves)
    Vector narrow(F32s low, F32s high)
    unsigned int float_mode()
    void set_float_mode(unsigned int mode)

cdef enum:
    LANE = 16
    LINE = 64
