"""Measures Fuselens beside other tools, and prints Markdown tables. Run it with ./run bench."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

HERE = Path(__file__).parent
LARGE = ["bert-base-full", "unet-deep-full", "llama-80-layers-full"]
Rows = Iterator[list[str]]


@dataclass
class Run:
    started: float
    seconds: float
    megabytes: float
    out: str
    ended: bool

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB" if self.ended else f"over {self.seconds:.0f} s"


def run(*command: object, limit: float = 900) -> Run:
    """Times a whole process. Its peak memory would count ours, so this program imports nothing large."""
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
        started = time.time()
        process = subprocess.Popen([str(word) for word in command], stdout=out, stderr=errors)
        timer = threading.Timer(limit, process.kill)
        timer.start()
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.time() - started
        timer.cancel()
        out.seek(0)
        errors.seek(0)
        if status != 0 and seconds < limit:
            sys.exit(f"{command} failed:\n{errors.read()}")
        return Run(started, seconds, usage.ru_maxrss / 1024, out.read(), status == 0)


def median_run(*command: object) -> Run:
    return sorted((run(*command) for _ in range(5)), key=lambda one: one.seconds)[2]


def python(code: str) -> str:
    return run(
        sys.executable,
        "-B",
        "-c",
        f"import sys; sys.path.insert(0, {str(HERE)!r}); from pathlib import PosixPath; {code}",
    ).out


class Bench:
    def __init__(self, build: Path, models: Path, scratch: Path) -> None:
        self.program = build / "bin/fuselens"
        self.window = build / "tests/fuselens-bench"
        self.models = models
        self.out = scratch / "out.onnx"

    def model(self, name: str) -> Path:
        path = self.models / f"{name}.onnx"
        if not path.exists() and name.endswith("-full"):
            run(sys.executable, HERE.parent / "models/export.py", self.models, name)
        elif not path.exists():
            python(f"import graphs; graphs.make({name!r}, {path!r})")
        return path

    def fuse(self, name: str, *flags: str) -> list[object]:
        return [self.program, "fuse", self.model(name), "-o", self.out, *flags]

    def peer(self, tool: str, name: str, limit: float = 60) -> Run:
        return run(sys.executable, HERE / "peers.py", tool, self.model(name), self.out, limit=limit)

    def peers(self) -> Rows:
        yield [
            "model",
            "`fuse --no-verify`",
            "`fuse --check matches`",
            "`fuse`",
            "ONNX Runtime, C++",
            "OnnxSlim",
            "ONNX Runtime, Python",
            "fastest peer ÷ ours",
            "synced copy",
        ]
        for name in LARGE:
            ours = [median_run(*self.fuse(name, "--no-verify")), run(*self.fuse(name, "--check", "matches"))]
            peers = [self.peer(tool, name) for tool in ("ort_cpp", "onnxslim", "ort_python")]
            ratios = ", ".join(f"{min(peer.seconds for peer in peers) / one.seconds:.1f}" for one in ours)
            copy = median_run("dd", f"if={self.model(name)}", f"of={self.out}", "bs=1M", "conv=fsync")
            yield [name, *map(str, [*ours, run(*self.fuse(name)), *peers]), ratios, f"{copy.seconds:.2f} s"]

    def picture(self) -> Rows:
        yield ["model", "start to picture", "peak memory", "Netron's layout alone", "ratio"]
        netron = find_spec("netron")
        assert netron and netron.origin
        for name in LARGE:
            runs = [run(self.window, self.model(name)) for _ in range(5)]
            ours = statistics.median(json.loads(one.out)["picture_at"] - one.started for one in runs)
            self.peer("netron_input", name)
            dagre = Path(netron.origin).with_name("dagre.js")
            layout = run("node", "--max-old-space-size=16000", HERE / "netron_layout.mjs", dagre, self.out, limit=90)
            theirs, over = (float(layout.out), "") if layout.ended else (layout.seconds, "over ")
            yield [
                name,
                f"{ours:.2f} s",
                f"{runs[0].megabytes:.0f} MB",
                f"{over}{theirs:.1f} s",
                f"{over}{theirs / ours:.0f}",
            ]

    def scale(self) -> Rows:
        steps = ["open", "frame", "apply", "undo", "apply_all", "export"]
        yield ["nodes", *(step.replace("_", " ") for step in steps), "peak memory", "`fuse --no-verify`"]
        for count in (1000, 10_500, 105_000):
            window = run(self.window, self.model(f"blocks-{count}"), "all")
            times = [f"{1000 * json.loads(window.out)[step]:.0f} ms" for step in steps]
            yield [
                f"{count:,}",
                *times,
                f"{window.megabytes:.0f} MB",
                str(median_run(*self.fuse(f"blocks-{count}", "--no-verify"))),
            ]

    def rules(self) -> Rows:
        yield ["model", "fusions", "Apply all without checks"]
        for name in ("blocks-105000", "llama-80-layers-full"):
            for line in run(self.window.with_name("fuselens-rules-bench"), self.model(name)).out.splitlines():
                count, seconds = line.split()
                yield [name, count, f"{float(seconds):.2f} s"]

    def awkward(self) -> Rows:
        yield ["graph", "open in the window", "`fuse --no-verify`"]
        for name in ("irregular-20000", "wide-100000", "readers-10000", "chain-100000"):
            window = run(self.window, self.model(name))
            yield [
                name,
                f"{json.loads(window.out)['open']:.2f} s, {window.megabytes:.0f} MB",
                str(run(*self.fuse(name, "--no-verify"))),
            ]

    def weights(self) -> Rows:
        yield ["model", "open in the window", "`fuse --no-verify`", "`verify`"]
        model = self.model("heavy-5")
        yield [
            "5 GB of weights",
            str(run(self.window, model)),
            str(run(*self.fuse("heavy-5", "--no-verify"))),
            f"{run(self.program, 'verify', model, self.out).seconds:.0f} s",
        ]

    def latency(self) -> Rows:
        yield ["model", "runtime's optimisations", "original", "Fuselens", "ONNX Runtime's Python optimizer"]
        for name in ("bert-base-full", "gpt2-full", "vit-base-full"):
            run(*self.fuse(name, "--no-verify"))
            ours = self.out.rename(self.out.with_name("ours.onnx"))
            self.peer("ort_python", name, limit=900)
            for optimised in (True, False):
                cells = python(
                    f"import latency; print(*latency.measure({[self.model(name), ours, self.out]!r}, {optimised}), sep='|')"
                )
                yield [name, "on" if optimised else "off", *cells.strip().split("|")]


def main() -> None:
    parts = ["peers", "picture", "scale", "rules", "awkward", "weights", "latency"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("--models", type=Path, required=True)
    parser.add_argument("parts", nargs="*", choices=parts, help="all, unless some are named")
    arguments = parser.parse_args()
    arguments.models.mkdir(parents=True, exist_ok=True)
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    for part in arguments.parts or parts:
        print(f"\n## {part}\n")
        with tempfile.TemporaryDirectory(dir=arguments.models) as scratch:
            for index, row in enumerate(getattr(Bench(arguments.build, arguments.models, Path(scratch)), part)()):
                print(
                    "| " + " | ".join(row) + " |" + ("\n" + "|---" * len(row) + "|" if index == 0 else ""), flush=True
                )


if __name__ == "__main__":
    main()
