# The compiler's atomic builtins. All but `publish` are sequentially consistent.

cdef extern from * nogil:
    const int __ATOMIC_SEQ_CST
    const int __ATOMIC_RELEASE
    void __atomic_store_n(Py_ssize_t*, Py_ssize_t, int)
    Py_ssize_t __atomic_load_n(Py_ssize_t*, int)
    Py_ssize_t __atomic_exchange_n(Py_ssize_t*, Py_ssize_t, int)
    Py_ssize_t fetch_add "__sync_fetch_and_add"(Py_ssize_t* place, Py_ssize_t amount)
    bint replace "__sync_bool_compare_and_swap"(Py_ssize_t* place, Py_ssize_t expected, Py_ssize_t value)


cdef inline Py_ssize_t load(Py_ssize_t* place) noexcept nogil:
    return __atomic_load_n(place, __ATOMIC_SEQ_CST)


cdef inline void publish(Py_ssize_t* place, Py_ssize_t value) noexcept nogil:
    __atomic_store_n(place, value, __ATOMIC_RELEASE)


cdef inline Py_ssize_t exchange(Py_ssize_t* place, Py_ssize_t value) noexcept nogil:
    return __atomic_exchange_n(place, value, __ATOMIC_SEQ_CST)
