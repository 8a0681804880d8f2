"""TensorFlow: the raw operators, with arguments that are already tensors."""

from collections.abc import Iterator

import numpy as np
import tensorflow as tf

from ..cases import Case
from ..data import Array
from ..timing import Call
from .operators import chains

INPUT_KEYWORD = {
    "StridedSlice": "input",
    "Slice": "input",
    "ReverseV2": "tensor",
    "Transpose": "x",
    "Square": "x",
}

tf.config.set_visible_devices([], "GPU")


def routes(case: Case, inputs: list[Array]) -> Iterator[Call]:
    (x,) = inputs
    t = tf.constant(x)
    for chain in chains(case):
        expression, names = "t", {"t": t}
        for name, arguments in chain:
            keywords = "".join(f", {keyword}={keyword}" for keyword in arguments)
            expression = f"{name}({INPUT_KEYWORD[name]}={expression}{keywords})"
            names[name] = getattr(tf.raw_ops, name)
            names |= {keyword: tf.constant(value) for keyword, value in arguments.items()}
        call = Call(expression, **names)
        # An aligned slice of the first axis comes back as a view.
        if not np.may_share_memory(np.asarray(call.value()), np.asarray(t)):
            yield call
