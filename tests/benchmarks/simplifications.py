"""A graph of a realistic size for each fusion that is small enough to write down, to see that fewer nodes are not slower."""

import re
from pathlib import Path

import numpy as np
import onnx

IMAGE = "float[1,64,56,56] x"
TOKENS = "float[1,128,768] x"
NUMBERS = "float three = {3}, float zero = {0}, float six = {6}"
FORMULA = "float half = {0.5}, float one = {1}, float two = {2}, float root = {1.4142135}, float eps = {1e-5}"
CENTRED = "m = ReduceMean <axes = [AXIS]> (x) d = Sub(x, m) p = Pow(d, two) v = ReduceMean <axes = [AXIS]> (p)"
NORMED = f"{CENTRED} e = Add(v, eps) r = Sqrt(e) n = Div(d, r) s = Mul(n, SCALE) y = Add(s, SCALE)"
# The inputs, the constants and the nodes. "w64x64" stands for random weights of that shape.
GRAPHS = {
    "gelu": (TOKENS, FORMULA, "a = Div(x, root) b = Erf(a) c = Add(b, one) d = Mul(x, c) y = Mul(d, half)"),
    "fast-gelu": (
        TOKENS,
        f"{FORMULA}, float three = {{3}}, float k = {{0.044715}}, float gain = {{0.7978846}}",
        """a = Pow(x, three) b = Mul(a, k) c = Add(x, b) d = Mul(c, gain) e = Tanh(d) f = Add(e, one)
        h = Mul(x, half) y = Mul(h, f)""",
    ),
    "layer-norm": (TOKENS, FORMULA, NORMED.replace("AXIS", "-1").replace("SCALE", "w768")),
    "layer-norm-nchw": (IMAGE, FORMULA, NORMED.replace("AXIS", "1").replace("SCALE", "w64x1x1")),
    "rms-norm": (
        TOKENS,
        FORMULA,
        "p = Pow(x, two) v = ReduceMean <axes = [-1]> (p) e = Add(v, eps) r = Sqrt(e) n = Div(x, r) y = Mul(n, w768)",
    ),
    "quick-gelu": (IMAGE, NUMBERS, "a = Conv(x, w64x64x1x1) b = Sigmoid(a) c = Mul(a, b) y = Conv(c, w64x64x1x1)"),
    "bias-gelu": (TOKENS, NUMBERS, "a = Add(x, w768) y = com.microsoft.Gelu(a)"),
    "hard-swish": (IMAGE, NUMBERS, "a = Add(x, three) b = Clip(a, zero, six) c = Mul(x, b) y = Div(c, six)"),
    "hard-sigmoid": (IMAGE, NUMBERS, "a = Add(x, three) b = Clip(a, zero, six) y = Div(b, six)"),
    "mish": (IMAGE, NUMBERS, "a = Softplus(x) b = Tanh(a) y = Mul(x, b)"),
    "softmax": (
        TOKENS,
        "int64[1] last = {-1}",
        "m = ReduceMax <axes = [-1]> (x) d = Sub(x, m) e = Exp(d) s = ReduceSum(e, last) y = Div(e, s)",
    ),
    "reductions": (IMAGE, NUMBERS, "a = ReduceMean <axes = [3]> (x) y = ReduceMean <axes = [2]> (a)"),
    "sequences": (
        TOKENS,
        "int64 size = {384}, int64 i = {0}, int64 j = {1}",
        "s = SplitToSequence <axis = 2> (x, size) a = SequenceAt(s, i) b = SequenceAt(s, j) y = Mul(a, b)",
    ),
    "zero-state": (
        "float[32,1,64] x",
        "int64[3] shape = {1, 1, 64}",
        'h = ConstantOfShape(shape) y = GRU <hidden_size = 64> (x, w1x192x64, w1x192x64, "", "", h)',
    ),
    "transposes": (
        IMAGE,
        NUMBERS,
        "a = Transpose <perm = [0,2,3,1]> (x) b = Mul(a, w64) c = Relu(b) y = Transpose <perm = [0,3,1,2]> (c)",
    ),
    "pad-into-window": (
        IMAGE,
        "int64[8] pads = {0,0,1,1,0,0,1,1}",
        "a = Pad(x, pads) b = Conv(a, w64x64x3x3) c = Pad(b, pads) y = AveragePool <kernel_shape = [3,3]> (c)",
    ),
    "scale-after-layer": (IMAGE, NUMBERS, "a = Conv(x, w64x64x1x1) b = Mul(a, w64x1x1) y = Add(b, three)"),
    "gemm": ("float[128,768] x", NUMBERS, "a = MatMul(x, w768x768) y = Add(a, w768)"),
    "scale-before-conv": (IMAGE, NUMBERS, "a = Mul(x, w64x1x1) b = Add(a, three) y = Conv(b, w64x64x1x1)"),
    "scales-in-a-row": (IMAGE, NUMBERS, "a = Mul(x, w64x1x1) y = Div(a, six)"),
    "slices-in-a-row": (
        IMAGE,
        "int64[1] i = {2}, int64[1] j = {3}, int64[1] end = {50}",
        "a = Slice(x, i, end, i) y = Slice(a, i, end, j)",
    ),
    "slices-to-split": (
        TOKENS,
        "int64[1] i = {0}, int64[1] j = {384}, int64[1] k = {768}, int64[1] last = {2}",
        "a = Slice(x, i, j, last) b = Slice(x, j, k, last) y = Mul(a, b)",
    ),
    "one-hot-lookup": (
        "int64[1,2048,1] x",
        f"int64[257] range = {{{','.join(map(str, range(257)))}}}",
        "a = Equal(x, range) b = Cast <to = 1> (a) y = MatMul(b, w257x64)",
    ),
    "convs-in-a-row": (IMAGE, NUMBERS, "a = Conv(x, w128x64x1x1) y = Conv(a, w64x128x1x1)"),
    "residual-gate": (IMAGE, NUMBERS, "a = GlobalAveragePool(x) b = Sigmoid(a) c = Mul(x, b) y = Add(x, c)"),
    "nested-concats": (IMAGE, NUMBERS, "a = Concat <axis = 1> (x, x) y = Concat <axis = 1> (a, x)"),
    "clip": (IMAGE, NUMBERS, "a = Max(x, zero) y = Min(a, six)"),
    "one-token": (
        TOKENS,
        "int64 first = {0}",
        "a = MatMul(x, w768x768) b = Add(a, x) c = LayerNormalization(b, w768) y = Gather <axis = 1> (c, first)",
    ),
    "mixture-of-experts": (
        "float[16,512] x",
        """int64[1] k = {2}, int64[1] i = {1}, int64[1] j = {2}, int64[3] twice = {1,2,1}, int64[1] all = {-1},
        int64[3] columns = {-1,512,1}, int64[3] tokens = {-1,2,512}""",
        """l = MatMul(x, w512x8) p = Softmax(l) s, e = TopK(p, k) n = Reshape(e, all) a = Unsqueeze(x, i)
        b = Expand(a, twice) c = Reshape(b, columns) u = Gather(w8x512x512, n) d = MatMul(u, c) f = Squeeze(d, j)
        g, h = Split <axis = 1> (f) m = Sigmoid(g) o = Mul(g, m) q = Mul(o, h) r = Unsqueeze(q, j)
        v = Gather(w8x512x256, n) t = MatMul(v, r) t2 = Reshape(t, tokens) s2 = Unsqueeze(s, j) z = Mul(t2, s2)
        y = ReduceSum <keepdims = 0> (z, i)""",
    ),
}


def make(graph: tuple[str, str, str], path: Path) -> None:
    inputs, constants, nodes = graph
    model = onnx.parser.parse_model(
        f'<ir_version: 8, opset_import: ["": 17, "com.microsoft": 1]> g ({inputs}) => (float y) <{constants}> {{ {nodes} }}'
    )
    model.graph.output[0].type.tensor_type.ClearField("shape")
    for weight in set(re.findall(r"\bw[\dx]+", nodes)):
        numbers = np.random.default_rng(0).normal(size=[int(size) for size in weight[1:].split("x")]) / 8
        model.graph.initializer.append(onnx.numpy_helper.from_array(numbers.astype(np.float32), weight))
    onnx.save(model, path)
