"""The nogil loops. `entry.pyx` includes them all, and is compiled once for each instruction set.

dispatch.pyx      loads the build that suits the CPU
*.pxd             the structs, and the one-line primitives of vector.h

runs.pxi          moves items of a vector or more
items.pxi         moves smaller items, one at a time
groups.pxi        moves items made of pieces, or from listed places
shuffle.pxi       moves small items that lie close together, a vector at a time, by a table from pattern.pxi
transpose.pxi     moves items that are contiguous along different axes on the two sides

elementwise.pxi   one vector's square or byte swap, which runs.pxi applies
convert.pxi       converts and scales, by the copy of the loop in blocks.pxi that forms.pxi picks
numbers.pxi       one load from each dtype and one store to each
coefficients.pxi  the scale and the offset of each element
floats.pxi        float16 and bfloat16

choose.pxi        which kernel suits a loop, and its traits
tiles.pxi         cuts a loop into tiles
prepare.pxi       the rest of the job: its steps, prefetching and streaming
walk.pxi          runs a range of the tiles
"""
