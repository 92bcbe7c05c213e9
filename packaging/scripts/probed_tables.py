"""Rewrites the list of operators in the file of a target whose runtime shows no registry, by loading single nodes.

pip install onnx==1.24.0 onnxruntime==1.32.0 onnxruntime-ep-webgpu==0.5.0
pip install --no-deps openvino==2026.5.1
python packaging/scripts/probed_tables.py core/model/targets/ort-webgpu.json core/model/targets/openvino.json

WebGPU needs a Vulkan device with float16. Mesa's lavapipe will do, with ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER=1.
Nothing is computed, so the rest of each file, which says where the results are wrong, is not generated.
"""

import importlib
import json
import os
import sys
import textwrap
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

from onnx import helper

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime
from kernel_tables import NEWEST_OPSET, TYPES
from onnxruntime.capi._pybind_state import get_all_operator_schema

# Gives the types of the typed input with which an operator loads at an opset, as a target's file spells them.
Probe = Callable[[Any, int], str]

OLDEST_OPSET = 7
DOMAINS = ("", "ai.onnx.ml", "com.microsoft")
# The input whose type picks the kernel, where that is not the first.
TYPED_INPUT = {"Where": 1}
# For the other inputs: the first of these that they allow.
USUAL_TYPES = ("int64", "int32", "uint8", "float", "bool")
BRANCH = helper.make_graph(
    [helper.make_node("Constant", [], ["c"], value=helper.make_tensor("c", 1, [], [0]))],
    "branch",
    [],
    [helper.make_tensor_value_info("c", 1, None)],
)
# Values for the attributes that a node needs: by name, or else by type.
ATTRIBUTES: dict[str, Any] = {
    "equation": "abcd->abdc",
    "kernel_shape": [1, 1],
    "pads": [0] * 8,
    "scales": [1.0] * 4,
    "bits": 4,
    "block_size": 32,
    "K": 32,
    "INT": 1,
    "INTS": [1],
    "FLOAT": 1.0,
    "FLOATS": [1.0],
    "STRING": "a",
    "STRINGS": ["a"],
    "GRAPH": BRANCH,
}
# What the schemas call optional, and the runtimes need all the same.
EXTRA_ATTRIBUTES: dict[str, dict[str, Any]] = {
    "Constant": {"value": helper.make_tensor("c", 1, [], [0])},
    **{op: {"hidden_size": 1} for op in ("GRU", "LSTM", "RNN")},
}
EXTRA_INPUTS = {"Resize": 3, "Split": 2}
# OpenVINO resolves these together with the nodes around them, so it refuses each by itself.
SEQUENCE_OPS = {
    "ConcatFromSequence",
    "SequenceConstruct",
    "SequenceEmpty",
    "SequenceErase",
    "SequenceInsert",
    "SequenceLength",
}


def single_node(schema: Any, opset: int, kind: str, rank: int | None = None) -> bytes:
    """A model of one node, whose typed input has the type `kind` if it can."""

    def value(name: str, parameter: Any) -> Any:
        allowed = [each for each in (kind, *USUAL_TYPES) if f"tensor({each})" in parameter.types]
        number = getattr(helper.TensorProto, (allowed or ["float"])[0].upper())
        return helper.make_tensor_value_info(name, number, [None] * rank if rank else None)

    count = max(schema.min_input, min(EXTRA_INPUTS.get(schema.name, 0), len(schema.inputs)))
    inputs = [value(f"x{index}", schema.inputs[min(index, len(schema.inputs) - 1)]) for index in range(count)]
    outputs = [f"y{index}" for index in range(max(schema.min_output, 1))]
    attributes = {
        name: ATTRIBUTES.get(name, ATTRIBUTES.get(attribute.type.name))
        for name, attribute in schema.attributes.items()
        if attribute.required
    } | EXTRA_ATTRIBUTES.get(schema.name, {})
    node = helper.make_node(schema.name, [each.name for each in inputs], outputs, domain=schema.domain, **attributes)
    graph = helper.make_graph([node], "probe", inputs, list(map(helper.make_empty_tensor_value_info, outputs)))
    imports = [helper.make_opsetid(domain, 1 if domain else opset) for domain in {"", schema.domain}]
    return bytes(helper.make_model(graph, opset_imports=imports, ir_version=10).SerializeToString())


