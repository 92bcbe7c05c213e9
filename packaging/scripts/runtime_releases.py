"""Rewrites the table of what came with which release of ONNX Runtime, from the registries of those releases.

python packaging/scripts/runtime_releases.py core/model/targets/ort-releases.json FOLDER...

Each folder holds one release, as `pip install --target FOLDER onnxruntime==1.17.3` leaves it. Name them oldest first.
This Python needs onnx 1.24.
"""

import json
import os
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

NAMES = {"float": "float32", "double": "float64"}
Release = dict[str, Any]


def describe() -> Release:
    """The release that this process imports. It does without onnx, which needs a newer NumPy than old releases take."""
    import onnxruntime
    from onnxruntime.capi._pybind_state import get_all_operator_schema, get_all_opkernel_def

    def loads(ir_version: int, opset: int) -> bool:
        value = b"\n\x01x\x12\x04\n\x02\x08\x01"  # a float32 tensor x, which is the graph's input and its output
        graph = b"\x12\x01g\x5a\x09" + value + b"\x62\x09" + value
        try:
            model = bytes([8, ir_version, 58, len(graph), *graph, 66, 2, 16, opset])
            return bool(onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"]))
        except Exception:  # noqa: BLE001  each kind of refusal has a class of its own
            return False

    schemas: dict[str, Any] = defaultdict(dict)
    for schema in get_all_operator_schema():
        if schema.domain in ("", "ai.onnx.ml", "com.microsoft"):
            schemas[f"{schema.domain}.{schema.name}".lstrip(".")][schema.since_version] = {
                "typed_by": schema.inputs[0].typeStr if schema.inputs else "",
                "inputs": len(schema.inputs),
                "attributes": sorted(schema.attributes),
            }
    kernels = defaultdict(list)
    for kernel in get_all_opkernel_def():
        kernels[f"{kernel.domain}.{kernel.op_name}".lstrip(".")].append(
            [*kernel.version_range, kernel.type_constraints]
        )
    return {
        "version": onnxruntime.__version__.rpartition(".")[0],
        "opset": max(opset for opset in range(7, 60) if loads(7, opset)),
        "ir_version": max(version for version in range(7, 30) if loads(version, 13)),
        "schemas": schemas,
        "kernels": kernels,
    }


def types_run(release: Release, op: str, opset: int) -> set[str]:
    """The types of the first input for which the release has a kernel. "any" stands for a kernel that names none."""
    since = max((int(version) for version in release["schemas"].get(op, ()) if int(version) <= opset), default=0)
    types: set[str] = set()
    for first, last, constraints in release["kernels"].get(op, ()) if since else ():
        if first == since or first < since <= last < 999:
            listed = constraints.get(release["schemas"][op][str(since)]["typed_by"], ["tensor(any)"])
            types |= {NAMES.get(name[7:-1], name[7:-1]) for name in listed if name.startswith("tensor(")}
    return types | {"float16"} if "float32" in types else types


def first_with(releases: list[Release], holds: Callable[[Release], bool]) -> int:
    """The index of the release from which on something holds."""
    return max((index + 1 for index, release in enumerate(releases) if not holds(release)), default=0)


def late_kernels(releases: list[Release], op: str, opset: int) -> list[tuple[int, str]]:
    """The types whose kernel came later than the opset did, with the release that brought it."""
    import onnx

    if "." not in op and onnx.defs.has(op, opset):
        schema = onnx.defs.get_schema(op, opset)
        if schema.has_function or schema.has_context_dependent_function:
            return []
    floor = first_with(releases, lambda release: "." in op or opset <= release["opset"])

    def runs(name: str, release: Release) -> bool:
        return bool({name, "any"} & types_run(release, op, opset))

    late = defaultdict(list)
    for name in sorted(types_run(releases[-1], op, opset)):
        late[first_with(releases, partial(runs, name))].append(name)
    return [(index, " ".join(names)) for index, names in sorted(late.items()) if index > floor]


def kernel_rows(releases: list[Release]) -> Iterator[list[object]]:
    newest = releases[-1]["opset"]
    for op in sorted(releases[-1]["kernels"].keys() & releases[-1]["schemas"].keys()):
        by_opset = {opset: late_kernels(releases, op, newest if "." in op else opset) for opset in range(1, newest + 1)}
        for late, run in groupby(by_opset, by_opset.get):
            opsets = list(run)
            yield from ([op, opsets[0], opsets[-1], releases[index]["version"], types] for index, types in late or ())


def has_input(index: int, schema: dict[str, Any]) -> bool:
    return bool(index < schema["inputs"])


def has_attribute(name: str, schema: dict[str, Any]) -> bool:
    return name in schema["attributes"]


def signature_rows(releases: list[Release]) -> Iterator[list[object]]:
    """For the runtime's own operators: the release that brought each, each of its inputs, and each attribute."""
    for op in sorted(name for name in releases[-1]["schemas"] if name.startswith("com.microsoft.")):

        def since(holds: Callable[[Any], bool], op: str = op) -> str:
            index = first_with(releases, lambda release: any(map(holds, release["schemas"].get(op, {}).values())))
            return str(releases[index]["version"])

        [schema, *_] = releases[-1]["schemas"][op].values()
        inputs = [since(partial(has_input, index)) for index in range(schema["inputs"])]
        yield [
            op,
            since(bool),
            inputs,
            {name: since(partial(has_attribute, name)) for name in schema["attributes"]},
        ]


def described(folder: str) -> Release:
    environment = os.environ | {"PYTHONPATH": folder, "ORT_DISABLE_TELEMETRY": "1"}
    return dict(json.loads(subprocess.check_output([sys.executable, __file__], env=environment)))


if __name__ == "__main__" and len(sys.argv) == 1:
    print(json.dumps(describe()))
elif __name__ == "__main__":
    table, found = Path(sys.argv[1]), [described(folder) for folder in sys.argv[2:]]
    lists: dict[str, Any] = {
        "mended": json.loads(table.read_text())["mended"],  # no registry shows these
        "releases": [[release["version"], release["opset"], release["ir_version"]] for release in found],
        "kernels": kernel_rows(found),
        "signatures": signature_rows(found),
    }
    parts = [
        f'  "{key}": [' + ",".join(f"\n    {json.dumps(row)}" for row in rows) + "\n  ]" for key, rows in lists.items()
    ]
    table.write_text("{\n" + ",\n".join(parts) + "\n}\n")
