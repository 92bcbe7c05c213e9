"""Runs models for Fuselens in a user's own Python: runner.py THREADS PROVIDER.

It answers the requests of protocol.h on the socket that is its standard input, with the ONNX Runtime or the OpenVINO
of that Python. It needs nothing else but NumPy, and works from Python 3.8 on.
"""

from __future__ import annotations

import contextlib
import functools
import glob
import importlib
import io
import os
import re
import select
import struct
import sys
import threading
import time
from collections import OrderedDict
from typing import Any

PLAIN, ONCE, DEPLOYED, TIMED, TRACED, DESCRIBE, PROFILED, PLACED = range(8)
FAILED, LACKS_KERNEL, LOADED = range(3)
STRING = 8
# By ONNX's numbers. NumPy has no others.
TYPES = {1: "float32", 2: "uint8", 3: "int8", 4: "uint16", 5: "int16", 6: "int32", 7: "int64", 8: "object"}
TYPES.update({9: "bool", 10: "float16", 11: "float64", 12: "uint32", 13: "uint64"})
# y = Relu(x) on one float. Only a session shows whether a provider works.
PROBE = bytes.fromhex(
    "08073a330a0c0a0178120179220452656c751201675a0f0a0178120a0a08080112040a020801620f0a0179120a0a08080112040a0208014202100d"
)
SESSIONS_KEPT = 64
PLACE_IN_OPENVINO = re.compile(r"(Exception from|Check '.*' failed at) src/\S+:\d+:\s*")


class Channel:
    def __init__(self) -> None:
        self._in = os.fdopen(0, "rb")
        self._out = os.fdopen(os.dup(0), "wb")

    def number(self) -> int:
        return int(struct.unpack("=q", self._in.read(8))[0])

    def text(self) -> bytes:
        return self._in.read(self.number())

    def tensor(self) -> tuple[int, list[int], bytes]:
        return self.number(), [self.number() for _ in range(self.number())], self.text()

    def write(self, *items: int | bytes) -> None:
        for item in items:
            self._out.write(struct.pack("=q", item if isinstance(item, int) else len(item)))
            if isinstance(item, bytes):
                self._out.write(item)
        self._out.flush()


def array_of(kind: int, dims: list[int], data: bytes) -> Any:
    import numpy

    if kind not in TYPES:
        raise ValueError(f"NumPy has no type for an input of ONNX's type {kind}")
    if kind == STRING:
        return numpy.array(data.decode().split("\0")[: numpy.prod(dims, dtype=int)], object).reshape(dims)
    return numpy.frombuffer(bytearray(data), TYPES[kind]).reshape(dims)


def fields_of(value: Any) -> list[int | bytes]:
    """A sequence or a map becomes a tensor of unknown type."""
    if not hasattr(value, "dtype"):
        return [0, 0, b""]
    if value.dtype.kind in "OU":
        return [STRING, value.ndim, *value.shape, "\0".join(value.flat).encode()]
    kinds = [kind for kind, name in TYPES.items() if name == value.dtype.name]
    if not kinds:
        raise ValueError(f"an output has the type {value.dtype}, which cannot be passed on")
    return [kinds[0], value.ndim, *value.shape, value.tobytes()]


