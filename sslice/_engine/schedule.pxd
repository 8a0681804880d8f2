# What the engine works out about a batch before the first write. The threads only read it.

from libc.stdlib cimport malloc

from sslice._engine.finishing cimport Recipe
from sslice._engine.frame cimport Frame, Place
from sslice._indexing.index cimport MAX_RANK
from sslice._kernels.plan.job cimport Job, KernelPlan, Usage

cdef struct PieceAxis:
    Py_ssize_t count
    Py_ssize_t source  # Strides, in bytes.
    Py_ssize_t target
    Py_ssize_t coefficients[2]

# All that a piece's job depends on. Its axes are in the target's order, innermost first.
cdef struct Geometry:
    const Recipe* recipe
    int ndim
    PieceAxis axes[MAX_RANK]

# A plan for pieces to share, with the piece that it was made for and that piece's job.
cdef struct SharedPlan:
    SharedPlan* next
    Geometry geometry
    Job job
    KernelPlan plan

# The boxes that are inside their arrays and not flipped, where all have one layout. They share one job.
cdef struct PlainBoxes:
    const Job* job  # NULL if there are none.
    char* array  # The job's first element is at a box's start from here,
    Place place  # and on the packed side at its place from here.
    bint are_done

# Slabs of the target. A thread finishes one, with every box's part of it, before it takes the next.
cdef struct Bands:
    Py_ssize_t count
    int axis  # Of the frame.
    Py_ssize_t first  # Where the first band starts: in the array for a paste, and otherwise in each box.
    Py_ssize_t height
    int layered  # A band has a single index of this axis and of those outside it, which together are a layer.
    Py_ssize_t per_layer  # The bands in one layer.
    bint are_sorted  # The boxes begin in order along the axis, so those of a band follow each other.
    Py_ssize_t* ends  # Otherwise band i has the boxes that are listed from `ends[i - 1]` to `ends[i]`.
    Py_ssize_t* boxes

# A box's mark is 0 if it is plain. Otherwise it has these bits, and boxes with one mark need the same plans.
cdef enum:
    OVER_AN_EDGE = 1
    FIRST_FLIP = 2  # Each later axis that has flips takes the next bit, until there is none left.
    MARKS = 256

cdef struct Schedule:
    Frame frame
    Usage usage
    Py_ssize_t cost
    bint is_uniform  # The boxes have the same lengths, strides and recipe.
    bint computes  # A recipe has finishing steps.
    bint streams
    bint is_slight  # The call is so small that nothing is listed or planned but its fallbacks.
    unsigned char* marks  # For each box, or NULL if all are plain.
    Py_ssize_t* starts  # Of each box from the first one's array, if they are uniform. Otherwise NULL.
    Py_ssize_t boxes_ahead  # While one box is copied, the one this much later is prefetched. 0 is none.
    const char* dense_start  # The bytes of the one array, if it has no gaps. Otherwise these are equal.
    const char* dense_end

    SharedPlan* plans  # A list, in the order in which they were made.
    int plan_count
    SharedPlan* fallbacks  # A list with a plan that suits any piece, for each recipe that may need one.
    Recipe pad_recipe
    PlainBoxes plain

    Py_ssize_t parts  # Going box by box, each position along the numbering axis is this many units of work.
    Bands bands


cdef inline unsigned char mark_of(const Schedule* schedule, Py_ssize_t box) noexcept nogil:
    return schedule.marks[box] if schedule.marks else 0


cdef inline SharedPlan* new_shared_plan(SharedPlan** plans) noexcept nogil:
    """Add a blank to the end of a list, which the schedule frees. Return NULL if there is no memory."""
    while plans[0]:
        plans = &plans[0].next
    plans[0] = <SharedPlan*>malloc(sizeof(SharedPlan))
    if plans[0]:
        plans[0].next = NULL
    return plans[0]
