"""The package's functions, on the program that FUSELENS_PROGRAM names."""

import base64
import dataclasses
import gc
import json
import os
import pickle
import re
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import onnx
import pytest

import fuselens


def parse(graph):
    return onnx.parser.parse_model(f'<ir_version: 9, opset_import: ["": 17]> {graph}')


def operators(model):
    return [node.op_type for node in model.graph.node]


@pytest.fixture
def swish():
    return parse("g (float[2,3] x) => (float[2,3] y) { s = Sigmoid(x) y = Mul(x, s) }")


@pytest.fixture
def layer():
    model = parse("g (float[n,64] x) => (float[n,64] y) { y = MatMul(x, w) }")
    weights = np.random.default_rng(0).normal(size=(64, 64)).astype(np.float32)
    model.graph.initializer.append(onnx.numpy_helper.from_array(weights, "w"))
    return model


def test_a_model_in_memory_is_fused_and_left_as_it_was(swish):
    before = swish.SerializeToString()
    assert operators(fuselens.fuse(swish).model) == ["QuickGelu"]
    assert operators(fuselens.fuse(swish, target="onnx").model) == ["Sigmoid", "Mul"]
    assert swish.SerializeToString() == before


def test_matches_are_timed(swish):
    assert fuselens.matches(swish).matches[0].time is None
    timed = fuselens.matches(swish, time=True)
    assert timed.matches[0].time.before > 0 and timed.times == {"quick-gelu": timed.matches[0].time}