def webgpu() -> Probe:
    plugin = importlib.import_module("onnxruntime_ep_webgpu")
    onnxruntime.set_default_logger_severity(4)
    onnxruntime.register_execution_provider_library("webgpu", plugin.get_library_path())
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
    devices = [device for device in onnxruntime.get_ep_devices() if device.ep_name == plugin.get_ep_name()]
    options.add_provider_for_devices(devices[:1], {})
    # The device closes with its last session, and is slow to open.
    latest: list[Any] = []

    def loads(model: bytes) -> bool:
        try:
            latest[:] = [onnxruntime.InferenceSession(model, options, enable_fallback=0)]
        except Exception:  # noqa: BLE001 (the runtime's errors share no other base)
            return False
        return True

    def probe(schema: Any, opset: int) -> str:
        if schema.name == "Constant":
            return "any"
        allowed = schema.inputs[TYPED_INPUT.get(schema.name, 0)].types if schema.inputs else ()
        # A kernel that wants its channels last takes only a node whose rank is known.
        return " ".join(
            name
            for kind, name in TYPES.items()
            if f"tensor({kind})" in allowed and any(loads(single_node(schema, opset, kind, rank)) for rank in (None, 4))
        )

    return probe


def openvino() -> Probe:
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    core = importlib.import_module("openvino").Core()
    # The first model loads the reader, which the children then inherit.
    relu = next(schema for schema in get_all_operator_schema() if schema.name == "Relu")
    core.read_model(single_node(relu, NEWEST_OPSET, "float"))

    def probe(schema: Any, opset: int) -> str:
        """A known operator may still refuse these shapes or attributes, or crash on them: hence the child process."""
        if schema.name in SEQUENCE_OPS:
            return "any"
        if not (child := os.fork()):
            try:
                core.read_model(single_node(schema, opset, "float", 4))
            except RuntimeError as error:
                os._exit(int("No conversion rule found" in str(error)))
            os._exit(0)
        return "" if os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 1 else "any"

    return probe


def rows(probe: Probe) -> Iterator[str]:
    versions = defaultdict(list)
    for schema in sorted(get_all_operator_schema(), key=lambda schema: schema.since_version):
        if schema.domain in DOMAINS and schema.since_version <= NEWEST_OPSET and not schema.name.startswith("Memcpy"):
            versions[f"{schema.domain}.{schema.name}".lstrip(".")].append(schema)
    groups: dict[str, list[str]] = defaultdict(list)
    for op, schemas in sorted(versions.items()):
        # Nodes carry only the standard opset, so another domain counts in its first version.
        schemas = schemas[:1] if schemas[0].domain else schemas
        ends = [*(schema.since_version - 1 for schema in schemas[1:]), 999]
        found = [
            (probe(schema, max(schema.since_version, OLDEST_OPSET)), schema.since_version, end)
            for schema, end in zip(schemas, ends, strict=True)
            if end >= OLDEST_OPSET
        ]
        for types, run in groupby(found, lambda each: each[0]):
            spans = list(run)
            opsets = [1 if spans[0] is found[0] else spans[0][1], spans[-1][2]]
            row: dict[str, Any] = {} if types == "any" else {"types": types}
            row |= {"typed_input": TYPED_INPUT[op]} if row and op in TYPED_INPUT else {}
            row |= {"opsets": opsets} if opsets != [1, 999] else {}
            if types:
                groups[json.dumps(row)].append(op)
    for limits, ops in sorted(groups.items()):
        for line in textwrap.wrap(" ".join(ops), 120):
            yield json.dumps(json.loads(limits) | {"ops": line})


if __name__ == "__main__":
    for target in map(Path, sys.argv[1:]):
        lines = rows({"ort-webgpu": webgpu, "openvino": openvino}[target.stem]())
        head, key, _ = target.read_text().partition('"operators": [')
        target.write_text(head + key + ",".join(f"\n    {line}" for line in lines) + "\n  ]\n}\n")
