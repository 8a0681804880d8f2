"""Translate every Slice node of three public ONNX models, and compare with onnxruntime on sample inputs.

    pip install -e ".[frameworks]" huggingface_hub
    python tools/public_models.py

It downloads about 500 MB. Each model runs in onnxruntime, which records what enters and leaves every Slice.
The translations then run on that data in sslice, and on the real TensorFlow and LiteRT with each value as an
input of the graph.
"""

import runpy
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from huggingface_hub import hf_hub_download

from sslice import dialects

ROOT = Path(__file__).parents[1]
read_slices = runpy.run_path(str(ROOT / "examples/onnx_slices.py"))["read_slices"]
RUNNERS = runpy.run_path(str(ROOT / "tests/dialects/dialect_runtimes.py"))["RUNNERS"]

MODELS = {
    "Xenova/all-MiniLM-L6-v2": "onnx/model.onnx",
    "rhasspy/piper-voices": "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx",
    "onnx-community/Kokoro-82M-v1.0-ONNX": "onnx/model.onnx",
}
TARGETS = ["tensorflow", "tflite"]
LENGTHS = [3, 17]


def sample_inputs(length: int) -> dict[str, Any]:
    """The inputs of all three models, for one sequence of this many tokens."""
    rng = np.random.default_rng(length)
    tokens = rng.integers(1, 100, (1, length))
    return {
        "input_ids": tokens,
        "attention_mask": np.ones_like(tokens),
        "token_type_ids": np.zeros_like(tokens),
        "input": tokens,
        "input_lengths": np.array([length]),
        "scales": np.array([0.667, 1, 0.8], np.float32),
        "style": 0.1 * rng.standard_normal((1, 256), np.float32),
        "speed": np.ones(1, np.float32),
    }


def recordings(model: Any, nodes: list[Any]) -> list[dict[str, Any]]:
    """The inputs and outputs of these nodes by name, for each sample."""
    names = sorted({name for node in nodes for name in (*node.input, *node.output) if name})
    del model.graph.output[:]
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    session = onnxruntime.InferenceSession(model.SerializeToString())
    samples = [{i.name: sample_inputs(length)[i.name] for i in session.get_inputs()} for length in LENGTHS]
    return [dict(zip(names, session.run(names, sample), strict=True)) for sample in samples]


def agrees(node: Any, operators: list[Any], target: str, tensors: dict[str, Any]) -> bool:
    values = {f"{name}#{i}": int(value) for name in node.input[1:3] for i, value in enumerate(tensors[name])}
    x = bound = tensors[node.input[0]]
    for operator in operators:
        bound = operator.bind(**values)(bound)
    x = x.view(x.dtype.name)  # onnxruntime's int64 is `long long`, which LiteRT does not know
    real = RUNNERS[target](operators, x.shape, x.dtype)(x, values)
    return all(np.array_equal(result, tensors[node.output[0]], equal_nan=True) for result in (bound, real))


def check(repository: str, file: str) -> bool:
    model = onnx.load(hf_hub_download(repository, file))
    slices = list(read_slices(model))
    recorded = recordings(model, [node for node, _, _ in slices])
    counts: Counter[str] = Counter()
    for node, operator, shape in slices:
        if operator is None:
            print(f"    {node.name} has a run-time step or axis")
            continue
        counts["with a run-time bound"] += operator != operator.bind(
            **{f"{name}#0": 0 for name in node.input}
        )
        counts["of unknown rank"] += shape is None
        for target in TARGETS:
            try:
                operators = dialects.translate(operator, shape, to=target)
            except dialects.Untranslatable as error:
                print(f"    {node.name}: {error}")
                continue
            if all(agrees(node, operators, target, tensors) for tensors in recorded):
                counts[target] += 1
            else:
                print(f"    {node.name} differs on {target}: {operators}")
    print(f"{repository}: {len(slices)} Slice nodes;", ", ".join(f"{n} {name}" for name, n in counts.items()))
    return all(counts[target] == len(slices) for target in TARGETS)


if __name__ == "__main__":
    results = [check(*model) for model in MODELS.items()]
    sys.exit(0 if all(results) else 1)
