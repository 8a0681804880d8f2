"""Plans a loop's tiles, and moves them. Nothing here knows of Python objects or of threads.

loop.pxd     a Loop: the nested axes that one piece of a call moves
steps.pxd    the names of the kernels, and the parameters of the finishing steps
plan/        a Loop and a Machine -> a KernelPlan and a Job, with no memory involved
walk.pyx     runs a range of a Job's tiles, each through its steps
tile.pxd     what a kernel is given; scratch.pxd has a thread's working memory
lines.pxd    prefetching along a pattern; listed.pxd does the same for boxes at listed places
move/        the kernels that move bits, square them or add them up
convert/     the kernels that change the dtype, scale and clip

entry.pyx and plan/planner.pyx are compiled once for each instruction set, and dispatch.pyx loads the pair
that suits the CPU. vector.h has the one-line primitives that differ between the sets.
"""
