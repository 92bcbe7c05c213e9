"""One function for each subcommand. `./run python` writes this file from the declarations in app/commands."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal

from fuselens import results
from fuselens._call import Call, Names
from fuselens._files import Arrays, File, Inputs, Model


def diff(
    original: Model,
    changed: Model,
) -> results.Difference:
    """List what differs between two models.

    original (MODEL_A): The original.
    changed (MODEL_B): The changed model.
    """
    call = Call("diff")
    call.model("MODEL_A", original)
    call.model("MODEL_B", changed)
    return call.result(results.Difference)


def edit(
    model: Model,
    output: File | None = None,
    *,
    recipe: File | None = None,
    steps: Iterable[Mapping[str, Any]] | None = None,
    unfuse: bool = False,
    cut_inputs: Names | None = None,
    cut_outputs: Names | None = None,
    add_outputs: Names | None = None,
    drop_outputs: Names | None = None,
    last_token: bool = False,
    drop_traces: bool = False,
    remove: Names | None = None,
    attributes: Mapping[str, Mapping[str, object]] | None = None,
    constants: Arrays | None = None,
    shapes: Mapping[str, Iterable[int | str | None]] | None = None,
    types: Mapping[str, str] | None = None,
    opset: int | None = None,
    metadata: Mapping[str, str] | None = None,
    rename: Mapping[str, str] | None = None,
    baked: Mapping[str, Literal["keep", "follow", "scale"]] | None = None,
    inputs: Inputs | None = None,
    preprocess: File | None = None,
    verify: bool = True,
    weights: Literal["auto", "inside", "beside"] = "auto",
    runtime: File | bool | None = None,
    provider: str = "cpu",
    threads: int | None = None,
) -> results.Edited:
    """Change a model by hand, in the order given, and write the result.

    model (MODEL): An .onnx file, or .onnxtxt for ONNX text.
    output (--output): The .onnx or .onnxtxt file to write.
    recipe (--recipe): Replay the steps in this file first.
    steps (--step): Make any edit, written as in a recipe. These are the steps of a recipe, for any other edit or order.
    unfuse (--unfuse): Write every operator outside the standard as its definition.
    cut_inputs (--inputs): Start the model at these values.
    cut_outputs (--outputs): End the model at these values.
    add_outputs (--add-output): Make this an output too.
    drop_outputs (--drop-output): Drop this output, and what only it needs.
    last_token (--last-token): Make a decoder compute only its last token's logits.
    drop_traces (--drop-traces): Drop the exporter's stack traces.
    remove (--remove): Remove a node and join its neighbours.
    attributes (--set): Set an attribute, or remove it with no value. They are given by node, and None removes one.
    constants (--constant): Replace a constant by a file, or by numbers. Give an array for each name.
    shapes (--shape): Fix an input's sizes, or make them dynamic. A name or None is a dynamic size.
    types (--type): Give an input or output this type, with a Cast.
    opset (--opset): Convert the model up or down.
    metadata (--metadata): Set an entry of the metadata, or remove it with no text.
    rename (--rename): Rename a value, a node or a dimension. The edits are made in the order of these keywords, so all
        others use the names from before this one.
    baked (--baked): Say what a constant does that may be the old size; * stands for all other nodes.
    inputs (--input): Run on a picture, a sound, FILE.txt, FILE.npz, NAME=FILE.npy, or a folder of such files.
    preprocess (--preprocess): How those become tensors: imagenet, unit, bytes, or a file or folder of settings.
    verify=False (--no-verify): Skip every run, and the ONNX checker on the whole model.
    weights (--weights): Keep the weights inside the model or in a file beside it.
    runtime (--runtime): Run models in the ONNX Runtime or OpenVINO of this Python. True stands for the Python that is
        running.
    provider (--provider): The provider of that runtime: cpu, cuda, webgpu and so on, or openvino.
    threads (--threads): The threads of one run; by default the runtime decides.
    """
    call = Call("edit")
    call.model("MODEL", model)
    call.output_model("--output", output)
    call.file("--recipe", recipe)
    call.edit_steps("--step", steps)
    call.flag("--unfuse", unfuse)
    call.edit_cut_inputs("--inputs", cut_inputs)
    call.edit_cut_outputs("--outputs", cut_outputs)
    call.texts("--add-output", add_outputs)
    call.texts("--drop-output", drop_outputs)
    call.flag("--last-token", last_token)
    call.flag("--drop-traces", drop_traces)
    call.texts("--remove", remove)
    call.edit_attributes("--set", attributes)
    call.edit_constants("--constant", constants)
    call.edit_shapes("--shape", shapes)
    call.edit_types("--type", types)
    call.edit_opset("--opset", opset)
    call.edit_metadata("--metadata", metadata)
    call.edit_rename("--rename", rename)
    call.edit_baked("--baked", baked)
    call.inputs("--input", inputs)
    call.name_or_file("--preprocess", preprocess)
    call.flag("--no-verify", not verify)
    call.text("--weights", weights, "auto")
    call.python("--runtime", runtime)
    call.text("--provider", provider, "cpu")
    call.count("--threads", threads)
    return call.result(results.Edited)


def fuse(
    model: Model,
    output: File | None = None,
    *,
    inputs: Inputs | None = None,
    preprocess: File | None = None,
    recipe: File | None = None,
    with_: Names | None = None,
    except_: Names | None = None,
    check: Literal["matches", "model"] = "model",
    verify: bool = True,
    weights: Literal["auto", "inside", "beside"] = "auto",
    bodies: bool = True,
    report: File | None = None,
    target: File | None = None,
    only: Names | None = None,
    skip: Names | None = None,
    rules: File | Iterable[File] | None = None,
    dims: Mapping[str, int] | None = None,
    keep_opset: bool = False,
    freeze_initializers: bool = False,
    runtime: File | bool | None = None,
    provider: str = "cpu",
    threads: int | None = None,
) -> results.Fused:
    """Apply fusions, check each, and write the result.

    model (MODEL): An .onnx file, or .onnxtxt for ONNX text.
    output (--output): The .onnx or .onnxtxt file to write.
    inputs (--input): Run on a picture, a sound, FILE.txt, FILE.npz, NAME=FILE.npy, or a folder of such files.
    preprocess (--preprocess): How those become tensors: imagenet, unit, bytes, or a file or folder of settings.
    recipe (--recipe): Replay the steps in this file.
    with_ (--with): Also apply these, which run only when chosen.
    except_ (--except): Leave alone the match that gives this value.
    check (--check): Run just each match, or the written model as well.
    verify=False (--no-verify): Skip the ONNX checker and every run. It overrides `check`.
    weights (--weights): Keep the weights inside the model or in a file beside it.
    bodies=False (--no-bodies): Write your own operators without their functions, for a plugin.
    report (--report): Also write a page for a reviewer.
    target (--target): The runtime: onnx, openvino, ort-coreml, ort-cpu, ort-cuda, ort-directml, ort-qnn, ort-webgpu,
        tensorrt, or a file; ort-cpu@1.22 names a release.
    only (--only): Use just these fusions.
    skip (--skip): Leave out these fusions.
    rules (--rules): Add the rules in this file to the fusions.
    dims (--dim): Fix a named dimension of the inputs.
    keep_opset (--keep-opset): Leave out matches that need a newer opset.
    freeze_initializers (--freeze-initializers): Make constants of the inputs that have a default.
    runtime (--runtime): Run models in the ONNX Runtime or OpenVINO of this Python. True stands for the Python that is
        running.
    provider (--provider): The provider of that runtime: cpu, cuda, webgpu and so on, or openvino.
    threads (--threads): The threads of one run; by default the runtime decides.
    """
    call = Call("fuse")
    call.model("MODEL", model)
    call.output_model("--output", output)
    call.inputs("--input", inputs)
    call.name_or_file("--preprocess", preprocess)
    call.file("--recipe", recipe)
    call.texts("--with", with_)
    call.texts("--except", except_)
    call.text("--check", check, "model")
    call.fuse_verify("--no-verify", not verify)
    call.text("--weights", weights, "auto")
    call.flag("--no-bodies", not bodies)
    call.file("--report", report)
    call.name_or_file("--target", target)
    call.texts("--only", only)
    call.texts("--skip", skip)
    call.files("--rules", rules)
    call.sizes("--dim", dims)
    call.flag("--keep-opset", keep_opset)
    call.flag("--freeze-initializers", freeze_initializers)
    call.python("--runtime", runtime)
    call.text("--provider", provider, "cpu")
    call.count("--threads", threads)
    return call.result(results.Fused)


def fusions(
    *,
    rules: File | Iterable[File] | None = None,
) -> results.Fusions:
    """List the fusions.

    rules (--rules): Add the rules in this file to the fusions.
    """
    call = Call("fusions")
    call.files("--rules", rules)
    return call.result(results.Fusions)


def info(
    model: Model,
    *,
    dims: Mapping[str, int] | None = None,
) -> results.Info:
    """Describe a model, with its FLOPs and the memory of its activations.

    model (MODEL): An .onnx file, or .onnxtxt for ONNX text.
    dims (--dim): Count with this size for a named dimension.
    """
    call = Call("info")
    call.model("MODEL", model)
    call.sizes("--dim", dims)
    return call.result(results.Info)


def matches(
    model: Model,
    *,
    near_misses: bool = False,
    time: bool = False,
    inputs: Inputs | None = None,
    preprocess: File | None = None,
    target: File | None = None,
    only: Names | None = None,
    skip: Names | None = None,
    rules: File | Iterable[File] | None = None,
    dims: Mapping[str, int] | None = None,
    keep_opset: bool = False,
    freeze_initializers: bool = False,
    runtime: File | bool | None = None,
    provider: str = "cpu",
    threads: int | None = None,
) -> results.Matches:
    """List where fusions match.

    model (MODEL): An .onnx file, or .onnxtxt for ONNX text.
    near_misses (--near-misses): Also list where they nearly match, and why not.
    time (--time): Time each match before and after, and list the best fusion first.
    inputs (--input): Time the matches at the sizes of these inputs.
    preprocess (--preprocess): How those become tensors: imagenet, unit, bytes, or a file or folder of settings.
    target (--target): The runtime: onnx, openvino, ort-coreml, ort-cpu, ort-cuda, ort-directml, ort-qnn, ort-webgpu,
        tensorrt, or a file; ort-cpu@1.22 names a release.
    only (--only): Use just these fusions.
    skip (--skip): Leave out these fusions.
    rules (--rules): Add the rules in this file to the fusions.
    dims (--dim): Fix a named dimension of the inputs.
    keep_opset (--keep-opset): Leave out matches that need a newer opset.
    freeze_initializers (--freeze-initializers): Make constants of the inputs that have a default.
    runtime (--runtime): Run models in the ONNX Runtime or OpenVINO of this Python. True stands for the Python that is
        running.
    provider (--provider): The provider of that runtime: cpu, cuda, webgpu and so on, or openvino.
    threads (--threads): The threads of one run; by default the runtime decides.
    """
    call = Call("matches")
    call.model("MODEL", model)
    call.flag("--near-misses", near_misses)
    call.flag("--time", time)
    call.inputs("--input", inputs)
    call.name_or_file("--preprocess", preprocess)
    call.name_or_file("--target", target)
    call.texts("--only", only)
    call.texts("--skip", skip)
    call.files("--rules", rules)
    call.sizes("--dim", dims)
    call.flag("--keep-opset", keep_opset)
    call.flag("--freeze-initializers", freeze_initializers)
    call.python("--runtime", runtime)
    call.text("--provider", provider, "cpu")
    call.count("--threads", threads)
    return call.result(results.Matches)


def optimize(
    model: Model,
    output: File | None = None,
    *,
    inputs: Inputs | None = None,
    preprocess: File | None = None,
    min_top1: float | None = None,
    max_kl: float | None = None,
    min_cosine: float | None = None,
    min_snr: float | None = None,
    max_size: str | None = None,
    aim: Literal["speed", "size"] = "speed",
    target: File | None = None,
    dims: Mapping[str, int] | None = None,
    time_limit: float | None = None,
    report: File | None = None,
    plot: File | None = None,
    save_recipe: File | None = None,
    with_: Names | None = None,
    skip: Names | None = None,
    except_: Names | None = None,
    rules: File | Iterable[File] | None = None,
    keep_opset: bool = False,
    freeze_initializers: bool = False,
    weights: Literal["auto", "inside", "beside"] = "auto",
    runtime: File | bool | None = None,
    provider: str = "cpu",
    threads: int | None = None,
) -> results.Optimized:
    """Write the fastest model that is still right, chosen by measuring.

    model (MODEL): An .onnx file, or .onnxtxt for ONNX text.
    output (--output): The .onnx or .onnxtxt file to write.
    inputs (--input): Run on a picture, a sound, FILE.txt, FILE.npz, NAME=FILE.npy, or a folder of such files.
    preprocess (--preprocess): How those become tensors: imagenet, unit, bytes, or a file or folder of settings.
    min_top1 (--min-top1): The share of samples whose most likely class must stay.
    max_kl (--max-kl): The highest mean KL divergence of the class scores.
    min_cosine (--min-cosine): The cosine that every output must keep on every set of inputs.
    min_snr (--min-snr): The ratio of signal to noise that every output must keep on every set of inputs.
    max_size (--max-size): The most that all written files may take, as in 105MB.
    aim (--for): Whether to choose the fastest model that meets the budgets, or the smallest.
    target (--target): The runtime: onnx, openvino, ort-coreml, ort-cpu, ort-cuda, ort-directml, ort-qnn, ort-webgpu,
        tensorrt, or a file; ort-cpu@1.22 names a release.
    dims (--dim): Run with this size for a named dimension.
    time_limit (--time-limit): End the search after this time, and write the best model so far.
    report (--report): Also write a page for a reviewer.
    plot (--plot): Also write the plot of the candidates. It is also the picture of the result.
    save_recipe (--save-recipe): Also write the steps, for `fuselens edit --recipe`.
    with_ (--with): Also apply these, which run only when chosen.
    skip (--skip): Leave out these fusions.
    except_ (--except): Leave alone the match that gives this value.
    rules (--rules): Add the rules in this file to the fusions.
    keep_opset (--keep-opset): Leave out matches that need a newer opset.
    freeze_initializers (--freeze-initializers): Make constants of the inputs that have a default.
    weights (--weights): Keep the weights inside the model or in a file beside it.
    runtime (--runtime): Run models in the ONNX Runtime or OpenVINO of this Python. True stands for the Python that is
        running.
    provider (--provider): The provider of that runtime: cpu, cuda, webgpu and so on, or openvino.
    threads (--threads): The threads of one run; by default the runtime decides.
    """
    call = Call("optimize")
    call.model("MODEL", model)
    call.output_model("--output", output)
    call.inputs("--input", inputs)
    call.name_or_file("--preprocess", preprocess)
    call.number("--min-top1", min_top1)
    call.number("--max-kl", max_kl)
    call.number("--min-cosine", min_cosine)
    call.number("--min-snr", min_snr)
    call.text("--max-size", max_size)
    call.text("--for", aim, "speed")
    call.name_or_file("--target", target)
    call.sizes("--dim", dims)
    call.number("--time-limit", time_limit)
    call.file("--report", report)
    call.optimize_plot("--plot", plot)
    call.file("--save-recipe", save_recipe)
    call.texts("--with", with_)
    call.texts("--skip", skip)
    call.texts("--except", except_)
    call.files("--rules", rules)
    call.flag("--keep-opset", keep_opset)
    call.flag("--freeze-initializers", freeze_initializers)
    call.text("--weights", weights, "auto")
    call.python("--runtime", runtime)
    call.text("--provider", provider, "cpu")
    call.count("--threads", threads)
    return call.result(results.Optimized)


def profile(
    model: Model,
    other: Model | None = None,
    *,
    inputs: Inputs | None = None,
    preprocess: File | None = None,
    dims: Mapping[str, int] | None = None,
    runtime: File | bool | None = None,
    provider: str = "cpu",
    threads: int | None = None,
) -> results.Profile:
    """Time a model and its nodes, or one model against another.

    model (MODEL): An .onnx file, or .onnxtxt for ONNX text.
    other (MODEL_B): A changed model.
    inputs (--input): Run on a picture, a sound, FILE.txt, FILE.npz, NAME=FILE.npy, or a folder of such files.
    preprocess (--preprocess): How those become tensors: imagenet, unit, bytes, or a file or folder of settings.
    dims (--dim): Run with this size for a named dimension.
    runtime (--runtime): Run models in the ONNX Runtime or OpenVINO of this Python. True stands for the Python that is
        running.
    provider (--provider): The provider of that runtime: cpu, cuda, webgpu and so on, or openvino.
    threads (--threads): The threads of one run; by default the runtime decides.
    """
    call = Call("profile")
    call.model("MODEL", model)
    call.model("MODEL_B", other)
    call.inputs("--input", inputs)
    call.name_or_file("--preprocess", preprocess)
    call.sizes("--dim", dims)
    call.python("--runtime", runtime)
    call.text("--provider", provider, "cpu")
    call.count("--threads", threads)
    return call.result(results.Profile)


def render(
    model: Model,
    other: Model | None = None,
    *,
    output: File,
    graph: str | None = None,
    fold: Literal["repeats", "modules"] | None = None,
    nodes: Names | None = None,
    match: str | None = None,
    show: Names | None = None,
    hide: Names | None = None,
    layout: Literal["vertical", "horizontal", "columns"] | None = None,
    target: File | None = None,
    only: Names | None = None,
    skip: Names | None = None,
    rules: File | Iterable[File] | None = None,
    dims: Mapping[str, int] | None = None,
    keep_opset: bool = False,
    freeze_initializers: bool = False,
) -> results.Rendered:
    """Draw a model with its matches highlighted.

    model (MODEL): An .onnx file, or .onnxtxt for ONNX text.
    other (MODEL_B): Draw this beside it, with the differences marked.
    output (--output): The .svg, .png or .pdf file to write.
    graph (--graph): Draw this body or function instead of the main graph.
    fold (--fold): Draw each module as one card; with repeats, the first repeated block is open.
    nodes (--nodes): Draw just the nodes whose names start so.
    match (--match): Draw this match before and after.
    show (--show): Draw these too.
    hide (--hide): Leave these out.
    layout (--layout): The direction of the data; with columns, a tall folded graph continues in further columns.
    target (--target): The runtime: onnx, openvino, ort-coreml, ort-cpu, ort-cuda, ort-directml, ort-qnn, ort-webgpu,
        tensorrt, or a file; ort-cpu@1.22 names a release.
    only (--only): Use just these fusions.
    skip (--skip): Leave out these fusions.
    rules (--rules): Add the rules in this file to the fusions.
    dims (--dim): Fix a named dimension of the inputs.
    keep_opset (--keep-opset): Leave out matches that need a newer opset.
    freeze_initializers (--freeze-initializers): Make constants of the inputs that have a default.
    """
    call = Call("render")
    call.model("MODEL", model)
    call.model("MODEL_B", other)
    call.file("--output", output)
    call.text("--graph", graph)
    call.text("--fold", fold)
    call.texts("--nodes", nodes)
    call.text("--match", match)
    call.texts("--show", show)
    call.texts("--hide", hide)
    call.text("--layout", layout)
    call.name_or_file("--target", target)
    call.texts("--only", only)
    call.texts("--skip", skip)
    call.files("--rules", rules)
    call.sizes("--dim", dims)
    call.flag("--keep-opset", keep_opset)
    call.flag("--freeze-initializers", freeze_initializers)
    return call.result(results.Rendered)


def rule(
    model: Model,
    *,
    nodes: Names,
    emit: str,
    output: File,
    as_input: Names | None = None,
    as_attribute: Names | None = None,
    free: Names | None = None,
) -> results.Rule:
    """Write the rule that makes some nodes one operator.

    model (MODEL): An .onnx file, or .onnxtxt for ONNX text.
    nodes (--nodes): The nodes, by their names or those of their results.
    emit (--emit): The operator that they become.
    output (--output): The .rule file to write.
    as_input (--as-input): Make these constants inputs.
    as_attribute (--as-attribute): Make these constants attributes.
    free (--free): Let these attributes of the nodes have any value, or all.
    """
    call = Call("rule")
    call.model("MODEL", model)
    call.texts("--nodes", nodes)
    call.text("--emit", emit)
    call.file("--output", output)
    call.texts("--as-input", as_input)
    call.texts("--as-attribute", as_attribute)
    call.texts("--free", free)
    return call.result(results.Rule)


def shrink(
    model: Model,
    output: File | None = None,
    *,
    to: Literal["float16", "int8", "int4"] | None = None,
    inputs: Inputs | None = None,
    preprocess: File | None = None,
    min_top1: float | None = None,
    max_kl: float | None = None,
    min_cosine: float | None = None,
    min_snr: float | None = None,
    max_size: str | None = None,
    target: File | None = None,
    nodes: Names | None = None,
    pins: Names | None = None,
    fuse: bool = True,
    dims: Mapping[str, int] | None = None,
    freeze_initializers: bool = False,
    verify: bool = True,
    weights: Literal["auto", "inside", "beside"] = "auto",
    save_recipe: File | None = None,
    runtime: File | bool | None = None,
    provider: str = "cpu",
    threads: int | None = None,
) -> results.Shrunk:
    """Lower the precision as far as a budget of error or size allows.

    model (MODEL): An .onnx file, or .onnxtxt for ONNX text.
    output (--output): The .onnx or .onnxtxt file to write.
    to (--to): The lowest precision to use; without it, all that the target runs are mixed.
    inputs (--input): Run on a picture, a sound, FILE.txt, FILE.npz, NAME=FILE.npy, or a folder of such files.
    preprocess (--preprocess): How those become tensors: imagenet, unit, bytes, or a file or folder of settings.
    min_top1 (--min-top1): The share of samples whose most likely class must stay.
    max_kl (--max-kl): The highest mean KL divergence of the class scores.
    min_cosine (--min-cosine): The cosine that every output must keep on every set of inputs.
    min_snr (--min-snr): The ratio of signal to noise that every output must keep on every set of inputs.
    max_size (--max-size): The most that all written files may take, as in 105MB.
    target (--target): The runtime: onnx, openvino, ort-coreml, ort-cpu, ort-cuda, ort-directml, ort-qnn, ort-webgpu,
        tensorrt, or a file; ort-cpu@1.22 names a release.
    nodes (--nodes): Shrink just these nodes, and fuse nothing.
    pins (--pin): Give this node's layer a form, or keep it with float32.
    fuse=False (--no-fuse): Shrink the graph as it is, without fusing first.
    dims (--dim): Run with this size for a named dimension.
    freeze_initializers (--freeze-initializers): Make constants of the inputs that have a default.
    verify=False (--no-verify): Shrink all, without measuring or checking.
    weights (--weights): Keep the weights inside the model or in a file beside it.
    save_recipe (--save-recipe): Also write the steps, for `fuselens edit --recipe`.
    runtime (--runtime): Run models in the ONNX Runtime or OpenVINO of this Python. True stands for the Python that is
        running.
    provider (--provider): The provider of that runtime: cpu, cuda, webgpu and so on, or openvino.
    threads (--threads): The threads of one run; by default the runtime decides.
    """
    call = Call("shrink")
    call.model("MODEL", model)
    call.output_model("--output", output)
    call.text("--to", to)
    call.inputs("--input", inputs)
    call.name_or_file("--preprocess", preprocess)
    call.number("--min-top1", min_top1)
    call.number("--max-kl", max_kl)
    call.number("--min-cosine", min_cosine)
    call.number("--min-snr", min_snr)
    call.text("--max-size", max_size)
    call.name_or_file("--target", target)
    call.texts("--nodes", nodes)
    call.texts("--pin", pins)
    call.flag("--no-fuse", not fuse)
    call.sizes("--dim", dims)
    call.flag("--freeze-initializers", freeze_initializers)
    call.flag("--no-verify", not verify)
    call.text("--weights", weights, "auto")
    call.file("--save-recipe", save_recipe)
    call.python("--runtime", runtime)
    call.text("--provider", provider, "cpu")
    call.count("--threads", threads)
    return call.result(results.Shrunk)


def support(
    model: Model,
    *,
    target: File | None = None,
    verify: bool = True,
    runtime: File | bool | None = None,
    provider: str = "cpu",
    threads: int | None = None,
) -> results.Support:
    """List the nodes that a runtime cannot run, or hands to the CPU.

    model (MODEL): An .onnx file, or .onnxtxt for ONNX text.
    target (--target): The runtime: onnx, openvino, ort-coreml, ort-cpu, ort-cuda, ort-directml, ort-qnn, ort-webgpu,
        tensorrt, or a file; ort-cpu@1.22 names a release.
    verify=False (--no-verify): Answer from the target's table, without loading the model.
    runtime (--runtime): Run models in the ONNX Runtime or OpenVINO of this Python. True stands for the Python that is
        running.
    provider (--provider): The provider of that runtime: cpu, cuda, webgpu and so on, or openvino.
    threads (--threads): The threads of one run; by default the runtime decides.
    """
    call = Call("support")
    call.model("MODEL", model)
    call.name_or_file("--target", target)
    call.flag("--no-verify", not verify)
    call.python("--runtime", runtime)
    call.text("--provider", provider, "cpu")
    call.count("--threads", threads)
    return call.result(results.Support)


def values(
    model: Model,
    other: Model | None = None,
    *,
    inputs: Inputs | None = None,
    preprocess: File | None = None,
    dims: Mapping[str, int] | None = None,
    save: Mapping[str, File] | None = None,
    runtime: File | bool | None = None,
    provider: str = "cpu",
    threads: int | None = None,
) -> results.Values:
    """Run a model, and give the range of each value or its error against another.

    model (MODEL): An .onnx file, or .onnxtxt for ONNX text.
    other (MODEL_B): A model to compare each value with.
    inputs (--input): Run on a picture, a sound, FILE.txt, FILE.npz, NAME=FILE.npy, or a folder of such files.
    preprocess (--preprocess): How those become tensors: imagenet, unit, bytes, or a file or folder of settings.
    dims (--dim): Run with this size for a named dimension.
    save (--save): Write the elements of this value.
    runtime (--runtime): Run models in the ONNX Runtime or OpenVINO of this Python. True stands for the Python that is
        running.
    provider (--provider): The provider of that runtime: cpu, cuda, webgpu and so on, or openvino.
    threads (--threads): The threads of one run; by default the runtime decides.
    """
    call = Call("values")
    call.model("MODEL", model)
    call.model("MODEL_B", other)
    call.inputs("--input", inputs)
    call.name_or_file("--preprocess", preprocess)
    call.sizes("--dim", dims)
    call.named_files("--save", save)
    call.python("--runtime", runtime)
    call.text("--provider", provider, "cpu")
    call.count("--threads", threads)
    return call.result(results.Values)


def verify(
    original: Model,
    changed: Model,
    *,
    inputs: Inputs | None = None,
    preprocess: File | None = None,
    dims: Mapping[str, int] | None = None,
    tolerance: float | None = None,
    min_top1: float | None = None,
    max_kl: float | None = None,
    min_cosine: float | None = None,
    min_snr: float | None = None,
    runtime: File | bool | None = None,
    provider: str = "cpu",
    threads: int | None = None,
) -> results.Verification:
    """Run two models on the same inputs and compare.

    original (MODEL_A): The original.
    changed (MODEL_B): The changed model.
    inputs (--input): Run on a picture, a sound, FILE.txt, FILE.npz, NAME=FILE.npy, or a folder of such files.
    preprocess (--preprocess): How those become tensors: imagenet, unit, bytes, or a file or folder of settings.
    dims (--dim): Run with this size for a named dimension.
    tolerance (--tolerance): Let an element be off by T times (1 + its size).
    min_top1 (--min-top1): The share of samples whose most likely class must stay.
    max_kl (--max-kl): The highest mean KL divergence of the class scores.
    min_cosine (--min-cosine): The cosine that every output must keep on every set of inputs.
    min_snr (--min-snr): The ratio of signal to noise that every output must keep on every set of inputs.
    runtime (--runtime): Run models in the ONNX Runtime or OpenVINO of this Python. True stands for the Python that is
        running.
    provider (--provider): The provider of that runtime: cpu, cuda, webgpu and so on, or openvino.
    threads (--threads): The threads of one run; by default the runtime decides.
    """
    call = Call("verify")
    call.model("MODEL_A", original)
    call.model("MODEL_B", changed)
    call.inputs("--input", inputs)
    call.name_or_file("--preprocess", preprocess)
    call.sizes("--dim", dims)
    call.number("--tolerance", tolerance)
    call.number("--min-top1", min_top1)
    call.number("--max-kl", max_kl)
    call.number("--min-cosine", min_cosine)
    call.number("--min-snr", min_snr)
    call.python("--runtime", runtime)
    call.text("--provider", provider, "cpu")
    call.count("--threads", threads)
    return call.result(results.Verification)
