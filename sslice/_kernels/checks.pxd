cdef extern from "checks.h" nogil:
    enum:
        CHECKED  # True in debug and sanitizer builds.
    void expect(bint condition, const char* rule)  # Ends a checked build's process if the rule is broken.
    void poison(const void* start, size_t length)  # Makes AddressSanitizer report any access.
    void unpoison(const void* start, size_t length)

cdef extern from * nogil:
    ctypedef long long int128 "__int128"
    # As a result type, this keeps a function's large frame off the stack of its caller's other calls.
    ctypedef void own_frame "__attribute__((noinline)) void"
    bint multiply_overflows "__builtin_mul_overflow"(Py_ssize_t, Py_ssize_t, Py_ssize_t* product)
    bint add_overflows "__builtin_add_overflow"(Py_ssize_t, Py_ssize_t, Py_ssize_t* total)
    long expected "__builtin_expect"(long condition, long usual)  # Says which way to lay a branch out.
    int trailing_zeros "__builtin_ctzll"(unsigned long long nonzero)
