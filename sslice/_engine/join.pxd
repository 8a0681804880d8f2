from sslice._engine.loop cimport View
from sslice._kernels.job cimport Finish, Job

# One input of a join. It has the target's rank, and its lengths along every other axis.
cdef struct Part:
    char* data
    Py_ssize_t* strides
    Py_ssize_t itemsize
    Py_ssize_t start  # along the joined axis
    Py_ssize_t length
    const Finish* finish  # which may have no steps
    const Job* job  # if it is prepared ahead

cdef int join(Part* parts, Py_ssize_t count, int axis, const View* target) except -1
