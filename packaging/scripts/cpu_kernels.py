"""Rewrites the list of ONNX Runtime's CPU kernels. Only the runtime's Python package shows its registry.

pip install onnx==1.21.0 onnxruntime==1.24.2
python packaging/scripts/cpu_kernels.py core/targets/ort-cpu.json
"""

import json
import sys
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

import onnx
from onnxruntime.capi._pybind_state import get_all_operator_schema, get_all_opkernel_def

# The types that the kernels take, for each input. One row stands for one kernel, or several that differ in one input.
Signature = tuple[frozenset[str], ...]

NEWEST_OPSET = 25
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


class Registry:
    def __init__(self) -> None:
        self.schemas: dict[tuple[str, str], list[Any]] = defaultdict(list)
        self.kernels: dict[tuple[str, str], list[Any]] = defaultdict(list)
        for schema in get_all_operator_schema():
            self.schemas[schema.domain, schema.name].append(schema)
        for kernel in get_all_opkernel_def():
            if kernel.provider == "CPUExecutionProvider":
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

    def is_defined(self, domain: str, op: str, opset: int) -> bool:
        if domain or not onnx.defs.has(op, opset):
            return False
        schema = onnx.defs.get_schema(op, opset)
        has_body = schema.has_function or schema.has_context_dependent_function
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


if __name__ == "__main__":
    target = Path(sys.argv[1])
    head, key, _ = target.read_text().partition('"kernels": [')
    target.write_text(head + key + ",".join(f"\n    {row}" for row in Registry().rows()) + "\n  ]\n}\n")
