"""Turns a call into pieces, has them planned, and hands them to the threads.

A piece is a source box and a target box of one shape. A lone copy is one piece. A batch is a list of boxes,
each of which is one piece, or several where it is padded.

transfer    runs a lone copy, and settles its overlap
batch       runs a batch: batch.pxd is the table that a call fills in, and batch.pyx chooses how to go
            through it. Its docstring lists the choices, each of which has a file
copying     what each thread does with its boxes: padding.pxi cuts one into pieces, and pieces.pxi runs those

view        an array's elements in memory
axes        two views -> the fewest nested loops
frame       a batch's table -> one box, with its axes in the target's order
schedule    what the threads are told about a batch
finishing   two dtypes -> the finishing steps
traffic     the one estimate of what a call moves
overlap     whether two views share memory
running     this machine; makes a plan and checks it; gives up the GIL
hooks       lets tests set the machine and watch what runs; `checking` runs a call with no memory behind it
"""
