# An argument's values along one axis: one for each box, `step` apart. With a step of 0, all boxes share one.

cdef struct PerBox:
    const Py_ssize_t* values
    Py_ssize_t step

cdef struct Flips:
    const char* values  # NULL if no box is reversed.
    Py_ssize_t step


cdef inline PerBox for_all(const Py_ssize_t* value) noexcept nogil:
    return PerBox(value, 0)


cdef inline Py_ssize_t value_of(PerBox numbers, Py_ssize_t box) noexcept nogil:
    return numbers.values[box * numbers.step]


cdef inline bint is_reversed(Flips flips, Py_ssize_t box) noexcept nogil:
    return flips.values != NULL and flips.values[box * flips.step] != 0
