"""Random calls of every operation, for the differential fuzzer and for the plan check.

A call is first drawn, with no memory behind its arrays:

    dice        the source of randomness, and the options that limit what is drawn
    sizes       the number of elements, boxes and inputs
    layouts     shapes and strides
    calls       the record of a call, and its `out`
    arithmetic  dtypes, scale, offset, clip and pad
    copies      calls of slice, strided_slice, square and copy
    boxes       calls of crop and paste
    joins       calls of stack and concatenate
    drawing     any of those calls, and a machine to run it on

It is then checked in one of two ways:

    comparing   runs it on the buffers of `fences`, which hold `values`, and compares with `references`
    planning    has the engine check its plans, on arrays that have no memory

A seed and a number decide a case, so tools/fuzz.py can replay any one alone.
"""
