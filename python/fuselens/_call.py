"""Turns the arguments of a Python function into a command line, runs that, and reads its report."""

from __future__ import annotations

import json
import os
import re
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, TypeVar

from fuselens import _program
from fuselens._files import Arrays, File, Files, Inputs, Model, word_for
from fuselens._report import Drawing, Report, from_json

Names = str | Iterable[str]
AnyReport = TypeVar("AnyReport", bound=Report)
OVERVIEW = "--fold=repeats"


def _text(value: object, none: str = "") -> str:
    """A number, a word or a list, as it would be typed."""
    if value is None:
        return none
    if isinstance(value, Iterable) and not isinstance(value, str):
        return ",".join(_text(item, none) for item in value)
    return str(int(value) if isinstance(value, bool) else value)


def _plain(value: Any) -> object:
    """What JSON can hold of a path, or of NumPy's numbers and arrays."""
    if isinstance(value, os.PathLike):
        return word_for(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Iterable):
        return list(value)
    raise TypeError(f"A step holds numbers, words, lists and paths, and not a {type(value).__name__}.")


class Call:
    """A command line in the making.

    Each type of option that the program declares has a method here, whose annotation is that of the option's keyword.
    A method with the name of a command and a keyword, such as `edit_shapes`, is used for that keyword instead.
    """

    def __init__(self, command: str) -> None:
        self._command = command
        self._files = Files()
        self._models: list[str] = []
        self._flags: list[str] = []
        self._written: str | None = None
        self._plot: str | None = None

    def flag(self, name: str, given: bool) -> None:
        if given:
            self._flags.append(name)

    def text(self, name: str, given: str | None, default: str | None = None) -> None:
        if given not in (None, default):
            self._flags.append(f"{name}={given}")

    def number(self, name: str, given: float | None) -> None:
        self.text(name, None if given is None else str(given))

    def count(self, name: str, given: int | None) -> None:
        self.number(name, given)

    def python(self, name: str, given: File | bool | None) -> None:
        """True stands for the Python that is running."""
        program = sys.executable if given is True else os.fspath(given or "")
        self.text(name, word_for(program) if os.sep in program else program or None)

    def texts(self, name: str, given: Names | None) -> None:
        if given is not None:
            for item in [given] if isinstance(given, str) else given:
                self.text(name, item)

    def file(self, name: str, given: File | None) -> None:
        self.text(name, word_for(given) if given else None)

    def files(self, name: str, given: File | Iterable[File] | None) -> None:
        for file in [given] if isinstance(given, str | os.PathLike) else given or ():
            self.file(name, file)

    def name_or_file(self, name: str, given: File | None) -> None:
        if given is not None:
            is_name = not Path(re.sub(r"@[\d.]+$", "", os.fspath(given))).suffix  # as "ort-cpu@1.22" is
            self.text(name, os.fspath(given) if is_name else word_for(given))

    def sizes(self, name: str, given: Mapping[str, int] | None) -> None:
        self._pairs(name, given)

    def named_files(self, name: str, given: Mapping[str, File] | None) -> None:
        self._pairs(name, {key: word_for(file) for key, file in (given or {}).items()})

    def inputs(self, name: str, given: Inputs | None) -> None:
        self.texts(name, None if given is None else self._files.inputs(given))

    def model(self, _name: str, given: Model | None) -> None:
        if given is not None or not self._models:
            self._models.append(self._files.model(given))

    def output_model(self, name: str, given: File | None) -> None:
        self._written = word_for(self._files.new("model.onnx") if given is None else given)
        self.text(name, self._written)

    def fuse_verify(self, name: str, given: bool) -> None:
        """It overrides `check`."""
        if given:
            self._flags = [*(flag for flag in self._flags if not flag.startswith("--check=")), name]

    def optimize_plot(self, name: str, given: File | None) -> None:
        """It is also the picture of the result."""
        self._plot = word_for(given or self._files.new("plot.svg"))
        self.text(name, self._plot)

    def edit_steps(self, _name: str, given: Iterable[Mapping[str, Any]] | None) -> None:
        """These are the steps of a recipe, for any other edit or order."""
        if given is None:
            return
        if any(flag.startswith("--recipe=") for flag in self._flags):
            raise TypeError("Give a recipe or steps, and not both.")
        recipe = self._files.new("steps.json")
        # The program would look for a relative path beside the recipe.
        listed = [{**step, "file": word_for(step["file"])} if step.get("file") else step for step in given]
        recipe.write_text(json.dumps({"fuselens_recipe": 1, "steps": listed}, default=_plain))
        self.file("--recipe", recipe)

    def edit_cut_inputs(self, name: str, given: Names | None) -> None:
        if isinstance(given, str):
            self.text(name, given or None)
        elif listed := [] if given is None else list(given):
            self._step(name.removeprefix("--"), values=listed)

    edit_cut_outputs = edit_cut_inputs

    def edit_attributes(self, _name: str, given: Mapping[str, Mapping[str, object]] | None) -> None:
        """They are given by node, and None removes one."""
        for node, own in (given or {}).items():
            if own:
                self._step("set", node=node, attributes={key: _text(value) for key, value in own.items()})

    def edit_constants(self, _name: str, given: Arrays | None) -> None:
        """Give an array for each name."""
        for value, array in (given or {}).items():
            self._step("constant", value=value, file=self._files.array(array))

    def edit_shapes(self, _name: str, given: Mapping[str, Iterable[int | str | None]] | None) -> None:
        """A name or None is a dynamic size."""
        if given:
            self._step("shapes", shapes={value: _text(shape, none="?") for value, shape in given.items()})

    def edit_baked(self, name: str, given: Mapping[str, Literal["keep", "follow", "scale"]] | None) -> None:
        self._pairs(name, given)

    def edit_types(self, name: str, given: Mapping[str, str] | None) -> None:
        self._pairs(name, given)

    edit_opset = count

    def edit_metadata(self, _name: str, given: Mapping[str, str] | None) -> None:
        if given:
            self._step("metadata", entries={key: str(text) for key, text in given.items()})

    def edit_rename(self, _name: str, given: Mapping[str, str] | None) -> None:
        """The edits are made in the order of these keywords, so all others use the names from before this one."""
        for old, new in (given or {}).items():
            self._step("rename", **{"from": old, "to": new})

    def run(self) -> str:
        """Gives the program's standard output."""
        return _program.run([*self._command.split(), *self._models, *self._flags])

    def result(self, kind: type[AnyReport]) -> AnyReport:
        drawing = Drawing(self._files, *self._pictures())
        self.flag("--json", True)
        answer = json.loads(self.run())
        if answer.get("output", "") is None:
            raise _program.Error(answer["summary"].rstrip(), 3)
        if self._plot and Path(self._plot).exists():
            drawing.svg = Path(self._plot).read_text("utf-8")
        report: AnyReport = from_json(kind, answer)
        object.__setattr__(report, "_drawing", drawing)
        return report

    def _pairs(self, name: str, given: Mapping[str, object] | None) -> None:
        self.texts(name, [f"{key}={value}" for key, value in (given or {}).items()])

    def _step(self, kind: str, **fields: object) -> None:
        """Gives an edit as JSON, since a name may hold the characters at which the text of its own flag is split."""
        self.text("--step", json.dumps({"edit": kind, **fields}, default=_plain))

    def _pictures(self) -> list[list[str]]:
        """The arguments of `render` that show the result, from the largest picture to the smallest."""
        own = [flag for flag in self._flags if not flag.startswith(("--output=", "--near-misses"))]
        if self._written:
            return [[self._written, OVERVIEW]]
        if self._command in ("verify", "diff"):
            return [self._models, [self._models[1], OVERVIEW]]
        if self._command == "support":
            own = [flag for flag in own if flag.startswith("--target=")]
        if self._command in ("matches", "support"):
            return [[*self._models, *own, OVERVIEW]]
        if self._command == "render":
            return [[*self._models, *own]]
        return [[model, OVERVIEW] for model in self._models[:1]]


def show(*models: Model, rules: File | Iterable[File] = ()) -> None:
    """Opens each model in a window, and returns when the last is closed."""
    call = Call("")
    for model in models:
        call.model("MODEL", model)
    call.files("--rules", rules)
    call.run()
