"""Checks in the user's own runtime. This Python has an older ONNX Runtime than the bundled one, and OpenVINO."""

import os
import subprocess
import sys
import venv

import numpy as np
import onnx
import onnxruntime
import pytest

import fuselens

RUNTIMES = {
    "cpu": ("ONNX Runtime", "ort-cpu@1.24"),
    "openvino": ("OpenVINO", "openvino"),
}


def parse(graph):
    return onnx.parser.parse_model(f'<ir_version: 9, opset_import: ["": 17]> {graph}')


@pytest.mark.parametrize("provider", RUNTIMES)
def test_a_model_is_fused_and_shrunk_in_the_users_runtime(bert, provider):
    own = {"runtime": True, "provider": provider}
    fused = fuselens.fuse(bert, **own)
    assert (fused.runtime.name, fused.target) == RUNTIMES[provider]
    assert (
        fused.whole_model and not fused.left_out and not fused.unchecked and fused.nodes.after < fused.nodes.before / 2
    )
    small = fuselens.shrink(fused, to="int8", **own)
    assert small.runtime == fused.runtime and small.bytes.after < small.bytes.before
    assert fuselens.verify(bert, small, min_cosine=0.98, **own)
    assert not fuselens.verify(bert, small, **own)


@pytest.mark.parametrize("wish", [{"to": "int4", "min_cosine": 0.9}, {"max_size": "42kB"}])
def test_blocks_for_openvino_run_there(bert, wish):
    small = fuselens.shrink(bert, target="openvino", **wish)
    assert any(layer.form.startswith("int4") for layer in small.layers)
    assert fuselens.verify(bert, small, min_cosine=0.9, runtime=True, provider="openvino")


def test_the_bundled_runtime_is_the_default(bert):
    assert fuselens.values(bert, runtime=True).runtime.version == onnxruntime.__version__
    assert fuselens.values(bert).runtime.version != onnxruntime.__version__
    assert fuselens.fuse(bert, verify=False).runtime is None


@pytest.mark.parametrize("provider", RUNTIMES)
def test_tensors_of_each_kind_make_the_trip(provider, tmp_path):
    model = parse("""g (float16[n,2] h, int64 k, bool[2] b) => (float16[n,2] y, int64 z, bool[2] c)
        { y = Add(h, h) z = Mul(k, k) c = Not(b) }""")
    inputs = {"h": np.float16([[1.5, -2]]), "k": np.int64(-7), "b": np.array([True, False])}
    files = {name: tmp_path / f"{name}.npy" for name in "yzc"}
    fuselens.values(model, inputs=inputs, save=files, runtime=True, provider=provider)
    assert [np.load(file).tolist() for file in files.values()] == [[[3, -4]], 49, [False, True]]


def test_a_profile_has_the_nodes_of_the_users_onnx_runtime(bert):
    profile = fuselens.profile(bert, runtime=True, threads=1)
    assert "MatMul" in {node.operator for node in profile.nodes} and "1 thread" in str(profile)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"runtime": True, "provider": "cuda"}, "has no provider cuda. It has .*CPU"),
        ({"provider": "cuda"}, "bundled runtime has only the provider cpu"),
        ({"runtime": "no-such-python"}, "no-such-python could not be started"),
        ({"runtime": "true"}, "must be a Python"),
        ({"threads": 0}, "--threads"),
    ],
)
def test_a_wrong_runtime_is_an_error(bert, tmp_path, options, message):
    with pytest.raises(fuselens.Error, match=message):
        fuselens.fuse(bert, tmp_path / "out.onnx", **options)
    assert not (tmp_path / "out.onnx").exists()


def test_a_python_without_a_runtime_says_what_to_install(bert, tmp_path):
    venv.create(tmp_path / "my env", symlinks=True)
    with pytest.raises(fuselens.Error, match="my env: it has no package onnxruntime"):
        fuselens.values(bert, runtime=tmp_path / "my env")


def test_the_runner_turns_telemetry_off_and_imports_nothing_from_the_current_folder(bert, tmp_path):
    (tmp_path / "numpy.py").write_text("raise SystemExit")
    (tmp_path / "site").mkdir()
    (tmp_path / "site/onnxruntime.py").write_text(
        "import os\nraise OSError(os.environ['ORT_DISABLE_TELEMETRY'] + ' is set')"
    )
    command = [os.environ["FUSELENS_PROGRAM"], "values", bert, "--runtime", sys.executable]
    clean = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    subprocess.run(command, cwd=tmp_path, env=clean, stdout=subprocess.DEVNULL, check=True)
    probed = subprocess.run(
        command, env=clean | {"PYTHONPATH": str(tmp_path / "site")}, capture_output=True, check=False
    )
    assert b"1 is set" in probed.stderr
