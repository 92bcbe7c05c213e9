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
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path

import forms
import published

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


def median_of(runs: Iterable[Run]) -> Run:
    ranked = sorted(runs, key=lambda one: one.seconds)
    return ranked[len(ranked) // 2]


def median_run(*command: object) -> Run:
    return median_of(run(*command) for _ in range(5))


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

    def downloaded(self, name: str) -> Path:
        model = self.models / f"{name}.onnx"
        if not model.exists():
            python(f"import published; published.download({name!r}, {model!r})")
        return model

    def exported(self, folder: str, source: str, task: str) -> Path:
        model = self.models / folder / "model.onnx"
        if not model.exists():
            run("optimum-cli", "export", "onnx", "--model", source, "--task", task, model.parent)
        return model

    def smollm2(self) -> Path:
        return self.exported("smollm2", "HuggingFaceTB/SmolLM2-135M-Instruct", "text-generation-with-past")

    def fuse(self, name: str, *flags: str) -> list[object]:
        return [self.program, "fuse", self.model(name), "-o", self.out, *flags]

    def peer(self, tool: str, name: str, limit: float = 60) -> Run:
        return run(sys.executable, HERE / "peers.py", tool, self.model(name), self.out, limit=limit)

    def peers(self) -> Rows:
        yield [
            "model",
            "`fuse --no-verify`",
            "ONNX Runtime, C++",
            "OnnxSlim",
            "ONNX Runtime, Python",
            "fastest peer ÷ ours",
            "synced copy",
        ]
        for name in LARGE:
            ours = median_run(*self.fuse(name, "--no-verify"))
            peers = [self.peer(tool, name) for tool in ("ort_cpp", "onnxslim", "ort_python")]
            ratio = min(peer.seconds for peer in peers) / ours.seconds
            copy = median_run("dd", f"if={self.model(name)}", f"of={self.out}", "bs=1M", "conv=fsync")
            yield [name, *map(str, [ours, *peers]), f"{ratio:.1f}", f"{copy.seconds:.2f} s"]

    def checks(self) -> Rows:
        yield ["model", "`fuse --check matches`", "`fuse`", "ONNX Runtime, C++", "`fuse` ÷ ONNX Runtime"]
        for name in LARGE:
            rounds = [
                (run(*self.fuse(name, "--check", "matches")), run(*self.fuse(name)), self.peer("ort_cpp", name))
                for _ in range(5)
            ]
            matches, whole, theirs = map(median_of, zip(*rounds))
            yield [name, *map(str, (matches, whole, theirs)), f"{whole.seconds / theirs.seconds:.1f}"]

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
        steps = ["open", "first_match", "frame", "apply", "undo", "apply_all", "export"]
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
        yield ["model", "open in the window", "`fuse --no-verify`", "synced copy", "`verify`"]
        model = self.model("heavy-5")
        copy = run("dd", f"if={model}.data", f"of={self.out}", "bs=1M", "conv=fsync")
        self.out.unlink()
        yield [
            "5 GB of weights",
            str(run(self.window, model)),
            str(run(*self.fuse("heavy-5", "--no-verify"))),
            f"{copy.seconds:.2f} s",
            f"{run(self.program, 'verify', model, self.out).seconds:.0f} s",
        ]

    def timings(
        self, files: list[Path], given: object, optimised: bool = True, threads: int = 0, release: str = ""
    ) -> list[list[str]]:
        """For each file: its latency as text, its median, and the seconds that it takes to load."""
        call = f"latency.measure({files!r}, {optimised}, {given}, {threads})"
        choice = f"sys.path.insert(0, {str(self.runtime(release))!r}); " if release else ""
        return json.loads(
            python(f"{choice}import json, latency; print(json.dumps([[str(t), t.median, t.load] for t in {call}]))")
        )

    def runtime(self, release: str) -> Path:
        """A folder that holds this release of ONNX Runtime."""
        folder = self.models / f"onnxruntime-{release}"
        if not folder.exists():
            run(sys.executable, "-m", "pip", "install", "--no-deps", "--target", folder, f"onnxruntime=={release}")
        return folder

    def export(self, model: Path, name: str, *flags: str) -> Path:
        path = self.out.with_name(f"{name}.onnx")
        run(self.program, "fuse", model, "-o", path, "--no-verify", *flags)
        return path

    def latency(self) -> Rows:
        yield from self.decoding()
        yield []
        yield ["model", "runtime's optimisations", "original", "Fuselens", "ONNX Runtime's Python optimizer"]
        given = {
            "input_ids": (1, 128),
            "attention_mask": (1, 128),
            "token_type_ids": (1, 128),
            "pixel_values": (1, 3, 224, 224),
        }
        for name in ("bert-base-full", "gpt2-full", "vit-base-full"):
            files = [self.model(name), self.export(self.model(name), "ours"), self.out]
            self.peer("ort_python", name, limit=900)
            for optimised in (True, False):
                cells = [f"{text}, loads in {load:.2f} s" for text, _, load in self.timings(files, given, optimised)]
                yield [name, "on" if optimised else "off", *cells]

    def decoding(self) -> Rows:
        yield ["SmolLM2-135M", "threads", "original", "Fuselens", "`--with group-query-attention`"]
        model = self.smollm2()
        files = [model, self.export(model, "ours"), self.export(model, "grouped", "--with", "group-query-attention")]
        for label, tokens, past in (
            ("a token after 32", 1, 32),
            ("a token after 1,024", 1, 1024),
            ("a prompt of 256", 256, 0),
        ):
            given = {"sequence_length": tokens, "past_sequence_length": past, "attention_mask": (1, past + tokens)}
            for threads in (1, 2):
                (text, original, _), *others = self.timings(files, given, threads=threads)
                yield [
                    label,
                    str(threads),
                    text,
                    *(f"{own}, {float(original) / float(ms):.2f}×" for own, ms, _ in others),
                ]

    def published(self) -> Rows:
        yield ["model", "original", "Fuselens, standard", "OnnxSlim", "onnxsim", "Fuselens", "ONNX Runtime"]
        for name, (_, _, given) in published.MODELS.items():
            model = self.downloaded(name)
            theirs = [self.out.with_name(f"{tool}.onnx") for tool in ("onnxslim", "onnxsim", "ort_cpp")]
            for path in theirs:
                run(sys.executable, HERE / "peers.py", path.stem, model, path)
            standard = self.export(model, "standard", "--target", "onnx", "--keep-opset")
            files = [model, standard, *theirs[:2], self.export(model, "ours"), theirs[2]]
            counts = python(f"import published; print(*map(published.count_nodes, {files!r}))").split()
            yield [
                name,
                *(f"{count}; {text}" for count, (text, _, _) in zip(counts, self.timings(files, given, threads=1))),
            ]

    def simplifications(self) -> Rows:
        yield ["fusion", "runtime's optimisations on", "off"]
        for name in python("import simplifications; print(*simplifications.GRAPHS)").split():
            python(f"from simplifications import *; make(GRAPHS[{name!r}], {self.out!r})")
            files = [self.out, self.export(self.out, "ours", "--only", name)]
            pairs = [self.timings(files, {}, optimised, threads=1) for optimised in (True, False)]
            yield [name, *(f"{float(before[1]) / float(after[1]):.2f}" for before, after in pairs)]

    def forms(self) -> Rows:
        columns = [(release, 1) for release in forms.RELEASES] + [(forms.RELEASES[-1], 2)]
        yield ["graph", "fusion", *(release[:4] + ", 2 threads" * (threads > 1) for release, threads in columns)]
        for label, (fusion, graph) in forms.GRAPHS.items():
            python(f"import simplifications; simplifications.make({graph!r}, {self.out!r})")
            files = [self.out, self.export(self.out, "ours", "--only", fusion)]
            pairs = [self.timings(files, {}, threads=threads, release=release) for release, threads in columns]
            yield [label, fusion, *(f"{float(before[1]) / float(after[1]):.2f}" for before, after in pairs)]

    def gains(self) -> Rows:
        yield ["model", "speed", "on 2 threads", "what each fusion adds"]
        for name, (_, _, given) in published.MODELS.items():
            yield [name, *self.gains_on(self.downloaded(name), given)]
        for name in ("MiniLM", "PP-OCR detector"):
            source, model, given = self.downloaded(name), self.out.with_name("int8.onnx"), published.MODELS[name][2]
            inputs = self.inputs_for(source, given)
            run(
                self.program,
                "shrink",
                source,
                "-o",
                model,
                "--to",
                "int8",
                "--input",
                inputs,
                "--no-verify",
                "--no-fuse",
            )
            yield [f"{name}, int8", *self.gains_on(model, given)]

    def inputs_for(self, model: Path, given: object) -> Path:
        path = self.out.with_name("inputs.npz")
        feed = f"latency.feed_for(latency.ort.InferenceSession({str(model)!r}), {given})"
        python(f"import latency, numpy; numpy.savez({path!r}, **{feed})")
        return path

    def gains_on(self, model: Path, given: object) -> list[str]:
        """Each applied fusion is left out in turn, and each slower one is added."""
        report = json.loads(run(self.program, "fuse", model, "-o", self.out, "--no-verify", "--json").out)
        speeds = [self.timings([model, self.out], given, threads=threads) for threads in (1, 2)]
        gains = {}
        for flag, key in (("--skip", "applied"), ("--with", "slower")):
            for name in report[key]:
                files = [self.out, self.export(model, "other", flag, name)]
                ours, other = (float(ms) for _, ms, _ in self.timings(files, given, threads=1))
                gains[name if flag == "--skip" else f"`--with {name}`"] = (
                    other / ours if flag == "--skip" else ours / other
                )
        clear = sorted((name for name in gains if abs(gains[name] - 1) >= 0.02), key=lambda name: -gains[name])
        return [
            *(f"{float(before[1]) / float(after[1]):.2f}" for before, after in speeds),
            ", ".join(f"{name} {gains[name]:.2f}" for name in clear),
        ]

    def values(self) -> Rows:
        yield ["SmolLM2-135M, 512 tokens", "time, and peak memory of the largest process"]
        model = self.smollm2()
        given = {"sequence_length": 512, "past_sequence_length": 0, "attention_mask": (1, 512)}
        inputs = self.inputs_for(model, given)
        session = f"import latency, numpy; session = latency.ort.InferenceSession({str(model)!r})"
        once = f"import sys; sys.path.insert(0, {str(HERE)!r}); {session}; session.run(None, dict(numpy.load({str(inputs)!r})))"
        yield ["one run in ONNX Runtime", str(run(sys.executable, "-B", "-c", once))]
        yield ["`values`", str(run(self.program, "values", model, "--input", inputs))]

    def conversion(self) -> Rows:
        yield ["5 GB of weights", "time, and peak memory of the largest process"]
        model = self.model("heavy-5")
        inputs = self.out.with_name("inputs")
        python(f"import graphs; graphs.write_inputs({inputs!r})")
        rows: list[list[object]] = [["--to", to, "--no-verify"] for to in ("float16", "int8", "int4")]
        for flags in [*rows, ["--to", "int8", "--min-cosine", 0.9, "--input", inputs]]:
            made = run(self.program, "shrink", model, "-o", self.out, "--no-fuse", *flags, limit=3600)
            yield [f"`{' '.join(map(str, flags)).replace(str(inputs), 'inputs/')}`", str(made)]
            for path in self.out.parent.glob("out.*"):
                path.unlink()

    def shrink_jobs(self) -> dict[str, "ShrinkJob"]:
        inputs = self.models / "shrinking"
        if not (inputs / "unseen").exists():
            python(f"import shrinking; shrinking.write_inputs({inputs!r})")
        texts = inputs / "given.txt", inputs / "unseen.txt"
        minilm = self.exported("minilm", "sentence-transformers/all-MiniLM-L6-v2", "feature-extraction")
        resnet = self.exported("resnet50", "microsoft/resnet-50", "image-classification")
        picture = {"pixel_values": (1, 3, 224, 224)}
        token = {"sequence_length": 1, "past_sequence_length": 256, "attention_mask": (1, 257)}
        return {
            "MiniLM": ShrinkJob(self, minilm, *texts, {"sequence_length": 32}),
            "ResNet-50": ShrinkJob(self, resnet, inputs / "given", inputs / "unseen", picture),
            "SmolLM2-135M": ShrinkJob(self, self.smollm2(), *texts, token),
        }

    def by_recipe(self, recipe: str, model: Path, *given: Path) -> tuple[float, str]:
        """Runs a function of optimizers.py, and gives its seconds and its lines. Olive brings other releases of some
        packages, so it gets an environment on top of this one."""
        program = self.models / "olive/bin/python" if recipe.startswith("olive") else Path(sys.executable)
        if not program.exists():
            run(sys.executable, "-m", "venv", "--system-site-packages", self.models / "olive")
            run(program, "-m", "pip", "install", "olive-ai==0.13.0", "opentelemetry-sdk==1.39.1")
        made = run(program, "-B", HERE / "optimizers.py", recipe, model, self.out, *given)
        return made.seconds, made.out.split()[-1]

    def optimize(self) -> Rows:
        yield ["same results", "ONNX Runtime", "OnnxSlim", "Olive", "Fuselens"]
        for name, (_, _, given) in published.MODELS.items():
            model = self.downloaded(name)
            made = {}
            for path in (self.out.with_name(f"{tool}.onnx") for tool in ("ort_cpp", "onnxslim")):
                made[path] = run(sys.executable, HERE / "peers.py", path.stem, model, path).seconds
            seconds, _ = self.by_recipe("olive_exact", model)
            made[self.out.replace(self.out.with_name("olive.onnx"))] = seconds
            flags = "--input", self.inputs_for(model, given), "--threads", 1
            made[self.out] = run(self.program, "optimize", model, "-o", self.out, *flags).seconds
            (_, before, _), *after = self.timings([model, *made], given, threads=1)
            yield [
                name,
                *(
                    f"{float(before) / float(ms):.2f}×, {path.stat().st_size / 1e6:.1f} MB, {seconds:.0f} s"
                    for (path, seconds), (_, ms, _) in zip(made.items(), after)
                ),
            ]

    def budgets(self) -> Rows:
        yield ["model", "by", *ShrinkJob.COLUMNS, "lines"]
        recipes = {
            "MiniLM": {
                "ONNX Runtime, fused first": "ort_fused_dynamic",
                "Olive": "olive_int8",
                "ONNX Runtime": "ort_dynamic",
            },
            "ResNet-50": {"Olive": "olive_int8", "ONNX Runtime": "ort_static"},
            "SmolLM2-135M": {"Olive": "olive_int4", "ONNX Runtime": "ort_int4"},
        }
        for name, job in self.shrink_jobs().items():
            for tool, recipe in recipes[name].items():
                seconds, lines = self.by_recipe(recipe, job.model, job.given)
                yield [name, tool, *job.judged(seconds), lines]
            yield [name, "Fuselens", *job.by_fuselens("optimize", "--threads", 1, *job.half_the_loss()), "1"]

    def shrink(self) -> Rows:
        jobs = self.shrink_jobs()
        yield ["in int8", "by", *ShrinkJob.COLUMNS]
        for name, recipe in (("MiniLM", "ort_dynamic"), ("ResNet-50", "ort_static")):
            job = jobs[name]
            yield [name, "ONNX Runtime", *job.by_onnx_runtime(recipe)]
            yield [name, "Fuselens", *job.by_fuselens("shrink", "--to", "int8", *job.half_the_loss())]
        yield []
        yield ["SmolLM2-135M", "by", *ShrinkJob.COLUMNS]
        job = jobs["SmolLM2-135M"]
        for to, recipe in (("int8", "ort_dynamic"), ("int4", "ort_int4")):
            yield [to, "ONNX Runtime", *job.by_onnx_runtime(recipe)]
        forms = ["Q8_0", "Q4_K_M", "IQ4_NL"]
        arguments = "HuggingFaceTB/SmolLM2-135M-Instruct", job.given, job.unseen, forms, self.out.parent
        for form, theirs in json.loads(python(f"import llama_cpp; print(llama_cpp.measure{arguments!r})")).items():
            yield [form, "llama.cpp", *ShrinkJob.cells(theirs)]
            yield ["that size", "Fuselens", *job.by_fuselens("shrink", "--max-size", theirs["bytes"])]


@dataclass
class ShrinkJob:
    """A model with the inputs that a tool gets, those that judge its result, and the sizes at which that is timed."""

    COLUMNS = ("size", "speed", "KL", "first choices kept", "cosine", "time to make")

    bench: Bench
    model: Path
    given: Path
    unseen: Path
    sizes: object
    figures: dict[str, float] = field(default_factory=dict)

    def by_onnx_runtime(self, recipe: str) -> list[str]:
        return self.judged(self.bench.by_recipe(recipe, self.model, self.given)[0])

    def by_fuselens(self, command: str, *flags: object) -> list[str]:
        made = run(self.bench.program, command, self.model, "-o", self.bench.out, "--input", self.given, *flags)
        return self.judged(made.seconds)

    def half_the_loss(self) -> list[object]:
        """The budget that asks for half the loss of the last result."""
        if "kl" in self.figures:
            return ["--max-kl", self.figures["kl"] / 2]
        return ["--min-cosine", (1 + self.figures["cosine"]) / 2]

    def judged(self, seconds: float) -> list[str]:
        out = self.bench.out
        (_, before, _), (_, after, _) = self.bench.timings([self.model, out], self.sizes, threads=1)
        self.figures = json.loads(
            python(f"import shrinking; print(shrinking.losses{(self.model, out, self.unseen)!r})")
        )
        return self.cells(
            self.figures | {"bytes": out.stat().st_size, "speed": float(before) / float(after), "seconds": seconds}
        )

    @staticmethod
    def cells(figures: dict[str, float]) -> list[str]:
        figures = figures | {"MB": figures["bytes"] / 1e6}
        forms = {
            "MB": "{:.1f} MB",
            "speed": "{:.2f}×",
            "kl": "{:.2g}",
            "top1": "{:.1%}",
            "cosine": "{:.4f}",
            "seconds": "{:.0f} s",
        }
        return [form.format(figures[key]) if key in figures else "" for key, form in forms.items()]


def main() -> None:
    parts = ["peers", "checks", "picture", "scale", "rules", "awkward", "weights", "latency", "published"]
    parts += ["gains", "forms", "simplifications", "values", "conversion", "shrink", "optimize", "budgets"]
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
            is_header = True
            for row in getattr(Bench(arguments.build, arguments.models, Path(scratch)), part)():
                print("| " + " | ".join(row) + " |" if row else "", flush=True)
                if is_header:
                    print("|---" * len(row) + "|")
                is_header = not row


if __name__ == "__main__":
    main()
