"""Aligned buffers, the bounded cache of freed ones, and the counters.

A fresh mapping costs a page fault and a clearing pass, as much as the slice that fills it, so freed
buffers wait here for reuse. All state is guarded by the GIL, or without one by a critical section.
Neither can be held by another thread across a fork.
"""

cimport cython
from libc.stdlib cimport free
from libc.string cimport memmove
from posix.mman cimport MAP_ANONYMOUS, MAP_FAILED, MAP_PRIVATE, PROT_READ, PROT_WRITE, madvise, mmap, munmap
from posix.stdlib cimport posix_memalign

from sslice._indexing.index import integer
from sslice._runtime.reports import Memory
from sslice._runtime.system import memory_limit


cdef extern from "platform.h":
    const int MADV_HUGEPAGE
    int leading_zeros "__builtin_clzll"(unsigned long long)

cdef enum:
    ALIGNMENT = 64  # a cache line, and what TensorFlow requires
    MAPPED_BYTES = 1 << 20  # from here up we map buffers ourselves, so that freeing one returns its pages
    HUGE_PAGE = 2 << 20
    CACHE_SLOTS = 256  # a data loader's batch, yet few enough to search in order

cdef struct Block:
    char* data
    size_t capacity

cdef object guard = object()
cdef Block cache[CACHE_SLOTS]  # oldest first
cdef int cached_blocks = 0
cdef size_t cached_bytes = 0
cdef size_t cache_limit = min(512 << 20, memory_limit() // 16)
cdef Py_ssize_t live_tensors = 0, live_bytes = 0, peak_bytes = 0


cdef inline size_t capacity_for(size_t nbytes) noexcept:
    """Round up to one of 8 sizes per doubling, so that results of nearly the same size share buffers."""
    cdef size_t grain = <size_t>1 << (60 - leading_zeros(nbytes | 8 * ALIGNMENT))
    return max((nbytes + grain - 1) & -grain, <size_t>ALIGNMENT)


cdef char* take_from_system(size_t capacity) noexcept:
    cdef void* data = NULL
    if capacity < MAPPED_BYTES:
        return NULL if posix_memalign(&data, ALIGNMENT, capacity) else <char*>data
    # Map a huge page too much, then trim, to start on a huge page's boundary.
    data = mmap(NULL, capacity + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
    if data == MAP_FAILED:
        return NULL
    cdef size_t lead = -<size_t>data % HUGE_PAGE
    cdef char* start = <char*>data + lead
    if lead:
        munmap(data, lead)
    munmap(start + capacity, HUGE_PAGE - lead)
    madvise(start, capacity, MADV_HUGEPAGE)
    return start


cdef void return_to_system(Block block) noexcept:
    if block.capacity < MAPPED_BYTES:
        free(block.data)
    else:
        munmap(block.data, block.capacity)


cdef inline Block take_from_cache(int slot) noexcept:
    global cached_blocks, cached_bytes
    cdef Block block = cache[slot]
    cached_blocks -= 1
    cached_bytes -= block.capacity
    if slot < cached_blocks:
        memmove(cache + slot, cache + slot + 1, (cached_blocks - slot) * sizeof(Block))
    return block


cdef inline void shrink_cache(size_t nbytes, int blocks) noexcept:
    while cached_bytes > nbytes or cached_blocks > blocks:
        return_to_system(take_from_cache(0))


cdef inline char* find_buffer(size_t capacity) noexcept:
    for slot in range(cached_blocks - 1, -1, -1):
        if cache[slot].capacity == capacity:
            return take_from_cache(slot).data
    cdef char* data = take_from_system(capacity)
    if not data:
        shrink_cache(0, 0)
        data = take_from_system(capacity)
    return data


cdef char* allocate(Py_ssize_t nbytes) except NULL:
    global live_bytes, peak_bytes
    cdef char* data
    with cython.critical_section(guard):
        data = find_buffer(capacity_for(nbytes))
        if data:
            live_bytes += nbytes
            peak_bytes = max(peak_bytes, live_bytes)
    if not data:
        raise MemoryError(f"cannot allocate {nbytes:,} bytes for the result")
    return data


cdef void release(char* data, Py_ssize_t nbytes) noexcept:
    global live_bytes, cached_blocks, cached_bytes
    cdef Block block = Block(data, capacity_for(nbytes))
    with cython.critical_section(guard):
        live_bytes -= nbytes
        if block.capacity > cache_limit:
            return_to_system(block)
        else:
            shrink_cache(cache_limit - block.capacity, CACHE_SLOTS - 1)
            cache[cached_blocks] = block
            cached_blocks += 1
            cached_bytes += block.capacity


cdef void count_tensors(int change) noexcept:
    global live_tensors
    with cython.critical_section(guard):
        live_tensors += change


def memory():
    """Return exact counts of the live Tensors and of the memory that sslice holds.

    Returns
    -------
    Memory
        `tensors`, `bytes` in live buffers that sslice allocated, their `peak_bytes`, and the
        `cached_bytes` that wait for reuse.
    """
    with cython.critical_section(guard):
        counts = live_tensors, live_bytes, peak_bytes, cached_bytes
    return Memory(*counts)


def empty_cache():
    """Return every cached buffer to the system."""
    with cython.critical_section(guard):
        shrink_cache(0, 0)


def set_cache_limit(nbytes):
    """Keep at most `nbytes` of freed buffers for reuse, from now on. 0 switches the cache off."""
    global cache_limit
    cdef Py_ssize_t limit = integer(nbytes, "set_cache_limit: nbytes")
    if limit < 0:
        raise ValueError(f"set_cache_limit: nbytes = {limit} must be 0 or more")
    with cython.critical_section(guard):
        cache_limit = limit
        shrink_cache(cache_limit, CACHE_SLOTS)


def get_cache_limit():
    return cache_limit
