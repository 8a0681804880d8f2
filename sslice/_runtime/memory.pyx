"""Aligned buffers, the bounded cache of freed ones, and the counters.

A fresh mapping costs a page fault and a clearing pass, as much as the slice that fills it, so freed
buffers wait here for reuse. All state is guarded by the GIL, or without one by a critical section.
Neither can be held by another thread across a fork.
"""

cimport cython
from libc.stdlib cimport free
from libc.string cimport memmove
from posix.stdlib cimport posix_memalign

from sslice._runtime.system cimport map_pages, page_bytes, unmap_pages

import os

from sslice._indexing.index import integer
from sslice._runtime.reports import Memory
from sslice._runtime.system import memory_limit


cdef extern from *:
    int leading_zeros "__builtin_clzll"(unsigned long long)

cdef enum:
    # Every buffer starts on a cache line, which is also what TensorFlow requires.
    ALIGNMENT = 64
    # We map buffers from this size up ourselves, so that freeing one returns its pages to the system.
    MAPPED_BYTES = 1 << 20
    # A mapped buffer starts on a multiple of this, so that the kernel can back it with huge pages.
    HUGE_PAGE = 2 << 20
    # The cache holds this many buffers: enough for a data loader's batch, yet few enough to search in order.
    CACHE_SLOTS = 256
    # The cache may always hold this many bytes, so that small results are reused whatever came before.
    LEAST_ALLOWANCE = 64 << 10
    # A period ends once its results add up to this many times the cache's allowance. So refilling a cache
    # that shrank too soon is a small part of the work.
    PERIOD_ALLOWANCES = 16
    # Each call adds this to the period besides its result, since a call takes as long as copying this much.
    CALL_BYTES = 4 << 10

# Lies just before each buffer.
cdef struct Header:
    size_t capacity
    size_t generation

cdef struct Block:
    char* data
    size_t capacity