class OnnxRuntime:
    name = "ONNX Runtime"

    def __init__(self, provider: str, threads: int) -> None:
        self._ort = ort = importlib.import_module("onnxruntime")
        ort.disable_telemetry_events()
        self._threads = threads
        self.version = ort.__version__
        wanted = provider.lower().replace("executionprovider", "").replace("directml", "dml")
        self._devices = self._devices_of_plugin(wanted)
        names = [device.ep_name for device in self._devices] + ort.get_available_providers()
        known = {name.replace("ExecutionProvider", ""): name for name in names}
        matching = [short for short in known if short.lower() == wanted]
        if not matching:
            raise LookupError(f"its ONNX Runtime {self.version} has no provider {provider}. It has {', '.join(known)}")
        self.provider, self._full_name = matching[0], known[matching[0]]
        if self.provider in ("CUDA", "Tensorrt") and hasattr(ort, "preload_dlls"):
            ort.preload_dlls()  # finds NVIDIA's libraries from PyPI

    def _devices_of_plugin(self, provider: str) -> list[Any]:
        """A provider may come as a package of its own, such as onnxruntime_ep_webgpu."""
        try:
            plugin = importlib.import_module(f"onnxruntime_ep_{provider}")
        except ModuleNotFoundError:
            return []
        self._ort.register_execution_provider_library(provider, plugin.get_library_path())
        return [one for one in self._ort.get_ep_devices() if one.ep_name.lower().startswith(provider)][:1]

    def load(self, model: str | bytes, mode: int) -> Any:
        if mode == PROFILED or (mode == PLACED and self.provider != "CPU"):
            graph = f"{model!s}.optimised"
            try:
                return self._open(model, mode, graph)
            except Exception:  # noqa: BLE001  # it cannot write a graph of which a provider has compiled a part
                for leftover in glob.glob(glob.escape(graph)) + glob.glob(glob.escape(f"{model!s}.trace") + "*"):
                    os.remove(leftover)
        return self._open(model, mode, "")

    def place(self, model: str) -> list[tuple[str, str, str]]:
        session = self.load(model, PLACED)
        parts: list[Any] = getattr(session, "get_provider_graph_assignment_info", list)()  # from 1.24 on
        return [(node.name, node.op_type, part.ep_name) for part in parts for node in part.get_nodes()]

    def _open(self, model: str | bytes, mode: int, optimised_graph: str) -> Any:
        options, levels = self._ort.SessionOptions(), self._ort.GraphOptimizationLevel
        optimises = mode not in (PLAIN, ONCE, TRACED)
        options.graph_optimization_level = levels.ORT_ENABLE_ALL if optimises else levels.ORT_DISABLE_ALL
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # sessions take turns
        options.enable_cpu_mem_arena = mode in (TIMED, TRACED, PROFILED)
        options.intra_op_num_threads = self._threads if isinstance(model, str) else 1
        if mode in (TRACED, PROFILED):
            options.enable_profiling, options.profile_file_prefix = True, f"{model!s}.trace"
        if mode == PLACED:
            options.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
        if optimised_graph:
            options.optimized_model_filepath = optimised_graph
            options.add_session_config_entry(
                "session.optimized_model_external_initializers_file_name", "optimised.data"
            )
        if self._devices:
            options.add_provider_for_devices(self._devices, {})
        session = self._ort.InferenceSession(model, options, providers=None if self._devices else [self._full_name])
        # Where a provider does not start, ONNX Runtime takes the CPU in silence.
        if self._full_name not in session.get_providers():
            raise LookupError(f"the provider {self.provider} does not start. Is its driver or a library missing?")
        session.disable_fallback()
        return session

    def run(self, session: Any, feed: dict[str, Any]) -> list[Any]:
        return list(session.run(None, feed))


