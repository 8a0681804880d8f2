"""The path of each public call: read the arguments, open the result, call the engine, and close the result.

copies       slice, strided_slice, square, copy and plans: one piece
cropping     crop and paste: boxes of one array, listed for the engine
joins        stack and concatenate: a box of each of many arrays, listed for the engine

operands     any input or `out`, as memory to read or write
results      the one way to open and close a result
buffers      who owns memory, and how new memory becomes an array of each kind
arithmetic   dtype, scale, offset and clip, as a recipe for the engine
pads         the mode of padding, or its constant, which constants.py casts
lazy         arrays that are not in memory; `fetching` says which part of one a box needs
"""
