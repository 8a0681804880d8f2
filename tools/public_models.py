"""Read, translate and write back every slice of three public ONNX models, and compare with onnxruntime.

    pip install -e ".[frameworks]" huggingface_hub
    python tools/public_models.py

It downloads about 500 MB, and checks each model in two ways:

- With every slice translated to TFLite and back, the model gives the same outputs in onnxruntime.
- onnxruntime records what enters and leaves each slice of the main graph. The translations then run on that
  data in sslice, and on the real TensorFlow and LiteRT with each value as an input of the graph.
"""

import runpy
import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from huggingface_hub import hf_hub_download

from sslice import dialects

ROOT = Path(__file__).parents[1]
EXAMPLE = runpy.run_path(str(ROOT / "examples/onnx_slices.py"))
RUNNERS = runpy.run_path(str(ROOT / "tests/dialects/dialect_runtimes.py"))["RUNNERS"]

MODELS = {
    "Xenova/all-MiniLM-L6-v2": "onnx/model.onnx",
    "rhasspy/piper-voices": "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx",
    "onnx-community/Kokoro-82M-v1.0-ONNX": "onnx/model.onnx",
}
TARGETS: list[dialects.TargetName] = ["tensorflow", "tflite"]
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


def load_seeded(path: str) -> Any:
    """The speech models draw noise, which must be the same in every run."""
    model = onnx.load(path)
    for node in model.graph.node:
        if node.op_type.startswith("Random") and all(
            attribute.name != "seed" for attribute in node.attribute
        ):
            node.attribute.append(onnx.helper.make_attribute("seed", 1.0))
    return model


def run(model: Any) -> list[dict[str, Any]]:
    """The model's outputs by name, for each sample."""
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3  # The constants of replaced nodes are unused.
    # A fusion that applied to only one of two models would change the rounding.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    names = [output.name for output in session.get_outputs()]
    samples = [{i.name: sample_inputs(length)[i.name] for i in session.get_inputs()} for length in LENGTHS]
    return [dict(zip(names, session.run(names, sample), strict=True)) for sample in samples]


def values_in(node: dialects.SliceNode) -> dict[str, tuple[str, int]]:
    """The tensor and the position of each run-time bound, by the name of its value."""
    if not isinstance(node.operator, dialects.onnx.Slice):
        return {}
    bounds = (*node.operator.starts, *node.operator.ends)
    names = [bound.name for bound in bounds if isinstance(bound, dialects.Value)]
    return {name: (name.rpartition("#")[0], int(name.rpartition("#")[2])) for name in names}


def survives_a_round_trip(path: str, slices: list[dialects.SliceNode]) -> bool:
    model = load_seeded(path)
    expected = run(model)
    (opset,) = (entry.version for entry in model.opset_import if entry.domain == "")
    EXAMPLE["replace_nodes"](
        model.graph, {node.output: EXAMPLE["round_trip"](node, opset) for node in slices}
    )
    return all(
        np.array_equal(after[name], before[name], equal_nan=True)
        for before, after in zip(expected, run(model), strict=True)
        for name in before
    )


def agrees(node: dialects.SliceNode, target: dialects.TargetName, tensors: dict[str, Any]) -> bool:
    steps = dialects.translate(node.operator, node.shape, to=target)
    values = {name: int(tensors[tensor][position]) for name, (tensor, position) in values_in(node).items()}
    x = in_sslice = tensors[node.input]
    for step in steps:
        in_sslice = step.bind(**values)(in_sslice)
    x = x.view(x.dtype.name)  # onnxruntime's int64 is `long long`, which LiteRT does not know.
    in_runtime = RUNNERS[target](steps, x.shape, x.dtype)(x, values)
    return all(
        np.array_equal(result, tensors[node.output], equal_nan=True) for result in (in_sslice, in_runtime)
    )


def agrees_on_other_runtimes(path: str, slices: list[dialects.SliceNode]) -> bool:
    model = load_seeded(path)
    # What happens inside a subgraph cannot be made an output.
    in_main_graph = {name for node in model.graph.node for name in node.output}
    slices = [node for node in slices if node.output in in_main_graph]
    names = {name for node in slices for name in (node.input, node.output)}
    names |= {tensor for node in slices for tensor, _ in values_in(node).values()}
    del model.graph.output[:]
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in sorted(names))
    recordings = run(model)
    all_agree = True
    for target in TARGETS:
        differing = [
            node.name for node in slices if not all(agrees(node, target, tensors) for tensors in recordings)
        ]
        print(f"    on {target}: {len(slices) - len(differing)} of {len(slices)} agree", *differing)
        all_agree = all_agree and not differing
    return all_agree


def check(repository: str, file: str) -> bool:
    path = hf_hub_download(repository, file)
    slices = dialects.onnx.read(path)
    readable = [node for node in slices if node.operator is not None]
    gather_count = sum(isinstance(node.operator, dialects.onnx.Gather) for node in slices)
    print(
        f"{repository}: {len(slices)} read ({gather_count} of them Gather), "
        f"{sum(bool(values_in(node)) for node in slices)} with run-time values, "
        f"{len(slices) - len(readable)} with no operator"
    )
    is_same = survives_a_round_trip(path, readable)
    print(f"    written back: {'the same outputs' if is_same else 'OTHER OUTPUTS'}")
    return agrees_on_other_runtimes(path, readable) and is_same


if __name__ == "__main__":
    results = [check(*model) for model in MODELS.items()]
    sys.exit(0 if all(results) else 1)
