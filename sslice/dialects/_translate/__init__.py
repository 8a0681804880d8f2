"""What the dialects share, and the translation between them.

NumPy's basic index is the common language. Take `x[-1, ::-2]` of shape (3, 5), on its way to WebNN:

1. The source is resolved into a **selection**, which has one **part** for each axis: row 2, which is
   dropped, and columns 4, 2 and 0. The selections of a chain are fused where they can be.
2. The selection is divided into **cuts**, each of which is the work of one operator. WebNN has no negative
   steps, so one cut takes `[2:3, 0:5:2]` and another reverses axis 1.
3. The target writes each cut, and **helpers** mend the shape between them: `Slice`, `Reverse`, `Squeeze`.

Each module imports only those above it.

    errors        Untranslatable, and the name in front of an error
    values        Value, a bound that is known only at run time
    shapes        shapes with unknown sizes, or an unknown number of axes
    part          AxisPart: what is taken from one axis
    selection     an index and a shape -> one part for each axis
    unknown_rank  shapes that stand in for an unknown rank
    parameters    checked parameters, and `bind`
    operators     Operator: indices, shapes and plans
    helpers       Reshape, Squeeze, Unsqueeze and Reverse
    target        what a dialect declares in order to be written
    masks         operators with TensorFlow's bit masks
    windows       operators with a start and a size, which never wrap or clamp
    compose       two selections as one
    permuting     a selection for an input whose axes are in another order
    chains        a translation's sources -> selections
    run_time      values in the terms that a target has
    merging       fewer axes, for targets with a rank limit
    folding       steps, for targets that have none
    cuts          a selection -> cuts -> the target's operators
    table         the ten targets by name
    translate     the public function
"""
