"""The nogil loops. `entry.pyx` includes them all, and is compiled once for each instruction set.

job.pxd        what a kernel receives, and the job that the driver runs
vector.pxd     the one-line primitives of vector.h

square.pxi     one vector's square, for each dtype
runs.pxi       items of a vector or more, copied or squared
items.pxi      smaller items, one at a time
shuffle.pxi    smaller items that lie close together, a vector at a time, by a table from pattern.pxi
transpose.pxi  items that are contiguous along different axes on the two sides

choose.pxi     which kernel suits a loop, and along which two axes
prepare.pxi    the rest of the job: prefetching, streaming, staging and tiles
walk.pxi       runs a range of the tiles
"""