def test_a_file_is_fused_to_a_file_whatever_their_names(swish, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    onnx.save(swish, "-é m.onnx")
    fused = fuselens.fuse("-é m.onnx", Path("--out.onnx"), report="report.html", weights="beside")
    assert fused.whole_model and (fused.nodes.before, fused.nodes.after) == (2, 1)
    assert fused.output == str(tmp_path / "--out.onnx") and (tmp_path / "report.html").exists()
    assert "Wrote" in str(fused)


def test_options_reach_the_program(bert):
    assert set(fuselens.fuse(bert, only=["gelu", "layer-norm"], check="matches").applied) == {"gelu", "layer-norm"}
    first, *others = fuselens.matches(bert, only="gelu").matches
    fused = fuselens.fuse(bert, only="gelu", except_=f"gelu@{first.result}", dims={"batch": 3}, verify=False)
    assert fused.applied == {"gelu": len(others)} and not fused.whole_model
    assert fused.model.graph.input[0].type.tensor_type.shape.dim[0].dim_value == 3


def test_a_result_is_the_next_model_and_takes_its_file_along(swish, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    difference = fuselens.diff(swish, fuselens.fuse(swish))
    gc.collect()
    assert [change.kind for change in difference.changes if change.kind != "interface"] == ["replaced"]
    assert "QuickGelu" in difference.picture()
    del difference
    gc.collect()
    assert list(tmp_path.iterdir()) == []


def test_near_misses_have_reasons(root):
    found = fuselens.matches(root / "resources/samples/near-misses.onnxtxt")
    assert found.near_misses and all(miss.reason and not miss.applicable for miss in found.near_misses)


def test_a_verification_is_true_only_for_the_same(swish):
    assert fuselens.verify(swish, fuselens.fuse(swish))
    differs = fuselens.verify(swish, parse("g (float[2,3] x) => (float[2,3] y) { y = Relu(x) }"))
    assert not differs and differs.outputs[0].proof.answer == "differs"
    never = "g (float[2] x) => (float[2] y) {{ a = {}(x) e = Exp(a) n = Neg(e) y = Sqrt(n) }}".format
    unknown = fuselens.verify(parse(never("Abs")), parse(never("Relu")))
    assert not unknown and unknown.proof.answer == "not checked"


def test_arrays_arrive_whatever_their_names_and_order_in_memory(tmp_path):
    model = parse("g (float[2,3] file, float s) => (float[2,3] y) { m = Mul(file, s) y = Log(m) }")
    model.graph.input[1].name = model.graph.node[0].input[1] = "/a/b:0"
    array = np.arange(6, dtype=np.float32).reshape(3, 2).T
    sets = [{"file": array + 1, "/a/b:0": np.float32(2)}, {"file": array - 1, "/a/b:0": np.float32(1)}]
    assert fuselens.values(model, inputs=sets[0]).first_not_finite is None
    found = fuselens.values(model, inputs=sets, save={"m": tmp_path / "m.npy"})
    assert found.first_nan == "y" and (found.values[-1].nan, found.values[-1].inf) == (1, 1)
    np.testing.assert_array_equal(np.load(tmp_path / "m.npy"), 2 * (array + 1))


def test_edits_use_the_names_of_the_given_model():
    model = parse(
        """g (float[1,2] x) => (float[1,2] z) <float[2] c = {1, 2}> {
        a = Add(x, c) i = Abs(a) y = LeakyRelu(i) z = Neg(y) }"""
    )
    edited = fuselens.edit(
        model,
        rename={"x": "image"},
        shapes={"x": ["batch", 2]},
        types={"x": "float16"},
        cut_outputs=["y"],
        remove="i",
        attributes={"y": {"alpha": 0.5}},
        constants={"c": np.float32([-4, 4])},
        metadata={"licence": "a=b, c"},
        opset=13,
    )
    assert onnx.helper.printable_value_info(edited.model.graph.input[0]) == "%image[FLOAT16, batchx2]"
    assert edited.model.opset_import[0].version == 13 and edited.model.metadata_props[0].value == "a=b, c"
    last = fuselens.values(edited, inputs={"image": np.zeros((3, 2), np.float16)}).values[-1]
    assert (last.name, last.shape, last.min, last.max) == ("y", [3, 2], -2, 4)


def test_none_is_a_dynamic_size(swish):
    size = fuselens.edit(swish, shapes={"x": [None, 3]}).model.graph.input[0].type.tensor_type.shape.dim[0]
    assert not size.HasField("dim_value") and size.dim_param != "None"


def test_a_remedy_makes_a_model_run(swish):
    fused = fuselens.fuse(swish)
    found = fuselens.support(fused, target="onnx")
    assert not found and "QuickGelu" in found.unsupported[0].operator
    assert fuselens.support(fuselens.edit(fused, steps=[remedy.step for remedy in found.remedies]), target="onnx")


def test_a_saved_shrink_gives_the_same_file_on_the_same_inputs(bert, tmp_path):
    sets = [{"input_ids": np.random.default_rng(seed).integers(0, 50, (1, 12))} for seed in range(8)]
    first, again, recipe = (tmp_path / name for name in ("first.onnx", "again.onnx", "steps.json"))
    small = fuselens.shrink(bert, first, inputs=sets, max_size="45kB", save_recipe=recipe)
    assert first.stat().st_size <= 45_000 and len({layer.form for layer in small.layers}) > 1
    fuselens.edit(bert, again, recipe=recipe, inputs=sets)
    assert again.read_bytes() == first.read_bytes()


def test_shrinking_keeps_its_budget_or_fails(layer, tmp_path):
    sets = [{"x": x} for x in np.random.default_rng(1).normal(size=(4, 2, 64)).astype(np.float32)]
    small = fuselens.shrink(layer, to="int8", inputs=sets, min_cosine=0.999)
    assert small.cosine >= 0.999 and not small.weak and small.bytes.after < small.bytes.before / 2
    with pytest.raises(fuselens.Error, match="Nothing can take int4") as failure:
        fuselens.shrink(layer, tmp_path / "out.onnx", to="int4", min_cosine=0.99999)
    assert failure.value.exit_code == 3 and not (tmp_path / "out.onnx").exists()


def test_optimize_gives_its_candidates_and_a_notebook_their_plot(layer):
    small = fuselens.optimize(layer, aim="size", min_cosine=0.9)
    (chosen,) = (candidate for candidate in small.candidates if candidate.chosen)
    assert chosen.measures == small.measures and small.bytes.after < small.bytes.before / 2
    assert small.whole_model and "MatMulNBits" in [node.op_type for node in small.model.graph.node]
    picture = ElementTree.fromstring(base64.b64decode(re.search('base64,([^"]*)', small._repr_html_())[1]))
    assert {"budget", "cosine"} <= set("".join(picture.itertext()).split())


def test_failures_have_the_programs_message(swish, tmp_path, monkeypatch):
    with pytest.raises(fuselens.Error, match="missing.onnx"):
        fuselens.fuse(tmp_path / "missing.onnx")
    with pytest.raises(fuselens.Error, match="^There is no fusion") as failure:
        fuselens.fuse(swish, only="jelu")
    assert failure.value.exit_code == 2
    with pytest.raises(TypeError, match="GraphProto"):
        fuselens.fuse(swish.graph)
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(fuselens.Error, match="no display"):
        fuselens.show(swish)


def test_results_have_every_key_of_the_json(layer, swish, tmp_path):
    def without_gaps(value):
        if isinstance(value, dict):
            return {key: without_gaps(item) for key, item in value.items() if item not in (None, [])}
        return [without_gaps(item) for item in value] if isinstance(value, list) else value

    a, b, out = (tmp_path / name for name in ("a.onnx", "b.onnx", "out.onnx"))
    onnx.save(swish, a)
    onnx.save(layer, tmp_path / "layer.onnx")
    for result, words in [
        (fuselens.fuse(a, b), ["fuse", a, "-o", b]),
        (fuselens.matches(a, target="onnx"), ["matches", a, "--target=onnx"]),
        (fuselens.verify(a, b), ["verify", a, b]),
        (fuselens.diff(a, b), ["diff", a, b]),
        (fuselens.info(a), ["info", a]),
        (fuselens.fusions(), ["fusions"]),
        (fuselens.render(a, b, output=tmp_path / "a.svg"), ["render", a, b, "-o", tmp_path / "a.svg"]),
        (
            fuselens.rule(a, nodes=["s", "y"], emit="my.Swish", output=tmp_path / "a.rule"),
            ["rule", a, "--nodes=s,y", "--emit=my.Swish", "-o", tmp_path / "a.rule"],
        ),
        (fuselens.values(a, b), ["values", a, b]),
        (fuselens.support(b, target="onnx"), ["support", b, "--target=onnx"]),
        (fuselens.edit(b, out, unfuse=True), ["edit", b, "-o", out, "--unfuse"]),
        (
            fuselens.shrink(tmp_path / "layer.onnx", out, to="int8", verify=False),
            ["shrink", tmp_path / "layer.onnx", "-o", out, "--to=int8", "--no-verify"],
        ),
    ]:
        printed = subprocess.run([sys.executable, "-m", "fuselens", *words, "--json"], stdout=-1, check=False).stdout
        assert without_gaps(dataclasses.asdict(result)) == without_gaps(json.loads(printed))
        assert pickle.loads(pickle.dumps(result)) == result


def test_a_notebook_shows_the_picture_and_names_as_text(swish):
    swish.graph.output[0].name = swish.graph.node[1].output[0] = "<script>"
    page = fuselens.matches(swish)._repr_html_()
    assert "&lt;script&gt;" in page and "<script>" not in page
    picture = ElementTree.fromstring(base64.b64decode(re.search('base64,([^"]*)', page)[1]))
    assert "Sigmoid" in "".join(picture.itertext())


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_ctrl_c_cancels_and_leaves_nothing(send, tmp_path):
    endless = """g (float[2] x) => (float[2] y) <int64 n = {1000000000000}, bool go = {1}> {
        y = Loop(n, go, x) <body = b (int64 i, bool c, float[2] v) => (bool d, float[2] w) {
            d = Identity(c) w = Neg(v) }> }"""
    onnx.save(parse(endless), tmp_path / "m.onnx")
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    script = [sys.executable, "-c", "import fuselens; fuselens.values('m.onnx')"]
    own = os.environ | {"TMPDIR": str(scratch)}
    with subprocess.Popen(script, cwd=tmp_path, env=own, stderr=-1, text=True, start_new_session=True) as caller:
        # The second folder is the program's.
        while len(list(scratch.iterdir())) < 2 and caller.poll() is None:
            time.sleep(0.01)
        send(caller.pid, signal.SIGINT)
        assert "KeyboardInterrupt" in caller.communicate(timeout=60)[1]
    assert list(scratch.iterdir()) == []


def test_names_are_taken_as_they_are():
    model = parse(
        'g (float[1,2] "x=1") => (float[1,2] y) { a = Elu("x=1") b = Abs(a) "a,b" = Add(a, b) y = Neg("a,b") }'
    )
    for names in (["a,b"], ["a", "b"]):
        edited = fuselens.edit(
            model, cut_outputs=names, shapes={"x=1": ["n", 2]}, rename={"x=1": "x=2"}, metadata={"k=": "v"}
        )
        assert [output.name for output in edited.model.graph.output] == names
        assert edited.model.graph.input[0].name == "x=2"
        assert edited.model.metadata_props[0].key == "k="


def test_steps_take_numpy_and_paths(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("k.npy", np.float32([3, 4]))
    model = parse("g (float[1,2] x) => (float[1,2] y) <float[2] k = {1, 2}> { y = Mul(x, k) }")
    for file in ("k.npy", Path("k.npy")):
        steps = [
            {"edit": "opset", "opset": np.int64(13)},
            {"edit": "shapes", "shapes": {"x": np.array([5, 2])}},
            {"edit": "constant", "value": "k", "file": file},
        ]
        edited = fuselens.edit(model, steps=steps)
        assert edited.opset.after == 13
        assert onnx.numpy_helper.to_array(edited.model.graph.initializer[0]).tolist() == [3, 4]


def test_a_doubt_about_a_size_is_answered():
    model = parse(
        "g (float[1,6] x) => (float[1,1] y) <int64[1] t = {1}, float six = {6}> { s = ReduceSum(x, t) y = Div(s, six) }"
    )
    with pytest.raises(fuselens.Error, match="y=follow"):
        fuselens.edit(model, shapes={"x": [1, "seq"]})
    assert "Shape" in operators(fuselens.edit(model, shapes={"x": [1, "seq"]}, baked={"y": "follow"}).model)


def test_an_export_says_what_it_needs(swish):
    fused = fuselens.fuse(swish)
    assert (fused.needs_runtime, fused.needs_onnx_runtime) == ("1.17", True)
    assert not fuselens.fuse(swish, target="onnx").needs_onnx_runtime


def test_a_profile_times_both_models(layer):
    profile = fuselens.profile(layer, layer, dims={"n": 3})
    assert profile.sizes == {"n": 3} and [timing.runs > 0 for timing in profile.latencies] == [True, True]
    assert [node.operator for node in profile.nodes] == ["MatMul"]


def test_a_new_rule_serves_as_its_file(swish, tmp_path):
    rule = fuselens.rule(swish, nodes="s,y", emit="my.Swish", output=tmp_path / "swish.rule")
    fused = fuselens.fuse(swish, rules=rule, only=rule.name, check="matches", verify=False)
    assert fused.applied == {rule.name: 1}


def test_the_functions_are_those_that_the_program_declares(root):
    script = root / "packaging/scripts/python_commands.py"
    written = subprocess.run([sys.executable, script], stdout=-1, text=True, check=True).stdout
    assert written == (root / "python/fuselens/_commands.py").read_text(), "Run ./run python."
    assert set(fuselens.__all__) >= set(re.findall(r"^def (\w+)", written, re.MULTILINE))


def test_the_manual_has_every_option(root):
    manual = "".join(page.read_text() for page in (root / "docs").glob("**/*.md"))
    declared = subprocess.run([sys.executable, "-m", "fuselens", "--commands"], stdout=-1, check=True).stdout
    flags = {option["name"] for command in json.loads(declared).values() for option in command["options"]}
    assert [flag for flag in flags if flag.startswith("--") and f"`{flag}" not in manual] == []
