"""Python's indices and boxes, checked against a shape.

index       reads the three spellings of a slice into one Index
select      Index + shape -> Selection
boxes       reads and checks the boxes of crop and paste; per_box.pxd has a number for each box
pad_modes   what each mode of padding means along one axis
"""
