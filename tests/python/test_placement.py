"""`support` asks the runtime. To try a real device too, set FUSELENS_WEBGPU_PYTHON to a Python that has WebGPU."""

import os
import sys
from pathlib import Path

import onnx
import pytest

import fuselens

DEVICES = {
    "Toy": Path(__file__).parents[1] / "support/toy-python",
    "WebGpu": os.environ.get("FUSELENS_WEBGPU_PYTHON"),
}
HEADER = '<ir_version: 9, opset_import: ["": 18, "own": 1]>'
SPLIT = f"""{HEADER} g (float[2, 2] x) => (float[2, 2] y) <float[2, 2] w = {{1, 2, 3, 4}}, float[2] b = {{1, 2}}> {{
        product = MatMul(x, w) sum = Add(product, b) s = Selu(sum) m = Mish(s) y = own.F(m) }}
    <domain: "own", opset_import: ["": 18]> F (in) => (out) {{ out = Sin(in) }}"""


@pytest.mark.parametrize("provider", DEVICES)
def test_a_model_is_split_between_a_device_and_the_cpu(provider, monkeypatch):
    if not DEVICES[provider]:
        pytest.skip("FUSELENS_WEBGPU_PYTHON is not set")
    monkeypatch.setenv("FUSELENS_PYTHON", sys.executable)
    found = fuselens.support(onnx.parser.parse_model(SPLIT), runtime=DEVICES[provider], provider=provider)
    assert found and found.answered_by == "runtime" and found.runtime.provider == provider
    assert [lack.node for lack in found.on_cpu] == ["s (Selu)"]
    assert sorted(found.on_device) == ["m (Mish)", "out (Sin)", "product (MatMul)", "sum (Add)"]
    assert [(crossing.value, crossing.to) for crossing in found.crossings] == [("sum", "CPU"), ("s", provider)]
    assert "<svg" in found.picture()


def test_openvino_names_the_nodes_that_it_lacks():
    found = fuselens.support(onnx.parser.parse_model(SPLIT), runtime=True, provider="openvino")
    assert not found and found.refusal
    assert [(lack.node, lack.cause) for lack in found.unsupported] == [("y (F)", "runtime")]


def test_the_table_answers_for_another_runtime_or_on_request(bert):
    assert fuselens.support(bert).answered_by == "runtime"
    assert fuselens.support(bert, runtime=True).answered_by == "runtime"
    for options in ({"target": "ort-cuda"}, {"target": "ort-cpu@1.20"}, {"verify": False}):
        found = fuselens.support(bert, **options)
        assert (found.answered_by, found.runtime) == ("table", None) and "from the target's table" in str(found)
