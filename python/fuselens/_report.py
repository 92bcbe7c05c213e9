"""What all results have in common, and how one is made from the program's JSON."""

import base64
import dataclasses
import html
import types
from collections.abc import Sequence
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, get_args, get_origin, get_type_hints

from fuselens import _program
from fuselens._files import Files

if TYPE_CHECKING:
    import onnx


class Drawing:
    """How to get the picture of a result, with the temporary files that this and the result need."""

    MOST_BYTES = 3_000_000  # more would stall a notebook

    def __init__(self, files: Files, *choices: Sequence[str]) -> None:
        """Each choice is arguments of `render`, for a smaller picture than the one before."""
        self._files = files
        self._choices = choices

    @cached_property
    def svg(self) -> str:
        if not self._choices:
            raise _program.Error("This result has no picture.")
        path = self._files.new("picture.svg")
        for words in self._choices:
            _program.run(["render", *words, f"--output={path}"])
            if path.stat().st_size <= self.MOST_BYTES:
                return path.read_text("utf-8")
        raise _program.Error("The graph is too large for a picture. fuselens.show opens it.")


@dataclasses.dataclass(frozen=True, kw_only=True)
class Report:
    """`summary` is what the command line prints, and what `print` does."""

    summary: str = dataclasses.field(repr=False)

    _drawing = None  # type: Drawing | None

    def __str__(self) -> str:
        return self.summary.rstrip()

    def picture(self) -> str:
        """As SVG."""
        if not self._drawing:
            raise _program.Error("A copy of a result has no picture.")
        return self._drawing.svg

    def __getstate__(self) -> dict[str, object]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    def _repr_html_(self) -> str:
        box = '<div style="max-height: {}em; overflow: auto">{}</div>'.format
        try:
            encoded = base64.b64encode(self.picture().encode()).decode()
            picture = f'<img alt="The result" style="max-width: 100%" src="data:image/svg+xml;base64,{encoded}">'
        except _program.Error as error:
            picture = f"<p>{html.escape(str(error))}</p>"
        return box(20, f"<pre>{html.escape(str(self))}</pre>") + box(45, picture)


@dataclasses.dataclass(frozen=True, kw_only=True)
class Runtime:
    name: str
    version: str
    provider: str


@dataclasses.dataclass(frozen=True, kw_only=True)
class Unreadable:
    file: str
    cause: str


@dataclasses.dataclass(frozen=True, kw_only=True)
class GivenInputs:
    """How many sets the inputs gave, how each kind of file was prepared, and the files that were left out."""

    sets: int
    preparations: list[str]
    unreadable: list[Unreadable]


@dataclasses.dataclass(frozen=True, kw_only=True)
class RunReport(Report):
    """`runtime` is what ran the models, or None if nothing was run."""

    runtime: Runtime | None
    given_inputs: GivenInputs | None = None


@dataclasses.dataclass(frozen=True, kw_only=True)
class FileReport(Report):
    """It serves as the path of the file that was written, so it can go to the next function as it is."""

    output: str

    def __fspath__(self) -> str:
        return self.output


@dataclasses.dataclass(frozen=True, kw_only=True)
class Written(FileReport, RunReport):
    """A model that was written."""

    data: str | None
    warnings: list[str]
    needs_runtime: str | None
    needs_onnx_runtime: bool

    @cached_property
    def model(self) -> "onnx.ModelProto":
        """With its weights. It is read when first asked for, and needs the package `onnx`."""
        import onnx

        return onnx.load(self.output)


_hints_of = cache(get_type_hints)


def from_json(kind: Any, json: Any) -> Any:
    """A value of the type `kind`."""
    if json is None:
        return None
    if get_origin(kind) is types.UnionType:
        return from_json(get_args(kind)[0], json)
    if get_origin(kind) is list:
        return [from_json(get_args(kind)[0], item) for item in json]
    if get_origin(kind) is dict:
        return {name: from_json(get_args(kind)[1], value) for name, value in json.items()}
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        hints = _hints_of(kind)
        return kind(**{name: from_json(hints[name], value) for name, value in json.items() if name in hints})
    return json
