"""A TFLite flatbuffer as Python objects, whose arrays are views of its bytes."""

import struct
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema

# An offset of 0 or 1 means that a buffer lies within the flatbuffer, and any other that it follows it.
_FIRST_REAL_OFFSET = 2


def unpacked(content: bytes) -> Any:
    """The model. Python's flatbuffers has no verifier, but unpacking visits every table and array."""
    if not schema.Model.ModelBufferHasIdentifier(content, 0):
        raise ValueError("it is not a TFLite model")
    try:
        model = schema.ModelT.InitFromPackedBuf(content, 0)
        for buffer in model.buffers or ():
            if buffer.offset >= _FIRST_REAL_OFFSET:
                buffer.data = np.frombuffer(content, np.uint8, buffer.size, buffer.offset)
    except struct.error, IndexError, OverflowError, TypeError, ValueError:
        raise ValueError("it is cut short or damaged") from None
    if not model.subgraphs:
        raise ValueError("it is damaged: it has no graph")
    return model
