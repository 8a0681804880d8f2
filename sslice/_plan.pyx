"""Plan: a slice resolved once for a shape, then run many times."""

cimport cython
from cpython.object cimport PyObject
from cpython.version cimport PY_VERSION_HEX
from libc.stdint cimport int64_t

from sslice._calls.copies cimport apply_selection
from sslice._indexing.index cimport MAX_ENTRIES, Index, as_tuple, read_basic, read_lengths
from sslice._indexing.select cimport Selection, Shape, checked_size, select, shape_tuple


cdef extern from "Python.h":
    ctypedef struct PyTypeObject:
        Py_ssize_t tp_vectorcall_offset
        unsigned long tp_flags
    const unsigned long Py_TPFLAGS_HAVE_VECTORCALL
    Py_ssize_t PyVectorcall_NARGS(size_t)


@cython.final
cdef class Plan:
    """A slice, checked and resolved for one input shape with no data. Immutable and safe to share.

    Parameters
    ----------
    shape : tuple of int
    index : NumPy basic index

    Examples
    --------
    >>> import numpy as np
    >>> plan = Plan((2, 3), np.s_[-1, ::-2])
    >>> plan.output_shape, plan.starts, plan.counts, plan.steps
    ((2,), (1, 2), (1, 2), (1, -2))
    >>> plan([[1, 2, 3], [4, 5, 6]]).tolist()
    [6, 4]
    """

    cdef void* vectorcall
    cdef Shape shape
    cdef Selection selection
    cdef readonly tuple index

    def __cinit__(self, shape, index):
        cdef int64_t lengths[MAX_ENTRIES]
        cdef Index entries
        self.shape.ndim = read_lengths(lengths, shape, "Plan: ")
        checked_size(self.shape.ndim, lengths, 1, "Plan: ")
        for axis in range(self.shape.ndim):
            self.shape.lengths[axis] = lengths[axis]
        read_basic(&entries, index)
        select(&self.selection, &entries, self.shape.ndim, self.shape.lengths)
        self.index = as_tuple(&entries)
        self.vectorcall = <void*>call_directly

    def __call__(self, x, *, out=None):
        return self.run(x, out)

    cdef inline object run(self, x, out):
        return apply_selection(x, &self.shape, &self.selection, out)

    @property
    def input_shape(self):
        return shape_tuple(self.shape.ndim, self.shape.lengths)

    @property
    def output_shape(self):
        return shape_tuple(self.selection.shape.ndim, self.selection.shape.lengths)

    @property
    def starts(self):
        """The first position taken along each input axis; 0 where none is."""
        return tuple([self.selection.ranges[axis].start for axis in range(self.shape.ndim)])

    @property
    def counts(self):
        """The number of positions taken along each input axis."""
        return tuple([self.selection.ranges[axis].count for axis in range(self.shape.ndim)])

    @property
    def steps(self):
        """The distance between the positions taken along each input axis."""
        return tuple([self.selection.ranges[axis].step for axis in range(self.shape.ndim)])

    cdef tuple effect(self):
        """What the plan does, however its index was spelt."""
        if 0 in self.counts:
            return self.input_shape, self.output_shape
        steps = tuple([step if count > 1 else 1 for count, step in zip(self.counts, self.steps)])
        return self.input_shape, self.output_shape, self.starts, self.counts, steps

    def __eq__(self, other):
        return self.effect() == (<Plan>other).effect() if type(other) is Plan else NotImplemented

    def __hash__(self):
        return hash(self.effect())

    def __repr__(self):
        index = ", ".join(map(_spell, self.index)) or "()"
        return f"<Plan {self.input_shape}[{index}] -> {self.output_shape}>"


cdef object call_directly(Plan plan, PyObject** arguments, size_t flagged_count, PyObject* keywords):
    """The vectorcall protocol, which Cython lacks for `__call__`.

    It spares packing the arguments into a tuple and a dict: 55 of the 110 ns of a small `plan(x, out=y)`.
    """
    cdef Py_ssize_t count = PyVectorcall_NARGS(flagged_count)
    if count == 1 and not keywords:
        return plan.run(<object>arguments[0], None)
    names = <tuple>keywords if keywords else ()
    if count == 1 and len(names) == 1 and names[0] == "out":
        return plan.run(<object>arguments[0], <object>arguments[1])
    for name in names:
        if name not in ("x", "out"):
            raise TypeError(f"a plan takes only x and out=, not {name}=: to convert as well, use sslice.copy")
    values = [<object>arguments[i] for i in range(count + len(names))]
    return plan.__call__(*values[:count], **dict(zip(names, values[count:])))


cdef void enable_vectorcall(Plan sample) noexcept:
    (<PyTypeObject*>Plan).tp_vectorcall_offset = <char*>&sample.vectorcall - <char*><PyObject*>sample
    (<PyTypeObject*>Plan).tp_flags |= Py_TPFLAGS_HAVE_VECTORCALL


# CPython does not promise that a finished type can take the protocol on. It can up to 3.15, and any later
# version uses the ordinary `__call__` until it has been tested.
if PY_VERSION_HEX < 0x03100000:
    enable_vectorcall(Plan((), ()))


def _spell(entry):
    if not isinstance(entry, slice):
        return "..." if entry is Ellipsis else str(entry)
    parts = (entry.start, entry.stop) if entry.step is None else (entry.start, entry.stop, entry.step)
    return ":".join(["" if part is None else str(part) for part in parts])
