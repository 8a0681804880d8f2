"""Run a folder of recorded cases through the dialects and through Tensor, and print the counts.

    python tools/conformance.py FOLDER

Each line of a .jsonl file is {"shape", "args", "out_shape", "crc32"} or {"shape", "args", "error": true}.
The input is arange in int32, and crc32 is of the output's little-endian bytes.
"""

import argparse
import json
import math
import sys
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from sslice import Tensor, dialects

Case = dict[str, Any]

OPERATORS: dict[str, type[dialects.Operator]] = {
    "onednn_submemory": dialects.onednn.Submemory,
    "onnx_slice": dialects.onnx.Slice,
    "tf_slice": dialects.tensorflow.Slice,
    "tf_strided_slice": dialects.tensorflow.StridedSlice,
    "tfjs_slice": dialects.tfjs.Slice,
    "tfjs_strided_slice": dialects.tfjs.StridedSlice,
    "tflite_micro_strided_slice": dialects.tflite_micro.StridedSlice,
    "tflite_strided_slice": dialects.tflite.StridedSlice,
    "webnn_slice": dialects.webnn.Slice,
}

# Tensor.slice pads short lists, which TensorFlow refuses, and takes rank 0, which TensorFlow.js refuses.
METHODS: dict[str, tuple[str, Callable[[Case], bool]]] = {
    "tf_slice": ("slice", lambda case: "error" not in case),
    "tf_strided_slice": ("strided_slice", lambda case: True),
    "tfjs_slice": ("slice", lambda case: len(case["shape"]) > 0),
    "tfjs_strided_slice": ("strided_slice", lambda case: True),
}


def passes(case: Case, run: Callable[..., Tensor]) -> bool:
    x = Tensor(np.arange(math.prod(case["shape"]), dtype="<i4").reshape(case["shape"]))
    try:
        result = run(x, **case["args"]).numpy()
    except IndexError, TypeError, ValueError:
        return "error" in case
    return list(result.shape) == case.get("out_shape") and zlib.crc32(result.tobytes()) == case["crc32"]


def routes(path: Path) -> Iterator[tuple[str, Callable[..., Tensor], list[Case]]]:
    """Each way to run this file, with the cases that apply to it."""
    cases = [json.loads(line) for line in path.read_text().splitlines()]
    yield "dialect", lambda x, **args: OPERATORS[path.stem](**args)(x), cases
    if path.stem in METHODS:
        method, applies = METHODS[path.stem]
        yield f"Tensor.{method}", getattr(Tensor, method), [case for case in cases if applies(case)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    paths = sorted(parser.parse_args().folder.glob("*.jsonl"))
    if not paths or any(path.stem not in OPERATORS for path in paths):
        parser.error(f"the folder must hold .jsonl files, each named one of: {', '.join(OPERATORS)}")
    failures = 0
    for path in paths:
        for route, run, cases in routes(path):
            failed = [case for case in cases if not passes(case, run)]
            print(f"{path.stem:28} {route:22} {len(cases) - len(failed):4} of {len(cases)}")
            for case in failed:
                print(f"    failed: {json.dumps(case)}")
            failures += len(failed)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
