"""The measures of `verify`, against the same ones computed here with NumPy."""

import numpy as np
import onnx
import pytest

import fuselens

RANDOM = np.random.default_rng(0)
WEIGHTS = RANDOM.standard_normal((16, 10)).astype(np.float32)
NEAR = WEIGHTS + 0.1 * RANDOM.standard_normal((16, 10)).astype(np.float32)
SETS = [{"x": RANDOM.standard_normal((50, 16), np.float32)} for _ in range(4)]


def model(weights, inputs="float[n,16] x", output="float[n,10] logits", nodes="logits = MatMul(x, w)"):
    made = onnx.parser.parse_model(f'<ir_version: 9, opset_import: ["": 17]> g ({inputs}) => ({output}) {{ {nodes} }}')
    made.graph.initializer.append(onnx.numpy_helper.from_array(weights, "w"))
    return made


def figures(verification):
    return {figure.measure: figure for figure in verification.measures}


def softmax(scores):
    return np.exp(scores) / np.exp(scores).sum(-1, keepdims=True)


@pytest.mark.parametrize(
    "form",
    [{}, {"output": "float[n,10] y", "nodes": "s = MatMul(x, w) y = Softmax(s)"}],
    ids=["logits", "probabilities"],
)
def test_class_scores_get_first_choices_and_divergence(form):
    x = np.concatenate([one["x"] for one in SETS]).astype(np.float64)
    p, q = softmax(x @ WEIGHTS), softmax(x @ NEAR)
    result = fuselens.verify(model(WEIGHTS, **form), model(NEAR, **form), inputs=SETS)
    top1, kl = figures(result)["top1"], figures(result)["kl"]
    assert (top1.value, top1.samples) == (pytest.approx(np.mean(p.argmax(-1) == q.argmax(-1))), 200)
    assert kl.value == pytest.approx((p * np.log(p / q)).sum(-1).mean(), rel=1e-3)
    assert top1.interval[0] < top1.value < top1.interval[1] < 1 and kl.interval[0] < kl.value < kl.interval[1]
    worst = result.worst_samples[0]
    row = 50 * worst.set + worst.sample
    assert worst.choices == [p[row].argmax(), q[row].argmax()] and worst.choices[0] != worst.choices[1]


def test_cosine_and_snr_are_those_of_the_worst_set():
    form = {"output": "float[n,10] y", "nodes": "y = MatMul(x, w)"}
    found = figures(fuselens.verify(model(WEIGHTS, **form), model(NEAR, **form), inputs=SETS))
    pairs = [(one["x"] @ WEIGHTS, one["x"] @ NEAR) for one in SETS]
    snr = min(20 * np.log10(np.linalg.norm(a) / np.linalg.norm(a - b)) for a, b in pairs)
    assert set(found) == {"cosine", "snr"} and found["snr"].value == pytest.approx(snr, abs=0.01)
    assert (
        0.9
        < found["cosine"].value
        <= min(np.vdot(a, b) / np.linalg.norm(a) / np.linalg.norm(b) for a, b in pairs) + 1e-6
    )


@pytest.mark.parametrize(
    ("budget", "met", "missed"),
    [("min_top1", 0.7, 0.99), ("max_kl", 0.1, 0.001), ("min_cosine", 0.9, 0.999), ("min_snr", 15, 30)],
)
def test_a_budget_decides(budget, met, missed):
    results = [fuselens.verify(model(WEIGHTS), model(NEAR), inputs=SETS, **{budget: limit}) for limit in (met, missed)]
    assert [(bool(one), one.meets_budgets) for one in results] == [(True, True), (False, False)]


def test_padding_is_no_sample():
    form = {"inputs": "float[b,s,16] x, int64[b,s] attention_mask", "output": "float[b,s,10] logits"}
    inputs = {
        "x": SETS[0]["x"].reshape(5, 10, 16),
        "attention_mask": np.tile(np.arange(10) < 3, (5, 1)).astype(np.int64),
    }
    assert figures(fuselens.verify(model(WEIGHTS, **form), model(NEAR, **form), inputs=inputs))["top1"].samples == 15


def test_the_classes_of_a_map_of_pixels_are_its_channels():
    form = {"inputs": "float[1,16,5,10] x", "output": "float[1,10,5,10] logits", "nodes": "logits = Conv(x, w)"}
    a, b = (model(weights.T.reshape(10, 16, 1, 1).copy(), **form) for weights in (WEIGHTS, NEAR))
    x = SETS[0]["x"]
    top1 = figures(fuselens.verify(a, b, inputs={"x": x.T.reshape(1, 16, 5, 10)}))["top1"]
    assert (top1.value, top1.samples) == (pytest.approx(np.mean((x @ WEIGHTS).argmax(-1) == (x @ NEAR).argmax(-1))), 50)


def test_no_budget_is_met_by_a_model_that_gives_nan():
    broken = WEIGHTS.copy()
    broken[0, 9] = np.nan
    for budget in [{"min_top1": 0.01}, {"max_kl": 1000}, {"min_cosine": 0.01}, {"min_snr": 0}]:
        assert not fuselens.verify(model(WEIGHTS), model(broken), inputs=SETS, **budget)


def test_no_budget_is_met_by_a_model_that_fails_at_other_sizes():
    only_one = model(WEIGHTS, nodes="s = MatMul(x, w) to = Constant <value_ints = [1, 10]> () logits = Reshape(s, to)")
    assert not fuselens.verify(model(WEIGHTS), only_one, min_cosine=0.5)


def test_a_budget_that_no_output_can_be_held_to_is_an_error():
    labels = model(WEIGHTS, output="int64[n,1] y", nodes="s = MatMul(x, w) y = ArgMax <axis = 1> (s)")
    with pytest.raises(fuselens.Error, match="--max-kl"):
        fuselens.verify(labels, labels, max_kl=1)
