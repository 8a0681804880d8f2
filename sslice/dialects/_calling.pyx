"""Calling an operator. This is Cython because a Python frame would cost more than a small slice."""

cimport cython
cimport numpy as cnp

from sslice._indexing.select cimport Shape, same_shape

from sslice._calls.lazy import as_lazy
from sslice._interop.arrays import as_array
from sslice._interop.untraced import untraced

cnp.import_array()

cdef enum:
    PLANS_KEPT = 256


cpdef tuple with_shape(x):
    """Return `x` and its shape. It is read only if it cannot tell its shape, so that it may stay lazy."""
    shape = getattr(x, "shape", None)
    if isinstance(shape, tuple) and all([isinstance(size, int) for size in shape]):
        return x, shape
    lazy = as_lazy(x)
    if lazy is not None:
        return x, lazy.shape
    array = as_array(x)
    return array, array.shape


@cython.auto_pickle(False)
cdef class PlanCaller:
    """Calls `self.plan(x.shape)` on `x`, and keeps the plans of the latest shapes."""

    cdef dict plans
    # A repeated call on ndarrays finds its plan here, without making and hashing a tuple.
    cdef object latest
    cdef Shape latest_shape

    def __cinit__(self):
        self.plans = {}

    def __call__(self, x, *, out=None):
        """Copy the slice of `x` into a new array of its kind, or into `out`."""
        plan = self.latest_plan(<cnp.ndarray>x) if cnp.PyArray_CheckExact(x) else None
        if plan is None:
            x, shape = with_shape(x)
            plan = self.plan_for(shape)
        return plan(x) if out is None else plan(x, out=out)

    cdef object latest_plan(self, cnp.ndarray x):
        with cython.critical_section(self):
            if same_shape(x.ndim, <Py_ssize_t*>x.shape, self.latest_shape.ndim, self.latest_shape.lengths):
                return self.latest
        return None

    cdef object plan_for(self, shape):
        plan = self.plans.get(shape)
        if plan is None:
            plan = self.plans[shape] = untraced(self.plan)(shape)
            if len(self.plans) > PLANS_KEPT:
                self.plans.pop(list(self.plans)[0], None)  # another thread may have been first
        with cython.critical_section(self):
            self.latest, self.latest_shape.ndim = plan, len(shape)
            for axis in range(self.latest_shape.ndim):
                self.latest_shape.lengths[axis] = shape[axis]
        return plan
