"""Graphs of any size, made without a framework."""

import random
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

WIDTH = 16


class Graph:
    def __init__(self, width: int = WIDTH) -> None:
        self.width = width
        self.nodes: list[onnx.NodeProto] = []
        self.weights: list[onnx.TensorProto] = []
        self.random = np.random.default_rng(0)

    def op(self, op_type: str, *inputs: str, **attributes: object) -> str:
        name = f"{op_type}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(op_type, inputs, [name + "_out"], name, **attributes))
        return name + "_out"

    def constant(self, value: object) -> str:
        self.weights.append(numpy_helper.from_array(np.array(value, np.float32), f"w{len(self.weights)}"))
        return self.weights[-1].name

    def weight(self, *shape: int) -> str:
        return self.constant(self.random.normal(size=shape) / 4)

    def gelu(self, x: str) -> str:
        erf = self.op("Erf", self.op("Div", x, self.constant(2**0.5)))
        return self.op("Mul", self.op("Mul", x, self.op("Add", erf, self.constant(1))), self.constant(0.5))

    def norm(self, x: str) -> str:
        centred = self.op("Sub", x, self.op("ReduceMean", x, axes=[-1]))
        variance = self.op("ReduceMean", self.op("Pow", centred, self.constant(2)), axes=[-1])
        unit = self.op("Div", centred, self.op("Sqrt", self.op("Add", variance, self.constant(1e-5))))
        return self.op("Add", self.op("Mul", unit, self.weight(self.width)), self.weight(self.width))

    def block(self, x: str) -> str:
        """A residual feed-forward block of 19 nodes."""
        inner = self.gelu(self.op("Add", self.op("MatMul", x, self.weight(WIDTH, WIDTH)), self.weight(WIDTH)))
        outer = self.op("Add", self.op("MatMul", inner, self.weight(WIDTH, WIDTH)), self.weight(WIDTH))
        return self.norm(self.op("Add", outer, x))

    def save(self, result: str, path: Path) -> None:
        shape: list[str | int] = ["batch", "seq", self.width]
        ends = [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name in ("x", result)]
        graph = helper.make_graph(self.nodes, path.stem, ends[:1], ends[1:], self.weights)
        onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 14)], ir_version=8), path)


def blocks(graph: Graph, count: int) -> str:
    x = "x"
    while len(graph.nodes) < count:
        x = graph.block(x)
    return x


def chain(graph: Graph, count: int) -> str:
    x = "x"
    for _ in range(count):
        x = graph.op("Tanh", x)
    return graph.gelu(x)


def readers(graph: Graph, count: int) -> str:
    return graph.op("Sum", *(graph.gelu(graph.op("Add", "x", graph.weight(WIDTH))) for _ in range(count)))


def irregular(graph: Graph, count: int) -> str:
    """No two stretches are alike, so every segment needs a layout of its own."""
    choose = random.Random(0)
    values = ["x"]
    while len(graph.nodes) < count:
        kind = choose.choice(["Add", "Mul", "Max", "Relu", "Tanh", "Softsign", "gelu"])
        other = [choose.choice(values[-8:])] if kind in ("Add", "Mul", "Max") else []
        values.append(graph.gelu(values[-1]) if kind == "gelu" else graph.op(kind, values[-1], *other))
    return values[-1]


def wide(graph: Graph, count: int) -> str:
    """200 towers side by side, listed breadth first."""
    tops = [graph.op("Add", "x", graph.weight(WIDTH)) for _ in range(200)]
    while len(graph.nodes) < count:
        tops = [graph.block(top) for top in tops]
    result = graph.op("Sum", *tops)
    depth: dict[str, int] = {}
    for node in graph.nodes:
        depth[node.output[0]] = 1 + max(depth.get(name, 0) for name in node.input)
    graph.nodes.sort(key=lambda node: depth[node.output[0]])
    return result


def heavy(path: Path, gigabytes: int) -> None:
    """Matrices of 64 MB in one external file, with a Gelu and a norm after each."""
    graph = Graph(4096)
    matrix = (graph.random.normal(size=(4096, 4096)) / 64).astype(np.float32).tobytes()
    x = "x"
    with open(f"{path}.data", "wb") as data:
        while data.tell() < gigabytes * 10**9:
            weight = TensorProto(name=f"m{data.tell()}", dims=[4096, 4096], data_type=TensorProto.FLOAT)
            weight.data_location = TensorProto.EXTERNAL
            for key, value in {"location": f"{path.name}.data", "offset": data.tell(), "length": len(matrix)}.items():
                weight.external_data.add(key=key, value=str(value))
            data.write(np.float32(data.tell() / 1e12).tobytes() + matrix[4:])  # equal ones would be stored once
            graph.weights.append(weight)
            x = graph.norm(graph.gelu(graph.op("MatMul", x, weight.name)))
    graph.save(x, path)


def write_inputs(folder: Path) -> None:
    """Eight sets of 32 rows, for the model that `heavy` makes."""
    folder.mkdir()
    for seed in range(8):
        np.savez(folder / f"{seed}.npz", x=np.random.default_rng(seed).normal(size=(1, 32, 4096)).astype(np.float32))


def make(name: str, path: Path) -> None:
    """`name` is a function of this file and its count, as in "chain-100000"."""
    kind, count = name.split("-")
    if kind == "heavy":
        heavy(path, int(count))
    else:
        graph = Graph()
        graph.save(globals()[kind](graph, int(count)), path)