class OpenVino:
    name = "OpenVINO"
    provider = "CPU"

    def __init__(self, threads: int) -> None:
        sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
        self._openvino = openvino = importlib.import_module("openvino")
        self._core = openvino.Core()
        self._readers = importlib.import_module("openvino.frontend").FrontEndManager()
        self._reader = self._readers.load_by_framework("onnx")
        self._threads = threads
        self.version = openvino.__version__.split("-")[0]

    def load(self, model: str | bytes, _mode: int) -> Any:
        """Gives a function from a feed to a request that can run it."""
        if isinstance(model, str):
            whole = self._compiled(self._core.read_model(model), self._threads)
            return lambda _feed: whole
        # The small model of a match states no shapes, and OpenVINO cannot read most fused operators without them.
        with_shapes = functools.lru_cache(None)(functools.partial(self._with_shapes, model))
        return lambda feed: with_shapes(tuple((name, array.shape) for name, array in feed.items()))

    def place(self, model: str) -> list[tuple[str, str, str]]:
        """OpenVINO loads a model whole or not at all, so this gives only the nodes whose operator it lacks."""
        try:
            self.load(model, PLACED)
        except RuntimeError:
            nodes = self._reader.convert_partially(self._reader.load(model)).get_ordered_ops()
            left = [node.get_friendly_name() for node in nodes if node.get_type_name().endswith("FrameworkNode")]
            if not left:
                raise
            return [(name, "", "") for name in left]
        return []

    def _with_shapes(self, model: bytes, shapes: tuple[tuple[str, tuple[int, ...]], ...]) -> Any:
        source = self._reader.load(io.BytesIO(model))
        for name, shape in shapes:
            if place := source.get_place_by_tensor_name(name):
                source.set_partial_shape(place, self._openvino.PartialShape(shape))
        return self._compiled(self._reader.convert(source), 1)

    def _compiled(self, graph: Any, threads: int) -> Any:
        # Without the hint, a CPU that has bfloat16 computes float32 models in that.
        return self._core.compile_model(
            graph, "CPU", {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": threads}
        ).create_infer_request()

    def run(self, session: Any, feed: dict[str, Any]) -> list[Any]:
        request = session(feed)
        inputs = {}
        for index, port in enumerate(request.model_inputs):
            names = port.get_names() & feed.keys()
            if not names:
                raise ValueError(f"the input {port.get_any_name()} is missing")
            inputs[index] = feed[names.pop()]
        request.infer(inputs, share_outputs=True)
        return [tensor.data.copy() for tensor in request.output_tensors]


class Runner:
    def __init__(self, threads: int, provider: str) -> None:
        self._threads, self._provider = threads, provider
        self._runtime: OnnxRuntime | OpenVino | None = None
        self._sessions: OrderedDict[tuple[int, bytes], Any] = OrderedDict()

    def runtime(self) -> OnnxRuntime | OpenVino:
        try:
            if not self._runtime and self._provider.lower() == "openvino":
                self._runtime = OpenVino(self._threads)
            self._runtime = self._runtime or OnnxRuntime(self._provider, self._threads)
        except ModuleNotFoundError as error:
            raise LookupError(f"it has no package {error.name}. Install that there, as with pip") from error
        return self._runtime

    def session(self, mode: int, model: bytes, anew: bool) -> Any:
        key = (mode, model)
        session = self._sessions.pop(key, None)
        if session is None or anew:
            session = self.runtime().load(os.fsdecode(model[1:]) if model.startswith(b"@") else model, mode)
        if mode not in (ONCE, TRACED, PROFILED):
            self._sessions[key] = session
        if len(self._sessions) > SESSIONS_KEPT:
            self._sessions.popitem(last=False)
        return session

    def describe(self) -> list[list[int | bytes]]:
        runtime = self.runtime()
        runtime.run(runtime.load(PROBE, PLAIN), {"x": array_of(1, [1], bytes(4))})
        return [[STRING, 0, word.encode()] for word in (runtime.name, runtime.version, runtime.provider)]

    def place(self, model: bytes) -> list[list[int | bytes]]:
        return [[STRING, 0, word.encode()] for node in self.runtime().place(os.fsdecode(model[1:])) for word in node]

    def answer(self, channel: Channel) -> None:
        mode, anew, model = channel.number(), channel.number(), channel.text()
        inputs = {channel.text(): channel.tensor() for _ in range(channel.number())}
        loading, elapsed, outputs, error = FAILED, 0, [], b""
        try:
            if mode == DESCRIBE:
                outputs, loading = self.describe(), LOADED
            elif mode == PLACED:
                outputs, loading = self.place(model), LOADED
            else:
                session, loading = self.session(mode, model, bool(anew)), LOADED
                feed = {name.decode(): array_of(*tensor) for name, tensor in inputs.items()}
                for _ in range(6 if mode == PROFILED else 1):
                    start = time.perf_counter_ns()
                    results = self.runtime().run(session, feed)
                    elapsed = time.perf_counter_ns() - start
                if mode in (TRACED, PROFILED) and hasattr(session, "end_profiling"):
                    session.end_profiling()
                if mode in (PLAIN, ONCE, DEPLOYED):
                    outputs = [fields_of(result) for result in results]
        except Exception as failure:  # noqa: BLE001  # whatever the runtime raises is its answer
            error = (PLACE_IN_OPENVINO.sub("", str(failure)) or type(failure).__name__).encode(errors="replace")
            if loading == FAILED and (type(failure).__name__ == "NotImplemented" or b"No conversion rule" in error):
                loading = LACKS_KERNEL
        channel.write(error, loading, elapsed, len(outputs), *(field for output in outputs for field in output))


def exit_with_parent() -> None:
    """A parent that is killed cannot end a run that takes long."""
    watch = select.poll()
    watch.register(0, select.POLLRDHUP)
    watch.poll()
    os._exit(0)


if __name__ == "__main__":
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # the runtime's own switch comes too late
    threading.Thread(target=exit_with_parent, daemon=True).start()
    runner, socket = Runner(int(sys.argv[1]), sys.argv[2]), Channel()
    with contextlib.suppress(struct.error):  # the socket has been closed
        while True:
            runner.answer(socket)
