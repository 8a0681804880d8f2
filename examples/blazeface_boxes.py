"""Decode BlazeFace's output: each of 896 anchors has a score, a box and six landmarks."""

import numpy as np

import sslice

INPUT_PIXELS = 128
OUTPUT_SHAPE = (896, 17)

# Planned once, when the model loads.
take_logits = sslice.Plan(OUTPUT_SHAPE, np.s_[:, 0])
take_offsets = sslice.Plan(OUTPUT_SHAPE, np.s_[:, 1:3])
take_sizes = sslice.Plan(OUTPUT_SHAPE, np.s_[:, 3:5])

# A 16 x 16 grid with 2 anchors in each cell, then an 8 x 8 grid with 6.
anchors = INPUT_PIXELS * np.array(
    [
        ((x + 0.5) / cells, (y + 0.5) / cells)
        for cells, repeats in ((16, 2), (8, 6))
        for y, x, _ in np.ndindex(cells, cells, repeats)
    ]
)

output = np.full(OUTPUT_SHAPE, -9, np.float32)  # stands in for the model, which sees one face
output[270, :5] = 4, 1, -2, 40, 50

faces = take_logits(output) > 0
centres = anchors + take_offsets(output)
half_sizes = take_sizes(output) / 2
boxes = np.hstack([centres - half_sizes, centres + half_sizes])[faces]

assert boxes.tolist() == [[41, 41, 81, 91]]
print("left, top, right, bottom:", boxes)
