"""One function for each subcommand. docs/python.md describes what they have in common."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypeVar

from fuselens import _program
from fuselens._files import Arrays, File, Files, Inputs, Model, word_for
from fuselens._report import Drawing, Report, from_json
from fuselens.results import Difference, Edited, Fused, Matches, Shrunk, Support, Values, Verification

Names = str | Iterable[str]
Sizes = Mapping[str, int]
Weights = Literal["auto", "inside", "beside"]
AnyReport = TypeVar("AnyReport", bound=Report)
OVERVIEW = "--fold=repeats"


def _flags(**options: object) -> list[str]:
    """True is a bare flag, a mapping is NAME=VALUE, and a collection repeats the flag. The order is kept."""
    words = []
    for name, given in options.items():
        flag = "--" + name.strip("_").replace("_", "-")
        if isinstance(given, Mapping):
            words += [f"{flag}={key}={value}" for key, value in given.items()]
        elif isinstance(given, Iterable) and not isinstance(given, str):
            words += [f"{flag}={item}" for item in given]
        elif given is True:
            words.append(flag)
        elif given is not None and given is not False:
            words.append(f"{flag}={given}")
    return words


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


def _step(kind: str, **fields: object) -> str:
    """As a step, since a name may hold the characters that part a flag's text."""
    return "--step=" + json.dumps({"edit": kind, **fields}, default=_plain)


def _cut(kind: str, names: Names | None) -> list[str]:
    """One text may list several names, as on the command line."""
    if isinstance(names, str):
        return [f"--{kind}={names}"] if names else []
    listed = [] if names is None else list(names)
    return [_step(kind, values=listed)] if listed else []


def _paths(files: File | Iterable[File]) -> list[str]:
    return [word_for(file) for file in ([files] if isinstance(files, str | os.PathLike) else files)]


def _target(target: File | None) -> str | None:
    """A name, or a file."""
    if target is None:
        return None
    return word_for(target) if Path(target).suffix else os.fspath(target)


def _report(kind: type[AnyReport], words: Sequence[str], drawing: Drawing) -> AnyReport:
    answer = json.loads(_program.run([*words, "--json"]))
    if answer.get("output", "") is None:
        raise _program.Error(answer["summary"].rstrip(), 3)
    report: AnyReport = from_json(kind, answer)
    object.__setattr__(report, "_drawing", drawing)
    return report


def _written(kind: type[AnyReport], files: Files, output: File | None, words: Sequence[str]) -> AnyReport:
    path = word_for(files.new("model.onnx") if output is None else output)
    return _report(kind, [*words, f"--output={path}"], Drawing(files, [path, OVERVIEW]))


def fuse(
    model: Model,
    output: File | None = None,
    *,
    inputs: Inputs | None = None,
    target: File | None = None,
    only: Names = (),
    skip: Names = (),
    with_: Names = (),
    except_: Names = (),
    rules: File | Iterable[File] = (),
    dims: Sizes | None = None,
    keep_opset: bool = False,
    freeze_initializers: bool = False,
    recipe: File | None = None,
    check: Literal["model", "matches"] = "model",
    verify: bool = True,
    weights: Weights = "auto",
    bodies: bool = True,
    report: File | None = None,
) -> Fused:
    """Applies fusions until none matches, checks each and the whole, and writes the result.

    `with_` adds fusions that run only when chosen, and `except_` leaves matches alone, each as "FUSION@VALUE".
    `dims` fixes named dimensions. `report` is an HTML page for a reviewer.
    """
    files = Files()
    flags = _flags(
        input=files.inputs(inputs),
        target=_target(target),
        only=only,
        skip=skip,
        with_=with_,
        except_=except_,
        rules=_paths(rules),
        dim=dims,
        keep_opset=keep_opset,
        freeze_initializers=freeze_initializers,
        recipe=recipe and word_for(recipe),
        check=verify and check,
        no_verify=not verify,
        weights=weights,
        no_bodies=not bodies,
        report=report and word_for(report),
    )
    return _written(Fused, files, output, ["fuse", files.model(model), *flags])


def matches(
    model: Model,
    *,
    target: File | None = None,
    only: Names = (),
    skip: Names = (),
    rules: File | Iterable[File] = (),
    dims: Sizes | None = None,
    keep_opset: bool = False,
    freeze_initializers: bool = False,
) -> Matches:
    """Where fusions match, where they nearly do, and why not."""
    files = Files()
    flags = _flags(
        target=_target(target),
        only=only,
        skip=skip,
        rules=_paths(rules),
        dim=dims,
        keep_opset=keep_opset,
        freeze_initializers=freeze_initializers,
    )
    words = [files.model(model), *flags]
    return _report(Matches, ["matches", *words], Drawing(files, [*words, OVERVIEW]))


def verify(
    original: Model,
    changed: Model,
    *,
    inputs: Inputs | None = None,
    dims: Sizes | None = None,
    tolerance: float | None = None,
) -> Verification:
    """Runs two models on the same inputs. The result is true only if they were shown to be the same."""
    files = Files()
    both = [files.model(original), files.model(changed)]
    flags = _flags(input=files.inputs(inputs), dim=dims, tolerance=tolerance)
    return _report(Verification, ["verify", *both, *flags], Drawing(files, both, [both[1], OVERVIEW]))


