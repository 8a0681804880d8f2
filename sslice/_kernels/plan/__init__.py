"""Planning: a pure function of a loop, its finishing steps, its usage and a Machine.

planner.pyx   makes each decision once, in order: streaming, the kernel, the steps, the bound on a tile
choose.pxi    which kernel gathers the items. choose_pixels.pxi has those that convert as they do so
pattern.pxi   the table that the shuffling kernels look up
tiles.pxd     whether a plan suits another loop, and the one place that cuts a loop into tiles
rules.pyx     what every job must satisfy

job.pxd, tables.pxd and choice.pxi have the structs.
"""
