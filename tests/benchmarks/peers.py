"""peers.py TOOL MODEL OUT: runs one of the other tools, as its users would."""

import json
import sys
from pathlib import Path

# What ONNX Runtime's Python optimizer must be told: the model's type, its heads and its width.
KINDS = {
    "bert": ("bert", 12, 768),
    "gpt2": ("gpt2", 12, 768),
    "vit": ("vit", 12, 768),
    "unet": ("unet", 0, 0),
    "llama": ("gpt2", 4, 32),
}


def ort_python(model: str, out: str) -> None:
    from onnxruntime.transformers.optimizer import optimize_model

    optimize_model(model, *KINDS[Path(model).stem.split("-")[0]], opt_level=0).save_model_to_file(out)


def ort_cpp(model: str, out: str) -> None:
    import onnxruntime as ort

    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = out
    ort.InferenceSession(model, options)


def onnxslim(model: str, out: str) -> None:
    from onnxslim import slim

    slim(model, out)


def onnxsim(model: str, out: str) -> None:
    import onnx
    from onnxsim import simplify

    onnx.save(simplify(onnx.load(model))[0], out)


def netron_input(model: str, out: str) -> None:
    """What Netron hands its layout: the nodes without constants, and the edges between them."""
    import onnx

    nodes = [node for node in onnx.load(model).graph.node if node.op_type != "Constant"]
    giver = {name: index for index, node in enumerate(nodes) for name in node.output}
    edges = {(giver[name], index) for index, node in enumerate(nodes) for name in node.input if name in giver}
    Path(out).write_text(json.dumps({"count": len(nodes), "edges": sorted(edges)}))


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
