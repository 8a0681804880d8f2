"""The kernels that keep an element's size.

runs.pxi          items of a vector or more, squared or byte-swapped on the way by elementwise.pxi
items.pxi         smaller items, one at a time, and fills
groups.pxi        items made of parts, or taken from listed places
shuffle.pxi       small items that lie close together, a vector at a time
transpose.pxi     items that are contiguous along different axes on the two sides
padded.pxi        short rows, with the margins that pad them
sums.pxi          adds items to the target
"""
