"""A Python whose ONNX Runtime seems to have one more provider, Toy, which leaves Selu to the CPU.

It stands in for a device where there is none. Like TensorRT, it compiles its nodes, so the optimised graph cannot be
written. `toy-python` beside it is the program for --runtime.
"""

import runpy
import sys
from types import SimpleNamespace
from typing import Any

import onnxruntime

TOY = "ToyExecutionProvider"
SESSION: Any = onnxruntime.InferenceSession


class ToySession(SESSION):  # type: ignore[misc]
    def __init__(self, model: str | bytes, options: Any, providers: list[str]) -> None:
        if options.optimized_model_filepath:
            raise RuntimeError("compiled nodes cannot be written")
        super().__init__(model, options, providers=["CPUExecutionProvider"])
        self.wanted = providers

    def get_providers(self) -> list[str]:
        return self.wanted

    def get_provider_graph_assignment_info(self) -> list[Any]:
        return [
            SimpleNamespace(ep_name=part.ep_name if node.op_type == "Selu" else TOY, get_nodes=[node].copy)
            for part in super().get_provider_graph_assignment_info()
            for node in part.get_nodes()
        ]


onnxruntime.InferenceSession = ToySession
onnxruntime.get_available_providers = lambda: [TOY]
sys.argv.pop(0)
runpy.run_path(sys.argv[0], run_name="__main__")