def diff(original: Model, changed: Model) -> Difference:
    """What differs between two models. Nodes are paired by structure, so renaming is no change."""
    files = Files()
    both = [files.model(original), files.model(changed)]
    return _report(Difference, ["diff", *both], Drawing(files, both, [both[1], OVERVIEW]))


def edit(
    model: Model,
    output: File | None = None,
    *,
    recipe: File | None = None,
    steps: Iterable[Mapping[str, Any]] | None = None,
    unfuse: bool = False,
    cut_inputs: Names | None = None,
    cut_outputs: Names | None = None,
    add_outputs: Names = (),
    drop_outputs: Names = (),
    remove: Names = (),
    attributes: Mapping[str, Mapping[str, object]] | None = None,
    constants: Arrays | None = None,
    shapes: Mapping[str, Iterable[int | str | None]] | None = None,
    baked: Mapping[str, Literal["keep", "follow", "scale"]] | None = None,
    types: Mapping[str, str] | None = None,
    opset: int | None = None,
    metadata: Mapping[str, str] | None = None,
    rename: Mapping[str, str] | None = None,
    inputs: Inputs | None = None,
    verify: bool = True,
    weights: Weights = "auto",
) -> Edited:
    """Changes a model by hand, in the order of these parameters, so all names are those before `rename`.

    `steps` are those of a recipe, for any other edit or order. `inputs` are for the check.
    `attributes` is by node, and None removes one. In a shape, a name or None is a dynamic size.
    `baked` says by node what a constant does that may be the old size. The Error for lack of it lists the choices.
    """
    files = Files()
    if steps is not None:
        if recipe:
            raise TypeError("Give a recipe or steps, and not both.")
        recipe = files.new("steps.json")
        # The program would seek a file beside the recipe.
        listed = [{**step, "file": word_for(step["file"])} if step.get("file") else step for step in steps]
        recipe.write_text(json.dumps({"fuselens_recipe": 1, "steps": listed}, default=_plain))
    sizes = {name: _text(shape, none="?") for name, shape in (shapes or {}).items()}
    flags = [
        *_flags(recipe=recipe and word_for(recipe), unfuse=unfuse),
        *_cut("inputs", cut_inputs),
        *_cut("outputs", cut_outputs),
        *_flags(add_output=add_outputs, drop_output=drop_outputs, remove=remove),
        *(
            _step("set", node=node, attributes={key: _text(value) for key, value in own.items()})
            for node, own in (attributes or {}).items()
            if own
        ),
        *(_step("constant", value=name, file=files.array(array)) for name, array in (constants or {}).items()),
        *([_step("shapes", shapes=sizes)] if sizes else []),
        *_flags(baked=baked, type=types, opset=opset),
        *([_step("metadata", entries={key: str(text) for key, text in metadata.items()})] if metadata else []),
        *(_step("rename", **{"from": old, "to": new}) for old, new in (rename or {}).items()),
        *_flags(input=files.inputs(inputs), no_verify=not verify, weights=weights),
    ]
    return _written(Edited, files, output, ["edit", files.model(model), *flags])


def support(model: Model, *, target: File | None = None) -> Support:
    """The nodes that a runtime cannot run or hands to the CPU. The result is true if the model runs."""
    files = Files()
    words = [files.model(model), *_flags(target=_target(target))]
    return _report(Support, ["support", *words], Drawing(files, [*words, OVERVIEW]))


def values(
    model: Model,
    other: Model | None = None,
    *,
    inputs: Inputs | None = None,
    dims: Sizes | None = None,
    save: Mapping[str, File] | None = None,
) -> Values:
    """Runs a model, and gives the range of each value, and its error against `other`. `save` writes values as .npy."""
    files = Files()
    models = [files.model(one) for one in (model, other) if one is not None]
    saved = {name: word_for(file) for name, file in (save or {}).items()}
    flags = _flags(input=files.inputs(inputs), dim=dims, save=saved)
    return _report(Values, ["values", *models, *flags], Drawing(files, [models[0], OVERVIEW]))


def shrink(
    model: Model,
    output: File | None = None,
    *,
    to: Literal["float16", "int8", "int4"],
    min_cosine: float | None = None,
    nodes: Names = (),
    inputs: Inputs | None = None,
    dims: Sizes | None = None,
    verify: bool = True,
    weights: Weights = "auto",
) -> Shrunk:
    """Lowers the precision as far as `min_cosine` allows, which is 0.99 by default. It is an Error if nothing can be."""
    files = Files()
    flags = _flags(
        to=to,
        min_cosine=min_cosine,
        nodes=nodes,
        input=files.inputs(inputs),
        dim=dims,
        no_verify=not verify,
        weights=weights,
    )
    return _written(Shrunk, files, output, ["shrink", files.model(model), *flags])


def show(*models: Model, rules: File | Iterable[File] = ()) -> None:
    """Opens each model in a window, and returns when the last is closed."""
    files = Files()
    _program.run([*map(files.model, models), *_flags(rules=_paths(rules))])