cdef object guard = object()
cdef size_t page = page_bytes()
cdef Block cache[CACHE_SLOTS]  # oldest first
cdef int cached_blocks = 0
cdef size_t cached_bytes = 0
cdef size_t cache_limit = min(512 << 20, memory_limit() // 16)
cdef size_t generation = 0  # forks so far: a parent's pages are copied when written, so are no use again
cdef Py_ssize_t live_tensors = 0
cdef Py_ssize_t live_bytes = 0
cdef Py_ssize_t peak_bytes = 0

# The cache follows the swing of the live bytes, from lowest to highest, in this period or the one before.
cdef Py_ssize_t lowest = 0
cdef Py_ssize_t highest = 0
cdef Py_ssize_t previous_swing = 0
cdef size_t period_bytes = 0

# Buffers that make up the difference between these two are expected back in the cache.
cdef size_t live_capacity = 0
cdef size_t lowest_capacity = 0


cdef inline size_t allowance() noexcept:
    return min(2 * <size_t>max(highest - lowest, previous_swing) + LEAST_ALLOWANCE, cache_limit)


cdef inline size_t round_up(size_t nbytes, size_t grain) noexcept:
    return (nbytes + grain - 1) & -grain


cdef inline size_t capacity_for(size_t nbytes) noexcept:
    """Round up to one of 8 sizes per doubling, so that results of nearly the same size share buffers."""
    cdef size_t grain = <size_t>1 << (60 - leading_zeros(nbytes | 8 * ALIGNMENT))
    return max(round_up(nbytes, grain), <size_t>ALIGNMENT)


cdef inline Header* header_of(char* data) noexcept:
    return <Header*>data - 1


cdef char* take_from_system(size_t capacity, size_t boundary) noexcept:
    cdef void* start
    cdef char* data = NULL
    if capacity >= MAPPED_BYTES:
        data = map_pages(round_up(capacity, page), boundary)
    elif posix_memalign(&start, ALIGNMENT, ALIGNMENT + capacity) == 0:
        data = <char*>start + ALIGNMENT
    if data:
        header_of(data)[0] = Header(capacity, generation)
    return data


cdef void return_to_system(Block block) noexcept:
    if block.capacity >= MAPPED_BYTES:
        unmap_pages(block.data, block.capacity)
    else:
        free(block.data - ALIGNMENT)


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


cdef int smallest_between(size_t least, size_t most) noexcept:
    """Return the slot of the smallest cached buffer in that range of sizes, or -1."""
    cdef int best = -1
    for slot in range(cached_blocks):
        if least <= cache[slot].capacity <= most:
            best = slot
            most = cache[slot].capacity
    return best


cdef char* fresh_buffer(size_t capacity, size_t nbytes) noexcept:
    cdef char* data = take_from_system(capacity, HUGE_PAGE)
    if not data:
        shrink_cache(0, 0)
        data = take_from_system(nbytes, page)
    return data


cdef char* find_other_buffer(size_t capacity, size_t nbytes) noexcept:
    """A buffer may serve down to half its size, since sizes a factor of 2 apart all fit in the allowance."""
    if capacity > cache_limit:  # and stays so: rounding gains nothing for a buffer that is never cached
        return fresh_buffer(max(nbytes, cache_limit + 1), nbytes)
    cdef size_t room = allowance()
    cdef size_t coming = live_capacity - lowest_capacity + capacity
    cdef bint crowded = cached_bytes + coming > room
    cdef bint wasteful = live_capacity > <size_t>(live_bytes + live_bytes // 4)
    cdef int slot = smallest_between(capacity, 2 * capacity)
    if slot >= 0 and (crowded or not wasteful):
        return take_from_cache(slot).data
    if crowded:
        slot = smallest_between(capacity // 2, capacity)  # the new buffer can stand in for it
        if slot >= 0:
            return_to_system(take_from_cache(slot))
        shrink_cache(room - min(coming, room), CACHE_SLOTS)
    return fresh_buffer(capacity, nbytes)


cdef inline char* find_buffer(size_t nbytes) noexcept:
    cdef size_t capacity = capacity_for(nbytes)
    for slot in range(cached_blocks - 1, -1, -1):
        if cache[slot].capacity == capacity:
            return take_from_cache(slot).data
    return find_other_buffer(capacity, nbytes)


cdef inline void begin_period(Py_ssize_t swing) noexcept:
    global lowest, highest, lowest_capacity, previous_swing, period_bytes
    lowest = live_bytes
    highest = live_bytes
    lowest_capacity = live_capacity
    previous_swing = swing
    period_bytes = 0


cdef char* allocate(Py_ssize_t nbytes) except NULL:
    global live_bytes, live_capacity, peak_bytes, highest, period_bytes
    cdef char* data
    with cython.critical_section(guard):
        if period_bytes > PERIOD_ALLOWANCES * allowance():
            begin_period(highest - lowest)
        data = find_buffer(nbytes)
        if data:
            live_bytes += nbytes
            live_capacity += header_of(data).capacity
            peak_bytes = max(peak_bytes, live_bytes)
            highest = max(highest, live_bytes)
            period_bytes += nbytes + CALL_BYTES
    if not data:
        raise MemoryError(f"cannot allocate {nbytes:,} bytes for the result")
    return data


cdef void release(char* data, Py_ssize_t nbytes) noexcept:
    global live_bytes, live_capacity, lowest, lowest_capacity, cached_blocks, cached_bytes
    cdef Block block = Block(data, header_of(data).capacity)
    cdef size_t room
    with cython.critical_section(guard):
        live_bytes -= nbytes
        live_capacity -= block.capacity
        lowest = min(lowest, live_bytes)
        lowest_capacity = min(lowest_capacity, live_capacity)
        room = allowance()
        if block.capacity > room or header_of(data).generation != generation:
            return_to_system(block)
        else:
            shrink_cache(room - block.capacity, CACHE_SLOTS - 1)
            cache[cached_blocks] = block
            cached_blocks += 1
            cached_bytes += block.capacity


def _start_afresh():
    global generation
    generation += 1
    shrink_cache(0, 0)
    begin_period(0)


os.register_at_fork(after_in_child=_start_afresh)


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
        shrink_cache(allowance(), CACHE_SLOTS)


def get_cache_limit():
    return cache_limit
