"""Read from a lazy array just what a batch's boxes need, so that the ordinary engine can go on from there."""

from sslice._engine.batch cimport BoxAxis
from sslice._indexing.pad_modes cimport find_needed
from sslice._indexing.per_box cimport value_of

import numpy as np

cnp.import_array()


cdef tuple fetch_boxes(lazy, const Batch* batch, Py_ssize_t first, Py_ssize_t count):
    """Read `count` of the boxes, from the `first` on. This runs Python code.

    Return an array with an entry for each, and two of shape (count, rank): the lengths that each entry really
    holds, and the begin that gives the same box from so much.
    """
    cdef const BoxAxis* axis
    cdef cnp.ndarray firsts = np.empty((count, batch.ndim), np.int64)
    cdef cnp.ndarray lengths = np.empty_like(firsts)
    cdef cnp.ndarray begins = np.empty_like(firsts)
    cdef Py_ssize_t at = 0
    for box in range(first, first + count):
        for i in range(batch.ndim):
            axis = &batch.axes[i]
            low = value_of(axis.low, box)
            extent = value_of(axis.high, box) - low
            needed = find_needed(
                batch.padding, value_of(axis.begin, box) - low, value_of(axis.length, box), extent
            )
            if needed.first + needed.count > extent and extent < lazy.shape[i]:
                # The reader wraps round the whole axis, but this box wraps round its own bounds.
                needed.begin = needed.first
                needed.first = 0
                needed.count = extent
            (<Py_ssize_t*>firsts.data)[at] = low + needed.first if needed.count else 0
            (<Py_ssize_t*>lengths.data)[at] = needed.count
            (<Py_ssize_t*>begins.data)[at] = needed.begin
            at += 1
    return lazy.read_boxes(firsts, lengths), lengths, begins
