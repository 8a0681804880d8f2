# Find the job for a piece, and run it.
#
# Plans are made before the first write, in a rehearsal of some of the boxes. A thread makes none. It takes
# the job of an equal piece, or else cuts its own piece by a plan that suits it, or else by the fallback.

from sslice._engine.finishing cimport Recipe, coefficient_at
from sslice._engine.frame cimport Place
from sslice._engine.running cimport machine, runner, share_of
from sslice._engine.schedule cimport Geometry, PieceAxis, Schedule, SharedPlan, new_shared_plan
from sslice._kernels.checks cimport CHECKED, expect
from sslice._kernels.dispatch cimport planner
from sslice._kernels.loop cimport (
    OFFSET,
    SCALE,
    Broadcast,
    Loop,
    count_items,
    end_broadcast,
    extend_broadcast,
    extend_loop,
    start_loop,
)
from sslice._kernels.plan.job cimport NEAR_BYTES, Job, Usage, is_fill, needs_no_plan
from sslice._kernels.plan.rules cimport find_fault
from sslice._kernels.plan.tiles cimport cut_into_tiles, suits
from sslice._kernels.tile cimport Addresses

cdef enum:
    MOST_PLANS = 16  # A batch makes no more, which bounds its memory and the search for each piece.
    SLIGHT_PIECE = 8 << 10  # A piece of fewer bytes gains nothing from a plan's prefetching.

# The units `first:last` of the `parts` that a box is divided into, where threads share it.
cdef struct Share:
    Py_ssize_t first
    Py_ssize_t last
    Py_ssize_t parts

# What one thread keeps while it goes through its boxes.
cdef struct Copier:
    const Schedule* schedule
    Schedule* rehearsed  # If set, pieces are planned into this, and nothing is touched.
    bint is_out_of_memory  # For a plan.
    Py_ssize_t pieces_left  # A rehearsal looks at only so many of a box.
    Geometry piece
    Addresses addresses
    Geometry latest  # The piece that `job` was cut for.
    Job job


cdef inline Share whole() noexcept nogil:
    return Share(0, 1, 1)


cdef inline bint is_whole(Share share) noexcept nogil:
    return share.first == 0 and share.last == share.parts


cdef inline void start_copier(Copier* copier, const Schedule* schedule) noexcept nogil:
    copier.schedule = schedule
    copier.rehearsed = NULL
    copier.is_out_of_memory = False
    copier.pieces_left = runner.most_pieces
    copier.latest.recipe = NULL
    copier.addresses.ahead = 0


cdef inline void add_piece_axis(
    Copier* copier, Py_ssize_t count, Py_ssize_t array_stride, const Place* step
) noexcept nogil:
    """Give the piece one more axis, outside those that it has."""
    cdef PieceAxis* axis = &copier.piece.axes[copier.piece.ndim]
    cdef bint backward = copier.schedule.frame.batch.backward
    copier.piece.ndim += 1
    axis.count = count
    axis.source = step.packed if backward else array_stride
    axis.target = array_stride if backward else step.packed
    for which in range(2):
        axis.coefficients[which] = step.coefficients[which]


cdef inline void address(
    Copier* copier, const Recipe* recipe, char* array, char* packed, const Place* place
) noexcept nogil:
    """Say where the piece starts."""
    cdef bint backward = copier.schedule.frame.batch.backward
    copier.addresses.source = packed + place.packed if backward else array
    copier.addresses.target = array if backward else packed + place.packed
    for which in range(2):
        copier.addresses.coefficients[which] = coefficient_at(recipe, which, place.coefficients[which])


cdef inline Loop* build_piece_loop(Loop* loop, Copier* copier) noexcept nogil:
    """`loop` may be that of the copier's own job, which is then no longer good for the latest piece."""
    cdef const Geometry* piece = &copier.piece
    copier.latest.recipe = NULL
    start_loop(loop, piece.recipe.source_size, piece.recipe.target_size)
    for i in range(piece.ndim):
        extend_loop(loop, piece.axes[i].count, piece.axes[i].source, piece.axes[i].target)
    return loop


cdef inline void build_piece_job(Job* job, Copier* copier) noexcept nogil:
    """Fill in the job's loop with its coefficients, for a plan to cut."""
    cdef const PieceAxis* axis
    cdef Broadcast* broadcast = &build_piece_loop(&job.loop, copier).broadcast
    if copier.schedule.frame.batch.coefficient_strides:
        for i in range(copier.piece.ndim):
            axis = &copier.piece.axes[i]
            extend_broadcast(broadcast, axis.count, axis.coefficients[SCALE], axis.coefficients[OFFSET])
        end_broadcast(broadcast)


