"""Rewrites the lists of ONNX Runtime's kernels in the targets' files.

pip install onnx==1.24.0 onnxruntime-gpu==1.32.0
python packaging/scripts/kernel_tables.py core/model/targets [ONNXRUNTIME_1.24/docs/OperatorKernels.md]

Those of the CPU and of CUDA come from the runtime's registry, which only its Python package shows, and which has CUDA's
only where that provider starts. DirectML's last release is 1.24, and its kernels come from the table in that source.
"""

import json
import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import onnx

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
from onnxruntime.capi._pybind_state import get_all_operator_schema, get_all_opkernel_def

# The types that the kernels take, for each input. One row stands for one kernel, or several that differ in one input.
Signature = tuple[frozenset[str], ...]

NEWEST_OPSET = 28
TYPES = {
    "float": "float32",
    "double": "float64",
    "float16": "float16",
    "bfloat16": "bfloat16",
    **{f"{sign}int{bits}": f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)},
    "bool": "bool",
    "string": "string",
}
ANY = frozenset([*TYPES.values(), "other"])
# An operator without a kernel runs as its definition. These have one that uses an operator which may lack a kernel.
DEFINED_BY = {"Bernoulli": "RandomUniformLike"}
# The runtime fails to expand these.
NOT_EXPANDED = {"SwiGLU"}


class Kernel(NamedTuple):
    domain: str
    op_name: str
    version_range: tuple[int, int]
    type_constraints: dict[str, list[str]]


def directml_kernels(table: str) -> Iterator[Kernel]:
    section = table.split("implemented by DmlExecutionProvider")[1].split("\n## ")[0]
    domain = op = ""
    for cells in (line.split("|")[1:] for line in section.splitlines()):
        if cells and (heading := re.match(r"\*\*Operator Domain:\*\* \*(.*)\*", cells[0])):
            domain = "" if heading[1] == "ai.onnx" else heading[1]
        elif len(cells) > 3 and (versions := [int(number) for number in re.findall(r"\d+", cells[2])]):
            op = cells[0] or op
            types = {name: kinds.split(", ") for name, kinds in re.findall(r"\*\*(\w+)\*\* = ([^<]*)", cells[3])}
            yield Kernel(domain, op, (versions[0], 999 if "+" in cells[2] else versions[-1]), types)


def signature_of(kernel: Any, schema: Any) -> Signature:
    def types_of(parameter: Any) -> frozenset[str]:
        listed = kernel.type_constraints.get(parameter.typeStr)
        tensors = {name[7:-1] for name in listed or () if name.startswith("tensor(")}
        return frozenset(TYPES.get(name, "other") for name in tensors) or ANY

    return tuple(map(types_of, schema.inputs))


def merged(signatures: list[Signature]) -> list[Signature]:
    """Joins those that differ in one input."""
    for index in range(max(map(len, signatures), default=0)):
        joined: dict[Signature, frozenset[str]] = defaultdict(frozenset)
        for signature in signatures:
            joined[signature[:index] + signature[index + 1 :]] |= signature[index]
        signatures = [(*rest[:index], types, *rest[index:]) for rest, types in joined.items()]
    return list(set(signatures))


def words_of(signature: Signature) -> list[str]:
    def names(types: frozenset[str]) -> str:
        return "any" if types == ANY else " ".join(name for name in [*TYPES.values(), "other"] if name in types)

    texts = list(map(names, signature))
    while texts and texts[-1] == "any":
        texts.pop()
    return texts


def is_current(schema: Any, opset: int) -> bool:
    """A body is not used once one of its operators has changed since it was written."""
    written = max((version for version in schema.function_opset_versions if version <= opset), default=0)
    if not written:
        return False
    body = onnx.FunctionProto.FromString(schema.get_function_with_opset_version(written))
    return all(onnx.defs.get_schema(node.op_type, opset).since_version <= written for node in body.node)


class Registry:
    def __init__(self, kernels: Iterable[Any], host: "Registry | None" = None) -> None:
        self.host = host
        self.schemas: dict[tuple[str, str], list[Any]] = defaultdict(list)
        self.kernels: dict[tuple[str, str], list[Any]] = defaultdict(list)
        for schema in get_all_operator_schema():
            self.schemas[schema.domain, schema.name].append(schema)
        for kernel in kernels:
            self.kernels[kernel.domain, kernel.op_name].append(kernel)

    def signatures(self, domain: str, op: str, opset: int) -> list[list[str]]:
        known = [schema for schema in self.schemas[domain, op] if schema.since_version <= opset]
        schema = max(known, key=lambda schema: schema.since_version, default=None)
        if schema is None or schema.deprecated and not self.is_defined(domain, op, opset):
            return []

        def fits(first: int, last: int) -> bool:
            """A range that is open does not cover a later schema."""
            return first == schema.since_version or first < schema.since_version <= last <= NEWEST_OPSET

        found = [signature_of(kernel, schema) for kernel in self.kernels[domain, op] if fits(*kernel.version_range)]
        if op == "Constant" or (not found and self.is_defined(domain, op, opset)):
            return [[]]
        return sorted(map(words_of, merged(found)))

    def lacks_kernel(self, op: str, opset: int) -> bool:
        version = onnx.defs.get_schema(op, opset).since_version
        ranges = [kernel.version_range for kernel in self.kernels["", op]]
        return not any(first == version or first < version <= last <= NEWEST_OPSET for first, last in ranges)

    def is_defined(self, domain: str, op: str, opset: int) -> bool:
        """A node goes to a kernel of the CPU before it is replaced by its definition."""
        if domain or op in NOT_EXPANDED or not onnx.defs.has(op, opset):
            return False
        if self.host and (self.host.signatures(domain, op, opset) != [[]] or not self.host.lacks_kernel(op, opset)):
            return False
        schema = onnx.defs.get_schema(op, opset)
        has_body = schema.has_context_dependent_function or (schema.has_function and is_current(schema, opset))
        return has_body and (op not in DEFINED_BY or bool(self.signatures("", DEFINED_BY[op], opset)))

    def rows(self) -> Iterator[str]:
        for domain, op in sorted(self.schemas):
            # Nodes carry only the standard opset, so another domain counts in its newest version.
            versions = {
                o: self.signatures(domain, op, NEWEST_OPSET if domain else o) for o in range(1, NEWEST_OPSET + 1)
            }
            for signatures, run in groupby(versions, versions.get):
                opsets = list(run)
                for signature in signatures or ():
                    yield json.dumps([f"{domain}.{op}" if domain else op, opsets[0], opsets[-1], *signature])


def rewrite(target: Path, registry: Registry) -> None:
    head, key, _ = target.read_text().partition('"kernels": [')
    target.write_text(head + key + ",".join(f"\n    {row}" for row in registry.rows()) + "\n  ]\n}\n")


if __name__ == "__main__":
    folder, registered = Path(sys.argv[1]), get_all_opkernel_def()
    cpu = Registry(kernel for kernel in registered if kernel.provider == "CPUExecutionProvider")
    rewrite(folder / "ort-cpu.json", cpu)
    if cuda := [kernel for kernel in registered if kernel.provider == "CUDAExecutionProvider"]:
        rewrite(folder / "ort-cuda.json", Registry(cuda, cpu))
    for table in sys.argv[2:]:
        rewrite(folder / "ort-directml.json", Registry(directml_kernels(Path(table).read_text()), cpu))
