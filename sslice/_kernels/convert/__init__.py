"""The kernels that change the dtype, scale and clip.

convert.pxi       the three kernels, which cut a tile into runs that have one stretch of coefficients
split.pxi         pixels to planes, converted or not
merge.pxi         planes of floats to pixels of bytes
coefficients.pxi  finds the scale and the offset of each element
forms.pxi         picks the copy of the inner loop that was compiled for the dtypes at hand
blocks.pxi        that loop: load, multiply, add, clip and store
numbers.pxi       one load from each dtype, and one store to each
exact.pxi         the loop for 64-bit integers, which no float can hold
"""