cdef inline bint is_same_geometry(const Geometry* first, const Geometry* second) noexcept nogil:
    cdef const PieceAxis* own
    cdef const PieceAxis* other
    if first.recipe != second.recipe or first.ndim != second.ndim:
        return False
    for i in range(first.ndim):
        own = &first.axes[i]
        other = &second.axes[i]
        if own.count != other.count or own.source != other.source or own.target != other.target:
            return False
        for which in range(2):
            if own.coefficients[which] != other.coefficients[which]:
                return False
    return True


cdef inline void copy_geometry(Geometry* copy, const Geometry* original) noexcept nogil:
    copy.recipe = original.recipe
    copy.ndim = original.ndim
    for i in range(original.ndim):
        copy.axes[i] = original.axes[i]


cdef inline const Job* job_of_equal_piece(const Copier* copier) noexcept nogil:
    cdef const SharedPlan* shared = copier.schedule.plans
    while shared:
        if is_same_geometry(&shared.geometry, &copier.piece):
            return &shared.job
        shared = shared.next
    return &copier.job if is_same_geometry(&copier.latest, &copier.piece) else NULL


cdef inline const SharedPlan* find_suitable_plan(Copier* copier) noexcept nogil:
    """This leaves the piece's loop in the copier's job."""
    cdef const SharedPlan* shared = copier.schedule.plans
    build_piece_job(&copier.job, copier)
    while (
        shared
        and not (shared.geometry.recipe == copier.piece.recipe and suits(&shared.plan, &copier.job.loop))
    ):
        shared = shared.next
    return shared


cdef const Job* cut_own_job(Copier* copier) noexcept nogil:
    cdef const SharedPlan* shared = find_suitable_plan(copier)
    if not shared or not cut_into_tiles(&copier.job, &shared.plan):
        expect(shared == NULL, "a plan that suits a piece cuts it into tiles that are too large")
        shared = copier.schedule.fallbacks
        while shared.geometry.recipe != copier.piece.recipe:
            shared = shared.next
        build_piece_job(&copier.job, copier)
        cut_into_tiles(&copier.job, &shared.plan)
    if CHECKED:
        fault = find_fault(&copier.job, &machine)
        expect(fault == NULL, fault)
    copy_geometry(&copier.latest, &copier.piece)
    return &copier.job


cdef inline bint is_slight(const Schedule* schedule, const Loop* loop) noexcept nogil:
    """Whether a plain copy of a piece would gain nothing from a plan."""
    if schedule.is_slight or is_fill(loop):
        return True
    if not needs_no_plan(loop):
        return False
    return schedule.cost <= NEAR_BYTES or count_items(loop) * loop.item <= SLIGHT_PIECE


cdef const Job* add_plan(Copier* copier) noexcept nogil:
    """Plan the piece for all to share. Return NULL if there is no memory."""
    cdef Schedule* schedule = copier.rehearsed
    cdef SharedPlan* shared = new_shared_plan(&schedule.plans)
    if not shared:
        copier.is_out_of_memory = True
        return NULL
    schedule.plan_count += 1

    copy_geometry(&shared.geometry, &copier.piece)
    build_piece_job(&shared.job, copier)
    cdef Usage usage = schedule.usage
    cdef double nbytes = count_items(&shared.job.loop) * shared.job.loop.target_item
    usage.pieces = <Py_ssize_t>max(min(usage.traffic.written / nbytes, <double>usage.pieces), 1.0)
    planner.plan_job(&shared.plan, &shared.job, &copier.piece.recipe.finish, &usage, &machine)
    return &shared.job


cdef void run_piece(Copier* copier, Share share) noexcept nogil:
    """Run the piece or, in a rehearsal, see that it has a plan.

    Threads that share a piece each come to the same job for it, and take their share of its tiles.
    """
    cdef const Job* job = job_of_equal_piece(copier)
    copier.pieces_left -= 1
    if not job and not copier.piece.recipe.finish.count and is_whole(share):
        if is_slight(copier.schedule, build_piece_loop(&copier.job.loop, copier)):
            if not copier.rehearsed:
                runner.move(&copier.job.loop, &copier.addresses, copier.schedule.streams)
            return
    if copier.rehearsed:
        if not job and copier.schedule.plan_count < MOST_PLANS and not find_suitable_plan(copier):
            add_plan(copier)
        return
    walk_share(copier, job if job else cut_own_job(copier), share)


cdef inline void walk_share(Copier* copier, const Job* job, Share share) noexcept nogil:
    first = share_of(job.tiles, share.first, share.parts)
    runner.walk(job, &copier.addresses, first, share_of(job.tiles, share.last, share.parts))
