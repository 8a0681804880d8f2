from libc.stdint cimport int64_t

cpdef enum:  # the dialects read these too
    MAX_RANK = 32
    MAX_MASKED_ENTRIES = 31  # TensorFlow's masks are int32, with a bit kept for the implied ellipsis

cdef enum:
    MAX_ENTRIES = 2 * MAX_RANK + 1  # every axis picked, as many new ones, and an ellipsis

cdef enum EntryKind:
    RANGE  # start:stop:step, which wraps and clamps; an open bound is the int64 limit on its side
    PICK  # the one element at start, without its axis
    BOX  # `stop` elements from start (-1 for the rest), which neither wraps nor clamps
    NEW_AXIS
    ELLIPSIS

cdef struct Entry:
    EntryKind kind
    int64_t start
    int64_t stop
    int64_t step

# What the caller asked for, before any shape is known.
cdef struct Index:
    const char* operation  # for error messages: a prefix such as "slice: ", and the list at fault
    const char* argument
    int count
    int most_entries  # unless the input has more axes than this
    int axes  # the entries that each take an axis of the input
    Entry entries[MAX_ENTRIES]

cdef int read_basic(Index* index, key) except -1
cdef int read_begin_and_size(Index* index, begin, size) except -1
cdef int read_masked(
    Index* index, begin, end, strides, begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask
) except -1
cdef int64_t read_one_integer(value, const char* operation, const char* name) except? -1
cdef int read_integer_list(int64_t* numbers, values, const char* operation, const char* name) except -1
cdef Py_ssize_t read_plain_integers(int64_t* numbers, Py_ssize_t most, values) noexcept
cdef int read_lengths(int64_t* lengths, shape, const char* operation) except -1
cdef tuple as_tuple(const Index* index)
